"""Tests that the report contains only the sample sheet columns that the user requested or the analysis used."""

import json
import re
from pathlib import Path

import pytest
from harness import CLASSIC, draw_counts, format_table, read_output, run_expecting_error, write_file, write_matrix

ROWS = draw_counts(300, 16)
COLUMNS = {
    "treatment": ["drug", "placebo"] * 8,
    "donor": [f"D{j // 2}" for j in range(16)],
    "surname": [f"Surname{j // 2}" for j in range(16)],
    "record": [482_100_377 + 1013 * (j // 2) for j in range(16)],
    "born": [f"19{50 + j // 2}-03-14" for j in range(16)],
    "weight": [61.25 + j for j in range(16)],
    "barcode": [f"Tube{j}x" for j in range(16)],
}


def write_study():
    sheet = format_table([("sample", *COLUMNS), *zip((f"s{j}" for j in range(16)), *COLUMNS.values(), strict=True)])
    return (
        write_matrix(ROWS),
        "--samples",
        write_file("sheet.tsv", sheet),
        "--group",
        "treatment",
        "--report",
        "report.html",
    )


def assert_page_has_only(expected):
    page = Path("report.html").read_text()
    columns, _ = json.JSONDecoder().raw_decode(page, re.search(r'"sheetColumns":', page).end())
    assert [column["name"] for column in columns] == expected
    for name in "surname", "record", "born", "barcode":
        assert (str(COLUMNS[name][0]) in page) == (name in expected)


@pytest.mark.parametrize(
    "options, expected",
    [
        ((), ["treatment"]),
        (CLASSIC, ["treatment"]),
        (("--covariates", "donor"), ["treatment", "donor"]),
        (("--report-columns", "Weight,born,treatment,barcode"), ["treatment", "weight", "born", "barcode"]),
    ],
)
def test_report_contains_only_used_or_requested_sheet_columns(options, expected):
    read_output(*write_study(), *options)
    assert_page_has_only(expected)


def test_report_omits_text_columns_of_transposed_table():
    header = ["sample", "surname", "born", *(f"g{i}" for i in range(len(ROWS)))]
    rows = zip((f"s{j}" for j in range(16)), COLUMNS["surname"], COLUMNS["born"], *ROWS, strict=True)
    read_output(write_file("counts.tsv", format_table([header, *rows])), "--transpose", "--report", "report.html")
    assert_page_has_only([])


def test_requested_column_must_exist():
    assert "names 'age', but the sheet's columns are 'sample'" in run_expecting_error(
        *write_study(), "--report-columns", "age"
    )
    assert "--samples" in run_expecting_error("counts.tsv", "--report", "report.html", "--report-columns", "age")
    assert "--report" in run_expecting_error("counts.tsv", "--report-columns", "age", status=2)
