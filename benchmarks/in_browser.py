"""From a slider's move to the painted figure, and the main thread's work for one step."""

from random import Random
from statistics import median
from subprocess import DEVNULL

from playwright.sync_api import Browser, sync_playwright

from benchmarks.measuring import show
from serving import launch_chromium, running

# A message posted from an animation frame arrives once that frame has been painted.
_CHANGE = """async (text) => {
  const slider = document.querySelector("[data-field=input]");
  const ready = new Promise((done) => document.querySelector("kernelwalk-figure")
    .addEventListener("kernelwalk-ready", done, { once: true }));
  slider.dataset.template = text;
  const start = performance.now();
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  await ready;
  await new Promise((done) => requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = done;
    channel.port2.postMessage(0);
  }));
  return (performance.now() - start) / 1000;
}"""
_STEP = "document.querySelector('kernelwalk-figure').step"


def _change(browser: Browser, url: str, side: int, rng: Random) -> float:
    """Each size is asked for once, in a new browser context, so that none is cached."""
    page = browser.new_page(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
    page.goto(f"{url}/?input={side}x{side}&kernel=3")
    sizes = [f"{side - down}x{side - across}" for down in range(5) for across in range(5)]
    times = []
    for size in rng.sample(sizes, len(sizes)):
        page.wait_for_timeout(rng.randint(60, 77))  # at any point between two screen refreshes
        times.append(page.evaluate(_CHANGE, size))
    page.close()
    return float(median(times))


def _step(browser: Browser, url: str, side: int, glide: bool) -> float:
    """All main-thread time while the figure plays, per step."""
    page = browser.new_page(
        viewport={"width": 1366, "height": 768},
        reduced_motion="no-preference" if glide else "reduce",
    )
    page.goto(f"{url}/?input={side}x{side}&kernel=3&speed={2 if glide else 4}")
    if not glide:
        page.get_by_role("button", name="Play").click()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return float(next(m["value"] for m in metrics if m["name"] == "TaskDuration"))

    page.wait_for_timeout(1200)
    first, start = page.evaluate(_STEP), busy()
    page.wait_for_timeout(3000)
    taken, steps = busy() - start, (page.evaluate(_STEP) - first) % (side - 2) ** 2
    page.close()
    return taken / int(steps)


def run(rng: Random) -> None:
    with running(stderr=DEVNULL) as (url, _), sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for side, most in ((8, 16), (16, 16), (64, 40), (128, 60), (512, 0)):
            taken = _change(browser, url, side, rng)
            show(f"change to painted figure, {side}×{side}", taken, most=most / 1000)
        for glide in (False, True):
            name = "one step, with all frames of its glide" if glide else "one step"
            small, large, largest = (_step(browser, url, side, glide) for side in (8, 128, 512))
            show(f"{name}, 8×8", small, most=0.002)
            show(f"{name}, 512×512", largest, most=0.002)
            show(f"{name}, 128×128", large, ("8×8", small), 2)
