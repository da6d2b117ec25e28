"""Cost for equal error: the default `evidence` beside dynesty and nautilus, on one thread."""

import time
from pathlib import Path

import click
import joblib
import numpy as np
import pandas as pd
from peers import PEERS, Cube, Run, run_peer
from problems import Problem, load
from threadpoolctl import threadpool_limits

import modsel as ms

# Problems whose priors have a fast quantile function, and which the peers finish in minutes.
DEFAULT = ("decay", "linear_6", "valley", "three_modes", "swapped_labels", "cliff")


def run_modsel(problem: Problem, seed: int, se: float) -> Run:
    start = time.process_time()
    result = ms.evidence(ms.Model(problem.loglik, problem.priors, vectorized=True), se=se, seed=seed)
    return Run(result.log_z - problem.log_z, result.se, result.n_evals, time.process_time() - start)


def summary(runs: list[Run]) -> pd.Series:
    frame = pd.DataFrame(runs)
    return frame.mean().drop("error").combine_first(pd.Series({"mse": np.mean(frame.error**2)}))


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--problems", "path", help="A Python file with other PROBLEMS.")
@click.option("--peer", "peers", type=click.Choice(list(PEERS)), multiple=True, default=list(PEERS))
@click.option("--seeds", default=20, help="Runs of modsel on each problem.")
@click.option("--peer-seeds", default=3, help="Runs of each peer on each problem.")
@click.option("--limit", default=120.0, help="CPU seconds after which a peer is stopped.")
@click.option("--keep", type=Path, help="A folder that keeps the peers' finished runs, to resume from.")
def main(
    names: tuple[str, ...],
    path: str | None,
    peers: tuple[str, ...],
    seeds: int,
    peer_seeds: int,
    limit: float,
    keep: Path | None,
) -> None:
    problems = {problem.name: problem for problem in load(path, names or (() if path else DEFAULT))}

    @joblib.Memory(keep, verbose=0).cache
    def peer_run(peer: str, name: str, seed: int, limit: float) -> Run:
        return run_peer(peer, problems[name], seed, limit)

    pairs: dict[tuple[str, str], list[Run]] = {
        (peer, name): []
        for peer in peers
        for name in problems
        if peer == "dynesty" or Cube(problems[name]).size > 1  # nautilus refuses one parameter
    }
    for seed in range(peer_seeds):
        for (peer, name), runs in pairs.items():
            if not any(np.isnan(run.error) for run in runs):
                runs.append(peer_run(peer, name, seed, limit))

    rows = []
    for (peer, name), runs in pairs.items():
        theirs = summary(runs)
        se = 0.05 if np.isnan(theirs.se) else theirs.se
        ours = summary([run_modsel(problems[name], seed, se) for seed in range(seeds)])
        row = {"peer": peer, "problem": name, "stopped": sum(np.isnan(run.error) for run in runs)}
        for who, cost in {"peer": theirs, "modsel": ours}.items():
            row |= {f"{who} rmse": np.sqrt(cost.mse), f"{who} calls": cost.calls, f"{who} cpu": cost.cpu}
        gain = theirs.mse / ours.mse
        rows.append(row | {"calls ratio": gain * theirs.calls / ours.calls, "cpu ratio": gain * theirs.cpu / ours.cpu})
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="{:.3g}".format))
    ratios = np.log(table.set_index("peer")[["calls ratio", "cpu ratio"]]).groupby("peer")
    print("\nGeometric mean", np.exp(ratios.mean()).round(1), "\nLeast", np.exp(ratios.min()).round(1), sep="\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
