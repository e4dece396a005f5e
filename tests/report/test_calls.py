"""Tests of the calls view: its table, filters, exports and gene plot."""

import math
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import openpyxl
import pytest
from harness import (
    CLASSIC,
    COUNTS,
    EXAMPLE,
    draw_counts,
    format_table,
    parse_cells,
    parse_records,
    write_file,
    write_matrix,
)
from report_page import (
    DOWN,
    END,
    ENTER,
    HOME,
    INJECTION_NAMES,
    RIGHT,
    TAB,
    parse_number,
    simulate_study,
    write_injection_study,
)

MANY_OUTLIERS = ("--groups", 2, "--replicates", 6, "--features", 4000, "--outlier-share", 0.2)


def select_cells(outliers, predicate=lambda row: True):
    return {(row["feature"], row["sample"]) for row in outliers if predicate(row)}


def get_listed_cells(page):
    return {(row["Gene"], row["Sample"]) for row in page.export_calls()}


def test_each_filter_selects_exactly_the_matching_calls(page):
    outliers = page.open_report(*simulate_study(*MANY_OUTLIERS), view="calls")
    assert len(outliers) > 300 and get_listed_cells(page) == select_cells(outliers)
    page.find_element("#gene-search").send_keys("sample1")
    assert get_listed_cells(page) == select_cells(outliers, lambda row: row["sample"] == "sample1")
    filters = [
        ("sample", "sample1 ", lambda row: row["sample"] == "sample1"),
        ("group", "group2", lambda row: row["group"] == "group2"),
        ("direction", "low", lambda row: row["direction"] == "low"),
        ("strength", "q-value below 1e-4", lambda row: float(row["q_value"]) < 1e-4),
    ]
    for name, option_text, predicate in filters:
        page.find_element("#clear-filters").click()
        page.select_option(f"#{name}-filter", option_text)
        assert set() < select_cells(outliers, predicate) == get_listed_cells(page)
    page.find_element("#group-filter").send_keys(DOWN)
    assert get_listed_cells(page) == select_cells(outliers, lambda row: predicate(row) and row["group"] == "group1")
    expected = {(row["feature"], row["sample"]): row for row in outliers}
    for row in page.export_calls():
        expected_row = expected[row["Gene"], row["Sample"]]
        assert float(row["log2 fold"]) == pytest.approx(float(expected_row["log2_fold_change"]), abs=0.03)


def test_copy_includes_all_rows(page):
    outliers = page.open_report(*simulate_study(*MANY_OUTLIERS), view="calls")
    page.find_button("call-table", "Copy").send_keys(ENTER)
    assert {(row["Gene"], row["Sample"]) for row in parse_records(page.read_clipboard())} == select_cells(outliers)


def test_exported_names_are_text_cells(page):
    names = ["=1+1", "@A1", "-Dox", "SEPT2", "007", "a<b&c"]
    page.open_report(
        write_file("counts.tsv", format_table([["gene", *"abcde"], *([name, 10, 12, 9, 11, 900] for name in names)])),
        *CLASSIC,
        view="calls",
    )
    escaped_names = ["'" + name for name in names[:3]] + names[3:]
    assert [row["Gene"] for row in page.export_calls()] == escaped_names
    _, *rows = openpyxl.load_workbook(
        page.download_file(page.find_button("call-table", "Excel"), "calls.xlsx")
    ).active.rows
    assert [(row[0].value, row[0].data_type, row[3].value) for row in rows] == [(name, "s", 900) for name in names]
    page.find_button("call-table", "Copy").click()
    assert [row[0] for row in parse_cells(page.read_clipboard())[1:]] == escaped_names
    assert '"1033;0;@">SEPT2<' in page.read_clipboard("text/html")


def test_names_are_not_parsed_as_html(page):
    page.open_report(*write_injection_study(), view="calls")
    assert [row["Id"] for row in page.read_rows("call-table")] == [*INJECTION_NAMES, "caf\ufffd"]
    assert page.map_elements("#value-table td:first-child", "e.title") == INJECTION_NAMES
    for view in ("samples", "sample?number=1", "run"):
        page.open_view(view)
        assert page.map_elements("img, b") == []
    assert "<b>.csv" in page.get_text("#parameters")


def test_gene_search_plots_the_counts_of_the_gene(page):
    (outlier,) = (row for row in page.open_report(*EXAMPLE) if row["feature"] == "SIM00480")
    (row,) = (row for row in parse_records(COUNTS) if row["gene_id"] == "SIM00480")
    counts = [int(count) for count in list(row.values())[2:]]
    page.click_link("Calls")
    page.find_element("#gene-search").send_keys(row["gene_name"].upper())
    assert [table_row["Id"] for table_row in page.read_rows("call-table")] == ["SIM00480"]
    assert page.map_elements("#feature-plot .label") == [outlier["sample"]]
    page.find_element("#feature-plot > svg").send_keys(RIGHT, RIGHT)
    assert page.get_text("#feature-plot .cursor-status").startswith(f"control_2 (control): {counts[1]:,}, expected")
    page.find_element("#plot-values summary").send_keys(ENTER)
    assert [parse_number(table_row["Count"]) for table_row in page.read_rows("value-table")] == counts

    def check_heights(transform):
        heights = dict(page.map_elements("#feature-plot [data-sample]", "[e.dataset.sample - 1, e.getCTM().f]"))
        low, *_, high = sorted(range(16), key=counts.__getitem__)
        fractions = [(heights[j] - heights[low]) / (heights[high] - heights[low]) for j in range(16)]
        limits = transform(counts[low]), transform(counts[high])
        assert fractions == pytest.approx(
            [(transform(n) - limits[0]) / (limits[1] - limits[0]) for n in counts], abs=0.002
        )

    check_heights(math.log1p)
    page.find_element("#linear-scale").click()
    check_heights(float)
    saved = page.download_file(page.find_element("#save-plot"), "SIM00480.svg")
    assert len(ElementTree.parse(saved).findall(".//{*}circle[@class='point']")) == 15
    page.find_element("#gene-search").send_keys("x")
    assert "No call" in page.get_text("#empty-message") and page.map_elements("#feature-plot svg") == []


def test_sort_order_and_selection_survive_navigation_and_reload(page):
    outliers = sorted(
        page.open_report(*simulate_study(*MANY_OUTLIERS), view="calls"), key=lambda row: float(row["p_value"])
    )
    assert [row["Gene"] for row in page.read_rows("call-table")] == [row["feature"] for row in outliers[:15]]
    page.find_button("call-table", "Count").click()
    page.find_button("call-table", "q-value").send_keys(TAB)
    page.press_keys(END)
    assert parse_number(page.read_rows("call-table")[-1]["Count"]) == min(int(row["count"]) for row in outliers)
    page.press_keys(HOME, *[DOWN] * 16)
    rows = page.read_rows("call-table")
    assert rows[1]["Gene"] in page.get_text("#feature-plot") and page.get_text("#call-table .range").startswith("16")
    page.find_element("#call-table tbody tr:nth-child(4) td").click()
    page.wait_for_navigation(lambda: page.press_keys(ENTER))
    assert page.get_text("#sample-name") == rows[3]["Sample"]
    for action in (lambda: page.wait_for_navigation(page.driver.back), page.driver.refresh):
        action()
        assert page.read_rows("call-table") == rows and rows[3]["Gene"] in page.get_text("#feature-plot")


def test_count_below_its_expected_value_is_not_listed_as_high(page):
    rows = [[*row[:-1], 5 * row[-1]] for row in draw_counts(400, 8, dispersion=0.01)]
    outliers = page.open_report(write_matrix(rows), *CLASSIC, view="calls")
    reversed_cells = select_cells(
        outliers, lambda row: row["direction"] == "high" and int(row["count"]) <= float(row["expected"])
    )
    page.select_option("#direction-filter", "high")
    assert reversed_cells and not reversed_cells & get_listed_cells(page)
    page.select_option("#direction-filter", "library size")
    assert reversed_cells <= get_listed_cells(page)
    assert page.map_elements("#feature-plot [data-sample='8']", "e.classList[0]") == ["ring"]


def test_report_without_outliers_shows_empty_messages(page):
    assert page.open_report(write_matrix([[5, 6, 7, 6, 5], [900] * 5])) == []
    assert page.get_text("#outliers").startswith("No outlier")
    assert not page.find_element("#map-section").is_displayed()
    page.click_link("Calls")
    assert page.get_text("#empty-message") == "No count is an outlier."


def test_large_report_states_that_it_is_truncated(page):
    base = [100 + j % 7 for j in range(1000)]
    rows = (
        [n * (2 + (i + j) % 5) if (i + j) % 25 == 0 or j == 0 else n for j, n in enumerate(base)] for i in range(3000)
    )
    outliers = page.open_report(write_matrix(list(rows)), *CLASSIC, view="calls")
    assert len(outliers) > 100_000 and Path("report.html").stat().st_size < 10e6
    assert f"of these {len(outliers):,} calls" in page.get_text("#truncation-note")
    page.find_element("#gene-search").send_keys("s999")
    call_count = sum(row["sample"] == "s999" for row in outliers)
    assert f"holds {len(get_listed_cells(page))} of these {call_count} calls" in page.get_text("#truncation-note")
    page.find_element("#clear-filters").click()
    assert len(page.map_elements("#feature-plot [data-sample]")) == 1000
    page.find_element("#gene-search").send_keys("g2998")
    assert "--features" in page.get_text("#feature-plot")
    page.click_link("Samples")
    assert len(page.map_elements("#map .sample")) == 1000
