# Implements the algorithm of George et al. (2015), step by step as the paper describes it.
# It shares no code with iloo, and serves as both a test oracle and the baseline of the speed benchmark.
#
# Rscript leave_one_out.R COUNTS    prints the outliers to stdout, and the seconds after reading to stderr

compute_probability <- function(count, other_counts) {
  if (all(other_counts == 0)) {
    return(NA_real_)
  }
  other_mean <- mean(other_counts)
  other_variance <- var(other_counts)
  if (other_variance > other_mean) {
    dnbinom(count, size = other_mean^2 / (other_variance - other_mean), mu = other_mean)
  } else {
    dpois(count, other_mean)
  }
}

find_outliers <- function(counts, cutoff) {
  remaining <- which(!is.na(counts))
  outlier_indices <- integer()
  while (length(remaining) > 2) {
    probabilities <- vapply(seq_along(remaining), function(i) {
      compute_probability(counts[remaining[i]], counts[remaining[-i]])
    }, numeric(1))
    improbable <- remaining[which(probabilities < cutoff)]
    if (length(improbable) == 0) break
    outlier_indices <- c(outlier_indices, improbable)
    remaining <- setdiff(remaining, improbable)
  }
  sort(outlier_indices)
}

counts <- as.matrix(read.delim(commandArgs(trailingOnly = TRUE)[1], row.names = 1, check.names = FALSE))
seconds <- system.time({
  cutoff <- 1 / mean(colSums(counts, na.rm = TRUE))
  outlier_indices <- lapply(seq_len(nrow(counts)), function(feature) find_outliers(counts[feature, ], cutoff))
})[["elapsed"]]
outliers <- data.frame(
  feature = rep(rownames(counts), lengths(outlier_indices)),
  sample = colnames(counts)[unlist(outlier_indices)]
)
write.table(outliers, stdout(), sep = "\t", quote = FALSE, row.names = FALSE)
message(seconds)
