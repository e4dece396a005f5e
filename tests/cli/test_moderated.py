"""Tests the moderated method through the command line, on the example data, its options and edge cases."""

import math
import random
import statistics
from pathlib import Path

import pytest
from harness import (
    CLASSIC,
    COUNTS,
    EXAMPLE,
    ROOT,
    draw_counts,
    find_calls,
    parse_cells,
    parse_records,
    read_log,
    read_output,
    run_expecting_error,
    write_file,
    write_matrix,
)  # fmt: skip

INJECTED_OUTLIERS = {(row["feature"], row["sample"]) for row in parse_records(ROOT / "data/planted.tsv")}


@pytest.mark.parametrize("options", ["", "--no-factors", "--normalize none", "--normalize median-ratio"])
def test_detects_injected_outliers_in_example(options):
    actual_calls = find_calls(*EXAMPLE, *options.split())
    assert actual_calls >= INJECTED_OUTLIERS
    assert len({cell for cell in actual_calls - INJECTED_OUTLIERS if cell[1] != "treated_6"}) <= 6


def test_output_formats_are_consistent():
    rows = parse_records(read_output(*EXAMPLE, "--format", "all"))
    assert list(rows[0])[8:] == ["dispersion", "p_value", "q_value", "name", "z_score", "rank"]
    assert all((row["outlier"] == "1") == (float(row["q_value"]) <= 0.05) for row in rows)
    assert parse_records(read_output(*EXAMPLE, "--format", "outliers")) == [
        row for row in rows if row["outlier"] == "1"
    ]
    flags = parse_cells(read_output(*EXAMPLE, "--cleaned", "cleaned.tsv"))
    assert [flag for row in flags[1:] for flag in row[1:]] == [row["outlier"] for row in rows]
    cleaned = [int(count) for row in parse_cells(Path("cleaned.tsv").read_text())[1:] for count in row[1:]]
    assert cleaned == [round(float(row["expected" if row["outlier"] == "1" else "count"])) for row in rows]


def test_feature_list_preserves_p_values():
    all_rows = parse_records(read_output(*EXAMPLE, "--format", "all"))
    listed_rows = parse_records(
        read_output(*EXAMPLE, "--format", "all", "--features", write_file("list", "SIM00160\n"))
    )
    assert [row["p_value"] for row in listed_rows] == [
        row["p_value"] for row in all_rows if row["feature"] == "SIM00160"
    ]


def test_method_options_are_applied_and_validated():
    assert find_calls(*EXAMPLE, "--fdr", 1e-12) < find_calls(*EXAMPLE)
    assert read_log(*EXAMPLE).startswith("iloo: method: moderated")
    assert read_log(*EXAMPLE, "--depth", 1e6).startswith("iloo: method: classic")
    conflicting_options = (
        (*CLASSIC, "--fdr", 0.1),
        (*CLASSIC, "--no-factors"),
        ("--method", "moderated", "--depth", 1e6),
    )
    for options in *conflicting_options, ("--fdr", 0):
        run_expecting_error(COUNTS, *options, status=2)
    assert "only 2 samples" in run_expecting_error(write_matrix(draw_counts(50, 2)))


def map_counts(rows, transform):
    return [[transform(i, j, count) for j, count in enumerate(row)] for i, row in enumerate(rows)]


def make_edge_cases():
    rng = random.Random(1)
    baseline_rows = draw_counts(1500, 8)
    return {
        "50 features": draw_counts(50, 6),
        "50 dispersed features": draw_counts(50, 3, log_mean=7, dispersion=1.5),
        "120 dispersed features": draw_counts(120, 4, dispersion=3),
        "one feature": [[5, 9, 7]],
        "more samples than features": draw_counts(150, 400),
        "nearly as many samples as features": draw_counts(450, 200),
        "two identical samples": [[*row, row[0]] for row in baseline_rows],
        "every sample twice": [row[:4] * 2 for row in baseline_rows],
        "constant": [[3] * 4] * 600,
        "sparse": draw_counts(3000, 10, log_mean=-3, dispersion=1),
        "Poisson": draw_counts(2000, 8, dispersion=0),
        "Poisson and large": draw_counts(2000, 8, log_mean=14, dispersion=0),
        "counts of a billion": map_counts(
            draw_counts(1500, 6, log_mean=17), lambda i, j, count: min(count, 4_000_000_000)
        ),
        "a failed library": map_counts(
            baseline_rows, lambda i, j, count: sum(rng.random() < 0.003 for _ in range(count)) if j == 2 else count
        ),
        "a tenth missing": map_counts(baseline_rows, lambda i, j, count: "NA" if rng.random() < 0.1 else count),
        "a sample mostly missing": map_counts(baseline_rows, lambda i, j, count: "NA" if j == 2 and i % 10 else count),
    }


@pytest.fixture(scope="module")
def edge_cases():
    return make_edge_cases()


@pytest.mark.parametrize("name", make_edge_cases())
@pytest.mark.parametrize("options", [(), ("--no-factors",)])
def test_edge_case_without_outliers_gives_valid_statistics(edge_cases, name, options):
    counts = write_matrix(edge_cases[name])
    rows = parse_records(read_output(counts, *options, "--format", "all", "--sample-summary", "samples.tsv"))
    tested = [row for row in rows if row["p_value"] != "NA"]
    for row in tested:
        assert 0 < float(row["p_value"]) <= float(row["q_value"]) * 1.000001 <= 1.000001, row
        assert all(math.isfinite(float(row[key])) for key in ("expected", "log2_fold_change", "dispersion")), row
    low_depth_sample = "s2" if name == "a failed library" else None
    testable_rows = [row for row in rows if row["sample"] != low_depth_sample and row["count"] != "NA"]
    nonzero_features = {row["feature"] for row in testable_rows if row["count"] != "0"}
    assert tested == [row for row in testable_rows if row["feature"] in nonzero_features]
    assert all(
        float(row["noise"]) > 0 for row in parse_records(Path("samples.tsv")) if row["sample"] != low_depth_sample
    )
    assert sum(row["outlier"] == "1" for row in rows) <= 3


def test_warns_about_fallbacks_with_few_features():
    warnings = read_log(write_matrix(draw_counts(50, 6)), "-q")
    assert "a wide one" in warnings and "no correction" in warnings


@pytest.mark.parametrize(
    "make_extra_count, expected_message", [(lambda row: 0, "shallow"), (lambda row: row[1], "duplicate")]
)
def test_empty_or_duplicate_library_is_suspect_and_preserves_calls(make_extra_count, expected_message):
    rows = draw_counts(1500, 5, outlier_fraction=0.01)
    baseline_calls = find_calls(write_matrix(rows))
    counts = write_matrix([[*row, make_extra_count(row)] for row in rows])
    actual_calls = find_calls(counts, "--sample-summary", "samples.tsv")
    assert len(baseline_calls) > 50 and len({cell for cell in actual_calls if cell[1] != "s5"} ^ baseline_calls) <= 3
    assert [row["sample"] for row in parse_records(Path("samples.tsv")) if row["suspect"] == "1"] == ["s5"]
    assert "'s5'" in read_log(counts, "-q") and expected_message in read_log(counts, "-q")
    message = run_expecting_error(write_matrix([[*row[:2], make_extra_count(row)] for row in rows]))
    assert "sample 's2'" in message and expected_message in message


def test_technical_replicates_are_not_reported_as_duplicates():
    assert read_log(write_matrix(draw_counts(2000, 30, dispersion=0)), "-q") == ""


def test_duplicate_samples_do_not_mask_shared_outliers():
    rows = draw_counts(3000, 14, log_mean=6)
    rows = map_counts(rows, lambda i, j, count: count * 5 if i < 40 and j == 0 else count)
    actual_calls = find_calls(write_matrix([[*row, row[0]] for row in rows]))
    assert len(actual_calls & {(f"g{i}", sample) for i in range(40) for sample in ("s0", "s14")}) >= 70


def test_noisy_sample_is_suspect_and_adds_few_calls():
    rng = random.Random(2)
    rows = map_counts(
        draw_counts(2000, 9), lambda i, j, count: round(count * rng.lognormvariate(0, 1.2)) if j == 4 else count
    )
    assert len(find_calls(write_matrix(rows), "--sample-summary", "samples.tsv")) < 20
    samples = parse_records(Path("samples.tsv"))
    assert [row["sample"] for row in samples if row["suspect"] == "1"] == ["s4"]
    assert float(samples[4]["noise"]) > 8


def test_latent_factor_correction_unmasks_outliers():
    rng = random.Random(3)
    batch = [rng.gauss(0, 1) for _ in range(24)]
    loadings = [rng.gauss(0, 0.8) for _ in range(2000)]
    rows = draw_counts(2000, 24, log_mean=7, dispersion=0.02)
    rows = map_counts(
        rows, lambda i, j, count: round(count * math.exp(loadings[i] * batch[j]) * (3 if j == i < 24 else 1))
    )
    injected = {(f"g{i}", f"s{i}") for i in range(24)}
    counts = write_matrix(rows)
    assert len(find_calls(counts) & injected) >= 22
    assert len(find_calls(counts, "--no-factors") & injected) <= 10


def test_simulate_from_matrix_preserves_means_dispersions_and_library_sizes():
    source = draw_counts(2000, 6, log_mean=7, dispersion=0.2)
    text = read_output(
        "simulate", "--from", write_matrix(source), "--replicates", 12, "--outlier-share", 0, "--truth", "t"
    )
    rows = [list(map(int, row[1:])) for row in parse_cells(text)[1:]]
    library_sizes = [sum(column) for column in zip(*rows, strict=True)]
    assert library_sizes == pytest.approx([sum(column) for column in zip(*source, strict=True)] * 2, rel=0.15)
    normalized_rows = [[count / size for count, size in zip(row, library_sizes, strict=True)] for row in rows]
    dispersions = [statistics.variance(row) / statistics.mean(row) ** 2 for row in normalized_rows]
    assert statistics.mean(dispersions) == pytest.approx(0.2, rel=0.15)
