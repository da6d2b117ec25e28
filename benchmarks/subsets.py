"""Spaces of models: speed and the truth of the errors, beside BMS, BayesFactor and leaps. See subsets.md."""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from threadpoolctl import threadpool_limits

import modsel as ms
from modsel import mixed


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    "The result, and the CPU seconds."
    start = time.process_time()
    return work(), time.process_time() - start


def weighed(text: str, frame: pd.DataFrame, by: str = "evidence", seed: int = 1, **options: Any) -> tuple[Any, float]:
    "The comparison of a space, and the seconds from the DataFrame to it."
    return timed(lambda: ms.compare(mixed.subsets(text, frame, **options), by=by, seed=seed))


def in_r(job: str, frame: pd.DataFrame | None = None) -> Any:
    "The data set `job`, or else a peer's values for `frame` and its seconds."
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        if frame is not None:
            frame.to_csv(path, index=False)
        command = ["Rscript", str(Path(__file__).with_name("subsets_peers.R")), job, str(path)]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        if frame is None:
            return pd.read_csv(path)
    seconds, *lines = printed.splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}, float(seconds)


def factors(found: Any) -> dict[frozenset[str], tuple[float, float]]:
    "Each model's log Bayes factor against the smallest, and its error."
    scores = {frozenset(model.terms): model for model in found.models.itertuples()}
    null = scores[frozenset()]
    return {terms: (model.score - null.score, np.hypot(model.se, null.se)) for terms, model in scores.items()}


def crime(_: int) -> None:
    frame = in_r("crime")
    for by, priors in (("aicc", None), ("evidence", "jzs"), ("evidence", "default")):
        found, seconds = weighed("y ~ .", frame, by, priors=priors)
        print(f"{by}, {priors}: {seconds:.2f} s, errors up to {found.terms.se.max():.4f}", *found.problems)
    print(f"BMS: {in_r('BMS', frame)[1]:.2f} s; leaps: {in_r('leaps', frame)[1]:.3f} s")
    theirs, seconds = in_r("BayesFactor_regression", frame)
    gaps = []
    for name, value in list(theirs.items())[:10]:
        terms = name.split("+")
        own = weighed(f"y ~ {name}", frame, priors="jzs", always=terms)[0].models.score.iloc[0]
        gaps.append(own - log_null(frame, terms[0]) - value)
    print(f"BayesFactor: {seconds * 2**15 / 300:.0f} s, from 300 models; ten ln BF differ by {np.abs(gaps).max():.1g}")


def log_null(frame: pd.DataFrame, term: str) -> float:
    "The log evidence of the mean alone."
    return weighed(f"y ~ {term}", frame, priors="jzs", most=0)[0].models.score.iloc[0]


def one_by_one(count: int) -> None:
    frame, text = in_r("crime"), "y ~ M + Ed + Po1 + Po2 + NW + U2 + Ineq + Prob"
    found, seconds = weighed(text, frame, priors="default")
    misses = []
    for seed, model in enumerate(found.models.iloc[:: -(-256 // count)].itertuples()):
        alone = ms.evidence(mixed.formula(f"y ~ {model.Index}", frame, priors="default"), seed=seed)
        misses.append((model.score - alone.log_z) / np.hypot(model.se, alone.se))
    print(f"256 models: {seconds:.1f} s. {len(misses)} differ from their own evidences by {np.mean(misses):.2f} joint")
    print(f"errors on average, with a root mean square of {np.sqrt(np.mean(np.square(misses))):.2f}")


def growth(count: int) -> None:
    frame = in_r("growth")
    runs, seconds = zip(
        *(weighed("y ~ .", frame, "bic", seed, model_prior="uniform") for seed in range(count)), strict=True
    )
    values, errors = (np.array([run.terms[key] for run in runs]) for key in ("inclusion", "se"))
    misses = (values - values.mean(0)) * np.sqrt(count / (count - 1))
    print(
        f"{np.median(seconds):.1f} s, at most {max(seconds):.1f}; best BIC {max(r.table.bic.iloc[0] for r in runs):.4f}"
    )
    print(f"Largest miss {abs(misses).max():.4f}; within two errors {np.mean(abs(misses) < 2 * errors):.1%}")


def repeated(people: int, slopes: bool) -> pd.DataFrame:
    "Each of some people in every cell of three factors, of which `a` has an effect."
    rng = np.random.default_rng(people)
    frame = pd.DataFrame(product([f"p{i}" for i in range(people)], "lh", "lh", "lh"), columns=["id", "a", "b", "c"])
    y = 0.4 * (frame.a == "h") + rng.normal(size=len(frame))
    for group in ["", *["a", "b", "c", "ab", "ac", "bc"] * slopes]:
        codes = frame.groupby(["id", *group]).ngroup()
        y += rng.normal(0, 0.3 if group else 0.8, codes.max() + 1)[codes]
    return frame.assign(y=y)


def within(_: int) -> None:
    found, seconds = weighed("y ~ a * b * c + (1 | id)", frame := repeated(60, False), priors="jzs")
    (theirs, their_seconds), ours, misses = in_r("BayesFactor_anova", frame), factors(found), []
    for name in (name for name in theirs if not name.startswith("error_")):
        value, se = ours[frozenset(name.split("+"))]
        misses.append((value - theirs[name]) / np.hypot(se, theirs[f"error_{name}"]))
    print(
        f"{seconds:.1f} s; BayesFactor {their_seconds:.1f} s. They differ by at most {np.abs(misses).max():.1f} joint errors"
    )


def slopes(_: int) -> None:
    random = " + ".join(f"(1 | id{term})" for term in ("", ":a", ":b", ":c", ":a:b", ":a:c", ":b:c"))
    found, seconds = weighed(f"y ~ a * b * c + {random}", repeated(240, True), priors="jzs")
    print(f"{seconds:.1f} s, errors of ln evidence up to {found.models.se.max():.3f}", *found.problems)


def poisson(count: int) -> None:
    rng = np.random.default_rng(1)
    x, group = rng.normal(size=(400, 10)), np.repeat(range(40), 10)
    mean = np.exp(0.5 + x[:, :4] @ [0.4, 0.2, 0.1, 0.05] + rng.normal(0, 0.5, 40)[group])
    frame = pd.DataFrame(x, columns=[f"x{i}" for i in range(10)]).assign(id=group, y=rng.poisson(mean))
    found, seconds = weighed("y ~ . - id + (1 | id)", frame, "aicc", family="poisson")
    some = found.models.iloc[:: -(-1024 // count)]
    models = (mixed.formula(f"y ~ {name} + (1 | id)", frame, "poisson") for name in some.index)
    alone, their_seconds = timed(lambda: np.array([ms.fit(model).accurate.aicc for model in models]))
    gap = abs(special.softmax(-alone / 2) - special.softmax(some.score)).max()
    print(f"{seconds:.1f} s; one by one {their_seconds * 1024 / len(some):.0f} s, from {len(some)} models")
    print(f"AICc differs by at most {abs(alone + 2 * some.score).max():.4f}, and their weights by {gap:.1g}")


def noise(count: int) -> None:
    for model_prior in ("beta_binomial", "uniform"):
        largest = []
        for seed in range(count):
            frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(100, 21)), columns=[*"abcdefghijklmnopqrsty"])
            largest.append(
                weighed("y ~ .", frame, seed=seed, priors="jzs", model_prior=model_prior)[0].terms.inclusion.max()
            )
        print(f"{model_prior}: a term passes 0.9 in {np.sum(np.array(largest) > 0.9)} of {count}", flush=True)


JOBS = {crime: 1, one_by_one: 256, growth: 20, within: 1, slopes: 1, poisson: 1024, noise: 100}  # and their repeats

if __name__ == "__main__":
    by_name = {job.__name__: job for job in JOBS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(by_name)}; by default all")
    parser.add_argument("--count", type=int, help="fewer seeds, data sets or single models")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for job in [by_name[name] for name in arguments.jobs] or JOBS:
            print(f"## {job.__name__}", flush=True)
            job(arguments.count or JOBS[job])
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
