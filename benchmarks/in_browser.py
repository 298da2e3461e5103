"""From a slider's move to the painted figure, and the main thread's work for one step."""

from random import Random
from statistics import median
from subprocess import DEVNULL

from playwright.sync_api import Browser, Page, sync_playwright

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


def _main_thread(page: Page, counter: str) -> tuple[float, float]:
    """Per count, over three seconds: all of its time, and that in script, style and layout."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def reading() -> tuple[float, float, int]:
        taken = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
        own = sum(taken[f"{part}Duration"] for part in ("Script", "RecalcStyle", "Layout"))
        return taken["TaskDuration"], own, page.evaluate(counter)

    page.wait_for_timeout(1200)
    start = reading()
    page.wait_for_timeout(3000)
    whole, own, count = (after - before for before, after in zip(start, reading(), strict=True))
    page.close()
    return whole / count, own / count


def _step(browser: Browser, url: str, side: int, glide: bool) -> tuple[float, float]:
    motion = "no-preference" if glide else "reduce"
    page = browser.new_page(viewport={"width": 1366, "height": 768}, reduced_motion=motion)
    page.goto(f"{url}/?input={side}x{side}&kernel=3&speed={2 if glide else 4}&step=0")
    page.get_by_role("button", name="Play").click()
    return _main_thread(page, _STEP)


def _one_word(browser: Browser, url: str) -> float:
    """What any change at all costs on this machine."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(f"{url}/?step=0")
    page.evaluate(
        "n = 0; setInterval(() => document.querySelector('.sizes span').innerText = ++n, 167)"
    )
    return _main_thread(page, "n")[0]


def run(rng: Random) -> None:
    with running(stderr=DEVNULL) as (url, _), sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for side, most in ((8, 16), (16, 16), (64, 40), (128, 60), (512, 0)):
            taken = _change(browser, url, side, rng)
            show(f"change to painted figure, {side}×{side}", taken, most=most / 1000)
        show("changing one word of the page", _one_word(browser, url))
        for glide, name in ((False, "step"), (True, "step with its glide")):
            small, large, largest = (_step(browser, url, side, glide) for side in (8, 128, 512))
            show(f"{name}, 8×8", small[0], most=0.002)
            show("  of which script, style and layout", small[1])
            show(f"{name}, 128×128", large[0], ("8×8", small[0]), 2)
            show(f"{name}, 512×512", largest[0], most=0.002)
