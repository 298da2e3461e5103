// The controls beneath an adjustable figure.

/**
 * @param {Control} control
 * @param {(value: string) => void} onChange
 * @param {(position: number) => void} onApproach called before the control is likely to move
 */
export function controlElement({ field, values, value }, onChange, onApproach) {
  const label = document.createElement("label");
  const numeric = values.every((text) => /^[\dx]+$/.test(text));
  label.innerHTML = numeric
    ? `<input type="range" max="${values.length - 1}"><output></output>`
    : "<select></select>";
  label.prepend(field.replaceAll("_", " "));
  const [input, output] = /** @type {HTMLCollectionOf<HTMLInputElement>} */ (label.children);
  if (!numeric) input.append(...values.map((text, n) => new Option(text || "default", `${n}`)));
  input.value = `${values.indexOf(value)}`;
  const chosen = () => values[Number(input.value)];
  const display = () => {
    if (output) input.ariaValueText = output.value = chosen().replaceAll("x", " × ");
  };
  display();
  input.oninput = () => {
    display();
    onChange(chosen());
  };
  label.onpointerenter = input.onfocus = () => onApproach(Number(input.value));
  return label;
}
