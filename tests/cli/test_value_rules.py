"""Tests the value-based rules that detect numeric id columns and fractional values that are not read counts."""

import math
import random
import statistics
import zipfile

import pytest
from harness import draw_counts, format_table, parse_cells, read_log, read_output, run_expecting_error, write_file

SAMPLES = [f"s{j}" for j in range(6)]
ROWS = draw_counts(400, 6, log_mean=3.5)


def write_with_column(values, index=0, rows=ROWS, name="accession"):
    header = [*SAMPLES[:index], name, *SAMPLES[index : len(rows[0])]]
    body = (
        [f"g{i}", *row[:index], value, *row[index:]] for i, (row, value) in enumerate(zip(rows, values, strict=True))
    )
    return write_file("counts.tsv", format_table([["gene", *header], *body]))


def read_counts(*arguments):
    header, *rows = parse_cells(read_output("matrix", *arguments))
    return header[1:], [list(map(int, row[1:])) for row in rows]


def draw_ids(id_type, feature_count):
    rng = random.Random(1)
    entrez = [rng.choice([rng.randrange(1, 90_000), rng.randrange(10**8, 11 * 10**7)]) for _ in range(feature_count)]
    return {
        "Entrez": entrez,
        "HGNC": rng.sample(range(5, 57_000), feature_count),
        "row numbers": range(1, feature_count + 1),
        "with NA": [rng.choice([value, "NA"]) for value in entrez],
        "with 0 for none": [rng.choice([value, value, value, 0]) for value in entrez],
        "with other marks": [rng.choice([value, value, value, "-", f"{value};7"]) for value in entrez],
        "from pandas": [rng.choice([f"{value}.0", f"{value}.0", ""]) for value in entrez],
        "of transcripts' genes": [entrez[i // 3] for i in range(feature_count)],
    }[id_type]


@pytest.mark.parametrize("index", [0, 3, 6])
@pytest.mark.parametrize(
    "id_type",
    [
        "Entrez",
        "HGNC",
        "row numbers",
        "with NA",
        "with 0 for none",
        "with other marks",
        "from pandas",
        "of transcripts' genes",
    ],
)
def test_numeric_id_column_is_not_sample(id_type, index):
    assert read_counts(write_with_column(draw_ids(id_type, len(ROWS)), index)) == (SAMPLES, ROWS)
    assert "skipped columns that are not samples: 'accession'" in read_log("matrix", "counts.tsv")
    assert ("look like ids" in read_log("matrix", "counts.tsv", "-q")) == (id_type != "with other marks")


@pytest.mark.parametrize("rows", [draw_counts(40, 6, log_mean=9), [row[:1] for row in ROWS]], ids=["panel", "patient"])
def test_numeric_id_column_is_detected_in_small_matrix(rows):
    assert read_counts(write_with_column(draw_ids("Entrez", len(rows)), rows=rows))[1] == rows


@pytest.mark.parametrize("log_mean, feature_count", [(3.5, 400), (6.5, 400), (7, 400), (9, 60)])
@pytest.mark.parametrize("fault", ["shuffled", "failed", "deep", "another tissue"])
def test_faulty_sample_is_not_classified_as_annotation(fault, log_mean, feature_count):
    rng, rows = random.Random(2), draw_counts(feature_count, 7, log_mean=log_mean)
    last_column = [row.pop() for row in rows]
    values = {
        "shuffled": rng.sample(last_column, feature_count),
        "failed": [rng.choice([0, 0, 1, 2]) for _ in last_column],
        "deep": [300 * count + rng.randrange(300) for count in last_column],
        "another tissue": [round(count * rng.lognormvariate(0, 1.5)) for count in last_column],
    }[fault]
    assert read_counts(write_with_column(values, 6, rows, "last"))[0] == [*SAMPLES, "last"]


def test_uncorrelated_tissues_in_panel_are_all_samples():
    tissues = draw_counts(150, 3, seed=1, log_mean=9), draw_counts(150, 3, seed=2, log_mean=11)
    rows = [first + second for first, second in zip(*tissues, strict=True)]
    assert read_counts(write_file("counts.tsv", format_rows(rows))) == (SAMPLES, rows)


def test_sample_used_to_select_top_features_is_kept():
    top_counts = sorted((row[0] for row in draw_counts(8000, 1, seed=5, log_mean=5)), reverse=True)[: len(ROWS)]
    assert read_counts(write_with_column(top_counts, name="larva3"))[0] == ["larva3", *SAMPLES]
    assert "'x' in column 'larva3'" in run_expecting_error(
        "matrix", write_with_column([*top_counts[:-1], "x"], name="larva3")
    )


def test_sheet_overrides_value_based_classification():
    sheet = write_file(
        "sheet.tsv", format_table([("sample", "group"), *((name, "a") for name in ["accession", *SAMPLES])])
    )
    ids = draw_ids("HGNC", len(ROWS))
    assert [row[0] for row in read_counts(write_with_column(ids), "--samples", sheet)[1]] == ids


def convert_counts(rows, unit):
    """Converts the counts in `rows` to `unit`, by the definitions of tximport, edgeR and DESeq2."""
    rng = random.Random(3)
    totals = [sum(column) for column in zip(*rows, strict=True)]
    count_ratios = [[count / statistics.geometric_mean(row) for count in row] for row in rows if min(row) > 0]
    size_factors = [statistics.median(column) for column in zip(*count_ratios, strict=True)]
    quartiles = [
        statistics.quantiles(filter(None, column), method="inclusive")[2] for column in zip(*rows, strict=True)
    ]
    depth = 3e7 / statistics.mean(totals)  # `rows` represents a subset of a library of 30 million reads.
    converters = {
        "length-scaled": lambda count, j, length: count * rng.lognormvariate(0, 0.08),
        "normalised": lambda count, j, length: count / size_factors[j],
        "equal sums": lambda count, j, length: count * 1.001 * max(totals) / totals[j],
        "upper quartile": lambda count, j, length: count * 1000.1 / quartiles[j],
        "FPKM-UQ": lambda count, j, length: 1e9 * count / (quartiles[j] * length),
        "CPM": lambda count, j, length: 1e6 * count / (depth * totals[j]),
        "FPKM": lambda count, j, length: 1e9 * count / (depth * totals[j] * length),
        "log": lambda count, j, length: math.log2(1 + count / size_factors[j]),
        "intensity": lambda count, j, length: (count + 20) * rng.lognormvariate(0, 0.3),
    }
    lengths = (rng.lognormvariate(7.8, 0.6) for _ in rows)
    return [
        [round(converters[unit](count, j, length), 6) for j, count in enumerate(row)]
        for row, length in zip(rows, lengths, strict=True)
    ]


def format_rows(rows):
    return format_table([["gene_id", *SAMPLES], *([f"g{i}", *row] for i, row in enumerate(rows))])


MATRICES = {"excerpt": ROWS, "transcriptome": draw_counts(12_000, 6, log_mean=5)}


@pytest.mark.parametrize("matrix_name", MATRICES)
def test_length_scaled_counts_are_rounded(matrix_name):
    values = convert_counts(MATRICES[matrix_name], "length-scaled")
    assert read_counts(write_file("counts.tsv", format_rows(values)))[1] == [list(map(round, row)) for row in values]


@pytest.mark.parametrize("matrix_name", MATRICES)
@pytest.mark.parametrize("unit", ["normalised", "equal sums", "upper quartile", "CPM", "FPKM", "log", "intensity"])
@pytest.mark.parametrize("min_mean", [0, 1])
def test_other_units_are_rejected(unit, matrix_name, min_mean):
    values = [row for row in convert_counts(MATRICES[matrix_name], unit) if statistics.mean(row) >= min_mean]
    assert "almost no value is a whole number" in run_expecting_error(
        "matrix", write_file("counts.tsv", format_rows(values))
    )


def test_fpkm_uq_with_large_values_is_rejected():
    rows = convert_counts(draw_counts(3000, 6, log_mean=2), "FPKM-UQ")
    assert "almost no value is a whole number" in run_expecting_error(
        "matrix", write_file("counts.tsv", format_rows(rows))
    )


def test_raw_counts_are_preferred_to_scaled_counts_in_archive():
    with zipfile.ZipFile("results.zip", "w") as archive:
        archive.writestr("scaled.tsv", format_rows(convert_counts(ROWS, "length-scaled")))
        archive.writestr("raw.tsv", format_rows(ROWS))
    assert read_counts("results.zip") == (SAMPLES, ROWS)
