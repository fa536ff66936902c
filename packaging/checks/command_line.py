"""End-to-end checks of the installed command line, with no display."""

import csv
import json
import os
import subprocess

from build_paths import KERNEL_CACHE_DIRECTORY, PACKAGING_DIRECTORY, VENV_DIRECTORY

from checks.desktop import start_process
from checks.user import UnprivilegedUser, assert_planted_genes_selected, assert_true, run_command

PYTHON = VENV_DIRECTORY / "bin" / "python"
DASK = VENV_DIRECTORY / "bin" / "dask"
MINIMAL_RUN_ARGUMENTS = ["example:iris", "--runs=1", "--set=generations=2", "--json"]
# Of the 120 samples of example:wide, more than this many must be predicted correctly.
CORRECT_COUNT_THRESHOLD = 90
# Reads the names from the built wheel, so that new methods and classifiers are tested too.
LIST_NAMES_SCRIPT = """
from typing import get_args
from eliga_gui.models.options import ClassifierName
from eliga_gui.search.registry import METHODS
print(*METHODS)
print(*get_args(ClassifierName.__value__))
"""
WAIT_FOR_WORKER_SCRIPT = """
import sys, distributed
with distributed.Client(scheduler_file=sys.argv[1]) as client:
    client.wait_for_workers(1)
"""


def check_search_and_report(user: UnprivilegedUser) -> None:
    """the command line searches, writes the list, reports and figures with text, and predicts"""
    home = user.home
    user.run_cli("run", "example:wide", "--runs=2", "--project=a.eliga", "--features-csv=a.csv")
    assert_planted_genes_selected(home / "a.csv")

    user.run_cli("export", "a.eliga", "--report=a.html", "--report=a.pdf", "--figures=figures")
    assert_true("data:image/png" in (home / "a.html").read_text(), "The report has no figure.")
    assert_true((home / "a.pdf").read_bytes().startswith(b"%PDF"), "a.pdf has no PDF header.")
    suffixes = {path.suffix for path in (home / "figures").iterdir()}
    assert_true(suffixes == {".png", ".svg", ".pdf"}, f"The figures' suffixes are {suffixes}.")
    text_check = PACKAGING_DIRECTORY / "exported_text.py"
    run_command(PYTHON, "-I", text_check, "a.csv", "a.pdf", "figures", cwd=home)

    csv_text = user.run_cli("inspect", "example:wide", "--table").replace("healthy", "sané")
    (home / "new.csv").write_text(csv_text, encoding="cp1252")
    classes = json.loads(user.run_cli("inspect", "new.csv", "--json"))["classes"]
    assert_true(classes == {"sané": 60, "disease": 60}, f"A cp1252 CSV was read as {classes}.")

    (home / "new.csv").write_text(csv_text.replace("sané", "healthy"))
    user.run_cli("apply", "a.eliga", "new.csv", "--out=predicted.csv")
    with (home / "predicted.csv").open(encoding="utf-8-sig") as file:
        correct_count = sum(row["predicted"] == row["class"] for row in csv.DictReader(file))
    assert_true(
        correct_count > CORRECT_COUNT_THRESHOLD,
        f"{correct_count} predictions are correct; expected more than {CORRECT_COUNT_THRESHOLD}.",
    )


def check_methods_and_classifiers(user: UnprivilegedUser) -> None:
    """every method and every classifier runs"""
    lines = run_command(PYTHON, "-I", "-c", LIST_NAMES_SCRIPT).splitlines()
    methods, classifiers = map(str.split, lines)
    _assert_methods_finish(user, methods)
    for classifier in classifiers:
        _assert_methods_finish(user, ["fisher"], f"--classifier={classifier}")


def check_dask_cluster(user: UnprivilegedUser) -> None:
    """a search runs on a Dask cluster on this computer"""
    scheduler_file = user.home.parent / "scheduler.json"
    loopback_flags = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    flags = [*loopback_flags, f"--scheduler-file={scheduler_file}"]
    popen_options = {
        "stderr": subprocess.DEVNULL,
        "cwd": scheduler_file.parent,
        "env": os.environ | {"NUMBA_CACHE_DIR": str(KERNEL_CACHE_DIRECTORY)},
    }
    with (
        start_process(DASK, "scheduler", "--port=0", *flags, **popen_options),
        start_process(DASK, "worker", "--no-nanny", "--nthreads=1", *flags, **popen_options),
    ):
        run_command(PYTHON, "-I", "-c", WAIT_FOR_WORKER_SCRIPT, scheduler_file)
        address = json.loads(scheduler_file.read_text())["address"]
        _assert_methods_finish(user, ["fisher"], f"--scheduler={address}")


def _assert_methods_finish(user: UnprivilegedUser, methods: list[str], *flags: str) -> None:
    """Assert that `eliga run` with `flags` selects features for each of `methods`."""
    method_flags = [f"--method={method}" for method in methods]
    output = user.run_cli("run", *MINIMAL_RUN_ARGUMENTS, *method_flags, *flags)
    results = json.loads(output)["results"]
    finished = {result["method"] for result in results if result["features"] and result["runs"]}
    unfinished = set(methods) - finished
    assert_true(not unfinished, f"With {flags}, {unfinished} selected no features.")
