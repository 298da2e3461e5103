// The drawing inside a player: a scene's backdrop, one overlay, and where its cells are.

const LONGEST_GLIDE = 200;
const FASTEST_GLIDING_PACE = 150;

export const calm = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {Bearings} bearings */
const frameOf = ({ x, y, across, down }) => new DOMMatrix([1, 0, across, down, x, y]);

/** @param {Target} target */
export const cellsOf = ({ corners, rows, cols }) => corners.length * rows * cols;

export class Stage {
  /** @type {Scene | undefined} */
  #scene;
  #size = { width: 0, height: 0 };
  /** What each layer shows. @type {WeakMap<Element, {markup: string, bearings?: Bearings}>} */
  #drawn = new WeakMap();

  /** @type {WeakMap<Element, Animation>} */
  #slides = new WeakMap();

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    const [under, below, belowGliding, over, aboveGliding, above] = element.children[0].children;
    this.layers = { under, below, belowGliding, over, aboveGliding, above };
    new ResizeObserver(([{ contentRect }]) => (this.#size = contentRect)).observe(element);
  }

  /** @param {Element} layer @param {string} markup @param {Bearings} [bearings] */
  #fill(layer, markup, bearings) {
    if (this.#drawn.get(layer)?.markup !== markup) layer.innerHTML = markup;
    this.#drawn.set(layer, { markup, bearings });
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    this.element.ariaLabel = scene.description;
    this.element.style.aspectRatio = `${scene.width}/${scene.height}`;
    this.element.style.setProperty("--drawn-height", `${scene.height}px`);
    for (const layer of this.element.querySelectorAll("svg")) {
      layer.setAttribute("viewBox", `0 0 ${scene.width} ${scene.height}`);
    }
    this.#fill(this.layers.under, scene.under);
    this.#fill(this.layers.over, scene.over);
  }

  /** @param {Overlay | undefined} overlay @param {number} pace milliseconds until the next one, or 0 to jump */
  paint(overlay, pace) {
    this.#fill(this.layers.below, overlay?.below.still ?? "");
    this.#fill(this.layers.above, overlay?.above.still ?? "");
    this.#move(this.layers.belowGliding, overlay?.below.gliding ?? [], pace);
    this.#move(this.layers.aboveGliding, overlay?.above.gliding ?? [], pace);
  }

  /**
   * A mark that glides has a layer of its own. It is drawn at its new place and slid there from
   * its old one, which the compositor does without the main thread.
   * @param {Element} group @param {Layer["gliding"]} marks @param {number} pace
   */
  #move(group, marks, pace) {
    while (group.children.length < marks.length) group.append(this.layers.below.cloneNode());
    const toStage = pace >= FASTEST_GLIDING_PACE && !calm.matches && this.#toStage();
    [...group.children].forEach((layer, n) => {
      const { markup = "", bearings = undefined } = marks[n] ?? {};
      const old = this.#drawn.get(layer);
      if (old?.markup !== markup) this.#slides.get(layer)?.cancel();
      this.#fill(layer, markup, bearings);
      if (!toStage || !old?.bearings?.down || !bearings?.down || old.markup === markup) return;
      const back = frameOf(old.bearings).multiply(frameOf(bearings).inverse());
      const from = `${toStage.multiply(back).multiply(toStage.inverse())}`;
      const frames = [
        { transform: from, easing: "ease-out" },
        { transform: "none", offset: Math.min(LONGEST_GLIDE, pace / 2) / (pace * 1.5) },
        { transform: "none" },
      ];
      // Starting and ending an animation each wake the main thread for three frames. So this one
      // is told its start, and lasts until the next step replaces it.
      const slide = layer.animate(frames, pace * 1.5);
      slide.startTime = document.timeline.currentTime;
      this.#slides.set(layer, slide);
    });
  }

  /** From the scene's units to the stage's pixels. Nothing while the stage has no size. */
  #toStage() {
    const { width = 0, height = 0 } = this.#scene ?? {};
    const zoom = Math.min(this.#size.width / width, this.#size.height / height);
    if (!(zoom > 0)) return null;
    const left = (this.#size.width - zoom * width) / 2;
    return new DOMMatrix([zoom, 0, 0, zoom, left, (this.#size.height - zoom * height) / 2]);
  }

  /**
   * The number of the overlay for the cell under the pointer. Of planes that overlap, that of the
   * current step wins, and then the one in front.
   * @param {MouseEvent} event @param {number} step
   */
  cellAt({ clientX, clientY }, step) {
    const box = this.element.getBoundingClientRect();
    const toScene = this.#toStage()?.inverse();
    if (!toScene) return;
    // A slide show may scale the whole page.
    const scale = this.#size.width / box.width;
    const point = new DOMPoint((clientX - box.x) * scale, (clientY - box.y) * scale);
    const { x, y } = point.matrixTransform(toScene);
    for (const { corners, rows, cols, cellWidth, rise, down, first } of this.#scene?.targets ??
      []) {
      const area = cellWidth * down[1] + rise * down[0];
      let found;
      for (const [plane, [left, top]] of corners.entries()) {
        const row = ((y - top) * cellWidth + (x - left) * rise) / area;
        const col = ((x - left) * down[1] - (y - top) * down[0]) / area;
        if (row < 0 || row >= rows || col < 0 || col >= cols) continue;
        found = first + (plane * rows + Math.floor(row)) * cols + Math.floor(col);
        if (Math.floor((step - first) / rows / cols) === plane) break;
      }
      if (found !== undefined) return found;
    }
  }

  /** The middle of a cell, in the stage's pixels. @param {Target} target @param {number} cell */
  middleOf({ corners, rows, cols, cellWidth, rise, down }, cell) {
    const line = Math.floor(cell / cols);
    const [left, top] = corners[Math.floor(line / rows)];
    const row = (line % rows) + 0.5;
    const col = (cell % cols) + 0.5;
    const [x, y] = [left + col * cellWidth + row * down[0], top - col * rise + row * down[1]];
    return new DOMPoint(x, y).matrixTransform(this.#toStage() ?? undefined);
  }
}
