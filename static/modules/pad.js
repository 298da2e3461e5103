// A square to draw on. It knows only where the pointer went; the service makes a picture of that.

const SIDE = 100;
/** Closer points add nothing at 28 cells, and lengthen the link. */
const NEAREST = 2;

/**
 * @param {SVGSVGElement} pad with one path, and a viewBox of 100 units
 * @param {(strokes: string) => void} onChange as the field `strokes` has them
 * @returns {(strokes: string) => void} shows a drawing, unless the reader is in mid-stroke
 */
function drawing(pad, onChange) {
  /** @type {string[][]} */
  let strokes = [];
  /** @type {{id: number, x: number, y: number} | undefined} */
  let pen;

  // A stroke starts with its first point twice, so that a dot shows too.
  const paint = () =>
    pad.querySelector("path")?.setAttribute("d", strokes.map((s) => `M${s[0]}L${s}`).join(""));

  /** @param {PointerEvent} event */
  function moveTo({ clientX, clientY, pointerId }) {
    const box = pad.getBoundingClientRect();
    const [x, y] = [(clientX - box.x) / box.width, (clientY - box.y) / box.height].map((share) =>
      Math.round(Math.min(Math.max(share, 0), 1) * SIDE),
    );
    if (pen && Math.hypot(x - pen.x, y - pen.y) < NEAREST) return;
    pen = { id: pointerId, x, y };
    strokes.at(-1)?.push(`${x},${y}`);
    paint();
    onChange(strokes.map((stroke) => stroke.join(" ")).join(";"));
  }

  pad.onpointerdown = (event) => {
    if (pen || event.button) return;
    event.preventDefault();
    pad.setPointerCapture(event.pointerId);
    strokes.push([]);
    moveTo(event);
  };
  pad.onpointermove = (event) => event.pointerId === pen?.id && moveTo(event);
  pad.onpointerup = pad.onpointercancel = (event) => {
    if (event.pointerId === pen?.id) pen = undefined;
  };

  return (text) => {
    if (pen) return;
    strokes = text.split(";").flatMap((stroke) => {
      const points = stroke.match(/-?[\d.]+,-?[\d.]+/g);
      return points ? [points] : [];
    });
    paint();
  };
}

/**
 * @param {HTMLElement} element as templates/network/pad.html has it
 * @param {(fields: Fields) => void} onChange
 * @returns {(fields: Fields) => void} shows a state
 */
export function digitPad(element, onChange) {
  const buttons = [...element.querySelectorAll("button")];
  /** @param {Fields} fields */
  const change = (fields) => {
    show(fields);
    onChange({ x: "", digit: "", strokes: "", ...fields });
  };
  const pad = /** @type {SVGSVGElement} */ (element.querySelector("svg"));
  const draw = drawing(pad, (strokes) => change({ strokes }));
  /** @param {Fields} fields */
  function show({ strokes = "", digit }) {
    draw(strokes);
    for (const button of buttons.filter(({ value }) => value)) {
      button.ariaPressed = `${button.value === digit}`;
    }
  }
  for (const button of buttons) {
    button.onclick = () => change(button.value ? { digit: button.value } : { strokes: "none" });
  }
  return show;
}
