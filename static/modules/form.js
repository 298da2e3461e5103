// A page's form, as actions of its session. Every page with controls shares this.
import { placeRegions, resetControl } from "./regions.js";
import { Session } from "./session.js";
import { say } from "./toast.js";
import { LiveUpdates } from "./transport.js";

const TYPING_PAUSE = 900;

export const form = /** @type {HTMLFormElement} */ (document.getElementById("page"));
/** The state that the page was rendered in. @type {Update} */
export const opening = JSON.parse(document.getElementById("opening")?.textContent ?? "");
opening.regions = Object.fromEntries(
  (form.dataset.regions ?? "")
    .split(" ")
    .map((id) => [id, document.getElementById(id)?.outerHTML ?? ""]),
);

/** Boxes that hold text which the service has not answered yet. @type {Set<Element>} */
const unsent = new Set();
/** The slider under the user's finger. @type {HTMLInputElement | null} */
let held = null;
/** The slider that is likely to move next. @type {HTMLInputElement | null} */
let near = null;
let regions = opening.regions;
let typing = 0;
let slow = 0;

export const isDragging = () => held !== null;

/** @param {HTMLInputElement} slider */
function stopsOf({ dataset, value, min }) {
  const values = dataset.values?.split("|") ?? [];
  return { field: dataset.field ?? "", values, position: Number(value) - Number(min) };
}

/** @param {Session} session */
function refresh(session) {
  const focused = /** @type {HTMLInputElement | null} */ (form.querySelector("[type=range]:focus"));
  const moving = held ?? (session.busy ? focused : null);
  placeRegions(regions, moving);
  for (const control of form.querySelectorAll("[name]:not([type=hidden]), [type=range]")) {
    if (control !== moving && !unsent.has(control)) resetControl(control);
  }
  prefetch(session);
}

/** @param {Session} session */
function prefetch(session) {
  if (!near?.isConnected) return;
  const { field, values, position } = stopsOf(near);
  session.prefetch(field, values, position);
}

/** @param {Session} session @param {HTMLInputElement} box */
function send(session, box) {
  clearTimeout(typing);
  const { name, value } = box;
  unsent.add(box);
  session.apply({ [name]: value }, () => box.value === value && unsent.delete(box));
}

/** @param {Session} session */
function listen(session) {
  const inputOf = (/** @type {Event} */ event) => /** @type {HTMLInputElement} */ (event.target);
  form.addEventListener("input", (event) => {
    const input = inputOf(event);
    if (input.dataset.field) {
      const { field, values, position } = stopsOf(input);
      return session.set({ [field]: values[position] });
    }
    if (!input.name) return;
    unsent.add(input);
    if (!("live" in input.dataset)) return;
    const pasted = /Paste|Drop/.test(/** @type {InputEvent} */ (event).inputType);
    clearTimeout(typing);
    typing = setTimeout(send, pasted ? 0 : TYPING_PAUSE, session, input);
  });
  form.addEventListener("change", (event) => {
    const input = inputOf(event);
    if (input.name && !("draft" in input.dataset)) send(session, input);
  });
  form.addEventListener("focusout", (event) => {
    // Text that was typed and taken back fires no change.
    const input = inputOf(event);
    if (input.value === input.defaultValue && !session.busy) unsent.delete(input);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const button = /** @type {HTMLButtonElement | null} */ (event.submitter);
    if (button?.name !== "apply") return;
    const change = Object.fromEntries(new URLSearchParams(button.value));
    if ("plain" in button.dataset) session.set(change);
    else session.apply(change);
  });
  for (const type of ["pointerover", "focusin"]) {
    form.addEventListener(type, (event) => {
      near = inputOf(event).closest(":has(> [data-field])")?.querySelector("[data-field]") ?? null;
      prefetch(session);
    });
  }
  form.addEventListener("pointerdown", (event) => {
    if (inputOf(event).dataset.field) held = inputOf(event);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => {
      if (!held) return;
      held = null;
      setTimeout(refresh, 0, session);
    });
  }
  // The address may hold state after its #, so a link within the page only scrolls.
  form.addEventListener("click", (event) => {
    const id = inputOf(event).closest("a[href^='#']")?.getAttribute("href")?.slice(1);
    if (!id) return;
    event.preventDefault();
    document.getElementById(id)?.scrollIntoView();
    document.getElementById(id)?.querySelector("button")?.focus({ preventScroll: true });
  });
}

/** @param {Partial<View>} page what the page does beyond its regions */
export function startSession(page) {
  const stopWaiting = () => {
    clearTimeout(slow);
    form.ariaBusy = null;
  };
  const session = new Session(new LiveUpdates(form.dataset.page ?? ""), {
    layout: page.layout ?? (() => ""),
    wait() {
      clearTimeout(slow);
      slow = setTimeout(() => (form.ariaBusy = "true"), 300);
      page.wait?.();
    },
    fail(message, action) {
      stopWaiting();
      form.dataset.offline = "";
      page.fail?.(message, action);
    },
    refuse(message, action) {
      stopWaiting();
      delete form.dataset.offline;
      if (!action.opens) say(`Nothing was changed. ${message}`);
      page.refuse?.(message, action);
    },
    show(update, action, source) {
      stopWaiting();
      delete form.dataset.offline;
      if (action.opens) unsent.clear();
      regions = update.regions;
      refresh(session);
      if (action.apply) say(update.refusal ?? "");
      page.show?.(update, action, source);
    },
  });
  listen(session);
  return session;
}
