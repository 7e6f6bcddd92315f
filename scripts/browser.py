"""Debian's Chromium with no window, for the pages' tests and their screenshots."""

from pathlib import Path
from typing import Any

from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver

WIDTH = 1240
FLAGS = [
    "--headless=new",
    "--no-sandbox",  # which cannot start as root, as in CI; only our own pages are opened
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
    "--mute-audio",
]


def start_browser() -> WebDriver:
    """It logs the console and every request."""
    options = Options()
    options.arguments.extend(FLAGS)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = WebDriver(options=options, service=Service("chromedriver"))
    set_window(driver)
    return driver


def evaluate(driver: WebDriver, expression: str) -> Any:
    reply = driver.execute_cdp_cmd(
        "Runtime.evaluate", {"expression": expression, "awaitPromise": True})
    return reply["result"].get("value")


def wait_for_plots(driver: WebDriver) -> None:
    """They are drawn in the frame after a change of size."""
    evaluate(driver, "new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


def set_window(driver: WebDriver, width: int = WIDTH, height: int = 200, scale: float = 1) -> None:
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": height, "deviceScaleFactor": scale, "mobile": False})
    wait_for_plots(driver)


def prefer_dark(driver: WebDriver) -> None:
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
        "features": [{"name": "prefers-color-scheme", "value": "dark"}]})


def open_page(driver: WebDriver, path: Path) -> None:
    driver.get(path.as_uri())
    wait_for_plots(driver)
