"""A stacked bar chart of the training, validation and test sample counts."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from eliga_gui.app.design import find_held_out_variable, get_unscored_rows, is_tested_by_batch
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.splits import Split
from eliga_gui.study.plan import Plan
from eliga_gui.ui.plots.axes import make_plot_font
from eliga_gui.ui.plots.base import PlotPanel
from eliga_gui.ui.plots.colors import GRAY, get_series_color

# With more bars, their names and counts are omitted because they would overlap.
MAX_LABELED_BARS = 30
# The y range spans at least this many bars, which limits their thickness.
MIN_BAR_SLOTS = 4
# Series color indices of the training, validation and test partitions.
PARTITION_STYLE_INDICES = (4, 2, 1)
# A segment shows its count if it has at least this fraction of the longest bar's length.
MIN_LABELED_FRACTION = 0.05
COUNT_LABEL_COLOR = "#10161c"
X_RANGE_FACTOR = 1.02
MIN_Y_MARGIN = 0.6


class SplitChart(PlotPanel):
    """Plots one horizontal bar per class or per batch, with one segment per partition."""

    def __init__(self) -> None:
        super().__init__("Each class in the first run", "Samples", "Class")
        self.plot_item.invertY(True)
        # Partition title -> sample count per bar.
        self.bar_counts: dict[str, list[int]] = {}

    def show_split(self, dataset: Dataset | None, plan: Plan | None, split: Split | None) -> None:
        """Plot `split` by class, or by batch if `plan` tests on batches; clear it for None."""
        self.clear_plot()
        self.bar_counts = {}
        self.plot_item.getAxis("left").set_tick_labels(())
        self.plot_item.getAxis("left").setTicks([[]])
        if dataset is None or plan is None or split is None:
            return
        noun, axis_label = "class", "Class"
        codes, names = dataset.target.labels, dataset.target.class_names
        if is_tested_by_batch(plan):
            variable = find_held_out_variable(dataset, split)
            noun, axis_label = "batch", variable.name
            codes = np.nan_to_num(variable.values, nan=len(variable.levels)).astype(np.int64)
            names = (*variable.levels, "(missing)")[: codes.max() + 1]
        self.set_title(f"Each {noun} in the first run")
        self.set_axis_labels("Samples", axis_label)
        bar_starts, max_count = np.zeros(len(names)), int(np.bincount(codes).max())
        has_labels = len(names) <= MAX_LABELED_BARS
        for title, color, rows in _list_segments(plan, split):
            if len(rows):
                counts = np.bincount(codes[rows], minlength=len(names))
                self._add_bars(title, color, bar_starts, counts)
                if has_labels:
                    self._add_count_labels(bar_starts, counts, max_count * MIN_LABELED_FRACTION)
                bar_starts = bar_starts + counts
        if has_labels:
            self.plot_item.getAxis("left").set_tick_labels(names)
        y_margin = MIN_Y_MARGIN + max(MIN_BAR_SLOTS - len(names), 0) / 2
        self.plot_item.setRange(
            xRange=(0, max_count * X_RANGE_FACTOR),
            yRange=(-y_margin, len(names) - 1 + y_margin),
            padding=0,
        )
        self.setAccessibleDescription(
            "; ".join(f"{title}: {counts}" for title, counts in self.bar_counts.items())
        )

    def _add_bars(self, title: str, color: QColor, starts: Floats, counts: Ints) -> None:
        """Add the segments of the partition `title`, and its legend entry."""
        self.bar_counts[title] = counts.tolist()
        bars = pg.BarGraphItem(
            x0=starts,
            width=counts,
            y=np.arange(len(counts)),
            height=0.7,
            brush=color,
            pen=pg.mkPen(None),
        )
        self.plot_item.addItem(bars)
        self.add_to_legend(bars, f"{title} ({counts.sum():,})")

    def _add_count_labels(self, starts: Floats, counts: Ints, min_count: float) -> None:
        """Write each of `counts` that reaches `min_count` in the middle of its segment."""
        for index in np.flatnonzero(counts >= min_count):
            label = pg.TextItem(f"{counts[index]:,}", COUNT_LABEL_COLOR, anchor=(0.5, 0.5))
            label.setFont(make_plot_font())
            label.setPos(starts[index] + counts[index] / 2, index)
            self.plot_item.addItem(label)


def _list_segments(plan: Plan, split: Split) -> list[tuple[str, QColor, Ints]]:
    """Return the title, color and rows of each partition, and of the unscored test rows."""
    unscored_rows = get_unscored_rows(plan)
    training_color, validation_color, test_color = map(get_series_color, PARTITION_STYLE_INDICES)
    training_title = "Training" if len(split.validation) else "Training and validation"
    return [
        (training_title, training_color, split.train),
        ("Validation", validation_color, split.validation),
        ("Test", test_color, np.setdiff1d(split.test, unscored_rows)),
        ("Left out", GRAY, unscored_rows),
    ]
