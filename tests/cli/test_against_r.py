"""Compares iloo with R: the published algorithm, normalization factors, and edgeR and DESeq2 runs on --cleaned."""

import random

import pytest
from harness import (
    CLASSIC,
    EXAMPLE,
    ROOT,
    draw_counts,
    find_calls,
    parse_records,
    read_output,
    run_rscript,
    write_file,
    write_matrix,
)


@pytest.mark.parametrize("sample_count", [3, 6, 25])
def test_classic_method_matches_r_reference_implementation(sample_count):
    rng = random.Random(sample_count)
    rows = draw_counts(400, sample_count, outlier_fraction=0.02) + draw_counts(100, sample_count, log_mean=-1)
    counts = write_matrix([["NA" if rng.random() < 0.02 else count for count in row] for row in rows])
    expected = parse_records(run_rscript(ROOT / "tests/reference/leave_one_out.R", counts))
    assert len(expected) > 20
    assert find_calls(counts, *CLASSIC, "--min-samples", 3) == {(row["feature"], row["sample"]) for row in expected}


def generate_edge_case_matrices():
    rng = random.Random(1)
    for seed in range(6):
        yield draw_counts(3000, 7, seed)
        yield draw_counts(40 + seed, 2 + seed, seed)
        yield [[rng.randint(0, 4) * (1 + j % 2) for j in range(6)] for _ in range(500)]  # Ties at every trim limit.
        yield [[count if rng.random() < 0.12 else 0 for count in row] for row in draw_counts(800, 9, seed)]
        yield [[0 if j == i % 5 else count for j, count in enumerate(row)] for i, row in enumerate(draw_counts(300, 5))]
        yield [["NA" if rng.random() < 0.03 else count for count in row] for row in draw_counts(500, 6, seed)]
        yield [[row[0], row[0], 2 * row[0], *row[1:]] for row in draw_counts(300, 3, seed)]
        yield [[min(count, 2**31 - 1) for count in row] for row in draw_counts(300, 5, seed, log_mean=17)]


FACTORS_SCRIPT = """
for (path in commandArgs(TRUE)) {
  counts <- na.omit(as.matrix(read.delim(path, row.names = 1)))
  size_factors <- if (any(rowSums(counts == 0) == 0)) DESeq2::estimateSizeFactorsForMatrix(counts) else {
    study <- DESeq2::DESeqDataSetFromMatrix(counts, data.frame(row.names = colnames(counts)), ~1)
    DESeq2::sizeFactors(DESeq2::estimateSizeFactors(study, type = "poscounts"))
  }
  cat(sprintf("%.17g", c(suppressWarnings(edgeR::calcNormFactors(counts)), size_factors)), "\n")
}
"""


def test_normalization_factors_match_edger_and_deseq2():
    paths = [write_matrix(rows, f"{i}.tsv") for i, rows in enumerate(generate_edge_case_matrices())]
    lines = run_rscript(write_file("factors.R", FACTORS_SCRIPT), *paths, packages=("edgeR", "DESeq2")).splitlines()
    for path, line in zip(paths, lines, strict=True):
        depth_tables = [
            parse_records(read_output("depth", path, "--normalize", method)) for method in ("tmm", "median-ratio")
        ]
        factors = [float(row["factor"]) for rows in depth_tables for row in rows]
        assert factors == pytest.approx(list(map(float, line.split())), rel=1e-11), path


DOWNSTREAM_SCRIPT = """
counts <- read.delim("cleaned.tsv", row.names = 1)
sheet <- read.csv(commandArgs(TRUE)[1], row.names = 1, stringsAsFactors = TRUE)
stopifnot(all(vapply(counts, is.integer, TRUE)))
deseq2 <- DESeq2::results(DESeq2::DESeq(DESeq2::DESeqDataSetFromMatrix(counts, sheet, ~group), quiet = TRUE))
study <- edgeR::estimateDisp(edgeR::calcNormFactors(edgeR::DGEList(counts, group = sheet$group)))
cat(nrow(deseq2), nrow(edgeR::exactTest(study)$table))
"""


def test_deseq2_and_edger_accept_cleaned_matrix():
    read_output(*EXAMPLE, "--cleaned", "cleaned.tsv")
    r_output = run_rscript(write_file("downstream.R", DOWNSTREAM_SCRIPT), EXAMPLE[-1], packages=("edgeR", "DESeq2"))
    assert r_output.split()[-2:] == ["2000", "2000"]


DIFFERENTIAL_EXPRESSION_SCRIPT = """
read_matrix <- function(path) as.matrix(read.delim(path, row.names = 1))
design <- model.matrix(~ rep(c("a", "b"), 4))
compute_p_values <- function(counts, weights) {
  study <- edgeR::calcNormFactors(edgeR::DGEList(counts))
  study$weights <- weights
  fit <- edgeR::glmQLFit(edgeR::estimateDisp(study, design, tagwise = FALSE), design)
  voom_result <- limma::voom(study, design)
  voom_result$weights <- voom_result$weights * weights
  cbind(edgeR::glmQLFTest(fit)$table$PValue, limma::eBayes(limma::lmFit(voom_result, design))$p.value[, 2])
}
counts <- read_matrix("counts.tsv")
weights <- read_matrix("weights.tsv")
edited <- rowSums(counts != read_matrix("cleaned.tsv")) > 0
stopifnot(identical(weights < 1, counts != read_matrix("cleaned.tsv")))
ones <- weights * 0 + 1
cleaned <- read_matrix("cleaned.tsv")
p <- cbind(compute_p_values(counts, ones), compute_p_values(cleaned, ones), compute_p_values(counts, weights))
cat(sum(edited[-(1:300)]), colSums(p[edited & seq_along(edited) > 300, ] < 0.01), colSums(p[1:300, ] < 0.001))
"""


def test_cleaning_and_weights_restore_power_without_false_positives():
    rng = random.Random(5)
    rows = draw_counts(3000, 8, log_mean=6)
    for i, row in enumerate(rows):
        row[1::2] = [count * 3 if i < 300 else count for count in row[1::2]]
        if i < 100 or rng.random() < 0.12:
            row[2 * rng.randrange(4)] *= 20
    sheet = write_file("sheet.csv", "sample,group\n" + "".join(f"s{j},{'ab'[j % 2]}\n" for j in range(8)))
    read_output(write_matrix(rows), "--samples", sheet, "--cleaned", "cleaned.tsv", "--weights", "weights.tsv")
    edited_count, *counts = map(
        int, run_rscript(write_file("null.R", DIFFERENTIAL_EXPRESSION_SCRIPT), packages=("edgeR", "limma")).split()
    )
    false_positives, raw_true_positives, true_positives = counts[2:6], counts[6:8], counts[8:]
    assert edited_count > 250 and max(false_positives) <= 0.03 * edited_count
    assert max(raw_true_positives) < 200 and min(true_positives) > 250
