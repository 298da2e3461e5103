// A picture's file as numbers. The file never leaves the browser; only these values do.

const COLOURS = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];
const GREY = [[0.299, 0.587, 0.114]];

/**
 * By channel, row and column, from 0 to 255. Nothing if the file is no picture.
 * @param {Blob} file @param {number} longestSide @param {boolean} inColour
 */
export async function pictureValues(file, longestSide, inColour) {
  const image = await createImageBitmap(file).catch(() => null);
  if (!image) return null;
  const scale = Math.min(1, longestSide / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * scale));
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, width, height);
  const { data } = context.getImageData(0, 0, width, height);
  /** @param {number[]} shares @param {number} pixel */
  const mixed = (shares, pixel) =>
    Math.round(shares.reduce((sum, share, n) => sum + share * data[pixel * 4 + n], 0));
  return (inColour ? COLOURS : GREY).map((shares) =>
    Array.from({ length: height }, (_, row) =>
      Array.from({ length: width }, (_, col) => mixed(shares, row * width + col)),
    ),
  );
}
