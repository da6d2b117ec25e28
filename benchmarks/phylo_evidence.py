"""The evidence beside MrBayes's steppingstone, and how often its error bars hold. The results are in phylo.md."""

import time
from collections.abc import Callable

import click
import numpy as np
from numpy.typing import NDArray
from phylo_peers import mrbayes, row
from scipy import special, stats

import modsel as ms
from modsel import phylo
from modsel.core.base.weights import log_mean

STEPPINGSTONE = "ssp nsteps=50; ss ngen=510000 nruns=1 nchains=1 samplefreq=100 printfreq=1000000 diagnfreq=1000000;"
EXPONENTIAL = {"branch_lengths": stats.expon(scale=0.1)}  # the prior of the values from other programs


def timed(model: Callable[[], phylo.TreeModel], seeds: int) -> tuple[list[ms.Evidence], float]:
    "The default evidence of a fresh model for each seed, and the CPU seconds of one, with its fit."
    start = time.process_time()
    runs = [ms.evidence(model(), seed=seed) for seed in range(seeds)]
    return runs, (time.process_time() - start) / seeds


def grid(model: phylo.TreeModel, axes: dict[str, list[float]], points: int) -> float:
    "The log evidence by Gauss-Legendre quadrature, with each number up to its limit as one axis."
    nodes, weights = special.roots_sh_legendre(points)
    limits = np.concatenate(list(axes.values()))
    index = np.indices([points] * len(limits)).reshape(len(limits), -1).T
    x = limits * nodes[index] ** 2  # crowds the points near zero
    log_weight: NDArray = np.log(2 * limits * nodes[index] * weights[index]).sum(axis=1)
    columns = np.split(x, np.cumsum([len(listed) for listed in axes.values()])[:-1], axis=1)
    values = {name: part if name == "branch_lengths" else part[:, 0] for name, part in zip(axes, columns, strict=True)}
    prior, lengths = model.priors["branch_lengths"], values["branch_lengths"]
    compound = isinstance(prior, phylo.CompoundDirichlet)
    log_weight += prior.logpdf(lengths, model.alignment.n_taxa) if compound else prior.logpdf(lengths).sum(axis=1)
    log_weight += sum(model.priors[name].logpdf(values[name]) for name in axes.keys() - {"branch_lengths"})
    return float(special.logsumexp(model.loglik(**values) + log_weight))


def weighed(model: phylo.TreeModel, rng: np.random.Generator) -> tuple[float, float]:
    "The log evidence and its error by plain importance sampling from the proposal, which has no chains to lag."
    guide = model.proposal()
    draws = (guide.draw(rng, 5000) for _ in range(80))
    return log_mean(np.concatenate([model.posterior.log_density(x) - guide.log_pdf(x) for x in draws]))


@click.group()
def main() -> None:
    ms.evidence(phylo.model("JC", phylo.simulate("JC", phylo.random_tree(2, seed=1), 50, seed=1)))  # loads everything


@main.command()
@click.argument("names", nargs=-1)
@click.option("--seeds", default=8, help="Our runs.")
@click.option("--runs", default=4, help="MrBayes's runs; 0 to leave it out.")
def race(names: tuple[str, ...], seeds: int, runs: int) -> None:
    "The time to a log evidence and its error, on the primates' tree."
    alignment = phylo.primates()
    tree = phylo.build_tree(alignment)
    row("model", "modsel: mean, s.d. (stated)", "time", "calls", "MrBayes: mean, s.d.", "time", "time to ±0.05")
    for name in names:
        found, seconds = timed(lambda name=name: phylo.model(name, alignment, tree, priors=EXPONENTIAL), seeds)
        ours, stated = np.array([one.log_z for one in found]), np.mean([one.se for one in found])
        cells = f"{ours.mean():.3f}, {ours.std(ddof=1):.4f} ({stated:.4f})", f"{seconds:.1f} s", found[0].n_evals
        if not runs:
            row(name, *cells)
            continue
        reports = [mrbayes(ms.fit(found[0].model), STEPPINGSTONE, seed) for seed in range(1, runs + 1)]
        theirs = np.array([report.number(r"Marginal likelihood \(ln\)\s+-+\s+1") for report in reports])
        their_seconds = np.mean([report.seconds for report in reports])
        to_target = their_seconds * theirs.var(ddof=1) / 0.05**2  # if its variance falls as 1 / time
        row(
            name,
            *cells,
            f"{theirs.mean():.2f}, {theirs.std(ddof=1):.2f}",
            f"{their_seconds:.1f} s",
            f"{to_target:,.0f} s",
        )


@main.command()
@click.argument("names", nargs=-1)
def ladder(names: tuple[str, ...]) -> None:
    "Our own steppingstone from the prior, which does not use the proposal."
    alignment = phylo.primates()
    tree = phylo.build_tree(alignment)
    for name in names:
        start = time.process_time()
        found = ms.evidence(phylo.model(name, alignment, tree, priors=EXPONENTIAL), ms.Steppingstone(), seed=1)
        status = " ".join(found.problems) or "reliable"
        row(name, f"{found.log_z:.2f} ± {found.se:.2f}", f"{time.process_time() - start:.0f} s", status)


@main.command()
@click.option("--seeds", default=40)
@click.option("--exponential", is_flag=True, help="Each branch exponential with mean 0.1, in place of the default.")
@click.option("--first", default=6, help="How many of the cases.")
def coverage(seeds: int, exponential: bool, first: int) -> None:
    "The share of seeds whose estimate is within two standard errors of the truth."
    model = "HKY{4}+F{0.3,0.2,0.2,0.3}+I{0.3}+G4{0.8}"
    three = phylo.simulate("JC", phylo.read_tree("(a:0,b:0,c:0.05);"), 500, seed=1)
    pair = phylo.simulate(model, phylo.read_tree("(a:0.2,b:0.2);"), 500, seed=1)
    tree = phylo.read_tree("((a:0,b:0):0.2,(c:0.3,d:0.1):0,(e:0.2,f:0.002):0.1);")
    six = phylo.simulate(model, tree, 500, seed=1)
    bushy = phylo.random_tree(8, mean_length=0.05, seed=3)
    variation = {"pinv": [1.0], "alpha": [25.0]}
    skewed, codons = phylo.simulate("JC+G4{0.08}", bushy, 500, seed=1), phylo.codon_positions(six)
    cases = [
        (
            "3 taxa, two identical, JC",
            phylo.model("JC", three),
            {"branch_lengths": [0.05, 0.05, 0.2]},
        ),
        (
            "a pair, JC+I+G4",
            phylo.model("JC+I+G", pair),
            {"branch_lengths": [4.0 if exponential else 150.0]} | variation,
        ),
        ("6 taxa, three branches of 0, HKY+I+G4", phylo.model("HKY+I+G", six, tree), None),
        ("8 taxa, gamma shape 0.08, JC+G4", phylo.model("JC+G", skewed, bushy), None),
        ("6 taxa, three partitions, each K2P+I+G4", phylo.model("K2P+I+G", six, tree, partitions=codons), None),
        ("the primates, GTR+I+G4", phylo.model("GTR+I+G", phylo.primates(), phylo.build_tree(phylo.primates())), None),
    ]
    row("case", "truth", "from", "within 2 s.e.", "reliable", "mean s.e.", "mean miss")
    for label, case, axes in cases[:first]:
        informed = (case.with_priors(**EXPONENTIAL) if exponential else case).integrand()
        runs = [ms.evidence(informed, seed=seed) for seed in range(seeds)]
        if axes:
            truth, coarse = (grid(informed, axes, points) for points in (90, 76))
            assert abs(truth - coarse) < 1e-3, (truth, coarse)
            error, source = 0.0, "quadrature"
        else:  # a plain model has no proposal, so it starts from the prior and cannot share the proposal's blind spots
            plain = ms.Model(informed.loglik, informed.parameterization.bounded(informed.priors), vectorized=True)
            long = ms.evidence(plain, se=0.005, seed=seeds)
            both = (long.log_z, long.se), weighed(informed, np.random.default_rng(seeds))
            truth, error = max(both)  # a missed tail can only lower an estimate
            source = "the prior {:.3f} ± {:.3f}, weights {:.3f} ± {:.3f}".format(*both[0], *both[1])
        within = sum(abs(run.log_z - truth) <= 2 * np.hypot(run.se, error) for run in runs)
        counts = f"{within} of {seeds}", sum(run.reliable for run in runs), f"{np.mean([run.se for run in runs]):.4f}"
        row(label, f"{truth:.4f}", source, *counts, f"{np.mean([run.log_z for run in runs]) - truth:+.4f}")


if __name__ == "__main__":
    main()
