# Rscript boot_strength.R RESAMPLES CORES < table.csv
# Prints the seconds, alone or on all cores, whichever is less, and then each pair's strength.
suppressMessages(library(bnlearn))
data <- read.csv(file("stdin"), colClasses = "factor")
given <- as.integer(commandArgs(TRUE))
workers <- parallel::makeCluster(given[2])
invisible(parallel::clusterEvalQ(workers, library(bnlearn)))
set.seed(0)

resample <- function(cluster) {
  found <<- boot.strength(data, cluster, given[1], algorithm = "hc", algorithm.args = list(score = "bic"))
}
timed <- function(cluster) system.time(resample(cluster))[["elapsed"]]

seconds <- min(timed(NULL), timed(workers))
parallel::stopCluster(workers)
cat(seconds, paste(found$from, found$to, found$strength), sep = "\n")
