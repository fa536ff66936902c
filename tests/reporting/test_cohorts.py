"""New samples on another scale, out of range, without values, and with batches or subjects."""

import numpy as np
import pandas as pd
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.reporting.cohort import ScaleShiftError
from eliga_gui.reporting.prediction_report import apply_model
from eliga_gui.study.scale_shift import find_out_of_range_values, find_shifted_features
from tests.reporting.simulated import (
    add_plates,
    analyze_dataset,
    dilute_table,
    load_table,
    make_table,
)

ROWS = np.arange(60)
SELECTED = ["g0", "g1", "g2"]
DISTRIBUTIONS = {
    "normal": lambda z: 8 + z,
    "centered": lambda z: z,
    "log-normal": lambda z: np.exp(5 + 0.6 * z),
    "fraction": lambda z: 1 / (1 + np.exp(1 - z / 2)),
}


def predict_table(results, table, directory, **keywords):
    table.to_csv(directory / "new.csv", index=False)
    report = apply_model(results, directory / "new.csv", **keywords)
    return report, pd.DataFrame(report.rows[1:], columns=report.rows[0])


@pytest.fixture(scope="module")
def plain_results(tmp_path_factory):
    return analyze_dataset(load_table(make_table(), tmp_path_factory.mktemp("plain")))


@pytest.fixture(scope="module")
def normalized_results(tmp_path_factory):
    table = dilute_table(make_table(n_features=60, effect=3), np.exp(np.sin(ROWS)))
    return analyze_dataset(load_table(table, tmp_path_factory.mktemp("diluted")), runs=1)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
@pytest.mark.parametrize("n_samples", [3, 8, 40])
def test_other_units_are_found_and_batch_shifts_are_not(distribution, n_samples):
    rng, strata = np.random.default_rng(n_samples), ROWS % 2
    for _ in range(5):
        training = distribution(rng.normal(size=(60, 4)) + 2 * strata[:, None])
        # One class only, with an offset per feature.
        new = distribution(rng.normal(size=(n_samples, 4)) + 2 + rng.normal(size=4))
        assert not find_shifted_features(training, strata, new).any()
        new[:, 1] *= 1000
        assert find_shifted_features(training, strata, new).tolist() == [False, True, False, False]


def test_small_factor_is_found_if_most_features_leave_their_range():
    values = 100 + np.random.default_rng(0).normal(size=(80, 4))
    assert find_shifted_features(values[:60], ROWS % 2, 1.5 * values[60:]).all()
    assert not find_shifted_features(values[:60], ROWS % 2, values[60:] * [1.5, 1, 1, 1]).any()


def test_error_code_in_the_training_rows_does_not_widen_the_range():
    training = np.append(np.linspace(10, 20, 30), 9.9e37)[:, None]
    values = np.array([[10], [21], [200], [0.01], [np.nan]])
    assert find_out_of_range_values(training, values)[:, 0].tolist() == [0, 0, 1, 1, 0]


def test_cohort_in_other_units_is_refused_unless_allowed(plain_results, tmp_path):
    table = make_table(20, seed=1)
    table["g1"] /= 100
    with pytest.raises(ScaleShiftError, match=r"in 1 feature: 'g1' \(0\.\d+ to"):
        predict_table(plain_results, table, tmp_path)
    report, output = predict_table(plain_results, table, tmp_path, allow_shift=True)
    assert set(output.out_of_range) == {"g1"}
    assert "another scale" in report.notes[0]


@pytest.mark.parametrize("value", [500, 9.9e37])
def test_single_value_is_flagged_and_empty_sample_is_not_predicted(plain_results, tmp_path, value):
    table = make_table(20, seed=1)
    table.loc[0, "g2"], table.loc[1, SELECTED] = value, np.nan
    report, output = predict_table(plain_results, table, tmp_path)
    assert output.out_of_range.tolist() == ["g2"] + [""] * 19
    assert output.index[output.predicted.isna()].tolist() == [1]
    assert output.loc[1, ["correct", "score_case"]].isna().all()
    assert report.sentence.startswith("19 samples predicted. On the 19 ")
    assert set(output.verdict) == {report.verdict} == {"signal"}
    assert predict_table(plain_results, table[:1], tmp_path)[1].out_of_range.tolist() == ["g2"]


def test_cohort_of_one_class_gets_its_recall(plain_results, tmp_path):
    report, output = predict_table(plain_results, make_table(seed=1, effect=1)[1::2], tmp_path)
    assert report.score is None
    assert report.recall.mean == pytest.approx((output.predicted == "case").mean())


def test_repeated_subjects_do_not_narrow_the_interval(plain_results, tmp_path):
    table = make_table(20, seed=1, effect=1)
    table.insert(0, "patient_id", [f"P{row}" for row in range(20)])
    repeated = pd.concat([table] * 4)
    repeated.insert(0, "sample_id", [f"S{row}" for row in range(80)])
    expected, actual = (predict_table(plain_results, t, tmp_path)[0] for t in (table, repeated))
    assert actual.score.low == pytest.approx(expected.score.low)


def test_subject_column_of_the_study_is_used_under_any_name(tmp_path):
    table = make_table()
    table.insert(0, "u", ROWS % 30)
    results = analyze_dataset(load_table(table, tmp_path, group="u"), runs=1)
    new = make_table(8, seed=1).assign(u=[7, 9] * 4)
    assert "from 2 subjects" in predict_table(results, new, tmp_path)[0].sentence


def test_normalization_removes_dilution_but_not_logarithms(normalized_results, tmp_path):
    table = make_table(20, 60, seed=1, effect=3)
    expected = predict_table(normalized_results, dilute_table(table, 1), tmp_path)[1]
    report, output = predict_table(normalized_results, dilute_table(table, 1000), tmp_path)
    np.testing.assert_allclose(output.score_case, expected.score_case, atol=1e-4)
    assert report.score.mean > 0.9
    logarithms = np.log2(dilute_table(table, 1).drop(columns="class"))
    with pytest.raises(ScaleShiftError):
        predict_table(normalized_results, logarithms, tmp_path)


def test_reference_features_are_optional_down_to_the_minimum(normalized_results, tmp_path):
    table = dilute_table(make_table(20, 60, seed=1, effect=3), 5)
    report, _ = predict_table(normalized_results, table.iloc[:, :20], tmp_path)
    assert "from 20 of the model's 60 reference features" in report.notes[0]
    with pytest.raises(InputError, match=r"needs 20 of its 60 reference features.* has 19"):
        predict_table(normalized_results, table.iloc[:, :19], tmp_path)


def test_batches_are_subtracted_if_known_and_scored_within(tmp_path):
    table = add_plates(make_table(), ROWS // 2 % 2)
    results = analyze_dataset(load_table(table, tmp_path, batch=("plate",)), runs=1)
    model = results.selected.model
    expected = model.fitted.predict_rows(model.dataset, ROWS).scores[:, 0]
    np.testing.assert_allclose(predict_table(results, table, tmp_path)[1].score_case, expected)

    plates = np.where((ROWS % 2 == 0) & (ROWS < 20), 4, 5)
    report, output = predict_table(results, add_plates(make_table(seed=1), plates), tmp_path)
    assert any("new to the model ('plate E' and 'plate F')" in note for note in report.notes)
    # Plate E holds one class, so only plate F counts.
    expected_score = output[plates == 5].groupby("class").correct.mean().mean()
    assert report.score.mean == pytest.approx(expected_score)
