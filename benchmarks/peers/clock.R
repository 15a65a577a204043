# R peers are timed by the rule in clock.py.
seconds <- function(call, warm_up = call) {
  warm_up()
  times <- c()
  while (length(times) < 7 && sum(times) < 3) {
    times <- c(times, system.time(call())[["elapsed"]])
  }
  median(times)
}

arguments <- function() jsonlite::fromJSON(commandArgs(trailingOnly = TRUE)[1])

answer <- function(...) cat("\n", jsonlite::toJSON(list(...), auto_unbox = TRUE, digits = NA), "\n", sep = "")

read_table <- function(path) read.csv(path, na.strings = "", stringsAsFactors = TRUE)
