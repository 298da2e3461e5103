// <kernelwalk-figure>: a player that draws what its attributes say, unless its page drives it.
import { controlElement } from "./modules/adjust.js";
import { opensCells } from "./modules/opening.js";
import { Player } from "./modules/player.js";
import { Session } from "./modules/session.js";
import { LiveUpdates, StoredUpdates } from "./modules/transport.js";

/** What HTML, editors and frameworks put on any element. */
const NOT_FIELDS = new RegExp(
  "^(id|class|style|slot|title|role|lang|dir|hidden|inert|tabindex|paused|name|height|alt|align|" +
    "frameborder|border|scrolling|allow|allowfullscreen|sandbox|" +
    "loading|part|is|contenteditable|draggable|translate|(data-|aria-|on|item|_).*)$",
);

/** `600` is pixels; `100%` and `30em` are as in CSS. @param {string | null} text */
const cssLength = (text) => (text && /^[\d.]+$/.test(text) ? `${text}px` : (text ?? ""));

class Figure extends Player {
  /** @type {Session | undefined} */
  #session;
  #sizes = new CSSStyleSheet();

  connectedCallback() {
    super.connectedCallback();
    if (this.#session || "driven" in this.dataset) return;
    const { bundle } = this.dataset;
    const updates = bundle ? new StoredUpdates(JSON.parse(bundle)) : new LiveUpdates("element");
    const session = new Session(updates, {
      layout: () => this.layout,
      wait: () => this.wait(),
      fail: (message) => this.fail(message),
      refuse: (message) => this.fail(message),
      show: (update, action, source) => {
        if (action.opens) this.#offer(session, update.controls);
        if (update.scene) this.show(update.scene, source, action.opens ? {} : undefined);
        else this.fail(update.message ?? "");
      },
    });
    this.#session = session;
    opensCells(this, session);
    this.shadowRoot?.adoptedStyleSheets.push(this.#sizes);
    this.addEventListener("kernelwalk-resize", () => session.set({}));
    this.addEventListener("kernelwalk-change", (event) =>
      session.set({ .../** @type {CustomEvent} */ (event).detail, step: "", pin: "" }),
    );
    new MutationObserver((changes) => {
      const names = changes.map((change) => change.attributeName ?? "");
      if (names.some((name) => name === "height" || !NOT_FIELDS.test(name))) this.#open();
    }).observe(this, { attributes: true });
    // Off screen too, so that it is there to print and to tab to. Only playing waits to be seen.
    this.#open();
  }

  /** Change some fields, as a control of its own would. @param {Fields} fields */
  set(fields) {
    this.#session?.set(fields);
  }

  #open() {
    const given = [...this.attributes].filter(({ name }) => !NOT_FIELDS.test(name));
    const fields = Object.fromEntries(given.map((a) => [a.name.replaceAll("-", "_"), a.value]));
    this.#sizes.replaceSync(":host{}");
    const { style } = /** @type {CSSStyleRule} */ (this.#sizes.cssRules[0]);
    style.setProperty("--stage-most", cssLength(this.getAttribute("height")));
    if (/\d\s*(%|[a-z]+)$/.test(fields.width ?? "")) {
      style.width = fields.width;
      delete fields.width;
    }
    if (fields.packed === "fragment") fields.packed = location.hash.slice(1) || "lost";
    this.#session?.open(fields);
  }

  /** @param {Session} session @param {Control[]} controls */
  #offer(session, controls) {
    // Every control's value is sent, since a default can depend on another: a pool's stride does.
    const settings = Object.fromEntries(controls.map(({ field, value }) => [field, value]));
    const state = () => ({ ...settings, adjust: "", step: "" });
    const elements = controls.map((control) =>
      controlElement(
        control,
        (value) => {
          settings[control.field] = value;
          session.set(state());
          this.emit("adjust", settings);
        },
        (position) => session.prefetch(control.field, control.values, position, state()),
      ),
    );
    this.find(".adjust").replaceChildren(...elements);
  }
}

if (!customElements.get("kernelwalk-figure")) customElements.define("kernelwalk-figure", Figure);
