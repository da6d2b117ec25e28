"""Does each stage of the default earn its place? Switch it off, on a problem of the kind that it is there for."""

import contextlib
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np
import pandas as pd
from evidence_coverage import run
from problems import PROBLEMS, load
from threadpoolctl import threadpool_limits

import modsel as ms
from modsel.core.proposals.transforms import Whiten


def unchanged(*arguments: Any) -> Whiten:
    "A transform that does nothing, in place of one that is learned from the draws in the last argument."
    size = arguments[-1].shape[1]
    return Whiten(np.zeros(size), np.eye(size))


# For each stage: the problem, the error to ask for, and what to put in the place of which name in `modsel.core`.
STAGES: dict[str, tuple[str, float, str, Any]] = {
    "starts beyond valleys": ("beside_ridge", 0.05, "optimize.search._LEAST_FALL", np.inf),
    "scans": ("planet", 0.05, "optimize.search._ROUGH", np.inf),
    "other tops on a line": ("planet", 0.05, "optimize.search.other_tops", lambda *_: np.zeros(0, int)),
    "sorting components": ("components_5", 0.05, "proposals.symmetry._MOST_LAYOUTS", 0),
    "pilot rounds": ("funnel", 0.05, "evidence.adaptive_bridge._PILOT_ROUNDS", 0),
    "autoregressive layers": ("funnel", 0.05, "proposals.adaptation.autoregressive_chains", lambda x: ()),
    "mixtures": ("beside_ridge", 0.05, "proposals.adaptation._mixtures", lambda *_: ()),
    "quantile transform": ("rare_events", 0.05, "proposals.adaptation.gaussianize_quantiles", unchanged),
    "mixture in each coordinate": ("outliers", 0.05, "proposals.adaptation.gaussianize_mixture", unchanged),
    "partial non-centring": ("groups_weak", 0.05, "proposals.adaptation.PartialNoncentering", unchanged),
    "natural scale": ("bent_tail", 0.005, "proposals.transforms._SKEWED", np.inf),
    "defensive tails": ("bent_tail", 0.005, "proposals.adaptation._defensive", lambda proposal: proposal),
}


@click.command(help=__doc__)
@click.argument("stages", nargs=-1)
@click.option("--seeds", default=3, help="Runs with each stage on, and off.")
@click.option("--budget", default=1_000_000, help="The most calls in a run.")
def main(stages: tuple[str, ...], seeds: int, budget: int) -> None:
    problems = {problem.name: problem for problem in PROBLEMS}
    print("| stage | problem | worst z | s.e. | thousand calls | reliable |\n|---|---|--:|--:|--:|--:|")
    for stage in stages or STAGES:
        name, se, place, substitute = STAGES[stage]
        problem = problems.get(name) or load(str(Path(__file__).with_name("evidence_peaks.py")), (name,))[0]
        cells = []
        for switch in (contextlib.nullcontext(), patch(f"modsel.core.{place}", substitute)):
            with switch:
                runs = pd.DataFrame(run(problem, ms.Automatic(budget), se, seed) for seed in range(seeds))
            cells.append(
                [
                    f"{abs(runs.z).max():.1f}",
                    f"{runs.se.mean():.3f}",
                    f"{runs.calls.mean() / 1000:.0f}",
                    f"{runs.reliable.sum()}",
                ]
            )
        print(f"| {stage} | `{name}` |", " | ".join(map(" → ".join, zip(*cells, strict=True))), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
