// What the network page adds: opening files, and a focus that follows the open layer as rows move.
import { figure, session } from "./modules/figure-page.js";
import { form } from "./modules/form.js";
import { modelField } from "./modules/onnx.js";
import { digitPad } from "./modules/pad.js";
import { pictureValues } from "./modules/picture.js";
import "./modules/sharing.js";
import { say } from "./modules/toast.js";

const LONGEST_CODE = 20e6;
/** With its weights, a larger file would not fit in a link. */
const LARGEST_WITH_WEIGHTS = 700e3;
const PICTURE_SIDE = 192;
/** The ONNX file that is on show, while this page still has it. @type {File | undefined} */
let modelFile;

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
    modelFile = file;
    session.apply({
      model: await modelField(file),
      file_name: file.name,
      too_large: file.size > LARGEST_WITH_WEIGHTS ? "1" : "",
    });
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    say(message.startsWith(file.name) ? message : `${file.name} was not read. ${message}`);
  }
}

/** @param {File | undefined} file */
async function usePicture(file) {
  const values = file && (await pictureValues(file, PICTURE_SIDE, true));
  if (values) session.apply({ picture: JSON.stringify(values) });
  else if (file) say(`${file.name} is not a picture that this browser can read.`);
}

/** @param {number} line from 1 */
function selectLine(line) {
  const box = /** @type {HTMLTextAreaElement} */ (document.getElementById("paste"));
  const lines = box.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  box.closest("details")?.setAttribute("open", "");
  box.focus();
  box.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
  box.scrollTop = (box.scrollHeight * (line - 3)) / lines.length;
}

async function sendWeights() {
  if (modelFile?.name !== session.fields.file_name) say("Open the file again first.");
  else session.apply({ weighted_model: await modelField(modelFile, true) });
}

const showDrawing = digitPad(/** @type {HTMLElement} */ (form.querySelector(".pad")), (fields) =>
  session.set(fields),
);
const followDrawing = () =>
  showDrawing(/** @type {Fields} */ ({ ...document.getElementById("toolbar")?.dataset }));
form.addEventListener("settled", followDrawing);
// On a phone the scores are out of sight while one draws. The description ends with the answer.
figure.addEventListener("kernelwalk-ready", () => {
  const answer = figure.scene?.description.match(/The highest.*/)?.[0] ?? "";
  document.getElementById("reading")?.replaceChildren(answer);
});
followDrawing();

form.addEventListener("click", ({ target }) => {
  const { id, dataset } = /** @type {HTMLElement} */ (target);
  if (id === "send-weights") sendWeights();
  if (dataset.line) selectLine(Number(dataset.line));
});
form.addEventListener("change", ({ target }) => {
  const input = /** @type {HTMLInputElement} */ (target);
  if (input.type !== "file") return;
  (input.id === "picture" ? usePicture : openFile)(input.files?.[0]);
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
