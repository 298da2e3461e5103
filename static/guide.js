// What surrounds a figure in the guide follows its controls: the link and the size formula.
for (const figure of document.querySelectorAll("figure")) {
  const player = /** @type {Player | null} */ (figure.querySelector("kernelwalk-figure"));
  if (!player) continue;
  const link = /** @type {HTMLAnchorElement | null} */ (figure.querySelector("a.open"));
  /** @type {Control[]} */
  let controls = [];
  let tallest = 0;

  player.addEventListener("kernelwalk-resize", () => (tallest = 0));
  player.addEventListener("kernelwalk-ready", (event) => {
    const scene = /** @type {CustomEvent<Scene>} */ (event).detail;
    controls = scene.controls ?? [];
    // A player hides what it holds. Paper gets the still, which shows what the text describes.
    const still = player.querySelector(".still");
    if (still) player.after(still);
    // The stage only ever grows, so that a slider does not jump to and fro under the pointer.
    if (scene.height <= tallest) return;
    player.style.setProperty("--scene-width", `${scene.width}`);
    player.style.setProperty("--scene-height", `${scene.height}`);
    tallest = scene.height;
  });

  player.addEventListener("input", (event) => {
    const inputs = [...(player.shadowRoot?.querySelectorAll(".adjust :is(input, select)") ?? [])];
    if (!inputs.includes(/** @type {Element} */ (event.composedPath()[0]))) return;
    const values = controls.map((control, n) => control.values[+(/** @type {HTMLInputElement} */ (inputs[n]).value)]);
    for (const formula of figure.querySelectorAll("[data-setting]")) {
      formula.classList.toggle("current", formula.getAttribute("data-setting") === values.join("|"));
    }
    if (!link) return;
    const url = new URL(link.href);
    controls.forEach((control, n) => url.searchParams.set(control.field, values[n]));
    url.searchParams.delete("step");
    link.href = url.href;
  });
}
