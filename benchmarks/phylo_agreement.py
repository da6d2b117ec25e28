"""Hold our likelihoods against IQ-TREE's, and run the printed lines in IQ-TREE and MrBayes. See phylo.md."""

import re

import click
import numpy as np
from phylo_peers import Report, iqtree, mrbayes, row

import modsel as ms
from modsel import phylo
from modsel.phylo.export.dialects import for_iqtree, lacking_in_mrbayes
from modsel.phylo.substitution.model_names import parse_model, standard_models
from modsel.phylo.substitution.rate_matrices import PROTEIN_MATRICES

LOGLIK, K = "Log-likelihood of the tree:", r"model parameters\):"
MODELS = {
    # Each of the 22 names once, with the four kinds of variation in turn; then optimised frequencies and more categories.
    "dna": [standard_models("dna")[4 * name + name % 4] for name in range(22)]
    + ["TN+FO", "TVMe+G8", "HKY+R3", "TN+I+R2"],
    "protein": [*PROTEIN_MATRICES, "WAG+I", "JTT+G4", "LG+F", "mtART+F+R2"],
    "variable": ["HKY+ASC", "TN+ASC+G4", "HKY+ASC+R2"],
}
EXAMPLES = {
    "primates": phylo.primates,
    "variable": lambda: phylo.primates().take(np.flatnonzero(~phylo.primates().constant)),
    "protein": lambda: phylo.simulate("WAG+I{0.1}+G4{1}", phylo.random_tree(8, seed=1), 150, seed=1),
}


def at_their_maximum(report: Report, alignment: phylo.Alignment) -> float:
    "Our log-likelihood minus IQ-TREE's, at the values that it reports for a DNA model with +F+I+R."
    rates = ",".join(re.findall(r"^  [ACG]-[CGT]: (\S+)", report.text, re.MULTILINE))
    pairs = re.findall(
        r"\(([\d.e-]+),([\d.e-]+)\)", report.text.split("Site proportion and rates:")[-1].splitlines()[0]
    )
    pinv, newick = (
        report.number("\nProportion of invariable sites:"),
        report.text.split("newick format:")[-1].split()[0],
    )
    name = f"GTR{{{rates}}}+F+I{{{pinv}}}+R{len(pairs)}{{{','.join(map(','.join, pairs))}}}"
    return phylo.loglik(name, alignment, phylo.read_tree(newick)) - report.number(LOGLIK)


@click.command()
@click.argument("file", metavar="primates|variable|protein|FILE")
@click.option("--tree", "tree_file", help="By default one is built.")
@click.option("--partitions", help="Also run the lines of the best partitioned model.")
@click.option("--model", "-m", "names", multiple=True, help="In place of the usual list.")
def main(file: str, tree_file: str | None, partitions: str | None, names: tuple[str, ...]) -> None:
    "For each model: our log-likelihood minus IQ-TREE's, maximised and with all fixed, and minus MrBayes's with all fixed."
    alignment = EXAMPLES[file]() if file in EXAMPLES else phylo.read_alignment(file)
    tree = phylo.read_tree(tree_file) if tree_file else phylo.build_tree(alignment)
    models = [
        phylo.model(name, alignment, tree)
        for name in names or MODELS["variable" if alignment.only_variable else alignment.kind]
    ]
    if partitions:
        models += phylo.candidates(alignment, tree, partitions=phylo.read_partitions(partitions, alignment))[-1:]
    row("model", "k", "IQ-TREE's k", "maximised", "all fixed", "MrBayes, all fixed")
    for model in models:
        fit = ms.fit(model)
        theirs = iqtree(alignment, tree, line=phylo.recipes(fit)["IQ-TREE"])
        start = "mcmc ngen=1 nruns=1 nchains=1 diagnfreq=1000;"
        mrbayes(fit, start)  # fails if MrBayes refuses the block
        gaps = [fit.loglik - theirs.number(LOGLIK)]
        if not model.dataset.labels:
            # Both peers have a narrower range than ours for these values.
            substitution = re.sub(r"(G\d+)\{([^}]*)\}", lambda g: f"{g[1]}{{{min(float(g[2]), 50)}}}", fit.fitted[0])
            if model.substitutions[0].counted:
                substitution = re.sub(r"\+F\{[^}]*\}", "+F", substitution)
            lengths = fit.tree.with_lengths(np.clip(fit.tree.lengths, 1e-4, 9))
            ours = phylo.loglik(substitution, alignment, lengths)
            one = parse_model(substitution)
            if one.free_rates and one.pinv:  # IQ-TREE 2.0.7 cannot hold these fixed, so we take its maximum
                gaps.append(at_their_maximum(theirs, alignment))
            else:
                gaps.append(ours - iqtree(alignment, lengths, "-m", for_iqtree(one), "-blfix").number(LOGLIK))
            if not lacking_in_mrbayes(one):
                fixed = ms.fit(phylo.model(fit.fitted[0], alignment, tree))
                report = mrbayes(fixed, "startvals V=start;" + start)
                ours = phylo.loglik(fit.fitted[0], alignment, fixed.tree.with_lengths(fixed.tree.lengths + 1e-5))
                gaps.append(ours - report.number(r"Chain 1 --"))
        row(model.name, fit.k, int(theirs.number(K)), *(f"{gap:+.4f}" for gap in gaps))


if __name__ == "__main__":
    main()
