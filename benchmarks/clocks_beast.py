"""Run BEAST's steppingstone on one thread, for dated tips and a constant population. `clocks.py` calls it."""

import tempfile
from collections.abc import Mapping
from math import log
from pathlib import Path

from phylo_peers import run

from modsel import phylo

STONES = 64


def _lognormal(name: str, mu: float, sigma: float) -> str:
    return f'<logNormalPrior mu="{mu}" sigma="{sigma}" offset="0"><parameter idref="{name}"/></logNormalPrior>'


def _exponential(name: str, mean: float) -> str:
    return f'<exponentialPrior mean="{mean}" offset="0"><parameter idref="{name}"/></exponentialPrior>'


def _scale(name: str, weight: int) -> str:
    return f'<scaleOperator scaleFactor="0.75" weight="{weight}"><parameter idref="{name}"/></scaleOperator>'


# Those of `clocks.py`. The frequencies' flat Dirichlet needs no term.
PRIORS = _lognormal("size", log(30), 1)
STRICT_PRIORS = _lognormal("rate", log(0.001), 1)
RICH_PRIORS = (
    f'<normalPrior mean="{log(0.001)}" stdev="1"><sumStatistic idref="log_mean_rate"/></normalPrior>'
    '<oneOnXPrior><parameter idref="rate"/></oneOnXPrior>'
    + _lognormal("kappa", 1, 1.25)
    + _exponential("alpha", 0.5)
    + _exponential("rate_sd", 1 / 3)
)

STRICT = '<strictClockBranchRates id="clock"><rate><parameter value="1"/></rate></strictClockBranchRates>'
# Each branch has a quantile of its own, so the rates are not cut into categories as they are by BEAST's default.
# BEAST takes the standard deviation of a log only with that log's mean, so its `rate` is the branches' median rate.
RELAXED = """<continuousBranchRates id="clock"><treeModel idref="tree"/><distribution><logNormalDistributionModel meanInRealSpace="false">
<mean><parameter value="0"/></mean><stdev><parameter id="rate_sd" value="0.3" lower="0"/></stdev>
</logNormalDistributionModel></distribution>
<rateCategoryQuantiles><parameter id="quantiles" value="0.5" lower="0" upper="1"/></rateCategoryQuantiles></continuousBranchRates>
<sumStatistic id="log_mean_rate" elementwise="false"><logarithmStatistic base="0"><parameter idref="rate"/></logarithmStatistic>
<productStatistic elementwise="false"><parameter idref="rate_sd"/><parameter idref="rate_sd"/><parameter value="0.5"/></productStatistic>
</sumStatistic>"""
GAMMA = '<gammaShape gammaCategories="4"><parameter id="alpha" value="0.5" lower="0"/></gammaShape>'
RICH_MOVES = (
    _scale("kappa", 1)
    + _scale("alpha", 1)
    + _scale("rate_sd", 3)
    + '<deltaExchange delta="0.01" weight="1"><parameter idref="frequencies"/></deltaExchange>'
    + '<uniformOperator weight="20"><parameter idref="quantiles"/></uniformOperator>'
)

XML = """<beast version="1.10.4">
<taxa id="taxa">{taxa}</taxa>
<alignment id="alignment" dataType="nucleotide">{sequences}</alignment>
<patterns id="patterns" from="1" strip="false"><alignment idref="alignment"/></patterns>
<constantSize id="history" units="years">
<populationSize><parameter id="size" value="30" lower="0"/></populationSize></constantSize>
<coalescentSimulator id="start"><taxa idref="taxa"/><constantSize idref="history"/></coalescentSimulator>
<treeModel id="tree"><coalescentTree idref="start"/><rootHeight><parameter id="root"/></rootHeight>
<nodeHeights internalNodes="true"><parameter id="ages"/></nodeHeights>
<nodeHeights internalNodes="true" rootNode="true"><parameter id="all_ages"/></nodeHeights></treeModel>
<coalescentLikelihood id="coalescent"><model><constantSize idref="history"/></model>
<populationTree><treeModel idref="tree"/></populationTree></coalescentLikelihood>
<parameter id="rate" value="0.001" lower="0"/>
{clock}
<HKYModel id="hky"><frequencies><frequencyModel dataType="nucleotide"><frequencies>
<parameter id="frequencies" value="0.25 0.25 0.25 0.25"/></frequencies></frequencyModel></frequencies>
<kappa><parameter id="kappa" value="1" lower="0"/></kappa></HKYModel>
<siteModel id="sites"><substitutionModel><HKYModel idref="hky"/></substitutionModel>
<relativeRate><parameter idref="rate"/></relativeRate>{gamma}</siteModel>
<treeLikelihood id="data" useAmbiguities="true"><patterns idref="patterns"/><treeModel idref="tree"/>
<siteModel idref="sites"/><{clock_kind} idref="clock"/></treeLikelihood>
<operators id="moves">{moves}
<upDownOperator scaleFactor="0.75" weight="3"><up><parameter idref="rate"/></up><down><parameter idref="all_ages"/></down></upDownOperator>
<subtreeSlide size="5" gaussian="true" weight="15"><treeModel idref="tree"/></subtreeSlide>
<narrowExchange weight="15"><treeModel idref="tree"/></narrowExchange>
<wideExchange weight="3"><treeModel idref="tree"/></wideExchange>
<wilsonBalding weight="3"><treeModel idref="tree"/></wilsonBalding>
<uniformOperator weight="30"><parameter idref="ages"/></uniformOperator></operators>
<mcmc id="mcmc" chainLength="{settling}" autoOptimize="true"><joint id="joint">
<prior id="prior">{priors}<coalescentLikelihood idref="coalescent"/></prior>
<likelihood id="likelihood"><treeLikelihood idref="data"/></likelihood></joint><operators idref="moves"/>
<log logEvery="200" fileName="posterior.log" overwrite="true">{logged}</log></mcmc>
<marginalLikelihoodEstimator chainLength="{length}" pathSteps="{stones}" pathScheme="betaquantile" alpha="0.3">
<samplers><mcmc idref="mcmc"/></samplers>
<pathLikelihood id="pathLikelihood"><source><joint idref="joint"/></source>
<destination><prior idref="prior"/></destination></pathLikelihood>
<log logEvery="100" fileName="path.log" overwrite="true"><pathLikelihood idref="pathLikelihood"/></log></marginalLikelihoodEstimator>
<steppingStoneSamplingAnalysis fileName="path.log"><likelihoodColumn name="pathLikelihood.delta"/>
<thetaColumn name="pathLikelihood.theta"/></steppingStoneSamplingAnalysis>
</beast>"""


def xml(alignment: phylo.Alignment, dates: Mapping[str, float], rich: bool, length: int) -> str:
    "JC with a strict clock or, if `rich`, HKY+G with the lognormal clock. Each stone has `length` steps."
    rows = alignment.sequences()
    logged = ["rate", "root", "size", *(["rate_sd", "kappa", "alpha"] if rich else [])]
    return XML.format(
        taxa="".join(
            f'<taxon id="{name}"><date value="{dates[name]}" direction="forwards" units="years"/></taxon>'
            for name in rows
        ),
        sequences="\n".join(f'<sequence><taxon idref="{name}"/>{row}</sequence>' for name, row in rows.items()),
        clock=RELAXED if rich else STRICT,
        clock_kind="continuousBranchRates" if rich else "strictClockBranchRates",
        gamma=GAMMA if rich else "",
        moves=_scale("rate", 3) + _scale("size", 3) + _scale("root", 3) + (RICH_MOVES if rich else ""),
        priors=PRIORS + (RICH_PRIORS if rich else STRICT_PRIORS),
        logged="".join(f'<parameter idref="{name}"/>' for name in logged),
        settling=3 * length,
        length=length,
        stones=STONES,
    )


def steppingstone(alignment: phylo.Alignment, dates: Mapping[str, float], rich: bool, length: int, seed: int):
    "BEAST's log evidence, the CPU seconds that it took, and the medians of its posterior draws."
    import pandas as pd

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.xml").write_text(xml(alignment, dates, rich, length))
        report = run(["beast-mcmc", "-seed", str(seed), "-threads", "0", "-beagle_SSE", "run.xml"], folder)
        draws = pd.read_csv(Path(folder, "posterior.log"), sep="\t", comment="#", index_col=0)
    medians = draws.iloc[len(draws) // 5 :].median()
    return report.number(r"stepping stone sampling\) from pathLikelihood.delta ="), report.seconds, medians
