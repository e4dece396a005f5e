# Injects outliers into samples held out of a real cohort. Prints the average precision and F1 with --reference, and
# with a joint run on all samples.
source(file.path(commandArgs(trailingOnly = TRUE)[1], "tests/benchmarks/tools.R"))

patients <- seq_len(12)
population <- load_public_study("geuvadis")
seeds <- limit_cases(1:5)
print_header("cohort", outer(c("against the reference", "in one run"), c("average precision", "F1"), paste))
for (cohort_size in limit_cases(c(10, 30, ncol(population$counts) - length(patients)))) {
  mean_scores <- 0
  for (seed in seeds) {
    set.seed(seed)
    ungrouped <- list(counts = population$counts, group = rep("all", ncol(population$counts)))
    study <- subsample_study(ungrouped, cohort_size + length(patients))
    new_samples <- inject_outliers(list(counts = study$counts[, patients], expressed = study$expressed), 0.03, c(2, 5))
    reference <- tempfile(fileext = ".iloo")
    stopifnot(system2(iloo, c("learn", write_counts(study$counts[, -patients]), "-o", reference), FALSE, FALSE) == 0)
    study$counts[, patients] <- new_samples$counts
    detections <- list(
      detect_with_iloo(new_samples$counts, "--reference", reference),
      lapply(detect_with_iloo(study$counts), function(values) values[, patients])
    )
    mean_scores <- mean_scores + sapply(detections, compute_scores, new_samples) / length(seeds)
  }
  print_row(cohort_size, sprintf("%.2f", t(mean_scores)))
}
