// What the explorer adds to a page: editing cells, own pictures, and copying code and matrices.
import { figure, session } from "./modules/figure-page.js";
import { form } from "./modules/form.js";
import { pictureValues } from "./modules/picture.js";
import { exported } from "./modules/sharing.js";
import { copy, say } from "./modules/toast.js";
import { home } from "./modules/transport.js";

const PICTURE_SIDE = 128;
const LARGEST_TABLE = 2.5e6;
const TALLEST_STICKY = 340;
/** @type {File | undefined} */
let picture;

/** The service reads it, whatever its encoding. @param {File} file */
function useTable(file) {
  if (file.size > LARGEST_TABLE) return say(`${file.name} is past the page's limit of 2.5 MB.`);
  const reader = new FileReader();
  reader.onload = () =>
    session.apply({ file: `${reader.result}`.replace(/.*,/, ""), file_name: file.name });
  reader.readAsDataURL(file);
}

async function usePicture() {
  /** @type {File | undefined} */
  const file = form.picture.files[0];
  form.picture.value = ""; // so that choosing the same file again is a change too
  if (file && /\.(csv|tsv|txt|npy)$/i.test(file.name)) return useTable(file);
  picture = file ?? picture;
  if (!picture) return;
  const values = await pictureValues(picture, PICTURE_SIDE, form["in-colour"].checked);
  if (values) session.apply({ picture: JSON.stringify(values) });
  else say(`${picture.name} is not a picture that this browser can read.`);
}

figure.addEventListener("kernelwalk-ready", (event) => {
  // On a phone the figure stays in sight, unless it would leave no room for the controls.
  const { height } = /** @type {CustomEvent<Scene>} */ (event).detail;
  figure.parentElement?.classList.toggle("tall", height > TALLEST_STICKY);
});
// A stage that grew would move the slider beneath it from under the finger.
form.addEventListener("pointerdown", ({ target }) => {
  if (!(/** @type {HTMLElement} */ (target).dataset.field)) return;
  figure.style.setProperty("--stage-height", `${figure.find(".stage").offsetHeight}px`);
});
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => figure.style.removeProperty("--stage-height"));
}
figure.addEventListener("kernelwalk-edit", (event) => {
  session.apply({ cell: /** @type {CustomEvent} */ (event).detail });
});
form.addEventListener("change", ({ target }) => {
  if (target === form.picture || target === form["in-colour"]) usePicture();
});
form.addEventListener("click", (event) => {
  const button = /** @type {HTMLButtonElement} */ (event.target);
  if (button.id === "copy-code") {
    copy(form.querySelector("pre")?.textContent?.replace("$KERNELWALK/", home) ?? "");
  }
  if (button.name === "export") copy(exported(button.value).then(({ body }) => body.text()));
});
// Offline, an example whose picture was never fetched keeps its name.
document
  .querySelector(".examples")
  ?.addEventListener("error", ({ target }) => /** @type {Element} */ (target).remove(), true);
