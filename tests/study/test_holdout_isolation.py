"""Test rows influence neither feature selection nor model selection."""

import numpy as np
import pytest

from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.summary import summarize_study
from eliga_gui.study.training_data import make_training_data
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_finished_study, make_study

PARTITIONS = 2 * (np.arange(90) % 5 == 1)
IS_TEST = PARTITIONS == 2
OPTIONS_BY_PRESET = {
    "recommended": {},
    "paper-2017": {"generations": 10, "subpopulations": 2, "methods": ("eliga-cr", "fisher")},
    "paper-2013": {"generations": 8, "transform": "ranks", "max_missing_share": 0.1},
}


def make_mixed_data():
    """Return planted data with missing values and nominal codes in feature 7."""
    values, labels = make_planted_data(shift=1)
    values[np.random.default_rng(1).random(values.shape) < 0.08] = np.nan
    values[:, 7] = np.arange(90) % 3
    return values, labels


def to_fixed_test_dataset(values, labels):
    return to_dataset(values, labels, partitions=PARTITIONS, categories={7: tuple("abcd")})


def get_selections(summary):
    """Return everything in `summary` that must not depend on test rows."""
    return (
        summary.features,
        summary.model.options,
        summary.baselines,
        [(point.features.tolist(), point.score) for point in summary.curve],
        [(run.features.tolist(), run.fitness, run.n_evaluations) for run in summary.runs.values()],
    )


@pytest.mark.parametrize("preset", OPTIONS_BY_PRESET)
def test_randomizing_the_test_rows_changes_no_selection(preset):
    values, labels = make_mixed_data()
    rng = np.random.default_rng(2)
    other_values, other_labels = values.copy(), labels.copy()
    other_values[IS_TEST] = rng.normal(50, 100, size=(IS_TEST.sum(), 40))
    other_values[IS_TEST, 7], other_values[1] = 3, values[0]
    other_labels[IS_TEST] = rng.integers(2, size=IS_TEST.sum())
    original, scrambled = (
        summarize_study(
            make_finished_study(dataset, preset=preset, runs=3, **OPTIONS_BY_PRESET[preset])
        )
        for dataset in (
            to_fixed_test_dataset(values, labels),
            to_fixed_test_dataset(other_values, other_labels),
        )
    )
    assert [*map(get_selections, original)] == [*map(get_selections, scrambled)]
    assert original[0].headline != scrambled[0].headline


@pytest.mark.parametrize("preset", OPTIONS_BY_PRESET)
def test_training_data_contains_no_test_row(preset):
    values, labels = make_planted_data()
    values[:, 0] = np.arange(90)
    study = make_study(to_dataset(values, labels), preset=preset)
    split = study.plan.make_splitter(study.dataset).draw_split(0)
    data, _ = make_training_data(study.dataset, study.plan.options, study.plan.split_groups, split)
    row_indices = (data.columns[0] * data.scale[0] + data.center[0]).round()
    assert sorted(row_indices) == sorted(set(range(90)) - set(split.test))
    assert not np.shares_memory(data.columns, study.dataset.values)


def test_fixed_test_rows_select_the_final_run_by_fitness_not_test_score():
    study = make_finished_study(
        to_fixed_test_dataset(*make_mixed_data()),
        preset="paper-2017",
        methods=("ga",),
        generations=3,
    )
    (summary,) = summarize_study(study)
    runs = summary.runs.values()
    assert summary.final.fitness == max(run.fitness for run in runs)
    assert summary.headline.mean == summary.final.test.score < max(run.test.score for run in runs)
    assert summary.test_score.mean == pytest.approx(np.mean([run.test.score for run in runs]))
    assert not IS_TEST[summary.model.training_rows].any()
    prediction = summary.model.fitted.predict(
        study.dataset.values[np.ix_(IS_TEST, summary.model.features)]
    )
    assert (prediction.labels == summary.final.test.y_pred).all()


def test_drawn_test_rows_take_the_final_subset_from_a_search_on_all_rows():
    study = make_finished_study(preset="paper-2017", methods=("ga",), generations=3, runs=3)
    (summary,) = summarize_study(study)
    assert summary.final is study.results[SearchJob(0).key]
    assert len(summary.model.training_rows) == 90
    assert len({tuple(run.test.rows) for run in summary.runs.values()}) == 3
    assert summary.final_test_score is None


def test_noise_gives_no_signal_despite_a_high_validation_score():
    dataset = to_dataset(*make_planted_data(n_samples=200, n_features=500, n_informative=0))
    (summary,) = summarize_study(
        make_finished_study(dataset, preset="paper-2017", methods=("sfs",))
    )
    assert summary.means.validation_score.low > 0.7
    assert summary.verdict == "no-signal"
