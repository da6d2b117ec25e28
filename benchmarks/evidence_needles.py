"""Is a narrow peak found? Each problem makes other data from each seed, and sums its true evidence over a grid."""

import time
from collections.abc import Callable

import click
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from problems import Problem, linear_evidence, midpoints, normal
from scipy import stats
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

import modsel as ms


def one_amplitude(score: NDArray, norm: NDArray, spread: float) -> NDArray:
    "The log Bayes factor of a template s with a N(0, spread) amplitude in unit noise, from s·y and s·s."
    precision = norm + spread**-2
    return score**2 / (2 * precision) - np.log(precision * spread**2) / 2


def burst(seed: int, ordered: bool = True) -> Problem:
    "Two change points and three means, for 1,000 values with one step and a burst of 5."
    rng, n = np.random.default_rng(seed), 1000
    y, start = rng.normal(size=n), rng.integers(500, 950)
    y[start : start + 5] += 4
    y[rng.integers(100, 400) :] += 0.5
    sums, constant = np.r_[0, y.cumsum()], normal(y).sum()

    def loglik(a: NDArray, b: NDArray, m: NDArray) -> NDArray:
        edges = np.column_stack([0 * a, np.minimum(a, b), np.maximum(a, b), 0 * a + n])
        return constant + (m * np.diff(sums[edges]) - m * m * np.diff(edges) / 2).sum(1)

    a, b = np.meshgrid(np.arange(1, n), np.arange(1, n))
    edges = [0, np.minimum(a, b), np.maximum(a, b), n]
    given = sum(one_amplitude(sums[edges[i + 1]] - sums[edges[i]], edges[i + 1] - edges[i], 3) for i in range(3))
    truth, means = constant + logsumexp(given) - 2 * np.log(n - 1), stats.norm(np.zeros(3), 3)
    if ordered:
        priors = {"t": ms.Ordered(stats.randint([1, 1], n)), "m": means}
        return Problem("burst", priors, lambda t, m: loglik(t[:, 0], t[:, 1], m), truth)
    return Problem("burst", {"a": stats.randint(1, n), "b": stats.randint(1, n), "m": means}, loglik, truth)


def point_source(seed: int) -> Problem:
    "The place and flux of a star, and the sky's level, in an image of 64 by 64 pixels."
    rng, pixels = np.random.default_rng(seed), np.arange(64) + 0.5

    def profile(at: NDArray) -> NDArray:
        return np.exp(-((pixels - at[:, None]) ** 2) / (2 * 0.7**2))

    row, column = profile(rng.uniform(3, 61, 2))
    image = 2 + 7 * np.outer(row, column) + rng.normal(size=(64, 64))
    constant, total = normal(image).sum(), image.sum()

    def loglik(x: NDArray, y: NDArray, flux: NDArray, sky: NDArray) -> NDArray:
        rows, columns = profile(x), profile(y)
        score = ((rows @ image) * columns).sum(1) - sky * rows.sum(1) * columns.sum(1)
        norm = (rows**2).sum(1) * (columns**2).sum(1)
        return constant + sky * total - image.size * sky**2 / 2 + flux * score - flux**2 * norm / 2

    # The sky integrates first, and leaves the star a template with its mean taken out.
    grid, precision = profile(midpoints(0, 64, 1280)[0]), image.size + 1 / 100
    light, norm = np.outer(grid.sum(1), grid.sum(1)), np.outer((grid**2).sum(1), (grid**2).sum(1))
    star = one_amplitude(grid @ image @ grid.T - light * total / precision, norm - light**2 / precision, 10)
    truth = constant + one_amplitude(total, image.size, 10) + logsumexp(star) - np.log(star.size)
    priors = {"x": stats.uniform(0, 64), "y": stats.uniform(0, 64), "flux": stats.norm(0, 10), "sky": stats.norm(0, 10)}
    return Problem("point_source", priors, loglik, truth)


def short_transit(seed: int) -> Problem:
    "The period, phase and depth of a dip that lasts 2% of an orbit, from 400 times in 40 days."
    rng, duty = np.random.default_rng(seed), 0.02
    t = rng.uniform(0, 40, 400)

    def dips(period: NDArray, phase: NDArray) -> NDArray:
        turns = t / period[:, None] - phase[:, None]
        return 1.0 * (turns - np.floor(turns) < duty)

    y = rng.normal(-3 * dips(rng.uniform(1, 4, 1), rng.random(1))[0])
    constant = normal(y).sum()

    def loglik(period: NDArray, phase: NDArray, depth: NDArray) -> NDArray:
        inside = dips(period, phase)
        return constant + depth * (inside @ y) - depth**2 * inside.sum(1) / 2

    def given(periods: NDArray) -> NDArray:
        "Exact in the phase, which matters only where it passes an observation."
        edges = np.hstack([t / periods[:, None] - duty, t / periods[:, None]]) % 1
        order, start = edges.argsort(1), dips(periods, 0 * periods)
        change = np.repeat([1, -1], len(t))[order]
        count = start.sum(1, keepdims=True) + change.cumsum(1)
        total = (start @ y)[:, None] + (change * np.tile(y, 2)[order]).cumsum(1)
        edges.sort(1)
        return logsumexp(one_amplitude(total, count, 3), b=np.diff(edges, append=edges[:, :1] + 1), axis=1)

    truth = constant + refined_mean(given, 1, 4, 10_000)
    priors = {"period": stats.uniform(1, 3), "phase": stats.uniform(), "depth": stats.norm(0, 3)}
    return Problem("short_transit", priors, loglik, truth)


def refined_mean(log_f: Callable[[NDArray], NDArray], low: float, high: float, cells: int, parts: int = 41) -> float:
    "The log of the mean of exp(`log_f`), by the midpoint rule. The heaviest cells and their neighbours are divided."
    nodes, log_width = midpoints(low, high, cells)
    logs = np.concatenate([log_f(part) for part in np.array_split(nodes, cells // 100)])
    heavy = np.unique((np.argsort(-logs)[:12, None] + [-1, 0, 1]).clip(0, cells - 1))
    for cell in heavy:
        logs[cell] = logsumexp(log_f(nodes[cell] + np.exp(log_width) * midpoints(-0.5, 0.5, parts)[0])) - np.log(parts)
    return logsumexp(logs) - np.log(cells)


def eccentric_orbit(seed: int) -> Problem:
    "The period and phase of an orbit of eccentricity 0.85, and two amplitudes, from 60 nights in 300."
    rng, e = np.random.default_rng(seed), 0.85
    t = rng.uniform(0, 300, 60)
    # Kepler's equation is solved once, in a table of the true anomaly against the share of a turn.
    eccentric = np.linspace(0, 2 * np.pi, 20_001)
    turn, distance = (eccentric - e * np.sin(eccentric)) / (2 * np.pi), 1 - e * np.cos(eccentric)
    shapes = (np.cos(eccentric) - e) / distance + e, np.sqrt(1 - e**2) * np.sin(eccentric) / distance
    table = np.array([np.interp(midpoints(0, 1, 2**14)[0], turn, shape) for shape in shapes])

    def design(frequency: NDArray, phase: NDArray) -> NDArray:
        steps = (2**14 * (frequency[:, None] * t + phase[:, None])).astype(int) % 2**14
        return table[:, steps].swapaxes(0, 1)

    def loglik(frequency: NDArray, phase: NDArray, k: NDArray) -> NDArray:
        return normal(y, (k[:, None] @ design(frequency, phase))[:, 0]).sum(1)

    angle = rng.uniform(0, 2 * np.pi)
    y = rng.normal(4 * np.array([np.cos(angle), np.sin(angle)]) @ design(rng.uniform(0.05, 0.5, 1), rng.random(1))[0])

    def given(frequencies: NDArray) -> NDArray:
        phases = midpoints(0, 1, 150 if len(frequencies) > 50 else 1500)[0]
        logs = [linear_evidence(y, design(np.full(len(phases), f), phases), 4) for f in frequencies]
        return logsumexp(logs, axis=1) - np.log(len(phases))

    priors = {"frequency": stats.uniform(0.01, 0.49), "phase": stats.uniform(), "k": stats.norm(np.zeros(2), 4)}
    return Problem("eccentric_orbit", priors, loglik, refined_mean(given, 0.01, 0.5, 6000, parts=21))


MAKERS: dict[str, Callable[[int], Problem]] = {
    "burst": burst,
    "unordered_burst": lambda seed: burst(seed, ordered=False),
    "point_source": point_source,
    "short_transit": short_transit,
    "eccentric_orbit": eccentric_orbit,
}


def run(problem: Problem, se: float, seed: int) -> dict[str, float]:
    start = time.process_time()
    found = ms.evidence(ms.Model(problem.loglik, problem.priors, vectorized=True), se=se, seed=seed)
    z, cpu = abs(found.log_z - problem.log_z) / found.se, time.process_time() - start
    return dict(asked=se, z=z, reliable=found.reliable, calls=found.n_evals, cpu=cpu)


def summary(runs: pd.DataFrame) -> dict[str, str]:
    "A result is right if it is reliable and within four of its errors of the truth."
    return {
        "right": f"{np.sum(runs.reliable & (runs.z < 4))}",
        "wrong and reliable": f"{np.sum(runs.reliable & ~(runs.z < 4))}",
        "unreliable": f"{np.sum(~runs.reliable)}",
        "within 2 s.e.": f"{np.sum(runs.z <= 2)}",
        "median calls": f"{float(f'{runs.calls.median():.3g}'):,.0f}",
        "mean seconds": f"{runs.cpu.mean():.1f}",
    }


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(MAKERS)))
@click.option("--seeds", default=20, help="Data sets of each problem.")
@click.option("--first", default=0, help="The first seed.")
def main(names: tuple[str, ...], seeds: int, first: int) -> None:
    for index, name in enumerate(names or MAKERS):
        problems = {seed: MAKERS[name](seed) for seed in range(first, first + seeds)}
        for se in (0.05, 0.2):
            row = summary(pd.DataFrame(run(one, se, seed + 1000 * (se > 0.1)) for seed, one in problems.items()))
            if not index and se == 0.05:
                print("| problem | `se` |", " | ".join(row), "|\n|---|--:" + "|--:" * len(row) + "|")
            print(f"| `{name}` | {se} |", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
