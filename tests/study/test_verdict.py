from dataclasses import replace

import numpy as np
import pytest

from eliga_gui.scoring.metrics import UAR
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions
from eliga_gui.study.summary import summarize_study
from tests.planted import make_planted_data, to_batch_variable, to_dataset
from tests.studies import make_finished_study

QUICK = {"methods": ("anova",), "max_features": 4, "classifier": "lda"}
LABELS = np.arange(120) % 2


def summarize(dataset, preset=None, **options):
    return summarize_study(make_finished_study(dataset, preset=preset, **QUICK | options))[0]


def make_batched_dataset(shift, n_crossed=12, n_batches=2):
    rng = np.random.default_rng(0)
    batches = np.where(np.arange(120) < 2 * n_crossed, 1 - LABELS, LABELS)
    batches += 2 * (np.arange(120) // 2 % (n_batches // 2))
    values = rng.normal(size=(120, 30)) + 2 * rng.normal(size=(n_batches, 30))[batches]
    values[:, :2] += shift * LABELS[:, None]
    return to_dataset(values, LABELS, batches=(to_batch_variable(batches),))


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize("seed", range(5))
def test_no_predictor_that_knows_only_the_batch_beats_the_chance_level(n_classes, seed):
    rng = np.random.default_rng(seed)
    batches, rows = rng.integers(5, size=60), np.arange(60)
    y_true = (batches + rng.integers(2, size=60)) % n_classes
    design = ResamplingDesign(True, False, rows, np.ones(60), batches)
    scores = []
    for rule in np.ndindex(*[n_classes] * 5):
        test = TestSetPredictions(
            rows=rows,
            y_true=y_true,
            y_pred=np.array(rule)[batches],
            y_score=np.zeros((60, n_classes)),
            score=0,
            accuracy=0,
        )
        scores.append(UAR.compute_estimate(design, [test]))
    assert max(scores) == pytest.approx(UAR.compute_design_chance_level(design, [test]))
    if n_classes == 2:
        assert scores == pytest.approx([0.5] * len(scores))
        assert UAR.compute_design_chance_level(replace(design, batch_strata=None), [test]) == 0.5


def test_a_batch_effect_is_no_signal_and_a_real_effect_beside_it_is_one():
    assert summarize(make_batched_dataset(0)).verdict != "signal"
    summary = summarize(make_batched_dataset(2.5))
    assert summary.verdict == "signal"
    assert {0, 1} <= set(summary.model.features)


def test_a_batch_per_class_is_confounded():
    assert summarize(make_batched_dataset(2.5, n_crossed=0)).verdict == "confounded"


def test_a_paper_preset_keeps_its_score_but_must_survive_the_correction():
    summary = summarize(make_batched_dataset(0), "paper-2017")
    assert summary.headline.low > 0.5 and summary.verdict != "signal"
    assert summarize(make_batched_dataset(4), "paper-2017", max_features=20).verdict == "signal"


def test_three_usable_batches_add_a_score_on_new_batches():
    dataset = make_batched_dataset(2.5, n_batches=4)
    beside = summarize(dataset).batch_holdout_score
    assert summarize(dataset, test_scheme="batches").headline == beside
    assert summarize(make_batched_dataset(2.5)).batch_holdout_score is None


def test_permutations_stay_within_batches():
    dataset = make_batched_dataset(0)
    study = make_finished_study(dataset, permutations=1, runs=5, **QUICK)
    runs = [run.test for run in study.get_finished_runs(0, 1).values()]
    _, permuted = ResamplingDesign.pool_rows(runs)
    batches = dataset.batches[0].values.astype(int)
    assert (permuted != LABELS).any()
    assert np.bincount(batches, permuted).tolist() == np.bincount(batches, LABELS).tolist()


@pytest.mark.parametrize(("shift", "is_signal"), [(0, False), (3, True)])
def test_with_covariates_the_verdict_is_about_what_the_list_adds(shift, is_signal):
    rng = np.random.default_rng(0)
    age = rng.normal(size=(120, 1)) + 1.5 * LABELS[:, None]
    values = np.hstack([age, 2 * age + rng.normal(size=(120, 9))])
    values[:, 5] += shift * LABELS
    summary = summarize(to_dataset(values, LABELS, covariates=(0,)), max_features=9)
    assert summary.headline.low > 0.5
    assert (summary.verdict == "signal") == is_signal
    assert summary.model.features.tolist() == [*range(1, 10)]
    added = summary.headline.mean - summary.evidence.covariate_score.mean
    assert summary.evidence.added_value.mean == pytest.approx(added)


def test_test_rows_that_repeat_training_rows_are_left_out_and_named():
    values, labels = make_planted_data(n_samples=100, n_informative=0)
    values[70:], labels[70:] = values[:30], labels[:30]
    dataset = to_dataset(values, labels, partitions=2 * (np.arange(100) >= 60))
    study = make_finished_study(dataset, **QUICK)
    assert np.flatnonzero(summarize_study(study)[0].test_weight).tolist() == [*range(60, 70)]
    assert "s70, s71" in " ".join(study.plan.notes)


def test_class_pairs_show_which_classes_can_be_told_apart():
    labels = np.arange(150) % 3
    values = np.random.default_rng(0).normal(size=(150, 10))
    values[:, :2] += 3 * (labels == 2)[:, None]
    scores = summarize(to_dataset(values, labels)).class_pair_scores
    assert [pair for pair, score in scores.items() if score.low > 0.5] == [(0, 2), (1, 2)]
