"""Tests that exactly the sample columns are read from the formats of counting tools and public archives."""

import pytest
from harness import draw_counts, format_table, parse_cells, read_log, read_output, run_expecting_error, write_file

SAMPLES = ["s1", "s2", "s3", "s4"]
BAMS = [f"{sample}.bam" for sample in SAMPLES]
ROWS = draw_counts(60, 4)
IDS = [f"g{i}" for i in range(len(ROWS))]


def read_matrix(*arguments):
    header, *rows = parse_cells(read_output("matrix", *arguments))
    return header[1:], [row[0] for row in rows], [list(map(int, row[1:])) for row in rows]


def write_annotated_matrix(names, make_cells, samples=SAMPLES, preamble=""):
    """Writes `preamble`, then `ROWS` after the annotation columns `names`, which hold `make_cells(i)` in row i."""
    return write_file(
        "counts.txt",
        preamble + format_table([[*names, *samples], *([*make_cells(i), *row] for i, row in enumerate(ROWS))]),
    )


FEATURECOUNTS_COMMAND = (
    '# Program:featureCounts v2.0.3; Command:"featureCounts" "--extraAttributes" "gene_name,rank" "s1.bam" \n'
)


@pytest.mark.parametrize(
    "preamble, samples", [(FEATURECOUNTS_COMMAND, BAMS), (FEATURECOUNTS_COMMAND, list("abcd")), ("", BAMS)]
)
def test_reads_featurecounts_with_numeric_attribute(preamble, samples):
    names = ["Geneid", "Chr", "Start", "End", "Strand", "Length", "gene_name", "rank"]
    counts = write_annotated_matrix(
        names, lambda i: [IDS[i], 1, 10 * i, 10 * i + 8, "+", 9, f"G{i}", i % 7], samples, preamble
    )
    assert read_matrix(counts) == (samples, IDS, ROWS)


def test_reads_featurecounts_with_renamed_samples_and_no_command():
    names = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
    assert read_matrix(write_annotated_matrix(names, lambda i: [IDS[i], 1, i, i + 8, "+", 9], list("abcd")))[0] == list(
        "abcd"
    )


def test_reads_featurecounts_junctions():
    names = "PrimaryGene SecondaryGenes Site1_chr Site1_location Site1_strand Site2_chr Site2_location Site2_strand"
    counts = write_annotated_matrix(
        names.split(), lambda i: [IDS[i], "NA", 1, 100 * i, "NA", 1, 100 * i + 50, "NA"], BAMS
    )
    assert read_matrix(counts) == (BAMS, IDS, ROWS)
    names = """Gene_SP1 Gene_SP2 Transcript Status Donor Acceptor Chr_SP1 Location_SP1 Strand_SP1 Chr_SP2 Location_SP2
        Strand_SP2 NearestExonBoundary_SP1 NearestExonBoundary_SP2"""
    counts = write_annotated_matrix(
        names.split(), lambda i: [IDS[i], IDS[i], "t", "KNOWN", 1, 2, 1, i, "+", 1, i, "+", 0, 0], BAMS
    )
    assert read_matrix(counts) == (BAMS, IDS, ROWS)


def test_reads_mirdeep2():
    header = ["#miRNA", "read_count", "precursor", "total", *SAMPLES, *(f"{sample}(norm)" for sample in SAMPLES)]
    rows = [[IDS[i], sum(row), f"p{i}", sum(row), *row, *(f"{x / 0.7:.2f}" for x in row)] for i, row in enumerate(ROWS)]
    assert read_matrix(write_file("all.csv", format_table([header, *rows]))) == (SAMPLES, IDS, ROWS)
    one_sample = write_file("one.csv", format_table([header[:3], *(row[:3] for row in rows)]))
    assert read_matrix(one_sample)[2] == [[sum(row)] for row in ROWS]


@pytest.mark.parametrize("gene", ["GENE{}", "{}"])
def test_reads_mageck_with_numbered_guides(gene):
    counts = write_annotated_matrix(["sgRNA", "Gene"], lambda i: [i + 1, gene.format(i // 4)])
    assert read_matrix(counts) == (SAMPLES, [str(i + 1) for i in range(len(ROWS))], ROWS)


@pytest.mark.parametrize("separator, line_ending", [("\t", "\n"), (",", "\r\n"), (";", "\r")])
def test_reads_gct_with_row_and_sample_metadata(separator, line_ending):
    metadata = [[f"age{k}", "na", "na", 30, 41, 55, 62] for k in range(150)]
    rows = [[IDS[i], f"G{i}", i % 3, *row] for i, row in enumerate(ROWS)]
    text = format_table(
        [["#1.3"], [60, 4, 2, 150], ["id", "symbol", "tier", "s1", "Length", "s3", "s4"], *metadata, *rows]
    )
    counts = write_file("counts.gct", text.replace("\t", separator).replace("\n", line_ending))
    assert read_matrix(counts) == (["s1", "Length", "s3", "s4"], IDS, ROWS)
    assert read_matrix(counts, "--exclude", "s3,tier")[0] == ["s1", "Length", "s4"]
    corrupted = write_file(counts, text.replace(f"G1\t1\t{ROWS[1][0]}", "G1\t1\tx"))
    assert "line 155: 'x' in column 's1'" in run_expecting_error("matrix", corrupted)


def test_reads_gct_with_numbered_rows():
    preamble = "#1.3\n60\t4\t2\t0\n"
    assert (
        read_matrix(
            write_annotated_matrix(["id", "Name", "Description"], lambda i: [i, IDS[i], "G"], preamble=preamble)
        )[1]
        == IDS
    )
    entrez = write_annotated_matrix(
        ["id", "Name", "Description"], lambda i: [7 * i + 1, IDS[i], "G"], preamble=preamble
    )
    assert read_matrix(entrez)[1][:2] == ["1", "8"]


@pytest.mark.parametrize(
    "dimensions, expected_message",
    [
        ("300\t4", "states 300 rows and 4 samples, but has 60 and 4"),
        ("59\t4", "states 59 rows"),
        ("60\t5", "5 samples, but has 60 and 4"),
        ("60\t3", "3 samples, but has 60 and 4"),
        ("sixty", "states its numbers of rows"),
    ],
)
def test_gct_with_wrong_dimensions_is_rejected(dimensions, expected_message):
    message = run_expecting_error(
        "matrix",
        write_annotated_matrix(["Name", "Description"], lambda i: [IDS[i], "G"], preamble=f"#1.2\n{dimensions}\n"),
    )
    assert "line 2" in message and expected_message in message


def test_reads_geo_series_matrix():
    metadata = '!Series_title\t"Liver"\n' + f'!Series_summary\t"{"long " * 300}"\n' * 200 + "\n"
    metadata += format_table(
        [["!Sample_title", *"abcd"], ["!Sample_taxid_ch1", *[9606] * 4], ["!series_matrix_table_begin"]]
    )
    header = format_table([[f'"{name}"' for name in ("ID_REF", *SAMPLES)]])
    rows = format_table([f'"{IDS[i]}"', *row] for i, row in enumerate(ROWS))
    end_marker = "!series_matrix_table_end\n"
    assert read_matrix(write_file("series.txt", metadata + header + rows + end_marker)) == (SAMPLES, IDS, ROWS)
    assert "cut short" in run_expecting_error("matrix", write_file("series.txt", metadata + header + rows))
    assert "ends before its table" in run_expecting_error("matrix", write_file("series.txt", metadata[:9000]))
    assert "supplementary files" in run_expecting_error(
        "matrix", write_file("series.txt", metadata + header + end_marker)
    )


@pytest.mark.parametrize("names", [[], ["Gene"]], ids=["alone", "after a name"])
@pytest.mark.parametrize("prefix", ["", "chr"])
@pytest.mark.parametrize(
    "chromosomes", [[*range(1, 23), "X", "MT"] * 3, ["X", "X", *range(1, 23)] * 3, ["Y", *[1] * 59]]
)
def test_reads_htseq_with_chromosome_column(names, prefix, chromosomes):
    def format_rows(sample_slice):
        rows = [[IDS[i], *names, f"{prefix}{chromosomes[i]}", *row[sample_slice]] for i, row in enumerate(ROWS)]
        totals = [[name, *[""] * len(names), "", *ROWS[0][sample_slice]] for name in ("__no_feature", "__ambiguous")]
        return format_table(rows + totals)

    header = format_table([["", *[""] * len(names), "", *BAMS]])
    assert read_matrix(write_file("all.tsv", header + format_rows(slice(4)))) == (BAMS, IDS, ROWS)
    assert read_matrix(write_file("all.tsv", format_rows(slice(4))), "--no-header")[2] == ROWS
    paths = [write_file(f"{sample}.txt", format_rows(slice(j, j + 1))) for j, sample in enumerate(SAMPLES)]
    assert read_matrix(*paths) == (SAMPLES, IDS, ROWS)


@pytest.mark.parametrize("name", ["GC", "key", "tx", "Start", "Total"])
@pytest.mark.parametrize("index", [0, 2, 3])
def test_sample_may_have_annotation_column_name(name, index):
    samples = [*SAMPLES[:index], name, *SAMPLES[index + 1 :]]
    assert read_matrix(write_annotated_matrix([""], lambda i: [1000 + i], samples))[::2] == (samples, ROWS)
    assert "skipped" not in read_log("matrix", "counts.txt")


def test_annotation_columns_are_detected_by_name_and_values():
    names = ["gene", "GC", "key", "Start", "Total", "Length"]
    counts = write_annotated_matrix(
        names, lambda i: [IDS[i], 35 + i * 7 % 30, i, i * 7919 % 5000, sum(ROWS[i]) + 3, 9 * ROWS[i][0]]
    )
    assert read_matrix(counts) == (SAMPLES, IDS, ROWS)
    assert "'GC', 'key', 'Start', 'Total', 'Length'" in read_log("matrix", counts)


def test_row_sum_column_is_skipped_under_any_name():
    assert read_matrix(write_annotated_matrix(["gene", "all_reads"], lambda i: [IDS[i], sum(ROWS[i])])) == (
        SAMPLES,
        IDS,
        ROWS,
    )


def test_feature_may_have_annotation_column_name():
    ids = ["key", "GC", "tx", *IDS[3:]]
    transposed = write_file("turned.csv", format_table([["sample", *ids], *zip(SAMPLES, *ROWS, strict=True)], ","))
    assert read_matrix(transposed, "--transpose") == (SAMPLES, ids, ROWS)
    assert read_matrix(write_file("s1.txt", format_table(zip(ids, range(60), strict=True))))[1] == ids


def write_star_files(*libraries):
    """Writes a one-gene STAR file for each (forward count, reverse count) pair in `libraries`."""
    content = "N_unmapped\t9\t9\t9\nN_noFeature\t5\t7000\t5\ng1\t{}\t{}\t{}\n"
    return [
        write_file(f"s{j}ReadsPerGene.out.tab", content.format(sum(strand_counts), *strand_counts))
        for j, strand_counts in enumerate(libraries)
    ]


@pytest.mark.parametrize(
    "libraries, counts, expected_message",
    [
        ([(20, 980)], [980], "took the reverse strand"),
        ([(950, 50), (900, 10)], [950, 900], "took the forward strand"),
        ([(480, 520), (510, 490)], [1000, 1000], "neither strand holds"),
        ([(200, 9800), (3000, 7000), (100, 9900)], [9800, 7000, 9900], "took the reverse strand"),
        ([(200, 9800), (60, 50), (0, 0), (100, 9900), (9, 9000)], [9800, 50, 0, 9900, 9000], "took the reverse strand"),
        ([(20, 980), (500, 500), (10, 990)], [1000] * 3, "warning: took the unstranded counts"),
        ([(20, 980), (990, 10)], [1000] * 2, "forward in 's1', and reverse in 's0'"),
    ],
)
def test_one_strand_is_inferred_for_all_samples(libraries, counts, expected_message):
    files = write_star_files(*libraries)
    assert parse_cells(read_output("matrix", *files))[1] == ["g1", *map(str, counts)]
    assert expected_message in read_log("matrix", *files)


def test_strand_option_overrides_inference():
    files = write_star_files((20, 980), (10, 890))
    assert parse_cells(read_output("matrix", *files, "--strand", "unstranded"))[1] == ["g1", "1000", "900"]
    assert "did you mean --strand reverse" in read_log("matrix", *files, "--strand", "forward", "-q")


LONG_FORMAT_ROWS = [(f"g{i}", f"s{j}", (i * 37 + j * 11) % 50) for j in range(4) for i in range(150)]


@pytest.mark.parametrize(
    "rows",
    [
        [("gene", "variable", "value"), *LONG_FORMAT_ROWS],
        [("Var2", "Var1", "Freq"), *((s, g, n) for g, s, n in sorted(LONG_FORMAT_ROWS))],
        [("gene", "mouse", "reads"), *((g, s[1:], n) for g, s, n in LONG_FORMAT_ROWS if n > 5)],
        [("sample", "entrez", "group", "count"), *((s, g[1:], "WT", n) for g, s, n in LONG_FORMAT_ROWS)],
        [("sample_name", "gene_id", "expected_count", "TPM"), *((s, g, n, n / 7) for g, s, n in LONG_FORMAT_ROWS)],
    ],
)
def test_long_format_table_is_rejected(rows):
    assert "a long table" in run_expecting_error("matrix", write_file("long.tsv", format_table(rows)))


def test_duplicate_ids_are_kept_with_warning():
    exons = [(f"g{i // 6}", 1000 * i, "+-"[i // 6 % 2], i * 37 % 200, i * 41 % 190) for i in range(300)]
    counts = write_file("exons.tsv", format_table([("Geneid", "Start", "Strand", "a", "b"), *exons]))
    assert len(parse_cells(read_output("matrix", counts))) == 301
    assert "make.unique: 'g0', 'g1', 'g2', 'g3' and 46 more" in read_log("matrix", counts, "-q")


@pytest.mark.parametrize(
    "name, is_date",
    [
        *((d, True) for d in ("2-Sep", "01-Mar", "Sep-02", "2019-09-02", "9/2/2019")),
        *((n, False) for n in ("SEPT2", "HLA-DRB1", "7SK-12", "mir-21", "1-1-1")),
    ],
)
def test_warns_about_ids_converted_to_dates(name, is_date):
    assert (
        "are dates" in read_log("matrix", write_file("counts.csv", f"gene,a,b\nA1BG,1,2\n{name},3,4\n"), "-q")
    ) == is_date
