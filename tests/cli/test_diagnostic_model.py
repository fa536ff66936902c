"""The positive class, the prevalence, picked sizes and two searches, on the command line."""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from eliga_gui.project.project import Project
from eliga_gui.project.storage import ProjectFile
from eliga_gui.study.study_results import PICKED_SIZE_LABEL
from tests.reporting.simulated import QUICK_SEARCH, load_table, make_table
from tests.studies import make_finished_study


@cache
def make_project():
    with TemporaryDirectory() as directory:
        dataset = load_table(make_table(n_features=12, effect=1.2), Path(directory))
    studies = [
        make_finished_study(dataset, **QUICK_SEARCH | {"max_features": 1}),
        make_finished_study(dataset, runs=5, min_features=2, max_features=6),
    ]
    studies[1].name = "Guided"
    return Project(studies=studies)


@pytest.fixture(autouse=True)
def input_files(isolated_directories):
    ProjectFile(Path("p.eliga")).save(make_project())
    make_table(n_features=12, effect=1.2, seed=5).to_csv("new.csv", index=False)


@pytest.fixture
def export_result(run_cli):
    return lambda flags: json.loads(run_cli(f"export p.eliga --json {flags}").stdout)["results"][0]


def test_positive_class_and_prevalence_can_be_set(export_result):
    default = export_result("")
    changed = export_result("--positive-class Control --prevalence 2% --model-json m.json")
    assert changed["sensitivity"] == pytest.approx(default["specificity"])
    assert json.loads(Path("m.json").read_text())["positive_class"] == "control"
    true_positives = 0.02 * changed["sensitivity"]["mean"]
    expected = true_positives / (true_positives + 0.98 * (1 - changed["specificity"]["mean"]))
    assert changed["positive_predictive_value"]["mean"] == pytest.approx(expected)
    strict = export_result("--set cutoff_rule=sensitivity --set required_rate=0.99")
    assert strict["sensitivity"]["mean"] > default["sensitivity"]["mean"]


def test_labelled_cohort_gets_the_figures_of_a_study(run_cli):
    document = json.loads(run_cli("apply p.eliga new.csv --out out.csv --json").stdout)
    frame = pd.read_csv("out.csv")
    assert (frame.probability_case + frame.probability_control).tolist() == pytest.approx([1] * 60)
    expected_auc = roc_auc_score(frame["class"] == "case", frame.probability_case)
    assert document["auc"]["mean"] == pytest.approx(expected_auc)
    expected_recall = recall_score(frame["class"], frame.predicted, pos_label="case")
    assert document["sensitivity"]["mean"] == pytest.approx(expected_recall)
    stdout = run_cli("apply p.eliga new.csv --out out.csv --prevalence 0.1").stdout
    assert all(text in stdout for text in ("prevalence of 10%", "Brier score", "True class"))


def test_picked_size_gets_its_own_tested_score(export_result):
    default = export_result("")
    entry = next(e for e in default["size_scores"] if e["size"] != len(default["features"]))
    size = entry.pop("size")
    picked = export_result(f"--size {size} --sizes-csv s.csv --features-csv f.csv")
    assert picked["test_score"] == pytest.approx(entry)
    assert picked["sentence"].startswith(f"With {size} features (a size picked afterwards)")
    assert picked["explanation"].startswith("Before the size was picked: ")
    assert all(PICKED_SIZE_LABEL in Path(name).read_text() for name in ("s.csv", "f.csv"))
    assert pd.read_csv("f.csv").resample_frequency.is_monotonic_decreasing
    assert len(export_result("--size shortest")["features"]) == default["shortest_size"]


def test_two_searches_are_compared(run_cli):
    document = json.loads(run_cli("export p.eliga --compare 1 --json").stdout)
    first, second = (document[side]["test_score"]["mean"] for side in ("first", "second"))
    assert document["score_difference"]["mean"] == pytest.approx(first - second)
    assert document["option_differences"]["max_features"] == [6, 1]
    stdout = run_cli("export p.eliga --compare 1").stdout
    assert all(text in stdout for text in ("Guided minus Search 1", "Guided ELIGA", "ANOVA F"))


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        ("--positive-class other", "no class named other"),
        ("--prevalence 2", "revalence"),
        ("--prevalence often", "revalence"),
        ("--set seed=1", "cannot be set after a search"),
        ("--size few", "the word shortest"),
        ("--search 1 --size shortest", "only a guided search"),
        ("--compare 7", "no search 7"),
        ("--workbook w.xls", "must end in .xlsx"),
    ],
)
def test_invalid_flags_are_refused(assert_input_error, flags, expected_message):
    assert_input_error(f"export p.eliga {flags}", expected_message)
