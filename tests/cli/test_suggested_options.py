"""Tests that an option suggested in a message is accepted when it is appended to the same command."""

import itertools
import random
import re
import shlex

import pytest
from harness import (
    CLASSIC,
    draw_counts,
    draw_poisson,
    format_table,
    parse_cells,
    parse_records,
    read_log,
    read_output,
    run_iloo,
    write_file,
    write_matrix,
)

STUDY = ("counts.tsv", "--samples", "sheet.tsv")


def parse_suggestions(text, option):
    """Returns the arguments of each suggestion in `text`, from `option` to the end of the line or to a comment."""
    suggestions = re.findall(
        rf"(?:: |with |^  )({option} (?!and a column|would).*?)(?:, or leave it out.*| +#.*)?$", text, re.M
    )
    return [shlex.split(suggestion) for suggestion in suggestions]


def write_lanes(**factors):
    """Writes two lanes for each combination of the factors' levels. Returns the counts of the combinations."""
    libraries = list(itertools.product(*factors.values()))
    rng = random.Random(1)
    rows = [
        [draw_poisson(rng, count) for count in row for _ in range(2)]
        for row in draw_counts(1500, len(libraries), log_mean=5)
    ]
    write_matrix(rows)
    lanes = [(f"s{j}", *libraries[j // 2], f"F{j % 2}") for j in range(2 * len(libraries))]
    write_file("sheet.tsv", format_table([("sample", *factors, "flowcell"), *lanes]))
    return [[row[j] + row[j + 1] for j in range(0, len(row), 2)] for row in rows]


def test_sum_by_combines_multiple_columns():
    sums = write_lanes(patient="pqr", condition=["on", "off"])
    header, *rows = parse_cells(read_output("matrix", *STUDY, "--sum-by", "patient,condition", "--exclude", "r:off"))
    assert header[1:] == ["p:on", "p:off", "q:on", "q:off", "r:on"]
    assert [list(map(int, row[1:])) for row in rows] == [row[:5] for row in sums]


@pytest.mark.parametrize(
    "factors, options",
    [
        ({"patient": "pqr", "condition": "xy"}, ()),
        ({"patient": "pqr", "condition": "xy"}, CLASSIC),
        ({"patient": "pqr", "condition": "xy"}, ("--covariates", "patient")),
        ({"patient, id": "pq", "condition": "xy", "time": "12"}, ()),
    ],
)
def test_suggested_sum_by_merges_exactly_the_lanes(factors, options):
    sums = write_lanes(**factors)
    (suggestion,) = parse_suggestions(read_log(*STUDY, *options), "--sum-by")
    rows = parse_cells(read_output(*STUDY, *options, *suggestion, "--format", "all"))[1:]
    assert [int(row[3]) for row in rows] == [count for row in sums for count in row]


def test_suggestion_states_when_it_replaces_an_option():
    write_lanes(patient="pqr", condition="xy")
    assert "--sum-by patient,condition in place of the present --sum-by" in read_log(*STUDY, "--sum-by", "sample")
    sum_arguments = (*STUDY, *CLASSIC, "--sum-by", "patient,condition")
    assert b"--method moderated" in run_iloo(*sum_arguments).stderr and read_output(
        *sum_arguments, "--method", "moderated"
    )


def test_sum_by_is_not_suggested_across_covariate_levels():
    write_lanes(patient="pqr", condition="xy")
    text = read_log(*STUDY, "--covariates", "flowcell")
    assert "technical replicates" in text and not parse_suggestions(text, "--sum-by")


def test_rejected_sum_by_suggests_valid_columns():
    write_lanes(patient="pqr", condition="xy")
    (suggestion,) = parse_suggestions(run_iloo(*STUDY, "--sum-by", "patient").stderr.decode(), "--sum-by")
    assert suggestion == ["--sum-by", "patient,condition"]
    assert len(parse_cells(read_output(*STUDY, "--sum-by", "patient", *suggestion))[0]) == 7


@pytest.mark.parametrize(
    "replicates, options, suggestion_count",
    [(5, (), 1), (5, CLASSIC, 1), (4, (*CLASSIC, "--min-samples", 4), 1), (3, (*CLASSIC, "--min-samples", 3), 0)],
)
def test_suggested_exclusion_leaves_enough_samples(replicates, options, suggestion_count):
    design = ("--groups", 2, "--replicates", replicates, "--features", 3000, "--dispersion", 0.03)
    read_output("simulate", *design, "--mishaps", "shallow", "--sheet", "sheet.tsv", "-o", "counts.tsv")
    text = read_log(*STUDY, *options)
    suggestions = parse_suggestions(text, "--exclude")
    assert len(suggestions) == suggestion_count and ("too few samples would then remain" in text) == (
        suggestion_count == 0
    )
    for suggestion in suggestions:
        assert len(parse_cells(read_output(*STUDY, *options, *suggestion))[0]) == 2 * replicates


@pytest.mark.parametrize("header_format", ["{}", "bam/{}.bam"])
def test_per_sample_file_can_be_excluded(header_format):
    paths = [write_file(f"{name}.txt", f"gene\t{header_format.format(name)}\ng1\t1\ng2\t2\n") for name in "abc"]
    for excluded, kept in ("a", ["b", "c"]), ("c", ["a", "b"]):
        assert parse_cells(read_output("matrix", *paths, "--exclude", excluded))[0][1:] == kept


@pytest.mark.parametrize(
    "columns, group_sizes",
    [
        ({"group": "aaabbb", "condition": "xyxyxy"}, [6, 6]),
        ({"Condition": "xxyyzz", "GROUP": "aaabbb"}, [6, 6]),
        ({"group": "aaaaaa", "condition": "xxxyyy"}, [6, 6]),
        ({"genotype": ["wt", "wt", "ko", "ko", "N/A", ""], "sex": "mfmfmf"}, [4, 6]),
    ],
)
def test_each_suggested_group_column_is_accepted(columns, group_sizes):
    write_matrix(draw_counts(50, 6))
    write_file(
        "sheet.tsv",
        format_table([("sample", *columns), *zip((f"s{j}" for j in range(6)), *columns.values(), strict=True)]),
    )
    result = run_iloo("depth", *STUDY)
    suggestions = parse_suggestions(result.stderr.decode(), "--group")
    assert (result.returncode, [suggestion[1] for suggestion in suggestions]) == (1, list(columns))
    for suggestion, cells, size in zip(suggestions, columns.values(), group_sizes, strict=True):
        assert [row["group"] for row in parse_records(read_output("depth", *STUDY, *suggestion))] == list(cells[:size])
