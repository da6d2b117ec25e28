"""Population models: speed and accuracy beside nlmixr2, lme4 and NONMEM. See mixed.md."""

import argparse
import resource
import shlex
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, stats
from threadpoolctl import threadpool_limits

import modsel as ms
from modsel import mixed
from modsel.mixed import Normal, Positive, examples, pk
from modsel.mixed.shared.intervals import wald_interval

Options = argparse.Namespace


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[Any, float]:
    "The result, and the median CPU seconds."
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, float(np.median(seconds))


def race(task: str, rscript: str | None, data: Path, work: Callable[[], Any], repeats: int = 5) -> list[float]:
    "Print our fit beside the peer's. Returns the peer's estimates."
    first, (fit, later) = timed(work)[1], timed(work, repeats)
    print(f"{task}: -2 ln L {-2 * fit.loglik:.4f}, converged {fit.converged}, first {first:.3f} s, later {later:.3f} s")
    if rscript is None:
        return []
    command = [*shlex.split(rscript), str(Path(__file__).with_name("mixed_peers.R")), task, str(data)]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    objective, first, second, *estimates = map(float, output.split("RESULT")[1].split())
    print(f"  peer: -2 ln L {objective:.4f}, first {first:.3f} s, second {second:.3f} s; ratio {second / later:.1f}")
    return estimates


def theophylline(options: Options) -> None:
    "FOCE and SAEM, from the file to standard errors."
    oral, path = examples.theophylline().structure, ms.data.path("theophylline.csv")
    race("foce", options.nlmixr2, path, lambda: ms.fit(oral(path), mixed.FOCE()))
    race("saem", options.nlmixr2, path, lambda: ms.fit(oral(path), mixed.SAEM(seed=1)), 3)


def formulas(options: Options) -> None:
    "A linear and a binomial model."
    race("sleep", options.lme4, ms.data.path("sleepstudy.csv"), lambda: ms.fit(examples.sleep_study()))
    race("cbpp", options.lme4, ms.data.path("cbpp.csv"), lambda: ms.fit(examples.cbpp(), mixed.Quadrature(25)))


def warfarin() -> mixed.PopulationModel:
    "The model of the guide to pharmacokinetics."
    starts = dict(ka=1, cl=0.13, v=8, lag=0.7, add=0.4, prop=0.1)

    @mixed.model({name: Positive(start) for name, start in starts.items()}, dict(ka=0.5, cl=0.1, v=0.1))
    def lagged(p: Any, eta: Any, s: Any) -> Normal:
        ka, cl, v = p.ka * np.exp(eta.ka), p.cl * np.exp(eta.cl), p.v * np.exp(eta.v)
        return Normal(pk.one_compartment(s, cl=cl, v=v, ka=ka, lag={1: p.lag}), p.add, proportional=p.prop)

    return lagged(mixed.read_data(ms.data.path("warfarin.csv")).table.query("DVID == 'cp'"))


def quinidine(path: Path) -> mixed.PopulationModel:
    "136 patients on many doses, with few samples."
    table = pd.read_csv(path).rename(columns=dict(Subject="ID", conc="DV", dose="AMT", interval="II"))
    starts = dict(ka=0.8, cl=12, v=230, sigma=0.7)

    @mixed.model({name: Positive(start) for name, start in starts.items()}, dict(cl=0.1, v=0.1))
    def oral(p: Any, eta: Any, s: Any) -> Normal:
        return Normal(pk.one_compartment(s, cl=p.cl * np.exp(eta.cl), v=p.v * np.exp(eta.v), ka=p.ka), p.sigma)

    return oral(table.assign(SS=1 * table.II.notna()))


def comparing(options: Options) -> None:
    "Two fits by FOCE, and then their comparison on the accurate likelihood."
    pairs = dict(theophylline=(examples.theophylline(), "omega_v"), phenobarbital=(examples.phenobarbital(), "apgar"))
    pairs["warfarin"] = warfarin(), "lag"
    if options.quinidine:
        pairs["quinidine"] = quinidine(options.quinidine).with_effect("cl", "glyco"), "cl_glyco"
    for study, (model, name) in pairs.items():
        models, repeats = [model, model.fixing(**{name: 0}).named("simpler")], 1 if study == "quinidine" else 3
        fits, fitting = timed(lambda models=models: [ms.fit(each) for each in models], repeats)
        ranking = timed(lambda fits=fits: ms.compare([replace(fit) for fit in fits], evidence=False), repeats)[1]
        print(f"{study}: fits {fitting:.2f} s, comparison {ranking:.2f} s, ratio {ranking / fitting:.1f}")


def occasions(options: Options) -> None:
    "How often `lrt` finds variation between three occasions where there is none, in studies of 20 subjects."

    @mixed.model(dict(mu=Positive(1), sigma=Positive(1)), dict(b=1), occasions=dict(OCC=dict(b=0.2)))
    def level(p: Any, eta: Any, s: Any) -> Normal:
        return Normal(p.mu + eta.b, p.sigma)

    def p_value(f: Any) -> Any:
        "The design is balanced, so the likelihood ratio is a function of the F ratio, on 40 and 120 d.f."
        return np.where(f > 1, stats.chi2.sf(160 * np.log((f + 3) / 4) - 40 * np.log(f), 1) / 2, 1)

    def f_ratio(data: mixed.Data) -> float:
        y = data.table.DV.to_numpy().reshape(20, 3, 3)  # subject, repeat, occasion
        return 3 * y.mean(1).var(1, ddof=1).mean() / y.var(1, ddof=1).mean()

    design = level(pd.DataFrame(dict(ID=np.repeat(range(20), 9), OCC=[1, 2, 3] * 60, DV=1)))
    studies = [mixed.simulate(design, dict(mu=10, omega_b_OCC=0), seed=seed) for seed in range(4000)]
    exact = p_value(np.array([f_ratio(study) for study in studies]))
    models = [level(study).starting(mu=10) for study in studies[:100]]
    found = np.array([ms.lrt(ms.fit(model.fixing(omega_b_OCC=0).named("steady")), ms.fit(model)).p for model in models])
    gap = abs(found.clip(max=0.5) - exact[:100].clip(max=0.5)).max()
    print(f"occasions: in 100 studies `lrt` is within {gap:.1g} of the closed form's P")
    print(f"  below 0.05: {np.mean(found < 0.05):.0%} of those, and {np.mean(exact < 0.05):.1%} of 4,000")
    print(f"  the test's exact size: {stats.f.sf(optimize.brentq(lambda f: p_value(f) - 0.05, 1.01, 9), 40, 120):.1%}")


def bayes(options: Options) -> None:
    "The evidence, and one chain, whose means are held against the evidence's draws."
    model = examples.theophylline()
    area, seconds = timed(lambda: ms.evidence(model, se=0.1, seed=1))
    print(
        f"evidence: {area.log_z:.3f} ± {area.se:.3f}, reliable {area.reliable}, {area.n_evals} calls, {seconds:.1f} s"
    )
    fit, seconds = timed(lambda: ms.fit(model, mixed.BayesMCMC(chains=1, seed=1)))
    errors = [
        (fit.params[name] - x.mean()) / x.std() / np.hypot(fit.ess[name] ** -0.5, len(x) ** -0.5)
        for name, x in area.draws.items()
    ]
    print(f"NUTS: {seconds:.1f} s, least ESS {min(fit.ess.values()):.0f}, {fit.divergences} divergent")
    print(f"  means differ by at most {np.abs(errors).max():.1f} Monte Carlo errors")


def scale(options: Options) -> None:
    "Large simulated studies."
    model = examples.theophylline()
    fit = ms.fit(model)
    for size in (1200, 12_000):
        data = mixed.simulate(model.structure(model.data.take(np.arange(size) % 12)), fit, seed=1)
        found, seconds = timed(lambda data=data: ms.fit(model.structure(data)))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{size} subjects: {seconds:.1f} s, converged {found.converged}, peak memory so far {megabytes:.0f} MB")


def starts(options: Options) -> None:
    "Starts from a third of each estimate to three times it: evenly on the log scale, and at the very ends."
    rng = np.random.default_rng(1)
    for how, power in dict(evenly=lambda: rng.uniform(-1, 1), ends=lambda: rng.choice([-1.0, 1.0])).items():
        for model, count in ((examples.theophylline(), 60), (examples.phenobarbital(), 20)):
            best = ms.fit(model)
            scattered = ({name: value * 3 ** power() for name, value in best.params.items()} for _ in range(count))
            ends = [(f.loglik - best.loglik, f.converged) for f in (ms.fit(model.starting(**s)) for s in scattered)]
            others = Counter((round(gain, 2), done) for gain, done in ends if abs(gain) > 0.005 or not done)
            print(f"{model.name}, {how}: {count - others.total()} of {count} reach the optimum")
            print(f"  the others, by gain in ln L and whether converged: {dict(others)}")


def bootstrap(options: Options) -> None:
    "200 fits of theophylline."
    fit = ms.fit(examples.theophylline())
    result, seconds = timed(lambda: mixed.bootstrap(fit, 200, seed=1))
    print(f"bootstrap: {seconds:.1f} s, {len(result.failures)} failed")


@mixed.ode("depot", "central")
def michaelis_menten(t: float, amounts: Any, ka: float, vmax: float, km: float, v: float) -> tuple[float, float]:
    depot, central = amounts
    return -ka * depot, ka * depot - vmax * central / (km * v + central)


def saturable(options: Options) -> None:
    "120 simulated subjects, each with seven daily doses and twelve samples."

    @mixed.model(
        dict(ka=Positive(1.5), vmax=Positive(15), km=Positive(3), v=Positive(40), cv=Positive(0.25)),
        dict(ka=0.2, vmax=0.2, v=0.2),
    )
    def model(p: Any, eta: Any, s: Any) -> Normal:
        ka, vmax, v = p.ka * np.exp(eta.ka), p.vmax * np.exp(eta.vmax), p.v * np.exp(eta.v)
        return Normal(michaelis_menten(s, ka=ka, vmax=vmax, km=p.km, v=v).central / v, proportional=p.cv)

    samples = [dict(TIME=t, DV=1) for t in (0.5, 1, 2, 4, 8, 23.5, 71.5, 145, 146, 150, 156, 168)]
    rows = [
        dict(ID=i + 1) | row
        for i in range(120)
        for row in [dict(TIME=24 * day, AMT=50 * (1 + i % 4)) for day in range(7)] + samples
    ]
    truth = dict(ka=1, vmax=20, km=5, v=60, cv=0.15, omega_ka=0.09, omega_vmax=0.09, omega_v=0.09)
    design, seconds = timed(lambda: model(pd.DataFrame(rows).sort_values(["ID", "TIME"])))
    print(f"loading the solver and compiling the equations: {seconds:.1f} s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "saturable.csv"
        mixed.simulate(design, truth, seed=1).table[["ID", "TIME", "AMT", "DV"]].to_csv(path, index=False)
        theirs = race("saturable", options.nlmixr2, path, lambda: ms.fit(model(path), mixed.FOCE()), 1)
        if theirs:
            fit, named = ms.fit(model(path)), dict(zip(truth, [*np.exp(theirs[:4]), *theirs[4:]], strict=True))
            print(pd.DataFrame(dict(modsel=fit.params, nlmixr2=named)).T.to_string())
            print(f"  our -2 ln L at its estimates: {-2 * fit.model.marginal(named, mixed.FOCE()).sum():.4f}")


def coverage(options: Options) -> None:
    "How often the 95% intervals of FOCE hold the truth, in 200 studies of 50 subjects."
    truth = dict(ka=1.5, cl=2.7, v=31, cv=0.15)

    @mixed.model({name: Positive(value) for name, value in truth.items()}, dict(ka=0.2, cl=0.09, v=0.04))
    def model(p: Any, eta: Any, s: Any) -> Normal:
        ka, cl, v = p.ka * np.exp(eta.ka), p.cl * np.exp(eta.cl), p.v * np.exp(eta.v)
        return Normal(pk.one_compartment(s, cl=cl, v=v, ka=ka), proportional=p.cv)

    visits = [dict(TIME=0, AMT=320), *(dict(TIME=t, DV=1) for t in (0.25, 0.5, 1, 2, 4, 8, 12, 24, 36))]
    design = model(pd.DataFrame([dict(ID=i) | row for i in range(50) for row in visits]))
    limit = pd.concat([mixed.simulate(design, seed=seed).table.DV for seed in range(20)]).quantile(0.2)
    for lloq in (None, limit):
        fits = [ms.fit(model(mixed.simulate(design, lloq=lloq, seed=seed))) for seed in range(200)]
        tables, true = [fit.table().loc[list(truth)] for fit in fits], pd.Series(truth)
        covered = pd.concat([(table["2.5%"] < true) & (true < table["97.5%"]) for table in tables], axis=1).mean(axis=1)
        censored = np.mean([fit.model.data.table.CENS.sum() / fit.n for fit in fits])
        print(f"{censored:.0%} censored: {sum(fit.converged for fit in fits)} converged, coverage {covered.to_dict()}")


def few(options: Options) -> None:
    "How often the 95% intervals hold the truth in 300 studies of 7 subjects, beside estimate ± 1.96 standard errors."

    @mixed.model(dict(cl=Positive(2.7), v=Positive(31), cv=Positive(0.15)), dict(cl=0.09, v=0.04))
    def bolus(p: Any, eta: Any, s: Any) -> Normal:
        cl, v = p.cl * np.exp(eta.cl), p.v * np.exp(eta.v)
        return Normal(320 / v * np.exp(-cl / v * s.TIME), proportional=p.cv)

    @mixed.model(dict(a=mixed.Real(1), ARM=mixed.Real(0.5), TIME=mixed.Real(0.02)), dict(b=0.3))
    def counts(p: Any, eta: Any, s: Any) -> mixed.Poisson:
        return mixed.Poisson(np.exp(p.a + eta.b + p.ARM * s.ARM + p.TIME * s.TIME))

    rows = pd.DataFrame([dict(ID=i, ARM=i % 2, TIME=t, DV=1) for i in range(7) for t in (1, 2, 4, 8, 16, 24)])
    for design, build in [
        (bolus(rows), bolus),
        (counts(rows), lambda data: mixed.formula("DV ~ ARM + TIME + (1 | ID)", data.table, "poisson")),
    ]:
        truth, covered = np.array([p.start for p in design.priors.values()]), []
        for seed in range(300):
            fit = ms.fit(build(mixed.simulate(design, seed=seed)))
            table = fit.table()
            plain = [
                wald_interval(row.estimate, 1.96 * row.se * np.array([-1, 1]), *fit.bounds[name])
                for name, row in table.iterrows()
            ]
            low, high = np.transpose([table[["2.5%", "97.5%"]], plain], (2, 0, 1))
            covered.append(np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high)))
        shares = pd.DataFrame(np.nanmean(covered, axis=0), ["table", "± 1.96 se"], list(design.priors))
        print(f"{design.name}:\n{shares.round(3)}\nwith no interval: {np.isnan(covered).sum(0)[0]}")


def nonmem(options: Options) -> None:
    "Concentrations, predictions and residuals against NONMEM's output."
    if options.nonmem is None:
        return
    for name in ("dosing.csv", "time_varying.csv"):
        data = mixed.read_data(options.nonmem / name)
        s = mixed.records(data)
        cl = 1.1 * (s.WT / 70) ** 0.75 if "WT" in data.table else 1.1
        dosing = dict(lag={2: s.LAGT}, bioavailability={2: s.BIOAV}, rate={2: s.RAT2}, duration={2: s.DUR2})
        closed = pk.one_compartment(s, cl=cl, v=20, ka=1.5, **dosing)
        solved = (
            mixed.ode("a", "b")(lambda t, a, k: (-1.5 * a[0], 1.5 * a[0] - k * a[1]))(s, k=cl / 20, **dosing).b / 20
        )
        digit = 10 ** (np.floor(np.log10(np.maximum(s.NONMEM_CP, 1e-9))) - 4)
        worst = [np.max(abs(1000 * ours - s.NONMEM_CP) / digit) for ours in (closed, solved)]
        print(f"{name}: largest miss in units of the fifth digit: closed form {worst[0]:.3f}, ODE {worst[1]:.3f}")
    fit = ms.fit(examples.phenobarbital())
    table, phi = (pd.read_csv(options.nonmem / name, sep=r"\s+", skiprows=1) for name in ("pheno.tab", "pheno.phi"))
    ours = mixed.residuals(fit, all_rows=True).reset_index()
    print(fit)
    print(
        f"largest misses: PRED {abs(ours.PRED / table.PRED - 1).max():.4%}, CWRES "
        f"{abs(ours.CWRES - table.CWRES).max():.5f}"
    )
    print(f"  η* {abs(fit.etas.to_numpy() - phi[['ETA(1)', 'ETA(2)']].to_numpy()).max():.6f}")


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (
            scale,
            theophylline,
            formulas,
            comparing,
            occasions,
            bayes,
            starts,
            bootstrap,
            saturable,
            coverage,
            few,
            nonmem,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--nlmixr2", metavar="COMMAND", help="an Rscript that has nlmixr2")
    parser.add_argument("--lme4", metavar="COMMAND", help="an Rscript that has lme4")
    parser.add_argument("--nonmem", type=Path, metavar="FOLDER", help="holds NONMEM's output files")
    parser.add_argument("--quinidine", type=Path, metavar="CSV", help="nlme's Quinidine, as R writes it")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for chosen in arguments.only:
            parts[chosen](arguments)
