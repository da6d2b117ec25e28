"""How often a formula's default priors give strong support to the wrong model. See formula_priors.md.

    python benchmarks/formula_priors.py [ROUNDS]

In one round, each pair of models meets three data sets from the simpler one and one from the richer, for each size of study and
each scale.
"""

import itertools
import sys
import time
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

import modsel as ms
from modsel import mixed

STRONG = 3  # the ln Bayes factor from which a verdict says "strong"
SE = 0.2  # of each log evidence: small beside that
EFFECT = 0.5  # of what the richer model adds: its standard deviation in the linear predictor, where σ is 1
STUDIES = {"small": (6, 6), "large": (30, 12)}  # groups, and rows in each
SCALES = ("low", "middle", "high")
# At each scale: the size of the effects that both models have, the mean count, and the share of successes.
SHARED, COUNTS, SHARES = (0.1, 1, 10), (0.5, 5, 500), (0.1, 0.25, 0.5)


class Pair(NamedTuple):
    """Two models. `shared` and `added` name the effects, from `effects`, that both have and that only the richer has."""

    simpler: str
    richer: str
    shared: str
    added: str
    family: str = "gaussian"
    options: tuple = ()  # of `formula`, for the richer model alone


PAIRS = {
    "a slope": Pair("z", "z + x", "z", "x"),
    "a factor": Pair("(1 | g)", "f + (1 | g)", "g", "f"),
    "an interaction": Pair("f + x", "f * x", "f x", "f:x"),
    "a square": Pair("x", "x + I(x^2)", "x", "x^2"),
    "a random intercept": Pair("x", "x + (1 | g)", "x", "g"),
    "a random slope": Pair("x + (1 | g)", "x + (x | g)", "x g", "x|g"),
    "a random factor": Pair("f + (1 | g)", "f + (f | g)", "f g", "f|g"),
    "binomial: a slope": Pair("1", "x", "", "x", "binomial"),
    "binomial: a random intercept": Pair("1", "(1 | g)", "", "g", "binomial"),
    "Poisson: a factor": Pair("1", "f", "", "f", "poisson"),
    "Poisson or negative binomial": Pair("1", "1", "", "spread", "poisson", (("family", "negative_binomial"),)),
    "Poisson: extra zeros": Pair("1", "1", "", "zeros", "poisson", (("zero_inflation", "~ 1"),)),
}


def effects(frame, rng):
    """Effects with a standard deviation of about 1, by name."""
    groups, level = frame.g.nunique(), pd.factorize(frame.f)[0]
    x, z = ((frame[name] - frame[name].mean()) / frame[name].std() for name in "xz")
    f, square = (level - 1) * 1.5**0.5, x**2 - np.polyval(np.polyfit(x, x**2, 1), x)
    return {
        "x": x,
        "z": z,
        "f": f,
        "f:x": f * x,
        "x^2": square / square.std(),
        "g": rng.normal(size=groups)[frame.g],
        "x|g": rng.normal(size=groups)[frame.g] * x,
        "f|g": rng.normal(size=(groups, 3))[frame.g, level],
        "spread": np.log(rng.gamma(EFFECT**-2, EFFECT**2, len(x))) / EFFECT,  # which makes a count negative binomial
        "zeros": np.where(rng.random(len(x)) < EFFECT**2, -np.inf, 0),  # a quarter of the rows
    }


def simulate(pair, study, scale, richer, rng):
    """A data set, with a skewed covariate far from its origin and another that is correlated with it."""
    groups, size = STUDIES[study]
    rows = np.arange(groups * size)
    frame = pd.DataFrame(dict(g=rows // size, f=np.array(list("abc"))[rows % 3], x=50 + rng.gamma(6, size=len(rows))))
    frame["z"] = frame.x + rng.normal(0, 4, len(rows))
    own = effects(frame, rng)
    eta = sum((SHARED[scale] * own[name] for name in pair.shared.split()), np.zeros(len(rows)))
    eta = eta + EFFECT * own[pair.added] if richer else eta
    if pair.family == "binomial":
        return frame.assign(y=rng.binomial(1, special.expit(eta + special.logit(SHARES[scale]))))
    return frame.assign(y=rng.poisson(COUNTS[scale] * np.exp(eta)) if pair.family == "poisson" else rng.normal(eta))


def log_bf(pair, frame, seed):
    """For the richer model, or NaN if it is not reliable."""
    options = dict(family=pair.family, priors="default")
    simpler = mixed.formula(f"y ~ {pair.simpler}", frame, **options)
    richer = mixed.formula(f"y ~ {pair.richer}", frame, **options | dict(pair.options))
    factor = ms.bayes_factor(*(ms.evidence(model, se=SE, seed=seed) for model in (richer, simpler)))
    return factor.log_bf if factor.reliable else np.nan


def one_round(number):
    """A row for each data set."""
    rows, rng = [], np.random.default_rng(number)
    for name, study, scale, richer in itertools.product(
        PAIRS, STUDIES, range(len(SCALES)), (False, False, False, True)
    ):
        try:
            found = log_bf(PAIRS[name], simulate(PAIRS[name], study, scale, richer, rng), len(rows))
        except ms.ModselError as error:
            print(f"Refused: {name}, {study}, {SCALES[scale]}: {error}", file=sys.stderr)
            found = np.nan
        rows.append(dict(pair=name, study=study, scale=SCALES[scale], richer=richer, log_bf=found))
    print(f"Round {number + 1} ended after {time.process_time():.0f} s of CPU", file=sys.stderr)
    return pd.DataFrame(rows)


def report(found):
    """The counts of strong support, by pair and study, and then by scale."""

    def strong(values):
        return f"{(values > STRONG).sum()} of {values.count()}"

    def row(part):
        needless, needed = part.log_bf[~part.richer], part.log_bf[part.richer]
        return f"{strong(needless)} | {needless.median():.1f} | {strong(-needed)} | {strong(needed)} | {part.log_bf.isna().sum()} |"

    for keys in (["pair", "study"], ["scale", "study"]):
        print(f"| {' | '.join(keys)} | needless | median ln BF | missed | found | unreliable |\n|---|---|" + "--:|" * 5)
        for key, part in found.groupby(keys, sort=False):
            print(f"| {' | '.join(key)} | {row(part)}")
        print()
    needless = found[~found.richer].groupby(["pair", "study", "scale"]).log_bf.agg(lambda own: (own > STRONG).sum())
    print(f"| all | | {row(found)}\nThe most for one pair, study and scale: {needless.max()}")


if __name__ == "__main__":
    report(pd.concat(map(one_round, range(int(sys.argv[1]) if len(sys.argv) > 1 else 2)), ignore_index=True))
