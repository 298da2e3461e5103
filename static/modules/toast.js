// Short messages, and the clipboard.

/** @type {Map<Element, number>} */
const fading = new Map();

/** @param {string} text */
export function say(text) {
  // A modal dialog covers the page's own toast.
  const toast =
    document.querySelector("dialog[open] [role=status]") ?? document.getElementById("toast");
  if (!toast) return;
  toast.textContent = text;
  clearTimeout(fading.get(toast));
  fading.set(
    toast,
    setTimeout(() => toast.replaceChildren(), 2000 + text.length * 50),
  );
}

/**
 * WebKit lets a click copy only at once, so text that is still to come is handed over as a promise.
 * @param {string | Promise<string>} text
 */
export async function copy(text, done = "Copied") {
  const blob = Promise.resolve(text).then((ready) => new Blob([ready], { type: "text/plain" }));
  try {
    if (typeof ClipboardItem === "undefined") await navigator.clipboard.writeText(await text);
    else await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    await blob;
    say(done);
  } catch {
    // Either the text never came, or there is no clipboard, as on plain HTTP.
    await blob.then(
      async () => prompt("Copy this:", await text),
      (error) => say(error.message),
    );
  }
}

document.addEventListener("click", ({ target }) => {
  const id = /** @type {HTMLElement} */ (target).dataset.copy;
  if (id) copy(/** @type {HTMLInputElement} */ (document.getElementById(id)).value);
});
