// The one way from a script to the service, and the updates that it has brought so far.

const script = /** @type {HTMLScriptElement | null} */ (document.currentScript);
/** The explorer's address, which every route is relative to. */
export const home = script?.src ? new URL("..", script.src).href : "";

/** On a static site, requests go to the service in a worker. See site/engine.js. */
export const engine = globalThis.kernelwalkEngines?.[home];
const send = engine ?? fetch;

const LONGEST_QUERY = 6000;
const CACHED_CHARACTERS = 30e6;

/** The server is away or busy, so the same request may work later. */
export class Outage extends Error {}

/** Sorted, so that one state has one address for every cache. @param {Fields} fields */
function queryOf(fields) {
  const query = new URLSearchParams(fields);
  query.sort();
  return `${query}`;
}

/** @param {string} route @param {Fields} fields @param {RequestPriority} [priority] */
export async function ask(route, fields, priority) {
  const query = queryOf(fields);
  const request =
    query.length < LONGEST_QUERY
      ? send(`${home}${route}?${query}&v=@BUILD@`, { priority })
      : send(`${home}${route}?v=@BUILD@`, { method: "POST", body: JSON.stringify(fields) });
  const response = await request.catch(() => null);
  const body = await response?.blob().catch(() => null);
  if (!response || !body) throw new Outage("The server cannot be reached.");
  if (response.ok) return { body, headers: response.headers };
  const refusal = await new Response(body).json().catch(() => null);
  const message = refusal?.detail?.[0]?.msg ?? `The server answered ${response.status}.`;
  throw response.status >= 502 || response.status === 429 ? new Outage(message) : Error(message);
}

/** @param {Parameters<typeof ask>} request */
export async function askJson(...request) {
  return JSON.parse(await (await ask(...request)).body.text());
}

/** By page and state, oldest first. @type {Map<string, {update: Update, size: number}>} */
const cache = new Map();
let cached = 0;

/** @implements {Updates} */
export class LiveUpdates {
  /** The states that a sweep is fetching. @type {Set<string>} */
  #coming = new Set();

  /** @param {string} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {Fields} fields */
  #key(fields) {
    return `${this.page}?${queryOf(fields)}`;
  }

  /** @param {Fields} fields @param {Update} update */
  keep(fields, update) {
    const key = this.#key(fields);
    const { under = "", over = "" } = update.scene ?? {};
    const size = key.length + under.length + over.length + 30e3;
    cached += size - (cache.get(key)?.size ?? 0);
    cache.set(key, { update, size });
    for (const [oldest, entry] of cache) {
      if (cached <= CACHED_CHARACTERS) break;
      cache.delete(oldest);
      cached -= entry.size;
    }
  }

  /** @param {Fields} fields */
  has(fields) {
    return cache.has(this.#key(fields));
  }

  /** @param {Fields} fields @returns {Promise<Update>} */
  async get(fields) {
    const known = cache.get(this.#key(fields));
    if (known) return known.update;
    const update = await askJson(`pages/${this.page}/update`, fields);
    if (!fields.apply) this.keep(fields, update);
    return update;
  }

  /** @param {Fields} fields @param {string} slider @param {string[]} values */
  async sweep(fields, slider, values) {
    // A worker does one thing at a time, so a move must not have to wait for a whole range.
    if (engine && values.length > 1) {
      return void (await Promise.all(values.map((value) => this.sweep(fields, slider, [value]))));
    }
    const stateAt = (/** @type {string} */ value) => ({ ...fields, [slider]: value });
    const keyAt = (/** @type {string} */ value) => this.#key(stateAt(value));
    const missing = values.filter((v) => !cache.has(keyAt(v)) && !this.#coming.has(keyAt(v)));
    if (!missing.length) return;
    const keys = missing.map(keyAt);
    for (const key of keys) this.#coming.add(key);
    const asked = { ...stateAt(""), slider, values: missing.join("|") };
    // A move that was not fetched ahead asks for itself, so a failure here loses nothing.
    /** @type {Update[]} */
    const updates = await askJson(`pages/${this.page}/sweep`, asked).catch(() => []);
    /** @type {Update["regions"]} */
    let regions = {};
    updates.forEach((update, n) => {
      regions = { ...regions, ...update.regions };
      this.keep(stateAt(missing[n]), { ...update, regions });
    });
    for (const key of keys) this.#coming.delete(key);
  }

  /** @param {Fields} fields @param {number} batch */
  overlays(fields, batch) {
    return askJson(`pages/${this.page}/overlays`, { ...fields, batch: `${batch}` });
  }

  /** @param {Fields} fields @param {number} cell */
  async linkOf(fields, cell) {
    return (await askJson(`pages/${this.page}/cell`, { ...fields, cell: `${cell}` })).link;
  }
}

/** Every state rendered in advance, for a figure that has no server. @implements {Updates} */
export class StoredUpdates {
  /** On a static site the engine answers for any other state, and is started only then. */
  #live = engine && new LiveUpdates("element");
  /** The fields that the states were rendered from. @type {Fields | undefined} */
  #own;

  /** @param {{controls: Control[], states: Record<string, string>}} bundle */
  constructor(bundle) {
    this.bundle = bundle;
  }

  /** @param {Fields} fields @returns {Promise<Update>} */
  async get(fields) {
    const { controls, states } = this.bundle;
    const own = (this.#own ??= fields);
    const covered = ["layout", "adjust", "step", "pin", ...controls.map(({ field }) => field)];
    const differs = (/** @type {string} */ name) => (fields[name] ?? "") !== (own[name] ?? "");
    const isOther = Object.keys(fields).some((name) => !covered.includes(name) && differs(name));
    if (isOther && this.#live) return this.#live.get(fields);
    const key = controls.map(({ field, value }) => fields[field] ?? value).join("|");
    const packed = states[`${fields.layout}:${key}`] ?? states[key];
    const bytes = new Blob([Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0))]);
    const text = bytes.stream().pipeThrough(new DecompressionStream("gzip"));
    return { changes: {}, regions: {}, controls, ...(await new Response(text).json()) };
  }

  has() {
    return false;
  }

  keep() {}

  async sweep() {}

  /** @param {Fields} fields @param {number} batch */
  async overlays(fields, batch) {
    return this.#live?.overlays(fields, batch) ?? {};
  }

  /** @param {Fields} fields @param {number} cell */
  async linkOf(fields, cell) {
    return this.#live?.linkOf(fields, cell) ?? "";
  }
}
