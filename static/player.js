// <kernelwalk-figure>. The server draws every moment; this only looks them up and shows them.
(() => {
  if (customElements.get("kernelwalk-figure")) return;

  const script = /** @type {HTMLScriptElement | null} */ (document.currentScript);
  const server = script?.src ? new URL("..", script.src) : "";
  const NOT_FIELDS = /^(id|class|style|slot|title|role|lang|dir|hidden|tabindex|paused|(data|aria)-.*)$/;
  const calm = matchMedia("(prefers-reduced-motion: reduce)");
  const styles = new CSSStyleSheet();
  styles.replaceSync("@STYLES@");
  /** What each layer shows. @type {WeakMap<Element, [string, number[]?]>} */
  const drawn = new WeakMap();

  const MARKUP = `<div class="player" hidden><p class="message" role="alert" hidden></p>
<div class="stage" tabindex="0" role="application" aria-roledescription="figure" aria-describedby="keys">
<div aria-hidden="true"><svg></svg><svg></svg><div></div><svg></svg><div></div><svg></svg></div><input class="editor" aria-label="New value" hidden></div>
<p class="caption"></p><div class="bar"><button class="back" aria-label="Previous step">‹</button>
<button class="play"></button><button class="next" aria-label="Next step">›</button>
<input class="scrub" type="range" min="0" aria-label="Step"><span class="count"></span>
<select aria-label="Speed">${[0.5, 1, 2, 4, 16].map((n) => `<option value="${n}">${n}×`).join("")}</select></div>
<div class="adjust"></div><p class="spoken" aria-live="polite"></p>
<p id="keys" hidden>Arrow keys move between cells, G changes grid, Enter pins a cell and Space plays.</p></div><slot></slot>`;

  /** @param {Element} layer @param {string} markup @param {number[]} [bearings] */
  function fill(layer, markup, bearings) {
    if (drawn.get(layer)?.[0] !== markup) layer.innerHTML = markup;
    drawn.set(layer, [markup, bearings]);
  }

  /** @param {number[]} bearings */
  const frameOf = ([x, y, across, down]) => new DOMMatrix([1, 0, across, down, x, y]);

  /** @param {string} packed */
  function unpack(packed) {
    const bytes = new Blob([Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0))]);
    return new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }

  class Figure extends HTMLElement {
    /** @type {Scene | undefined} */ #scene;
    /** @type {Fields} */ #fields = {};
    /** @type {Fields} */ #adjusted = {};
    /** @type {Map<number, Promise<void>>} */ #pages = new Map();
    /** @type {{controls: Control[], states: Record<string, string>} | undefined} */ #bundle;
    /** @type {number | undefined} */ #pinned;
    /** @type {number | undefined} */ #pointed;
    #root = this.attachShadow({ mode: "open" });
    #playing = !calm.matches;
    #visible = false;
    #outdated = true;
    #loading = false;
    #grid = 0;
    #timer = 0;
    #speaks = false;
    #captionHeight = 0;
    #slow = 0;
    #glide = 200;
    /** @type {boolean | undefined} */ #narrow;
    #stageSize = { width: 1, height: 1 };
    /** @type {Record<string, any>} */ #parts = {};
    step = 0;

    constructor() {
      super();
      this.#root.adoptedStyleSheets = [styles];
      this.#root.innerHTML = MARKUP;
      this.#listen();
      new IntersectionObserver((entries) => {
        this.#visible = entries.at(-1)?.isIntersecting ?? false;
        this.#load();
        this.#tick();
      }, { rootMargin: "60px" }).observe(this);
      const reload = () => {
        this.#outdated = true;
        this.#load();
      };
      new MutationObserver((changes) => {
        if (changes.some((change) => !NOT_FIELDS.test(change.attributeName ?? ""))) reload();
      }).observe(this, { attributes: true });
      new ResizeObserver(() => {
        const was = this.#narrow;
        this.#narrow = undefined;
        if (this.narrow === was || !this.#scene) return;
        this.#emit("resize");
        reload();
      }).observe(this);
    }

    get narrow() {
      return (this.#narrow ??= this.clientWidth > 0 && this.clientWidth < 500);
    }

    /** @param {string} selector @returns {HTMLInputElement} */
    #part(selector) {
      return (this.#parts[selector] ??= this.#root.querySelector(selector));
    }

    /** @param {string} name @param {unknown} [detail] */
    #emit(name, detail) {
      this.dispatchEvent(new CustomEvent(`kernelwalk-${name}`, { detail }));
    }

    /**
     * GET where the fields fit a URL, so that caches can answer.
     * @param {string} route @param {Fields} fields
     */
    async ask(route, fields) {
      const url = new URL(`${route}?`, server);
      const plain = Object.values(fields).every((value) => typeof value !== "object");
      const query = plain ? `${new URLSearchParams(fields)}&` : "";
      const short = plain && query.length < 6000;
      const response = await fetch(
        `${url}${short ? query : ""}v=@BUILD@`,
        short ? {} : { method: "POST", body: JSON.stringify(fields) },
      ).catch(() => Promise.reject(Error("The server cannot be reached.", { cause: 503 })));
      if (response.ok) return response;
      const refusal = await response.json().catch(() => null);
      throw Error(refusal?.detail?.[0]?.msg ?? `The server answered ${response.status}.`, { cause: response.status });
    }

    /** One request at a time, and then the latest state. */
    async #load() {
      if (!this.#visible || !this.#outdated || this.#loading || "driven" in this.dataset) return;
      this.#outdated = false;
      this.#loading = true;
      this.wait();
      if (!this.#scene && this.hasAttribute("paused")) this.#playing = false;
      try {
        const given = [...this.attributes].filter(({ name }) => !NOT_FIELDS.test(name));
        /** @type {Fields} */
        const fields = {
          ...(this.narrow && { width: 360 }),
          ...Object.fromEntries(given.map(({ name, value }) => [name.replaceAll("-", "_"), value])),
          ...this.#adjusted,
        };
        if (Object.keys(this.#adjusted).length) delete fields.step;
        const scene = await (this.dataset.bundle ? this.#stored() : (await this.ask("api/v1/scene", fields)).json());
        this.#offer(scene.controls ?? []);
        this.show(scene, fields);
      } catch (error) {
        this.fail(/** @type {Error} */ (error).message);
      }
      this.#loading = false;
      this.#load();
    }

    async #stored() {
      const { controls, states } = (this.#bundle ??= JSON.parse(this.dataset.bundle ?? ""));
      const key = controls.map((/** @type {Control} */ c) => this.#adjusted[c.field] ?? c.value).join("|");
      const state = await unpack((this.narrow && states[`narrow:${key}`]) || states[key]);
      if (state.detail) throw Error(state.detail[0].msg);
      return { ...state, controls };
    }

    /** @param {Control[]} controls */
    #offer(controls) {
      const home = this.#part(".adjust");
      if (home.children.length) return;
      for (const { field, values, value } of controls) {
        const label = home.appendChild(document.createElement("label"));
        const numeric = values.every((text) => /^[\dx]+$/.test(text));
        label.innerHTML = numeric ? `<input type="range" max="${values.length - 1}"><output></output>` : "<select></select>";
        label.prepend(field.replaceAll("_", " "));
        const [input, output] = /** @type {HTMLCollectionOf<HTMLInputElement>} */ (label.children);
        if (!numeric) input.append(...values.map((text, n) => new Option(text || "default", `${n}`)));
        input.value = `${values.indexOf(value)}`;
        const display = () => output && (input.ariaValueText = output.value = values[+input.value].replaceAll("x", " × "));
        display();
        input.oninput = () => {
          display();
          this.#adjusted[field] = values[+input.value];
          this.#outdated = true;
          this.#load();
        };
      }
    }

    /** @param {Scene} scene @param {Fields} fields @param {Place} place */
    show(scene, fields, place = {}) {
      clearTimeout(this.#slow);
      const atStart = !this.#scene && this.#playing;
      if (scene.step !== null) this.#playing = false;
      this.#scene = scene;
      this.#fields = fields;
      this.#pages = new Map();
      this.step = scene.step ?? (atStart ? 0 : scene.poster);
      this.#pinned = place.pin ? Math.abs(parseInt(place.pin)) || 0 : undefined;
      this.#pointed = undefined;
      this.#grid = this.#gridOf(this.#current);
      this.#captionHeight = 0;
      this.#part(".player").className = "player";
      this.#part(".message").hidden = this.#part("slot").hidden = true;
      this.#part(".player").hidden = false;
      this.#part(".caption").hidden = !scene.caption;
      this.#part(".caption").style.minHeight = "";
      this.style.colorScheme = scene.theme ?? "";
      const stage = this.#part(".stage"), speed = this.#part(".bar select");
      stage.ariaLabel = scene.description;
      stage.style.aspectRatio = `${scene.width}/${scene.height}`;
      if (place.speed || !this.#part(".scrub").max) speed.value = place.speed ?? "1";
      speed.value ||= "1";
      this.#part(".scrub").max = `${scene.steps - 1}`;
      for (const layer of this.#root.querySelectorAll("svg")) layer.setAttribute("viewBox", `0 0 ${scene.width} ${scene.height}`);
      const layers = this.#part(".stage div").children;
      fill(layers[0], scene.under);
      fill(layers[3], scene.over);
      this.#glide = 0;
      this.#paint(["", []], ["", []]);
      this.#draw();
      this.#tick();
      this.#emit("ready", scene);
    }

    wait() {
      clearTimeout(this.#slow);
      this.#slow = setTimeout(() => this.#part(".player").classList.add("busy"), 300);
    }

    /** @param {string} text */
    fail(text) {
      clearTimeout(this.#timer);
      clearTimeout(this.#slow);
      this.#part(".player").className = "player stale";
      this.#part(".message").textContent = text;
      this.#part(".player").hidden = this.#part(".message").hidden = false;
      this.#part("slot").hidden = true;
    }

    get #live() {
      return this.#part(".message").hidden ? this.#scene : undefined;
    }

    /** Fetch the page that holds a moment, unless it is here already. @param {number} index */
    #need(index) {
      const scene = this.#scene, pages = this.#pages;
      if (!scene || scene.moments[index] || this.#bundle) return;
      const page = Math.floor(index / scene.pageSize);
      // A pointer that sweeps a large grid must not queue a request for every page it crosses.
      if (pages.has(page) || pages.size > 1) return;
      pages.set(page, this.ask("api/v1/scene", { ...this.#fields, page }).then(async (response) => {
        const { moments } = await response.json();
        const kept = Object.keys(scene.moments).length < 4000 ? scene.moments : {};
        scene.moments = Object.assign(kept, moments);
        pages.delete(page);
        if (scene !== this.#scene) return;
        if (!moments[index]) this.#pinned = undefined;
        this.#draw();
      }).catch((error) => {
        pages.delete(page);
        if (scene === this.#scene) this.fail(error.message);
      }));
    }

    get #current() {
      return this.#pointed ?? this.#pinned ?? this.step;
    }

    /** @param {number} index */
    #gridOf(index) {
      const holds = (/** @type {Target} */ t) => index >= t.first && index < t.first + t.corners.length * t.rows * t.cols;
      return Math.max(this.#scene?.targets.findIndex(holds) ?? 0, 0);
    }

    #draw() {
      const scene = this.#live;
      if (!scene) return;
      const scrub = this.#part(".scrub"), caption = this.#part(".caption");
      const shown = this.#current < scene.steps ? this.#current : this.step;
      fill(this.#part(".play"), this.#playing ? "Pause" : "Play");
      scrub.value = `${shown}`;
      scrub.ariaValueText = this.#part(".count").textContent = `${shown + 1} of ${scene.steps}`;
      const moment = scene.moments[this.#current];
      if (!moment) return this.#need(this.#current);
      this.#paint(moment[0], moment[1]);
      caption.innerHTML = moment[2];
      if (this.#speaks) this.#part(".spoken").textContent = caption.textContent;
      this.#speaks = false;
    }

    /**
     * A shape that glides has a layer of its own. It is drawn at its new place and slid there from
     * its old one, which the compositor does without the main thread.
     * @param {Layer} marks @param {Layer} tops
     */
    #paint(marks, tops) {
      const [, under, below, , above, over] = this.#part(".stage div").children;
      fill(under, marks[0]);
      fill(over, tops[0]);
      [below, above].forEach((group, n) => {
        const shapes = [marks, tops][n][1];
        while (group.children.length < shapes.length) group.append(under.cloneNode());
        [...group.children].forEach((layer, m) => {
          const [markup = "", to] = shapes[m] ?? [], [old, from] = drawn.get(layer) ?? [];
          fill(layer, markup, to);
          if (!from?.[3] || !to?.[3] || old === markup || !this.#glide || calm.matches) return;
          const toStage = this.#toStage();
          const back = toStage.multiply(frameOf(from)).multiply(frameOf(to).inverse()).multiply(toStage.inverse());
          layer.animate({ transform: [`${back}`, "none"] }, { duration: this.#glide, easing: "ease-out" });
        });
      });
    }

    #toStage() {
      const { width = 1, height = 1 } = this.#scene ?? {}, stage = this.#stageSize;
      const zoom = Math.min(stage.width / width, stage.height / height);
      return new DOMMatrix([zoom, 0, 0, zoom, (stage.width - zoom * width) / 2, (stage.height - zoom * height) / 2]);
    }

    #tick() {
      this.#glide = 200;
      clearTimeout(this.#timer);
      const scene = this.#live;
      if (!scene || !this.#playing || !this.#visible || scene.steps < 2) return;
      const delay = 1000 / scene.fps / +this.#part(".bar select").value;
      this.#glide = delay < 150 ? 0 : Math.min(200, delay / 2);
      this.#timer = setTimeout(() => {
        const next = (this.step + 1) % scene.steps;
        if (this.#pointed === undefined && !document.hidden) {
          // Wait for a page that is late, so that no step is skipped.
          this.#need(next);
          this.#need((next + 6) % scene.steps);
          this.#pages.get(Math.floor(next / scene.pageSize))?.then(() => this.#advance(scene, next));
          this.#advance(scene, next);
        }
        this.#tick();
      }, delay);
    }

    /** @param {Scene} scene @param {number} next */
    #advance(scene, next) {
      if (scene !== this.#scene || !this.#playing || !scene.moments[next]) return;
      this.step = next;
      this.#draw();
    }

    /** The reader's own move: to a step, or to a cell that stays pinned. @param {number} index */
    #go(index, playing = false) {
      const scene = this.#live;
      if (!scene) return;
      this.#playing = playing;
      this.#pointed = undefined;
      this.#pinned = index < scene.steps ? undefined : index;
      if (index < scene.steps) this.step = index;
      this.#speaks = !playing;
      this.#draw();
      this.#tick();
      const speed = this.#part(".bar select").value;
      this.#emit("move", { step: playing ? "" : `${this.step}`, pin: `${this.#pinned ?? ""}`, speed: speed === "1" ? "" : speed });
    }

    /** @param {MouseEvent} event */
    #cellAt(event) {
      const toScene = this.#root.querySelector("svg")?.getScreenCTM()?.inverse();
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScene);
      for (const [grid, target] of (this.#live?.targets ?? []).entries()) {
        for (const [plane, [left, top]] of target.corners.entries()) {
          const row = (y - top) / target.down[1];
          const col = (x - left - row * target.down[0]) / target.cellWidth;
          if (row >= 0 && row < target.rows && col >= 0 && col < target.cols) {
            return { grid, index: target.first + (plane * target.rows + Math.floor(row)) * target.cols + Math.floor(col) };
          }
        }
      }
    }

    /** Open the editor over the current cell, if it has a number to change. */
    #edit() {
      const target = this.#live?.targets[this.#gridOf(this.#current)], editable = this.#live?.moments[this.#current]?.[3];
      if (!target || !editable || !("editable" in this.dataset)) return false;
      const cell = this.#current - target.first, line = Math.floor(cell / target.cols);
      const [left, top] = target.corners[Math.floor(line / target.rows)], row = (line % target.rows) + 0.5;
      const at = new DOMPoint(left + ((cell % target.cols) + 0.5) * target.cellWidth + row * target.down[0], top + row * target.down[1])
        .matrixTransform(this.#root.querySelector("svg")?.getScreenCTM() ?? undefined);
      const editor = this.#part(".editor"), stage = this.#part(".stage").getBoundingClientRect();
      editor.style.inset = `${at.y - stage.y}px auto auto ${at.x - stage.x}px`;
      editor.hidden = false;
      editor.value = `${editable[2]}`;
      editor.focus();
      editor.select();
      editor.onblur = () => {
        const typed = !editor.hidden && editor.value.trim() && editor.value !== `${editable[2]}`;
        editor.hidden = true;
        if (typed) this.#emit("edit", `${editable[0]}:${editable[1]}:${editor.value}`);
      };
      return true;
    }

    /** @param {KeyboardEvent} event */
    #press(event) {
      const scene = this.#live, { key } = event, editor = this.#part(".editor");
      if (!scene || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target === editor) {
        if (key === "Escape") editor.hidden = true;
        if (key === "Escape" || key === "Enter") this.#part(".stage").focus();
        return;
      }
      if (key === "g") this.#grid = (this.#grid + 1) % scene.targets.length;
      const { first, rows, cols, corners } = scene.targets[this.#grid];
      const cells = corners.length * rows * cols, cell = this.#current - first;
      const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -cols, ArrowDown: cols, g: 0 }[key];
      if (by !== undefined) {
        const inside = (/** @type {number} */ n) => n >= 0 && n < cells;
        this.#go(first + (!inside(cell) ? 0 : inside(cell + by) ? cell + by : cell));
      } else if (key === " ") this.#go(this.step, !this.#playing);
      else if (key === "Enter") Promise.all(this.#pages.values()).then(() => this.#edit() || this.#go(this.#current));
      else if (key === "Escape") this.#go(this.step);
      else return;
      event.preventDefault();
    }

    #listen() {
      const stage = this.#part(".stage"), caption = this.#part(".caption");
      /** @param {number} by */
      const stepper = (by) => () => this.#go((this.step + by + (this.#scene?.steps ?? 1)) % (this.#scene?.steps ?? 1));
      this.#part(".back").onclick = stepper(-1);
      this.#part(".next").onclick = stepper(1);
      this.#part(".play").onclick = () => this.#go(this.step, !this.#playing);
      this.#part(".scrub").oninput = () => this.#go(+this.#part(".scrub").value);
      this.#part(".bar select").onchange = () => this.#go(this.step, this.#playing);
      stage.onkeydown = (event) => this.#press(event);
      stage.onpointermove = stage.onpointerleave = (event) => {
        const hovers = event.type === "pointermove" && event.pointerType !== "touch";
        const index = hovers ? this.#cellAt(event)?.index : undefined;
        if (index === this.#pointed || !this.#part(".editor").hidden) return;
        stage.style.cursor = index === undefined ? "" : "pointer";
        this.#pointed = index;
        this.#draw();
      };
      stage.onclick = async (event) => {
        if (event.target === this.#part(".editor")) return;
        const cell = this.#cellAt(event);
        const again = cell && !this.#playing && cell.index === (this.#pinned ?? this.step);
        this.#grid = cell?.grid ?? 0;
        if (again) await Promise.all(this.#pages.values());
        if (!(again && this.#edit())) this.#go(!cell || again ? this.step : cell.index, !cell && this.#playing);
      };
      new ResizeObserver(([{ contentRect }]) => (this.#stageSize = contentRect)).observe(stage);
      // The caption only ever grows within a scene, so the controls below it keep still.
      new ResizeObserver(([{ borderBoxSize }]) => {
        this.#captionHeight = Math.max(this.#captionHeight, borderBoxSize[0].blockSize);
        caption.style.minHeight = `${this.#captionHeight}px`;
      }).observe(caption);
    }
  }

  customElements.define("kernelwalk-figure", Figure);
})();
