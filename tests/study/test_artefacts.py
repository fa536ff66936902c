"""The short form of tests/benchmarks/artefacts.py: files in, verdicts out, default options."""

import csv

import pytest

from tests.artefact_studies import REAL_FEATURES, SIMULATORS, simulate_study
from tests.shared_data import require_data_file
from tests.studies import summarize_file

SEED = 1000
# One repetition of the folds, with a cheap search in place of the default one.
QUICK = {"runs": 5, "methods": ("anova",), "max_features": 5}


def summarize_simulation(directory, kind, has_effect):
    path = directory / "study.csv"
    simulate_study(kind, SEED, has_effect).to_csv(path, index=False)
    return summarize_file(path, **QUICK)


@pytest.mark.parametrize("kind", SIMULATORS)
def test_an_artefact_alone_is_no_signal(tmp_path, kind):
    assert summarize_simulation(tmp_path, kind, has_effect=False).verdict != "signal"


@pytest.mark.parametrize("kind", sorted(SIMULATORS.keys() - {"complete_confounding"}))
def test_a_real_effect_beside_an_artefact_is_found(tmp_path, kind):
    summary = summarize_simulation(tmp_path, kind, has_effect=True)
    assert summary.verdict == "signal"
    assert {feature.name for feature in summary.features} & set(REAL_FEATURES)


def test_the_reference_files_get_their_verdicts():
    expected_path = require_data_file("artefacts/expected.csv")
    with expected_path.open() as file:
        expected = {row["file"]: row["verdict"] for row in csv.DictReader(file)}
    actual = {}
    for name, expected_verdict in expected.items():
        verdict = summarize_file(expected_path.with_name(name), runs=5).verdict
        is_negative = expected_verdict == "not signal" and verdict != "signal"
        actual[name] = expected_verdict if is_negative else verdict
    assert actual == expected
