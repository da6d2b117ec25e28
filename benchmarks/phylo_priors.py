"""How often the default priors on a tree give strong support to the wrong model. The results are in phylo_priors.md.

Data are simulated from the simpler and from the richer model of each pair. A full evidence for each would take an hour, so
Laplace's approximation clears the data sets that are far from strong support for the wrong model. The default `evidence` decides
all the others, and the worst of each row as well. `--exact` gives it every one.
"""

import click
import numpy as np
from phylo_peers import row
from scipy import stats

import modsel as ms
from modsel import phylo
from modsel.phylo.fixed_tree.ridge_proposal import RidgedPosterior

STRONG = 3.0  # ln Bayes factor: Kass and Raftery's "strong" starts at 6 on the scale of 2 ln
CLEARED = 1.0  # Laplace's ln Bayes factor for the wrong model, below which it is taken at its word
CLOSE, FAR = (
    0.05,
    2,
)  # on branches below the first, a second peak may lie at a long tree, and so many climbs look for it
SCALES = (0.001, 0.01, 0.1, 1.0)  # the mean length of a branch
SIZES = ((5, 200), (12, 1000))  # taxa and sites
RICHER = {  # the richer model of each pair with JC, and the values that its data are simulated with
    "HKY": "HKY{4}+F{0.3,0.2,0.2,0.3}",
    "JC+G": "JC+G{0.5}",
    "JC+I": "JC+I{0.3}",
    "JC+R2": "JC+R2{0.7,0.3,0.3,2.6}",
}
PAIRS = (*RICHER, "no clock", "two partitions")
SLOWER = 1 / 3  # the second partition's rate, where it has its own


def coalescent(taxa: int, scale: float, rng: np.random.Generator) -> phylo.Tree:
    "A rooted tree that follows a clock. Its ages are not drawn from the clock's own prior, which would flatter that."
    lineages, now = [(f"t{number}", 0.0) for number in range(taxa)], 0.0
    for left in range(taxa, 1, -1):
        now += rng.exponential(2 / (left * (left - 1)))
        joined = (lineages.pop(rng.integers(len(lineages))) for _ in range(2))
        lineages.append(("(" + ",".join(f"{text}:{now - age}" for text, age in joined) + ")", now))
    tree = phylo.read_tree(lineages[0][0] + ";")
    return tree.with_lengths(tree.lengths * scale / tree.lengths.mean())


def simulated(pair: str, rich: bool, tree: phylo.Tree, sites: int, rng: np.random.Generator) -> phylo.Alignment:
    "Data from the simpler or the richer model of `pair`."
    if pair == "two partitions" and rich:
        halves = (tree.with_lengths(tree.lengths * 2 * rate / (1 + SLOWER)) for rate in (1, SLOWER))
        first, second = (phylo.simulate("JC", own, sites // 2, seed=rng).sequences() for own in halves)
        return phylo.from_sequences({name: first[name] + second[name] for name in first})
    return phylo.simulate(RICHER.get(pair, "JC") if rich else "JC", tree, sites, seed=rng)


def models(pair: str, rich: bool, size: tuple[int, int], scale: float, seed: int, exponential: bool) -> tuple:
    "The true model and the wrong one, of one data set."
    rng, (taxa, sites) = np.random.default_rng([seed, SCALES.index(scale), *size]), size
    tree = coalescent(taxa, scale, rng)
    if rich or pair != "no clock":
        tree = tree.with_lengths(rng.exponential(scale, tree.n_branches))
    alignment = simulated(pair, rich, tree, sites, rng)
    priors = {"branch_lengths": stats.expon(scale=0.1)} if exponential else {}
    simpler = richer = phylo.model("JC", alignment, tree, priors=priors)
    if pair == "no clock":
        simpler = phylo.model(
            "JC", alignment, tree, clock="strict", priors={"root_age": stats.expon()} if priors else {}
        )
    elif pair == "two partitions":
        halves = phylo.partition(alignment, {"first": f"1-{sites // 2}"})
        richer = phylo.model("JC", alignment, tree, partitions=halves, priors=priors)
    else:
        richer = phylo.model(pair, alignment, tree, priors=priors).integrand()
    return (richer, simpler) if rich else (simpler, richer)


def laplace(model: ms.StatisticalModel, scale: float, far: int = 0) -> float:
    "Laplace's approximation at the best of the peaks nearest to a tree of the true size, and to `far` draws of the prior."
    drawn = model.space.unpack(model.space.draw(np.random.default_rng(0), 50))
    near = {name: value.mean(axis=0) for name, value in drawn.items()}
    near |= {name: np.full(near[name].shape, scale) for name in near.keys() & {"branch_lengths", "root_age"}}
    starts = [near, *({name: value[draw] for name, value in drawn.items()} for draw in range(far))]
    return float(np.nanmax([RidgedPosterior(model, start).whole.log_z for start in starts]))


def factors(pairs: list[tuple], scales: list[float], exact: bool, shifts: list[float]) -> tuple[np.ndarray, int]:
    "The ln Bayes factor of the wrong model in each of the (true, wrong) `pairs`, and how many are unreliable."
    cases = zip(pairs, scales, strict=True)
    found = np.array([laplace(wrong, own, FAR * (own < CLOSE)) - laplace(true, own) for (true, wrong), own in cases])
    unreliable = 0
    for number in np.flatnonzero(exact | ~(found < CLEARED) | (found == found.max())):
        true, wrong = (ms.evidence(model, se=0.2, seed=1) for model in pairs[number])
        shifts.append(wrong.log_z - true.log_z - found[number])
        found[number], unreliable = wrong.log_z - true.log_z, unreliable + (not (true.reliable and wrong.reliable))
    return found, unreliable


@click.command(help=__doc__)
@click.argument("truth", type=click.Choice(["simpler", "richer"]))
@click.option("--sets", default=20, help="Data sets in each cell.")
@click.option("--pair", "pairs", type=click.Choice(PAIRS), multiple=True, default=PAIRS)
@click.option("--exact", is_flag=True, help="Work out every evidence.")
@click.option(
    "--exponential", is_flag=True, help="Each branch exponential with mean 0.1, and a clock's root with mean 1."
)
def main(truth: str, sets: int, pairs: tuple[str, ...], exact: bool, exponential: bool) -> None:
    row("richer model", "taxa × sites", *SCALES, "unreliable")
    shifts: list[float] = []
    for pair in pairs:
        for size in SIZES:
            scales = [scale for scale in SCALES for _ in range(sets)]
            both = [
                models(pair, truth == "richer", size, scale, n % sets, exponential) for n, scale in enumerate(scales)
            ]
            found, unreliable = factors(both, scales, exact, shifts)
            cells = (f"{(own > STRONG).sum()} ({own.max():+.1f})" for own in found.reshape(-1, sets))
            row(pair, "{} × {:,}".format(*size), *cells, unreliable)
    print(f"In {len(shifts)} data sets, the evidence was from {min(shifts):+.1f} to {max(shifts):+.1f} above Laplace.")


if __name__ == "__main__":
    main()
