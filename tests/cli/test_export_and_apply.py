"""The commands `export` and `apply`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from eliga_gui.project.project import Project
from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting.exports import EXPORT_FORMATS
from eliga_gui.study.study_results import StudyResults
from tests.project.examples import make_example_study, make_new_samples


@pytest.fixture(autouse=True)
def input_files(isolated_directories):
    studies = [make_example_study("compared"), make_example_study("curve")]
    studies[1].name = "Panel"
    ProjectFile(Path("p.eliga")).save(Project(studies=studies))
    make_new_samples().to_csv("new.csv", index=False)


def test_every_export_format_has_a_flag(run_cli):
    flags = [f"--{key.removesuffix('.xlsx').replace('.', '-')}={key}" for key in EXPORT_FORMATS]
    run_cli("export p.eliga", *flags)
    results = StudyResults.from_study(ProjectFile(Path("p.eliga")).load().studies[-1])
    for key, export_format in EXPORT_FORMATS.items():
        assert Path(key).read_bytes() == export_format.encode_results(results)


def test_search_and_method_flags_select_a_configuration(run_cli):
    run_cli("export p.eliga --search 1 --method sfs --features-csv f.csv --comparison-csv c.csv")
    assert set(pd.read_csv("f.csv").method) == {"sfs"}
    assert pd.read_csv("c.csv").difference_from.dropna().tolist() == ["sfs", "sfs"]


def test_size_flag_analyzes_the_subset_without_modifying_the_project(run_cli):
    expected_content = Path("p.eliga").read_bytes()
    stdout, _ = run_cli("export p.eliga --size 6 --features-csv f.csv --json")
    (result,) = json.loads(stdout)["results"]
    assert result["size_picked"]
    assert pd.read_csv("f.csv").importance.count() == len(result["features"]) == 6
    assert Path("p.eliga").read_bytes() == expected_content


def test_export_without_output_paths_prints_the_features_table(run_cli):
    lines = run_cli("export p.eliga").stdout.splitlines()
    assert ["Feature", "Selected", "in", "Importance", "Direction", "Substitutes"] in map(
        str.split, lines
    )


def test_apply_reports_the_accuracy_of_its_predictions(run_cli):
    document = json.loads(run_cli("apply p.eliga new.csv --out out.csv --json").stdout)
    is_correct = pd.read_csv("out.csv").predicted == make_new_samples()["class"]
    assert document["accuracy"] == is_correct.mean() > 0.7


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("export p.eliga --size 4", "The sizes are: 1, 3, 6"),
        ("export p.eliga --search 3", "Choose from: Search 1, Panel"),
        ("export p.eliga --method ga", "Choose from: anova"),
        ("export p.eliga --features-csv p.eliga", "is a project"),
        ("export p.eliga --runs-csv a.csv --splits-csv a.csv", "same file name"),
        ("apply p.eliga new.csv --out new.csv", "choose another name"),
        ("apply p.eliga absent.csv --out out.csv", "absent.csv"),
    ],
)
def test_invalid_input_prints_one_error(assert_input_error, command_line, expected_message):
    assert_input_error(command_line, expected_message)


@pytest.mark.parametrize(
    ("flags", "needs_qt"),
    [
        ("--features-csv f.csv --figures figures --figure-format svg", False),
        ("--report r.pdf", True),
    ],
)
def test_export_runs_headless_and_imports_qt_only_for_reports(flags, needs_qt):
    code = (
        "import atexit, sys; atexit.register(lambda: print('PySide6' in sys.modules));"
        "from eliga_gui.cli.main import main; main()"
    )
    display_variables = {"QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"}
    environment = {name: os.environ[name] for name in os.environ.keys() - display_variables}
    command = [sys.executable, "-c", code, "export", "p.eliga", *flags.split()]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert (process.stdout.strip(), process.stderr) == (str(needs_qt), "")
    assert Path("r.pdf" if needs_qt else "figures/roc.svg").exists()
