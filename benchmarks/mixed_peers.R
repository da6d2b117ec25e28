# One fit by nlmixr2 or lme4, for benchmarks/mixed.py: Rscript mixed_peers.R TASK DATA.csv
# Each is made twice. Prints "RESULT", -2 ln L, the CPU seconds of the first and the second call, and the estimates.
arguments <- commandArgs(TRUE)
task <- arguments[1]
data <- read.csv(arguments[2], na.strings = c(".", ""))

oral <- function() {
  ini({
    tka <- log(1.5); tcl <- log(2.7); tv <- log(31); sigma <- 0.7
    eta.ka ~ 0.6; eta.cl ~ 0.3; eta.v ~ 0.1
  })
  model({
    ka <- exp(tka + eta.ka); cl <- exp(tcl + eta.cl); v <- exp(tv + eta.v)
    linCmt() ~ add(sigma)
  })
}

saturable <- function() {
  ini({
    tka <- log(1.5); tvmax <- log(15); tkm <- log(3); tv <- log(40); cv <- 0.25
    eta.ka ~ 0.2; eta.vmax ~ 0.2; eta.v ~ 0.2
  })
  model({
    ka <- exp(tka + eta.ka); vmax <- exp(tvmax + eta.vmax); km <- exp(tkm); v <- exp(tv + eta.v)
    cp <- central / v
    d/dt(depot) <- -ka * depot
    d/dt(central) <- ka * depot - vmax * cp / (km + cp)
    cp ~ prop(cv)
  })
}

if (task %in% c("sleep", "cbpp")) {
  suppressMessages(library(lme4))
  run <- function() {
    if (task == "sleep") {
      fit <- lmer(Reaction ~ Days + (Days | Subject), data, REML = FALSE)
      return(c(-2 * logLik(fit), fixef(fit)))
    }
    fit <- glmer(cbind(incidence, size - incidence) ~ factor(period) + (1 | herd), data, binomial, nAGQ = 25)
    # Under quadrature lme4 leaves out the likelihood of the saturated model.
    c(-2 * (logLik(fit) + with(data, sum(dbinom(incidence, size, incidence / size, log = TRUE)))), fixef(fit))
  }
} else {
  suppressMessages(library(nlmixr2))
  rxode2::setRxThreads(1)
  data$AMT[is.na(data$AMT)] <- 0
  data$EVID <- as.integer(data$AMT > 0)
  run <- function() {
    method <- if (task == "saem") "saem" else "focei"
    fit <- suppressMessages(nlmixr2(if (task == "saturable") saturable else oral, data, method, list(print = 0)))
    c(-2 * as.numeric(logLik(fit)), fit$theta, diag(fit$omega))
  }
}

cpu <- function() sum(proc.time()[c("user.self", "sys.self", "user.child", "sys.child")])
seconds <- c()
for (call in 1:2) {
  start <- cpu()
  result <- run()
  seconds <- c(seconds, cpu() - start)
}
cat("\nRESULT", format(c(result[1], seconds, result[-1]), digits = 10), "\n")
