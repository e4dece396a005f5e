# Rscript peer_times.R THREADS PEER INPUT [OUTPUT...]    prints the peer's times in seconds, without R's start-up
# Rscript peer_times.R THREADS convert INPUT DIRECTORY   writes the matrix in the other formats that iloo reads
# If INPUT is a directory, all its files are read.
args <- commandArgs(trailingOnly = TRUE)
data.table::setDTthreads(as.integer(args[1]))
options(datatable.showProgress = FALSE)
input <- args[3]
outputs <- args[-(1:3)]

read_input <- function(path) {
  if (dir.exists(path)) {
    return(lapply(list.files(path, full.names = TRUE), data.table::fread))
  }
  if (endsWith(path, ".gz")) data.table::fread(cmd = paste("gzip -dc", shQuote(path))) else data.table::fread(path)
}
read_counts <- function() as.matrix(read_input(input), rownames = 1)

measure_times <- function(run_job) {
  times <- numeric()
  while (length(times) < 3 || (length(times) < 15 && sum(times) < 1)) {
    gc()
    start <- Sys.time()
    run_job()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  times
}

# Times reading `input` and writing the tables in `outputs`, without any analysis.
time_read_write <- function() {
  tables <- lapply(outputs, read_input)
  measure_times(function() {
    read_input(input)
    for (i in seq_along(tables)) {
      path <- tempfile(fileext = basename(outputs[i]))
      data.table::fwrite(tables[[i]], path, sep = "\t", na = "NA", quote = FALSE)
      unlink(path)
    }
  })
}

time_step <- function(package, run_step) {
  loadNamespace(package)
  matrix <- read_counts()
  measure_times(function() run_step(matrix))
}

run_deseq <- function(matrix) {
  study <- DESeq2::DESeqDataSetFromMatrix(matrix, data.frame(row.names = colnames(matrix)), ~1)
  suppressWarnings(DESeq2::DESeq(study, minReplicatesForReplace = Inf, quiet = TRUE))
}

simulate_counts <- function(matrix) {
  columns <- lapply(seq_len(ncol(matrix)), function(j) as.integer(rnbinom(nrow(matrix), mu = matrix[, 1], size = 3)))
  data.table::fwrite(columns, tempfile(), sep = "\t")
}

convert_input <- function(directory) {
  table <- read_input(input)
  data.table::fwrite(table, file.path(directory, "counts.csv"))
  dir.create(file.path(directory, "files"))
  for (sample in head(names(table)[-1], 1000)) {
    data.table::fwrite(table[, c("feature", sample), with = FALSE], file.path(directory, "files", sample),
                       sep = "\t", col.names = FALSE)
  }
  # Half of the counts get three decimals, like salmon's estimated counts.
  set.seed(1)
  fractions <- round(runif(nrow(table), -1, 1), 3)
  for (sample in names(table)[-1]) {
    data.table::set(table, j = sample, value = table[[sample]] + pmax(base::sample(fractions), 0))
  }
  data.table::fwrite(table, file.path(directory, "fractions.tsv"), sep = "\t")
}

cat(switch(args[2],
  convert = convert_input(args[4]),
  "fread" = measure_times(function() read_input(input)),
  "read_excel" = measure_times(function() readxl::read_excel(input, progress = FALSE)),
  "fread + fwrite" = time_read_write(),
  "calcNormFactors" = time_step("edgeR", edgeR::calcNormFactors),
  "estimateSizeFactors" = time_step("DESeq2", DESeq2::estimateSizeFactorsForMatrix),
  "DESeq" = time_step("DESeq2", run_deseq),
  "rnbinom + fwrite" = time_step("stats", simulate_counts)
))
