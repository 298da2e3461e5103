// An SVG figure as a picture, for want of Pillow.
import { home } from "./home.js";

const FONTS = { regular: 400, semibold: 600 };

/** @param {Blob} blob @returns {Promise<string>} */
function dataUrl(blob) {
  const reader = new FileReader();
  reader.readAsDataURL(blob);
  return new Promise((resolve) => (reader.onload = () => resolve(`${reader.result}`)));
}

/** An image may load nothing, so the font goes inside it. @param {[string, number]} face */
async function fontRule([name, weight]) {
  const font = await fetch(`${home}static/${name}.ttf?v=@BUILD@`);
  const source = await dataUrl(await font.blob());
  return `@font-face{font-family:"Source Sans Pro";font-weight:${weight};src:url(${source})}`;
}

/** @param {string} svg @param {string} type @returns {Promise<Blob | null>} */
export async function painted(svg, type) {
  const rules = await Promise.all(Object.entries(FONTS).map(fontRule));
  const parts = [svg.replace(/<\/svg>$/, ""), "<style>", ...rules, "</style></svg>"];
  const image = new Image();
  image.src = await dataUrl(new Blob(parts, { type: "image/svg+xml" }));
  await image.decode();
  const { width, height } = image;
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d")?.drawImage(image, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, type));
}
