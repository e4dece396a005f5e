"""Tests of the overview: the verdicts, the sample map, the heat map and the table of samples."""

import math
import re
import statistics
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from harness import (
    CLASSIC,
    COUNTS,
    EXAMPLE,
    SHEET,
    format_table,
    parse_cells,
    parse_records,
    read_log,
    write_file,
    write_matrix,
)
from report_page import DOWN, END, ENTER, RIGHT, TAB, THREE_GROUPS, parse_number, simulate_study

SAMPLES = parse_cells(COUNTS.read_text())[0][2:]
SUSPECTS = ["control_3", "treated_2", "treated_6"]


def traverse_points(page, plot, step_count):
    """Presses the right arrow key `step_count` times, and yields the cursor's text and x coordinate each time."""
    page.run_script("arguments[0].focus()", page.find_element(f"{plot} > svg"))
    for _ in range(step_count):
        page.press_keys(RIGHT)
        yield (page.get_text(f"{plot} .cursor-status"), float(page.find_element(f"{plot} .cursor").get_attribute("cx")))


def test_summary_and_map_are_side_by_side_in_the_initial_viewport(page):
    page.open_report(*EXAMPLE)
    log_text = read_log(*EXAMPLE)
    sentences = [text.partition("Why ")[0] for text in page.map_elements("#verdicts li")]
    assert len(sentences) == 2
    assert all(f"iloo: {text}\n" in log_text for text in [*sentences, page.get_text("#outliers")])
    assert page.map_elements("#verdict, #map > svg", "e.getBoundingClientRect().bottom < innerHeight") == [True, True]
    assert page.find_element("#map").location["x"] > page.find_element("#verdict").size["width"]
    assert page.map_elements("#map .label") == SUSPECTS


def test_map_clusters_swapped_samples_with_the_other_group_and_links_to_them(page):
    page.open_report(*EXAMPLE)
    x_by_sample = {text.split()[0]: x for text, x in traverse_points(page, "#map", 16)}
    median_x = statistics.median(x_by_sample.values())
    control_cluster = {
        name for name, x in x_by_sample.items() if (x > median_x) == (x_by_sample["control_1"] > median_x)
    }
    assert control_cluster == {name for name in SAMPLES if "control" in name} ^ {"control_3", "treated_2"}
    last_sample = page.get_text("#map .cursor-status").split()[0]
    page.wait_for_navigation(lambda: page.press_keys(ENTER))
    assert page.get_text("#sample-name") == last_sample
    page.wait_for_navigation(page.driver.back)
    page.wait_for_navigation(lambda: click_suspect(page))
    assert page.get_text("#sample-name") == "treated_6"


def click_suspect(page):
    page.run_script("[...document.querySelectorAll('#map .ring')].pop().id = 'target'")
    page.move_pointer("#target", click=True)


def test_map_is_coloured_by_the_requested_columns(page):
    rows = [
        (*line.split(","), "xyz"[j % 3], 7 + j / 8, 90_817_263 + 1111 * j, f"Patient Number{j}")
        for j, line in enumerate(SHEET.read_text().split()[1:])
    ]
    sheet = write_file("sheet.tsv", format_table([("sample", "group", "batch", "rin", "record", "who"), *rows]))
    page.open_report(COUNTS, "--samples", sheet, "--report-columns", "batch,RIN")
    assert set(page.map_elements("#colour option")) == {"group", "batch", "rin", "verdict", "reads", "outliers"}
    for column, colour_count in (("group", 2), ("batch", 3), ("rin", 16)):
        page.select_option("#colour", column)
        assert len(set(page.map_elements("#map .sample", "e.getAttribute('fill')"))) == colour_count
    page.select_option("#colour", "batch")
    batches = {row[0]: row[2] for row in rows}
    assert all(text.endswith(f"batch {batches[text.split()[0]]}") for text, _ in traverse_points(page, "#map", 4))
    page.find_element("#axes").send_keys(DOWN)
    assert "PC3" in page.get_text("#map")
    saved = page.download_file(page.find_element("#save-map"), "sample_map.svg")
    assert len(ElementTree.parse(saved).findall(".//{*}path[@class='sample']")) == 16
    assert "var(" not in saved.read_text()


def test_heat_map_shows_the_correlations_of_log_counts(page):
    # The rows are cyclic shifts, so that all samples have the same size factor.
    rows = [[base * (1 + (i + j) % 4) for j in range(4)] for base in (20, 70, 400) for i in range(4)] * 4
    page.open_report(write_matrix(rows), *CLASSIC, "--min-samples", 3)
    page.find_element("#heat-map > svg").send_keys(RIGHT, RIGHT, RIGHT, DOWN)
    first, second, actual = re.fullmatch(
        r"s(\d).* and s(\d).*: (.*)", page.get_text("#heat-map .cursor-status")
    ).groups()
    log_counts = [[math.log(row[int(j)] + 5) for row in rows] for j in (first, second)]
    assert first != second and float(actual) == pytest.approx(statistics.correlation(*log_counts), abs=0.001)


def test_heat_map_is_ordered_by_group_or_by_similarity(page):
    page.open_report(*EXAMPLE)
    assert {*page.map_elements("#heat-map .label")[:8]} == {*SAMPLES[:8]}
    page.select_option("#order", "similarity")
    assert {*page.map_elements("#heat-map .label")[:8]} == {*SAMPLES[:8]} ^ {"control_3", "treated_2"}
    page.move_pointer("#heat-map image")
    assert " and " in page.get_text("#heat-map .cursor-status a")


def test_sample_table_matches_the_summary_and_keeps_its_state(page):
    outliers = page.open_report(*EXAMPLE, "--sample-summary", "samples.tsv")
    expected = {row["sample"]: row for row in parse_records(Path("samples.tsv"))}
    rows = page.read_rows("sample-table")
    assert [row["Sample"] for row in rows[:3]] == SUSPECTS
    for row in rows:
        expected_row = expected[row["Sample"]]
        assert (row["Verdict"], parse_number(row["Reads"]), row["High"]) == (
            expected_row["verdict"],
            int(expected_row["library_size"]),
            expected_row["high"],
        )
    heights = [
        h
        for direction in ("high", "low")
        for h in page.map_elements(f"#per-sample rect.{direction}", "e.height.baseVal.value")
    ]
    counts = [int(expected[name][direction]) for direction in ("high", "low") for name in SAMPLES]
    assert [height / sum(heights) * len(outliers) for height in heights] == pytest.approx(counts, abs=0.01)

    by_size = sorted(SAMPLES, key=lambda name: -int(expected[name]["library_size"]))
    page.find_button("sample-table", "Reads").click()
    scroll_offset = page.run_script("return scrollY")
    assert [row["Sample"] for row in page.read_rows("sample-table")] == by_size and scroll_offset > 0
    page.press_keys(ENTER)
    assert [row["Sample"] for row in page.read_rows("sample-table")] == by_size[::-1]
    assert page.run_script("return scrollY") == scroll_offset
    page.find_button("sample-table", "Correlation").send_keys(TAB)
    page.press_keys(END)
    scroll_offset = page.run_script("return scrollY")
    page.wait_for_navigation(lambda: page.press_keys(ENTER))
    assert page.get_text("#sample-name") == by_size[0] and page.run_script("return scrollY") == 0
    page.wait_for_navigation(page.driver.back)
    assert [row["Sample"] for row in page.read_rows("sample-table")] == by_size[::-1]
    assert page.run_script("return scrollY") == scroll_offset
    page.find_element("#sample-search").send_keys("mislab")
    assert len(page.read_rows("sample-table")) == 2
    page.click_link("Calls")
    page.click_link("Samples")
    assert len(page.read_rows("sample-table")) == 2


def test_exclude_option_lists_all_suspects(page):
    study = simulate_study(*THREE_GROUPS, "--mishaps", "mixture,duplicate,shallow")
    page.open_report(*study)
    suspects = {row["Sample"] for row in page.read_rows("sample-table") if row["Verdict"] != "ok"}
    option, names = page.get_text("#all-suspects code").split()
    assert (option, set(names.split(",")), len(suspects)) == ("--exclude", suspects, 3)


@pytest.mark.parametrize(
    "pattern",
    [
        "/data/project/run7/star/{}/Aligned.sortedByCoord.out.bam",
        "/data/{0}/alignments/human/{0}.Aligned.sortedByCoord.out.bam",
        "ExperimentWithAVeryLongName{}WithoutAnyMarksBetweenItsWords",
    ],
)
def test_long_paths_get_unique_labels(page, pattern):
    short_names = ["WT1", "WT2", "WT3", "KO1", "KO2", "KO3"]
    _, body = Path(simulate_study("--replicates", 6, "--features", 500)[0]).read_text().split("\n", 1)
    page.open_report(write_file("paths.tsv", format_table([["gene", *map(pattern.format, short_names)]]) + body))
    for labels in (
        page.map_elements("#map .label"),
        page.map_elements("#heat-map .label"),
        page.map_elements("#sample-table td:first-child"),
    ):
        assert len(set(labels)) == 6 and max(map(len, labels)) <= 22
        assert "/" not in pattern or {label[:3] for label in labels} == set(short_names)
