// Sizes an iframe to its figure. The framed page reports its height, and the host applies it.
if (parent !== window) {
  new ResizeObserver(() => {
    const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
    parent.postMessage({ type: "kernelwalk:height", height }, "*");
  }).observe(document.documentElement);
}

addEventListener("message", ({ data, source }) => {
  if (data?.type !== "kernelwalk:height") return;
  for (const frame of document.querySelectorAll("iframe")) {
    if (frame.contentWindow === source) frame.style.height = `${Math.min(data.height, 5000)}px`;
  }
});
