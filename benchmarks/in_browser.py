"""From a slider's move to the painted page, and the main thread's work for one step."""

from random import Random
from statistics import median
from subprocess import DEVNULL

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measuring import show
from serving import launch_chromium, running

FRAME = 1 / 60
_DISTANT = {
    "offline": False,
    "latency": 100,
    "downloadThroughput": 1.25e6,
    "uploadThroughput": 1.25e6,
}
# The move comes at the start of a frame, as a pointer's does. A message posted from an animation
# frame arrives once that frame has been painted. Figure and formula are placed in one task.
MOVE = """async (slider, position) => {
  const frame = () => new Promise(requestAnimationFrame);
  const figure = document.querySelector("kernelwalk-figure");
  const ready = new Promise((done) => {
    figure.addEventListener("kernelwalk-ready", done, { once: true });
  });
  await frame();
  const start = performance.now();
  let late = false;
  setTimeout(() => (late = true));
  slider.value = position;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  await ready;
  if (late) await frame();
  await new Promise((done) => {
    const channel = new MessageChannel();
    channel.port1.onmessage = done;
    channel.port2.postMessage(0);
  });
  return (performance.now() - start) / 1000;
}"""
# From the pointer's event to the painted maps. Their pictures must have been decoded too.
_STROKE = """async (pad, [x, y]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const figure = document.querySelector("kernelwalk-figure");
  const ready = new Promise((done) => {
    figure.addEventListener("kernelwalk-ready", done, { once: true });
  });
  await frame();
  const start = performance.now();
  pad.dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, clientX: x, clientY: y }));
  await ready;
  const images = figure.shadowRoot.querySelectorAll("image");
  await Promise.allSettled([...images].map((image) => image.decode()));
  await frame();
  await new Promise((done) => {
    const channel = new MessageChannel();
    channel.port1.onmessage = done;
    channel.port2.postMessage(0);
  });
  return (performance.now() - start) / 1000;
}"""
_COUNT_STEPS = """() => {
  const { shadowRoot } = document.querySelector("kernelwalk-figure");
  window.n = 0;
  const changes = { childList: true, characterData: true, subtree: true };
  new MutationObserver(() => n++).observe(shadowRoot.querySelector(".count"), changes);
}"""


def _moves(browser: Browser, url: str, name: str, distant: bool, rng: Random) -> tuple[float, int]:
    """The median of some moves in a new browser context, and the requests that they made."""
    page, asked = (
        browser.new_page(viewport={"width": 1366, "height": 768}, reduced_motion="reduce"),
        [],
    )
    page.goto(url)
    slider = page.get_by_role("slider", name=name, exact=True)
    least, now = (int(slider.get_attribute("min") or 0), int(slider.input_value()))
    # Values at which a kernel of 3 fits, and no larger than the input that is being measured.
    stops = range(least + 2, now) if name == "Input slider" else range(least, least + 5)
    if distant:
        session = page.context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", _DISTANT)
        slider.hover()
        page.wait_for_timeout(500)
    page.on("request", lambda request: asked.append(request.url))
    others = [stop for stop in stops if stop != now and stop <= int(slider.get_attribute("max"))]
    times = []
    slider.dispatch_event("pointerdown")
    for stop in sorted(others, key=lambda stop: abs(stop - now))[:6]:
        times.append(slider.evaluate(MOVE, stop))
        page.wait_for_timeout(rng.randint(30, 47))
    page.close()
    return float(median(times)), len(asked)


def _stroke(browser: Browser, url: str, rng: Random) -> float:
    """The median over a scribble, each of whose states is new to every cache."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(f"{url}/network?preset=digits&view=maps")
    pad = page.locator(".pad svg")
    pad.hover()
    page.mouse.down()
    box, times = pad.bounding_box(), []
    for n in range(30):
        page.wait_for_timeout(rng.randint(60, 77))
        x, y = rng.uniform(0.1, 0.4) + n % 2 / 2, rng.uniform(0.1, 0.9)
        at = [box["x"] + x * box["width"], box["y"] + y * box["height"]]
        times.append(pad.evaluate(_STROKE, at))
    page.close()
    return float(median(times))


def _main_thread(page: Page) -> float:
    """For each change that the page counts in `n`, over three seconds."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def reading() -> tuple[float, int]:
        taken = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
        return taken["TaskDuration"], page.evaluate("n")

    page.wait_for_timeout(1200)
    start = reading()
    page.wait_for_timeout(3000)
    taken, count = (after - before for before, after in zip(start, reading(), strict=True))
    page.close()
    return taken / count


def _step(browser: Browser, url: str, side: int, glide: bool) -> float:
    motion = "no-preference" if glide else "reduce"
    page = browser.new_page(viewport={"width": 1366, "height": 768}, reduced_motion=motion)
    page.goto(f"{url}/?input={side}x{side}&kernel=3&speed={2 if glide else 4}&step=1")
    page.get_by_role("button", name="Play").click()
    page.evaluate(_COUNT_STEPS)
    return _main_thread(page)


def _one_word(browser: Browser, url: str) -> float:
    """What any change at all costs on this machine."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(f"{url}/?step=0")
    page.evaluate(
        "n = 0; setInterval(() => document.querySelector('.sizes span').innerText = ++n, 167)"
    )
    return _main_thread(page)


def run(rng: Random) -> None:
    with running(stderr=DEVNULL) as (url, _), sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        print("  a move to the painted figure and formula, 100 ms away at 10 Mbit/s:")
        for side in (8, 16, 64, 128):
            layer = f"input={side}x{side}&kernel=3"
            sliders = {f"{name} slider": f"/?{layer}" for name in ("Input", "Kernel", "Stride")}
            for name, path in (sliders | {"stride": f"/embed?{layer}&adjust=stride"}).items():
                taken, asked = _moves(browser, url + path, name, True, rng)
                label = "embedded" if "embed" in path else name.lower()
                show(f"{side}×{side}, {label}, {asked} requests", taken, most=FRAME)
        for side in (8, 128, 512):
            taken, _ = _moves(
                browser, f"{url}/?input={side}x{side}&kernel=3", "Stride slider", False, rng
            )
            show(f"a move that was not fetched ahead, on loopback, {side}×{side}", taken)
        show(
            "a stroke to the painted maps, on loopback", _stroke(browser, url, rng), most=3 * FRAME
        )
        word = "one word", _one_word(browser, url)
        show("changing one word of the page", word[1])
        for glide, name in ((False, "step"), (True, "step with its glide")):
            for side in (8, 128, 512):
                show(f"{name}, {side}×{side}", _step(browser, url, side, glide), word, 2.5)
