# Loads real studies from Debian's R packages. Each study is a list of a count matrix and the group of each sample.

# Unpacks `package` into `work_directory` without installing it, as its dependencies are not needed.
unpack_package <- function(package, work_directory) {
  directory <- file.path(work_directory, "usr/lib/R/site-library", package)
  if (!dir.exists(directory)) {
    name <- paste0("r-bioc-", tolower(package))
    script <- sprintf("cd %s && apt-get download -qq %s && dpkg -x %s_*.deb .", shQuote(work_directory), name, name)
    stopifnot(system(script) == 0)
  }
  directory
}

read_public_studies <- function(work_directory) {
  dir.create(work_directory, recursive = TRUE, showWarnings = FALSE)
  datasets <- new.env()
  load(file.path(unpack_package("HTSFilter", work_directory), "data/sultan.RData"), datasets)
  load(file.path(unpack_package("DEGreport", work_directory), "data/humanGender.rda"), datasets)
  lazyLoad(file.path(unpack_package("TCGAbiolinks", work_directory), "data/Rdata"), datasets)
  prostate <- read.delim(file.path(unpack_package("goseq", work_directory), "extdata/Li_sum.txt"), row.names = 1)
  list(
    cell_lines = list(counts = Biobase::exprs(datasets$sultan), group = Biobase::pData(datasets$sultan)$cell.line),
    prostate = list(counts = as.matrix(prostate), group = rep(c("mock", "androgen"), c(4, 3))),
    # In a TCGA barcode, characters 14 and 15 distinguish tumour from normal tissue.
    breast = list(counts = round(as.matrix(datasets$dataBRCA)), group = substr(colnames(datasets$dataBRCA), 14, 15)),
    geuvadis = list(
      counts = SummarizedExperiment::assay(datasets$humanGender),
      group = SummarizedExperiment::colData(datasets$humanGender)$group
    )
  )
}

# The studies are cached as plain matrices, since their packages' classes take seconds to load.
load_public_studies <- function(work_directory) {
  cache_file <- file.path(work_directory, "studies.rds")
  if (!file.exists(cache_file)) saveRDS(suppressMessages(read_public_studies(work_directory)), cache_file)
  readRDS(cache_file)
}
