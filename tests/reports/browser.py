"""Headless Chromium, showing a report."""

import os
import shutil
import sys
from contextlib import contextmanager

from workbench import SKIPPED

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
except ImportError:
    webdriver = None


@contextmanager
def chromium(width=1400, height=1200):
    driver = shutil.which("chromedriver")
    if not (driver and webdriver):
        print("this needs the packages chromium, chromium-driver and python3-selenium")
        sys.exit(1 if os.environ.get("CI") else SKIPPED)
    options = webdriver.ChromeOptions()
    # Chromium's own sandbox does not start in a container, and it opens only pages that the tests made.
    for flag in ["--headless", "--disable-dev-shm-usage", "--hide-scrollbars", "--no-sandbox"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service(driver), options=options) as browser:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        yield browser


def settle(browser):
    """Waits for what is being drawn, and fails if the page has complained."""
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    complaints = browser.get_log("browser")
    assert not complaints, complaints


def show_report(browser, bench, *arguments):
    bench.run("report", *arguments, "-o", "report.html")
    browser.get((bench.folder / "report.html").as_uri())
    settle(browser)
