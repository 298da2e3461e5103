// A page with one figure, whose state is its address.
import "../player.js";
import { form, isDragging, opening, startSession } from "./form.js";
import { opensCells } from "./opening.js";

export const figure = /** @type {import("./player.js").Player} */ (
  form.querySelector("kernelwalk-figure")
);
let remembering = 0;

export function link() {
  const { packed, ...short } = session.fields;
  const query = new URLSearchParams({
    ...(packed && { packed: "fragment" }),
    ...short,
    ...figure.place,
  });
  const readable = `${query}`.replace(/%2C|%3A/g, decodeURIComponent);
  return new URL(`?${readable}${packed ? `#${packed}` : ""}`, location.href).href;
}

function readAddress() {
  const { step, pin, speed, ...fields } = Object.fromEntries(
    new URLSearchParams(location.search.replaceAll("&amp;", "&")),
  );
  if (fields.packed === "fragment") fields.packed = location.hash.slice(1) || "lost";
  return { fields, place: { step, pin, speed: speed ?? "1" } };
}

/** The state that the current history entry holds. */
let remembered = "";
const stateText = () => JSON.stringify(Object.entries(session.fields).sort());

/** A drag is one entry, written when it ends. @param {number} delay */
function remember(delay) {
  clearTimeout(remembering);
  const write = () => {
    if (isDragging() || session.busy) return remember(100);
    history[stateText() === remembered ? "replaceState" : "pushState"](null, "", link());
    remembered = stateText();
  };
  if (delay) remembering = setTimeout(write, delay);
  else write();
}

/** @param {string} message why the link cannot be opened, or nothing once it is open */
function showLinkFault(message) {
  const fault = /** @type {HTMLElement} */ (document.querySelector("#unopened span"));
  fault.textContent = message;
  document.body.classList.toggle("unopened", Boolean(message));
}

export const session = startSession({
  layout: () => (figure.layout === "narrow" && figure.dataset.narrow) || figure.layout,
  wait: () => figure.wait(),
  fail(message) {
    if (document.body.classList.contains("unopened")) showLinkFault(message);
    figure.fail(message);
  },
  refuse(message, action) {
    if (action.opens) showLinkFault(message);
    // The figure may be showing an outage that has ended since.
    else if (figure.scene) figure.stopWaiting();
    else if (action.apply) session.set({});
    else figure.fail(message);
  },
  show({ scene, message }, action, source) {
    showLinkFault("");
    const theme = session.fields.theme?.toLowerCase() ?? "";
    const { dataset } = document.documentElement;
    if ((dataset.theme ?? "") !== theme) dataset.theme = theme;
    const moved = Object.keys(action.set ?? {}).some((name) => name !== "view");
    if (scene)
      figure.show(scene, source, action.opens ? readAddress().place : moved ? {} : undefined);
    else figure.fail(message ?? "");
    if (scene) figure.style.setProperty("--scene-height", `${scene.height}px`);
    for (const control of document.querySelectorAll(".needs-figure")) {
      control.toggleAttribute("inert", !scene);
    }
    if (action.opens) remembered = stateText();
    else remember(moved ? 300 : 0);
    if (!session.busy) form.dispatchEvent(new Event("settled"));
  },
});

opensCells(figure, session);
figure.addEventListener("kernelwalk-resize", () => session.set({}));
figure.addEventListener("kernelwalk-change", (event) =>
  session.set(/** @type {CustomEvent} */ (event).detail),
);
figure.addEventListener("kernelwalk-move", () => remember(150));
addEventListener("popstate", () => {
  clearTimeout(remembering);
  session.open(readAddress().fields);
});

if (document.body.classList.contains("unopened")) session.open(readAddress().fields);
else if (figure.layout) session.open(/** @type {Fields} */ (opening.changes));
else session.adopt(opening);
