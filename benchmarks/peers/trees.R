# rpart with its ten folds, or C50, from a data frame whose text is already factors.
source("clock.R")
given <- arguments()
table <- read_table(given$path)
names(table)[ncol(table)] <- "y"
# C5.0 passes its data through a text format that some punctuation breaks.
for (name in names(Filter(is.factor, table))) levels(table[[name]]) <- paste0("v", seq_len(nlevels(table[[name]])))

c50 <- function(...) function(rows) C50::C5.0(rows[-ncol(rows)], rows$y, ...)
fit <- switch(given$task,
  cart = function(rows) rpart::rpart(y ~ ., rows, cp = 0.001, xval = 10),
  c50 = c50(),
  `c50-rules` = c50(rules = TRUE),
  `c50-boost` = c50(trials = 10)
)
answer(seconds = seconds(function() fit(table), warm_up = function() fit(head(table, 500))))
