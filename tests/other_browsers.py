"""Firefox and WebKit as the system has them, driven by Selenium on a display of their own."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.common import JavascriptException, StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

_GECKO_BIN = Path(__file__).parents[1] / ".venv" / "gecko" / "bin"


def _programs(name):
    """The browser and its driver, or None for each that is missing."""
    if name == "firefox":
        browser = shutil.which("firefox-esr") or shutil.which("firefox")
        return browser, shutil.which("geckodriver", path=_GECKO_BIN) or shutil.which("geckodriver")
    browser = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)
    return browser and str(browser), shutil.which("WebKitWebDriver")


def is_installed(name):
    return all(_programs(name)) and bool(shutil.which("Xvfb"))


@contextmanager
def _display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        try:
            yield f":{int(xvfb.stdout.readline())}"
        finally:
            xvfb.terminate()


@contextmanager
def launched(name):
    browser, driver = _programs(name)
    with _display() as display:
        env = os.environ | {"DISPLAY": display, "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
        if name == "firefox":
            options = webdriver.FirefoxOptions()
            options.set_preference("network.dns.disabled", True)  # no calls home
            start, service = webdriver.Firefox, webdriver.FirefoxService(driver, env=env)
        else:
            options = webdriver.WebKitGTKOptions()
            options.add_argument("--automation")
            start, service = webdriver.WebKitGTK, webdriver.WebKitGTKService(driver, env=env)
        options.binary_location = browser
        with start(options=options, service=service) as session:
            session.set_window_size(1366, 900)
            yield session


RECORD_ERRORS = """
  window.errors = [];
  addEventListener("error", (event) => errors.push(event.message));
  addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));"""
_FIND = """const player = document.querySelector("kernelwalk-figure")?.shadowRoot;
  const find = (selector) => document.querySelector(selector) ?? player?.querySelector(selector);"""


class Tab:
    """Selectors reach into the first player too."""

    def __init__(self, driver, server, patience=15):
        self.driver, self.server, self.patience = driver, server, patience

    def open(self, url):
        self.driver.get(self.server + url if url.startswith("/") else url)
        self.run(RECORD_ERRORS)

    def run(self, script, *arguments):
        return self.driver.execute_script(_FIND + script, *arguments)

    def until(self, expression):
        passing = (JavascriptException, StaleElementReferenceException)
        wait = WebDriverWait(self.driver, self.patience, 0.05, passing)
        return wait.until(lambda _: self.run(f"return {expression}"), expression)

    def find(self, selector):
        element = self.until(f"find({selector!r})")
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def expect(self, selector, text):
        self.until(f"find({selector!r}).textContent.includes({text!r})")

    def expect_figure(self, words):
        self.until(f"player.querySelector('.stage').getAttribute('aria-label').includes({words!r})")

    def press(self, selector, *keys):
        self.run("arguments[0].focus()", self.find(selector))
        ActionChains(self.driver).send_keys(*keys).perform()

    def expect_to_play(self):
        for _ in range(2):
            step = self.run("return find('.scrub').value")
            self.until(f"find('.scrub').value !== {step!r}")
