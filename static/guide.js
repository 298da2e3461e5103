// What surrounds a figure in the guide follows its controls: the link and the size formula.
import { digitPad } from "./modules/pad.js";

for (const figure of document.querySelectorAll("figure")) {
  const player = /** @type {HTMLElement | null} */ (figure.querySelector("kernelwalk-figure"));
  if (!player) continue;
  const link = /** @type {HTMLAnchorElement | null} */ (figure.querySelector("a.open"));
  let tallest = 0;
  const relink = (/** @type {Fields} */ fields) => {
    if (!link) return;
    const url = new URL(link.href);
    for (const [field, value] of Object.entries(fields)) url.searchParams.set(field, value);
    url.searchParams.delete("step");
    link.href = url.href;
  };

  player.addEventListener("kernelwalk-resize", () => (tallest = 0));
  player.addEventListener("kernelwalk-ready", (event) => {
    const scene = /** @type {CustomEvent<Scene>} */ (event).detail;
    // A player hides what it holds. Paper gets the still, which shows what the text describes.
    const still = player.querySelector(".still");
    if (still) player.after(still);
    // The stage only ever grows, so that a slider does not jump to and fro under the pointer.
    if (scene.height <= tallest) return;
    player.style.setProperty("--scene-width", `${scene.width}`);
    player.style.setProperty("--scene-height", `${scene.height}`);
    tallest = scene.height;
  });

  player.addEventListener("kernelwalk-adjust", (event) => {
    const settings = /** @type {CustomEvent<Fields>} */ (event).detail;
    const setting = Object.values(settings).join("|");
    for (const formula of figure.querySelectorAll("[data-setting]")) {
      formula.classList.toggle("current", formula.getAttribute("data-setting") === setting);
    }
    relink(settings);
  });

  const pad = /** @type {HTMLElement | null} */ (figure.querySelector(".pad"));
  if (!pad) continue;
  digitPad(pad, (fields) => {
    /** @type {any} */ (player).set(fields);
    relink(fields);
  });
}
