import os

import pytest
from harness import require_program, skip_missing_tool
from report_page import ReportPage


@pytest.fixture(scope="session")
def browser():
    try:
        from selenium import webdriver
    except ImportError:
        skip_missing_tool("selenium")
    options = webdriver.ChromeOptions()
    options.binary_location = require_program("chromium")
    flags = "headless disable-gpu disable-quic disable-background-networking disable-component-update disable-sync"
    for flag in [*flags.split(), "window-size=1300,900", *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(
        service=webdriver.chrome.service.Service(require_program("chromedriver")), options=options
    ) as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield ReportPage(browser)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
