// Copy link, the Export menu and the Embed dialog.
import { figure, queryOf, settled, shown } from "./page.js";

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("embed"));
const home = new URL(".", location.href).href;
const TOO_LONG = "Your numbers are too many for a link. Export a file to share them.";

/** @param {string} text */
export function say(text) {
  const toast = byId(dialog.open ? "embed-note" : "toast");
  toast.textContent = text;
  setTimeout(() => toast.textContent === text && (toast.textContent = ""), 2000 + text.length * 50);
}

/** @param {string} text */
export async function copy(text, done = "Copied") {
  try {
    await navigator.clipboard.writeText(text);
    say(done);
  } catch {
    prompt("Copy this:", text); // plain HTTP has no clipboard
  }
}

/** @param {string} format @param {Fields} fields */
async function download(format, fields) {
  say(`Making the ${format.toUpperCase()}…`);
  try {
    const file = await (await figure.ask(`api/v1/figure.${format}`, fields)).blob();
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download: `kernelwalk.${format}` }).click();
    setTimeout(URL.revokeObjectURL, 60000, href);
    say(fields.every ? `Saved, with one step in every ${fields.every}` : "Saved");
  } catch (error) {
    say(/** @type {Error} */ (error).message);
  }
}

/** The figure's fields, without the step at which it happens to stand. */
function moving() {
  const { fields } = shown();
  delete fields.step;
  return fields;
}

function embedded() {
  const options = new FormData(dialog.querySelector("form") ?? undefined), fields = moving();
  for (const name of ["adjust", "theme"]) if (options.get(name)) fields[name] = options.getAll(name).join();
  return fields;
}

/** @param {string} text */
const quoted = (text) => `"${text.replace(/[&"<\n]/g, (letter) => `&#${letter.charCodeAt(0)};`)}"`;

function preview() {
  const fields = embedded(), { scene, every, linkable } = shown(), alt = scene?.description ?? "";
  const element = document.createElement("kernelwalk-figure");
  for (const [name, value] of Object.entries(fields)) {
    element.setAttribute(name.replaceAll("_", "-"), typeof value === "string" ? value : JSON.stringify(value));
  }
  const image = { ...fields, adjust: [], ...(every > 1 && { every: `${every}` }) };
  const snippets = {
    iframe: `<iframe src=${quoted(`${home}embed?${queryOf(fields)}`).replaceAll("&#38;", "&amp;")} title=${quoted(alt)} width="100%" height="620" loading="lazy" style="border:0"></iframe>\n<script src="${home}static/frame.js"></script>`,
    element: `<script src="${home}static/player.js" defer></script>\n${element.outerHTML}`,
    markdown: `![${alt.replace(/[[\]\\<]/g, "\\$&")}](${home}api/v1/figure.svg?${queryOf(image)})`,
  };
  for (const [name, text] of Object.entries(snippets)) byId(`snippet-${name}`).value = linkable || name === "element" ? text : TOO_LONG;
  byId("embed-preview").replaceChildren(element);
}

byId("copy-link").onclick = async () => copy(await settled(), shown().linkable ? "Link copied" : `Link copied. ${TOO_LONG}`);
byId("open-embed").onclick = async () => {
  await settled();
  dialog.showModal();
  preview();
};
dialog.onchange = preview;
dialog.onclose = () => byId("embed-preview").replaceChildren();
byId("embed-offline").onclick = () => download("html", embedded());

document.addEventListener("click", async (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const control = /** @type {HTMLElement | null} */ (target.closest("a,button"));
  const { format, still, copy: source } = control?.dataset ?? {};
  for (const menu of document.querySelectorAll(".menu")) if (format || !menu.contains(target)) menu.removeAttribute("open");
  if (source) copy(byId(source).value);
  if (!format) return;
  event.preventDefault();
  await settled();
  const { every } = shown();
  const extra = still !== undefined ? { step: figure.step } : every > 1 && format !== "html" && { every };
  download(format, { ...moving(), ...extra });
});
addEventListener("keydown", ({ key }) => key === "Escape" && document.querySelector(".menu[open]")?.removeAttribute("open"));
