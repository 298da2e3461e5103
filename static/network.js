// What the network page adds: opening files, and a focus that follows the open layer as rows move.
import { session } from "./modules/figure-page.js";
import { form } from "./modules/form.js";
import { modelField } from "./modules/onnx.js";
import "./modules/sharing.js";
import { say } from "./modules/toast.js";

const LONGEST_CODE = 20e6;

/** A notebook's code cells, or any other file's text. @param {File} file */
async function codeOf(file) {
  if (file.size > LONGEST_CODE) throw Error("It is too large to be code.");
  const text = await file.text();
  if (!/\.ipynb$/i.test(file.name)) return text;
  /** @type {{cell_type: string, source: string | string[]}[]} */
  const cells = JSON.parse(text).cells;
  const code = cells.filter((cell) => cell.cell_type === "code");
  return code.map((cell) => [cell.source].flat().join("")).join("\n\n");
}

/** @param {File | undefined} file */
async function openFile(file) {
  if (!file) return;
  try {
    if (/\.(py|ipynb|txt)$/i.test(file.name)) return session.apply({ paste: await codeOf(file) });
    session.apply({ model: await modelField(file), file_name: file.name });
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    say(message.startsWith(file.name) ? message : `${file.name} was not read. ${message}`);
  }
}

form.addEventListener("change", ({ target }) => {
  const input = /** @type {HTMLInputElement} */ (target);
  if (input.id !== "model-file") return;
  openFile(input.files?.[0]);
  input.value = ""; // so that choosing the same file again is a change too
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    const { dataTransfer } = /** @type {DragEvent} */ (event);
    if (!dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", type === "dragover");
    if (type === "drop")
      openFile(
        [...dataTransfer.files].find(({ name }) => /\.onnx$/i.test(name)) ?? dataTransfer.files[0],
      );
  });
}

/** Where the focus belongs once the change that a button asked for is in. */
let wanted = "";

form.addEventListener("submit", ({ submitter }) => {
  const change = /** @type {HTMLButtonElement | null} */ (submitter)?.value ?? "";
  const row = submitter?.closest("tbody");
  if (change === "do=up" || change === "do=down") wanted = `#${submitter?.id}:enabled`;
  else if (/^(do=add|do=append|edit=\d)/.test(change)) wanted = "#set_op";
  else if (row && /^(do=remove|edit=)/.test(change)) wanted = `#${row.id} [id^=edit]`;
  else if (row && change.startsWith("layer=")) document.getElementById("figure")?.scrollIntoView();
});

form.addEventListener("settled", () => {
  if (!wanted) return;
  const [control] = [wanted, "#set_op", "#append"].flatMap(
    (some) => form.querySelector(some) ?? [],
  );
  /** @type {HTMLElement | undefined} */ (control)?.focus({ preventScroll: true });
  control?.closest("tbody")?.scrollIntoView({ block: "nearest" });
  wanted = "";
});
