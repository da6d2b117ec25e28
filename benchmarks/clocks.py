"""The evidence of clocks and tree priors: its truth, its error, its cost beside BEAST, and the test for temporal signal.

python benchmarks/clocks.py blank [TAXA] | hypotheses | simulations [DATA_SETS [KINDS [TAXA]]] | coverage [DATA_SETS [RATE_SD]]
python benchmarks/clocks.py strict | relaxed  DENGUE [SEEDS [BEAST_RUNS]]
python benchmarks/clocks.py yellow_fever YFV [CLOCKS [MODEL]]

DENGUE and YFV are the paths of Dengue4.env.nex and YFV.nex, which are among the examples of BEAST 1.10 and in Debian's
beast-mcmc-examples. BEAST itself is Debian's beast-mcmc.
"""

import sys
import time

import numpy as np
from clocks_beast import steppingstone
from scipy import special, stats

import modsel as ms
from modsel import phylo
from modsel.phylo.topologies.dated.rooted_topologies import clade_bits
from modsel.phylo.topologies.dated.tree_priors import draw_coalescent

PRIORS = {"rate": stats.lognorm(1, scale=0.001), "population_size": stats.lognorm(1, scale=30)}
RICH_PRIORS = PRIORS | {
    "kappa": stats.lognorm(1.25, scale=np.e),
    "alpha": stats.expon(scale=0.5),
    "frequencies": stats.dirichlet([1] * 4),
    "rate_sd": stats.expon(scale=1 / 3),
}
STRONG = 3  # a log Bayes factor
RATE = 0.001  # of the simulations
FIRST_SEED = 100  # the default priors were chosen on the data sets of lower seeds


def timed(model, se=0.1, seed=1):
    "An evidence, and the CPU seconds that it took."
    start = time.process_time()
    found = ms.evidence(model, se=se, seed=seed)
    seconds = time.process_time() - start
    print(f"{model.name[:70]}: {found.log_z:.3f} ± {found.se:.3f} in {seconds:.0f} s", *found.problems, flush=True)
    return found, seconds


def gaps(taxa):
    dates = {f"t{number}": 2000 + number for number in range(taxa)}
    return phylo.from_sequences(dict.fromkeys(dates, "----"), "dna"), dates


def blank(taxa=10):
    "With no data, every log evidence is 0."
    alignment, dates = gaps(int(taxa))
    for clock in ("strict", "lognormal"):
        for history in ("constant", "exponential", "yule"):
            own = None if history == "yule" else dates
            timed(phylo.model("JC", alignment, phylo.AnyTree(), clock=clock, tree_prior=history, dates=own))


def newick(tips, lengths):
    "The tree of a row in preorder, whose taxa are t0, t1 and so on."
    stack = []
    for tip, length in zip(tips[::-1], lengths[::-1], strict=True):
        stack.append((f"t{tip}" if tip >= 0 else f"({stack.pop()},{stack.pop()})") + f":{length:.12g}")
    return phylo.read_tree(stack[0] + ";")


def durations(tips, ages):
    "Of the branch above each node of a row."
    waiting, found = [ages[0]], []
    for tip, age in zip(tips, ages, strict=True):
        found.append(waiting.pop() - age)
        waiting += [age, age] if tip < 0 else []
    return np.array(found)


def simulated(rng, rate_sd, taxa=8, sites=1000):
    "An alignment, its dates and the root's date, under the coalescent. The dates span up to 30 years."
    sampled = np.sort(rng.uniform(0, 30, taxa))
    tips, ages = draw_coalescent(sampled, 20, rng)
    tree = newick(tips, RATE * durations(tips, ages) * rng.lognormal(-(rate_sd**2) / 2, rate_sd, len(tips)))
    dates = {f"t{tip}": 2020 - age for tip, age in enumerate(sampled)}
    return phylo.simulate("JC", tree, sites, seed=rng), dates, 2020 - ages[0]


def hypotheses():
    "Evidences that must agree with each other: in days and years, over a clade and its absence, on one tree, and in partitions."
    alignment, dates, _ = simulated(np.random.default_rng(3), 0.0, taxa=6, sites=150)

    def evidence(trees, **options):
        given = dict(clock="lognormal", tree_prior="exponential", dates=dates) | options
        found = timed(phylo.model("JC", alignment, trees, **given), 0.05)[0]
        chances = [float(note.split(" is ")[-1].split(" ±")[0]) for note in found.notes if "ln prior prob" in note]
        return found, found.log_z + sum(chances)

    whole, log_z = evidence(phylo.AnyTree())
    print(f"days less years: {evidence(phylo.AnyTree(), dates={k: 365 * v for k, v in dates.items()})[1] - log_z:.3f}")
    group = (whole.clades - 0.5).abs().idxmin().split(", ")
    having, lacking = (evidence(phylo.AnyTree(**{side: [group]}))[1] for side in ("having", "lacking"))
    print(f"having and lacking, less any tree: {np.logaddexp(having, lacking) - log_z:.3f}")
    print(
        f"the clade's probability: {special.expit(having - lacking):.3f}, and in the draws {whole.probability(group):.3f}"
    )
    one, share = evidence(phylo.read_tree(whole.tree.newick()))

    def clades(found, row):
        return {
            frozenset(n for tip, n in enumerate(found.taxa) if bits >> tip & 1) for bits in clade_bits(row.tolist())
        }

    seen = np.mean([clades(whole, row) == clades(one, one.topologies[0]) for row in whole.topologies])
    print(f"one tree's probability: {np.exp(share - log_z):.3f}, and in the draws {seen:.3f}")
    equal = {"partition_shares": stats.dirichlet([1e5] * 3)}
    parts = evidence(phylo.AnyTree(), partitions=phylo.codon_positions(alignment), priors=equal)[1]
    print(f"partitions that are held to one speed, less none: {parts - log_z:.3f}")


def median_gamma(found, alignment, draws=200):
    "What the log evidence gains if each of the four rates is its category's median, as BEAST's is, and not its mean."
    numbered = phylo.from_sequences({f"t{tip}": alignment.sequences()[name] for tip, name in enumerate(found.taxa)})
    gains = []
    for draw in range(draws):
        tips, alpha = found.topologies[draw], found.draws["alpha"][draw]
        tree = newick(tips, found.rates[draw] * durations(tips, found.ages[draw]))
        medians = stats.gamma(alpha).ppf([1 / 8, 3 / 8, 5 / 8, 7 / 8])
        rates = ",".join(f"0.25,{max(rate, 1e-9):.9f}" for rate in medians / medians.mean())
        base = f"HKY{{{found.draws['kappa'][draw]}}}+F{{{','.join(map(str, found.draws['frequencies'][draw]))}}}"
        ours = f"{base}+G4{{{max(alpha, 0.02):.6f}}}"  # below which three of the rates are 0 either way
        gains.append(phylo.loglik(f"{base}+R4{{{rates}}}", numbered, tree) - phylo.loglik(ours, numbered, tree))
    return np.log(np.mean(np.exp(gains))), stats.sem(np.exp(gains)) / np.mean(np.exp(gains))


def beside_beast(path, rich, seeds, beast_runs, length):
    "Our evidence over some seeds, and BEAST's steppingstone with `length` steps on each stone."
    alignment = phylo.read_alignment(path)
    dates = {name: 1900 + int(name[-2:]) for name in alignment.names}
    name, clock, priors = ("HKY+G", "lognormal", RICH_PRIORS) if rich else ("JC", "strict", PRIORS)
    model = phylo.model(name, alignment, phylo.AnyTree(), clock=clock, dates=dates, priors=priors)
    ours = [timed(model, seed=seed) for seed in range(1, int(seeds) + 1)]
    print(ours[0][0].estimates, f"stated error {np.sqrt(np.mean([found.se**2 for found, _ in ours])):.3f}", sep="\n")
    if rich:
        print("with BEAST's gamma rates, add {:.3f} ± {:.3f}".format(*median_gamma(ours[0][0], alignment)), flush=True)
    runs = {"modsel": [(found.log_z, seconds) for found, seconds in ours], "BEAST": []}
    for seed in range(1, int(beast_runs) + 1):
        log_z, seconds, medians = steppingstone(alignment, dates, rich, length, seed)
        print(f"BEAST: {log_z:.3f} in {seconds:.0f} s", medians.round(5).to_dict(), flush=True)
        runs["BEAST"].append((log_z, seconds))
    for program, rows in runs.items():
        if len(rows) > 1:
            log_z, seconds = np.transpose(rows)
            print(
                f"{program}: mean {log_z.mean():.3f}, spread {log_z.std(ddof=1):.3f}, {seconds.mean():.0f} s, "
                f"time × variance {seconds.mean() * log_z.var(ddof=1):.3g}"
            )


def strict(path, seeds=10, beast_runs=4):
    beside_beast(path, False, seeds, beast_runs, 80_000)


def relaxed(path, seeds=1, beast_runs=4):
    beside_beast(path, True, seeds, beast_runs, 50_000)


def yellow_fever(path, clocks="strict,lognormal", substitution="JC"):
    alignment = phylo.read_alignment(path)
    dates = phylo.dates_from_names(alignment, 0)
    for clock in clocks.split(","):
        found = timed(phylo.model(substitution, alignment, phylo.AnyTree(), clock=clock, dates=dates), 0.5)[0]
        print(found.checks, found.estimates, sep="\n", flush=True)


def covers(found, root):
    "Whether the 95% intervals of an evidence cover the true rate, and the true date of the `root`."
    ends = found.estimates.loc[["rate", "root_date"]]
    return ((ends.low < [RATE, root]) & (ends.high > [RATE, root])).to_numpy()


def one_data_set(kind, seed, taxa):
    "The log Bayes factor for the wrong answer, whether it is reliable, and whether the rate's and the root's intervals cover."
    rng = np.random.default_rng([seed, len(kind)])
    alignment, dates, root = simulated(rng, 0.7 if kind == "relaxed" else 0.0, taxa)
    if kind == "shuffled":
        shuffled = dict(zip(dates, rng.permutation(list(dates.values())), strict=True))
        test = phylo.temporal_signal("JC", alignment, shuffled, seed=seed)
        print(
            f"the shuffle's correlation with the dates: {stats.pearsonr([*dates.values()], [*shuffled.values()])[0]:.2f}"
        )
        return test.log_bf, test.reliable, np.nan, np.nan
    right, wrong = (
        ms.evidence(phylo.model("JC", alignment, phylo.AnyTree(), clock=clock, dates=dates), se=0.2, seed=seed)
        for clock in (("strict", "lognormal") if kind == "strict" else ("lognormal", "strict"))
    )
    return wrong.log_z - right.log_z, right.reliable and wrong.reliable, *covers(right, root)


def simulations(data_sets=20, kinds="shuffled,strict,relaxed", taxa=8):
    "How often the wrong answer has strong support, and how often the intervals cover."
    found = {kind: [] for kind in kinds.split(",")}
    for seed in range(FIRST_SEED, FIRST_SEED + int(data_sets)):
        for kind, rows in found.items():
            rows.append(one_data_set(kind, seed, int(taxa)))
            print(kind, seed, np.round(rows[-1], 2), f"{time.process_time():.0f} s", flush=True)
    for kind, rows in found.items():
        against, reliable, rate, root = np.transpose(rows)
        print(
            f"{kind}: strongly wrong {np.sum(against > STRONG)}, strongly right {np.sum(against < -STRONG)}, at most "
            f"{against.max():.2f}, reliable {reliable.sum():.0f}, rate covered {rate.sum():.0f}, root {root.sum():.0f}"
        )


def coverage(data_sets=40, rate_sd=0.7):
    "How often the lognormal clock's intervals cover, on more data sets than `simulations` has, and on other ones."
    covered = np.zeros(2, int)
    for count, seed in enumerate(range(FIRST_SEED, FIRST_SEED + int(data_sets)), 1):
        alignment, dates, root = simulated(np.random.default_rng([seed, 0]), float(rate_sd))
        model = phylo.model("JC", alignment, phylo.AnyTree(), clock="lognormal", dates=dates)
        covered += covers(timed(model, 0.2, seed)[0], root)
        print(f"of {count}, the rate's and the root's covered {covered}", flush=True)


if __name__ == "__main__":
    parts = blank, hypotheses, strict, relaxed, yellow_fever, simulations, coverage
    {part.__name__: part for part in parts}[sys.argv[1]](*sys.argv[2:])
