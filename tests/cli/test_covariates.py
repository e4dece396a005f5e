"""Tests --covariates with categorical, paired, numeric and uninformative columns."""

import math
import random

import pytest
from harness import (
    CLASSIC,
    draw_counts,
    find_calls,
    format_table,
    read_log,
    read_output,
    run_expecting_error,
    write_file,
    write_matrix,
)

SAMPLE_COUNT = 24
AGES = [20 + (j * 37) % 61 + 0.5 for j in range(SAMPLE_COUNT)]
COLUMNS = {
    "sample": [f"s{j}" for j in range(SAMPLE_COUNT)],
    "group": ["ab"[j % 2] for j in range(SAMPLE_COUNT)],
    "age": AGES,
    "batch": [(4, 7, 6)[j // 8] for j in range(SAMPLE_COUNT)],
    "donor": [f"d{j // 2}" for j in range(SAMPLE_COUNT)],
}
# Each effect applies to only 6 features, too few for the latent factors to capture it.
EFFECTS = {
    "age": lambda i, j: (AGES[j] - 50) / 15,
    "batch": lambda i, j: (0, 3, 0.5)[j // 8],
    "donor": lambda i, j: random.Random(i * 100 + j // 2).gauss(0, 1.5),
}


def write_study(covariate, **columns):
    rows = draw_counts(1500, SAMPLE_COUNT, log_mean=7, dispersion=0.02)
    for i, row in enumerate(rows[:6]):
        row[:] = [
            round(count * math.exp(EFFECTS[covariate](i, j)) * (6 if j == i else 1)) for j, count in enumerate(row)
        ]
    sheet = COLUMNS | columns
    return (
        write_matrix(rows),
        "--samples",
        write_file("sheet.tsv", format_table([sheet, *zip(*sheet.values(), strict=True)])),
    )


@pytest.mark.parametrize("covariate", EFFECTS)
def test_covariate_unmasks_outliers(covariate):
    arguments = (*write_study(covariate), "--no-factors")
    injected = {(f"g{i}", f"s{i}") for i in range(6)}
    actual_calls = find_calls(*arguments, "--covariates", covariate)
    assert (
        len({feature for feature, _ in actual_calls} & {feature for feature, _ in injected}) >= 5
        and len(actual_calls) <= 7
    )
    assert len(find_calls(*arguments) & injected) <= 2
    assert len(actual_calls & injected) >= (3 if covariate == "donor" else 5)


def test_covariates_ignore_case_repetition_and_decimal_separator():
    expected = read_output(*write_study("age"), "--covariates", "age,donor", "--format", "all")
    ages = [str(age).replace(".", ",") for age in AGES]
    donors = [donor.upper() if j % 2 else donor for j, donor in enumerate(COLUMNS["donor"])]
    assert (
        read_output(*write_study("age", age=ages, donor=donors), "--covariates", "Age, donor,age", "--format", "all")
        == expected
    )


@pytest.mark.parametrize(
    "values, expected_message",
    [(["x"] * SAMPLE_COUNT, "fewer than two"), (["NA"] * SAMPLE_COUNT, "fewer than two"),
     (["x", "y"] * 12, "confounded"), (COLUMNS["sample"], "no two samples")],
)  # fmt: skip
def test_uninformative_covariate_is_dropped_with_warning(values, expected_message):
    arguments = (*write_study("age", extra=values), "--format", "all")
    warning = read_log(*arguments, "--covariates", "extra", "-q")
    assert "'extra'" in warning and expected_message in warning
    assert read_output(*arguments, "--covariates", "extra") == read_output(*arguments)


def test_log_reports_design():
    counts, *sheet = write_study("age", extra=["x"] * SAMPLE_COUNT)
    text = read_log(counts, *sheet, "--covariates", "donor,extra,age")
    assert "covariates in the model: 'donor', 'age'\n" in text and "one group" not in text
    text = read_log(counts)
    assert "without --samples, all the samples are one group" in text and "covariates in" not in text


def test_covariate_with_missing_values_is_used():
    arguments = (
        *write_study("batch", batch=[*COLUMNS["batch"][:-2], "", "NA"]),
        "--no-factors",
        "--covariates",
        "batch",
    )
    assert "'batch': missing for some" in read_log(*arguments, "-q")
    actual_calls = find_calls(*arguments)
    assert len(actual_calls) >= 4 and not {sample for _, sample in actual_calls} & {"s22", "s23"}


def test_warns_about_text_in_numeric_covariate():
    assert "'age': missing" in read_log(*write_study("age", age=[">90", *AGES[1:]]), "--covariates", "age", "-q")


def test_covariates_do_not_require_groups():
    counts, *_ = write_study("age")
    sheet = write_file("ages.csv", format_table([("sample", "age"), *zip(COLUMNS["sample"], AGES, strict=True)], ","))
    assert len(find_calls(counts, "--samples", sheet, "--covariates", "age")) >= 5


def test_invalid_covariates_are_rejected():
    arguments = write_study("age")
    assert "'weight'" in run_expecting_error(*arguments, "--covariates", "weight")
    run_expecting_error(*arguments, *CLASSIC, "--covariates", "age", status=2)
    with open("sheet.tsv", "a") as sheet:
        sheet.write("s0\ta\t99\t4\td0\n")
    assert "line 26" in run_expecting_error(*arguments, "--covariates", "age")


def test_too_many_levels_are_rejected():
    sheet = format_table([("sample", "group", "batch"), *((f"s{j}", j // 2, j % 510) for j in range(1020))])
    arguments = write_matrix(draw_counts(60, 1020)), "--samples", write_file("sheet.tsv", sheet)
    assert "limit of 500" in run_expecting_error(*arguments, "--covariates", "batch")


def test_singleton_group_gets_warning_and_no_calls():
    counts, *arguments = write_study("age", group=["alone", *COLUMNS["group"][1:]])
    assert "sample 's0': no usable replicate" in read_log(counts, *arguments, "-q")
    assert "s0" not in {sample for _, sample in find_calls(counts, *arguments, "--covariates", "age")}
