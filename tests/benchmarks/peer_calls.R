# Rscript peer_calls.R edger|deseq2 COUNTS FLAGS
# Writes a peer's calls as a table of flags, by the rules of George et al. (2015), and prints the peer's version.
args <- commandArgs(trailingOnly = TRUE)
table <- read.delim(args[2], check.names = FALSE)
counts <- as.matrix(table[-1])
rownames(counts) <- make.unique(as.character(table[[1]]))

# A count is an outlier if its robust weight is below the 10% quantile of the weights that are below 0.5.
call_with_edger <- function(counts) {
  study <- edgeR::calcNormFactors(edgeR::DGEList(counts))
  weights <- edgeR::estimateGLMRobustDisp(study, matrix(1, ncol(counts), 1))$weights
  weights < quantile(weights[weights < 0.5], 0.1)
}

# A count is an outlier if its Cook's distance exceeds DESeq2's default cutoff.
call_with_deseq2 <- function(counts) {
  study <- DESeq2::DESeqDataSetFromMatrix(counts, data.frame(row.names = colnames(counts)), ~1)
  study <- DESeq2::estimateSizeFactors(study)
  fit <- tryCatch(
    suppressWarnings(DESeq2::DESeq(study, minReplicatesForReplace = Inf, quiet = TRUE)),
    # The trend fit fails at near-zero dispersions. DESeq2's error message recommends these gene-wise estimates.
    error = function(error) {
      study <- DESeq2::estimateDispersionsGeneEst(study, quiet = TRUE)
      DESeq2::dispersions(study) <- S4Vectors::mcols(study)$dispGeneEst
      DESeq2::nbinomWaldTest(study, quiet = TRUE)
    }
  )
  SummarizedExperiment::assay(fit, "cooks") > qf(0.99, 1, ncol(counts) - 1)
}

calls <- switch(args[1], edger = call_with_edger(counts), deseq2 = call_with_deseq2(counts))
flags <- matrix(as.integer(calls %in% TRUE), nrow(counts), dimnames = dimnames(counts))
write.table(flags, args[3], sep = "\t", quote = FALSE, col.names = NA)
package <- switch(args[1], edger = "edgeR", deseq2 = "DESeq2")
cat(package, format(packageVersion(package)), "on R", format(getRversion()))
