# One peer's fit, for glmm.py: Rscript glmm_peers.R PEER FILE FORMULA FAMILY ZEROS DISPERSION CORRELATION.
# With "export" it writes a package's data set.
args <- commandArgs(TRUE)
if (args[1] == "export") {
  d <- get(data(list = args[4], package = args[3]))
  if (args[4] == "Ovary") d$visit <- ave(d$Time, d$Mare, FUN = seq_along)
  write.csv(d, args[2], row.names = FALSE)
  quit()
}
suppressMessages(library(args[1], character.only = TRUE))
d <- read.csv(args[2], stringsAsFactors = TRUE)
text <- as.formula(args[3])
family <- sub("negative_binomial", "nbinom2", args[4])
for (name in all.vars(text)) if (grepl(paste0("\\| *", name, "\\)"), args[3])) d[[name]] <- factor(d[[name]])
if (family == "ordinal") d[[all.vars(text)[1]]] <- ordered(d[[all.vars(text)[1]]])
by_nlme <- function() {  # which takes one random term apart from the formula, and a dispersion of one factor
  parts <- strsplit(args[3], " + (", fixed = TRUE)[[1]]
  given <- list(as.formula(parts[1]), d, method = "ML", correlation = corAR1(form = as.formula(sub("ar1\\((.*)\\)", "~ \\1", args[7]))))
  if (args[6] != "~ 1") given$weights <- varIdent(form = as.formula(paste("~ 1 |", all.vars(as.formula(args[6])))))
  if (length(parts) == 1) return(do.call(gls, given))
  do.call(lme, c(given, random = as.formula(paste("~", sub("\\)$", "", parts[2])))))
}
work <- function() {
  fit <- switch(args[1],
    lme4 = if (family == "gaussian") lmer(text, d, REML = FALSE) else glmer(text, d, family),
    glmmTMB = glmmTMB(text, d, family, ziformula = as.formula(args[5]), dispformula = as.formula(args[6])),
    nlme = by_nlme(),
    ordinal = clmm(text, data = d)
  )
  se <- sqrt(Matrix::diag(if (args[1] == "glmmTMB") vcov(fit)$cond else vcov(fit)))
  c(logLik(fit), attr(logLik(fit), "df"), if (args[1] == "ordinal") se[names(fit$beta)] else se)
}
seconds <- function() sum(system.time(result <<- work())[1:2])
if ((taken <- seconds()) < 3) taken <- seconds()  # the first call loads code
cat("RESULT", format(c(taken, result), digits = 12), "\n")
