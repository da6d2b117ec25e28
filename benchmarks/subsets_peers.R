# One peer's work, for subsets.py: Rscript subsets_peers.R JOB FILE. It prints CPU seconds, and then names and values.
args <- commandArgs(TRUE)
if (args[1] == "crime") {
  d <- MASS::UScrime
  d[, -2] <- log(d[, -2])
  write.csv(d, args[2], row.names = FALSE)
  quit()
}
if (args[1] == "growth") {
  write.csv(get(data(datafls, package = "BMS")), args[2], row.names = FALSE)
  quit()
}
suppressMessages(library(sub("_.*", "", args[1]), character.only = TRUE))
d <- read.csv(args[2], stringsAsFactors = TRUE)
x <- d[, names(d) != "y"]
set.seed(1)
seconds <- system.time(found <- switch(args[1],
  BMS = coef(bms(cbind(y = d$y, x), mprior = "uniform", mcmc = "enumerate", user.int = FALSE))[, "PIP"],
  leaps = c(bic = min(summary(regsubsets(x, d$y, nvmax = ncol(x)))$bic)),
  BayesFactor_regression = {  # a sample of the models, each named by its terms
    rows <- replicate(300, names(x)[runif(ncol(x)) < 0.5 | seq_along(x) == sample(ncol(x), 1)], simplify = FALSE)
    factors <- sapply(rows, function(own) linearReg.R2stat(nrow(d), length(own), summary(lm(d$y ~ ., x[own]))$r.squared)$bf)
    setNames(factors, sapply(rows, paste, collapse = "+"))
  },
  BayesFactor_anova = {
    table <- extractBF(anovaBF(y ~ a * b * c + id, d, whichRandom = "id", iterations = 40000, progress = FALSE), logbf = TRUE)
    own <- gsub(" |\\+ id", "", rownames(table))
    setNames(c(table$bf, table$error), c(own, paste0("error_", own)))
  }
))
cat(seconds[["user.self"]], "\n")
cat(paste(names(found), found), sep = "\n")
