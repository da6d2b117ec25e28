"""Time the search and the whole command beside IQ-TREE, and see how a fit scales. The results are in phylo.md."""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
from phylo_peers import iqtree, iqtree3, row, run, write

import modsel as ms
from modsel import phylo
from modsel.phylo.read.nexus import write_ranges

TRUTH = "GTR{1.5,6,0.8,1.2,9}+F{0.3,0.25,0.15,0.3}+G4{0.6}"
COMMAND = [sys.executable, "-c", "from modsel.cli import main; main()", "phylo"]


def simulated(taxa: int, sites: int) -> tuple[phylo.Alignment, phylo.Tree]:
    "An alignment and the tree that it evolved on."
    tree = phylo.random_tree(taxa, mean_length=0.05, seed=1)
    return phylo.simulate(TRUTH, tree, sites, seed=1), tree


@click.group()
def main() -> None:
    for tiny, name in (("ACGT", "JC+G"), ("MEEP", "LG")):  # loads everything
        phylo.rank(phylo.from_sequences({"a": tiny, "b": tiny[::-1]}), models=[name])


@main.command()
@click.argument("name")
@click.option("--tree", "tree_file", help="By default one is built, which is not timed.")
@click.option("--merge", "scheme", help="A file of partitions to merge.")
@click.option("--variable", is_flag=True, help="Keep only the variable sites.")
@click.option("--iqtree3", "python", help="A Python that has piqtree. It cannot merge.")
def search(name: str, tree_file: str | None, scheme: str | None, variable: bool, python: str | None) -> None:
    "The default search on a tree. NAME is a file, `primates`, or TAXAxSITES for simulated data."
    if name.replace("x", "").isdigit():
        alignment, tree = simulated(*map(int, name.split("x")))
    else:
        alignment = phylo.primates() if name == "primates" else phylo.read_alignment(name)
        tree = phylo.read_tree(tree_file) if tree_file else phylo.build_tree(alignment)
    alignment = alignment.take(np.flatnonzero(~alignment.constant)) if variable else alignment
    parts = phylo.read_partitions(scheme, alignment) if scheme else None
    with tempfile.TemporaryDirectory() as folder:
        write(alignment, tree, folder)
        start = time.process_time()
        again = phylo.read_alignment(Path(folder, "alignment.fasta"))
        result = phylo.rank(again, phylo.read_tree(Path(folder, "tree.nwk")), partitions=parts, merge=bool(parts))
        row("modsel", f"{time.process_time() - start:.2f} s", f"{result.fits[result.best].bic:.2f}", result.best)
        ranges = (", ".join(write_ranges(part.sites)) for part in parts or ())
        (file := Path(folder, "parts")).write_text("".join(f"DNA, p{i} = {text}\n" for i, text in enumerate(ranges)))
        peer = iqtree(alignment, tree, *(["-p", str(file), "-m", "MF+MERGE"] if parts else ["-m", "MF"]))
    seconds = peer.number("CPU time for ModelFinder:")
    row("IQ-TREE 2", f"{seconds:.2f} s", f"{peer.number(r'[(]BIC[)] score:'):.2f}", f"{peer.seconds:.2f} s in all")
    if python:
        peer = iqtree3(python, alignment, tree)
        bic = peer.number("k:") * np.log(alignment.n_sites) - 2 * peer.number("lnL:")
        row("IQ-TREE 3", f"{peer.seconds:.2f} s", f"{bic:.2f}", peer.text.split("Best:")[1].split()[0])


@main.command()
@click.argument("sizes", nargs=-1)
@click.option("--search", "whole", is_flag=True, help="Time the default search, and not one fit of GTR+G.")
def scaling(sizes: tuple[str, ...], whole: bool) -> None:
    "The time, and the process's peak memory so far, for simulated data of each of SIZES, written TAXAxSITES."
    for size in sizes:
        alignment, tree = simulated(*map(int, size.split("x")))
        start = time.process_time()
        result = (
            phylo.rank(alignment, tree)
            if whole
            else ms.compare([phylo.model("GTR+G", alignment, tree)], evidence=False)
        )
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        assert result.fits[result.best].converged
        row(size, len(alignment.patterns.counts), f"{seconds:.2f} s", f"{peak:.0f} MB", result.best)


@main.command()
@click.option("--repeats", default=3)
@click.option("--first", is_flag=True, help="Also with nothing compiled.")
def command(repeats: int, first: bool) -> None:
    "The whole command on the primates from the shell, with no tree given, in turn with `iqtree2 -m MF`."
    with tempfile.TemporaryDirectory() as folder:
        write(phylo.primates(), phylo.build_tree(phylo.primates()), folder)
        ours = [*COMMAND, ms.data.path("primates.nex")]
        theirs = "iqtree2 -s alignment.fasta -m MF -nt 1 -seed 1 -redo".split()
        times = [[run(line, folder).seconds for line in (ours, theirs)] for _ in range(repeats)]
        row("modsel, IQ-TREE 2", *(f"{median:.2f} s" for median in np.median(times, axis=0)))
        if first:
            row("the first time", f"{run(ours, env=os.environ | {'NUMBA_CACHE_DIR': folder}).seconds:.1f} s")


if __name__ == "__main__":
    main()
