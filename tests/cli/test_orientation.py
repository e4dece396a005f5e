"""Tests the inference of whether the samples are in a table's columns or rows."""

import random

import openpyxl
import pytest
from harness import draw_counts, format_table, parse_cells, read_log, read_output, run_expecting_error, write_file


def make_table(feature_count, sample_count, feature_format="x{}", sample_format="y{}", corner=""):
    """Returns the rows of a table. The default name formats and `corner` give no evidence of its orientation."""
    header = [corner, *(sample_format.format(j) for j in range(sample_count))]
    rows = draw_counts(feature_count, sample_count, seed=feature_count)
    return [header, *([feature_format.format(i), *map(str, row)] for i, row in enumerate(rows))]


def transpose(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def write_sheet(names):
    return write_file(
        "sheet.tsv", format_table([("sample", "group"), *((name, "ab"[j % 2]) for j, name in enumerate(names))])
    )


def read_body(*arguments, **options):
    return [
        row[1:] if i == 0 else row for i, row in enumerate(parse_cells(read_output("matrix", *arguments, **options)))
    ]


def get_body(rows):
    return [rows[0][1:], *rows[1:]]


SHAPES = [(800, 6), (300, 24), (60, 50), (40, 200), (20, 600)]


@pytest.mark.parametrize("shape", SHAPES)
def test_orientation_is_inferred_from_shape_and_values(shape):
    rows = make_table(*shape)
    assert read_body(write_file("original.tsv", format_table(rows))) == get_body(rows)
    if shape != (20, 600):  # The transpose of this shape, 600 x 20, is a plausible count matrix.
        assert "--transpose" in run_expecting_error(
            "matrix", write_file("transposed.tsv", format_table(transpose(rows)))
        )
        assert read_body("transposed.tsv", "--transpose") == get_body(rows)
        assert read_body("transposed.tsv", "--no-transpose") == get_body(transpose(rows))


@pytest.mark.parametrize(
    "names", [{"feature_format": "hsa-miR-{}-5p"}, {"feature_format": "ENSG{:011}"}, {"sample_format": "SRR10{}"}]
)
def test_orientation_of_wide_panel_is_inferred_from_names(names):
    rows = make_table(12, 1500, **names)
    assert read_body(write_file("original.tsv", format_table(rows))) == get_body(rows)
    assert "--transpose" in run_expecting_error("matrix", write_file("transposed.tsv", format_table(transpose(rows))))


@pytest.mark.parametrize("shape", [*SHAPES, (3, 400)])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_orientation_is_inferred_from_sheet(shape, is_transposed):
    rows = make_table(*shape)
    counts = write_file("counts.tsv", format_table(transpose(rows) if is_transposed else rows))
    sheet = write_sheet(rows[0][1:])
    with open(sheet, "rb") as pipe:
        assert read_body(counts, "--samples", "-", stdin=pipe.read()) == get_body(rows)
    assert ("transposed the table" in read_log("matrix", counts, "--samples", sheet)) == is_transposed


def test_sheet_may_list_minority_of_rows():
    rows = make_table(300, 12)
    arguments = (
        write_file("counts.tsv", format_table(transpose(rows))),
        "--samples",
        write_sheet(rows[0][1:5]),
        "--subset",
    )
    assert read_body(*arguments) == get_body([row[:5] for row in rows])


def test_inferred_transpose_keeps_features_with_annotation_names():
    rows = make_table(40, 6)
    rows[3][0], rows[9][0] = "GC", "key"
    assert read_body(
        write_file("counts.tsv", format_table(transpose(rows))), "--samples", write_sheet(rows[0][1:])
    ) == get_body(rows)


@pytest.mark.parametrize("feature_format", ["x{}", "2{}"])
def test_sheet_columns_in_transposed_table_are_not_features(feature_format):
    rows = make_table(60, 6, feature_format, corner="sample")
    metadata = [["group", *"aaabbb"], rows[0], ["age", *range(30, 36)], ["record", *range(4_410_021, 4_410_027)]]
    counts = write_file("counts.tsv", format_table(transpose(metadata + rows[1:])))
    assert read_body(counts, "--samples", write_file("sheet.tsv", format_table(transpose(metadata)))) == get_body(rows)


def test_sheet_row_numbers_do_not_match_numeric_feature_ids():
    rows = make_table(30, 6, "{}", corner="entrez")
    names = rows[0][1:] + [f"other{j}" for j in range(34)]
    sheet = write_file(
        "sheet.tsv", format_table([("", "sample", "group"), *((j, s, "ab"[j % 2]) for j, s in enumerate(names))])
    )
    assert read_body(write_file("counts.tsv", format_table(rows)), "--samples", sheet) == get_body(rows)


@pytest.mark.parametrize("is_transposed", [False, True])
def test_workbook_orientation_is_inferred_with_numeric_sheet_columns(is_transposed):
    rows, rng = make_table(30, 8), random.Random(1)
    sheet = [("sample", "group", "age", "reads")]
    sheet += [(name, "ab"[j % 2], rng.randrange(20, 80), rng.randrange(10**7)) for j, name in enumerate(rows[0][1:])]
    workbook = openpyxl.Workbook()
    for title, cells in {"samples": sheet, "counts": transpose(rows) if is_transposed else rows}.items():
        worksheet = workbook.create_sheet(title)
        for row in cells:
            worksheet.append(row)
    workbook.save("study.xlsx")
    assert read_body("study.xlsx", "--samples", "study.xlsx") == get_body(rows)
