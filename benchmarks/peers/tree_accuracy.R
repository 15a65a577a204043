# Mean accuracy and size of one of R's trees over the folds of each table.
source("clock.R")
given <- arguments()

fitted <- function(train) {
  x <- train[-ncol(train)]
  y <- train[[ncol(train)]]
  if (given$method == "rpart") {
    model <- rpart::rpart(y ~ ., cbind(x, y = y))
    return(list(model = model, size = sum(model$frame$var == "<leaf>")))
  }
  model <- C50::C5.0(x, y, rules = given$method == "rules", trials = if (given$method == "boost") 10 else 1)
  list(model = model, size = sum(model$size, na.rm = TRUE))
}

scores <- sapply(given$tables, function(path) {
  # C5.0 stops on a column with one value.
  table <- Filter(function(column) length(unique(na.omit(column))) > 1, read_table(path))
  # C5.0's file format cannot hold every character of a level; their order is kept.
  for (name in names(Filter(is.factor, table))) levels(table[[name]]) <- sprintf("v%03d", seq_len(nlevels(table[[name]])))
  rowMeans(sapply(unique(table$fold), function(k) {
    fit <- fitted(table[table$fold != k, -1])
    test <- table[table$fold == k, -1]
    c(mean(predict(fit$model, test[-ncol(test)], type = "class") == test[[ncol(test)]]), fit$size)
  }))
})
answer(accuracy = unname(scores[1, ]), size = unname(scores[2, ]))
