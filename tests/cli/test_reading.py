"""Tests that each common serialization of a matrix is parsed identically or rejected with a specific message."""

import gzip

import pytest
from harness import draw_counts, format_table, parse_cells, read_log, read_output, run_expecting_error, write_file

HEADER = ["gene_id", "a", "b", "c"]
ROWS = [["g1", 10, 0, 1200], ["g2", 7, 3, 5], ["g3", 0, 0, 0], ["g4", 100000, 25, 1], ["g5", 2, 9, 4]]
TSV = format_table([HEADER, *ROWS])
CSV = TSV.replace("\t", ",")


def format_with_column(index, name, values):
    rows = zip([HEADER, *ROWS], [name, *values], strict=True)
    return format_table([[*row[:index], value, *row[index:]] for row, value in rows])


def format_with_counts(format_count, separator="\t"):
    return format_table([HEADER, *([row[0], *map(format_count, row[1:])] for row in ROWS)], separator)


EQUIVALENT_INPUTS = {
    "commas": CSV,
    "semicolons": TSV.replace("\t", ";"),
    "runs of blanks": "  " + TSV.replace("\t", "   ").replace("\n", " \n  "),
    "blank after comma": TSV.replace("\t", ", "),
    "blanks after commas and in text": format_with_column(
        4, "description", [f"type {i} or 7" for i in range(5)]
    ).replace("\t", ", "),
    "blanks after semicolons and in text": format_with_column(1, "name", [f"ORF {i} 2" for i in range(5)]).replace(
        "\t", "; "
    ),
    "blanks in the text of a CSV": format_with_column(1, "name", [f"a {i} 1 2 3 4 5 b" for i in range(5)]).replace(
        "\t", ","
    ),
    "decimal commas between blanks": format_with_counts(lambda count: f"{count},0", " "),
    "all quoted": format_table([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]], ","),
    "CRLF": TSV.replace("\n", "\r\n"),
    "CR": TSV.replace("\n", "\r"),
    "no final newline": TSV[:-1],
    "BOM": CSV.encode("utf-8-sig"),
    "UTF-16 LE": ("\ufeff" + TSV).encode("utf-16-le"),
    "UTF-16 BE": ("\ufeff" + TSV).encode("utf-16-be"),
    "gzip": gzip.compress(TSV.encode()),
    "gzip members": b"".join(gzip.compress(part.encode()) for part in (TSV[:20], TSV[20:], "")) + bytes(9),
    "blank rows": "\n" + CSV.replace("g3", "\n,,,\n  \ng3") + "\n\n",
    "trailing separators": CSV.replace("\n", ",,\n"),
    "starts in column B": "," + CSV.replace("\n", "\n,"),
    "title": "Counts, run 2\n\nDate\t2024\n" + TSV,
    "padded title": "Counts of run 2,,,\n" + CSV,
    "sep line": "sep=;\n" + TSV.replace("\t", ";"),
    "comments": "# a\tb\tc\td\n" + TSV.replace("g3", "# checked\ng3") + "# end\n",
    "groups above names": "\tctrl\tctrl\ttreated\n" + TSV,
    "units below names": TSV.replace("g1", "\treads\treads\treads\ng1"),
    "levels from pandas": "age,31,45,52\nsample,a,b,c\nday,0,0,7\ndiet,x,x,y\n" + CSV.replace(",a,b,c", ",,,"),
    "notes below": CSV + ",,,\nCounted with HTSeq,,,\nChecked in May,,,\n",
    "GCT": "#1.2\n5\t3\n" + format_with_column(1, "Description", "vwxyz"),
    "header with hash": "#" + TSV,
    "short header": TSV.removeprefix("gene_id\t"),
    "empty corner": CSV.removeprefix("gene_id"),
    "row numbers": format_with_column(0, "", range(5)),
    "sorted row numbers": format_with_column(0, "", [12, 3, 7, 90, 1]),
    "R's row numbers and short header": format_with_column(0, "", range(5)).removeprefix("\t"),
    "id heading with a blank": TSV.replace("\t", " ").replace("gene_id", "Gene ID"),
    "title that ends with numbers": "Counts, liver, 2, 2023\n" + CSV,
    "sums and means": TSV + "\t100019\t37\t1210\n\t20004\t7\t242\n",
    "ids last": format_table([[*row[1:], row[0]] for row in [HEADER, *ROWS]]),
    "text column": format_with_column(2, "note", ["kinase", "", "5' end", '"two\nlines"', 'a "b']),
    "constant text column": format_with_column(4, "source", ["havana"] * 5),
    "numeric annotation": format_with_column(1, "LENGTH", [100, 200, 300, 400, 500]),
    "empty column": format_with_column(2, "d", [""] * 5),
    "column of totals": format_with_column(4, "Total", [sum(row[1:]) for row in ROWS]),
    "row of sums": TSV + "all genes\t100019\t37\t1210\n",
    "counters' totals": TSV.replace("g1", "N_unmapped\t5\t5\t5\ng1") + "__no_feature\t9\t9\t9\nambiguous\t1\t1\t1\n",
    "floats": format_with_counts(lambda count: f"{count}.0"),
    "exponents": format_with_counts(lambda count: f"{count:e}"),
    "estimated": format_with_counts(lambda count: count + 0.25 * (count % 2)),
    "decimal commas": format_with_counts(lambda count: f"{count},{count % 2}", ";"),
    "thousands in CSV": format_with_counts(lambda count: f'"{count:,}"', ","),
    "thousands by spaces": format_with_counts(lambda count: f"{count:,}".replace(",", "\u00a0")),
}


@pytest.mark.parametrize("name", EQUIVALENT_INPUTS)
def test_equivalent_inputs_give_same_matrix(name):
    header, *rows = parse_cells(read_output("matrix", write_file("counts", EQUIVALENT_INPUTS[name])))
    assert (header[1:], rows) == (HEADER[1:], parse_cells(TSV)[1:])


FRACTIONAL_ROWS = [[f"g{i}", i + 0.37, i + 0.81, i + 0.14] for i in range(40)]
INVALID_INPUTS = {
    "empty": ("", "empty"),
    "header alone": (format_table([HEADER]), "header but no row"),
    "short row": (TSV.replace("\t3\t5", "\t3"), "line 3: the row of 'g2' has 3 cells"),
    "short first row": (TSV.replace("\t0\t1200", "\t0"), "line 2: the row of 'g1' has 3 cells"),
    "short last row": (TSV.replace("\t9\t4", ""), "line 6: the row of 'g5' has 2 cells"),
    "short padded row": (CSV.replace("\n", ",\n").replace(",3,5", ",3"), "line 3"),
    "long row": (TSV.replace("\t3\t5", "\t3\t5\t6"), "line 3: the row of 'g2' has 5 cells"),
    "text": (TSV.replace("\t25", "\t2x5"), "line 5: '2x5' in column 'b', feature 'g4'"),
    "text in the first row": (TSV.replace("\t1200", "\tnone"), "line 2: 'none' in column 'c'"),
    "dashes for zeros": (format_with_column(4, "d", ["-", "-", "-", "-", 3]), "line 2: '-' in column 'd'"),
    "control characters": (TSV.replace("\t25", "\t\x1b[2J"), "'\\x1b[2J'"),
    "negative": (TSV.replace("\t25", "\t-25"), "negative"),
    "too large": (TSV.replace("\t25", "\t4294967295"), "limit of 4,294,967,294"),
    "thousands or decimals": (format_with_counts(lambda count: f"{count:,}"), "'1,200' could have"),
    "thousands by points": (
        format_with_counts(lambda count: f"{count:,}".replace(",", "."), ";"),
        "'1.200' could have",
    ),
    "stray quotes": (CSV.replace("g2", '"g2').replace("g4", 'g4"'), "line 3: the quote"),
    "repeated sample": (TSV.replace("\tb", "\ta"), "'a' is repeated"),
    "unnamed sample": (TSV.replace("\tb", "\t"), "no name"),
    "thousands in a file of HTSeq": ("g1\t7\ng2\t1,200\n__no_feature\t5\n", "'1,200' could have"),
    "header lacks a name": (TSV.replace("\tc", ""), "name every column"),
    "header has a name too many": (TSV.replace("gene_id", "gene_id\tgene_name"), "the header has 5"),
    "names with blanks": (TSV.replace("\t", " ").replace(" a ", " WT 1 "), "in quotes"),
    "a few counts and no ids": ("WT1,WT2,WT3\n15,6,7\n8,9,10\n", "rather than feature ids"),
    "a remark and no header": ("# a remark\ng1 1 3\ng2 9 4\n", "--no-header"),
    "missing counts and no header": ("g1\tNA\tNA\ng2\t3\t4\ng3\t5\t9\n", "--no-header"),
    "no header": (format_table(ROWS), "--header or --no-header"),
    "no ids": (format_table([HEADER[1:], *(row[1:] for row in ROWS + ROWS)]), "rather than feature ids"),
    "TPM": (format_table([HEADER, *FRACTIONAL_ROWS]), "--round"),
    "rounded CPM": (
        format_table([HEADER, ["g1", *[999_000.5] * 3], ["g2", *[999] * 3], ["g3", *[0.5] * 3]]),
        "million",
    ),
    "FPKM beside counts": (format_table([HEADER, *([*row[:2], 4, 5] for row in FRACTIONAL_ROWS)]), "sample 'a'"),
    "transposed": (
        format_table([["id", *(f"g{i}" for i in range(1500))], *([s, *[1] * 1500] for s in "abc")]),
        "--transpose",
    ),
    "summary": ("Status\ta.bam\nAssigned\t5\nUnassigned_Unmapped\t0\n", "featureCounts"),
    "old workbook": (b"\xd0\xcf\x11\xe0....", "save it as .xlsx"),
    "HDF5": (b"\x89HDF\r\n", "HDF5"),
    "Matrix Market": ("%%MatrixMarket matrix\n", "Matrix Market"),
}


@pytest.mark.parametrize("name", INVALID_INPUTS)
def test_invalid_input_is_rejected_with_reason(name):
    content, expected_message = INVALID_INPUTS[name]
    message = run_expecting_error("matrix", write_file("input.tsv", content), "-o", "out.tsv")
    assert "input.tsv" in message and expected_message in message


def test_sparse_annotation_is_detected_from_entire_column():
    rows = [[f"g{i}", i, 1, 2, f"note {i}" if i > 9000 else ""] for i in range(9100)]
    counts = write_file("counts.tsv", format_table([[*HEADER, "remark"], *rows]))
    assert parse_cells(read_output("matrix", counts))[0] == HEADER
    assert "'remark'" in read_log("matrix", counts)


@pytest.mark.parametrize("missing_marker, separator", [("NA", "\t"), ("", ","), ("NaN", ";"), ("NA", " "), ("", "\t")])
@pytest.mark.parametrize("missing_row_count, sample_count", [(100, 1), (150, 6), (30_000, 3), (40, 700)])
def test_reads_leading_rows_of_missing_counts(missing_marker, separator, missing_row_count, sample_count):
    header = ["gene_id", *(f"s{j}" for j in range(sample_count))]
    counts = [[str(count) for count in row] for row in draw_counts(30, sample_count)]

    def format_rows(cell, delimiter):
        rows = [[cell] * sample_count] * missing_row_count + counts
        return format_table([header, *([f"g{i}", *row] for i, row in enumerate(rows))], delimiter)

    assert read_output("matrix", stdin=format_rows(missing_marker, separator).encode()) == format_rows("NA", "\t")


def test_options_resolve_ambiguous_layouts():
    assert parse_cells(read_output("matrix", write_file("a", format_table(ROWS)), "--no-header"))[:2] == [
        ["feature", "sample1", "sample2", "sample3"],
        ["g1", "10", "0", "1200"],
    ]
    assert parse_cells(read_output("matrix", "a", "--header"))[0] == ["g1", "10", "0", "1200"]
    assert parse_cells(read_output("matrix", write_file("b", format_table([HEADER, *FRACTIONAL_ROWS])), "--round"))[
        2
    ] == [
        "g1",
        "1",
        "2",
        "1",
    ]
    transposed = write_file("c", format_table(zip(HEADER, *ROWS, strict=True)))
    assert parse_cells(read_output("matrix", transposed, "--transpose"))[1:] == parse_cells(TSV)[1:]
    assert (
        read_output("matrix", write_file("d", format_with_column(2, "score", [1, -2, "x", 4, 5])), "--exclude", "score")
        == TSV
    )
    assert "no such column" in run_expecting_error("matrix", write_file("e", TSV), "--exclude", "z")


def test_numbered_samples_missing_counts_and_repeated_ids_are_kept():
    text = "gene\t1\t02\t3\nx\t5\tNA\t7\nx\t1\t2\tNA\n#N/A\t1\t1\t1\n"
    assert read_output("matrix", stdin=text.replace("2\tNA", "2\t").encode()) == text


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Raw counts\ngene 1 2\ng1 10 20\n", "gene 1 2;g1 10 20"),
        (",ctl,ctl\nid,1,2\ng1,10,20\ng2,4,7\n", "id 1 2;g1 10 20;g2 4 7"),
        ("sep=;\nid;A;B\ng1;1;2\n", "id A B;g1 1 2"),
        ("id,A,B\ng1,1,2\ng2,5,7\ng3,,\n", "id A B;g1 1 2;g2 5 7;g3 NA NA"),
        ("g1\t\ng2\t7\n", "feature stdin;g1 NA;g2 7"),
        ("g1\tNA\ng2\t7\n", "feature stdin;g1 NA;g2 7"),
        ("Run 2\t\ng1\t5\ng2\t7\n", "feature stdin;g1 5;g2 7"),
        ("s1,s2,\n5,6,g1\n7,8,g2\n", "feature s1 s2;g1 5 6;g2 7 8"),
        (",symbol,A\n497097,Xkr4,1\n19888,Rp1,5\n", "feature A;497097 1;19888 5"),
    ],
)
def test_reads_minimal_files(text, expected):
    assert parse_cells(read_output("matrix", stdin=text.encode())) == [row.split() for row in expected.split(";")]


TOOL_FORMATS = {
    "HTSeq": ("{}.htseq.counts", "g1\t{0}\ng2\t{1}\n__no_feature\t99\n"),
    "HTSeq with names": ("{}.txt.gz", "g1\tAbc\t{0}\ng2\tDef\t{1}\n__no_feature\t\t99\n"),
    "featureCounts": ("{}.featureCounts.txt", "# x\nGeneid\tChr\tLength\tx.bam\ng1\t1\t50\t{0}\ng2\t2\t60\t{1}\n"),
    "STAR": ("{}_ReadsPerGene.out.tab", "N_unmapped\t9\t9\t9\ng1\t{0}\t45\t40\ng2\t{1}\t41\t50\n"),
    "salmon": (
        "{}/salmon/quant.sf",
        "Name\tEffectiveLength\tTPM\tNumReads\ng1\t9\t1.5\t{0}.125\ng2\t9\t1.5\t{1}.375\n",
    ),
    "kallisto": ("{}/abundance.tsv", "target_id\tlength\test_counts\ttpm\ng1\t9\t{0}\t1.5\ng2\t9\t{1}\t2.5\n"),
    "RSEM": ("{}.genes.results", "gene_id\texpected_count\tTPM\tFPKM\ng1\t{0}.00\t1.5\t2\ng2\t{1}.00\t1.5\t2\n"),
    "GDC": (
        "{}.rna_seq.augmented_star_gene_counts.tsv",
        "# model\ngene_id\tgene_name\tunstranded\tstranded_first\tstranded_second\ttpm_unstranded\n"
        "N_unmapped\t\t9\t9\t9\t\ng1\tAbc\t{0}\t45\t40\t1.5\ng2\tDef\t{1}\t41\t50\t2.5\n",
    ),
}


@pytest.mark.parametrize("tool", TOOL_FORMATS)
def test_merges_per_sample_files_of_each_tool(tool):
    name, content = TOOL_FORMATS[tool]
    paths = [
        write_file(name.format(sample), content.format(*counts)) for sample, counts in [("A.1", (1, 2)), ("B", (3, 4))]
    ]
    assert [row[1:] for row in parse_cells(read_output("matrix", *paths))] == [["A.1", "B"], ["1", "3"], ["2", "4"]]
    if tool in ("STAR", "GDC"):
        assert parse_cells(read_output("matrix", *paths, "--strand", "reverse"))[1] == ["g1", "40", "40"]
    else:
        assert "--strand" in run_expecting_error("matrix", *paths, "--strand", "reverse")


def test_merges_files_by_feature_id():
    first_file = write_file("a.txt", "g1\t1\ng2\t2\n")
    assert (
        read_output("matrix", first_file, write_file("b.txt", "g2\t4\ng1\t3\n"))
        == "feature\ta\tb\ng1\t1\t3\ng2\t2\t4\n"
    )
    assert "'g2' is not in c.txt" in run_expecting_error("matrix", first_file, write_file("c.txt", "g1\t1\ng3\t2\n"))
    assert "'g3' is not in a.txt" in run_expecting_error(
        "matrix", first_file, write_file("d.txt", "g1\t1\ng2\t2\ng3\t2\n")
    )
    assert "repeated" in run_expecting_error(
        "matrix", write_file("e.txt", "x\t1\ny\t1\nx\t5\n"), write_file("f.txt", "x\t1\nx\t1\ny\t5\n")
    )
    assert "'a' is repeated" in run_expecting_error("matrix", first_file, first_file)
