# Rscript bnlearn.R sample NETWORK.bif.gz SAMPLE.csv, or: Rscript bnlearn.R search SAMPLE.csv RUNS
suppressMessages(library(bnlearn))
arguments <- commandArgs(TRUE)

if (arguments[1] == "sample") {
  set.seed(1)
  cases <- rbn(read.bif(gzfile(arguments[2])), 10000)
  cases <- Filter(function(column) length(unique(column)) > 1, cases)
  coded <- lapply(cases[sample(ncol(cases))], function(column) paste0("s", as.integer(column)))
  names(coded) <- paste0("v", seq_along(coded))
  write.csv(coded, arguments[3], row.names = FALSE, quote = FALSE)
} else {
  seconds <- numeric()
  for (run in seq_len(as.integer(arguments[3]))) {
    seconds[run] <- system.time({
      cases <- read.csv(arguments[2], stringsAsFactors = TRUE)
      network <- if (ncol(cases) > 100) hc(cases) else tabu(cases)
    })[["elapsed"]]
  }
  cat(2 * (score(network, cases) - score(empty.graph(names(cases)), cases)), median(seconds))
}
