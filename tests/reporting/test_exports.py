"""The CSV, ARFF and JSON exports, checked against independent computations."""

import csv
import errno
import io
import json
import os

import arff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset
from eliga_gui.reporting.csv_encoding import encode_csv
from eliga_gui.reporting.exports import EXPORT_FORMATS, write_features_csv
from eliga_gui.reporting.result_json import make_result_json
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.study_results import PICKED_SIZE_LABEL, StudyResults
from tests.planted import make_planted_data, to_dataset
from tests.project.examples import (
    QUICK_OPTIONS,
    SPECIAL_FEATURE_NAMES,
    make_edge_case_dataset,
    make_example_study,
    make_picked_size_study,
    make_unstarted_study,
)
from tests.studies import make_finished_study


@pytest.fixture(scope="module")
def imbalanced_study():
    """A study in which UAR, accuracy and the search's metric all differ."""
    values, labels = make_planted_data(n_classes=3, shift=0.8)
    dataset = to_dataset(values, labels.clip(max=1))
    return make_finished_study(
        dataset, preset="paper-2017", methods=("ga",), metric="mcc", **QUICK_OPTIONS
    )


def encode_export(study, key):
    return EXPORT_FORMATS[key].encode_results(StudyResults.from_study(study))


def read_export(study, key):
    return pd.read_csv(io.BytesIO(encode_export(study, key)))


def reload_reduced_data(study, suffix, directory):
    """Export the reduced data of `study` to `directory`, and load it as a dataset."""
    path = directory / f"reduced{suffix}"
    EXPORT_FORMATS[f"data{suffix}"].write_file(StudyResults.from_study(study), path)
    return load_dataset(path)


def test_feature_frequencies_match_the_runs():
    study = make_example_study("compared")
    features, runs = read_export(study, "features.csv"), read_export(study, "runs.csv")
    assert list(features.columns[:2]) == ["feature", "method"]
    assert set(features.method) == {"ga", "sfs", "fisher"}
    for row in features.itertuples():
        selections = runs[(runs.method == row.method) & (runs.feature == row.feature)]
        assert row.frequency == pytest.approx(len(selections) / 3)
        assert row.source_column == int(row.feature[1:]) + 1


def test_class_means_are_z_scores():
    study = make_example_study("curve")
    features, dataset = read_export(study, "features.csv"), study.dataset
    assert "method" not in features
    assert "note" not in features
    for row in features.itertuples():
        scores = stats.zscore(dataset.values[:, int(row.feature[1:])])
        assert row.mean_z_c1 == pytest.approx(scores[dataset.target.labels == 1].mean(), abs=1e-5)


def test_scikit_learn_reproduces_the_predictions_from_the_exports():
    study = make_example_study("curve")
    runs, splits = read_export(study, "runs.csv"), read_export(study, "splits.csv")
    predictions = read_export(study, "predictions.csv")
    data = pd.DataFrame(study.dataset.values, columns=study.dataset.feature_names)
    assert set(runs.run) == {1, 2, 3, 4, 5}
    for run, run_rows in runs.groupby("run"):
        is_test = splits[f"run_{run}"] == "test"
        values = data[run_rows.feature]
        values = (values - values[~is_test].mean()) / values[~is_test].std(ddof=0)
        model = SVC(kernel="linear", class_weight="balanced")
        expected = model.fit(values[~is_test], splits["class"][~is_test]).predict(values[is_test])
        actual = predictions[predictions.run == run]
        assert actual["sample"].tolist() == splits["sample"][is_test].tolist()
        assert actual.predicted.tolist() == expected.tolist()
        uar = balanced_accuracy_score(actual["class"], actual.predicted)
        assert run_rows.test_uar.iloc[0] == pytest.approx(uar)
        assert run_rows.test_accuracy.iloc[0] == pytest.approx(actual.correct.mean())


def test_comparison_agrees_with_the_runs_and_predictions():
    study = make_example_study("compared")
    table = read_export(study, "comparison.csv").set_index("method")
    runs = read_export(study, "runs.csv").drop_duplicates(["method", "run"]).groupby("method")
    predictions = read_export(study, "predictions.csv").query("in_headline == 1").groupby("method")
    for method, method_runs in runs:
        row = table.loc[method]
        for name, values in (("test_uar", method_runs.test_uar), ("size", method_runs.list_size)):
            margin = stats.t.ppf(0.975, 2) * stats.sem(values)
            actual = row[[f"{name}_t_low", f"{name}_mean", f"{name}_t_high"]].tolist()
            assert actual == pytest.approx(values.mean() + np.array([-margin, 0, margin]))
        final = predictions.get_group(method)
        assert set(final.run) == {method_runs.run[method_runs.fitness.idxmax()]}
        uar = balanced_accuracy_score(final["class"], final.predicted)
        assert row.final_list_uar == pytest.approx(uar)
    means = runs.test_uar.mean()
    assert table.difference["sfs"] == pytest.approx(means["sfs"] - means["ga"])
    assert table.difference_from["sfs"] == "ga"


def test_history_ends_at_each_runs_result():
    study = make_example_study("compared")
    history = read_export(study, "history.csv").query("method == 'ga'")
    for run_index, run in study.get_finished_runs(0).items():
        run_history = history[history.run == run_index + 1]
        assert run_history.generation.tolist() == list(range(7))
        assert run_history.best_fitness.iloc[-1] == run.fitness
        assert run_history.list_size.iloc[-1] == len(run.features)


@pytest.mark.parametrize("suffix", [".csv", ".arff"])
def test_reduced_data_round_trips(tmp_path, suffix):
    study = make_example_study("awkward")
    features = StudyResults.from_study(study).selected.features
    original, reloaded = study.dataset, reload_reduced_data(study, suffix, tmp_path)
    assert reloaded.feature_names == tuple(feature.name for feature in features)
    assert [reloaded.target.class_names[label] for label in reloaded.target.labels] == [
        original.target.class_names[label] for label in original.target.labels
    ]
    for index, feature in enumerate(features):
        values = reloaded.values[:, index]
        if levels := reloaded.categories.get(index):
            codes = {code: original.categories[3].index(level) for code, level in enumerate(levels)}
            values = [codes.get(value, np.nan) for value in values]
        np.testing.assert_array_equal(values, original.values[:, feature.index])


def test_reduced_csv_keeps_ids_groups_and_partitions(tmp_path):
    groups = {"groups": np.arange(60) // 2, "group_names": tuple(f"p{n}" for n in range(30))}
    dataset = make_edge_case_dataset(
        group_column="patient", partitions=np.repeat([0, 2], 30), **groups
    )
    study = make_finished_study(dataset, methods=(), given_list=("f6", "f7"), runs=1)
    reloaded = reload_reduced_data(study, ".csv", tmp_path)
    assert set(reloaded.feature_names) == {"f6", "f7"}
    assert reloaded.sample_ids == dataset.sample_ids
    assert reloaded.group_column == "patient"
    np.testing.assert_array_equal(reloaded.partitions, dataset.partitions)


def test_liac_arff_parses_the_arff_export():
    study = make_example_study("curve")
    parsed = arff.loads(encode_export(study, "data.arff").decode())
    indices = [int(name[1:]) for name, _ in parsed["attributes"][:-1]]
    assert [row[:-1] for row in parsed["data"]] == study.dataset.values[:, indices].tolist()


def test_arff_keeps_weights(tmp_path):
    dataset = make_edge_case_dataset(sample_weight=np.linspace(0.5, 2, 60))
    study = make_finished_study(dataset, methods=(), given_list=("f6",), runs=1)
    reloaded = reload_reduced_data(study, ".arff", tmp_path)
    np.testing.assert_array_equal(reloaded.sample_weight, dataset.sample_weight)


@pytest.mark.parametrize("key", [key for key in EXPORT_FORMATS if key.endswith(".csv")])
def test_no_cell_is_a_formula(key):
    text = encode_export(make_example_study("awkward"), key).decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(text)))
    assert len({len(row) for row in rows}) == 1
    signed = [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
    assert np.isfinite(np.array(signed, float)).all()


@given(st.text(), st.floats(allow_nan=False, allow_infinity=False))
def test_csv_cells_round_trip(text, number):
    content = encode_csv([["a", text, number, float("nan")]])
    ((_, name, value, missing),) = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert name in (text, f"'{text}")
    assert not name.lstrip().startswith(("=", "@"))
    assert (float(value), missing) == (number, "")
    assert content.startswith(b"\xef\xbb\xbf") == (not text.isascii())


@pytest.mark.parametrize("key", sorted(EXPORT_FORMATS.keys() - {"sizes.csv", "workbook.xlsx"}))
def test_a_picked_size_is_marked_in_every_export(key):
    assert PICKED_SIZE_LABEL.encode() in encode_export(make_picked_size_study(), key)
    assert PICKED_SIZE_LABEL.encode() not in encode_export(make_example_study("curve"), key)


@pytest.mark.parametrize("suffix", [".csv", ".arff"])
def test_reduced_data_with_a_picked_size_note_is_loadable(tmp_path, suffix):
    assert reload_reduced_data(make_picked_size_study(), suffix, tmp_path).values.shape == (90, 6)


def test_full_disk_preserves_the_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "features.csv"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match="could not be written: the disk is full"):
        write_features_csv(make_example_study("curve"), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [("no/f.csv", "does not exist"), ("", "a directory"), ("p.eliga", "a project")],
)
def test_invalid_output_path_raises_input_error(tmp_path, name, expected_message):
    (tmp_path / "p.eliga").write_text("work")
    with pytest.raises(InputError, match=expected_message):
        write_features_csv(make_example_study("curve"), tmp_path / name)


def test_study_without_finished_runs_has_no_results():
    with pytest.raises(InputError, match="No run of Search 1 has finished"):
        StudyResults.from_study(make_unstarted_study("curve"))
    assert make_result_json(make_unstarted_study("curve"))["results"] == []


def test_json_has_no_non_finite_numbers_and_matches_the_runs():
    study = make_example_study("compared")
    key = SearchJob(0, 1).key
    study.results[key] = study.results[key].model_copy(update={"fitness": -np.inf})
    ga = json.loads(json.dumps(make_result_json(study), allow_nan=False))["results"][0]
    assert ga["runs"][1]["fitness"] is None
    assert ga["test_uar"]["mean"] == pytest.approx(np.mean([r["test_uar"] for r in ga["runs"]]))
    best_run = max(ga["runs"], key=lambda run: run["fitness"] or 0)
    assert ga["final_test_uar"]["mean"] == best_run["test_uar"]
    assert sorted(ga["features"]) == sorted(best_run["features"])
    (given_list,) = make_result_json(make_example_study("awkward"))["results"]
    assert "final_test_uar" not in given_list
    assert set(given_list["features"]) == set(SPECIAL_FEATURE_NAMES)
    assert make_result_json(make_picked_size_study())["results"][0]["size_picked"]


@pytest.mark.parametrize(
    ("json_key", "csv_prefix", "get_value"),
    [
        ("converged_at", "converged_at", lambda run: run.converged_at),
        ("size", "size", lambda run: len(run.features)),
        ("converged_seconds", "converged_seconds", lambda run: run.converged_seconds),
        ("seconds", "seconds", lambda run: run.seconds),
        ("validation_uar", "own_uar_optimistic", lambda run: run.validation_score),
        ("validation_metric", "own_metric_optimistic", lambda run: run.validation_metric_score),
        ("test_uar", "test_uar", lambda run: run.test.score),
        ("test_accuracy", "test_accuracy", lambda run: run.test.accuracy),
    ],
)
def test_run_means_are_exported_under_their_public_names(
    imbalanced_study, json_key, csv_prefix, get_value
):
    runs = imbalanced_study.get_finished_runs(0).values()
    expected = pytest.approx(np.mean([get_value(run) for run in runs]))
    run_means = make_result_json(imbalanced_study)["results"][0]["run_means"]
    assert run_means[json_key]["mean"] == expected
    assert read_export(imbalanced_study, "comparison.csv")[f"{csv_prefix}_mean"][0] == expected
