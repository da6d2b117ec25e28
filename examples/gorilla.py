"""Are the four bases equally frequent? The first 32 bases of the gorilla's ψη-globin gene."""

import numpy as np
from numpy.typing import NDArray
from scipy import stats

import modsel as ms

sequence = "GAAGTCCTTGAGAAATAAACTGCACACACTGG"
counts = np.array([sequence.count(base) for base in "ACGT"])


def bases(frequencies: NDArray) -> float:
    return np.log(frequencies) @ counts


jc69 = ms.Model(lambda: bases(np.full(4, 0.25)), {}, name="JC69", data=sequence)
f81 = ms.Model(bases, {"frequencies": stats.dirichlet(np.ones(4))}, name="F81", data=sequence)
