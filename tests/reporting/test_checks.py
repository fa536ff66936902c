"""The checks, and the texts and exports that carry a study's corrections and verdict."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from eliga_gui.data.censoring import ABOVE_DETECTION, BELOW_DETECTION
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.reporting import messages
from eliga_gui.reporting.checks import list_checks
from eliga_gui.reporting.export_detection import is_export
from eliga_gui.reporting.exports import EXPORT_FORMATS
from eliga_gui.reporting.feature_tables import make_features_table
from eliga_gui.reporting.figures.catalog import list_subset_figures
from eliga_gui.reporting.figures.corrected_values import compute_corrected_values
from eliga_gui.reporting.methods_text import format_methods_paragraph
from eliga_gui.reporting.report import render_report_html
from eliga_gui.reporting.result_json import make_result_json
from tests.reporting.simulated import (
    add_plates,
    analyze_dataset,
    dilute_table,
    load_table,
    make_table,
)

ROWS = np.arange(60)


def get_statuses(results):
    return {check.name: check.status for check in list_checks(results.study, results.selected)}


def read_export(results, key):
    return pd.read_csv(io.BytesIO(EXPORT_FORMATS[key].encode_results(results)))


@pytest.fixture(scope="module")
def batch_results(tmp_path_factory):
    """A real effect on three mixed plates and one of controls only, with a covariate."""
    plates = np.where((ROWS % 2 == 0) & (ROWS < 12), 3, ROWS // 2 % 3)
    table = add_plates(make_table(), plates)
    table.insert(1, "age", np.random.default_rng(3).normal(50, 9, 60).round(1))
    directory = tmp_path_factory.mktemp("batches")
    dataset = load_table(table, directory, batch=("plate",), covariates=("age",))
    return analyze_dataset(dataset, forced=("g9",), runs=10)


def test_clean_data_pass_every_check(tmp_path):
    results = analyze_dataset(load_table(make_table(), tmp_path))
    assert list(get_statuses(results).values()) == ["passed"] * 4
    assert "expect a UAR of" in messages.describe_headline(results.selected)
    assert messages.list_findings(results.selected) == []


def test_study_without_diagnostics_has_no_checks(tmp_path):
    results = analyze_dataset(load_table(make_table(), tmp_path), runs=1)
    results.study.plan = results.study.plan.model_copy(update={"diagnostics": None})
    assert get_statuses(results) == {}


def test_confounded_verdict_names_only_the_responsible_variable(tmp_path):
    table = add_plates(make_table(effect=0), ROWS % 2)
    table.insert(0, "operator", np.where(ROWS < 30, "Ann", "Bo"))
    results = analyze_dataset(load_table(table, tmp_path, batch=("operator", "plate")))
    verdict = messages.describe_verdict(results.selected)
    assert verdict.startswith("Confounded: the class cannot be separated from 'plate',")
    assert "would settle it" in verdict
    assert "expect" not in messages.describe_headline(results.selected)
    assert get_statuses(results)["batch"] == "failed"
    assert make_result_json(results.study)["results"][0]["verdict"] == "confounded"
    assert 'class="failed' in render_report_html(results, [], [])


@pytest.mark.parametrize(("normalization", "status"), [("auto", "corrected"), ("none", "failed")])
def test_dilution_is_corrected_or_overturns_the_verdict(tmp_path, normalization, status):
    table = dilute_table(make_table(effect=0), 3.0 ** (ROWS % 2))
    results = analyze_dataset(load_table(table, tmp_path), normalization=normalization)
    summary = results.selected
    assert get_statuses(results)["sample_totals"] == status
    assert summary.verdict != "signal"
    if normalization == "none":
        assert f"{summary.corrected_evidence.score.mean:.2f}" in messages.describe_verdict(summary)
        assert "expect" not in messages.describe_headline(summary)
    else:
        assert "probabilistic quotient" in format_methods_paragraph(results)
        (values,), steps = compute_corrected_values(summary.model, np.array([5]))
        assert steps == ["sample normalisation"]
        assert np.median(values[1::2]) / np.median(values[::2]) == pytest.approx(1, abs=0.25)


def test_texts_state_batches_covariates_and_forced_features(batch_results):
    summary = batch_results.selected
    added_value = messages.format_estimate(summary.evidence.added_value, "+")
    assert f"Beyond age, the list of 3 features adds {added_value}" in messages.describe_headline(
        summary
    )
    [finding] = messages.list_findings(summary)
    assert messages.format_estimate(summary.batch_holdout_score) in finding
    assert "No offset is subtracted" in finding
    paragraph = format_methods_paragraph(batch_results)
    for phrase in ("5-fold cross-validation repeated twice", "'plate'", "included age", "clipped"):
        assert phrase in paragraph
    table = make_features_table(summary)
    assert [row.name for row in table.rows if table.columns[1].format_cell(row) == "forced"] == [
        "g9"
    ]
    [result] = make_result_json(batch_results.study)["results"]
    assert (result["covariates"], result["forced"]) == (["age"], ["g9"])
    assert result["added_value"]["mean"] == pytest.approx(
        result["test_score"]["mean"] - result["covariate_score"]["mean"]
    )


def test_exported_predictions_reproduce_the_headline(batch_results):
    frame = read_export(batch_results, "predictions.csv")
    assert set(frame.query("in_headline == 0")["sample"]) == {1, 3, 5, 7, 9, 11}
    expected = balanced_accuracy_score(frame["class"], frame.predicted, sample_weight=frame.weight)
    assert batch_results.selected.headline.mean == pytest.approx(expected)


@pytest.mark.parametrize("key", EXPORT_FORMATS)
def test_every_export_carries_the_verdict_and_is_recognized(batch_results, tmp_path, key):
    EXPORT_FORMATS[key].write_file(batch_results, path := tmp_path / key)
    match path.suffix:
        case ".csv":
            # A filter tests no other sizes, so that table has only its header.
            assert set(pd.read_csv(path).verdict) == (set() if key == "sizes.csv" else {"signal"})
        case ".json":
            assert json.loads(path.read_text())["verdict"] == "signal"
        case ".xlsx":
            assert set(pd.read_excel(path, "Features", engine="openpyxl").verdict) == {"signal"}
        case _:
            assert path.read_text().startswith("% verdict: signal\n")
    assert is_export(path, [batch_results.study.dataset], [batch_results.study])


def test_every_figure_carries_the_verdict(batch_results):
    footnotes = {figure.make_chart().footnote for figure in list_subset_figures(batch_results)}
    assert footnotes == {"Verdict: signal"}


def test_reduced_data_keep_batches_and_covariates(batch_results, tmp_path):
    EXPORT_FORMATS["data.csv"].write_file(batch_results, path := tmp_path / "reduced.csv")
    reloaded = load_dataset(path, ReadOptions(batch=("plate",), covariates=("age",)))
    names = [feature.name for feature in batch_results.selected.features]
    assert reloaded.feature_names == ("age", *names)
    np.testing.assert_array_equal(
        reloaded.batches[0].values, batch_results.study.dataset.batches[0].values
    )


def test_censored_cells_keep_their_side(tmp_path):
    dataset = load_table(make_table(), tmp_path)
    values = dataset.values.copy()
    values[:3, 0] = BELOW_DETECTION, ABOVE_DETECTION, np.nan
    dataset = dataset.model_copy(update={"values": values})
    results = analyze_dataset(dataset, max_features=1, forced=("g0",), runs=1)
    assert read_export(results, "data.csv").g0[:3].fillna("").tolist() == ["<LOD", ">ULOQ", ""]
    EXPORT_FORMATS["data.csv"].write_file(results, path := tmp_path / "reduced.csv")
    assert load_dataset(path, ReadOptions()).values[:2, 0].tobytes() == values[:2, 0].tobytes()
    lines = EXPORT_FORMATS["data.arff"].encode_results(results).decode().split("@data\n")[1]
    low, high, empty = (line.split(",")[0] for line in lines.splitlines()[:3])
    assert float(low) < np.nanmin(values[:, 0]) < np.nanmax(values[:, 0]) < float(high)
    assert empty == "?"
    assert get_statuses(results)["missing_values"] == "corrected"
    assert "lacked 3 values (0.2%), in 1 feature" in format_methods_paragraph(results)


def test_class_pairs_say_which_can_be_told_apart(tmp_path):
    table = make_table(120, effect=4)
    table["class"] = np.array(["a", "ill", "b", "ill"])[np.arange(120) % 4]
    summary = analyze_dataset(load_table(table, tmp_path)).selected
    assert messages.describe_class_pairs(summary) == (
        "The model tells a from ill and b from ill. It is not shown to tell a from b."
    )
