"""Each kind of analysis is repeated from its report alone, in a folder that holds only the files that the report lists."""

import hashlib
import html
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import modsel as ms
from modsel import mixed, phylo
from modsel.cli import main

COINS = """
import numpy as np
from scipy import stats
import modsel as ms

flips = np.loadtxt("flips.txt")

def heads(p=0.5):
    return flips.sum() * np.log(p) + (1 - flips).sum() * np.log(1 - p)

def build(terms):
    return ms.Model(heads, {"p": stats.uniform()} if terms else {}, data=flips, vectorized=True)

models = [
    ms.Model(heads, {}, name="fair", data=flips),
    ms.Model(lambda q: heads(1 - q), {"q": stats.beta(2, 3)}, name="bent", data=flips, vectorized=True),
]
"""
GROWTH = """
from modsel import mixed

@mixed.model(params=dict(a=mixed.Real(250), b=mixed.Real(5), sigma=mixed.Positive(30)), random=dict(a=500))
def line(p, eta, s):
    return mixed.Normal(p.a + eta.a + p.b * s.TIME, p.sigma)
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    "A user's folder."
    folder = tmp_path_factory.mktemp("private")
    for name in ("cbpp.csv", "primates_jc.ss", "primates_jc.run1.p", "primates_jc.run2.p"):
        shutil.copy(ms.data.path(name), folder)
    for run in "ab":
        (folder / run).mkdir()
        shutil.copy(ms.data.path("normal.mle.log"), folder / run / "run.log")
    sleep = pd.read_csv(ms.data.path("sleepstudy.csv"))[:60]
    sleep.assign(w=1 + sleep.Days % 3).to_csv(folder / "my sleep.csv", index=False)
    rows = phylo.primates().sequences()
    apes = ("Homo_sapiens", "Pan", "Gorilla", "Pongo", "Hylobates")
    (folder / "apes.fasta").write_text("".join(f">{name}\n{rows[name][:240]}\n" for name in apes))
    (folder / "apes.nwk").write_text("((((Homo_sapiens,Pan),Gorilla),Pongo),Hylobates);")
    (folder / "genes.txt").write_text("DNA, first = 1-120\nDNA, second = 121-240\n")
    flu = list(phylo.read_alignment(ms.data.path("h3n2.fasta")).sequences().values())
    (folder / "flu.fasta").write_text(f">early\n{flu[0]}\n>middle\n{flu[5]}\n>late\n{flu[-1]}\n")
    (folder / "dates.csv").write_text("name,date\nearly,2000-02-18\nmiddle,2007-06-27\nlate,2013-05-28\n")
    (folder / "flips.txt").write_text("1 0 0 0 1 0 0 0 0 0")
    (folder / "coins.py").write_text(COINS)
    (folder / "growth.py").write_text(GROWTH)
    return folder


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))


def block(report, kind):
    return html.unescape(re.search(rf'<pre class="{kind}">(.*?)</pre>', report, re.DOTALL)[1])


def words(report):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", report)).split())


def numbers(text):
    found = json.loads(text)
    return [found.get(key) for key in ("models", "terms", "coefficients")]


def furnished(report, study, folder):
    "An empty `folder`, into which go the files that the report lists. Each must have the digest that it gives."
    assert str(study) not in report and "cannot be repeated" not in report
    listed = re.findall(r"<dt>SHA-256 of (.*?)</dt><dd>(\w+)</dd>", report)
    assert listed
    for name, digest in listed:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        assert hashlib.sha256(Path(shutil.copy(study / name, folder / name)).read_bytes()).hexdigest() == digest
    return chdir(folder)


def modsel(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def python(code):
    "What `code` prints in a new process, which can import from the current folder."
    package = str(Path(ms.__file__).parents[1])
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": package}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def again(code):
    exec(code, variables := {})
    return variables["comparison"].to_json()


COMMANDS = {  # each with words that its report must hold
    "probit": (
        "mixed {}/cbpp.csv 'cbind(incidence, size - incidence) ~ period + (1|herd)' --link probit",
        ["binomial family with the probit link", "1 model of"],
    ),
    "families": (
        "mixed {}/cbpp.csv 'incidence ~ period' --family poisson --family negative_binomial --zero-inflation '~ 1'",
        ["poisson family", "negative binomial family", "zero inflation ~ 1"],
    ),
    "reml": (
        "mixed '{}/my sleep.csv' 'Reaction ~ Days + (1|Subject)' --reml --weights w --missing -99",
        ["Estimates by REML", "weights from w"],
    ),
    "default priors": (
        "mixed '{}/my sleep.csv' 'Reaction ~ 1' 'Reaction ~ Days' --evidence --se 0.2",
        ["on standardised effects", "multiply by 0.348 sigma for the coefficient of Days"],
    ),
    "space": (
        "mixed '{}/my sleep.csv' 'Reaction ~ Days * w' --subsets --always Days --model-prior uniform",
        ["3 models", "Averaged estimates"],
    ),
    "tree": (
        "phylo {0}/apes.fasta --tree {0}/apes.nwk -m HKY --evidence --se 0.2 --branch-prior exponential",
        ["1 substitution model for", "Fitted tree (", "exponential with mean 0.1"],
    ),
    "partitions": (
        "phylo {0}/apes.fasta --partitions {0}/genes.txt -m JC -m K2P",
        ["for sites 121-240", "Topology ("],
    ),
    "clock": ("phylo {}/apes.fasta --clock --outgroup Hylobates,Pongo -m JC", ["strict clock", "Outgroup"]),
    "any tree": ("phylo {}/apes.fasta --any-tree -m JC --se 0.2", ["Majority-rule consensus (", "Hylobates, Pongo"]),
    "clade": ("phylo {}/apes.fasta --clade Pan,Gorilla -m JC --se 0.2", ["any tree without (Pan, Gorilla)"]),
    "clocks": (
        "phylo {0}/flu.fasta --clocks --dates {0}/dates.csv -m JC",
        ["for temporal signal", "uncorrelated lognormal", "exponential growth", "late 2013.4", "Summary tree ("],
    ),
    "MrBayes": ("stones {}/primates_jc", ["primates_jc.run2.p"]),
    "logs of one name": ("stones {0}/a/run.log {0}/b/run.log --burnin 0.1", ["b/run.log"]),
}


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_command_is_repeated_by_its_line_and_by_its_code(kind, study, tmp_path):
    line, expected = COMMANDS[kind]
    files = {name: tmp_path / f"first.{suffix}" for name, suffix in dict(report="html", json="json").items()}
    printed = modsel(*shlex.split(line.format(study)), *(f"--{name}={path}" for name, path in files.items()))
    report, first = (path.read_text(encoding="utf-8") for path in files.values())
    assert [phrase for phrase in expected if phrase not in words(report)] == []

    methods = json.loads(first)["record"]["methods"]
    assert methods in words(report) and methods in " ".join(printed.split()) and block(report, "command") in printed
    with furnished(report, study, tmp_path / "empty"):
        assert numbers(modsel(*shlex.split(block(report, "command"))[1:], "--json")) == numbers(first)
        assert numbers(again(block(report, "code"))) == numbers(first)


def test_the_count_of_models_has_those_that_were_ruled_out(study):
    ranked = phylo.rank(phylo.read_alignment(study / "apes.fasta"))
    skipped = int(re.search(r"Skipped (\d+)", " ".join(ranked.notes))[1])
    assert f"We compared {len(ranked.entries) + skipped} substitution models" in ranked.to_markdown()


def test_a_file_of_models_is_repeated_by_its_command(study, tmp_path):
    with chdir(study):
        first = modsel("compare", study / "coins.py", "--json", "--report", tmp_path / "first.html")
    report = (tmp_path / "first.html").read_text(encoding="utf-8")
    assert "heads in coins.py, line 8" in words(report)
    with furnished(report, study, tmp_path / "empty"):
        assert numbers(modsel(*shlex.split(block(report, "command"))[1:], "--json")) == numbers(first)


SESSIONS = {  # what a user runs beside the file of the likelihood, and the words that name that
    "models": ("import coins; found = ms.compare(coins.models, prior_odds=[3, 1])", "heads in coins.py"),
    "space": ("import coins; found = ms.compare(ms.subsets(coins.build, ['bias']))", "heads in coins.py"),
    "population": (
        "import growth; from modsel import mixed\n"
        "data = mixed.read_data('my sleep.csv', id='Subject', time='Days', dv='Reaction')\n"
        "model = growth.line(data)\n"
        "found = ms.compare([ms.fit(model, mixed.FO()), model.fixing(b=0).named('flat')], evidence=False)",
        "line in growth.py",
    ),
}


@pytest.mark.parametrize("kind", SESSIONS)
def test_a_likelihood_in_python_is_repeated_from_its_file(kind, study, tmp_path):
    session, where = SESSIONS[kind]
    with chdir(study):
        first = python(
            f"import modsel as ms\n{session}\nfound.to_html({str(tmp_path / 'a.html')!r})\nprint(found.to_json())"
        )
    report = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert where in words(report)
    with furnished(report, study, tmp_path / "empty"):
        if "coins.py" in where:  # the report says that the file needs whatever it reads itself
            assert "any file that it reads" in words(report)
            shutil.copy(study / "flips.txt", ".")
        assert numbers(python(block(report, "code") + "\nprint(comparison.to_json())")) == numbers(first)


def test_a_saved_result_keeps_its_recipe(study, tmp_path):
    model = mixed.formula("Reaction ~ Days", study / "my sleep.csv", priors="default").with_priors(Days=stats.norm())
    ms.evidence(model, se=0.2, seed=np.random.default_rng()).save(tmp_path / "a.modsel")
    loaded = ms.load(tmp_path / "a.modsel")
    assert "but for Days" in loaded.definition["Priors"]
    with chdir(study):
        exec(loaded.recipe.code, variables := {})
    assert variables["result"].log_z == loaded.log_z


def test_data_from_memory_are_owned_up_to(study):
    frame = pd.read_csv(study / "my sleep.csv")
    found = ms.compare([mixed.formula(text, frame) for text in ("Reaction ~ 1", "Reaction ~ Days")], evidence=False)
    report = found.to_html()
    assert "cannot be repeated from this report alone. `data` was a DataFrame of 60 rows" in words(report)
    assert str(frame.Reaction[0]) not in report
    code = block(report, "code").replace(
        "data = ...", f"import pandas; data = pandas.read_csv({str(study / 'my sleep.csv')!r})"
    )
    assert numbers(again(code)) == numbers(found.to_json())


@pytest.mark.parametrize("edit", ["table['TIME'] *= 24", "table['late'] = table.TIME > 4", "table.iloc[0, 2] += 1"])
def test_a_study_that_was_edited_is_no_longer_its_file(edit, study):
    data = mixed.read_data(study / "my sleep.csv", id="Subject", time="Days", dv="Reaction")
    line = runpy.run_path(str(study / "growth.py"))["line"]

    def recipe():
        return ms.fit(line(data)).recipe

    assert not recipe().gaps and "my sleep.csv" in recipe().files
    exec(edit, dict(table=data.table))
    assert "a DataFrame of 60 rows" in recipe().gaps[0] and "my sleep.csv" not in recipe().files


def test_an_edited_date_is_repeated(study):
    flu = phylo.read_alignment(study / "flu.fasta")
    dates = phylo.read_dates(study / "dates.csv", flu)
    dates.by_name["middle"] = 2005.5
    fit = ms.fit(phylo.model("JC", flu, clock="strict", outgroup=["early"], dates=dates))
    with chdir(study):
        exec(fit.recipe.code, variables := {})
    assert variables["result"].loglik == fit.loglik


def test_other_packages_models_are_described_and_owned_up_to(study):
    import pymc as pm
    import statsmodels.api as sm

    counts = pd.read_csv(study / "cbpp.csv")
    fitted = sm.GLM.from_formula("incidence ~ period", counts, family=sm.families.Poisson()).fit()
    with pm.Model() as constant:
        pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=counts.incidence)
    text = " ".join(ms.compare([fitted, constant], evidence=False).to_markdown().replace("\\", "").split())
    assert "GLM of the Poisson family with the Log link" in text and "rate ~ Gamma(2" in text
    assert text.count("came from memory") == 2
