"""Verdicts on the command line: assessed lists, tests by batch, and `apply`."""

import json

import numpy as np
import pytest
from scipy.stats import ttest_ind

from eliga_gui.study.options import from_preset
from eliga_gui.study.rank_evidence import has_selection_ranks
from tests.planted import to_dataset
from tests.reporting.simulated import add_plates, make_table

QUICK_FLAGS = "--runs 5 --workers 1 --classifier lda --json"
SEARCH_FLAGS = "--method anova --max-features 3"


@pytest.fixture
def run_study(run_cli):
    """Return a function that runs a study of data.csv and returns its last JSON result."""
    return lambda flags: json.loads(run_cli(f"run data.csv {QUICK_FLAGS} {flags}").stdout)[
        "results"
    ][-1]


def test_list_of_a_search_in_the_project_gets_no_estimate(run_study):
    make_table().to_csv("data.csv", index=False)
    search = run_study(f"{SEARCH_FLAGS} --project p.eliga")
    result = run_study("--assess g0,g1,g2,g7 --project p.eliga")
    assert (result["verdict"], result["chosen_on_same_rows"]) == ("unclear", True)
    assert "expect" not in result["sentence"]
    assert "Search 1 (anova)" in result["verdict_sentence"]
    assert f"{search['test_score']['mean']:.2f}" in result["verdict_sentence"]
    overruled = run_study("--assess g0,g1,g2,g7 --project p.eliga --set given_list_source=outside")
    assert overruled["verdict"] == "signal"
    make_table(seed=1).to_csv("data.csv", index=False)
    assert run_study("--assess g0,g1,g2,g7 --project p.eliga")["verdict"] == "signal"


@pytest.mark.parametrize("has_fixed_test", [False, True])
def test_search_beside_the_list_counts_unless_test_rows_are_fixed(run_study, has_fixed_test):
    table = make_table()
    if has_fixed_test:
        table.insert(0, "split", ["train"] * 30 + ["test"] * 30)
    table.to_csv("data.csv", index=False)
    result = run_study(f"{SEARCH_FLAGS} --assess g0,g1,g2")
    assert result["verdict"] == ("signal" if has_fixed_test else "unclear")


@pytest.mark.parametrize("effect", [0, 0.6, 0.9, 1.2])
def test_ranks_reveal_selected_noise_but_not_an_outside_list(effect):
    rng, labels, options = np.random.default_rng(0), np.arange(60) % 2, from_preset()
    for _ in range(4):
        values = rng.normal(size=(60, 1000))
        values[:, :12] += effect * labels[:, None]
        dataset = to_dataset(values, labels)
        assert not has_selection_ranks(dataset, options, np.arange(12))
        if not effect:
            top_features = ttest_ind(values[::2], values[1::2]).pvalue.argsort()[:12]
            assert has_selection_ranks(dataset, options, top_features)


def test_test_flag_takes_batches(run_study):
    add_plates(make_table(), np.arange(60) // 20).to_csv("data.csv", index=False)
    result = run_study(f"{SEARCH_FLAGS} --batch plate --test batches")
    assert "from a new batch" in result["sentence"]


def test_apply_carries_the_verdict_and_needs_a_flag_for_another_scale(
    run_study, run_cli, assert_input_error
):
    make_table(effect=0).to_csv("data.csv", index=False)
    verdict = run_study(f"{SEARCH_FLAGS} --project p.eliga")["verdict"]
    (100 * make_table(10, seed=1).drop(columns="class")).to_csv("new.csv", index=False)
    command = "apply p.eliga new.csv --out out.csv"
    assert_input_error(command, "--allow-shift")
    document = json.loads(run_cli(f"{command} --allow-shift --json").stdout)
    assert document["verdict"] == verdict != "signal"
    assert document["verdict_sentence"] in run_cli(f"{command} --allow-shift").stdout
