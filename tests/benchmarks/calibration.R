# Simulates studies without outliers, independently of iloo's simulator, and prints each method's false positives.
source(file.path(commandArgs(trailingOnly = TRUE)[1], "tests/benchmarks/tools.R"))

# Returns a feature-by-sample matrix of log effects: in `fraction` of the features, one normal draw per level.
draw_effects <- function(feature_count, levels, effect_sd, fraction = 1) {
  effects <- matrix(rnorm(feature_count * max(levels), sd = effect_sd), feature_count) *
    (runif(feature_count) < fraction)
  effects[, levels, drop = FALSE]
}

simulate_study <- function(feature_count, group_sizes, factor_count = 0, is_paired = FALSE) {
  group <- rep(seq_along(group_sizes), group_sizes)
  sample_count <- length(group)
  intercepts <- rnorm(feature_count, 4, 2)
  log_means <- outer(intercepts, runif(sample_count, -log(2), log(2)), "+") +
    draw_effects(feature_count, group, 0.7, 0.3)
  if (is_paired) log_means <- log_means + draw_effects(feature_count, sequence(group_sizes), 0.4)
  for (k in seq_len(factor_count)) log_means <- log_means + outer(rnorm(feature_count, sd = 0.2), rnorm(sample_count))
  dispersions <- (0.04 + 1 / exp(intercepts)) * exp(rnorm(feature_count, sd = 0.6))
  counts <- matrix(rnbinom(length(log_means), mu = exp(log_means), size = 1 / dispersions), feature_count)
  dimnames(counts) <- list(paste0("g", seq_len(feature_count)), paste0("s", seq_len(sample_count)))
  list(counts = counts, group = group, covariates = if (is_paired) list(donor = paste0("d", sequence(group_sizes))))
}

designs <- list(
  "3 samples" = list(3), "5 samples" = list(5), "10 samples" = list(10), "20 samples" = list(20),
  "20 samples, 3 hidden factors" = list(20, 3), "60 samples, 3 hidden factors" = list(60, 3),
  "2 groups of 2" = list(c(2, 2)), "2 groups of 3" = list(c(3, 3)), "4 groups of 2" = list(rep(2, 4)),
  "groups of 3 and 12" = list(c(3, 12)), "4 pairs" = list(c(4, 4), is_paired = TRUE)
)
seeds <- limit_cases(1:10)
print_header("study", "p < 0.001, over the share expected", "studies with a call", "calls",
             "classic: features flagged")
for (name in limit_cases(names(designs))) {
  metrics <- sapply(seeds, function(seed) {
    set.seed(seed)
    study <- do.call(simulate_study, c(feature_count, designs[[name]]))
    sheet <- c("--samples", write_sheet(study))
    rows <- run_iloo(study$counts, sheet, if (!is.null(study$covariates)) "--covariates donor", "--format all -o")
    is_one_group <- max(study$group) == 1
    flags <- if (is_one_group) run_iloo(study$counts, "--method classic --min-samples 3 -o")[-1] else cbind(NA)
    c(ratio = mean(as.numeric(rows$p_value) < 0.001, na.rm = TRUE) / 0.001, calls = sum(rows$outlier),
      flagged = mean(rowSums(flags) > 0))
  })
  means <- rowMeans(metrics)
  flagged <- if (is.na(means["flagged"])) "" else sprintf("%.1f%%", 100 * means["flagged"])
  print_row(name, sprintf("%.2f", means["ratio"]), sum(metrics["calls", ] > 0), sum(metrics["calls", ]), flagged)
}
