"""The evidence from given draws, beside R's bridgesampling on the very same draws. Needs Rscript, and emcee.

WORDS pick the cases whose names hold one of them.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click
import emcee
import numpy as np
from numpy.typing import NDArray
from scipy import signal, special, stats

import modsel as ms


class Case(NamedTuple):
    "A log density in Python and in R, its exact log area, and a sampler that gives (chains, draws, parameters)."

    density: Callable[[NDArray], NDArray]
    in_r: str
    low: list[float]
    log_z: float
    sample: Callable[[np.random.Generator], NDArray]


def normals(rng: np.random.Generator, size: int, memory: float) -> NDArray:
    "Four chains of 1,000 standard normal draws, with the correlation `memory` between neighbours."
    noise = rng.normal(size=(4, 1000, size))
    noise[:, 1:] *= np.sqrt(1 - memory**2)
    return signal.lfilter([1], [1, -memory], noise, axis=1)


def gammas(memory: float) -> Case:
    shape = np.array([1.0, 1, 2, 3, 8])
    return Case(
        lambda x: ((shape - 1) * np.log(x) - x).sum(-1),
        "sum(c(0, 0, 1, 2, 7) * log(x) - x)",
        [0] * 5,
        special.gammaln(shape).sum(),
        lambda rng: special.gammaincinv(shape, special.ndtr(normals(rng, 5, memory))),
    )


def walk(size: int, memory: float) -> Case:
    "A normal random walk, whose steps are strongly correlated."
    return Case(
        lambda x: -0.5 * np.sum(np.diff(x, prepend=0) ** 2, -1),
        "-0.5 * sum(diff(c(0, x))^2)",
        [-np.inf] * size,
        size / 2 * np.log(2 * np.pi),
        lambda rng: normals(rng, size, memory).cumsum(-1),
    )


def banana() -> Case:
    def sample(rng: np.random.Generator) -> NDArray:
        z = normals(rng, 2, 0.5)
        return np.stack([z[..., 0], z[..., 0] ** 2 + z[..., 1] / 4], -1)

    in_r = "-0.5 * x[1]^2 - 8 * (x[2] - x[1]^2)^2"
    return Case(
        lambda x: -0.5 * x[:, 0] ** 2 - 8 * (x[:, 1] - x[:, 0] ** 2) ** 2,
        in_r,
        [-np.inf] * 2,
        np.log(np.pi / 2),
        sample,
    )


def heavy() -> Case:
    return Case(
        lambda x: -2 * np.log1p(x**2 / 3).sum(-1),
        "-2 * sum(log1p(x^2 / 3))",
        [-np.inf] * 8,
        -8 * stats.t.logpdf(0, 3),
        lambda rng: special.stdtrit(3, special.ndtr(normals(rng, 8, 0.5))),
    )


def by_emcee() -> Case:
    "The gammas, by 1,000 steps of 32 walkers that start from exact draws."
    case = gammas(0)

    def sample(rng: np.random.Generator) -> NDArray:
        sampler = emcee.EnsembleSampler(
            32, 5, lambda x: np.where(x.min(1) > 0, case.density(abs(x)), -np.inf), vectorize=True
        )
        state = np.random.RandomState(rng.integers(2**32)).get_state()
        sampler.run_mcmc(emcee.State(case.sample(rng)[0, :32], random_state=state), 1000)
        return sampler.get_chain(thin=2).swapaxes(0, 1)

    return case._replace(sample=sample)


CASES = {
    "5 gammas, independent draws": gammas(0),
    "5 gammas, autocorrelation 0.9": gammas(0.9),
    "5 gammas, emcee": by_emcee(),
    "3 normals, independent draws": walk(3, 0),
    "40 normals, autocorrelation 0.5": walk(40, 0.5),
    "banana, autocorrelation 0.5": banana(),
    "8 Student t(3), autocorrelation 0.5": heavy(),
}

R_SCRIPT = """
suppressMessages(library(bridgesampling)); set.seed(1)
low <- c({low}); names(low) <- paste0("x", seq_along(low))
draws <- array(readBin("{path}", "double", prod({shape})), {shape})
for (run in seq_len(dim(draws)[4])) {{
  chains <- coda::mcmc.list(lapply(seq_len(dim(draws)[3]), function(chain) {{
    x <- t(draws[, , chain, run]); colnames(x) <- names(low); coda::mcmc(x) }}))
  cpu <- system.time(found <- bridge_sampler(chains, log_posterior = function(x, data) {density}, data = NULL,
                                             lb = low, ub = pmax(low, Inf), silent = TRUE))[[1]]
  cat(format(found$logml, digits = 12), error_measures(found)$cv, cpu, "\\n")
}}
"""


def in_r(case: Case, draws: NDArray) -> NDArray:
    "For each run, R's estimate at its defaults, its stated error, and its CPU time."
    with tempfile.TemporaryDirectory() as folder:
        draws.tofile(path := Path(folder) / "draws")
        low = ", ".join(map(str, case.low)).replace("inf", "Inf")
        script = R_SCRIPT.format(low=low, path=path.as_posix(), shape=f"c{draws.shape[::-1]}", density=case.in_r)
        output = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True).stdout
    return np.loadtxt(output.splitlines(), ndmin=2)


def ours(case: Case, draws: NDArray, seed: int) -> tuple[float, ...]:
    start, bounds = time.process_time(), [(low, None) for low in case.low]
    found = ms.evidence_from_draws(draws, case.density, bounds=bounds, vectorized=True, seed=seed)
    return found.log_z, found.se, time.process_time() - start, found.reliable, found.n_evals


def cells(runs: NDArray, truth: float) -> str:
    error, se, cpu = runs[:, 0] - truth, runs[:, 1], runs[:, 2]
    true, stated = np.sqrt(np.mean(error**2)), np.sqrt(np.mean(se**2))
    return f"{true:.4f} | {stated:.4f} | {np.mean(abs(error) <= 2 * se):.0%} | {cpu.mean():.2f}"


@click.command(help=__doc__)
@click.argument("words", nargs=-1)
@click.option("--seeds", default=40, help="Sets of draws for each case.")
@click.option("--peer/--no-peer", default=True, help="Whether to run R.")
def main(words: tuple[str, ...], seeds: int, peer: bool) -> None:
    print(
        "| draws | by | true error | stated error | within 2 se | CPU s | density calls | reliable |\n"
        + "|---" * 8
        + "|"
    )
    for name, case in CASES.items():
        if words and not any(word in name for word in words):
            continue
        draws = np.array([case.sample(np.random.default_rng([1, seed])) for seed in range(seeds)])
        runs = np.array([ours(case, one, seed) for seed, one in enumerate(draws)])
        print(
            f"| {name} | modsel | {cells(runs, case.log_z)} | {runs[:, 4].mean():,.0f} | {runs[:, 3].mean():.0%} |",
            flush=True,
        )
        if peer:
            print(f"| | R | {cells(in_r(case, draws), case.log_z)} | {draws[0, ..., 0].size:,} | |", flush=True)


if __name__ == "__main__":
    main()
