"""Which rate law does this enzyme follow? Treloar's (1974) measurements on cells treated with puromycin."""

import pandas as pd
from scipy import stats

import modsel as ms

treated = pd.read_csv(ms.data.path("puromycin.csv")).query("state == 'treated'")
conc, rate = treated.conc.to_numpy(), treated.rate.to_numpy()


def linear(base: float, slope: float, sd: float) -> float:
    return stats.norm.logpdf(rate, base + slope * conc, sd).sum()


def michaelis_menten(vmax: float, km: float, sd: float) -> float:
    return stats.norm.logpdf(rate, vmax * conc / (km + conc), sd).sum()


def hill(vmax: float, km: float, h: float, sd: float) -> float:
    return stats.norm.logpdf(rate, vmax / (1 + (km / conc) ** h), sd).sum()


# Each prior gives the order of magnitude that the assay's units suggest, to within a factor of about seven.
noise = {"sd": stats.lognorm(1, scale=20)}
saturating = {"vmax": stats.lognorm(1, scale=200), "km": stats.lognorm(1, scale=0.1)} | noise

models = [
    ms.Model(linear, {"base": stats.lognorm(1, scale=50), "slope": stats.lognorm(1, scale=200)} | noise, data=rate),
    ms.Model(michaelis_menten, saturating, name="Michaelis-Menten", data=rate),
    ms.Model(hill, saturating | {"h": stats.lognorm(0.5)}, name="Hill", data=rate),
]
