// The controls beneath an adjustable figure.

/**
 * @param {Control} control
 * @param {(value: string) => void} onChange
 * @param {(position: number) => void} onApproach called before the control is likely to move
 */
export function controlElement({ title, words, values, value }, onChange, onApproach) {
  const label = document.createElement("label");
  const numeric = values.every((text) => /^[\dx]+$/.test(text));
  label.innerHTML = numeric
    ? `<input type="range" max="${values.length - 1}"><output></output>`
    : "<select></select>";
  label.prepend(title);
  const [input, output] = /** @type {HTMLCollectionOf<HTMLInputElement>} */ (label.children);
  if (!numeric) input.append(...words.map((text, n) => new Option(text, `${n}`)));
  input.value = `${values.indexOf(value)}`;
  const chosen = () => values[Number(input.value)];
  const display = () => {
    if (output) input.ariaValueText = output.value = words[Number(input.value)];
  };
  display();
  input.oninput = () => {
    display();
    onChange(chosen());
  };
  label.onpointerenter = input.onfocus = () => onApproach(Number(input.value));
  return label;
}
