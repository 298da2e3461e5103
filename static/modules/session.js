// A page's state, and the user's actions on their way to the service. They take effect in order.
import { Outage } from "./transport.js";

const FIRST_RETRY = 1000;
const LONGEST_RETRY = 8000;
/** A sweep of more values is split, so that the nearest arrive first. */
const SWEEP = 8;

export class Session {
  /** The state that is on show. @type {Fields} */
  fields = {};
  /** The first is under way. @type {Action[]} */
  #waiting = [];
  /** A run that is no longer the latest drops its answer. */
  #run = 0;
  #retry = 0;
  /** @type {((shown: boolean) => void)[]} */
  #whenSettled = [];

  /** @param {Updates} updates @param {View} view */
  constructor(updates, view) {
    this.updates = updates;
    this.view = view;
    addEventListener("online", () => this.#retry && this.#start());
  }

  get busy() {
    return this.#waiting.length > 0;
  }

  /** The state with the fields that were set since, answered or not. @returns {Fields} */
  get wanted() {
    return Object.assign({}, this.fields, ...this.#waiting.map(({ set }) => set));
  }

  /** @param {Fields} fields */
  #laidOut(fields) {
    const layout = this.view.layout();
    return layout ? { ...fields, layout } : fields;
  }

  /** Start from a state that came with the page. @param {Update} update */
  adopt(update) {
    this.#show({}, update, { opens: true });
  }

  /** Go to another state, and forget what was under way. @param {Fields} fields */
  open(fields) {
    this.fields = fields;
    this.#waiting = [{ set: {}, opens: true }];
    this.#start();
  }

  /** The new state is known here, so the cache may hold it. @param {Fields} fields */
  set(fields) {
    const last = this.#waiting.at(-1);
    const underWay = this.#waiting.length === 1;
    const known = this.updates.has(this.#laidOut({ ...this.wanted, ...fields }));
    if (!last?.set || last.opens || (underWay && !known)) return this.#add({ set: fields });
    // Of a dragged slider's values only the last one matters.
    last.set = { ...last.set, ...fields };
    if (underWay || this.#retry) this.#start();
  }

  /** The service works out the new state. @param {Fields} change @param {() => void} [onAnswer] */
  apply(change, onAnswer) {
    this.#add({ apply: `${new URLSearchParams(change)}`, onAnswer });
  }

  /** @param {Action} action */
  #add(action) {
    this.#waiting.push(action);
    if (this.#waiting.length === 1 || this.#retry) this.#start();
  }

  /**
   * Fetch the states that a slider can reach, nearest first.
   * @param {string} slider @param {string[]} values @param {number} position @param {Fields} [also]
   */
  prefetch(slider, values, position, also) {
    if (this.#waiting.some(({ apply }) => apply)) return;
    const fields = this.#laidOut({ ...this.wanted, ...also });
    const batches = [];
    for (let first = 0; first < values.length; first += SWEEP) batches.push(first);
    batches.sort((a, b) => Math.abs(a + SWEEP / 2 - position) - Math.abs(b + SWEEP / 2 - position));
    for (const first of batches.slice(0, 3)) {
      this.updates.sweep(fields, slider, values.slice(first, first + SWEEP));
    }
  }

  /** Waits for the actions under way. False if the server is away. @returns {Promise<boolean>} */
  async settled() {
    if (!this.busy || this.#retry) return !this.busy;
    return new Promise((resolve) => this.#whenSettled.push(resolve));
  }

  async #start(delay = FIRST_RETRY) {
    const run = ++this.#run;
    clearTimeout(this.#retry);
    this.#retry = 0;
    while (this.busy && !this.#retry) {
      const [action] = this.#waiting;
      const asked = { ...this.fields, ...action.set };
      this.view.wait();
      const update = await this.updates
        .get(this.#laidOut(action.apply ? { ...asked, apply: action.apply } : asked))
        .catch((/** @type {Error} */ error) => error);
      if (run !== this.#run) return;
      if (update instanceof Outage) {
        this.#retry = setTimeout(() => this.#start(Math.min(delay * 2, LONGEST_RETRY)), delay);
        this.view.fail(`${update.message} Trying again…`, action);
        continue;
      }
      this.#waiting.shift();
      if (update instanceof Error) this.view.refuse(update.message, action);
      else this.#show(asked, update, action);
    }
    for (const resolve of this.#whenSettled.splice(0)) resolve(!this.busy);
  }

  /** @param {Fields} asked @param {Update} update @param {Action} action */
  #show(asked, update, action) {
    const entries = Object.entries({ ...asked, ...update.changes });
    this.fields = /** @type {Fields} */ (Object.fromEntries(entries.filter(([, v]) => v !== null)));
    const shown = this.#laidOut(this.fields);
    this.updates.keep(shown, { ...update, changes: {}, refusal: "" });
    action.onAnswer?.();
    this.view.show(update, action, (batch) => this.updates.overlays(shown, batch));
  }
}
