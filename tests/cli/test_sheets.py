"""Tests the parsing of common sample sheet layouts."""

import unicodedata

import openpyxl
import pytest
from harness import (
    draw_counts,
    format_table,
    parse_records,
    read_log,
    read_output,
    run_expecting_error,
    run_iloo,
    run_rscript,
    write_file,
)

NAMES = [f"s{j}" for j in range(6)]
GROUPS = ["wild type"] * 3 + ["knock out"] * 3
PAIRS = list(zip(NAMES, GROUPS, strict=True))
ROWS = draw_counts(60, 6)


def make_matrix(names=NAMES):
    return [["gene", *names], *([f"g{i}", *row] for i, row in enumerate(ROWS))]


def write_study(sheet, names=NAMES, encoding="utf-8"):
    return (
        "depth",
        write_file("counts.tsv", format_table(make_matrix(names)).encode(encoding)),
        "--samples",
        write_file("sheet", sheet),
    )


def read_groups(*arguments):
    return [row["group"] for row in parse_records(read_output(*arguments))]


def make_geo_row(field, cells):
    return [f"!Sample_{field}", *(f'"{cell}"' for cell in cells)]


LAYOUTS = {
    "blanks in cells": format_table(
        [("the id", "cell line", "group"), *((s, "Hep G2 " * len(g), g) for s, g in PAIRS)], ","
    ),
    "semicolons in cells": format_table([("id", "group", "tags;more"), *((s, g, "a;b") for s, g in PAIRS)], ","),
    "one candidate column": format_table(
        [("id", "genotype", "rin", "replicate"), *((s, g, s[1], int(s[1]) % 3) for s, g in PAIRS)]
    ),
    "two equivalent columns": format_table([("id", "genotype", "code"), *((s, g, g[0]) for s, g in PAIRS)]),
    "R's header": format_table([("genotype", "site"), *((s, g, "x") for s, g in PAIRS)]),
    "R's header with one column": format_table([("genotype",), *PAIRS]),
    "R's row numbers": format_table([("sample", "genotype"), *((j + 1, *pair) for j, pair in enumerate(PAIRS))]),
    "names last, with no heading": format_table([("site", "group", ""), *(("x", g, s) for s, g in PAIRS)], ","),
    "blanks in quotes": format_table(
        [("id", "group"), *((f'" {s}"', f'"{g}{" " * int(s[1])}"') for s, g in PAIRS)], ","
    ),
    "no header": format_table(PAIRS, ","),
    "no header, and other samples first": format_table([("s9", "wild type"), *PAIRS], ","),
    "other samples first": format_table([("My study",), ("mouse", "line"), ("s8", "het"), ("s9", "het"), *PAIRS], ","),
    "a header in a comment": format_table([("# made in 2020",), ("#mouse", "line"), *PAIRS]),
    "Illumina's sections": format_table(
        [("[Header]",), ("Date", "today"), ("[Data]",), ("Sample_ID", "line"), *PAIRS], ","
    ),
    "transposed": format_table([("Design", *NAMES), ("Genotype", *GROUPS), ("Site", *"xxxxxx")], ","),
    "transposed, under a title": format_table([("Table 1",), (), ("", *NAMES), ("age", *"112233"), ("group", *GROUPS)]),
    "transposed, with no headings": format_table([NAMES, GROUPS], ","),
    "a no-break space": format_table([("id", "group"), ("s0", "wild type\xa0"), *PAIRS[1:]]),
    "transposed, from R": format_table([NAMES, ("genotype", *GROUPS)]),
    "transposed, with the names last": format_table([("group", *GROUPS), ("sample", *NAMES)]),
    "GEO's series matrix": format_table(
        [
            ("!Series_title", '"Mice"'),
            make_geo_row("title", NAMES),
            make_geo_row("geo_accession", (f"GSM{j}" for j in range(6))),
            make_geo_row("characteristics_ch1", ["tissue: liver", *(f"genotype: {g}" for g in GROUPS[1:])]),
            make_geo_row("characteristics_ch1", ["genotype: wild type", *["tissue: liver"] * 5]),
            ("!series_matrix_table_begin",),
            ("!series_matrix_table_end",),
        ]
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_equivalent_layouts_give_same_groups(name):
    assert read_groups(*write_study(LAYOUTS[name])) == GROUPS


def test_inferred_group_column_is_logged():
    assert "groups are in column 'genotype'" in read_log(*write_study(LAYOUTS["one candidate column"]))


def test_ambiguous_group_columns_are_suggested_with_shell_quoting():
    sheet = format_table([("cell line, old", "batch", "rin"), *((s, g, int(s[1]) % 2, s[1]) for s, g in PAIRS)])
    result = run_iloo(*write_study(sheet))
    suggestions = [
        line.split(maxsplit=1)[1].partition(" #")[0].strip() for line in result.stderr.decode().splitlines()[1:]
    ]
    assert (result.returncode, suggestions) == (1, ["'\"cell line, old\"'", "batch"])
    assert read_groups(*write_study(sheet), "--group", suggestions[0][1:-1]) == GROUPS
    assert "columns are '', 'cell line, old', 'batch'" in run_expecting_error(*write_study(sheet), "--group", "diet")


def test_sheet_without_groups_requires_subset():
    sheet = format_table([("sample", "reads"), *((s, f"{s}.fastq.gz") for s in NAMES)])
    assert "none of 'sample', 'reads'" in run_expecting_error(*write_study(sheet))
    assert read_groups(*write_study("s1\ns2\ns4\n"), "--subset") == ["all"] * 3
    assert "--sum-by names 'library'" in run_expecting_error(*write_study(sheet), "--sum-by", "library")
    assert "a matrix of numbers" in run_expecting_error(*write_study(format_table(make_matrix())))


def test_matches_names_changed_by_r_make_names():
    names = ["1A", "wt-1", "ko 2 (old)", "_x", ".5h", "TRUE"]
    r_names = run_rscript("-e", "cat(make.names(commandArgs(TRUE)))", *names).split()
    for sheet_names, matrix_names in ((names, r_names), (r_names, names)):
        arguments = write_study(
            format_table([("sample", "group"), *zip(sheet_names, GROUPS, strict=True)]), matrix_names
        )
        assert read_groups(*arguments) == GROUPS and "6 names that R has changed" in read_log(*arguments)


def test_make_names_collisions_are_not_resolved_by_guessing():
    sheet = format_table([("sample", "group"), ("CD4+", "a"), ("CD4-", "b"), *PAIRS[2:]])
    assert "R gives 'CD4+' and 'CD4-' the same name" in run_expecting_error(
        *write_study(sheet, ["CD4.", "CD4..1", *NAMES[2:]])
    )
    sheet = format_table([("sample", "group"), ("a-1", "x"), ("a.1", "y"), *PAIRS[1:]])
    assert read_groups(*write_study(sheet, ["a.1", *NAMES[1:]]))[0] == "y"


@pytest.mark.parametrize(
    "sheet_name, encoding",
    [
        ("Müller".encode("latin-1"), "utf-8"),
        ("Müller".encode(), "mac-roman"),
        (unicodedata.normalize("NFD", "Müller").encode(), "utf-8"),
        ("Müller".encode().decode("latin-1").encode(), "utf-8"),
    ],
)
def test_encoding_mismatch_in_name_is_reported(sheet_name, encoding):
    sheet = format_table([("sample", "group"), *PAIRS]).encode().replace(b"s0", sheet_name)
    assert "two text encodings" in run_iloo(*write_study(sheet, ["Müller", *NAMES[1:]], encoding)).stderr.decode()


def test_different_character_is_not_reported_as_encoding_mismatch():
    sheet = format_table([("sample", "group"), *PAIRS]).replace("s0", "IFNα")
    assert "Use identical names" in run_expecting_error(*write_study(sheet, ["IFNβ", *NAMES[1:]]))


@pytest.mark.parametrize("mistyped_label, expected_message", [("né.", "a final point"), ("ne\u0301", "text encoding")])
def test_near_duplicate_group_label_is_rejected(mistyped_label, expected_message):
    assert expected_message in run_expecting_error(
        *write_study(format_table([("sample", "group"), ("s0", mistyped_label), *((s, "né") for s in NAMES[1:])]))
    )


def test_footer_note_is_not_read_as_sample():
    assert (
        read_groups(*write_study(format_table([("sample", "group"), *PAIRS[1:], ("One failed",)])), "--subset")
        == GROUPS[1:]
    )


def test_sheet_without_matching_samples_is_rejected():
    assert "no cell of the sheet names" in run_expecting_error(
        *write_study(LAYOUTS["transposed"].upper()), "--group", "Genotype"
    )


@pytest.mark.parametrize("column_name, names", [("", "1 2 3 4 5 6"), ("", "0 1 2 3 4 5"), ("replicate", "1 2 3 4 5 6")])
def test_row_numbers_do_not_replace_mismatched_names(column_name, names):
    rows = zip(names.split(), ["04", "05", "06", "01", "02", "03"], GROUPS, strict=True)
    assert "do not match" in run_expecting_error(
        *write_study(format_table([(column_name, "sample", "group"), *rows], ","), "123456")
    )


def test_row_numbers_are_used_as_names_only_as_fallback():
    rows = list(zip("123456", ["X4", "X5", "X6", "X1", "X2", "X3"], GROUPS, strict=True))
    assert read_groups(*write_study(format_table([("", "mouse", "group"), *rows], ","), "123456")) == GROUPS[::-1]
    assert (
        read_groups(*write_study(format_table([("", "group"), *(row[::2] for row in rows)], ","), "123456")) == GROUPS
    )


@pytest.mark.parametrize("cells", ["wt wt wt ko ko -", "wt - - ko - -", "- - - drug drug drug"])
def test_column_with_missing_values_remains_group_candidate(cells):
    rows = zip(NAMES, cells.replace("-", "").split(" "), "MFMFMF", strict=True)
    assert (
        b"--group genotype" in run_iloo(*write_study(format_table([("sample", "genotype", "sex"), *rows], ","))).stderr
    )


@pytest.mark.parametrize("missing_marker", ["", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "#REF!"])
def test_missing_markers_apply_to_groups_covariates_sums_and_counts(missing_marker):
    sheet = format_table(
        [("sample", "group", "batch"), *((s, missing_marker if s < "s2" else g, "xy"[s > "s3"]) for s, g in PAIRS)]
    )
    assert "no group" in run_expecting_error(*write_study(sheet))
    assert read_groups(*write_study(sheet), "--subset") == GROUPS[2:]
    arguments = (*write_study(sheet)[1:], "--group", "batch")
    assert "missing for some samples" in read_log(*arguments, "--covariates", "group")
    assert read_output("matrix", *arguments, "--sum-by", "group,batch").startswith("gene\ts0\ts1\twild type:x\t")
    assert read_output("matrix", stdin=f"gene\ta\tb\ng1\t{missing_marker}\t1\ng2\t2\t3\n".encode()).split()[4] == "NA"


@pytest.mark.parametrize("label", ["null", "NULL", "Na", "None"])
def test_null_like_label_is_valid_group(label):
    sheet = format_table([("sample", "group"), *((s, label if s < "s3" else g) for s, g in PAIRS)])
    assert read_groups(*write_study(sheet)) == [label] * 3 + GROUPS[3:]


@pytest.mark.parametrize(
    "groups, conditions, options, expected",
    [
        ("aaabbb", "xxxyyy", (), "aaabbb"),
        ("aaabbb", [""] * 6, (), "aaabbb"),
        (["NA"] * 6, "xxxyyy", (), "xxxyyy"),
        ("aaabbb", "xyxyxy", ("--covariates", "condition"), "aaabbb"),
        ("aaabbb", "xyxyxy", ("--covariates", "group"), "xyxyxy"),
    ],
)
def test_unambiguous_group_or_condition_column_is_selected(groups, conditions, options, expected):
    sheet = format_table([("sample", "condition", "group"), *zip(NAMES, conditions, groups, strict=True)])
    summary = read_output(*write_study(sheet)[1:], *options, "-o", "flags.tsv", "--sample-summary", "-")
    assert [row["group"] for row in parse_records(summary)] == list(expected)


def test_matched_samples_output_follows_matrix_order():
    sheet = format_table(
        [("age", "sample", "group"), *reversed([("n/a" if s == "s1" else s[1], s, g) for s, g in PAIRS])]
    )
    names = [f"bam/{name}.sorted.bam" for name in NAMES]
    expected = [(name, "NA" if j == 1 else j, GROUPS[j]) for j, name in enumerate(names) if j != 4]
    for command in ["matrix"], []:
        actual = read_output(
            *command, *write_study(sheet, names)[1:], "--exclude", "s4", "-o", "out.tsv", "--matched-samples", "-"
        )
        assert actual == format_table([("sample", "age", "group"), *expected])


def test_duplicate_column_name_is_rejected():
    assert "two columns" in run_expecting_error(
        *write_study(format_table([("sample", "group", "group"), *((*pair, "a") for pair in PAIRS)]))
    )


def test_combined_group_labels_are_unique():
    sheet = format_table(
        [("sample", "x", "y"), *((s, "a:b", "c") for s in NAMES[:3]), *((s, "a", "b:c") for s in NAMES[3:])]
    )
    assert read_groups(*write_study(sheet), "--group", "x,y") == ['"a:b":c'] * 3 + ['a:"b:c"'] * 3


@pytest.mark.parametrize("name", ["GC", "Length", "key"])
def test_column_listed_in_sheet_is_always_sample(name):
    rows = [["gene", name, *NAMES[1:]], *([f"g{i}", 40 + i % 3, *row[1:]] for i, row in enumerate(ROWS))]
    sheet = write_file("sheet.tsv", format_table([("id", "line"), (name, GROUPS[0]), *PAIRS[1:]]))
    assert read_output("matrix", write_file("counts.tsv", format_table(rows)), "--samples", sheet) == format_table(rows)


def test_sample_sheet_is_selected_among_worksheets():
    workbook = openpyxl.Workbook()
    quality = [("sample", "rin"), *((s, 8.5) for s in NAMES)]
    for title, rows in {"counts": make_matrix(), "QC": quality, "design": [("sample", "group"), *PAIRS]}.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save("study.xlsx")
    assert read_groups("depth", "study.xlsx", "--samples", "study.xlsx") == GROUPS
    workbook.copy_worksheet(sheet).title = "old"
    workbook.save("study.xlsx")
    assert "'study.xlsx#design', 'study.xlsx#old'" in run_expecting_error("study.xlsx", "--samples", "study.xlsx")
    assert read_groups("depth", "study.xlsx", "--samples", "study.xlsx#old") == GROUPS
