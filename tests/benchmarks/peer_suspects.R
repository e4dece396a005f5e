# Rscript peer_suspects.R COUNTS...
# Prints the file, the rule and the sample for each sample that a common PCA-based rule flags.

component_count <- 2
variable_feature_count <- 500

for (path in commandArgs(trailingOnly = TRUE)) {
  counts <- as.matrix(data.table::fread(path), rownames = 1)
  counts[1, ] <- pmax(counts[1, ], 1) # edgeR rejects an empty library.
  study <- edgeR::calcNormFactors(edgeR::DGEList(counts))
  log_cpm <- edgeR::cpm(study, log = TRUE)
  sums_of_squares <- rowSums((log_cpm - rowMeans(log_cpm))^2)
  profiles <- t(log_cpm[head(order(sums_of_squares, decreasing = TRUE), variable_feature_count), ])

  scores <- prcomp(profiles)$x[, seq_len(component_count)]
  flagged <- list(
    pca = apply(abs(scale(scores)) > 3, 1, any),
    grid = !rrcov::PcaGrid(profiles, k = component_count)@flag
  )
  for (rule in names(flagged)) {
    for (sample in colnames(counts)[flagged[[rule]]]) cat(path, "\t", rule, "\t", sample, "\n", sep = "")
  }
}
