"""Tests of the view of one sample, with and without --reference."""

import re
import statistics
from pathlib import Path

import pytest
from harness import COUNTS, EXAMPLE, format_table, parse_cells, parse_records, read_output, write_file
from report_page import DOWN, ENTER, THREE_GROUPS, parse_number, simulate_study


def get_marker_positions(page):
    """Returns the sample's position for each marker, on a scale where its group is 0 and its partner is 1."""
    group_xs, partner_xs, sample_xs = (
        page.map_elements(
            f"#evidence-plot > svg .{class_name}", "e.getBoundingClientRect().x + e.getBoundingClientRect().width / 2"
        )
        for class_name in ("group-median", "partner-median", "selected")
    )
    return [(x - start) / (end - start) for start, end, x in zip(group_xs, partner_xs, sample_xs, strict=True)]


def open_faulty_sample(page, fault, verdict):
    page.open_report(*simulate_study(*THREE_GROUPS, "--mishaps", fault))
    (row,) = (row for row in page.read_rows("sample-table") if row["Verdict"] == verdict)
    page.click_link(f"Why {row['Sample']}?")
    return row


def test_swapped_sample_shows_markers_and_neighbours(page):
    page.open_report(*EXAMPLE)
    page.click_link("Why control_3?")
    assert "look swapped" in page.get_text("#finding")
    assert len(get_marker_positions(page)) == 16 and min(get_marker_positions(page)) > 0.5
    assert {row["Group"] for row in page.read_rows("neighbour-table")} == {"treated"}
    page.find_element("#evidence-plot > svg").send_keys(DOWN)
    status_text = page.get_text("#evidence-plot .cursor-status")
    feature, group_median, partner_median = re.fullmatch(
        r".*\((.*)\): .*; (.*) in control, (.*) in treated", status_text
    ).groups()
    (row,) = (row for row in parse_records(COUNTS) if row["gene_id"] == feature)
    for actual, group, replicates in ((group_median, "control", "1245678"), (partner_median, "treated", "134578")):
        assert parse_number(actual) == pytest.approx(
            statistics.median(int(row[f"{group}_{j}"]) for j in replicates), rel=0.25
        )
    page.wait_for_navigation(lambda: page.press_keys(ENTER))
    assert feature in page.get_text("#feature-plot") and page.map_elements("#feature-plot .label") == ["control_3"]


def test_mixed_sample_lies_between_its_two_groups(page):
    open_faulty_sample(page, "mixture", "mixed")
    assert 0.4 < statistics.median(get_marker_positions(page)) < 0.9


def test_duplicate_is_closer_to_its_original_than_to_the_next_sample(page):
    row = open_faulty_sample(page, "duplicate", "duplicate")
    assert f"Against {row['Partner']}" in page.get_text("#evidence-plot")
    copy_deviation, replicate_deviation = (
        statistics.pstdev(page.map_elements(f"#{plot} circle.point", "e.getCTM().f"))
        for plot in ("evidence-plot", "second-evidence-plot")
    )
    assert 2 * copy_deviation < replicate_deviation


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_ungrouped_duplicate_is_compared_with_the_cluster_of_its_original(page, seed):
    page.open_report(simulate_study(*THREE_GROUPS, "--mishaps", "duplicate", "--seed", seed)[0])
    (row,) = (row for row in page.read_rows("sample-table") if row["Verdict"] == "duplicate")
    page.click_link(f"Why {row['Sample']}?")
    assert sum(map(int, re.findall(r"(\d+) far", page.get_text("#departure-note")))) < 20
    page.click_link(row["Partner"])
    assert f"{row['Sample']} is a duplicate of this sample" in page.get_text("#caveats")


def test_shallow_sample_shows_the_library_size_plot(page):
    row = open_faulty_sample(page, "shallow", "shallow")
    assert page.map_elements("#evidence-plot .label") == [row["Sample"]]
    assert "not tested" in page.get_text("#sample-calls-note")
    assert not page.find_element("#departure-section").is_displayed()


def test_departure_table_lists_genes_above_the_replicate_median(page):
    page.open_report(*EXAMPLE)
    page.find_element("#sample-table tbody tr:nth-child(3) td:nth-child(3)").click()
    page.click_link("Next sample")
    page.click_link("Previous sample")
    assert page.get_text("#sample-name") == "treated_6"
    assert len(page.map_elements("#evidence-plot path.high")) > 20 > len(page.map_elements("#evidence-plot path.low"))
    counts = {row["gene_id"]: row for row in parse_records(COUNTS)}
    rows = page.read_rows("departure-table")
    page.find_button("departure-table", "Next").click()
    rows += page.read_rows("departure-table")
    assert len({row["Id"] for row in rows}) == 25
    for row in rows:
        expected_row = counts[row["Id"]]
        assert (row["Gene"], row["Direction"], parse_number(row["Count"])) == (
            expected_row["gene_name"],
            "high",
            int(expected_row["treated_6"]),
        )
        assert parse_number(row["Count"]) > 2 * statistics.median(int(expected_row[f"treated_{j}"]) for j in "134578")


def test_non_suspect_sample_lists_its_outliers(page):
    outliers = page.open_report(*EXAMPLE, view="sample?number=15")
    assert "not suspect" in page.get_text("#finding") and not page.find_element("#evidence").is_displayed()
    assert {row["Id"] for row in page.read_rows("sample-calls-table")} == {
        row["feature"] for row in outliers if row["sample"] == "treated_7"
    }


def test_single_sample_with_reference_opens_the_ranking_and_volcano_plot(page):
    read_output("learn", *EXAMPLE, "--exclude", "control_2", "-o", "cohort.iloo")
    patient = write_file("patient.tsv", format_table([row[0], row[3]] for row in parse_cells(COUNTS.read_text())))
    outliers = page.open_report(patient, "--reference", "cohort.iloo")
    ranked = sorted(
        parse_records(read_output(patient, "--reference", "cohort.iloo", "--format", "all")),
        key=lambda row: int(row["rank"]),
    )
    actual = [
        (row["Rank"], row["Gene"], row["Direction"] != "not called") for row in page.read_rows("sample-calls-table")
    ]
    assert actual == [(row["rank"], row["name"], row["outlier"] == "1") for row in ranked[:13]]
    assert len(page.map_elements("#volcano > svg > :is(.high, .low)")) == len(outliers) > 0
    assert page.map_elements("#volcano .label")[0] == ranked[0]["name"]
    page.move_pointer("#volcano > svg > .high")
    assert f"({ranked[0]['feature']}): {int(ranked[0]['count']):,}" in page.get_text("#volcano .cursor-status")
    page.find_element("#volcano > svg").send_keys(DOWN)
    assert ranked[1]["feature"] in page.get_text("#volcano .cursor-status")
    assert "saved model of a cohort of 12 samples" in Path("report.html").read_text()


def test_each_sample_with_reference_has_a_ranking(page):
    read_output("learn", *EXAMPLE, "-o", "cohort.iloo")
    page.open_report(COUNTS, "--reference", "cohort.iloo")
    assert len(page.map_elements("#map .sample")) == 16
    page.click_link("control_5")
    assert page.find_element("#volcano").is_displayed() and page.read_rows("sample-calls-table")[0]["Rank"] == "1"
    assert "Not checked: swapped" in page.get_text("#caveats") and "gross outliers" in page.get_text("#caveats")
    assert page.map_elements("#sample-calls-table .scroll-container", "e.scrollWidth <= e.clientWidth") == [True]
