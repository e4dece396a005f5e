# Shared helpers of the R benchmarks. Each benchmark is run as: Rscript NAME.R ROOT [ILOO [--quick]]
args <- commandArgs(trailingOnly = TRUE)
iloo <- if (length(args) > 1) args[2] else file.path(args[1], "build/iloo")
is_quick <- "--quick" %in% args  # A smoke test runs only the first case.
limit_cases <- function(cases) if (is_quick) cases[1] else cases
feature_count <- if (is_quick) 600 else 4000
source(file.path(args[1], "tests/benchmarks/public_studies.R"))
load_public_study <- function(name) load_public_studies(file.path(args[1], "build/public"))[[name]]

# Draws up to `group_size` samples of each group of `study`, and `feature_count` of the features with reads.
subsample_study <- function(study, group_size) {
  members <- split(seq_along(study$group), as.character(study$group))
  draw_members <- function(indices) indices[sample.int(length(indices), min(group_size, length(indices)))]
  samples <- unlist(lapply(members, draw_members))
  counts <- study$counts[rowSums(study$counts[, samples]) > 0, samples]
  counts <- counts[sort(sample.int(nrow(counts), feature_count)), ]
  dimnames(counts) <- list(paste0("g", seq_len(nrow(counts))), paste0("s", seq_along(samples)))
  list(counts = counts, group = factor(study$group[samples]), expressed = apply(counts, 1, median) >= 20)
}

# Multiplies or divides one count in `fraction` of the expressed features by a log-uniform factor in `fold_range`.
inject_outliers <- function(study, fraction, fold_range) {
  rows <- sample(which(study$expressed), fraction * sum(study$expressed))
  cells <- cbind(rows, sample.int(ncol(study$counts), length(rows), replace = TRUE))
  log_fold_changes <- runif(length(rows), log(fold_range[1]), log(fold_range[2])) *
    sample(c(-1, 1), length(rows), replace = TRUE)
  study$counts[cells] <- round(study$counts[cells] * exp(log_fold_changes))
  study$is_injected <- replace(array(FALSE, dim(study$counts)), cells, TRUE)
  study
}

write_temporary_tsv <- function(table) {
  path <- tempfile(fileext = ".tsv")
  data.table::fwrite(table, path, sep = "\t")
  path
}
write_counts <- function(counts) write_temporary_tsv(data.frame(gene = rownames(counts), counts))
write_sheet <- function(study) {
  write_temporary_tsv(c(list(sample = colnames(study$counts), group = study$group), study$covariates))
}

# Runs iloo on `counts` and returns one output table. The last argument must be the option that writes that table.
run_iloo <- function(counts, ...) {
  path <- tempfile(fileext = ".tsv")
  stopifnot(system2(iloo, c(write_counts(counts), "-q", ..., path), FALSE, FALSE) == 0)
  data.table::fread(path, data.table = FALSE)
}

# Returns two matrices: `rank`, which is lowest for the least probable count, and `is_called`.
detect_with_iloo <- function(counts, ...) {
  rows <- run_iloo(counts, ..., "--format", "all", "-o")
  as_matrix <- function(values) matrix(values, nrow(counts), byrow = TRUE)
  list(rank = as_matrix(-abs(rows$z_score)), is_called = as_matrix(rows$outlier == 1))
}

# Returns the average precision and F1 of `detections` over the expressed features. Injected outliers rank last in ties.
compute_scores <- function(detections, study) {
  is_injected <- study$is_injected[study$expressed, ]
  is_called <- detections$is_called[study$expressed, ] %in% TRUE
  ranks <- which(is_injected[order(detections$rank[study$expressed, ], is_injected)])
  c(mean(seq_along(ranks) / ranks), 2 * sum(is_called & is_injected) / (sum(is_called) + sum(is_injected)))
}

print_row <- function(...) cat("|", paste(c(...), collapse = " | "), "|\n")
print_header <- function(...) {
  cat("\n")
  print_row(...)
  print_row(rep("---", length(c(...))))
}
