// Puts the service's HTML in place, and leaves alone what the user is in the middle of.

/** Make a node like another. @param {Node} old @param {Node} fresh @param {Node | null} held */
function morph(old, fresh, held) {
  if (old === held || old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName) return void old.parentNode?.replaceChild(fresh, old);
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const children = [...fresh.childNodes];
  while (old.childNodes.length > children.length) old.lastChild?.remove();
  children.forEach((child, n) => {
    if (old.childNodes[n]) morph(old.childNodes[n], child, held);
    else old.append(child);
  });
}

/** The HTML that each region was last given. @type {Map<string, string>} */
const placed = new Map();

/** @param {Record<string, string>} regions @param {Element | null} [held] a slider being dragged */
export function placeRegions(regions, held = null) {
  const template = document.createElement("template");
  for (const [id, html] of Object.entries(regions)) {
    const region = document.getElementById(id);
    if (!region || placed.get(id) === html) continue;
    template.innerHTML = html;
    morph(region, template.content.children[0], held);
    // The slider catches up once it is let go.
    placed.set(id, region.contains(held) ? "" : html);
  }
}

/** Show the value that a control's markup gives it. @param {Element} control */
export function resetControl(control) {
  if (control instanceof HTMLSelectElement) {
    const chosen = [...control.options].findIndex((option) => option.defaultSelected);
    control.selectedIndex = Math.max(chosen, 0);
  } else if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) {
    if (control.value !== control.defaultValue) control.value = control.defaultValue;
  }
}
