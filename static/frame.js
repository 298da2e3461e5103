// Runs on both sides of an iframe. The framed page reports its height, and its host applies it and
// answers with its own colour scheme.
const root = document.documentElement;

function reportHeight() {
  const height = Math.ceil(root.getBoundingClientRect().height);
  parent.postMessage({ type: "kernelwalk:height", height }, "*");
}

/** @param {HTMLIFrameElement} frame */
function tellScheme(frame) {
  const { colorScheme } = getComputedStyle(frame);
  frame.contentWindow?.postMessage({ type: "kernelwalk:scheme", colorScheme }, "*");
}

const framed = parent !== window && root.classList.contains("framed");
// In a frame, a file takes the height that it needs, and not that of its window.
if (framed) document.querySelector("[data-fill]")?.removeAttribute("data-fill");
if (framed) new ResizeObserver(reportHeight).observe(root);

addEventListener("message", ({ data, source }) => {
  if (framed && source === parent && data?.type === "kernelwalk:scheme") {
    const scheme = /dark/.test(data.colorScheme) ? data.colorScheme : "light";
    if (!root.dataset.theme) root.style.colorScheme = scheme;
    if (root.style.overflow) return;
    // The host sizes this frame. A scrollbar would take width, and so change the height again.
    root.style.overflow = "hidden";
    reportHeight();
  }
  if (data?.type !== "kernelwalk:height") return;
  for (const frame of document.querySelectorAll("iframe")) {
    if (frame.contentWindow !== source) continue;
    const border = frame.offsetHeight - frame.clientHeight;
    Object.assign(frame.style, {
      boxSizing: "border-box",
      height: `${Math.min(data.height + border, 50000)}px`,
    });
    tellScheme(frame);
  }
});

// A frame that loaded before this script has reported to nobody, and does so again when told.
const server = new URL(
  "..",
  /** @type {HTMLScriptElement} */ (document.currentScript).src || "x:/",
);
for (const frame of document.querySelectorAll("iframe")) {
  if (frame.src.startsWith(server.href)) tellScheme(frame);
}
