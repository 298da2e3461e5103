// What the explorer adds to a page: editing cells, own pictures, and copying code and matrices.
import { change, figure, form, shown } from "./page.js";
import { copy, say } from "./share.js";

const PICTURE_SIDE = 128;

/** The picture never leaves the browser; only its scaled-down values do. */
async function usePicture() {
  const file = form.picture.files[0];
  if (!file) return;
  const image = await createImageBitmap(file).catch(() => say(`${file.name} is not a picture that this browser can read.`));
  if (!image) return;
  const scale = Math.min(1, PICTURE_SIDE / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * scale));
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(width, height).getContext("2d"));
  canvas.fillStyle = "white";
  canvas.fillRect(0, 0, width, height);
  canvas.imageSmoothingQuality = "high";
  canvas.drawImage(image, 0, 0, width, height);
  const { data } = canvas.getImageData(0, 0, width, height);
  const mixes = form["in-colour"].checked ? [[1, 0, 0], [0, 1, 0], [0, 0, 1]] : [[0.299, 0.587, 0.114]];
  const x = mixes.map((mix) =>
    Array.from({ length: height }, (_, row) =>
      Array.from({ length: width }, (_, col) =>
        Math.round(mix.reduce((sum, share, n) => sum + share * data[(row * width + col) * 4 + n], 0)))));
  const channels = `${x.length}`, { w = x.length > 1 ? "blur" : "sobel" } = shown().fields;
  change({
    x, w, input: `${height}x${width}`, in_channels: channels, out_channels: channels, groups: channels,
    shading: "picture", view: "flat",
  });
}

figure.addEventListener("kernelwalk-edit", async (event) => {
  await change({ cell: /** @type {CustomEvent} */ (event).detail });
  const { refusal } = shown();
  if (refusal) say(refusal);
});
form.addEventListener("change", ({ target }) => (target === form.picture || target === form["in-colour"]) && usePicture());
form.addEventListener("click", async (event) => {
  const target = /** @type {HTMLAnchorElement} */ (event.target);
  if ("copyCode" in target.dataset) {
    const source = [...form.querySelectorAll("pre")].find((pre) => pre.offsetParent)?.textContent ?? "";
    copy(source.replace("$KERNELWALK/", new URL(".", location.href).href));
  }
  if (!("copyFrom" in target.dataset)) return;
  event.preventDefault();
  const url = new URL(target.href), { x, w } = shown().fields;
  const fields = { ...Object.fromEntries(url.searchParams), ...(x && { x }), ...(w && { w }) };
  figure.ask(url.pathname, fields).then(async (response) => copy(await response.text()), (error) => say(error.message));
});
