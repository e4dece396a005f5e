"""A page object for the HTML report, and helpers that write its input files."""

import csv
import os
from pathlib import Path

from harness import CLASSIC, parse_records, read_output, wait_until, write_file

INJECTION_NAMES = [
    "</script><img src=x onerror=alert(1)>",
    "<!--<script>",
    "a \"b\" 'c' &amp;",
    "Ünï 遺伝子",
    "#/*SERIES*/",
]
THREE_GROUPS = ("--groups", 3, "--replicates", 6, "--features", 4000)
# These are WebDriver's key codes.
ENTER, TAB, END, HOME, RIGHT, DOWN, CONTROL = "\ue007", "\ue004", "\ue010", "\ue011", "\ue014", "\ue015", "\ue009"


class ReportPage:
    def __init__(self, driver):
        self.driver = driver
        self.run_script = driver.execute_script

    def open_report(self, *arguments, view=""):
        """Runs iloo with `arguments`, opens its report at `view`, and returns its outlier records."""
        outliers = parse_records(read_output(*arguments, "--format", "outliers", "--report", "report.html"))
        self.open_view(view)
        return outliers

    def open_view(self, view):
        self.driver.get("about:blank")
        self.driver.get(f"{Path('report.html').absolute().as_uri()}#{view}")

    def find_element(self, selector):
        return self.driver.find_element("css selector", selector)

    def get_text(self, selector):
        return self.find_element(selector).text

    def map_elements(self, selector, expression="e.textContent"):
        return self.run_script(f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector)

    def find_button(self, container_id, text):
        return self.driver.find_element("xpath", f"//*[@id='{container_id}']//button[.='{text}']")

    def press_keys(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def wait_for_navigation(self, action):
        """Calls `action`, and waits for the `hashchange` event that it triggers."""
        self.run_script("""window.hasNavigated = false;
            addEventListener("hashchange", () => { window.hasNavigated = true }, {once: true})""")
        action()
        wait_until(lambda: self.run_script("return window.hasNavigated"))

    def click_link(self, text):
        self.wait_for_navigation(self.driver.find_element("link text", text).click)

    def select_option(self, selector, prefix):
        options = self.find_element(selector).find_elements("tag name", "option")
        (option,) = (option for option in options if option.text.startswith(prefix))
        option.click()

    def move_pointer(self, selector, click=False):
        from selenium.webdriver import ActionChains

        self.run_script("arguments[0].scrollIntoView({block: 'center'})", self.find_element(selector))
        chain = ActionChains(self.driver, duration=0).move_to_element(self.find_element(selector))
        (chain.click() if click else chain).perform()

    def read_rows(self, table_id):
        """Returns the rows on the current page of the table `table_id`, keyed by column title."""
        titles = self.map_elements(f"#{table_id} th")
        cells = self.map_elements(f"#{table_id} tbody tr", "[...e.cells].map(cell => cell.textContent)")
        return [dict(zip(titles, row, strict=True)) for row in cells]

    def download_file(self, button, name):
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": os.getcwd()})
        Path(name).unlink(missing_ok=True)
        button.click()
        wait_until(lambda: Path(name).exists() and Path(name).stat().st_size and not list(Path().glob("*.crdownload")))
        return Path(name)

    def export_calls(self):
        with open(self.download_file(self.find_button("call-table", "CSV"), "calls.csv"), encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def read_clipboard(self, mime_type="text/plain"):
        self.run_script(
            """const textarea = document.body.appendChild(document.createElement("textarea"));
            textarea.onpaste = (event) => {
                window.pastedText = event.clipboardData.getData(arguments[0]);
                textarea.remove();
            };
            textarea.focus();""",
            mime_type,
        )
        self.press_keys(CONTROL + "v")
        return self.run_script("return window.pastedText")

    def set_viewport_width(self, width):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def parse_number(text):
    return float(text.replace(",", ""))


def simulate_study(*options):
    read_output("simulate", "--dispersion", 0.03, *options, "--sheet", "sheet.tsv", "-o", "counts.tsv")
    return "counts.tsv", "--samples", "sheet.tsv"


def write_injection_study():
    def format_csv(rows):
        return "".join(",".join('"' + str(cell).replace('"', '""') + '"' for cell in row) + "\n" for row in rows)

    header = ["id", "gene_name", *INJECTION_NAMES]
    rows = [[name, name, 10, 12, 9, 11, 900] for name in INJECTION_NAMES] + [["g", "", *[10**5] * 4, 10**5 + 1]]
    sheet = format_csv([["sample", "group"], *([name, INJECTION_NAMES[0]] for name in INJECTION_NAMES)])
    counts = format_csv([header, *rows]).encode() + b"caf\xe9,,10,12,9,11,800\n"
    return write_file("<b>.csv", counts), "--samples", write_file("sheet.csv", sheet), *CLASSIC
