// Checks answers without leaving the page. They are kept for this tab, and out of its address.
import "./player.js";
import { form, opening, startSession } from "./modules/form.js";
import { say } from "./modules/toast.js";

// A longer set begins with the same questions. A link that brings answers keeps its own apart.
const borrowed = /[?&](a|show|seen)\d/.test(location.search);
const shelf = borrowed ? location.search : `${form.dataset.set}`.replace(/&count=\d+/, "");
const { count } = opening.changes;

/** A sandboxed frame has neither storage nor an address of its own. @param {() => void} action */
function whereAllowed(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

/** @type {Fields} */
let kept = {};
whereAllowed(() => (kept = JSON.parse(sessionStorage.getItem(shelf) ?? "{}")));
const laterAnswers = Object.entries(kept).filter(
  ([name]) => Number(name.match(/\d+/)) > Number(count),
);

function keep() {
  const answers = { ...Object.fromEntries(laterAnswers), ...session.wanted };
  whereAllowed(() => sessionStorage.setItem(shelf, JSON.stringify(answers)));
}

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

form.addEventListener("click", (event) => {
  const restarts = /** @type {HTMLButtonElement} */ (event.target).value === "restart=1";
  if (restarts && origin !== "null" && !confirm("Erase all your answers to this set?"))
    event.preventDefault();
});

if (Object.keys(kept).length) session.open({ ...kept, count: `${count}` });
else session.adopt(opening);
