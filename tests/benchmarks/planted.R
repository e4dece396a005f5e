# Injects outliers into real studies, and prints the average precision and F1 of iloo, edgeR and DESeq2.
source(file.path(commandArgs(trailingOnly = TRUE)[1], "tests/benchmarks/tools.R"))

run_iloo_method <- function(study) detect_with_iloo(study$counts, "--samples", write_sheet(study))

# Calls outliers by the negative binomial tail probability under the robust fit, at a false discovery rate of 0.05.
run_edger_method <- function(study) {
  design <- model.matrix(~ study$group)
  robust <- edgeR::estimateGLMRobustDisp(edgeR::calcNormFactors(edgeR::DGEList(study$counts)), design)
  means <- edgeR::glmFit(robust, design)$fitted.values
  compute_tail <- function(count, ...) pnbinom(count, size = 1 / robust$tagwise.dispersion, mu = means, ...)
  p_values <- pmin(2 * pmin(compute_tail(study$counts), compute_tail(study$counts - 1, lower.tail = FALSE)), 1)
  list(rank = p_values, is_called = array(p.adjust(p_values, "BH") < 0.05, dim(means)))
}

# Calls outliers by Cook's distance, at DESeq2's default cutoff.
run_deseq2_method <- function(study) {
  input <- DESeq2::DESeqDataSetFromMatrix(study$counts, data.frame(group = study$group), ~group)
  fit <- DESeq2::DESeq(input, minReplicatesForReplace = Inf, quiet = TRUE)
  distances <- SummarizedExperiment::assay(fit, "cooks")
  list(rank = -distances, is_called = distances > qf(0.99, 2, ncol(distances) - 2))
}

methods <- list(iloo = run_iloo_method, edgeR = run_edger_method, DESeq2 = run_deseq2_method)
designs <- data.frame(
  study = c("cell_lines", "prostate", "prostate", "breast", "breast", rep("geuvadis", 5)),
  size = c(2, 2, 4, 3, 5, 2, 3, 6, 20, 50)
)
seeds <- limit_cases(1:3)
print_header("study", "samples", outer(names(methods), c("average precision", "F1"), paste), "error ratio")
for (i in limit_cases(seq_len(nrow(designs)))) {
  means <- 0
  for (seed in seeds) {
    set.seed(seed)
    study <- inject_outliers(subsample_study(load_public_study(designs$study[i]), designs$size[i]), 0.05, c(3, 10))
    scores <- sapply(methods, function(method) compute_scores(suppressMessages(method(study)), study))
    means <- means + scores / length(seeds)
  }
  errors <- 1 - means[1, ]
  cells <- sprintf("%.2f", c(t(means), errors[1] / min(errors[-1])))
  print_row(designs$study[i], paste(table(study$group), collapse = " + "), cells)
}
