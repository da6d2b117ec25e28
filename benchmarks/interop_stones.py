"""Are the error bars of `modsel stones` true? On simulated chains, and on real MrBayes runs. The latter need `mb`."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from scipy import signal

import modsel as ms
from modsel.interop.stones.ladder import evidence_from_runs
from modsel.interop.stones.logs import read_mrbayes
from modsel.interop.stones.logs import LadderRun

PRIMATES = -6468.908  # ± 0.002, by importance sampling with 300,000 draws
MRBAYES = """#NEXUS
begin mrbayes; set autoclose=yes nowarn=yes seed={seed} swapseed={seed}; execute primates.nex; end;
begin trees;
  tree fixed = [&U] (Tarsius_syrichta,Lemur_catta,((((((Homo_sapiens,Pan),Gorilla),Pongo),Hylobates),
                    (((Macaca_fuscata,M_mulatta),M_fascicularis),M_sylvanus)),Saimiri_sciureus));
end;
begin mrbayes;
  prset topologypr=fixed(fixed) brlenspr=unconstrained:exp(10) statefreqpr=fixed(equal);
  ss ngen=255000 samplefreq=125 nsteps=50 nruns=2 nchains=1 mcmcdiagn=no checkpoint=no printfreq=10000000 filename=c{seed};
end;
"""


def simulated(seed: int, stones: int, draws: int, memory: float) -> ms.Evidence:
    "Ten standard normal means, each observed as 0 with an error of 0.03. The likelihood is scaled to an evidence of 1."
    rng, betas = np.random.default_rng(seed), np.linspace(0, 1, stones + 1) ** (1 / 0.3)
    noise = rng.normal(size=(stones + 1, draws, 10))
    noise[:, 1:] *= np.sqrt(1 - memory**2)
    squares = np.sum(signal.lfilter([1], [1, -memory], noise, axis=1) ** 2, -1) / (1 + betas[:, None] / 0.03**2)
    return ms.evidence_from_stones(betas, 5 * np.log1p(0.03**-2) - squares / (2 * 0.03**2))


def show(name: str, results: Sequence[ms.Evidence], truth: float) -> None:
    error, se, reliable = np.array([(one.log_z - truth, one.se, one.reliable) for one in results]).T
    worst = f"{abs(error / se)[reliable > 0].max():.1f}" if reliable.any() else "-"
    print(
        f"| {name} | {len(results)} | {np.sqrt(np.mean(error**2)):.3f} | {np.sqrt(np.mean(se**2)):.3f} | "
        f"{np.mean(abs(error) <= 2 * se):.0%} | {reliable.mean():.0%} | {worst} |",
        flush=True,
    )


@click.command(help=__doc__)
@click.option("--seeds", default=80, help="Runs of each simulated ladder.")
@click.option("--mrbayes", "folder", type=Path, help="A folder for MrBayes's runs. Those that it holds are used again.")
@click.option("--analyses", default=16, help="MrBayes analyses, of two runs each.")
def main(seeds: int, folder: Path | None, analyses: int) -> None:
    print(
        "| run | repeats | true error | stated error | within 2 se | reliable | worst reliable z |\n" + "|---" * 7 + "|"
    )
    for stones, draws, memory in [
        (20, 500, 0),
        (20, 500, 0.9),
        (50, 30, 0.5),
        (50, 100, 0.9),
        (12, 200, 0),
        (10, 200, 0),
        (8, 200, 0),
        (4, 200, 0),
    ]:
        results = [simulated(seed, stones, draws, memory) for seed in range(seeds)]
        show(f"{stones} stones of {draws} draws, autocorrelation {memory**2:.2g}", results, 0)
    if folder is None:
        return
    folder.mkdir(exist_ok=True)
    (folder / "primates.nex").write_bytes(ms.data.path("primates.nex").read_bytes())
    paths = {seed: folder / f"c{seed}.ss" for seed in range(2, 2 + analyses)}
    for seed, path in paths.items():
        if not path.exists():
            path.with_suffix(".nex").write_text(MRBAYES.format(seed=seed))
            subprocess.run(["mb", f"c{seed}.nex"], cwd=folder, capture_output=True, check=True)
    pairs = [read_mrbayes(path) for path in paths.values()]
    for name, groups in {
        "two runs": pairs,
        "two runs, `.ss` file alone": [[LadderRun({}, run.ratios) for run in pair] for pair in pairs],
        "one run": [[run] for pair in pairs for run in pair],
    }.items():
        show(f"MrBayes, {name}", [evidence_from_runs(runs, name="JC") for runs in groups], PRIMATES)


if __name__ == "__main__":
    main()
