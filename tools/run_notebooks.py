"""Run notebooks as tests, each in a process of its own: `make test [NBS="nbs/..."]`.

In nbdev's own pool the notebooks would share state. A new interpreter for each would spend most of its life on imports,
so each process is forked from one that has made them.
"""

import atexit
import multiprocessing
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import joblib
from nbdev.doclinks import nbglob
from nbdev.test import test_nb

CONTEXT = multiprocessing.get_context("forkserver")
PRELOADED = ["hypothesis", "matplotlib.pyplot", "modsel", "nbdev.test", "numba", "pandas", "pytest", "scipy.stats"]


def execute(path: Path) -> None:
    "Run one notebook, and exit with a status that says whether it passed."
    passed, _ = test_nb(path.absolute(), skip_flags=["notest"])
    for child in multiprocessing.active_children():  # joblib's workers would idle for minutes
        child.terminate()
    atexit._run_exitfuncs()  # multiprocessing skips them, and they remove temporary folders
    sys.exit(not passed)


def passes(path: Path) -> bool:
    start, process = time.monotonic(), CONTEXT.Process(target=execute, args=(path,))
    process.start()
    process.join()
    click.echo(f"{'FAILED' if process.exitcode else 'ok':6} {time.monotonic() - start:5.1f} s  {os.path.relpath(path)}")
    return process.exitcode == 0


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--jobs", default=joblib.cpu_count(), help="Notebooks to run at once.")
def main(paths: tuple[Path, ...], jobs: int) -> None:
    notebooks = sorted(Path(found) for given in paths or [Path("nbs")] for found in nbglob(given))
    CONTEXT.set_forkserver_preload(PRELOADED)
    with ThreadPoolExecutor(jobs) as pool:
        failed = [str(path) for path, passed in zip(notebooks, pool.map(passes, notebooks), strict=True) if not passed]
    if failed or not notebooks:
        raise click.ClickException("\n".join([f"{len(failed)} of {len(notebooks)} notebooks failed", *failed]))
    click.echo(f"All {len(notebooks)} notebooks passed.")


if __name__ == "__main__":
    main()
