"""Two workers against one on the same comparison, and the cost of starting up. Run it on an idle machine."""

import subprocess
import sys
import time

import numpy as np
from scipy import stats

import modsel as ms


def polynomials() -> list[ms.Model]:
    "Regressions written as a user would first write them: one draw to a call."
    x = np.linspace(-1, 1, 40)
    y = np.random.default_rng(1).normal(x - x**2, 0.3)

    def model(degree: int, width: float) -> ms.Model:
        priors = {"b": stats.norm(np.zeros(degree + 1), width), "sd": stats.expon()}
        name = f"degree {degree}, width {width}"
        return ms.Model(lambda b, sd: stats.norm.logpdf(y, np.polyval(b, x), sd).sum(), priors, name=name, data=y)

    return [model(degree, width) for degree in (2, 1, 0) for width in (1, 2, 4)]


def import_seconds(module: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", f"import {module}"], check=True)
    return time.perf_counter() - start


def main() -> None:
    theirs, ours = np.min([[import_seconds("scipy.stats"), import_seconds("modsel")] for _ in range(5)], axis=0)
    print(f"import scipy.stats {theirs:.2f} s, import modsel {ours:.2f} s: {ours / theirs:.2f} times")
    seconds, tables = [], []
    for n_jobs in (1, 2):
        start = time.perf_counter()
        tables.append(ms.compare(polynomials(), seed=1, n_jobs=n_jobs).table)
        seconds.append(time.perf_counter() - start)
    print(f"one worker {seconds[0]:.1f} s, two {seconds[1]:.1f} s: {seconds[0] / seconds[1]:.2f} times the speed")
    print("the same numbers:", tables[0].equals(tables[1]))


if __name__ == "__main__":
    main()
