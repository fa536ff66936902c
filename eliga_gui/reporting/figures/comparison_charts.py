"""Charts that compare configurations."""

from collections.abc import Sequence

import numpy as np

from eliga_gui.core.records import Floats
from eliga_gui.reporting.figures.chart import (
    BLUE_STYLE,
    DEFAULT_WIDTH_PIXELS,
    GREEN_STYLE,
    RED_STYLE,
    AxisSpec,
    ChartSeries,
    ChartSpec,
    compute_log_limits,
    compute_padded_limits,
    join_polylines,
    make_generation_axis,
    make_reference_line,
    make_score_axis,
    make_size_axis,
)
from eliga_gui.reporting.figures.subset_charts import downsample_rows
from eliga_gui.reporting.messages import get_metric_title
from eliga_gui.reporting.names import get_method_name
from eliga_gui.study.study_results import StudyResults
from eliga_gui.study.summary import ConfigurationSummary

# Columns of `RunResult.history`.
_GENERATION_COLUMN, _SIZE_COLUMN = 0, 3
# The number of tied markers that would span the size axis.
_TIE_STEPS_PER_AXIS = 40
# The number of adjacent lines that would span the size axis.
_LINE_STEPS_PER_AXIS = 110
# A chart with a longer configuration title is wider.
_MAX_SHORT_TITLE_LENGTH, _WIDE_CHART_PIXELS = 32, 900


def _choose_chart_width(summaries: Sequence[ConfigurationSummary]) -> int:
    max_length = max(len(get_method_name(summary)) for summary in summaries)
    return _WIDE_CHART_PIXELS if max_length > _MAX_SHORT_TITLE_LENGTH else DEFAULT_WIDTH_PIXELS


def compute_mean_sizes(summary: ConfigurationSummary) -> Floats:
    """Return (generation, mean subset size over runs), shape (n_points, 2).

    A run contributes its last size to the generations after its end.
    """
    histories = [run.history for run in summary.runs.values()]
    generations = downsample_rows(np.unique(np.vstack(histories)[:, _GENERATION_COLUMN]))
    sizes = []
    for history in histories:
        latest_rows = history[:, _GENERATION_COLUMN].searchsorted(generations, "right") - 1
        sizes.append(history[latest_rows.clip(0), _SIZE_COLUMN])
    return np.column_stack([generations, np.mean(sizes, axis=0)])


def has_multiple_generations(summary: ConfigurationSummary) -> bool:
    return any(len(run.history) > 1 for run in summary.runs.values())


def make_feature_counts_chart(
    summaries: Sequence[ConfigurationSummary], title_suffix: str
) -> ChartSpec:
    """Return the mean subset size by generation, with a line per iterative configuration."""
    lines = {
        index: compute_mean_sizes(summary)
        for index, summary in enumerate(summaries)
        if has_multiple_generations(summary)
    }
    generations, sizes = np.vstack(list(lines.values())).T
    step = np.ptp(np.log(compute_log_limits(sizes.clip(1)))) / _LINE_STEPS_PER_AXIS
    shifted_sizes = _separate_lines(list(lines.values()), step)
    return ChartSpec(
        f"Features by generation{title_suffix}",
        "The size of the best list, as a mean over runs. For a sequential method or a filter, a "
        "generation is one step. Lines that coincide are drawn side by side.",
        make_generation_axis(generations),
        make_size_axis(np.concatenate(shifted_sizes)),
        [
            ChartSeries(line[:, 0], y, index, get_method_name(summaries[index]), line_width=1.8)
            for (index, line), y in zip(lines.items(), shifted_sizes, strict=True)
        ],
        width_pixels=_choose_chart_width(summaries),
    )


def _separate_lines(lines: Sequence[Floats], step: float) -> list[Floats]:
    """Return the sizes of `lines`, each raised by as many `step`s of log size as make it visible.

    A line is hidden if two consecutive points of it lie on an earlier one.
    """
    shifted: list[tuple[Floats, Floats]] = []
    for line in lines:
        x, y = line[:, 0], np.log(line[:, 1].clip(1))
        earlier = np.array([np.interp(x, *other, right=np.nan) for other in shifted])
        for _ in shifted:
            is_close = np.abs(earlier - y) < step / 2
            if not (is_close[:, 1:] & is_close[:, :-1]).any():
                break
            y = y + step
        shifted.append((x, y))
    return [np.exp(y) for _, y in shifted]


def make_score_by_size_chart(
    summaries: Sequence[ConfigurationSummary], title_suffix: str
) -> ChartSpec:
    """Return each configuration's test score, with its interval, against its mean subset size."""
    sizes = _offset_ties(np.array([summary.means.size.mean for summary in summaries]))
    x_axis = make_size_axis(sizes)
    chance, metric_title = summaries[0].chance_level, get_metric_title(summaries[0])
    error_bars, points, y_values = [], [], [chance]
    for index, summary in enumerate(summaries):
        size, score = sizes[index], summary.test_score
        bounds = [score.low, score.high]
        error_bars.append(
            ChartSeries([size, size], bounds, index, line_width=1, is_translucent=True)
        )
        title = get_method_name(summary)
        points.append(ChartSeries([size], [score.mean], index, title, marker_size=11))
        y_values += bounds
    return ChartSpec(
        f"Test {metric_title} against list size{title_suffix}",
        "Means over runs; the top left is best. Bars are 95% intervals that cover sampling "
        "variability. Methods with the same size are drawn side by side.",
        x_axis,
        make_score_axis(f"Test {metric_title}", y_values),
        [*error_bars, *points, make_reference_line(x_axis.view_limits, (chance, chance), "Chance")],
        width_pixels=_choose_chart_width(summaries),
    )


def _offset_ties(sizes: Floats) -> Floats:
    """Return `sizes` with equal values offset from each other on a logarithmic axis."""
    step = np.ptp(np.log(compute_log_limits(sizes))) / _TIE_STEPS_PER_AXIS
    positions = sizes.copy()
    for size, count in zip(*np.unique_counts(sizes), strict=True):
        positions[sizes == size] *= np.exp(step * (np.arange(count) - (count - 1) / 2))
    return positions


def make_paired_differences_chart(results: StudyResults) -> ChartSpec:
    """Return a forest plot of each configuration's test score minus that of the selected one."""
    intervals = [difference.interval for difference in results.differences.values()]
    mean, low, high = np.array([(item.mean, item.low, item.high) for item in intervals]).T
    y = np.arange(len(intervals))
    marks = [make_reference_line((0, 0), (-0.5, len(intervals) - 0.5), "")]
    categories = (
        (low > 0, GREEN_STYLE, "Higher"),
        ((low <= 0) & (high >= 0), BLUE_STYLE, "No clear difference"),
        (high < 0, RED_STYLE, "Lower"),
    )
    for mask, style_index, name in categories:
        if mask.any():
            marks += [
                ChartSeries(
                    join_polylines(low[mask], high[mask]),
                    join_polylines(y[mask], y[mask]),
                    style_index,
                    line_width=1.5,
                ),
                ChartSeries(mean[mask], y[mask], style_index, name, marker_size=10),
            ]
    titles = {summary.label: get_method_name(summary) for summary in results.summaries}
    quantity = f"{results.study.metric.title} minus that of “{titles[results.selected.label]}”"
    return ChartSpec(
        "Paired differences",
        f"Each method's test {quantity}, on the same splits, with its 95% interval. The intervals "
        "are not widened for the number of methods.",
        AxisSpec(f"Test {quantity}", compute_padded_limits([0, *low, *high])),
        AxisSpec("Method", tick_labels=[titles[label] for label in results.differences]),
        marks,
        width_pixels=_choose_chart_width(results.summaries),
    )
