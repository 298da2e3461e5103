// Says how far the engine is, while something waits for it. A course page has none of our styles.

const PATIENCE = 250;
const box = document.createElement("div");
const words = box.appendChild(document.createElement("div"));
const bar = box.appendChild(document.createElement("progress"));
box.id = "kernelwalk-progress";
box.role = "status";
box.style.cssText = `position: fixed; inset: auto 0 var(--kernelwalk-progress, 20px); margin: auto;
  width: min(300px, 80vw); box-sizing: border-box; z-index: 1000; padding: 10px 16px;
  border-radius: 10px; pointer-events: none; font: 15px/1.4 "Source Sans Pro", system-ui, sans-serif;
  text-align: center; background: Canvas; color: CanvasText;
  box-shadow: 0 0 0 1px #8884, 0 4px 20px #0002`;
bar.style.width = "100%";
bar.ariaLabel = "Loading";
let delay = 0;

/** @param {number | null} loaded the share of the download, or null if nothing waits for it */
export function showProgress(loaded) {
  if (loaded === null) {
    clearTimeout(delay);
    delay = 0;
    return box.remove();
  }
  const downloading = loaded > 0 && loaded < 1;
  const text = downloading ? "Downloading Kernelwalk, just this once…" : "Starting Kernelwalk…";
  if (words.textContent !== text) words.textContent = text;
  if (downloading) bar.value = loaded;
  else bar.removeAttribute("value");
  delay ||= setTimeout(() => document.documentElement.append(box), PATIENCE);
}
