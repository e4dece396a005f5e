# Rscript export_study.R ROOT NAME COUNTS SHEET
# Writes the public study NAME to the count matrix COUNTS and the sample sheet SHEET.
args <- commandArgs(trailingOnly = TRUE)
source(file.path(args[1], "tests/benchmarks/public_studies.R"))
study <- load_public_studies(file.path(args[1], "build/public"))[[args[2]]]
data.table::fwrite(data.frame(gene = rownames(study$counts), study$counts, check.names = FALSE), args[3], sep = "\t")
data.table::fwrite(list(sample = colnames(study$counts), group = study$group), args[4], sep = "\t")
