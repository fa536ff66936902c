"""The commands `run` and `options`."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from eliga_gui.cli.options import format_option_reference
from eliga_gui.project.storage import ProjectFile
from tests.planted import make_planted_data

SHORT_SEARCH_FLAGS = "--preset paper-2017 --set generations=10 --set subpopulations=2"


def write_table(file_name, n_features=12, sample_classes=None, seed=0):
    values, labels = make_planted_data(n_samples=60, n_features=12, shift=2, seed=seed)
    header = [*(f"g{index}" for index in range(n_features)), "class"]
    sample_classes = sample_classes or [("ill", "well")[label] for label in labels]
    rows = ([*row[:n_features], name] for row, name in zip(values, sample_classes, strict=True))
    with Path(file_name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture(autouse=True)
def data_file(isolated_directories):
    write_table("data.csv")


def test_json_features_csv_and_project_agree(run_cli):
    write_table("test.csv", seed=1)
    stdout, _ = run_cli(
        f"run data.csv {SHORT_SEARCH_FLAGS} --test test.csv --validation 0.3 --runs 3 --json "
        "--features-csv features.csv --project study.eliga"
    )
    (result,) = json.loads(stdout)["results"]
    assert (result["method"], result["verdict"], len(result["runs"])) == ("eliga-cr", "signal", 3)
    best_run = max(result["runs"], key=lambda run: run["fitness"])
    assert sorted(result["features"]) == sorted(best_run["features"])
    assert result["final_test_uar"]["mean"] == best_run["test_uar"]
    with Path("features.csv").open(encoding="utf-8-sig") as file:
        assert [row["feature"] for row in csv.DictReader(file)] == result["features"]
    assert json.loads(run_cli("export study.eliga --json").stdout)["results"] == [result]


def test_several_methods_print_a_comparison_table(run_cli):
    stdout, _ = run_cli(f"run data.csv {SHORT_SEARCH_FLAGS} --method ga --method fisher --runs 2")
    assert [line.split()[0] for line in stdout.splitlines()[2:4]] == ["Genetic", "Fisher"]


def test_study_is_appended_to_an_existing_project_with_an_unused_name(run_cli):
    command_line = "run data.csv --runs 1 --project study.eliga --method"
    for method in ("anova", "mrmr"):
        run_cli(command_line, method)
    project_file = ProjectFile(Path("study.eliga"))
    project = project_file.load()
    assert [study.plan.configurations[0].method for study in project.studies] == ["anova", "mrmr"]

    del project.studies[0]
    project_file.save(project)
    run_cli(command_line, "all")
    assert [study.name for study in project_file.load().studies] == ["Search 2", "Search 3"]


def test_setting_is_applied_or_reported_as_unused(run_cli):
    stdout, stderr = run_cli(
        "run data.csv --method anova --runs 1 --json --set test_share=0.5 --set subpopulations=2"
    )
    assert json.loads(stdout)["options"]["test_scheme"] == "share"
    assert "(subpopulations) has no effect" in stderr
    assert "test_share" not in stderr
    assert "The class is the column 'class': 'ill' and 'well'." in stderr


def test_empty_data_file_prints_one_error(assert_input_error):
    Path("data.csv").write_text("")
    assert_input_error("run data.csv", "empty")


@pytest.mark.parametrize(
    ("sample_classes", "expected_message"),
    [(["ill"] * 60, "one class"), (["ill", "well"] * 29 + ["rare"] * 2, "class rare has 2")],
)
def test_invalid_classes_print_one_error(assert_input_error, sample_classes, expected_message):
    write_table("data.csv", sample_classes=sample_classes)
    assert_input_error("run data.csv", expected_message)


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        ("--test narrow.csv", "g11"),
        ("--set alpha=2", "from 0 to 1"),
        ("--runs 0", "from 1 to"),
        ("--workers none", "whole number"),
        ("--preset best", "one of recommended"),
        ("--features-csv data.csv", "already used"),
        ("--costs costs.csv --features-csv costs.csv", "already used"),
        ("--features-csv old.eliga", "is a project"),
        ("--project absent/study.eliga", "does not exist"),
    ],
)
def test_invalid_flag_prints_one_error(assert_input_error, flags, expected_message):
    write_table("narrow.csv", n_features=11)
    Path("costs.csv").write_text("".join(f"g{index},{index + 1}\n" for index in range(12)))
    Path("old.eliga").touch()
    assert_input_error(f"run data.csv {flags}", expected_message)


def test_run_does_not_import_qt():
    command = [sys.executable, "-X", "importtime", "-m", "eliga_gui", "run", "data.csv", "--runs=1"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "95% interval" in process.stdout
    assert "eliga_gui.study" in process.stderr
    assert "PySide6" not in process.stderr


def test_options_page_matches_the_declarations():
    page_path = Path(__file__).parents[2] / "docs" / "options.md"
    assert page_path.read_text(encoding="utf-8").strip() == format_option_reference()
