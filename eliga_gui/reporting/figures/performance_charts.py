"""Charts of the pooled test predictions: ROC, calibration, decision curve and confusion table."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from eliga_gui.core.formatting import format_count
from eliga_gui.reporting.figures.chart import (
    BLUE_STYLE,
    MAX_LEGEND_ENTRIES,
    ORANGE_STYLE,
    AxisSpec,
    BandSeries,
    ChartMark,
    ChartSeries,
    ChartSpec,
    join_polylines,
    make_panel_chart,
    make_reference_line,
)
from eliga_gui.reporting.figures.count_cells import (
    make_count_cells,
    normalize_rows,
)
from eliga_gui.reporting.number_formats import format_interval
from eliga_gui.stats.diagnostic_performance import ClassPerformance
from eliga_gui.study.study_results import StudyResults

# With more classes, ROC curves share one plot, and the other charts show the positive class.
MAX_CLASS_PANELS = 12
# The axes extend beyond the data's range, so that lines at its ends are not hidden.
_RATE_LIMITS = (-0.02, 1.02)
_ROC_AXES = AxisSpec("1 − specificity", _RATE_LIMITS), AxisSpec("Sensitivity", _RATE_LIMITS)
_SQUARE_WIDTH_PIXELS = 680
# The net benefit axis, in multiples of the prevalence, which is the highest possible benefit.
_MIN_NET_BENEFIT, _MAX_NET_BENEFIT = -0.25, 1.05
# The confusion table's width is a margin plus that of its cells, up to a limit.
_TABLE_MARGIN_PIXELS, _CELL_PIXELS, _MAX_TABLE_PIXELS = 300, 55, 930
_NO_CURVE_CAPTION = "The test rows lack the classes that this figure needs."


def make_roc_chart(results: StudyResults) -> ChartSpec:
    """Return the one-vs-rest ROC curves of the headline predictions; one for two classes."""
    classes = [entry for entry in results.performance.classes if entry.roc_curve]
    title, source = "ROC curve" if len(classes) == 1 else "ROC curves", _describe_source(results)
    if len(classes) > MAX_CLASS_PANELS:
        return _make_roc_overlay(results, classes, title, source)
    caption = f"{source} The band is a pointwise 95% confidence interval."
    if results.study.plan.options.cutoff_rule == "default":
        caption += " The point marks the classifier's own decisions"
    else:
        caption += " The point marks the cut-off, which was chosen without the test rows"
    caption += "; it can lie off the curve, which applies one threshold to all predictions."
    return _combine_classes(results, classes, _make_roc_panel, title, caption)


def _make_roc_panel(entry: ClassPerformance, is_only_panel: bool) -> ChartSpec:
    """Return the curve of `entry` with its band and cut-off. The title has its AUC."""
    curve, sensitivity, specificity = entry.roc_curve, entry.sensitivity, entry.specificity
    assert curve and entry.auc
    auc_text = f"AUC {format_interval(entry.auc)}"
    name = auc_text if is_only_panel else "ROC curve"
    marks: list[ChartMark] = [
        ChartSeries(
            curve.false_positive_rates, curve.true_positive_rates, BLUE_STYLE, name, line_width=2.2
        ),
        BandSeries(
            curve.band_false_positive_rates, curve.band_low, curve.band_high, BLUE_STYLE, "95% band"
        ),
        make_reference_line((0, 1), (0, 1), "Chance"),
    ]
    if sensitivity and specificity:
        name = "Cut-off"
        if is_only_panel:
            name += f": sensitivity {sensitivity.mean:.0%}, specificity {specificity.mean:.0%}"
        x, y = [1 - specificity.mean], [sensitivity.mean]
        marks.append(ChartSeries(x, y, ORANGE_STYLE, name, marker_size=12))
    return ChartSpec(auc_text, "", *_ROC_AXES, marks, is_square=True)


def _make_roc_overlay(
    results: StudyResults, classes: Sequence[ClassPerformance], title: str, source: str
) -> ChartSpec:
    """Return the curves of many `classes` in one plot, without bands."""
    class_names, marks, areas = results.study.dataset.target.class_names, [], []
    for entry in classes:
        assert entry.roc_curve and entry.auc
        areas.append(entry.auc.mean)
        name = f"{class_names[entry.label]} (AUC {entry.auc.mean:.2f})"
        x, y = entry.roc_curve.false_positive_rates, entry.roc_curve.true_positive_rates
        has_legend = len(classes) < MAX_LEGEND_ENTRIES
        marks.append(ChartSeries(x, y, entry.label, name if has_legend else "", line_width=1.3))
    return ChartSpec(
        title,
        f"Each class against the rest. {source} The mean AUC is {np.mean(areas):.2f}.",
        *_ROC_AXES,
        [*marks, make_reference_line((0, 1), (0, 1), "Chance")],
        is_square=True,
    )


def make_calibration_chart(results: StudyResults) -> ChartSpec:
    """Return the observed fraction of each class against its predicted probability."""
    caption = (
        f"{_describe_source(results)} Each point is a bin of similar probabilities, with its 95% "
        "confidence interval. A slope of 1 and an intercept of 0 are ideal; a slope below 1 means "
        "that the probabilities are too extreme."
    )
    classes = _list_calibrated_classes(results)
    return _combine_classes(results, classes, _make_calibration_panel, "Calibration", caption)


def _make_calibration_panel(entry: ClassPerformance, is_only_panel: bool) -> ChartSpec:
    """Return the calibration bins of `entry`. The only panel lists its statistics in the legend."""
    calibration = entry.calibration
    assert calibration
    x, y, low, high = np.array(
        [(b.predicted, b.observed.mean, b.observed.low, b.observed.high) for b in calibration.bins]
    ).T
    slope = format_interval(calibration.slope) if calibration.slope else "not estimable"
    marks = [
        ChartSeries(join_polylines(x, x), join_polylines(low, high), BLUE_STYLE, line_width=1),
        ChartSeries(x, y, BLUE_STYLE, "Test rows", line_width=1.8, marker_size=8),
        make_reference_line((0, 1), (0, 1), "Ideal"),
    ]
    if is_only_panel:
        statistics = (
            f"Slope {slope}",
            f"Intercept {format_interval(calibration.intercept)}",
            f"Brier {format_interval(calibration.brier_score)}",
        )
        marks += [ChartSeries([], [], name=text) for text in statistics]
    x_axis = AxisSpec("Predicted probability", _RATE_LIMITS)
    y_axis = AxisSpec("Observed fraction", _RATE_LIMITS)
    title = f"slope {calibration.slope.mean:.2f}" if calibration.slope else ""
    return ChartSpec(title, "", x_axis, y_axis, marks, is_square=True)


def make_decision_curve_chart(results: StudyResults) -> ChartSpec:
    """Return the net benefit of acting on the model, on all samples and on none."""
    performance = results.performance
    caption = (
        f"{_describe_source(results)} Net benefit is true positives per sample, less false "
        "positives weighted by the odds of the threshold. The model is useful at the thresholds "
        "where it lies above both other lines."
    )
    if performance.is_prevalence_given:
        name = results.study.dataset.target.class_names[performance.positive_class]
        caption += (
            f" The prevalence of {name} is set to {100 * performance.positive.prevalence:g}%."
        )
    classes = _list_calibrated_classes(results)
    return _combine_classes(results, classes, _make_decision_panel, "Decision curve", caption)


def _make_decision_panel(entry: ClassPerformance, is_only_panel: bool) -> ChartSpec:
    """Return the decision curve of `entry`, without the parts below the axis."""
    curve = entry.decision_curve
    assert curve
    low, high = _MIN_NET_BENEFIT * curve.prevalence, _MAX_NET_BENEFIT * curve.prevalence
    model, treat_all = (
        np.where(values < low, np.nan, values)
        for values in (curve.net_benefit, curve.treat_all_net_benefit)
    )
    # Panels share their y axis, so their benefit is divided by the prevalence.
    scale = 1 if is_only_panel else curve.prevalence
    y_label = "Net benefit" if is_only_panel else "Net benefit / prevalence"
    return ChartSpec(
        f"prevalence {curve.prevalence:.0%}",
        "",
        AxisSpec("Threshold probability", (0, 1)),
        AxisSpec(y_label, (low / scale, high / scale)),
        [
            ChartSeries(curve.thresholds, model / scale, BLUE_STYLE, "Model", line_width=2.2),
            ChartSeries(
                curve.thresholds, treat_all / scale, ORANGE_STYLE, "Treat all", line_width=1.4
            ),
            make_reference_line((0, 1), (0, 0), "Treat none"),
        ],
    )


def _list_calibrated_classes(results: StudyResults) -> list[ClassPerformance]:
    """Return the classes with a calibration, or only the positive one if there are too many."""
    performance = results.performance
    has_many_classes = results.study.dataset.target.n_classes > MAX_CLASS_PANELS
    classes = (performance.positive,) if has_many_classes else performance.classes
    return [entry for entry in classes if entry.calibration]


def _combine_classes(
    results: StudyResults,
    classes: Sequence[ClassPerformance],
    make_panel: Callable[[ClassPerformance, bool], ChartSpec],
    title: str,
    caption: str,
) -> ChartSpec:
    """Return the chart of one class, whose title names it, or a panel for each of `classes`."""
    names = results.study.dataset.target.class_names
    if not classes:
        return ChartSpec(title, _NO_CURVE_CAPTION, AxisSpec("", (0, 1)), AxisSpec("", (0, 1)), [])
    if len(classes) == 1:
        label, chart = classes[0].label, make_panel(classes[0], True)
        other = names[1 - label] if len(names) == 2 else "the rest"
        return replace(
            chart,
            title=f"{title}: {names[label]} against {other}",
            caption=f"The positive class is {names[label]}. {caption}",
            width_pixels=_SQUARE_WIDTH_PIXELS if chart.is_square else chart.width_pixels,
        )
    panels = []
    for entry in classes:
        panel = make_panel(entry, False)
        panels.append(replace(panel, title=f"{names[entry.label]}\n{panel.title}"))
    return make_panel_chart(f"{title}: each class against the rest", caption, panels)


def make_confusion_matrix_chart(results: StudyResults) -> ChartSpec:
    """Return the confusion table, which counts each subject once, with each class's recall."""
    performance, target = results.performance, results.study.dataset.target
    counts = performance.confusion_table.astype(float)
    recalls = normalize_rows(counts).diagonal()
    recall_labels = ["untested" if np.isnan(recall) else f"{recall:.0%}" for recall in recalls]
    caption = (
        f"Each of the {format_count(int(counts.sum()), 'tested subject')} counts once. Repeated "
        "predictions share that count and cells are rounded, so the percentages can differ a "
        "little from the reported rates. The colour shows a cell's share of its row."
    )
    if performance.is_table_weighted:
        caption += " Within each true class, samples are weighted as in the headline."
    if target.n_classes == 2:
        caption += f" The positive class is {target.class_names[performance.positive_class]}."
    return ChartSpec(
        "Confusion matrix",
        caption,
        AxisSpec("Predicted class", tick_labels=target.class_names),
        AxisSpec("True class", tick_labels=target.class_names),
        [make_count_cells(counts)],
        right_axis=AxisSpec("Correctly classified", tick_labels=recall_labels),
        width_pixels=min(_TABLE_MARGIN_PIXELS + _CELL_PIXELS * target.n_classes, _MAX_TABLE_PIXELS),
    )


def _describe_source(results: StudyResults) -> str:
    """Return the caption's sentences on which predictions are shown, and on their weights."""
    runs = format_count(len(results.selected.headline_predictions), "run")
    source = f"From the pooled test predictions of {runs}."
    if results.study.plan.has_fixed_test:
        source = "From the final model's predictions for the test rows."
    if results.selected.design.batch_strata is not None:
        source += " Samples are weighted so that the classes count equally in each batch."
    return source
