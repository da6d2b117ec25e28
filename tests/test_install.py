"""Installed outside the checkout, from a wheel or from a git URL, the package does its main job without nbdev."""

import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_main_job(home, source):
    tools, wanted = home / "env" / "bin", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", home / "dist", cwd=ROOT)  # by way of the source archive
        (wanted,) = (home / "dist").glob("*.whl")
    run(tools / "pip", "uninstall", "--yes", "modsel", cwd=home)
    run(tools / "pip", "install", wanted, cwd=home)
    assert "nbdev" not in run(tools / "pip", "freeze", cwd=home)

    def models(*arguments):
        result = json.loads(run(tools / "modsel", *arguments, "--seed", "1", "--json", cwd=home))
        return {model["name"]: model for model in result["models"]}

    # R's nls gives Michaelis-Menten a residual sum of squares of 1195.449 on these 12 points.
    laws = models("compare", "examples/puromycin.py", "--no-evidence")
    assert laws["Michaelis-Menten"]["loglik"] == pytest.approx(-6 * (math.log(2 * math.pi * 1195.449 / 12) + 1))
    bases = models("compare", "examples/gorilla.py")
    exact = sum(math.lgamma(count + 1) for count in (12, 7, 7, 6)) + math.lgamma(4) - math.lgamma(36)
    assert abs(bases["F81"]["log_z"] - exact) < 4 * bases["F81"]["se"]
