# Simulates a study with crossed and nested factors and a response of every family, and stores the peers' fits.
# Run it in this folder: Rscript make_fits.R. It writes crossed.csv and crossed.jsonl, which
# nbs/mixed/formulas/20_against_peers.ipynb reads. Each line of the latter names the peer and its version.
suppressMessages({ library(lme4); library(glmmTMB); library(ordinal); library(BayesFactor); library(jsonlite) })
options(warn = 1)
set.seed(2)

# 60 subjects in 12 sites answer 400 of the 900 possible questions about 15 items.
d <- expand.grid(s = 1:60, item = 1:15)[sample(900, 400), ]
n <- nrow(d)
d <- transform(d,
  site = (s - 1) %/% 5, seat = s %% 5, x = round(rnorm(n), 2), f = sample(c("a", "b", "c"), n, TRUE),
  w = sample(1:3, n, TRUE), total = sample(4:12, n, TRUE)
)
effect <- function(group, sd) rnorm(60, 0, sd)[group]
line <- with(d, 0.4 * x + 0.4 * (f == "b") + effect(s, 0.7) + effect(s, 0.4) * x + effect(item, 0.6) + effect(item, 0.3) * x + effect(site + 1, 0.6))
kept <- runif(n) > plogis(-1 + d$x)
d <- transform(d,
  y = round(10 + line + rnorm(n, 0, 0.8), 2), yes = rbinom(n, 1, plogis(line)), hits = rbinom(n, total, plogis(line)),
  count = rpois(n, exp(1.5 + line / 3)), clumped = rnbinom(n, 2, mu = exp(1 + line / 2)),
  amount = signif(rgamma(n, 4, 4 / exp(1 + line / 5)), 4), share = signif(rbeta(n, 12 * plogis(line / 2), 12 * plogis(-line / 2)), 4),
  rating = findInterval(line + rlogis(n), c(-2, -0.5, 0.5, 2)) + 1
)
d <- transform(d, sparse = count * kept, rare = clumped * kept, spent = amount * kept, tried = hits * kept)
write.csv(d, "crossed.csv", row.names = FALSE, quote = FALSE)
for (name in c("s", "item", "site", "seat", "f")) d[[name]] <- factor(d[[name]])
new <- d[1:6, ]
new$s <- factor(c(as.character(new$s[1:4]), "99", "99"))  # the last two rows are of a new subject

output <- file("crossed.jsonl", "w")
keep <- function(peer, text, options, ...) {
  case <- list(peer = paste(peer, packageVersion(peer)), formula = text, options = options, ...)
  writeLines(toJSON(case, auto_unbox = TRUE, digits = I(9), null = "null"), output)
  flush(output)
}
store <- function(peer, text, options, fit, beta, se, ...) keep(
  peer, text, Filter(Negate(is.null), options),
  loglik = as.numeric(logLik(fit)), k = attr(logLik(fit), "df"), beta = I(unname(beta)), se = I(unname(se)), ...
)
by_lme4 <- function(text, family = "gaussian", link = NULL, weights = NULL, reml = FALSE, profile = FALSE) {
  given <- list(as.formula(text), d, weights = if (!is.null(weights)) d[[weights]])
  fit <- if (family == "gaussian") do.call(lmer, c(given, list(REML = reml, control = lmerControl("bobyqa"))))
         else do.call(glmer, c(given, list(family = do.call(family, as.list(link)), control = glmerControl("bobyqa", tolPwrss = 1e-12))))
  store(
    "lme4", text, list(family = family, link = link, weights = weights, reml = reml), fit, fixef(fit), sqrt(Matrix::diag(vcov(fit))),
    singular = isSingular(fit), predicted = unname(predict(fit, new, type = "response", allow.new.levels = TRUE)),
    profile = if (profile) unname(confint(fit, "theta_", quiet = TRUE))
  )
}
by_tmb <- function(text, family, link, zeros = NULL, weights = NULL) {
  name <- switch(family, negative_binomial = "nbinom2", gamma = if (is.null(zeros)) "Gamma" else "ziGamma", beta = "beta_family", family)
  start <- if (link %in% c("inverse", "identity", "sqrt")) list(beta = c(if (link == "inverse") 0.4 else 3, 0), theta = c(-3, -3))
  fit <- do.call(glmmTMB, list(
    as.formula(text), quote(d), do.call(name, list(link = link)), as.formula(if (is.null(zeros)) "~ 0" else zeros),
    weights = if (!is.null(weights)) as.name(weights), start = start
  ))
  found <- predict(fit, new[1:4, ], type = "link", se.fit = TRUE)
  store(
    "glmmTMB", text, list(family = family, link = link, zero_inflation = zeros, weights = weights), fit, fixef(fit)$cond,
    sqrt(diag(vcov(fit)$cond)), predicted = predict(fit, new[1:4, ], type = "response"), link_se = unname(found$se.fit)
  )
}
by_clmm <- function(text, link) {
  fit <- do.call(clmm, list(as.formula(text), transform(d, rating = ordered(rating)), link = link))
  order <- c(4 + seq_along(fit$beta), 1:4)  # the coefficients, and then the thresholds
  store("ordinal", text, list(family = "ordinal", link = link), fit, coef(fit)[order], sqrt(diag(vcov(fit)))[order])
}

for (reml in c(FALSE, TRUE)) {
  by_lme4("y ~ x + f + (1 | s) + (1 | item)", reml = reml, profile = !reml)
  by_lme4("y ~ x * f + (x | s) + (x | item) + (1 | site)", reml = reml)
  by_lme4("y ~ x + (x | site/seat)", reml = reml)
  by_lme4("y ~ x + offset(total / 9) + (x || s) + (1 | item)", weights = "w", reml = reml)
  by_lme4("y ~ poly(x, 2) + (x | s)", reml = reml)
}
by_lme4("y ~ x + (1 | site/s) + (f | item) + (1 | item:site)")
by_lme4("y ~ x + (1 | s) + (1 | item) + (1 | w) + (1 | total)")
for (link in c("logit", "probit", "cloglog", "cauchit")) by_lme4("yes ~ x + f + (1 | s) + (1 | item)", "binomial", link)
by_lme4("cbind(hits, total - hits) ~ x + (x | s) + (1 | item)", "binomial")
by_lme4("hits / total ~ x + (1 | site/seat)", "binomial", weights = "total")
by_lme4("count ~ x + offset(log(total)) + (1 | s) + (1 | item) + (1 | s:item)", "poisson")
by_lme4("count ~ x + (1 | s) + (1 | item)", "poisson", "sqrt")
by_lme4("count ~ x + (1 | s) + (1 | item)", "poisson", weights = "w")

both <- "~ x + (1 | s) + (1 | item)"
by_tmb("clumped ~ x + f + (1 | s) + (1 | item)", "negative_binomial", "log")
by_tmb(paste("clumped", both), "negative_binomial", "log", weights = "w")
by_tmb(paste("rare", both), "negative_binomial", "log", "~ x")
by_tmb("sparse ~ x + (1 | site/seat)", "poisson", "log", "~ x + f")
by_tmb(paste("cbind(tried, total - tried)", both), "binomial", "logit", "~ 1")
for (link in c("log", "inverse", "identity")) by_tmb(paste("amount", both), "gamma", link)
by_tmb(paste("spent", both), "gamma", "log", "~ x")
for (link in c("logit", "probit", "cloglog")) by_tmb(paste("share", both), "beta", link)
by_tmb(paste("y", both), "gaussian", "log")
by_clmm("rating ~ x + f + (1 | s) + (1 | item)", "logit")
# Not cloglog: for that, this clmm fits the mirror image, the log-log, and so disagrees with its own clm.
by_clmm("rating ~ x + f + (1 | s)", "probit")
by_clmm("rating ~ x + (x | s)", "logit")

# Bayes factors over the model with the mean alone.
set.seed(3)
for (text in c(
  "y ~ (1 | s) + (1 | item)", "y ~ f + (1 | s) + (1 | item)", "y ~ x + f + (1 | s) + (1 | item)", "y ~ x * f + (1 | site)",
  "y ~ x + total + f * factor(seat) + (1 | site)"
)) {
  plain <- as.formula(gsub("\\(1 \\| (\\w+)\\)", "\\1", sub("factor(seat)", "seat", text, fixed = TRUE)))
  found <- lmBF(plain, d, whichRandom = c("s", "item", "site"), iterations = 20000, progress = FALSE)@bayesFactor
  keep("BayesFactor", text, list(priors = "jzs"), log_bf = found$bf, error = found$error)
}
close(output)
