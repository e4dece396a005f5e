"""Tests how sample names are derived from per-sample files and matched to a sample sheet."""

import pytest
from harness import draw_counts, format_table, parse_cells, parse_records, read_output, run_expecting_error, write_file

ROWS = draw_counts(30, 4)
GROUPS = ["wt", "ko", "ko", "wt"]


def write_files(names, column_names=None):
    headers = [[("gene_id", column_name)] for column_name in column_names] if column_names else [[]] * len(names)
    return [
        write_file(name, format_table([*header, *((f"g{i}", row[j]) for i, row in enumerate(ROWS))]))
        for j, (name, header) in enumerate(zip(names, headers, strict=True))
    ]


def write_sheet(names):
    return write_file(
        "sheet.tsv", format_table([("sample", "group"), *reversed(list(zip(names, GROUPS, strict=True)))])
    )


def read_groups(*arguments):
    return [row["group"] for row in parse_records(read_output("depth", *arguments))]


NAMES = ["S1", "S1_b", "S10", "S2"]


@pytest.mark.parametrize(
    "file_format, column_format, name_format",
    [
        ("{}.gene_counts.tsv", "{}", "{}"),
        ("run7_{}_salmon.tsv", "{}", "{}"),
        ("{}.txt", "count", "{}"),
        ("{}.txt", "bam/{}.bam", "{}"),
        ("lib{}.txt", "{}", "lib{}"),
    ],
)
def test_column_name_contained_in_file_name_is_sample_name(file_format, column_format, name_format):
    paths = write_files([file_format.format(name) for name in NAMES], [column_format.format(name) for name in NAMES])
    assert parse_cells(read_output("matrix", *paths))[0][1:] == [name_format.format(name) for name in NAMES]
    assert read_groups(*paths, "--samples", write_sheet(NAMES)) == GROUPS


@pytest.mark.parametrize("sheet_format", ["{}", "{}.trimmed", "{}.trimmed.gene"])
def test_sheet_name_may_be_prefix_of_file_name(sheet_format):
    names = ["A1", "A10", "B_1", "B_2"]
    paths = write_files([f"{name}.trimmed.gene_counts.tsv" for name in names])
    assert read_groups(*paths, "--samples", write_sheet([sheet_format.format(name) for name in names])) == GROUPS


def test_geo_files_and_columns_match_series_matrix():
    accessions = ["GSM100", "GSM1001", "GSM102", "GSM103"]
    series = [
        ("!Sample_title", *(f"Liver, mouse {j}" for j in range(4))),
        ("!Sample_geo_accession", *reversed(accessions)),
        ("!Sample_characteristics_ch1", *(f"genotype: {group}" for group in "aabb")),
    ]
    sheet = write_file("series_matrix.txt", format_table(series))
    paths = write_files([f"{accession}_S{j}.counts.txt" for j, accession in enumerate(accessions)])
    assert read_groups(*paths, "--samples", sheet) == list("bbaa")
    assert read_groups(*paths, "--samples", sheet, "--exclude", "GSM100") == list("baa")
    read_output("matrix", *paths, "-o", "merged.tsv")
    assert read_groups("merged.tsv", "--samples", sheet) == list("bbaa")


def test_only_common_suffix_is_stripped():
    names = ["WT_1", "WT_1_treated", "WT_2", "WT_2_treated"]
    paths = write_files([f"{name}_trimmed.txt" for name in names])
    assert read_groups(*paths, "--samples", write_sheet(names)) == GROUPS
    sheet = write_file(
        "sheet.tsv", format_table([("sample", "group"), ("WT_1", "a"), ("WT_2", "a"), ("WT_2_treated", "b")])
    )
    assert "Only in the sheet: 'WT_1'" in run_expecting_error(*paths[1:], "--samples", sheet)
    assert "no such column" in run_expecting_error(*paths[1:], "--exclude", "WT_1")


def test_exact_name_match_takes_precedence_over_prefix_match():
    lanes = ["A_1", "A_2_1", "B_1", "C_1"]
    sheet = write_file(
        "sheet.tsv", format_table([("sample", "run", "group"), *((lane[0], lane, lane[0]) for lane in lanes)])
    )
    assert read_groups(*write_files([f"{lane}.txt" for lane in lanes]), "--samples", sheet) == list("AABC")
