"""Run IQ-TREE and MrBayes on one thread, and read what they report. Shared by the other phylo benchmarks."""

import re
import resource
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from modsel import phylo
from modsel.phylo.read.unrooted_trees import rows_of


@dataclass(frozen=True)
class Report:
    "What a program wrote, and the CPU seconds that it took."

    text: str
    seconds: float

    def number(self, pattern: str) -> float:
        "The number after `pattern`."
        found = re.search(pattern + r"\s*(-?\d[\d.]*)", self.text)
        if not found:
            raise RuntimeError(f"No {pattern!r} in:\n{self.text[-2000:]}")
        return float(found[1])


def run(command: Sequence[str | Path], folder: str | Path = ".", env: dict[str, str] | None = None) -> Report:
    "Run `command` in `folder`."
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return Report(done.stdout + done.stderr, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def write(alignment: phylo.Alignment, tree: phylo.Tree, folder: str | Path) -> None:
    "Write alignment.fasta and tree.nwk."
    rows = list(alignment.sequences().values())
    text = "".join(f">{name}\n{rows[row]}\n" for name, row in zip(tree.names, rows_of(tree, alignment), strict=True))
    Path(folder, "alignment.fasta").write_text(text)
    Path(folder, "tree.nwk").write_text(tree.newick())


def iqtree(alignment: phylo.Alignment, tree: phylo.Tree, *options: str, line: str = "") -> Report:
    "IQ-TREE's log and report on the topology of `tree`. A shell `line` takes the place of the usual start."
    with tempfile.TemporaryDirectory() as folder:
        write(alignment, tree, folder)
        script = (line or "iqtree2 -s alignment.fasta") + ' -te tree.nwk -nt 1 -keep-ident -seed 1 -pre out "$@"'
        log = run(["sh", "-c", script, "sh", *options], folder)
        return Report(log.text + Path(folder, "out.iqtree").read_text(), log.seconds)


_PIQTREE = """
import os, sys, time, cogent3, piqtree
alignment = cogent3.load_aligned_seqs("alignment.fasta", moltype=sys.argv[1])
start = time.process_time()
found = piqtree.model_finder(alignment, rand_seed=1, other_options="-te " + os.path.abspath("tree.nwk"))
stats = {str(name): value for name, value in found.model_stats.items()}[str(found.best_bic)]
print("Seconds:", time.process_time() - start, "lnL:", stats.lnL, "k:", stats.nfp, "Best:", found.best_bic)
"""


def iqtree3(python: str, alignment: phylo.Alignment, tree: phylo.Tree) -> Report:
    "ModelFinder of IQ-TREE 3 on the topology of `tree`, through a `python` that has piqtree. Its imports are not timed."
    with tempfile.TemporaryDirectory() as folder:
        write(alignment, tree, folder)
        report = run([python, "-c", _PIQTREE, alignment.kind], folder)
        return Report(report.text, report.number("Seconds:"))


def mrbayes(fit: phylo.TreeFit, commands: str, seed: int = 1) -> Report:
    "Run `commands` after the file that `phylo.save` writes. The tree `start` has the fitted lengths."
    with tempfile.TemporaryDirectory() as folder:
        phylo.save(fit, folder)
        taxa = phylo.read_alignment(Path(folder, "mrbayes.nex")).names
        rows = rows_of(fit.tree, fit.model.alignment)
        tree = phylo.Tree(tuple(taxa[row] for row in rows), fit.tree.parents, fit.tree.lengths + 1e-5)
        Path(folder, "run.nex").write_text(
            f"#NEXUS\nbegin mrbayes; set autoclose=yes nowarn=yes seed={seed} swapseed={seed}; execute mrbayes.nex; end;\n"
            + f"begin trees; tree start = [&U] {tree.newick()} end;\n" * ("=start" in commands)
            + f"begin mrbayes;\n{commands}\nquit; end;\n"
        )
        report = run(["mb", "run.nex"], folder)
        if "Error" in report.text:
            raise RuntimeError(report.text[-2000:])
        return report


def row(*cells: object) -> None:
    "Print one row of a Markdown table."
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
