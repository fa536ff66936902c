"""Tests of the data in each `ChartSpec`, against SciPy and scikit-learn where possible."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.cbook import boxplot_stats
from matplotlib.ticker import AutoLocator
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix, roc_auc_score

from eliga_gui.reporting.figures import (
    box_charts,
    comparison_charts,
    performance_charts,
    sample_charts,
    subset_charts,
    volcano_chart,
)
from eliga_gui.reporting.figures.catalog import (
    MAX_CONFIGURATIONS_PER_CHART,
    list_comparison_figures,
    list_subset_figures,
)
from eliga_gui.reporting.figures.chart import make_score_axis
from eliga_gui.reporting.figures.corrected_values import compute_corrected_values
from eliga_gui.reporting.names import get_method_name
from eliga_gui.study.study_results import StudyResults
from tests.planted import make_planted_data, to_dataset
from tests.project.examples import make_example_study, make_picked_size_study
from tests.studies import make_finished_study


def get_named_marks(chart):
    return {mark.name: mark for mark in chart.marks if getattr(mark, "name", "")}


@pytest.fixture(scope="module")
def binary_results():
    """Return the results of a given list on two overlapping classes, with display names."""
    values, labels = make_planted_data(n_samples=90, n_features=12)
    values += np.random.default_rng(0).normal(0, 1.5, values.shape)
    dataset = to_dataset(np.exp(values), labels, display_names=("β-Alanine", *[""] * 11))
    study = make_finished_study(dataset, methods=("all",), given_list=("f0", "f1"), runs=10)
    return StudyResults.from_study(study, "given list")


def test_confusion_matrix_counts_each_subject_once(binary_results):
    chart = performance_charts.make_confusion_matrix_chart(binary_results)
    counts = np.array(chart.marks[0].annotations, int)
    assert (
        counts.sum(axis=1).tolist()
        == np.bincount(binary_results.study.dataset.target.labels).tolist()
    )
    tests = binary_results.selected.headline_predictions
    y_true, y_pred = np.hstack([(test.y_true, test.y_pred) for test in tests])
    # Every sample was tested twice.
    np.testing.assert_allclose(counts, confusion_matrix(y_true, y_pred) / 2, atol=0.5)


def test_roc_chart_has_the_pooled_area_and_the_cutoff(binary_results):
    chart = performance_charts.make_roc_chart(binary_results)
    curve, band, _, cutoff = chart.marks
    tests, positive = (
        binary_results.selected.headline_predictions,
        binary_results.performance.positive_class,
    )
    y_true, y_pred = np.hstack([(test.y_true, test.y_pred) for test in tests]) == positive
    area = roc_auc_score(y_true, np.hstack([test.y_probability[:, positive] for test in tests]))
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(area, abs=1e-3)
    assert curve.name.startswith(f"AUC {area:.2f} (")
    assert [*cutoff.x, *cutoff.y] == pytest.approx([y_pred[~y_true].mean(), y_pred[y_true].mean()])
    assert 0 <= band.low.min() <= band.high.max() <= 1
    assert chart.title == f"ROC curve: c{positive} against c{1 - positive}"


def test_decision_curve_matches_the_definition_of_net_benefit(binary_results):
    model = get_named_marks(performance_charts.make_decision_curve_chart(binary_results))["Model"]
    tests, positive = (
        binary_results.selected.headline_predictions,
        binary_results.performance.positive_class,
    )
    y_true = np.hstack([test.y_true for test in tests]) == positive
    is_treated = np.hstack([test.y_probability[:, positive] for test in tests]) >= 0.25
    expected = (is_treated & y_true).mean() - (is_treated & ~y_true).mean() / 3
    assert model.y[model.x == 0.25] == pytest.approx(expected)


def test_three_classes_get_a_panel_each():
    results = StudyResults.from_study(make_example_study("awkward"))
    titles = [panel.title for panel in performance_charts.make_roc_chart(results).panels]
    assert [title.rpartition("\n")[0] for title in titles] == [
        *results.study.dataset.target.class_names
    ]


def test_volcano_chart_marks_the_subset_with_scipys_p_values(binary_results):
    dataset, chart = binary_results.study.dataset, volcano_chart.make_volcano_chart(binary_results)
    features = [feature.index for feature in binary_results.selected.features]
    is_positive = dataset.target.labels == binary_results.performance.positive_class
    positive, negative = (dataset.values[mask][:, features] for mask in (is_positive, ~is_positive))
    subset = get_named_marks(chart)["In the list"]
    expected = np.log2(np.median(positive, axis=0) / np.median(negative, axis=0))
    np.testing.assert_allclose(subset.x, expected, rtol=1e-4)
    expected = stats.mannwhitneyu(positive, negative, method="asymptotic").pvalue
    np.testing.assert_allclose(10**-subset.y, expected, rtol=1e-4)
    assert sorted(chart.marks[-1].texts) == ["f1", "β-Alanine (f0)"]


def test_subset_has_a_panel_per_feature_with_log_axes(binary_results):
    panels = box_charts.make_subset_by_class_chart(binary_results).panels
    assert sorted(panel.title for panel in panels) == ["f1", "β-Alanine (f0)"]
    assert all(panel.x_axis.is_logarithmic for panel in panels)


def test_corrected_values_do_not_depend_on_the_other_features(binary_results):
    model = binary_results.selected.model
    model = replace(model, options=model.options.model_copy(update={"normalization": "total"}))
    columns, steps = compute_corrected_values(model, np.array([7, 2, 5]))
    values = model.dataset.values
    ratios = columns / (values / values.sum(axis=1, keepdims=True))[:, [7, 2, 5]].T
    assert steps == ["sample normalisation"]
    # Clipped outliers aside, every value is its share of the total times one constant.
    np.testing.assert_allclose(np.median(ratios, axis=1), np.median(ratios), rtol=1e-3)
    np.testing.assert_allclose(columns[1], compute_corrected_values(model, np.array([2]))[0][0])


@given(st.lists(st.integers(-50, 50), min_size=1, max_size=30))
def test_box_statistics_match_matplotlib(values):
    (expected,) = boxplot_stats(values)
    assert box_charts.compute_box_statistics(np.array(values, float), False).tolist() == [
        expected[key] for key in ("whislo", "q1", "med", "q3", "whishi")
    ]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=5))
def test_score_axis_contains_the_scores_and_no_tick_above_one(scores):
    low, high = make_score_axis("", scores).limits
    assert low < min(scores) <= max(scores) < high
    assert not any(1 + 1e-9 < tick <= high for tick in AutoLocator().tick_values(low, high))


def test_comparison_names_methods_and_separates_equal_lines():
    summary = StudyResults.from_study(make_example_study("compared")).selected
    summaries = [summary, replace(summary, label="ga (3)"), replace(summary, label="given list")]
    first, second, third = comparison_charts.make_feature_counts_chart(summaries, "").marks
    assert (second.name, third.name) == ("Genetic algorithm (3)", "A given list")
    np.testing.assert_allclose(first.y, comparison_charts.compute_mean_sizes(summary)[:, 1])
    assert (first.y < second.y).all() and (second.y < third.y).all()
    np.testing.assert_allclose(third.y, first.y, rtol=0.1)


def test_guided_search_shows_tested_sizes_chance_and_the_core():
    results = StudyResults.from_study(
        make_finished_study(to_dataset(*make_planted_data(n_samples=60, n_features=8)), runs=1)
    )
    summary = results.selected
    marks = get_named_marks(subset_charts.make_size_curve_chart(results))
    assert marks["Test rows"].y.tolist() == [entry.score.mean for entry in summary.size_scores]
    assert marks["95% interval, test rows"].low[0] == summary.size_scores[0].score.low
    marks = get_named_marks(subset_charts.make_selection_frequency_chart(results))
    assert marks["Chance"].x[0] == 100 * summary.chance_frequency
    core = [100 * feature.resample_frequency for feature in summary.features if feature.is_core]
    assert sorted(marks["Core"].lengths if core else []) == sorted(core)


def test_size_curve_marks_search_size_and_picked_size():
    marks = get_named_marks(
        subset_charts.make_size_curve_chart(StudyResults.from_study(make_picked_size_study()))
    )
    assert marks["Inner folds"].y.tolist() == [0.7, 0.9, 0.85]
    assert (marks["Search's choice"].x, marks["Picked afterwards"].x) == ([3], [6])
    assert len(marks["ANOVA F, inner folds"].y) == 3


def test_selection_frequency_is_percentage_of_runs():
    results = StudyResults.from_study(make_example_study("compared"))
    chart = subset_charts.make_selection_frequency_chart(results)
    for bars in chart.marks:
        for row, length in zip(bars.y, bars.lengths, strict=True):
            feature_index = int(chart.y_axis.tick_labels[row][1:])
            is_selected = [feature_index in run.features for run in results.selected.runs.values()]
            assert length == pytest.approx(100 * np.mean(is_selected))
            assert (feature_index in results.selected.final.features) == (bars.style_index == 0)


def test_projection_matches_sklearn_pca():
    results = StudyResults.from_study(make_picked_size_study())
    dataset, chart = results.study.dataset, sample_charts.make_projection_chart(results)
    expected = PCA(2).fit_transform(stats.zscore(dataset.values[:, :6]))[dataset.target.labels == 1]
    actual = get_named_marks(chart)["c1"]
    np.testing.assert_allclose(np.abs([actual.x, actual.y]).T, np.abs(expected), atol=1e-4)
    assert "descriptive only" in chart.title


def test_heat_map_shows_missing_values_and_categories():
    results = StudyResults.from_study(make_example_study("awkward"))
    dataset, chart = results.study.dataset, sample_charts.make_heat_map_chart(results)
    expected = stats.zscore(dataset.values[:, 1], nan_policy="omit")[dataset.target.labels == 2]
    actual = chart.marks[2].values[chart.y_axis.tick_labels.index("<b>x</b>")]
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    assert "@home = very high" in chart.y_axis.tick_labels
    assert chart.color_legend[-1][1] == "Missing"


def test_feature_by_class_chart_shows_medians_or_category_counts():
    results = StudyResults.from_study(make_example_study("awkward"))
    dataset, feature_indices = (
        results.study.dataset,
        [feature.index for feature in results.selected.features],
    )
    first_class_values = dataset.values[dataset.target.labels == 0]
    numeric_chart, nominal_chart = (
        box_charts.make_feature_by_class_chart(results, feature_indices.index(index))
        for index in (1, 3)
    )
    assert numeric_chart.marks[-1].x[0] == pytest.approx(np.nanmedian(first_class_values[:, 1]))
    assert "9 samples with no value" in numeric_chart.caption
    assert nominal_chart.marks[0].annotations[0] == [
        str((first_class_values[:, 3] == code).sum()) for code in range(3)
    ]


def test_projection_subsamples_and_reports_sample_count():
    dataset = to_dataset(*make_planted_data(n_samples=3000, n_features=4))
    study = make_finished_study(dataset, methods=("all",), classifier="lda", runs=1)
    chart = sample_charts.make_projection_chart(StudyResults.from_study(study))
    assert sum(len(mark.x) for mark in chart.marks) == sample_charts.MAX_POINTS
    assert "800 of the 3,000 samples" in chart.caption


def test_mean_sizes_carry_last_size_of_shorter_runs_forward():
    summary = StudyResults.from_study(make_example_study("compared")).selected
    for run_index, sizes in enumerate(([9, 6], [9, 3, 3, 3], [9, 9, 6])):
        history = np.array(
            [[generation, 0, 0, size] for generation, size in enumerate(sizes)], float
        )
        summary.runs[run_index] = summary.runs[run_index].model_copy(update={"history": history})
    assert comparison_charts.compute_mean_sizes(summary).tolist() == [
        [0, 9],
        [1, 6],
        [2, 5],
        [3, 5],
    ]


def test_many_configurations_are_split_across_charts():
    results = StudyResults.from_study(make_example_study("many"))
    charts = {figure.key: figure.make_chart() for figure in list_comparison_figures(results)}
    chart_marks = [
        get_named_marks(chart) for key, chart in charts.items() if key.startswith("uar-by-size")
    ]
    assert all(len(marks) <= MAX_CONFIGURATIONS_PER_CHART + 1 for marks in chart_marks)
    points = {label: mark for marks in chart_marks for label, mark in marks.items()}
    assert all(
        points[get_method_name(summary)].y == [summary.test_score.mean]
        for summary in results.summaries
    )
    assert len(charts["differences"].y_axis.tick_labels) == 42


def test_footnote_mentions_the_size_only_if_picked():
    assert all(
        "picked" in figure.make_chart().footnote
        for figure in list_subset_figures(StudyResults.from_study(make_picked_size_study()))
    )
    assert not any(
        "picked" in figure.make_chart().footnote
        for figure in list_subset_figures(StudyResults.from_study(make_example_study("curve")))
    )
