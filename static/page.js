// A form whose state is its URL. The server works out each change, and this puts the result in place.

export const figure = /** @type {Player} */ (document.querySelector("kernelwalk-figure"));
export const form = /** @type {HTMLFormElement} */ (document.getElementById("page"));
const LONGEST_FIELD = 7000; // holds a ResNet-50, and keeps a URL within the 8 KB that proxies allow
const PAGE_ONLY = ["pin", "speed", "compare", "want"];

/** @type {Fields} */ let fields = {};
/** @type {Fields[]} */ let waiting = [];
/** @type {Reply} */ let latest = JSON.parse(document.getElementById("opening")?.textContent ?? "");
/** @type {string[]} */ let placed = [];
/** When to write the history entry. @type {"now" | "settled" | "replace"} */ let entry = "now";
let busy = false;
let sending = Promise.resolve();
let remembering = 0;

/** @param {Fields} some @param {(name: string, value: any) => unknown} keep @returns {Fields} */
const only = (some, keep) => Object.fromEntries(Object.entries(some).filter(([name, value]) => keep(name, value)));
/** @param {string} _ @param {any} value */
const fitsUrl = (_, value) => typeof value === "string" && value.length <= LONGEST_FIELD;

/** @param {Fields} some */
export const queryOf = (some) =>
  `${new URLSearchParams(only(some, fitsUrl))}`.replace(/%2C|%3A/g, decodeURIComponent);

/** What the figure on show is made from. */
export function shown() {
  const drawn = only(fields, (name) => !PAGE_ONLY.includes(name) && !latest.omit.includes(name));
  return { ...latest, fields: drawn, linkable: Object.entries(drawn).every((entry) => fitsUrl(...entry)) };
}

/**
 * Make an element like another, leaving alone what the user is in the middle of.
 * @param {Node} old @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.parentNode?.replaceChild(fresh, old);
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const dragged = old.matches(busy ? "[type=range]:focus" : "[type=range]:active");
  const isField = old.matches("input:not([type=file],[type=checkbox]),textarea,select");
  const value = isField && /** @type {HTMLInputElement} */ (fresh).value;
  if (!old.isEqualNode(fresh) && !dragged) {
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    const children = [...fresh.childNodes];
    while (old.childNodes.length > children.length) old.lastChild?.remove();
    children.forEach((child, n) => (old.childNodes[n] ? morph(old.childNodes[n], child) : old.append(child)));
  }
  const input = /** @type {HTMLInputElement} */ (old);
  if (value !== false && !dragged && input.value !== value && old !== typing) input.value = value;
}

/** The box that holds text which the server has not seen yet. @type {EventTarget | null} */
let typing = null;

/** Numbers too many for a URL stay in the history entry, so reload and Back keep them. */
function remember(replace = false) {
  const url = `${location.pathname}?${queryOf(fields)}`;
  const large = only(fields, (name, value) => !fitsUrl(name, value));
  const same = url === location.pathname + location.search && Object.keys(large).length === 0;
  history[replace || same ? "replaceState" : "pushState"](large, "", url);
}

/** @param {Reply} reply */
function present(reply) {
  latest = reply;
  fields = only({ ...fields, ...reply.changes }, (_, value) => value !== "");
  const { dataset } = document.documentElement;
  if ((dataset.theme ?? "") !== (fields.theme ?? "")) dataset.theme = fields.theme ?? "";
  if (reply.scene) figure.show(reply.scene, { ...shown().fields, ...(figure.narrow && { width: 360 }) }, fields);
  else figure.fail(reply.message ?? "");
  requestAnimationFrame(() => setTimeout(placeRegions)); // the figure is painted first
}

/** Only the regions that changed are parsed. */
function placeRegions() {
  const { regions = [] } = latest, template = document.createElement("template");
  template.innerHTML = regions.filter((html, n) => html !== placed[n]).join("");
  placed = regions;
  for (const region of [...template.content.children]) morph(document.getElementById(region.id) ?? region, region);
  if (!busy) form.dispatchEvent(new Event("settled"));
}

/**
 * One request is in flight at a time, and of a dragged slider's values only the last one waits.
 * @param {Fields} changes @param {typeof entry} when
 */
export function change(changes, when = "now") {
  const names = `${Object.keys(changes)}`;
  if (when === "settled" && `${Object.keys(waiting.at(-1) ?? {})}` === names) waiting.pop();
  if (when !== "settled") placed = [];
  waiting.push(changes);
  entry = when;
  resume();
  return sending;
}

function resume() {
  clearTimeout(remembering);
  if (!busy && waiting.length) sending = send();
}

async function send() {
  busy = true;
  const slow = setTimeout(() => (form.ariaBusy = "true"), 300);
  figure.wait();
  for (let next; (next = waiting.shift()); ) {
    const queue = waiting; // Back starts a new one, and then this reply is out of date
    try {
      const plain = Object.values(next).every((value) => typeof value === "string");
      const apply = plain ? `${new URLSearchParams(next)}` : next;
      const asked = { ...fields, apply, ...(figure.narrow && { narrow: 1 }) };
      const reply = await (await figure.ask(form.dataset.route ?? "", asked)).json();
      if (queue === waiting) present(reply);
      delete form.dataset.offline;
    } catch (error) {
      const { message, cause } = /** @type {Error} */ (error);
      form.dataset.offline = "";
      figure.fail(message);
      if (!(Number(cause) >= 502)) continue;
      queue.unshift(next); // the server is away or busy, and the change can wait
      setTimeout(resume, 2000);
      break;
    }
  }
  busy = false;
  clearTimeout(slow);
  form.ariaBusy = null;
  if (entry === "settled") remembering = setTimeout(rememberOnRelease, 300);
  else remember(entry === "replace");
}

function rememberOnRelease() {
  if (form.querySelector("[type=range]:active")) remembering = setTimeout(rememberOnRelease, 100);
  else remember();
}

/** Waits for the changes under way, and gives the link to their result. */
export async function settled() {
  await sending;
  return new URL(`?${queryOf(fields)}`, location.href).href;
}

function restore() {
  fields = { ...Object.fromEntries(new URLSearchParams(location.search)), ...history.state };
  waiting = [];
  typing = null;
  change({}, "replace");
}

form.addEventListener("input", ({ target }) => {
  const { dataset, value } = /** @type {HTMLInputElement} */ (target);
  if (dataset.field) change({ [dataset.field]: dataset.template?.replaceAll("{}", value) }, "settled");
  else typing = target;
});
form.addEventListener("change", ({ target }) => {
  const input = /** @type {HTMLInputElement} */ (target);
  typing = null;
  if (input.dataset.field) placed = []; // a slider that was left alone while dragged catches up
  if (input.name && input.form === form) change({ [input.name]: input.value });
});
form.addEventListener("focusout", ({ target }) => {
  if (target === typing) typing = null; // text that was typed and taken back fires no change
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement | null} */ (event.submitter);
  if (button?.name === "apply") change(Object.fromEntries(new URLSearchParams(button.value)));
});
figure.addEventListener("kernelwalk-resize", () => change({}, "replace"));
figure.addEventListener("kernelwalk-move", (event) => {
  fields = only({ ...fields, .../** @type {CustomEvent} */ (event).detail }, (_, value) => value !== "");
  clearTimeout(remembering);
  remembering = setTimeout(remember, 150, true);
});
addEventListener("popstate", restore);

if (Object.keys(history.state ?? {}).length) restore();
else if (figure.narrow) {
  fields = latest.changes;
  change({}, "replace");
} else present(latest);
