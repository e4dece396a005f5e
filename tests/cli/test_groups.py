"""Tests sample sheets, --features and --depth."""

import pytest
from harness import (
    CLASSIC,
    COUNTS,
    EXAMPLE,
    ROOT,
    draw_counts,
    find_calls,
    format_table,
    parse_cells,
    parse_records,
    read_log,
    read_output,
    run_expecting_error,
    write_file,
    write_matrix,
)

GROUP_BY_SAMPLE = {f"s{j}": "ab"[j % 2] for j in range(12)}
SHEET = format_table([("sample", "group"), *GROUP_BY_SAMPLE.items()], ",")
ROWS = draw_counts(600, 12, outlier_fraction=0.01)


@pytest.fixture
def counts():
    return write_matrix(ROWS)


def read_groups(counts, sheet, *options):
    rows = parse_records(read_output("depth", counts, "--samples", write_file("sheet", sheet), *options))
    return {row["sample"]: row["group"] for row in rows}


@pytest.mark.parametrize("normalize", ["none", "tmm", "median-ratio"])
def test_classic_tests_groups_independently_and_preserves_order(counts, normalize):
    options = (counts, *CLASSIC, "--normalize", normalize)
    per_group_rows = []
    for excluded_group in "ab":
        excluded = ",".join(sample for sample, group in GROUP_BY_SAMPLE.items() if group == excluded_group)
        per_group_rows += parse_records(read_output(*options, "--exclude", excluded, "--format", "all"))
    per_group_rows.sort(key=lambda row: (int(row["feature"][1:]), int(row["sample"][1:])))
    expected = [row | {"group": GROUP_BY_SAMPLE[row["sample"]]} for row in per_group_rows]
    options += ("--samples", write_file("sheet.csv", SHEET))
    assert parse_records(read_output(*options, "--format", "all")) == expected
    assert parse_records(read_output(*options, "--format", "outliers")) == [
        row for row in expected if row["outlier"] == "1"
    ]
    assert [flag for row in parse_cells(read_output(*options))[1:] for flag in row[1:]] == [
        row["outlier"] for row in expected
    ]
    values = [value for row in parse_cells(read_output(*options, "--format", "values"))[1:] for value in row[1:]]
    assert values == [row["count"] if row["outlier"] == "1" else "NA" for row in expected]


EQUIVALENT_SHEETS = {
    "tabs": SHEET.replace(",", "\t"),
    "semicolons and CRLF": SHEET.replace(",", ";").replace("\n", "\r\n"),
    "blanks": SHEET.replace(",", "  "),
    "UTF-16": SHEET.encode("utf-16"),
    "quoted": '"' + SHEET.replace(",", '","').replace("\n", '"\n"')[:-1],
    "letter case": SHEET.replace("sample,group", "Sample,CONDITION"),
    "title and blank rows": "Group\n\n" + SHEET.replace("s5,", ",\n# moved\ns5,") + ",\n",
    "names in another column": format_table(
        [("group", "lane", "run"), *((g, 1, s) for s, g in GROUP_BY_SAMPLE.items())], ","
    ),
    "R's row names": SHEET.replace("sample,", ""),
    "a row for each lane": SHEET + SHEET.partition("\n")[2],
    "paths": format_table(
        [("sample", "group"), *((f"bam/{s}.sorted.bam", g) for s, g in GROUP_BY_SAMPLE.items())], ","
    ),
}


@pytest.mark.parametrize("name", EQUIVALENT_SHEETS)
def test_equivalent_sheets_give_same_groups(counts, name):
    assert read_groups(counts, EQUIVALENT_SHEETS[name]) == GROUP_BY_SAMPLE


INVALID_SHEETS = {
    "misspelt name": (SHEET.replace("s3,", "S3,"), ["'S3'", "'s3'"]),
    "omitted sample": (SHEET.replace("s3,b\n", ""), ["'s3'", "--subset"]),
    "rows disagree": (SHEET + "s3,a\n", ["line 14", "'s3'"]),
    "no group": (SHEET.replace("s3,b", "s3,"), ["line 5", "no group"]),
    "letter case": (SHEET.replace("s3,b", "s3,B"), ["letter case"]),
    "extra cell": (SHEET.replace("s3,b", "s3,b,c"), ["line 5"]),
    "small group": (SHEET.replace("s1,b", "s1,a").replace("s3,b", "s3,a"), ["group 'b'", "--method moderated"]),
}


@pytest.mark.parametrize("name", INVALID_SHEETS)
def test_invalid_sheet_is_rejected_with_reason(counts, name):
    sheet, expected_messages = INVALID_SHEETS[name]
    message = run_expecting_error(counts, *CLASSIC, "--samples", write_file("sheet.csv", sheet))
    assert all(expected_message in message for expected_message in expected_messages)


def test_group_subset_and_exclude_options_select_samples(counts):
    sheet = format_table([("sample", "diet", "day"), *((f"s{j}", "ab"[j % 2], j // 6) for j in range(12))])
    assert read_groups(counts, sheet, "--group", "diet,day")["s7"] == "b:1"
    assert read_groups(counts, "sample,group\ns7,b\ns2,a\n", "--subset") == {"s2": "a", "s7": "b"}
    assert set(GROUP_BY_SAMPLE) - set(read_groups(counts, SHEET, "--exclude", "s0,s5")) == {"s0", "s5"}
    assert "'s99'" in read_log(counts, "--samples", write_file("more.csv", SHEET + "s99,a\n"), "-q")


def test_sheet_names_match_featurecounts_paths():
    counts = write_file("counts.txt", "Geneid\tbam/WT1.sorted.bam\tbam/WT10Aligned.out.bam\tWT1x\ng\t1\t2\t3\n")
    assert list(read_groups(counts, "sample,group\nWT10,b\nWT1,a\nWT1x,c\n").values()) == ["a", "b", "c"]
    same_basename_counts = write_file("twins.txt", "Geneid\ta/WT1.bam\tb/WT1.bam\ng\t1\t2\n")
    assert "do not match" in run_expecting_error(
        "depth", same_basename_counts, "--samples", write_file("sheet", "sample,group\nWT1,a\n")
    )


@pytest.mark.parametrize(
    "text", ["g3\ng1\n", "gene_id\r\ng1\r\ng3", "g1,g3\n", '"","padj"\n"g1",0.1\n"g3",0.2\n', "n\tid\n1\tg1\n2\tg3\n"]
)
def test_reads_feature_list_formats(counts, text):
    full_output = parse_cells(read_output(counts, *CLASSIC))
    assert parse_cells(read_output(counts, *CLASSIC, "--features", write_file("list", text))) == [
        full_output[0],
        full_output[2],
        full_output[4],
    ]
    assert read_log(counts, "--features", "list", "-q") == ""


@pytest.mark.parametrize(
    "text",
    ['"","x"\n"1",7157\n"2",672\n', '"x"\n"1" 7157\n"2" 672\n', "gene,cluster\n7157,1\n672,2\n9,3\n", "7157,672\n9\n"],
)
def test_reads_feature_lists_with_numeric_ids(text):
    counts = write_file(
        "counts.tsv", format_table([["gene", *"abcde"], *([gene, 5, 6, 7, 8, 9] for gene in (1, 2, 3, 7157, 672))])
    )
    assert [row[0] for row in parse_cells(read_output(counts, "--features", write_file("list", text)))[1:]] == [
        "7157",
        "672",
    ]


def test_unknown_features_are_reported(counts):
    assert "'nope'" in read_log(counts, "--features", write_file("list", "g1\nnope\n"), "-q")
    assert "look like 'g0'" in run_expecting_error(counts, "--features", write_file("list", "nope\n"))


@pytest.mark.parametrize("normalize", ["none", "tmm", "median-ratio"])
def test_depth_file_reproduces_full_results_on_row_subset(counts, normalize):
    groups = ("--samples", write_file("sheet.csv", SHEET))
    read_output("depth", counts, *groups, "--normalize", normalize, "-o", "depth.tsv")
    subset = write_matrix(ROWS[:40], "part.tsv")
    full_output = read_output(counts, *CLASSIC, *groups, "--normalize", normalize, "--format", "all")
    assert (
        parse_records(read_output(subset, *groups, "--depth", "depth.tsv", "--format", "all"))
        == parse_records(full_output)[: 40 * 12]
    )
    assert "grouped differently" in run_expecting_error(subset, "--depth", "depth.tsv")
    other_normalization = "tmm" if normalize == "none" else "none"
    assert "--normalize" in run_expecting_error(
        subset, *groups, "--depth", "depth.tsv", "--normalize", other_normalization
    )


def test_numeric_depth_reproduces_full_results_on_row_subset(counts):
    subset = write_matrix(ROWS[:40], "part.tsv")
    expected = {cell for cell in find_calls(counts, *CLASSIC) if int(cell[0][1:]) < 40}
    assert find_calls(subset, "--depth", sum(map(sum, ROWS)) / 12) == expected != find_calls(subset, *CLASSIC)


def test_reads_depth_file_version_1():
    stored_depth_file = ROOT / "tests/stored/depth_1.tsv"
    # The file was computed from the example data with the swap of control_3 and treated_2 undone.
    header, body = COUNTS.read_text().split("\n", 1)
    names = [{"control_3": "treated_2", "treated_2": "control_3"}.get(name, name) for name in header.split("\t")]
    study = (write_file("counts.tsv", format_table([names]) + body), *EXAMPLE[1:], "--format", "all")
    assert read_output(*study, "--depth", stored_depth_file) == read_output(*study, *CLASSIC, "--normalize", "tmm")


@pytest.mark.parametrize("normalize", ["none", "tmm", "median-ratio"])
@pytest.mark.parametrize("distortion", ["dominant count", "dropout", "missing counts"])
def test_classic_expected_count_is_robust_to_distorted_library_size(normalize, distortion):
    rows = draw_counts(2000, 8, dispersion=0.02)
    library_sizes = [sum(column) for column in zip(*rows, strict=True)]
    if distortion == "missing counts":
        rows = [["NA" if i % 2 else row[0], *row[1:]] for i, row in enumerate(rows)]
    if distortion == "dropout":
        rows.append([0, *library_sizes[1:]])
    rows.append(
        [
            3_000_000 if distortion == "dominant count" else 20_000,
            *(round(1000 * size / library_sizes[0]) for size in library_sizes[1:]),
        ]
    )
    injected = parse_records(
        read_output(write_matrix(rows), *CLASSIC, "--normalize", normalize, "--format", "outliers")
    )[-1]
    assert injected["sample"] == "s0" and float(injected["expected"]) == pytest.approx(1000, rel=0.06)
