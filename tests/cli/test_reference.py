"""Tests `iloo learn`, `--reference`, and the name, z_score and rank columns."""

import gzip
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
    format_table,
    parse_cells,
    parse_records,
    read_log,
    read_output,
    run_expecting_error,
    run_rscript,
    write_file,
)

REFERENCE = ("--reference", "cohort.iloo")
ALL_COUNTS_OPTIONS = (*REFERENCE, "--format", "all")


def write_counts(name, rows, columns, id_format="ENSG{:011d}.3", has_names=True):
    header = ["gene_id", *["gene_name"] * has_names, *(f"person_{j}" for j in columns)]
    return write_file(
        name,
        format_table(
            [header, *([id_format.format(i), *[f"Gene{i}"] * has_names, *(row[j] for j in columns)] for i, row in rows)]
        ),
    )


@pytest.fixture
def rows():
    """Writes cohort.iloo and returns (index, row) pairs. Columns 0 to 2 are patients; Gene0 is 30-fold low in 0."""
    rows = draw_counts(600, 33, log_mean=5, dispersion=0.02)
    rows[0] = [count // 30 if j == 0 else count for j, count in enumerate(max(rows, key=sum))]
    rows = list(enumerate(rows))
    read_output("learn", write_counts("cohort.tsv", rows, range(3, 33)), "-o", "cohort.iloo")
    Path("cohort.tsv").unlink()
    return rows


def parse_statistics(text, sample="person_0"):
    return {
        row["name"]: (row["p_value"], row["q_value"], row["rank"])
        for row in parse_records(text)
        if row["sample"] == sample
    }


def test_single_sample_supports_every_output(rows):
    patient = write_counts("patient.tsv", rows, [0], has_names=False)
    files = {name: name for name in ("sample-summary", "feature-summary", "cleaned", "weights", "report", "multiqc")}
    (call,) = parse_records(
        read_output(
            patient, *REFERENCE, "--format", "outliers", *(f"--{option}={name}" for option, name in files.items())
        )
    )
    assert (call["feature"], call["name"], call["direction"], call["rank"]) == (
        "ENSG00000000000.3",
        "Gene0",
        "low",
        "1",
    )
    assert int(parse_records(Path("cleaned"))[0]["person_0"]) == pytest.approx(30 * rows[0][1][0], rel=0.4)
    assert float(parse_records(Path("weights"))[0]["person_0"]) < 0.01
    assert parse_records(Path("sample-summary"))[0]["verdict"] == "ok"
    assert "cohort of 30 samples" in Path("report").read_text()
    assert "600 of 600 features match" in read_log(patient, *REFERENCE)
    assert "`iloo learn`" in run_expecting_error(patient) and "--reference" in run_expecting_error(patient, *CLASSIC)


def test_result_is_independent_of_other_samples_order_id_version_and_threads(rows):
    expected = parse_statistics(read_output(write_counts("new.tsv", rows, [0]), *ALL_COUNTS_OPTIONS))
    shuffled = random.Random(1).sample(rows, len(rows))
    for id_format in "ENSG{:011d}", "ENSG{:011d}.12":
        batch = write_counts("new.tsv", shuffled, [2, 0, 1], id_format)
        assert parse_statistics(read_output(batch, *ALL_COUNTS_OPTIONS, "--threads", 3)) == expected


def test_feature_list_by_name_or_id_limits_fdr_correction(rows):
    patient = write_counts("patient.tsv", rows, [0], has_names=False)
    all_statistics = parse_statistics(read_output(patient, *ALL_COUNTS_OPTIONS))
    panel = parse_statistics(
        read_output(patient, *ALL_COUNTS_OPTIONS, "--features", write_file("panel", "GENE0\nGene7\nENSG00000000009\n"))
    )
    assert {name: p for name, (p, _, _) in panel.items()} == {
        name: all_statistics[name][0] for name in ("Gene0", "Gene7", "Gene9")
    }
    assert float(panel["Gene0"][1]) == pytest.approx(3 * float(panel["Gene0"][0]), rel=1e-4)
    assert sorted(rank for _, _, rank in panel.values()) == ["1", "2", "3"]


def test_q_values_match_benjamini_hochberg(rows):
    result_rows = parse_records(read_output(write_counts("patients.tsv", rows, [0, 1, 2]), *ALL_COUNTS_OPTIONS))
    for sample in "person_0", "person_1", "person_2":
        tests = sorted((float(row["p_value"]), float(row["q_value"])) for row in result_rows if row["sample"] == sample)
        adjusted_p_values = [p * len(tests) / rank for rank, (p, _) in enumerate(tests, 1) if p < math.exp(-4)]
        assert len(adjusted_p_values) > 3
        for i in range(len(adjusted_p_values)):
            assert tests[i][1] == pytest.approx(min(1, *adjusted_p_values[i:]), rel=1e-4)


def test_unmatched_features_are_reported(rows):
    message = run_expecting_error(write_counts("new.tsv", rows, [0], "NM_{}"), *REFERENCE)
    assert "'ENSG00000000000.3'" in message and "'NM_0'" in message
    assert "--features" in run_expecting_error(write_counts("new.tsv", rows[:50], [0]), *REFERENCE)
    patient = write_counts("new.tsv", [*rows[:400], rows[5], (9999, [70])], [0])
    text = read_log(patient, *REFERENCE)
    assert "399 of 402 features match" in text and "repeated" in text and "only 6" in text
    assert [
        row["name"] for row in parse_records(read_output(patient, *ALL_COUNTS_OPTIONS)) if row["p_value"] == "NA"
    ] == [
        "Gene5",
        "Gene5",
        "Gene9999",
    ]


def test_out_of_distribution_sample_gives_one_finding_and_no_calls(rows):
    unrelated_rows = list(enumerate(draw_counts(600, 1, seed=9, log_mean=5)))
    unrelated_sample = write_counts("new.tsv", unrelated_rows, [0])
    assert "'person_0' is atypical: it lies far from the cohort" in read_log(unrelated_sample, *REFERENCE)
    result_rows = parse_records(read_output(unrelated_sample, *ALL_COUNTS_OPTIONS))
    assert {(row["outlier"], row["q_value"]) for row in result_rows} == {("0", "NA")}
    assert any(row["rank"] == "1" for row in result_rows)


def test_reference_file_is_deterministic_and_validated(rows):
    patient, reference_bytes = write_counts("patient.tsv", rows, [0]), Path("cohort.iloo").read_bytes()
    assert b"person" not in reference_bytes
    expected = read_output(patient, *ALL_COUNTS_OPTIONS)
    assert (
        read_output(
            patient, "--reference", write_file("z.iloo.gz", gzip.compress(reference_bytes)), *ALL_COUNTS_OPTIONS[2:]
        )
        == expected
    )
    assert read_output(patient, "--reference", "-", *ALL_COUNTS_OPTIONS[2:], stdin=reference_bytes) == expected
    read_output("learn", write_counts("cohort.tsv", rows, range(3, 33)), "--threads", 5, "-o", "again.iloo")
    assert Path("again.iloo").read_bytes() == reference_bytes
    assert "damaged or incomplete" in run_expecting_error(
        patient, "--reference", write_file("cut", reference_bytes[:-9])
    )
    assert "not a reference" in run_expecting_error(patient, "--reference", patient)
    assert "install a newer one" in run_expecting_error(
        patient, "--reference", write_file("new", reference_bytes[:16] + b"\x02" + reference_bytes[17:])
    )
    assert "give it with --reference" in run_expecting_error("cohort.iloo")
    assert "also an input" in run_expecting_error(patient, *REFERENCE, "-o", "cohort.iloo")


def test_reads_reference_version_1():
    # The file was fitted to the first 170 features of the example, which contain one injected outlier.
    result_rows = parse_records(
        read_output(COUNTS, "--reference", ROOT / "tests/stored/cohort_1.iloo", "--format", "outliers")
    )
    (injected,) = (row for row in parse_records(ROOT / "data/planted.tsv") if row["feature"] == "SIM00160")
    assert [(row["sample"], row["direction"], row["rank"]) for row in result_rows if row["feature"] == "SIM00160"] == [
        (injected["sample"], "high", "1")
    ]


def test_learn_excludes_suspects_and_rejects_insufficient_data():
    assert "left 3 suspect samples out of the reference" in read_log("learn", *EXAMPLE, "-o", "cohort.iloo")
    small_cohort = list(enumerate(draw_counts(100, 6)))
    assert "needs 5 samples" in run_expecting_error(
        "learn", write_counts("few.tsv", small_cohort, range(4)), "-o", "new.iloo"
    )
    assert "needs 20 features" in run_expecting_error(
        "learn", write_counts("few.tsv", small_cohort[:10], range(6)), "-o", "new.iloo"
    )
    run_expecting_error("learn", COUNTS, status=2)


@pytest.mark.parametrize("option", ["--method classic", "--depth 5000", "--normalize tmm", "--no-factors"])
def test_options_incompatible_with_reference_are_rejected(option):
    assert "--reference" in run_expecting_error(COUNTS, *REFERENCE, *option.split(), status=2)


def test_reports_name_z_score_and_rank_without_reference():
    text = read_output(*EXAMPLE, "--format", "all")
    assert parse_cells(text)[0][-3:] == ["name", "z_score", "rank"]
    sample_rows = [row for row in parse_records(text) if row["sample"] == "control_1"]
    assert [row["name"] for row in sample_rows] == [row["gene_name"] for row in parse_records(COUNTS)]
    sample_rows = sorted((row for row in sample_rows if row["rank"] != "NA"), key=lambda row: int(row["rank"]))
    p_values = [float(row["p_value"]) for row in sample_rows]
    assert p_values == sorted(p_values) and [row["rank"] for row in sample_rows[:3]] == ["1", "2", "3"]
    for row, p in zip(sample_rows, p_values, strict=True):
        z = math.copysign(statistics.NormalDist().inv_cdf(p / 2), 1 if row["direction"] == "high" else -1)
        assert float(row["z_score"]) == pytest.approx(z, abs=1e-4)
    assert parse_records(read_output(*EXAMPLE, "--format", "outliers")) == [
        row for row in parse_records(text) if row["outlier"] == "1"
    ]
    assert parse_cells(read_output(*EXAMPLE, *CLASSIC, "--format", "outliers"))[0][-1] == "name"


def test_z_score_is_accurate_when_p_value_underflows_double():
    rows = list(enumerate(draw_counts(60, 400, log_mean=8, dispersion=0.001)))
    rows[0][1][0] *= 10_000
    (row,) = (
        row
        for row in parse_records(read_output(write_counts("c.tsv", rows, range(400)), "--format", "outliers"))
        if row["name"] == "Gene0"
    )
    mantissa, exponent = row["p_value"].split("e")
    assert int(exponent) < -320
    z = run_rscript("-e", f"cat(-qnorm(log({mantissa} / 2) + {exponent} * log(10), log.p = TRUE))")
    assert float(row["z_score"]) == pytest.approx(float(z), rel=1e-4)
