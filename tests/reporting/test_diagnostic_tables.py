"""The key figures, the display tables, the JSON and the sentences of a diagnostic model."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, mannwhitneyu
from sklearn.metrics import roc_auc_score

from eliga_gui.reporting import messages, model_tables, performance_tables, result_json
from eliga_gui.reporting.checklist import make_checklist_table
from eliga_gui.reporting.feature_tables import make_features_table, make_statistics_table
from eliga_gui.reporting.methods_text import format_methods_paragraph
from eliga_gui.reporting.number_formats import format_ratio, format_significant
from eliga_gui.reporting.prediction_report import apply_model
from eliga_gui.reporting.report import render_report_html
from tests.reporting.simulated import analyze_dataset, load_table, make_table

TABLE = make_table(effect=1.0)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    dataset = load_table(TABLE, tmp_path_factory.mktemp("data"))
    dataset = dataset.model_copy(update={"display_names": ("Citrate", *[""] * 29)})
    return analyze_dataset(dataset, normalization="none", transform="log", runs=10)


def format_rows(table):
    return [[column.format_cell(row) for column in table.columns] for row in table.rows]


def test_key_figures_refer_to_the_positive_class(results):
    figures = {figure.key: figure for figure in performance_tables.list_key_figures(results)}
    assert list(figures) == ["test_score", "auc", "sensitivity", "specificity"]
    tests = results.selected.headline_predictions
    y_true, y_pred, y_probability = (
        np.concatenate([getattr(test, name) for test in tests])
        for name in ("y_true", "y_pred", "y_probability")
    )
    case = results.study.dataset.target.class_names.index("case")
    assert figures["sensitivity"].interval.mean == pytest.approx(
        np.mean(y_pred[y_true == case] == case)
    )
    expected_auc = roc_auc_score(y_true == case, y_probability[:, case])
    assert figures["auc"].interval.mean == pytest.approx(expected_auc, abs=0.005)
    assert "of case that" in figures["sensitivity"].help
    assert "of control that" in figures["specificity"].help


def test_confusion_table_counts_each_subject_once(results):
    rows = format_rows(performance_tables.make_confusion_table(results))
    assert [(row[0], row[-1]) for row in rows] == [("case", "30"), ("control", "30")]


def test_printed_formula_gives_the_probabilities_of_apply(results, tmp_path):
    samples = TABLE.head(5)
    samples.to_csv(tmp_path / "new.csv", index=False)
    header, *rows = apply_model(results, tmp_path / "new.csv").rows
    log_odds, probability = model_tables.format_formula(results.selected.model)
    assert probability.startswith("Probability of case =")
    expression = log_odds.removeprefix("z = ").replace("Citrate (g0)", "g0")
    expression = expression.translate(str.maketrans("×−", "*-")).replace("ln(", "log(")
    expected = [row[header.index("probability_case")] for row in rows]
    assert (1 / (1 + np.exp(-samples.eval(expression)))).tolist() == pytest.approx(
        expected, abs=2e-3
    )


def test_tables_show_display_names_with_their_ids(results):
    model = results.selected.model
    for table in (
        make_features_table(results.selected),
        make_statistics_table(results),
        model_tables.make_terms_table(model),
        model_tables.make_inputs_table(model),
    ):
        assert any("Citrate (g0)" in row[0] for row in format_rows(table))


def test_json_statistics_match_scipy_and_are_bounded(results, monkeypatch):
    [result] = result_json.make_result_json(results.study)["results"]
    features, is_case = TABLE.drop(columns="class"), TABLE["class"] == "case"
    p_values = mannwhitneyu(features[is_case], features[~is_case]).pvalue
    expected = dict(zip(features, false_discovery_control(p_values), strict=True))
    actual = {entry["feature"]: entry["q_value"] for entry in result["feature_statistics"]}
    assert actual == pytest.approx(expected)
    assert (result["positive_class"], result["feature_statistics_omitted"]) == ("case", 0)
    assert result["auc"]["low"] < result["auc"]["mean"] < result["auc"]["high"]

    monkeypatch.setattr(result_json, "MAX_STATISTICS_ENTRIES", 5)
    [result] = result_json.make_result_json(results.study)["results"]
    assert [entry["feature"] for entry in result["feature_statistics"]] == list(actual)[:5]
    assert result["feature_statistics_omitted"] == 25


@pytest.mark.parametrize(
    ("overlap", "stability", "expected"),
    [
        (0.95, 0.1, "nearly the same"),
        (0.6, 0.55, "agree on some"),
        (0.2, 0.15, "mostly different"),
    ],
)
def test_stability_sentence_follows_the_overlap(results, overlap, stability, expected):
    summary = replace(results.selected, mean_overlap=overlap, stability=stability)
    assert expected in messages.describe_stability(summary)


def test_report_leads_with_the_result_and_ends_with_the_checklist(results):
    page = render_report_html(results, [], [])
    headings = re.findall("<h2>(.*)</h2>", page)
    assert (headings[0], headings[-1]) == ("Result", "Reporting checklist")
    positions = [page.index(text) for text in ("With 3 features", "Sensitivity", "Checks", "z = ")]
    assert positions == sorted(positions)
    paragraph = format_methods_paragraph(results)
    for phrase in ("positive class was case (guessed)", "list held fixed", "Mann-Whitney"):
        assert phrase in paragraph


def test_methods_name_the_classes_that_were_left_out(tmp_path):
    table = pd.concat([TABLE, make_table(8, seed=1).assign(**{"class": "benign"})])
    results = analyze_dataset(load_table(table, tmp_path, drop_classes=("benign",)), runs=1)
    assert "Samples of benign had been left out." in format_methods_paragraph(results)


@pytest.mark.parametrize(("attribute", "n_items"), [("stard_items", 30), ("tripod_items", 27)])
def test_checklist_names_every_item(results, attribute, n_items):
    text = " ".join(getattr(item, attribute) for item in make_checklist_table(results).rows)
    ranges = re.findall(r"(\d+)(?:–(\d+))?", text)
    numbers = {n for first, last in ranges for n in range(int(first), int(last or first) + 1)}
    assert numbers == set(range(1, n_items + 1))


def test_number_formats():
    values = (1.4, 123.4, 999.7, 12345.6, -0.00012345, 2e9, math.inf)
    expected = ["1.40", "123", "1000", "12346", "−0.000123", "2.00e+09", "∞"]
    assert [format_significant(value) for value in values] == expected
    assert [format_ratio(value) for value in (1.000412, 2.5, 1)] == ["1.00041", "2.50", "1.00"]
