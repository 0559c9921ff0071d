# Prints the median seconds from a file to bic.glm's summary, then each kept model's predictors.
suppressMessages(library(BMA))
arguments <- commandArgs(TRUE)
run <- function() {
  d <- read.csv(arguments[1])
  # By default it would first drop predictors until 30 columns are left, the intercept included.
  found <- bic.glm(d[names(d) != "y"], d$y, glm.family = "binomial", maxCol = ncol(d))
  capture.output(summary(found))
  found
}
found <- run()
cat(median(replicate(as.integer(arguments[2]), system.time(run())[["elapsed"]])), "\n")
writeLines(apply(found$which, 1, function(has) paste(sub("[.]x$", "", found$namesx[has]), collapse = " ")))
