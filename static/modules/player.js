// Plays a scene. The service draws every overlay; this only looks them up and shows them.
import { Stage, calm, cellsOf } from "./stage.js";
import { Outage, engine } from "./transport.js";

/** Milliseconds from one of the reader's own moves to the next. */
const READERS_PACE = 400;
const NARROW = 500;
const MOST_KEPT_OVERLAYS = 4000;
const SPEEDS = [0.5, 1, 2, 4, 16].map(
  (n) => `<option value="${n}"${n === 1 ? " selected" : ""}>${n}×`,
);
const MARKUP = `<div class="player empty"><p class="message" role="alert" hidden></p>
<div class="stage" tabindex="0" role="application" aria-roledescription="figure" aria-describedby="keys">
<div aria-hidden="true"><svg></svg><svg></svg><div></div><svg></svg><div></div><svg></svg></div>
<input class="editor" aria-label="New value" hidden></div><p class="caption"></p>
<div class="bar"><button class="back" aria-label="Previous step">‹</button><button class="play"></button>
<button class="next" aria-label="Next step">›</button>
<input class="scrub" type="range" min="0" aria-label="Step"><span class="count"></span>
<select class="speed" aria-label="Speed">${SPEEDS.join("")}</select>
<button class="full" aria-label="Full screen" title="Full screen">
<svg viewBox="0 0 16 16"><path d="M1 6V1h5m4 0h5v5m0 4v5h-5m-4 0H1v-5"/></svg></button></div>
<div class="adjust"></div><p class="spoken" aria-live="polite"></p>
<p id="keys" hidden>Arrow keys move between cells, G changes grid, Enter pins a cell and Space plays.</p>
<div class="placeholder"></div></div><slot></slot>`;

const OPENS = `<span class="muted opens">Click to open its sum in the explorer.</span>`;

const styles = new CSSStyleSheet();
styles.replaceSync("@STYLES@");

/** On a tour, the next stops; elsewhere the next cells. @param {Scene} scene @param {number} step @param {number} by */
function stepAfter({ tour, steps }, step, by) {
  const stop = tour?.indexOf(step) ?? -1;
  return tour && stop >= 0
    ? tour[(stop + by + tour.length) % tour.length]
    : (step + by + steps) % steps;
}

/** @param {Scene} scene @param {number} index */
const batchOf = ({ tour, batchSize }, index) =>
  tour?.includes(index) ? -1 : Math.floor(index / batchSize);

export class Player extends HTMLElement {
  /** @type {Scene | undefined} */ #scene;
  /** @type {OverlaySource | undefined} */ #source;
  /** The batches of overlays being fetched. @type {Map<number, Promise<void>>} */
  #batches = new Map();
  /** @type {number | undefined} */ #pinned;
  /** @type {number | undefined} */ #pointed;
  /** @type {string | undefined} */ #layout;
  /** @type {Record<string, any>} */ #parts = {};
  #root = this.attachShadow({ mode: "open" });
  #stage;
  #playing = !calm.matches;
  #visible = false;
  #speaks = false;
  #timer = 0;
  #slow = 0;
  #pace = 0;
  #captionHeight = 0;
  step = 0;

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [styles];
    this.#root.innerHTML = MARKUP;
    this.#stage = new Stage(this.find(".stage"));
    this.#listen();
    this.#observe();
  }

  /** @param {string} selector @returns {HTMLInputElement} */
  find(selector) {
    return (this.#parts[selector] ??= this.#root.querySelector(selector));
  }

  /** @param {string} name @param {unknown} [detail] */
  emit(name, detail) {
    this.dispatchEvent(new CustomEvent(`kernelwalk-${name}`, { detail }));
  }

  get scene() {
    return this.find(".message").hidden ? this.#scene : undefined;
  }

  /** Whether the states that came with the figure are all that it can reach. */
  get #isStored() {
    return Boolean(this.dataset.bundle) && !engine;
  }

  get #fills() {
    return "fill" in this.dataset || Boolean(this.#root.fullscreenElement);
  }

  /** The kind of stage that the service should lay the figure out for. */
  get layout() {
    if (this.#layout === undefined) {
      const width = this.find(".player").clientWidth;
      const wide = this.#fills && innerWidth > 1.25 * innerHeight;
      this.#layout = wide ? "wide" : width > 0 && width < NARROW ? "narrow" : "";
    }
    return this.#layout;
  }

  /** Where the reader is, as a link has it. @returns {Place} */
  get place() {
    const speed = this.find(".speed").value;
    return {
      ...(!this.#playing && this.#chosen && { step: `${this.step}` }),
      ...(this.#pinned !== undefined && { pin: `${this.#pinned}` }),
      ...(speed !== "1" && { speed }),
    };
  }

  /** Whether the reader or the link chose the step. */
  #chosen = false;

  get #current() {
    return this.#pointed ?? this.#pinned ?? this.step;
  }

  /** What a click on the current cell changes. A stored figure has no other states. */
  get #change() {
    return !this.#isStored && this.scene?.overlays[this.#current]?.change;
  }

  #applyChange() {
    if (this.#change) this.emit("change", this.#change.fields);
    return Boolean(this.#change);
  }

  /** @param {number | undefined} index */
  #targetOf(index = -1) {
    return this.#scene?.targets.find((t) => index >= t.first && index < t.first + cellsOf(t));
  }

  /** Whether a cell leads to the explorer. A stored figure has none. @param {number} index */
  #opens(index) {
    return Boolean(this.#targetOf(index)?.opens) && !this.#isStored;
  }

  /**
   * Without a `place`, the reader stays at the same cell if the new scene has that grid too.
   * @param {Scene} scene @param {OverlaySource} source @param {Place} [place]
   */
  show(scene, source, place) {
    const kept = place ? this.#placed(scene, place) : this.#carried(scene);
    if (
      (scene.step ?? scene.pin) !== null ||
      place?.step ||
      (!this.#scene && this.hasAttribute("paused"))
    ) {
      this.#playing = false;
    }
    const start = !this.#scene && this.#playing ? (scene.tour?.[0] ?? 0) : scene.poster;
    this.step = kept.step ?? scene.step ?? start;
    this.#chosen = kept.step !== undefined;
    this.#pinned = kept.pin ?? scene.pin ?? undefined;
    this.#pointed = undefined;
    this.#scene = scene;
    this.#source = source;
    this.#batches = new Map();
    this.#captionHeight = 0;
    clearTimeout(this.#slow);
    Object.assign(this.find(".player"), { className: "player" }).style.colorScheme =
      scene.theme ?? "";
    this.find(".message").hidden = this.find("slot").hidden = true;
    this.find(".caption").hidden = !scene.caption;
    this.find(".caption").style.minHeight = "";
    this.find(".scrub").max = `${scene.steps - 1}`;
    this.#stage.show(scene);
    this.#stage.paint(undefined, 0);
    this.#draw(0);
    this.#tick();
    this.emit("ready", scene);
  }

  /** @param {Scene} scene @param {Place} place @returns {{step?: number, pin?: number}} */
  #placed(scene, { step, pin, speed }) {
    const select = this.find(".speed");
    if (speed) select.value = speed;
    select.value ||= "1";
    const ends = scene.targets.map((target) => target.first + cellsOf(target));
    const below = (/** @type {string | undefined} */ text, /** @type {number} */ end) =>
      /^\d+$/.test(text ?? "") && Number(text) < end ? Number(text) : undefined;
    return { step: below(step, scene.steps), pin: below(pin, Math.max(0, ...ends)) };
  }

  /** @param {Scene} scene @returns {{step?: number, pin?: number}} */
  #carried(scene) {
    /** @param {number | undefined} index */
    const same = (index) => {
      const old = this.#targetOf(index);
      const twin =
        old && scene.targets.find((t) => t.name === old.name && cellsOf(t) === cellsOf(old));
      return twin && twin.first + Number(index) - old.first;
    };
    if (this.#playing || !this.#chosen) return {};
    let step = same(this.step);
    if (step === undefined && scene.steps === this.#scene?.steps) step = this.step;
    const pin = same(this.#pinned) ?? step;
    if (pin !== undefined && pin < scene.steps) return { step: pin };
    return { step: step !== undefined && step < scene.steps ? step : scene.poster, pin };
  }

  wait() {
    clearTimeout(this.#slow);
    this.#slow = setTimeout(() => this.find(".player").classList.add("busy"), 300);
  }

  stopWaiting() {
    clearTimeout(this.#slow);
    this.find(".player").classList.remove("busy");
  }

  /** @param {string} text */
  fail(text) {
    clearTimeout(this.#timer);
    clearTimeout(this.#slow);
    this.find(".player").className = this.#scene ? "player stale" : "player empty";
    Object.assign(this.find(".message"), { textContent: text, hidden: false });
  }

  /** Fetch the batch that holds an overlay, unless it is here already. @param {number} index */
  #need(index) {
    const scene = this.#scene;
    const batches = this.#batches;
    if (!scene || !this.#source || scene.overlays[index]) return;
    const batch = batchOf(scene, index);
    // A pointer that sweeps a large grid must not queue a request for every batch it crosses.
    if (batches.has(batch) || batches.size > 1) return;
    const fetched = this.#source(batch).then(
      (overlays) => {
        const full = Object.keys(scene.overlays).length > MOST_KEPT_OVERLAYS;
        scene.overlays = Object.assign(full ? {} : scene.overlays, overlays);
      },
      async (error) => {
        if (scene !== this.#scene) return;
        if (!(error instanceof Outage)) return this.fail(error.message);
        this.find(".caption").textContent = `${error.message} Trying again…`;
        await new Promise((resolve) => setTimeout(resolve, 2000));
      },
    );
    const done = fetched.then(() => {
      batches.delete(batch);
      if (scene === this.#scene) this.#draw(0);
    });
    batches.set(batch, done);
  }

  #draw(pace = this.#pace) {
    const { scene } = this;
    if (!scene) return;
    const shown = this.#current < scene.steps ? this.#current : this.step;
    const [scrub, caption, play] = [".scrub", ".caption", ".play"].map((s) => this.find(s));
    const label = this.#playing ? "Pause" : "Play";
    if (play.textContent !== label) play.textContent = label;
    scrub.value = `${shown}`;
    scrub.ariaValueText = this.find(".count").textContent = `${shown + 1} of ${scene.steps}`;
    const overlay = scene.overlays[this.#current];
    if (!overlay) return this.#need(this.#current);
    this.#stage.paint(overlay, pace);
    caption.innerHTML = overlay.caption;
    if (this.#opens(this.#current)) caption.insertAdjacentHTML("beforeend", OPENS);
    if (this.#change) caption.insertAdjacentHTML("beforeend", this.#change.hint);
    if (this.#speaks) this.find(".spoken").textContent = caption.textContent;
    this.#speaks = false;
  }

  #tick() {
    this.#pace = READERS_PACE;
    clearTimeout(this.#timer);
    const { scene } = this;
    if (!scene || !this.#playing || !this.#visible || scene.steps < 2) return;
    const delay = 1000 / scene.fps / Number(this.find(".speed").value);
    this.#pace = delay;
    this.#timer = setTimeout(async () => {
      const next = stepAfter(scene, this.step, 1);
      this.#tick();
      if (this.#pointed !== undefined || document.hidden) return;
      this.#need(next);
      this.#need(stepAfter(scene, next, 2));
      // Wait for a batch that is late, so that no step is skipped.
      if (!scene.overlays[next]) await this.#batches.get(batchOf(scene, next));
      if (scene !== this.#scene || !this.#playing || !scene.overlays[next]) return;
      this.step = next;
      this.#draw();
    }, delay);
  }

  /** The reader's own move: to a step, or to a cell that stays pinned. @param {number} index */
  #go(index, playing = false) {
    const { scene } = this;
    if (!scene) return;
    this.#playing = playing;
    this.#chosen = true;
    this.#pointed = undefined;
    this.#pinned = index < scene.steps ? undefined : index;
    if (index < scene.steps) this.step = index;
    this.#speaks = !playing;
    this.#draw();
    this.#tick();
    this.emit("move");
  }

  /** @param {number} by */
  #turn(by) {
    if (this.#scene) this.#go(stepAfter(this.#scene, this.step, by));
  }

  /** Open the editor over the current cell, if it has a number to change. */
  #edit() {
    const target = this.#targetOf(this.#current);
    const edit = this.scene?.overlays[this.#current]?.edit;
    if (!target || !edit || !("editable" in this.dataset)) return false;
    const { x, y } = this.#stage.middleOf(target, this.#current - target.first);
    const editor = this.find(".editor");
    editor.style.inset = `${y}px auto auto ${x}px`;
    editor.hidden = false;
    editor.value = `${edit.value}`;
    editor.focus();
    editor.select();
    editor.onblur = () => {
      const typed = !editor.hidden && editor.value.trim() && editor.value !== `${edit.value}`;
      editor.hidden = true;
      if (typed) this.emit("edit", `${edit.field}:${edit.index}:${editor.value}`);
    };
    return true;
  }

  /** Arrows move within the grid of the current cell, and G goes to the next. @param {string} key */
  #moveCell(key) {
    const targets = this.#scene?.targets ?? [];
    const target = this.#targetOf(this.#current);
    if (key === "g" || !target) {
      const next = targets[(targets.findIndex((t) => t === target) + 1) % targets.length];
      return next ? this.#go(next.first) : this.#turn(/Left|Up/.test(key) ? -1 : 1);
    }
    const { first, cols } = target;
    const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -cols, ArrowDown: cols }[key] ?? 0;
    const cell = this.#current - first + by;
    this.#go(cell >= 0 && cell < cellsOf(target) ? first + cell : this.#current);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key } = event;
    const editor = this.find(".editor");
    if (!this.scene || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target === editor) {
      if (key === "Escape") editor.hidden = true;
      if (key === "Escape" || key === "Enter") this.find(".stage").focus();
      return;
    }
    if (key === "g" || key.startsWith("Arrow")) this.#moveCell(key);
    else if (key === " ") this.#go(this.step, !this.#playing);
    else if (key === "Escape") this.#go(this.step);
    else if (key === "Enter" && this.#opens(this.#current)) this.emit("open", this.#current);
    else if (key === "Enter") {
      Promise.all(this.#batches.values()).then(
        () => this.#applyChange() || this.#edit() || this.#go(this.#current),
      );
    } else return;
    event.preventDefault();
  }

  /** A lecturer's clicker sends these keys. @param {KeyboardEvent} event */
  #turnByClicker(event) {
    const by = { PageDown: 1, PageUp: -1 }[event.key];
    if (!by || event.defaultPrevented || !(this.#fills || this.matches(":focus-within"))) return;
    event.preventDefault();
    this.#turn(by);
  }

  #listen() {
    const stage = this.find(".stage");
    this.find(".back").onclick = () => this.#turn(-1);
    this.find(".next").onclick = () => this.#turn(1);
    this.find(".play").onclick = () => this.#go(this.step, !this.#playing);
    this.find(".scrub").oninput = () => this.#go(Number(this.find(".scrub").value));
    this.find(".speed").onchange = () => this.#go(this.#pinned ?? this.step, this.#playing);
    this.find(".full").hidden = !document.fullscreenEnabled;
    this.find(".full").onclick = async () => {
      if (this.#root.fullscreenElement) return document.exitFullscreen();
      await this.find(".player").requestFullscreen();
      stage.focus();
    };
    this.find("slot").addEventListener("slotchange", () => {
      this.find(".placeholder").hidden = this.children.length > 0;
    });
    stage.onkeydown = (event) => this.#press(event);
    stage.onpointermove = stage.onpointerleave = (event) => {
      const hovers = event.type === "pointermove" && event.pointerType !== "touch";
      const index = hovers && this.scene ? this.#stage.cellAt(event, this.step) : undefined;
      if (index === this.#pointed || !this.find(".editor").hidden) return;
      stage.style.cursor = index === undefined ? "" : "pointer";
      this.#pointed = index;
      this.#draw();
    };
    stage.onclick = async (event) => {
      if (event.target === this.find(".editor")) return;
      const cell = this.#stage.cellAt(event, this.step);
      // A finger has to pick the cell first, since it cannot point.
      if (cell === this.#current && this.#opens(cell)) {
        this.#go(cell);
        return this.emit("open", cell);
      }
      if (cell === this.#current) await Promise.all(this.#batches.values());
      if (cell === this.#current && this.#applyChange()) return;
      if (cell === undefined) return this.#go(this.step, this.#playing);
      if (this.#playing || cell !== (this.#pinned ?? this.step)) return this.#go(cell);
      if (!this.#edit()) this.#go(this.step);
    };
  }

  #onKey = (/** @type {KeyboardEvent} */ event) => this.#turnByClicker(event);

  connectedCallback() {
    addEventListener("keydown", this.#onKey);
  }

  disconnectedCallback() {
    removeEventListener("keydown", this.#onKey);
  }

  #observe() {
    const onScreen = (/** @type {IntersectionObserverEntry[]} */ entries) => {
      this.#visible = entries.at(-1)?.isIntersecting ?? false;
      this.#tick();
    };
    new IntersectionObserver(onScreen, { rootMargin: "60px" }).observe(this.find(".player"));
    new ResizeObserver(() => {
      const was = this.#layout;
      this.#layout = undefined;
      if (was !== undefined && this.layout !== was) this.emit("resize");
    }).observe(this.find(".player"));
    // The caption only ever grows within a scene, so the controls below it keep still.
    const caption = this.find(".caption");
    new ResizeObserver(([{ borderBoxSize }]) => {
      this.#captionHeight = Math.max(this.#captionHeight, borderBoxSize[0].blockSize);
      // In the next frame, since a size must not change while sizes are being reported.
      requestAnimationFrame(() => (caption.style.minHeight = `${this.#captionHeight}px`));
    }).observe(caption);
  }
}
