"""Firefox and WebKit as the system has them, driven by Selenium on a display of their own."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver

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
