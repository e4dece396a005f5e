"""Compares the output formats and summaries with analytically derived values."""

import math
import statistics
from pathlib import Path

import pytest
from harness import (
    CLASSIC,
    draw_counts,
    find_calls,
    format_table,
    parse_cells,
    parse_records,
    read_log,
    read_output,
    write_file,
    write_matrix,
)

# The fixture adds a padding row to `ROWS`, so that the columns sum to `LIBRARY_SIZES`.
ROWS = [[10, 12, 9, 11, 8, 900], [5, "NA", 5, 5, 5, 10], [0, 0, 0, 0, 0, 0], [0, 0, 7, 0, 0, 0]]
LIBRARY_SIZES = [100_000] * 5 + [200_000]
# The size factor of sample s1 includes the 5 reads imputed for its missing count.
IMPUTED_LIBRARY_SIZE = 100_005


@pytest.fixture
def example_arguments():
    padding_row = [size - sum(row[j] for row in ROWS if row[j] != "NA") for j, size in enumerate(LIBRARY_SIZES)]
    return write_matrix([*ROWS, padding_row]), *CLASSIC, "--features", write_file("list.txt", "g0\ng1\ng2\ng3\n")


def test_flags_and_values_formats_match_expected_cells(example_arguments):
    assert parse_cells(read_output(*example_arguments))[:3] == [
        ["gene", "s0", "s1", "s2", "s3", "s4", "s5"],
        ["g0", "0", "0", "0", "0", "0", "1"],
        ["g1", "0", "NA", "0", "0", "0", "0"],
    ]
    assert parse_cells(read_output(*example_arguments, "--format", "values"))[1:3] == [
        ["g0", *["NA"] * 5, "900"],
        ["g1", *["NA"] * 6],
    ]


def test_outliers_format_matches_expected_statistics(example_arguments):
    (row,) = parse_records(read_output(*example_arguments, "--format", "outliers"))
    expected = 200_000 * ((10 + 9 + 11 + 8) / 100_000 + 12 / IMPUTED_LIBRARY_SIZE) / 5
    assert float(row.pop("expected")) == pytest.approx(expected)
    assert float(row.pop("log2_fold_change")) == pytest.approx(math.log2(900.5 / (expected + 0.5)))
    mantissa, exponent = row.pop("probability").split("e")
    poisson_log_probability = 900 * math.log(10) - 10 - math.lgamma(901)
    assert math.log10(float(mantissa)) + int(exponent) == pytest.approx(
        poisson_log_probability / math.log(10), abs=1e-6
    )
    assert list(row.items()) == [
        ("feature", "g0"), ("sample", "s5"), ("group", "all"), ("count", "900"),
        ("direction", "high"), ("outlier", "1"), ("round", "1"), ("model", "poisson"), ("dispersion", "0"),
        ("name", "NA"),
    ]  # fmt: skip


def test_all_format_matches_expected_statistics(example_arguments):
    rows = {
        (row["feature"], row["sample"]): row
        for row in parse_records(read_output(*example_arguments, "--format", "all"))
    }
    assert len(rows) == 24
    second_round = rows["g0", "s1"]
    assert (second_round["round"], second_round["outlier"]) == ("2", "0")
    assert float(second_round["expected"]) == pytest.approx(9.5 * IMPUTED_LIBRARY_SIZE / 100_000)
    assert float(second_round["probability"]) == pytest.approx(9.5**12 * math.exp(-9.5) / math.factorial(12))
    assert rows["g3", "s0"]["model"] == "negative_binomial"
    assert float(rows["g3", "s0"]["dispersion"]) == pytest.approx((9.8 - 1.4) / 1.4**2)
    for untested_key, outlier in (("g1", "s1"), "NA"), (("g2", "s0"), "0"), (("g3", "s2"), "0"):
        assert [rows[untested_key][key] for key in ("outlier", "round", "probability")] == [outlier, "NA", "NA"]


def test_summaries_match_expected_statistics(example_arguments):
    read_output(*example_arguments, "--sample-summary", "samples.tsv", "--feature-summary", "features.tsv")
    samples = parse_records(Path("samples.tsv"))
    assert [int(row["library_size"]) for row in samples] == LIBRARY_SIZES
    assert [(row["outliers"], row["high"], row["low"]) for row in samples] == [("0", "0", "0")] * 5 + [("1", "1", "0")]
    assert float(samples[5]["outlier_rate"]) == pytest.approx(1 / 3)
    first_row = list(parse_records(Path("features.tsv"))[0].values())
    assert first_row[:3] == ["g0", "all", "1"]
    assert list(map(float, first_row[3:])) == pytest.approx([950 / 6, statistics.variance(ROWS[0]), 10, 2.5])


@pytest.mark.parametrize("replace, replacement", [("expected", "20"), ("na", "NA")])
def test_cleaned_changes_only_the_outliers(example_arguments, replace, replacement):
    read_output(*example_arguments, "--cleaned", "cleaned.tsv", "--replace", replace)
    assert Path("cleaned.tsv").read_text() == Path("counts.tsv").read_text().replace("\t900\n", f"\t{replacement}\n")


def test_cleaned_is_numeric_when_every_count_is_outlier():
    counts = write_matrix([[0, 2000, 4000], [100_000, 98_000, 96_000]])
    assert len(find_calls(counts, "--min-samples", 3, "--depth", 5, "--cleaned", "cleaned.tsv")) == 6
    assert parse_cells(Path("cleaned.tsv").read_text())[1] == ["g0", "2000", "2000", "2000"]


def test_names_with_special_characters_round_trip():
    names = ['5" end', "tab\there", "two\nlines", "Ünï", "=1+1"]
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    counts = write_file("counts.csv", format_table([["id", *quoted], *([name, 1, 2, 3, 4, 5] for name in quoted)], ","))
    rows = parse_cells(read_output(counts))
    assert rows[0][1:] == names == [row[0] for row in rows[1:]]
    assert {row["sample"] for row in parse_records(read_output(counts, "--format", "all"))} == set(names)


def test_log_reports_flags_explained_by_library_size():
    rows = [[*row[:-1], 8 * row[-1]] for row in draw_counts(1500, 10)]
    counts = write_matrix(rows)
    assert "No sample is suspect" in read_log(counts, *CLASSIC)
    assert "flags of 's9'" in read_log(counts, *CLASSIC)
    assert "explains" not in read_log(counts, *CLASSIC, "--normalize", "median-ratio")
