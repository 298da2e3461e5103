// Checks answers without leaving the page. They are kept for this tab, and out of its address.
import "./player.js";
import { form, opening, startSession } from "./modules/form.js";
import { say } from "./modules/toast.js";

const set = `?${form.dataset.set}`;

/** A sandboxed frame has neither storage nor an address of its own. @param {() => void} action */
function whereAllowed(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

const keep = () => whereAllowed(() => sessionStorage.setItem(set, JSON.stringify(session.wanted)));
const session = startSession({
  show: keep,
  fail: (message) => say(`${message} Your answers are still here.`),
  refuse: (message, { opens }) => opens && say(message),
});

form.addEventListener("input", ({ target }) => {
  const { name, value, dataset } = /** @type {HTMLInputElement} */ (target);
  if (!("draft" in dataset)) return;
  session.set({ [`draft_${name}`]: value });
  keep();
});
// Left to itself, Enter would press the first question's button.
form.addEventListener("keydown", (event) => {
  const box = /** @type {HTMLElement} */ (event.target);
  if (event.key !== "Enter" || event.isComposing || !("draft" in box.dataset)) return;
  event.preventDefault();
  form.requestSubmit(box.closest("section")?.querySelector("button"));
});

let kept = "";
whereAllowed(() => (kept = sessionStorage.getItem(set) ?? ""));
// A link that brings answers of its own wins.
if (kept && !/[?&](a|show|seen)\d/.test(location.search)) session.open(JSON.parse(kept));
else session.adopt(opening);
whereAllowed(() => history.replaceState(null, "", set));
