"""Evidence problems whose answer is known from a closed form or from quadrature.

Every `loglik` is vectorised: each argument has a leading axis of draws.
"""

import runpy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from scipy.special import betaln, gammaln, logsumexp, voigt_profile, xlog1py, xlogy


class Problem(NamedTuple):
    name: str
    priors: dict[str, Any]
    loglik: Callable[..., NDArray]
    log_z: float


def normal(x: ArrayLike, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> NDArray:
    "Normal log density, without SciPy's overhead per call, which would burden the peers."
    return -0.5 * np.square(np.subtract(x, mean) / sd) - np.log(np.sqrt(2 * np.pi) * np.asarray(sd))


def midpoints(low: float, high: float, count: int) -> tuple[NDArray, float]:
    "The nodes of the midpoint rule, and the log of their spacing."
    width = (high - low) / count
    return low + width * (np.arange(count) + 0.5), np.log(width)


def linear_evidence(y: NDArray, design: NDArray, spread: float) -> NDArray:
    "For each design, as [design, term, observation]: the log evidence with unit noise and N(0, spread) coefficients."
    root = np.linalg.cholesky(np.eye(design.shape[1]) + spread**2 * design @ design.mT)
    explained = np.linalg.solve(root, spread * (design @ y)[..., None]) ** 2
    return normal(y).sum() + explained.sum((1, 2)) / 2 - np.log(np.diagonal(root, 0, 1, 2)).sum(1)


def decay() -> Problem:
    "The rate of 300 exponential waiting times."
    n, total = 300, 71.5
    truth = gammaln(n + 1) - (n + 1) * np.log(total + 0.1) + np.log(0.1)
    return Problem("decay", {"rate": stats.expon(scale=10)}, lambda rate: n * np.log(rate) - total * rate, truth)


def die() -> Problem:
    "A loaded die, two of whose faces never came up."
    counts, alpha = np.array([310, 42, 0, 7, 0, 141]), np.full(6, 0.5)
    truth = (gammaln(alpha + counts) - gammaln(alpha)).sum() + gammaln(3) - gammaln(3 + counts.sum())
    return Problem("die", {"p": stats.dirichlet(alpha)}, lambda p: xlogy(counts, p).sum(-1), truth)


def linear(name: str, size: int, rows: int) -> Problem:
    "A regression with a known noise, whose predictors are correlated."
    rng = np.random.default_rng(size)
    x = rng.normal(size=(rows, size)) @ (np.eye(size) + 0.4 * rng.normal(size=(size, size)))
    y = x @ rng.normal(size=size) + rng.normal(size=rows)
    truth = stats.multivariate_normal(cov=9 * x @ x.T + np.eye(rows)).logpdf(y)
    return Problem(name, {"b": stats.norm(np.zeros(size), 3)}, lambda b: normal(y, b @ x.T).sum(-1), truth)


def unknown_noise() -> Problem:
    "Eight coefficients and a variance from 14 rows: the posterior is a heavy-tailed cone."
    rng = np.random.default_rng(2)
    x = rng.normal(size=(14, 8))
    y = x @ rng.normal(size=8) + 0.5 * rng.normal(size=14)
    priors = {"var": stats.invgamma(1.5, scale=1), "b": lambda var: stats.norm(np.zeros(8), 4 * np.sqrt(var))}
    truth = stats.multivariate_t(shape=(16 * x @ x.T + np.eye(14)) / 1.5, df=3).logpdf(y)
    return Problem("unknown_noise", priors, lambda var, b: normal(y, b @ x.T, np.sqrt(var)[:, None]).sum(-1), truth)


def valley() -> Problem:
    "Rosenbrock's curved valley in four dimensions. It is a chain, so it integrates one link at a time."
    grid, log_width = midpoints(-5, 5, 2000)

    def link(a: NDArray, b: NDArray) -> NDArray:
        return -0.5 * (1 - a) ** 2 - 20 * (b - a**2) ** 2

    message = np.zeros(len(grid))
    for _ in range(3):
        message = logsumexp(link(grid[:, None], grid) + message, axis=1) + log_width
    truth = logsumexp(message) + log_width - 4 * np.log(10)
    priors = {"x": stats.uniform(np.full(4, -5.0), 10)}
    return Problem("valley", priors, lambda x: link(x[:, :-1], x[:, 1:]).sum(-1), truth)


def bumps(name: str, weights: list[float], centres: ArrayLike, widths: list[float], prior_sd: float) -> Problem:
    "A likelihood that is a mixture of round normal bumps."
    at, sd = np.asarray(centres), np.array(widths)[:, None]
    truth = logsumexp(np.log(weights) + normal(at, 0, np.hypot(sd, prior_sd)).sum(-1))

    def loglik(x: NDArray) -> NDArray:
        return np.logaddexp.reduce(np.log(weights) + normal(x[:, None], at, sd).sum(-1), axis=-1)

    return Problem(name, {"x": stats.norm(np.zeros(at.shape[1]), prior_sd)}, loglik, truth)


def shells() -> Problem:
    "Two thin spherical shells in five dimensions."
    radius, log_width = midpoints(1, 3, 4000)
    one = logsumexp(normal(radius, 2, 0.1) + 4 * np.log(radius)) + log_width + np.log(8 * np.pi**2 / 3)
    shift = np.array([3.2, 0, 0, 0, 0])

    def loglik(x: NDArray) -> NDArray:
        left, right = np.linalg.norm(x + shift, axis=1), np.linalg.norm(x - shift, axis=1)
        return np.logaddexp(normal(left, 2, 0.1), normal(right, 2, 0.1))

    return Problem("shells", {"x": stats.uniform(np.full(5, -6.0), 12)}, loglik, one + np.log(2) - 5 * np.log(12))


def swapped_labels() -> Problem:
    "The two means of a normal mixture, which can trade places."
    y = np.random.default_rng(3).normal(np.repeat([-1.0, 1.5], 20))

    def loglik(a: NDArray, b: NDArray) -> NDArray:
        return np.logaddexp(np.log(0.45) + normal(y, a[..., None]), np.log(0.55) + normal(y, b[..., None])).sum(-1)

    grid, log_width = midpoints(-4, 4, 200)
    truth = logsumexp(loglik(grid[:, None], grid) + normal(grid[:, None], 0, 5) + normal(grid, 0, 5)) + 2 * log_width
    return Problem("swapped_labels", {"a": stats.norm(0, 5), "b": stats.norm(0, 5)}, loglik, truth)


def groups(name: str, size: int, spread: float, noise: tuple[float, float]) -> Problem:
    "Group means round a common mean, written in the centred form that makes a funnel."
    rng = np.random.default_rng(size)
    sd = rng.uniform(*noise, size)
    y = rng.normal(1, np.hypot(spread, sd))
    priors = {
        "mu": stats.norm(0, 5),
        "tau": stats.halfcauchy(0, 2),
        "theta": lambda mu, tau: stats.norm(mu * np.ones(size), tau),
    }
    log_tau, log_width = midpoints(-14, 6, 600)
    given = [stats.multivariate_normal(cov=25 + np.diag(sd**2 + tau**2)).logpdf(y) for tau in np.exp(log_tau)]
    truth = logsumexp(given + priors["tau"].logpdf(np.exp(log_tau)) + log_tau) + log_width
    return Problem(name, priors, lambda mu, tau, theta: normal(y, theta, sd).sum(-1), truth)


def clinics() -> Problem:
    "Twelve binomial rates drawn from one beta distribution."
    cured, n = np.array([2, 9, 4, 6, 1, 11, 5, 5, 8, 3, 7, 13]), 30
    priors = {
        "a": stats.gamma(3, scale=2),
        "b": stats.gamma(3, scale=5),
        "p": lambda a, b: stats.beta(a * np.ones(12), b),
    }
    logs, log_width = midpoints(-3, 6, 300)
    a, b = np.exp(logs)[:, None, None], np.exp(logs)[:, None]
    given = (betaln(a + cured, b + n - cured) - betaln(a, b)).sum(-1, keepdims=True)
    truth = logsumexp(given + priors["a"].logpdf(a) + priors["b"].logpdf(b) + np.log(a * b)) + 2 * log_width
    return Problem("clinics", priors, lambda a, b, p: (xlogy(cured, p) + xlog1py(n - cured, -p)).sum(-1), truth)


def rare_events() -> Problem:
    "Twenty Poisson rates, half of them pressed against zero."
    counts, exposure = np.tile([0, 1, 0, 12], 5), 40.0
    truth = stats.geom(1 / (1 + exposure)).logpmf(counts + 1).sum()

    def loglik(rate: NDArray) -> NDArray:
        return (xlogy(counts, exposure * rate) - exposure * rate - gammaln(counts + 1)).sum(-1)

    return Problem("rare_events", {"rate": stats.expon(scale=np.ones(20))}, loglik, truth)


def outliers() -> Problem:
    "Cauchy priors far from Cauchy observations: each of six parameters has two modes and no variance."
    y = np.array([1.0, -4, 6, 9, -12, 2])
    priors = {"x": stats.cauchy(np.zeros(6), 1.5)}
    return Problem(
        "outliers", priors, lambda x: -np.log(np.pi * (1 + (y - x) ** 2)).sum(-1), stats.cauchy(0, 2.5).logpdf(y).sum()
    )


def long_tails() -> Problem:
    "Eight Cauchy observations, each under a vague normal prior."
    priors, truth = {"x": stats.norm(np.zeros(8), 50)}, 8 * np.log(voigt_profile(0, 50, 1))
    return Problem("long_tails", priors, lambda x: -np.log(np.pi * (1 + x**2)).sum(-1), truth)


def cliff() -> Problem:
    "The two ends of a uniform sample: the likelihood peaks on the edge of a cliff."
    n, least, most = 25, 2.2, 6.9
    (low, log_low), (high, log_high) = midpoints(0, least, 1500), midpoints(most, 20, 4000)
    truth = logsumexp(-n * np.log(high - low[:, None])) + log_low + log_high - np.log(5 * 15)

    def loglik(low: NDArray, high: NDArray) -> NDArray:
        return np.where((low < least) & (high > most), -n * np.log(high - low), -np.inf)

    return Problem("cliff", {"low": stats.uniform(0, 5), "high": stats.uniform(5, 15)}, loglik, truth)


def funnel() -> Problem:
    "Neal's funnel, hidden in the likelihood."
    v, log_width = midpoints(-20, 20, 4000)
    truth = logsumexp(normal(v, 0, 2) + 7 * normal(0, 0, np.hypot(10, np.exp(v / 2)))) + log_width
    priors = {"x": stats.norm(np.zeros(7), 10), "v": stats.norm(0, 2)}
    return Problem("funnel", priors, lambda x, v: normal(x, 0, np.exp(v / 2)[:, None]).sum(-1), truth)


def bent_tail() -> Problem:
    "Thirty parameters on a ridge that is straight in a proportion, and runs into its bound, as under GTR+I+G."
    slopes = np.linspace(-6, 12, 30)
    p, log_width = midpoints(0, 1, 4000)
    truth = logsumexp(normal(p, 0.15, 0.1) + normal(slopes * p[:, None], 0, np.hypot(3, 1)).sum(-1)) + log_width
    priors = {"p": stats.uniform(), "x": stats.norm(np.zeros(30), 3)}
    return Problem(
        "bent_tail", priors, lambda p, x: normal(p, 0.15, 0.1) + normal(x, slopes * p[:, None]).sum(-1), truth
    )


def ridge(name: str, size: int, width: float, extra: float = -np.inf) -> Problem:
    "A thin parabolic ridge, and beside it a narrow round mode with the log weight `extra`."
    a, log_width = midpoints(-12, 12, 4000)
    along = logsumexp(normal(a, 0, 4) + normal(a, 0.5) + (size - 1) * normal(a**2, 0, np.hypot(4, width))) + log_width
    truth = np.logaddexp(along, extra + size * normal(-3, 0, np.hypot(4, 0.03)))

    def loglik(x: NDArray) -> NDArray:
        on_ridge = normal(x[:, 0], 0.5) + normal(x[:, 1:], x[:, :1] ** 2, width).sum(1)
        return np.logaddexp(on_ridge, extra + normal(x, -3, 0.03).sum(1))

    return Problem(name, {"x": stats.norm(np.zeros(size), 4)}, loglik, truth)


PROBLEMS = [
    decay(),
    die(),
    ridge("ridge", 2, 0.15),
    ridge("beside_ridge", 4, 0.3, 0),
    bumps("narrow_mode", [0.5, 0.5], [[3] * 6, [-3] * 6], [0.6, 0.15], 4),
    linear("linear_5", 5, 40),
    linear("linear_6", 6, 40),
    linear("linear_50", 50, 80),
    unknown_noise(),
    valley(),
    bumps("three_modes", [0.5, 0.3, 0.2], [[3, 3, -3, 0], [-3, 2, 3, 1], [0, -4, 0, -3]], [0.6, 0.3, 0.12], 4),
    bumps("two_modes_20", [0.6, 0.4], [[1.5] * 20, [-1.5] * 20], [0.3, 0.25], 3),
    bumps("spike", [0.5, 0.5], [[0.3] * 8, [0.3] * 8], [0.5, 0.02], 2),
    shells(),
    swapped_labels(),
    groups("groups_weak", 16, 0.5, (1, 3)),
    groups("groups_strong", 48, 2.0, (0.05, 1.5)),
    clinics(),
    rare_events(),
    outliers(),
    long_tails(),
    cliff(),
    funnel(),
    bent_tail(),
]


def load(path: str | None, names: tuple[str, ...]) -> list[Problem]:
    "The problems above, or the `PROBLEMS` of the file at `path`; only those in `names`, if any are given."
    problems = runpy.run_path(path)["PROBLEMS"] if path else PROBLEMS
    by_name = {problem.name: problem for problem in problems}
    return [by_name[name] for name in names or by_name]
