"""Mixed models from a formula: speed and agreement beside lme4, glmmTMB, nlme and ordinal. See glmm.md."""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from threadpoolctl import threadpool_limits

import modsel as ms
from modsel import mixed

VERBAGG = "r2 ~ Anger + Gender + btype + situ + (1|id) + (1|item)"
CYCLE = "sin(2 * pi * Time) + cos(2 * pi * Time)"
FITS = [  # the peer, which also has the data; the data set; the formula; the family; the zero inflation
    ("lme4", "InstEval", "y ~ service + (1|s) + (1|d) + (1|dept)", "gaussian", None),
    ("lme4", "VerbAgg", VERBAGG, "binomial", None),
    ("lme4", "InstEval", "y ~ service + (1|s)", "gaussian", None),
    ("lme4", "Penicillin", "diameter ~ 1 + (1|plate) + (1|sample)", "gaussian", None),
    ("lme4", "Pastes", "strength ~ 1 + (1|batch/cask)", "gaussian", None),
    ("lme4", "sleepstudy", "Reaction ~ Days + (Days|Subject)", "gaussian", None),
    ("glmmTMB", "Salamanders", "count ~ spp + mined + (1|site)", "negative_binomial", None),
    ("glmmTMB", "Salamanders", "count ~ spp + mined + (1|site)", "poisson", "~ mined"),
    ("ordinal", "wine", "rating ~ temp + contact + (1|judge)", "ordinal", None),
]
STRUCTURES = [  # the same, with the correlation and the dispersion in place of the zero inflation
    ("nlme", "Ovary", f"follicles ~ {CYCLE} + (1|Mare)", "gaussian", "ar1(visit|Mare)", None),
    ("nlme", "Ovary", f"follicles ~ {CYCLE}", "gaussian", "ar1(visit|Mare)", None),
    ("nlme", "BodyWeight", "weight ~ Time * factor(Diet) + (Time|Rat)", "gaussian", "ar1(Time|Rat)", "~ factor(Diet)"),
    ("glmmTMB", "Salamanders", "count ~ mined + (1|site)", "negative_binomial", None, "~ mined"),
]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    "The result, and the CPU seconds."
    start = time.process_time()
    return work(), time.process_time() - start


def fitted(*arguments: Any, **options: Any) -> tuple[Any, float]:
    "A fit, and the seconds from the DataFrame to its standard errors. A quick one is timed on its second call."

    def work() -> Any:
        return ms.fit(mixed.formula(*arguments, **options))

    fit, seconds = timed(work)
    return timed(work) if seconds < 3 else (fit, seconds)


def rscript(*arguments: Any) -> str:
    "What the peers' script prints."
    command = ["Rscript", str(Path(__file__).with_name("glmm_peers.R")), *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def exported(folder: Path, package: str, name: str) -> Path:
    "A data set of an R package, as a file."
    if not (file := folder / f"{name}.csv").exists():
        rscript("export", file, package, name)
    return file


def peers(folder: Path) -> None:
    "Each fit beside its peer's."
    beside_peers(folder, [(*row, None, None) for row in FITS])


def structures(folder: Path) -> None:
    "The same, with correlated or unequal errors."
    beside_peers(folder, [(*row[:4], None, *row[4:]) for row in STRUCTURES])


def beside_peers(folder: Path, cases: list[tuple[Any, ...]]) -> None:
    "Print a line for each of the `cases`."
    for peer, name, text, family, zeros, correlation, dispersion in cases:
        file = exported(folder, peer, name)
        fit, ours = fitted(
            text, pd.read_csv(file), family, zero_inflation=zeros, correlation=correlation, dispersion=dispersion
        )
        theirs, loglik, k, *se = map(
            float,
            rscript(peer, file, text, family, zeros or "~ 0", dispersion or "~ 1", correlation or "")
            .split("RESULT")[1]
            .split(),
        )
        gap = np.max(abs(np.array(list(fit.se.values())[: len(se)]) / se - 1))
        print(
            f"{name}, {text}, {family}: {ours:.2f} s, {peer} {theirs:.2f} s; ln L {fit.loglik - loglik:+.0e}, "
            f"k {fit.k - k:+.0f}, errors {gap:.2%}; accurate {timed(partial(getattr, fit, 'accurate'))[1]:.2f} s; "
            f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB so far",
            flush=True,
        )


def coverage(folder: Path) -> None:
    "How often the intervals of AR(1) errors with two sizes hold the truth, and how often independent errors seem otherwise."
    rng, text, options = (
        np.random.default_rng(0),
        "y ~ t + (1 | id)",
        dict(correlation="ar1(t | id)", dispersion="~ arm"),
    )
    truth, inside, rejected = pd.Series(dict(t=0.1, disp_arm=0.5, phi=0.6)), [], []
    for _ in range(200):
        times = rng.integers(1, 4, (20, 8)).cumsum(1)
        frame = pd.DataFrame(dict(id=np.arange(160) // 8, arm=np.arange(160) // 80, t=times.ravel()))
        line, new = 0.1 * frame.t + rng.normal(size=20)[frame.id], rng.normal(size=(20, 8, 1))
        errors = np.linalg.cholesky(0.6 ** abs(times[:, None] - times[..., None])) @ new
        fit = ms.fit(mixed.formula(text, frame.assign(y=line + errors.ravel() * np.exp(0.5 * frame.arm)), **options))
        table = fit.table().loc[truth.index]
        inside.append(truth.between(table["2.5%"], table["97.5%"]))
        pair = (ms.fit(mixed.formula(text, frame.assign(y=line + new.ravel()), **own)) for own in ({}, options))
        rejected.append(ms.lrt(*pair).p < 0.05)
    print(f"covered: {pd.DataFrame(inside).mean().to_dict()}; rejected: {np.mean(rejected):.1%}", flush=True)


def rows(folder: Path) -> None:
    "Ten times the rows, in the same 1,000 subjects and 100 items."
    rng = np.random.default_rng(0)
    subjects, items = rng.normal(size=(2, 1000)), rng.normal(size=100)
    for family in ("gaussian", "binomial"):
        seconds = []
        for n in (20_000, 200_000):
            s, item, x = rng.integers(1000, size=n), rng.integers(100, size=n), rng.normal(size=n)
            y = 0.7 * subjects[0, s] + (0.3 + 0.4 * subjects[1, s]) * x + 0.5 * items[item] + rng.logistic(size=n)
            frame = pd.DataFrame(dict(s=s, item=item, x=x, y=y > 0 if family == "binomial" else y))
            seconds.append(fitted("y ~ x + (x | s) + (1 | item)", frame, family)[1])
        print(f"{family}: {seconds[0]:.2f} s, then {seconds[1]:.2f} s: {seconds[1] / seconds[0]:.1f} times", flush=True)


def evidence(folder: Path) -> None:
    "The evidence of the penicillin assay beside a grid over σ and the variances, for 20 seeds; and that of VerbAgg."
    frame = pd.read_csv(exported(folder, "lme4", "Penicillin"))
    y, z = frame.pivot(index="plate", columns="sample", values="diameter").to_numpy(), np.linspace(-6, 6, 161)
    error, plates, samples = np.meshgrid(*[np.exp(z)] * 3, sparse=True)
    parts = [  # a sum of squares, its degrees of freedom, and its expected mean square
        (144 * (y.mean() - 20) ** 2, 1, error + 6 * plates + 24 * samples + 144 * 5**2),
        (144 * y.mean(1).var(), 23, error + 6 * plates),
        (144 * y.mean(0).var(), 5, error + 24 * samples),
        (144 * (y.var() - y.mean(1).var() - y.mean(0).var()), 115, error),
    ]
    log_w = sum(np.meshgrid(*[stats.norm.logpdf(z) + np.log(z[1] - z[0])] * 3, sparse=True))
    truth = special.logsumexp(log_w - sum(squares / v + df * np.log(2 * np.pi * v) for squares, df, v in parts) / 2)
    model = mixed.formula("diameter ~ 1 + (1|plate) + (1|sample)", frame)
    priors = [stats.norm(20, 5), stats.lognorm(0.5), stats.lognorm(1), stats.lognorm(1)]
    model = model.with_priors(**dict(zip(model.priors, priors, strict=True)))
    areas, seconds = zip(*(timed(partial(ms.evidence, model, seed=seed)) for seed in range(20)), strict=True)
    scores = np.array([(area.log_z - truth) / area.se for area in areas])
    print(
        f"Penicillin: truth {truth:.3f}; {sum(area.reliable for area in areas)} reliable, {sum(abs(scores) < 2)} within two "
        f"errors, mean error {np.mean([area.se for area in areas]):.3f}, z {scores.mean():.2f} ± {scores.std():.2f}, "
        f"{np.median(seconds):.2f} s",
        flush=True,
    )
    model = mixed.formula(VERBAGG, ms.data.path("verbagg.csv.gz"), "binomial", priors="default")
    area, taken = timed(partial(ms.evidence, model, seed=1))
    print(f"{area}\n{taken:.0f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, structures, coverage, rows, evidence)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        for name in parser.parse_args().only:
            parts[name](Path(scratch))
