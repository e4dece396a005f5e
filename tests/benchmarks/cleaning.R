# Prints the effect of --cleaned on edgeR's differential expression test in real studies.
source(file.path(commandArgs(trailingOnly = TRUE)[1], "tests/benchmarks/tools.R"))

compute_p_values <- function(counts, group) {
  design <- model.matrix(~group)
  study <- edgeR::estimateDisp(edgeR::calcNormFactors(edgeR::DGEList(counts)), design, tagwise = FALSE)
  edgeR::glmQLFTest(edgeR::glmQLFit(study, design))$table$PValue
}
clean_counts <- function(study) as.matrix(run_iloo(study$counts, "--samples", write_sheet(study), "--cleaned")[-1])

print_header("study", "hits before planting", "lost to the outliers", "after cleaning", "false hits", "after cleaning")
for (name in limit_cases(c("cell_lines", "prostate", "breast"))) {
  totals <- 0
  for (seed in limit_cases(1:3)) {
    set.seed(seed)
    original <- subsample_study(load_public_study(name), 5)
    study <- inject_outliers(original, 0.1, c(5, 20))
    is_significant <- sapply(list(original$counts, study$counts, clean_counts(study)), function(counts) {
      (p.adjust(compute_p_values(counts, study$group), "BH") < 0.05)[rowSums(study$is_injected) > 0]
    })
    totals <- totals + c(sum(is_significant[, 1]), colSums(is_significant[, 1] & !is_significant[, -1]),
                         colSums(!is_significant[, 1] & is_significant[, -1]))
  }
  print_row(name, totals)
}

# Samples of one sex are assigned to two groups at random, so the null hypothesis holds for every feature.
print_header("samples", "features that cleaning edits", "of those, with p < 0.01 before", "after")
female_counts <- with(load_public_study("geuvadis"), counts[, group == "Female"])
for (group_size in c(3, 6)) {
  totals <- 0
  for (seed in limit_cases(1:10)) {
    set.seed(seed)
    random_groups <- sample(rep_len(c("a", "b"), ncol(female_counts)))
    study <- subsample_study(list(counts = female_counts, group = random_groups), group_size)
    cleaned_counts <- clean_counts(study)
    is_edited <- rowSums(cleaned_counts != study$counts) > 0
    count_significant <- function(counts) sum(compute_p_values(counts, study$group)[is_edited] < 0.01)
    totals <- totals + c(sum(is_edited), count_significant(study$counts), count_significant(cleaned_counts))
  }
  print_row(paste(group_size, "+", group_size), totals)
}
