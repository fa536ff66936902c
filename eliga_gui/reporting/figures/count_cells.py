"""Tables of counts as colored cells."""

import numpy as np

from eliga_gui.core.records import Floats
from eliga_gui.reporting.figures.chart import HeatMapCells

FRACTION_COLOR_LEGEND = ((1.0, "100% of the row"), (0.5, "50%"), (0.0, "0%"))
# A larger matrix leaves its zero counts blank.
_MAX_CELLS_WITH_ZEROS = 25


def normalize_rows(counts: Floats) -> Floats:
    """Return `counts` divided by their row sums; NaN in rows that sum to 0."""
    totals = counts.sum(axis=1, keepdims=True)
    return counts / np.where(totals > 0, totals, np.nan)


def make_count_cells(counts: Floats) -> HeatMapCells:
    """Return cells that are annotated with `counts` and colored by their fraction of the row."""
    zero_text = "" if counts.size > _MAX_CELLS_WITH_ZEROS else "0"
    annotations = [
        [f"{count:.0f}" if count else zero_text for count in row] for row in counts.tolist()
    ]
    x_range = (-0.5, counts.shape[1] - 0.5)
    return HeatMapCells(normalize_rows(counts), x_range, "share", annotations)
