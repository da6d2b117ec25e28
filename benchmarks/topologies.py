"""The evidence over trees, the tests between trees and the clock, beside published values, MrBayes, IQ-TREE and phangorn.

    python benchmarks/topologies.py published FOLDER [--seeds 10,2,2,2] [--runs 4]
    python benchmarks/topologies.py crippled FOLDER
    python benchmarks/topologies.py listed | primates | tests | clock

FOLDER holds DS1.fasta to DS4.fasta, from the repository zcrabbit/vbpi-gnn. Set OMP_NUM_THREADS=1.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
from phylo_peers import iqtree, row, run, write
from scipy import stats
from scipy.special import logsumexp, softmax

import modsel as ms
from modsel import phylo
from modsel.phylo.read.unrooted_trees import from_edges
from modsel.phylo.topologies import tree_sum
from modsel.phylo.topologies.topology_prior import TopologyPrior, as_tree

# MrBayes's steppingstone and VBPI-GNN, each with its spread over runs (Zhang, ICLR 2023).
PUBLISHED = {
    "DS1": ("-7108.42 ± 0.18", "-7108.41 ± 0.14"),
    "DS2": ("-26367.57 ± 0.48", "-26367.73 ± 0.07"),
    "DS3": ("-33735.44 ± 0.50", "-33735.12 ± 0.09"),
    "DS4": ("-13330.44 ± 0.54", "-13329.94 ± 0.19"),
}
EXPONENTIAL = {"branch_lengths": stats.expon(scale=0.1)}  # the prior of those values, and of every run here


def summed(model, alignment, seed, se=0.1, **groups):
    "An evidence over trees, and its CPU seconds."
    start = time.process_time()
    found = ms.evidence(phylo.model(model, alignment, phylo.AnyTree(**groups), priors=EXPONENTIAL), se=se, seed=seed)
    return found, time.process_time() - start


def warm():
    "Load the compiled code, so that no run is charged for it."
    summed("JC", phylo.simulate("JC", phylo.random_tree(4, seed=1), 30, seed=1), 1)


def published(options):
    warm()
    row("data", "runs", "mean", "spread", "stated error", "reliable", "CPU s", "MrBayes", "VBPI-GNN")
    for (name, theirs), count in zip(PUBLISHED.items(), map(int, options.seeds.split(",")), strict=True):
        alignment, runs = phylo.read_alignment(options.folder / f"{name}.fasta"), []
        for seed in range(1, count + 1):
            found, seconds = summed("JC", alignment, seed)
            runs.append((found.log_z, found.se, found.reliable, seconds))
            print(f"  {found.log_z:.3f} ± {found.se:.3f}, {seconds:.0f} s, {found.method}", *found.problems, flush=True)
        if runs:
            log_z, se, reliable, seconds = np.array(runs).T
            spread = f"{log_z.std(ddof=1):.3f}" if count > 1 else "-"
            stated = f"{np.sqrt(np.mean(se**2)):.3f}"
            row(
                name,
                count,
                f"{log_z.mean():.3f}",
                spread,
                stated,
                int(reliable.sum()),
                f"{seconds.mean():.0f}",
                *theirs,
            )
        if name == "DS1" and count > 1 and options.runs > 1:
            peer = steppingstones(alignment, "prset statefreqpr=fixed(equal);", options.generations, options.runs)
            for program, (values, times) in dict(modsel=(log_z, seconds), MrBayes=peer).items():
                cost = times.mean() * values.var(ddof=1)
                print(
                    f"  {program}: {values.round(2)}, {times.mean():.0f} s each, CPU s × variance {cost:.3g}",
                    flush=True,
                )


def crippled(options):
    "Searches of two chains that are never heated, and so miss islands."
    alignment, swept = phylo.read_alignment(options.folder / "DS1.fasta"), tree_sum.swept

    def cold(posterior, trees, rng, betas=(1.0,)):
        return swept(posterior, trees, rng, np.ones(np.shape(betas)))

    with patch.object(tree_sum, "CHAINS", 2), patch.object(tree_sum, "swept", cold):
        for seed in range(1, options.runs + 1):
            found, _ = summed("JC", alignment, seed)
            row(seed, f"{found.log_z:.2f} ± {found.se:.2f}", found.method, " ".join(found.problems) or "reliable")


def run_mrbayes(alignment, commands, seed):
    "MrBayes's log with the topology free, and its table of splits if it made one."
    rows = "\n".join(f"t{n} {text}" for n, text in enumerate(alignment.sequences().values()))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.nex").write_text(
            f"#NEXUS\nbegin data; dimensions ntax={alignment.n_taxa} nchar={alignment.n_sites};\n"
            f"format datatype=dna gap=- missing=?; matrix\n{rows}\n; end;\n"
            f"begin mrbayes; set autoclose=yes nowarn=yes seed={seed} swapseed={seed};\n"
            f"prset brlenspr=unconstrained:exp(10); {commands} quit; end;\n"
        )
        report = run(["mb", "run.nex"], folder)
        tables = [Path(folder, f"run.nex.{suffix}") for suffix in ("parts", "tstat")]
        if not tables[0].exists():
            return report, {}
        sides, summaries = (dict(re.findall(r"^(\d+)\t(.*)$", table.read_text(), re.M)) for table in tables)
        return report, {sides[key].strip(): float(text.split()[1]) for key, text in summaries.items()}


def steppingstones(alignment, settings, generations, runs):
    "The log evidence and the CPU seconds of each of some runs of MrBayes."
    line = f"{settings} ss ngen={generations} nsteps=50 nruns=1 nchains=1 samplefreq=100 printfreq=100000 diagnfreq=100000;"
    reports = [run_mrbayes(alignment, line, seed)[0] for seed in range(1, runs + 1)]
    return np.array([(one.number(r"Marginal likelihood \(ln\)\s+-+\s+1"), one.seconds) for one in reports]).T


def primates(options):
    warm()
    alignment, settings = phylo.primates(), "lset nst=6 rates=gamma;"
    found, seconds = summed("GTR+G", alignment, 1, se=0.05)
    row("modsel", f"{found.log_z:.3f} ± {found.se:.3f}", found.reliable, f"{seconds:.0f} s")
    log_z, seconds = steppingstones(alignment, settings, options.generations, options.runs)
    row(
        "MrBayes",
        f"{log_z.mean():.2f} ± {log_z.std(ddof=1) / len(log_z) ** 0.5:.2f}",
        log_z,
        f"{seconds.mean():.0f} s each",
    )
    chain = f"mcmc ngen={options.generations} nruns=1 nchains=1 samplefreq=20 printfreq=100000; sumt minpartfreq=0.001;"
    splits = run_mrbayes(alignment, settings + chain, 1)[1]
    ours = [
        found.probability([name for name, mark in zip(alignment.names, side, strict=True) if mark == "*"])
        for side in splits
    ]
    row("largest difference in a clade's probability", f"{abs(np.array(ours) - list(splits.values())).max():.3f}")


def listed(options):
    "The sum over every topology of the evidence on each."
    row("taxa", "listed", "AnyTree", "having + lacking", "clade, listed", "by its two sides", "by the draws")
    for taxa in (5, 6):
        alignment, rng = (
            phylo.simulate("K2P{4}", phylo.random_tree(taxa, mean_length=0.05, seed=2), 40, seed=2),
            np.random.default_rng(1),
        )
        prior = TopologyPrior(phylo.AnyTree(), alignment.names)
        trees = [
            as_tree(alignment.names, own, np.ones(len(own)))
            for own in np.unique([prior.draw(rng) for _ in range(2000)], axis=0)
        ]
        assert len(trees) == prior.count
        models = [phylo.model("JC", alignment, tree, priors=EXPONENTIAL) for tree in trees]
        each = [ms.evidence(model, seed=seed) for seed, model in enumerate(models)]
        log_z, se = np.array([(one.log_z, one.se) for one in each]).T
        whole, _ = summed("JC", alignment, 1)
        group = (whole.clades - 0.5).abs().idxmin().split(", ")
        sides = [summed("JC", alignment, 1, **{kind: [group]})[0] for kind in ("having", "lacking")]
        parts = [side.log_z + np.log(side.model.topologies.count / prior.count) for side in sides]
        split = sum(1 << sorted(alignment.names).index(name) for name in group)
        has = [bool({split, split ^ (2**taxa - 1)} & set(tree.splits)) for tree in trees]
        row(
            taxa,
            f"{logsumexp(log_z) - np.log(prior.count):.3f} ± {np.linalg.norm(softmax(log_z) * se):.3f}",
            f"{whole.log_z:.3f} ± {whole.se:.3f}",
            f"{logsumexp(parts):.3f}",
            *(f"{p:.3f}" for p in (softmax(log_z)[has].sum(), softmax(parts)[0], whole.probability(group))),
        )


def rivals(tree, count):
    "`tree`, and both interchanges across each of its `count` shortest inner branches."
    inner, found = np.arange(len(tree.names), tree.n_branches), [tree]
    for node in inner[np.argsort(tree.lengths[inner])[:count]]:
        uncle = next(other for other in tree.children[tree.parents[node]] if other != node)
        for child in tree.children[node]:
            parents = tree.parents.copy()
            parents[[child, uncle]] = parents[[uncle, child]]
            found.append(
                from_edges(tree.names, zip(range(tree.n_branches), parents.tolist(), tree.lengths, strict=True))
            )
    return found


def cases():
    shape = phylo.random_tree(15, seed=4)
    simulated = phylo.simulate("HKY{4}+F{0.3,0.2,0.2,0.3}+G4{0.7}", shape, 1500, seed=4)
    return [
        ("primates", phylo.primates(), "JC"),
        ("primates", phylo.primates(), "GTR+F+G4"),
        ("simulated", simulated, "HKY+F+G4"),
    ]


def tests(options):
    row("data", "model", "trees", "KH", "SH", "AU", "AU, from the furthest run", "AU, between IQ-TREE's runs")
    for name, alignment, model in cases():
        trees = rivals(phylo.build_tree(alignment), 3)
        ours = phylo.tree_tests(model, alignment, trees, seed=1)
        with tempfile.NamedTemporaryFile("w") as file:
            print(*(tree.newick() for tree in trees), sep="\n", file=file, flush=True)
            line, runs = ["-m", model, "-z", file.name, "-zb", "10000", "-au"], []
            for seed in range(1, options.runs + 1):
                report = iqtree(alignment, trees[0], *line, "-seed", str(seed)).text
                lines = report.split("p-AU\n")[1].splitlines()[1 : len(trees) + 1]
                runs.append([[word for word in line.split() if word not in "+-"] for line in lines])
        theirs = np.array(runs, float)[..., [4, 5, 7]]
        gaps = ours[["p_kh", "p_sh", "p_au"]].to_numpy() - theirs
        cells = [*abs(gaps.mean(0)).max(0), abs(gaps[..., 2]).max(), np.ptp(theirs[..., 2], axis=0).max()]
        row(name, model, len(trees), *(f"{cell:.3f}" for cell in cells))


PHANGORN = """suppressMessages(library(phangorn)); sites <- read.phyDat("alignment.fasta", "fasta")
start <- compute.brlen(read.tree("rooted.nwk")); start$edge.length <- 0.3 * start$edge.length
fit <- optim.pml(pml(start, sites, k = {k}, bf = {bf}), optRooted = TRUE, optGamma = {k} > 1, optQ = {q}, subs = c({subs}),
                 control = pml.control(epsilon = 1e-10, maxit = 100, trace = 0))
cat("loglik", format(fit$logLik, digits = 12))"""


def clock(options):
    row("data", "model", "modsel", "CPU s", "phangorn", "CPU s")
    for name, alignment, model in cases():
        tree = phylo.build_tree(alignment)
        outgroup = ["Lemur_catta", "Tarsius_syrichta"] if name == "primates" else [tree.names[0]]
        start = time.process_time()
        fit = ms.fit(phylo.model(model, alignment, tree, clock="strict", outgroup=outgroup))
        seconds, plain = time.process_time() - start, model == "JC"
        frequencies = "c({})".format(",".join(map(str, [0.25] * 4 if plain else alignment.frequencies)))
        subs = "1,2,3,4,5,0" if "GTR" in model else "0,1,0,0,1,0"
        with tempfile.TemporaryDirectory() as folder:
            write(alignment, tree, folder)
            Path(folder, "rooted.nwk").write_text(fit.newick)
            script = PHANGORN.format(k=1 if plain else 4, bf=frequencies, q=str(not plain).upper(), subs=subs)
            Path(folder, "clock.R").write_text(script)
            report = run(["Rscript", "clock.R"], folder)
        row(
            name,
            model,
            f"{fit.loglik:.3f}",
            f"{seconds:.1f}",
            f"{report.number('loglik'):.3f}",
            f"{report.seconds:.1f}",
        )


if __name__ == "__main__":
    parts = {one.__name__: one for one in (published, crippled, primates, listed, tests, clock)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    parser.add_argument("--seeds", default="10,2,2,2", help="how many for each of DS1 to DS4")
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--generations", type=int, default=510_000, help="of each run of MrBayes")
    chosen = parser.parse_args()
    parts[chosen.part](chosen)
