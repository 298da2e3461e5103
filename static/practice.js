// Checks answers without leaving the page. The server marks them, and this puts its words in place.

const form = /** @type {HTMLFormElement | null} */ (document.getElementById("questions"));
/** One check at a time, so that each builds on the URL that the last one left. */
let checking = Promise.resolve();

/** @param {ParentNode} root @param {string} selector */
const all = (root, selector) => /** @type {HTMLInputElement[]} */ ([...root.querySelectorAll(selector)]);
/** @param {EventTarget | null} target */
const questionOf = (target) => (target instanceof Element ? target.closest("section") : null);

/** @param {string} id @param {string} text */
function say(id, text) {
  document.getElementById(id)?.replaceChildren(text);
}

/** @param {Element} old @param {Document} page */
function replaceContent(old, page) {
  old.replaceChildren(...(page.getElementById(old.id)?.childNodes ?? []));
}

/** @param {HTMLElement} question @param {Document} page */
function present(question, page) {
  const state = page.getElementById(question.id)?.dataset.state;
  question.dataset.state = state;
  for (const part of all(question, "[data-part]")) replaceContent(part, page);
  for (const box of all(question, ".box input")) box.ariaInvalid = state === "unreadable" ? "true" : null;
}

/**
 * Only these questions' answers join the URL: half an answer elsewhere is not marked yet.
 * @param {HTMLElement[]} questions @param {HTMLButtonElement | null} button
 */
async function check(questions, button) {
  const query = new URLSearchParams(location.search);
  const fields = [...all(document, "#questions > input"), ...questions.flatMap((question) => all(question, "input"))];
  for (const { name, value } of button?.name ? [...fields, button] : fields) {
    if (value.trim()) query.set(name, value);
    else query.delete(name);
  }
  const url = `?${query}`.replaceAll("%2C", ",");
  const verdict = questions.length === 1 ? all(questions[0], ".verdict")[0].id : "";
  try {
    const response = await fetch(url);
    if (!response.ok) throw Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const question of questions) present(question, page);
    replaceContent(all(document, "#score")[0], page);
    if (!verdict) say("announcer", all(document, "#score b")[0].textContent);
    else if (questions[0].dataset.state === "open") say(verdict, "Type an answer first.");
  } catch {
    const question = questions.at(-1);
    if (!question) return;
    question.dataset.state = "open";
    say(all(question, ".verdict")[0].id, "The server did not answer. Your text is still here, so try again.");
    return;
  }
  // A sandboxed frame may not write its own URL.
  if (origin !== "null") history.replaceState(null, "", url);
}

form?.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement | null} */ (event.submitter), question = questionOf(button);
  checking = checking.then(() => check(question ? [question] : all(form, "section"), button));
});
// Left to itself, Enter would press the first question's button.
form?.addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target), question = questionOf(target);
  if (event.key !== "Enter" || event.isComposing || !question || !target.matches(".box input")) return;
  event.preventDefault();
  form.requestSubmit(question.querySelector("button"));
});

document.getElementById("print")?.addEventListener("click", () => print());
for (const button of all(document, "[data-copy]")) {
  button.onclick = async () => {
    const [snippet] = all(document, `#${button.dataset.copy}`);
    try {
      await navigator.clipboard.writeText(snippet.value);
      say("toast", "Copied");
    } catch {
      snippet.select(); // plain HTTP has no clipboard
      say("toast", "The text is selected for you to copy");
    }
    setTimeout(say, 2500, "toast", "");
  };
}
