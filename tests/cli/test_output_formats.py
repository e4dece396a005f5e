"""Tests that an output's suffix selects its file format, and that names are stored as text."""

import bz2
import csv
import gzip
import io
import lzma
from pathlib import Path

import openpyxl
import pytest
import zstandard
from harness import (
    COUNTS,
    EXAMPLE,
    draw_counts,
    format_table,
    parse_cells,
    read_output,
    run_expecting_error,
    run_rscript,
    write_file,
)
from openpyxl.utils.escape import unescape

AUXILIARY_TABLES = ("sample-summary", "feature-summary", "cleaned", "weights")
NAMES = ["=A1", "+IL6", "-Dox", "@SUM(1)", "SEPT2", "007", "1E5", "-1", "a,b", 'say "hi"', "t\tab", "two\nlines"]
NAMES += ["<b>&amp;", "_x0041_", "bell\a", "Müller", "TRUE", "\uffff"]


def read_csv_cells(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


def assert_same_values(path, expected):
    rows = list(openpyxl.load_workbook(path).active.values)
    for row, texts in zip(rows, expected, strict=True):
        for value, text in zip(row, texts, strict=True):
            assert value == (None if text == "NA" else text if isinstance(value, str) else pytest.approx(float(text)))
            assert not isinstance(value, str) or not value[0].isdigit()


@pytest.mark.parametrize("output_format", ["flags", "values", "outliers", "all"])
def test_tables_have_same_values_in_each_file_format(output_format):
    counts = write_file("counts.tsv", "".join(COUNTS.read_text().splitlines(keepends=True)[:250]))
    for suffix in ("tsv", "CSV", "xlsx"):
        auxiliary_arguments = [
            argument
            for name in AUXILIARY_TABLES
            if output_format == "flags"
            for argument in (f"--{name}", f"{name}.{suffix}")
        ]
        read_output(counts, *EXAMPLE[1:], "--format", output_format, "-o", f"main.{suffix}", *auxiliary_arguments)
    for name in ("main", *(AUXILIARY_TABLES if output_format == "flags" else ())):
        expected = parse_cells(Path(f"{name}.tsv").read_text())
        assert read_csv_cells(f"{name}.CSV") == expected
        assert_same_values(f"{name}.xlsx", expected)


def write_matrix_with_special_names():
    rows = [
        ["ID", *NAMES],
        *([name, *row] for name, row in zip(NAMES, draw_counts(len(NAMES), len(NAMES)), strict=True)),
    ]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return write_file("counts.csv", text.getvalue())


def test_csv_escapes_formula_names():
    read_output("matrix", write_matrix_with_special_names(), "-o", "out.csv")
    header, *rows = read_csv_cells("out.csv")
    assert header[1:] == [row[0] for row in rows] == ["'" + name for name in NAMES[:4]] + NAMES[4:]
    assert Path("out.csv").read_text().startswith('"ID",')


def test_escaped_names_match_original_names():
    counts = write_file(
        "counts.tsv", format_table([["gene", *NAMES[:5]], *([f"g{i}", 5 + i, 6, 7, 8, 9] for i in range(9))])
    )
    read_output("depth", counts, "-o", "depth.csv")
    read_output("matrix", counts, "-o", "out.csv")
    assert read_output(counts, "--depth", "depth.csv") == read_output(counts, "--method", "classic")
    read_output(
        "out.csv",
        "--samples",
        write_file("sheet.tsv", format_table([("sample", "group"), *((name, "a") for name in NAMES[:5])])),
    )
    read_output(counts, "--samples", "depth.csv")


def test_workbook_stores_names_as_text():
    read_output("matrix", write_matrix_with_special_names(), "-o", "out.xlsx")
    header, *rows = openpyxl.load_workbook("out.xlsx").active.rows
    for cells in (header[1:], [row[0] for row in rows]):
        assert [unescape(cell.value) for cell in cells] == NAMES
        assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert read_output("matrix", "out.xlsx") == read_output("matrix", "counts.csv").replace('"two\nlines"', "two lines")
    read_output("matrix", write_file("latin.tsv", b"id\tM\xfcller\ng\t1\n"), "-o", "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["B1"].value == "Müller"


def test_probability_below_excel_range_is_zero():
    counts = write_file("counts.tsv", "id,a,b,c,d,e,f\ng,5,6,5,6,5,90000\n")
    options = counts, "--method", "classic", "--format", "outliers"
    assert int(parse_cells(read_output(*options))[1][-2].partition("e")[2]) < -400
    read_output(*options, "-o", "out.xlsx")
    assert list(openpyxl.load_workbook("out.xlsx").active.values)[1][-2] == 0


def test_table_exceeding_workbook_limits_is_rejected():
    write_file("tall.tsv", "id\ta\n" + "".join(f"g{i:07}\t1\n" for i in range(1 << 20)))
    assert "1,048,576 rows" in run_expecting_error("matrix", "tall.tsv", "-o", "out.xlsx")
    write_file("wide.tsv", format_table([["id", *(f"s{j}" for j in range(1 << 14))], ["g", *[1] * (1 << 14)]]))
    assert "16,384 columns" in run_expecting_error("matrix", "wide.tsv", "--no-transpose", "-o", "out.xlsx")


@pytest.mark.parametrize("options", ["--format all -o", "--feature-summary"])
def test_workbook_limit_is_checked_before_analysis(options):
    names = [f"s{j}" for j in range(1100)]
    write_file("counts.tsv", format_table([["gene", *names], *([f"g{i}", *[0] * 1100] for i in range(1000))]))
    study = (
        "counts.tsv",
        "--samples",
        write_file("sheet.tsv", format_table([("sample", "group"), *zip(names, names, strict=True)])),
    )
    assert "every count is zero" in run_expecting_error(
        *study, *options.split(), "out.tsv"
    )  # The analysis throws this.
    assert "1,048,576 rows" in run_expecting_error(*study, *options.split(), "out.xlsx")


@pytest.mark.parametrize("suffix, library", [("gz", gzip), ("BZ2", bz2), ("xz", lzma), ("zst", zstandard)])
def test_compression_by_suffix_round_trips(suffix, library):
    read_output(COUNTS, "--format", "all", "-o", f"out.csv.{suffix}")
    with library.open(f"out.csv.{suffix}", "rt") as file:
        assert file.read() == read_output(COUNTS, "--format", "all").replace("\t", ",")


def test_r_reads_each_format_completely():
    names = ["out.xlsx", "out.csv", "out.csv.gz", "out.csv.bz2", "out.csv.xz"]
    for name in names:
        read_output("matrix", COUNTS, "-o", name)
    read_expression = "if (endsWith(f, 'xlsx')) readxl::read_excel(f) else read.csv(f)"
    totals = run_rscript(
        "-e", f"for (f in commandArgs(TRUE)) cat(sum(({read_expression})[-1]), '')", *names, packages=["readxl"]
    )
    assert (
        totals.split()
        == [str(sum(int(n) for row in parse_cells(read_output("matrix", COUNTS))[1:] for n in row[1:]))] * 5
    )


@pytest.mark.parametrize(
    "option, name",
    [
        *(("-o", name) for name in ("a.xls", "a.tsv.zip", "a.RDS", "a.json.gz", "a.xlsx.gz", "a.html")),
        ("--cleaned", "a.parquet"),
        ("--report", "a.pdf"),
        ("--report", "a.xlsx"),
        ("--multiqc", "a_mqc.csv"),
    ],
)
def test_unsupported_suffix_is_rejected(option, name):
    assert "end the name with" in run_expecting_error(COUNTS, option, name, status=2)
