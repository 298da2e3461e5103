// Copy link, the Export menu and the Embed dialog.
import { figure, link, session } from "./figure-page.js";
import { form } from "./form.js";
import { placeRegions } from "./regions.js";
import { copy, say } from "./toast.js";
import { ask, askJson, home } from "./transport.js";

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("embed"));
const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const route = (/** @type {string} */ action) => `pages/${form.dataset.page}/${action}`;
const complain = (/** @type {Error} */ error) => say(error.message);

/** The state, once the changes under way are in it. */
async function settledFields() {
  if (!(await session.settled())) throw Error("The server cannot be reached.");
  return { ...session.fields, ...figure.place };
}

/** @param {string} entry @param {Fields} [choices] */
export async function exported(entry, choices) {
  const fields = await settledFields();
  return ask(route("export"), { ...fields, step: `${figure.step}`, ...choices, export: entry });
}

/** @param {string} entry @param {Fields} [choices] */
async function download(entry, choices) {
  say("Making the file…");
  const { body, headers } = await exported(entry, choices);
  const command = headers.get("kernelwalk-command");
  if (command) {
    byId("toast").replaceChildren();
    byId("command-text").textContent = command;
    byId("command-file").hidden = !body.size;
    /** @type {HTMLDialogElement} */ (byId("command")).showModal();
    if (!body.size) return;
  }
  const href = URL.createObjectURL(body);
  const name = headers.get("content-disposition")?.match(/filename="(.+)"/)?.[1];
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60000, href);
  const fitted = headers.get("kernelwalk-fitted");
  say(fitted ? `Saved, with ${fitted}` : "Saved");
}

function embedChoices() {
  const chosen = new FormData(dialog.querySelector("form") ?? undefined);
  return { adjust: chosen.getAll("adjust").join(), embed_theme: `${chosen.get("embed_theme")}` };
}

let latestAsked = 0;

async function showSnippets() {
  const asked = ++latestAsked;
  const request = { ...(await settledFields()), ...embedChoices(), home };
  const { regions, fields } = await askJson(route("share"), request);
  if (asked !== latestAsked) return;
  placeRegions(regions);
  const preview = document.createElement("kernelwalk-figure");
  for (const [name, text] of Object.entries(fields)) preview.setAttribute(name, text);
  byId("embed-preview").replaceChildren(preview);
  if (!dialog.open) dialog.showModal();
}

byId("copy-link").onclick = () => copy(settledFields().then(link), "Link copied");
byId("open-embed").onclick = dialog.onchange = () => showSnippets().catch(complain);
byId("embed-offline").onclick = () => download("html", embedChoices()).catch(complain);
dialog.onclose = () => byId("embed-preview").replaceChildren();

document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const button = /** @type {HTMLButtonElement | null} */ (target.closest(".menu [name=export]"));
  for (const menu of document.querySelectorAll(".menu")) {
    if (button || !menu.contains(target)) menu.removeAttribute("open");
  }
  if (!button) return;
  const options = [...byId("export").querySelectorAll("select")];
  download(button.value, Object.fromEntries(options.map((o) => [o.name, o.value]))).catch(complain);
});
addEventListener("keydown", ({ key }) => {
  if (key === "Escape") document.querySelector(".menu[open]")?.removeAttribute("open");
});
