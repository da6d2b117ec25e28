"""Evidence problems with many peaks, exchangeable components or a discrete parameter. Working out the answers takes some seconds."""

from collections.abc import Callable
from functools import cache
from math import perm

import numpy as np
from numpy.typing import NDArray
from problems import Problem, linear_evidence, midpoints, normal
from scipy import stats
from scipy.special import gammaln, logsumexp, xlogy


def averaged(y: NDArray, design: Callable[[NDArray], NDArray], nodes: NDArray, spread: float) -> float:
    "The log of the mean of that evidence over equally likely `nodes`."
    parts = np.array_split(nodes, len(nodes) // 2000 + 1)
    return logsumexp(np.concatenate([linear_evidence(y, design(part), spread) for part in parts])) - np.log(len(nodes))


def harmonics(t: NDArray, frequencies: NDArray) -> NDArray:
    "For each row of frequencies, a sine and a cosine of each in turn."
    angle = 2 * np.pi * frequencies[..., None] * t
    return np.stack([np.sin(angle), np.cos(angle)], axis=2).reshape(len(angle), -1, len(t))


def tone() -> Problem:
    "One frequency and nothing else, among about a thousand peaks."
    rng = np.random.default_rng(11)
    t = rng.uniform(0, 80, 45)
    y = rng.normal(2 * np.cos(2 * np.pi * 9.37 * t))

    def loglik(f: NDArray) -> NDArray:
        return normal(y, 2 * np.cos(2 * np.pi * f[:, None] * t)).sum(1)

    return Problem(
        "tone", {"f": stats.uniform(0, 15)}, loglik, logsumexp(loglik(midpoints(0, 15, 150_000)[0])) - np.log(150_000)
    )


def orbit(name: str, amplitude: float) -> Problem:
    "The period, amplitude and phase of a circular orbit, from 50 nights in three years."
    rng = np.random.default_rng(12)
    t = rng.uniform(0, 1100, 50)
    y = rng.normal(amplitude * np.cos(2 * np.pi * t / 2.21 + 0.15))
    priors = {"period": stats.loguniform(1.5, 600), "k": stats.rayleigh(0, 2), "phase": stats.uniform(0, 2 * np.pi)}

    def loglik(period: NDArray, k: NDArray, phase: NDArray) -> NDArray:
        return normal(y, k[:, None] * np.cos(2 * np.pi * t / period[:, None] + phase[:, None])).sum(1)

    periods = np.exp(midpoints(np.log(1.5), np.log(600), 150_000)[0])
    return Problem(name, priors, loglik, averaged(y, lambda p: harmonics(t, 1 / p[:, None]), periods, 2))


def two_tones() -> Problem:
    "Two exchangeable frequencies, each with a sine and a cosine."
    rng = np.random.default_rng(13)
    t = rng.uniform(0, 60, 50)
    y = rng.normal(1.8 * np.sin(2 * np.pi * 0.52 * t) + 1.3 * np.cos(2 * np.pi * 0.17 * t + 2))
    priors = {"f": stats.uniform(np.zeros(2), 0.7), "b": stats.norm(np.zeros(4), 2)}
    pairs = midpoints(0, 0.7, 800)[0][np.transpose(np.triu_indices(800, 1))]
    truth = averaged(y, lambda f: harmonics(t, f), pairs, 2) + np.log(799 / 800)  # equal frequencies add nothing
    return Problem("two_tones", priors, lambda f, b: normal(y, (b[:, None] @ harmonics(t, f))[:, 0]).sum(1), truth)


def transit() -> Problem:
    "The period, phase and depth of a dip with straight sides, so that the likelihood is made of steps."
    rng = np.random.default_rng(14)
    t = rng.uniform(0, 40, 120)

    def dips(period: NDArray, phase: NDArray) -> NDArray:
        return 1.0 * ((t / period[:, None] - phase[:, None]) % 1 < 0.1)

    y = rng.normal(-2.5 * dips(np.array([1.37]), np.array([0.4]))[0])
    priors = {"period": stats.uniform(1, 3), "phase": stats.uniform(), "depth": stats.norm(0, 2)}
    # Exact in the phase, which matters only where it passes an observation.
    periods, logs = midpoints(1, 4, 30_000)[0], []
    for part in np.array_split(periods, 30):
        edges = np.hstack([t / part[:, None] - 0.1, t / part[:, None]]) % 1
        order, start = edges.argsort(1), dips(part, 0 * part)
        change = np.repeat([1, -1], len(t))[order]
        count = start.sum(1, keepdims=True) + change.cumsum(1)
        total = (start @ y)[:, None] + (change * np.tile(y, 2)[order]).cumsum(1)
        edges.sort(1)
        widths = np.diff(edges, append=edges[:, :1] + 1)
        logs.append(logsumexp(2 * total**2 / (1 + 4 * count) - np.log1p(4 * count) / 2, b=widths))
    truth = normal(y).sum() + logsumexp(logs) - np.log(len(periods))
    return Problem(
        "transit", priors, lambda period, phase, depth: normal(y, depth[:, None] * dips(period, phase)).sum(1), truth
    )


def spectral_line() -> Problem:
    "The place and height of one narrow line among 300 channels."
    channels = np.arange(300)

    def profile(at: NDArray) -> NDArray:
        return np.maximum(1 - ((channels - at[:, None]) / 1.5) ** 2, 0) ** 2

    y = np.random.default_rng(15).normal(5 * profile(np.array([211.3]))[0])
    truth = averaged(y, lambda at: profile(at)[:, None], midpoints(0, 300, 15_000)[0], 3)
    priors = {"at": stats.uniform(0, 300), "height": stats.norm(0, 3)}
    return Problem("spectral_line", priors, lambda at, height: normal(y, height[:, None] * profile(at)).sum(1), truth)


def mixture_loglik(y: NDArray) -> Callable[..., NDArray]:
    "The log-likelihood of a normal mixture."

    def loglik(w: NDArray, mu: NDArray, var: NDArray) -> NDArray:
        kernels = np.exp(-0.5 * (y[:, None] - mu[:, None]) ** 2 / var[:, None])
        return np.log(kernels @ (w / np.sqrt(2 * np.pi * var))[..., None]).sum((1, 2))

    return loglik


def components(k: int) -> Problem:
    "A mixture of `k` normals with conjugate priors, summed over every partition of 11 points."
    y = np.array([-7.4, -6.1, -6.8, -1.9, -1.2, -2.3, 2.6, 3.5, 2.2, 8.1, 7.0])
    priors = {
        "w": stats.dirichlet(np.ones(k)),
        "var": stats.invgamma(np.full(k, 3), scale=1.5),
        "mu": lambda var: stats.norm(0, 7 * np.sqrt(var)),
    }

    @cache
    def block(members: int) -> float:
        own = y[(members >> np.arange(len(y))) & 1 == 1]
        n, squares = len(own), own @ own - 49 * own.sum() ** 2 / (1 + 49 * len(own))
        log = gammaln(3 + n / 2) - gammaln(3) + 3 * np.log(1.5) - (3 + n / 2) * np.log(1.5 + squares / 2)
        return np.exp(log + gammaln(n + 1) - n / 2 * np.log(2 * np.pi) - np.log1p(49 * n) / 2)

    @cache
    def partitions(members: int, blocks: int) -> float:
        if not (members and blocks):
            return float(members == blocks)
        first, total = members & -members, 0.0
        rest = others = members ^ first
        while True:
            total += block(first | others) * partitions(rest ^ others, blocks - 1)
            if not others:
                return total
            others = (others - 1) & rest

    total = sum(perm(k, used) * partitions(2 ** len(y) - 1, used) for used in range(1, k + 1))
    return Problem(f"components_{k}", priors, mixture_loglik(y), np.log(total) + gammaln(k) - gammaln(k + len(y)))


def switch() -> Problem:
    "Counts whose rate changes on one of 79 days."
    y = np.random.default_rng(16).poisson(np.repeat([1.5, 4.0], [52, 28]))
    before, constant = np.r_[0, y.cumsum()], -gammaln(y + 1).sum()
    priors = {"day": stats.randint(1, 80), "rates": stats.gamma(np.full(2, 2.0))}

    def loglik(day: NDArray, rates: NDArray) -> NDArray:
        totals, days = np.c_[before[day], y.sum() - before[day]], np.c_[day, 80 - day]
        return (xlogy(totals, rates) - days * rates).sum(1) + constant

    day = np.arange(1, 80)
    totals, days = np.c_[before[day], y.sum() - before[day]], np.c_[day, 80 - day]
    truth = logsumexp((gammaln(totals + 2) - (totals + 2) * np.log(days + 1)).sum(1)) + constant - np.log(79)
    return Problem("switch", priors, loglik, truth)


# In km/s, as in R's MASS: Postman, Huchra and Geller (1986), by way of Roeder (1990).
VELOCITIES = """
9172 9350 9483 9558 9775 10227 10406 16084 16170 18419 18552 18600 18927 19052 19070 19330 19343 19349 19440 19473
19529 19541 19547 19663 19846 19856 19863 19914 19918 19973 19989 20166 20175 20179 20196 20215 20221 20415 20629
20795 20821 20846 20875 20986 21137 21492 21701 21814 21921 21960 22185 22209 22242 22249 22314 22374 22495 22746
22747 22888 22914 23206 23241 23263 23484 23538 23542 23666 23706 23711 24129 24285 24289 24366 24717 24990 25633
26690 26995 32065 32789 34279
"""


def galaxies(k: int) -> Problem:
    "A mixture of `k` normals for 82 galaxies. The answer is not known, so runs can only be held against each other."
    priors = {
        "w": stats.dirichlet(np.ones(k)),
        "mu": stats.norm(np.full(k, 20.0), 10),
        "var": stats.invgamma(np.full(k, 3), scale=4),
    }
    return Problem(f"galaxies_{k}", priors, mixture_loglik(np.array(VELOCITIES.split(), float) / 1000), np.nan)


PROBLEMS = [
    tone(),
    orbit("planet", 2.5),
    orbit("faint_planet", 1.0),
    orbit("no_planet", 0.0),
    two_tones(),
    transit(),
    spectral_line(),
    switch(),
    components(3),
    components(5),
    galaxies(3),
    galaxies(6),
]
