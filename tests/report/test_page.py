"""Tests of the methods view, narrow viewports, the dark theme, printing and Firefox."""

import base64
import json
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import COUNTS, EXAMPLE, SHEET, draw_counts, read_output, require_program, write_file, write_matrix
from report_page import ENTER, simulate_study

VIEWS = ["samples", "sample?number=3", "sample?number=14", "calls", "run"]


def test_methods_describe_the_run_and_can_be_copied(page):
    counts = write_file("my study's counts.tsv", COUNTS.read_bytes())
    sheet = write_file("sheet.csv", SHEET.read_text().replace("control_1,control\n", ""))
    genes = write_file("genes.txt", "SIM00160\nSIM00320\n")
    page.open_report(counts, "--samples", sheet, "--subset", "--exclude", "treated_6", "--features", genes, view="run")
    methods = page.get_text("#methods")
    assert all(phrase in methods for phrase in ("rate of 0.05", "'treated_6'", "the 14 samples", "list of 2 features"))
    page.find_element("#copy-methods").send_keys(ENTER)
    assert page.read_clipboard().startswith(methods) and "PLoS ONE" in page.read_clipboard()
    assert shlex.split(page.get_text("#command"))[:2] == ["iloo", counts]


def test_methods_mention_hidden_factors_only_if_fitted(page):
    batch_counts = [
        [n * (1 + (i % 3 == 0 and j < 6)) for j, n in enumerate(row)] for i, row in enumerate(draw_counts(900, 12))
    ]
    for rows, options, expected_text in (
        (batch_counts, (), "1, allowed for"),
        (batch_counts, ("--no-factors",), "not allowed for"),
        (draw_counts(900, 3), (), "none found"),
        (draw_counts(12, 8), (), "not allowed for"),
    ):
        page.open_report(write_matrix(rows), *options, view="run")
        assert f"Hidden factors{expected_text}" in page.map_elements("#parameters div")
        assert ("hidden factor" in page.get_text("#methods")) == (expected_text[0] == "1")


def test_diagnostic_plots_and_histogram_are_rendered(page):
    outliers = page.open_report(*EXAMPLE, view="run")
    assert len(page.map_elements("#quantiles circle")) > 100 and len(page.map_elements("#dispersions circle")) > 1900
    assert page.map_elements("#histogram td:nth-child(2)")[0] == f"{2000 - len({row['feature'] for row in outliers}):,}"


def test_no_view_overflows_a_narrow_viewport(page):
    page.set_viewport_width(390)
    page.open_report(*EXAMPLE)
    for view in VIEWS:
        page.open_view(view)
        assert page.run_script("return document.documentElement.scrollWidth") <= 390
        assert "NaN" not in page.find_element("main").get_attribute("innerHTML")


@pytest.mark.parametrize(
    "view", ["sample?number=99", "sample?number=x", "calls?plot=-1&sample=1e9&call-table-order=77", "constructor"]
)
def test_invalid_fragment_opens_exactly_one_view(page, view):
    page.open_report(*EXAMPLE, view=view)
    assert len(page.map_elements(".view:not([hidden])")) == 1


def test_theme_follows_the_system_preference_and_the_button(page):
    def is_dark():
        return page.find_element("html").value_of_css_property("background-color") != "rgba(255, 255, 255, 1)"

    dark_media = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", dark_media)
    page.open_report(*EXAMPLE)
    assert is_dark() and page.map_elements("#map .label", "getComputedStyle(e).fill")[0] == "rgb(230, 233, 237)"
    assert 'fill="#1c2128"' in page.download_file(page.find_element("#save-map"), "sample_map.svg").read_text()
    page.find_element("#theme").click()
    assert not is_dark()


def test_a4_printout_is_complete(page):
    outliers = page.open_report(*simulate_study("--groups", 4, "--replicates", 10, "--features", 1500))
    page.run_script("""addEventListener("beforeprint", () => {
        const rightEdges = [...document.querySelectorAll("svg, table")].map((e) => e.getBoundingClientRect().right);
        window.overflowWidth = Math.max(...rightEdges) - document.body.getBoundingClientRect().right;
    })""")
    pdf = page.driver.execute_cdp_cmd("Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69})
    write_file("report.pdf", base64.b64decode(pdf["data"]))
    text = subprocess.run(
        [require_program("pdftotext"), "-layout", "report.pdf", "-"], capture_output=True, text=True
    ).stdout
    words = text.split()
    assert page.run_script("return window.overflowWidth") < 1 and len(outliers) > 60
    assert {row["feature"] for row in outliers} | {f"sample{j + 1}" for j in range(40)} <= set(words)
    assert "Outlier counts were identified" in text and words.count("q-value") > 1
    assert len(page.read_rows("sample-table")) == 25


# Debian has no Firefox WebDriver, so an injected script opens each view and prints its element count to stdout.
PROBE_SCRIPT = """<script>
const result = { errors: [] };
addEventListener("error", (event) => result.errors.push(event.message));
for (const [view, selector] of [["samples", "#map .sample"], ["sample?number=3", "#evidence-plot > svg > .selected"],
                                ["calls", "#call-table tbody tr"], ["run", "#histogram tbody tr"]]) {
  history.pushState(null, "", `#${view}`);
  dispatchEvent(new Event("hashchange"));
  result[view] = [...document.querySelectorAll(selector)].filter((e) => e.getBoundingClientRect().width > 0).length;
}
dump(`RESULT ${JSON.stringify(result)}\\n`);
</script></body>"""
# The `network` preferences prevent the browser from making network requests.
PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
}


def test_every_view_renders_in_firefox():
    outlier_count = read_output(*EXAMPLE, "--format", "outliers", "--report", "report.html").count("\n") - 1
    write_file("probe.html", Path("report.html").read_text().replace("</body>", PROBE_SCRIPT))
    write_file(
        "profile/user.js", "".join(f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    )
    command = [require_program("firefox-esr"), "--headless", "--no-remote", "--profile", "profile", "--screenshot"]
    process = subprocess.run(
        [*command, Path("probe.png").absolute(), Path("probe.html").absolute().as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )
    (line,) = (line for line in process.stdout.splitlines() if line.startswith("RESULT "))
    assert json.loads(line.removeprefix("RESULT ")) == {
        "errors": [],
        "samples": 16,
        "sample?number=3": 16,
        "calls": outlier_count,
        "run": 2,
    }
