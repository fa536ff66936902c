"""The convergence history of each run of a study, downsampled for plotting."""

import numpy as np

from eliga_gui.core.records import Floats
from eliga_gui.runtime import events
from eliga_gui.study.jobs import Job
from eliga_gui.study.results import RunResult
from eliga_gui.study.study import Study

GENERATION_COLUMN, BEST_FITNESS_COLUMN, MEAN_FITNESS_COLUMN, SUBSET_SIZE_COLUMN = range(4)
# The point budget of one plot is divided among its lines, within the per-line limits.
TARGET_POINTS_PER_PLOT = 4000
MIN_POINTS_PER_LINE, MAX_POINTS_PER_LINE = 12, 250
_SEPARATOR_ROW = np.full((1, 4), np.nan)


class ConvergenceTraces:
    """The plot data of `study`. Histories have shape (n_points, 4), see the column constants."""

    def __init__(self, study: Study) -> None:
        self.study = study
        configuration_indices = range(len(study.plan.configurations))
        self._points_per_line = int(
            np.clip(
                TARGET_POINTS_PER_PLOT // (len(configuration_indices) * study.plan.n_runs),
                MIN_POINTS_PER_LINE,
                MAX_POINTS_PER_LINE,
            )
        )
        self._partial_histories: dict[Job, Floats] = {}
        self._lines: list[dict[Job, Floats]] = [{} for _ in configuration_indices]
        self.test_scores: list[dict[int, float]] = [{} for _ in configuration_indices]
        for job in study.iter_jobs():
            if not job.streams_history:
                continue
            if checkpoint := study.checkpoints.get(job.key):
                self._set_history(job, checkpoint.history)
            self._add_result(job)

    @property
    def point_count(self) -> int:
        """The number of points in all lines, without their separator rows."""
        return sum(len(line) - 1 for lines in self._lines for line in lines.values())

    def handle_event(self, event: events.StudyEvent) -> None:
        """Apply `event`. A history update replaces all rows from its start index on."""
        match event:
            case events.HistoryUpdated(job, start_index, rows):
                previous_rows = self._partial_histories.get(job, _SEPARATOR_ROW[:0])[:start_index]
                self._set_history(job, np.concat([previous_rows, rows]))
            case events.JobFinished(job) if job.streams_history:
                self._add_result(job)

    def concatenate_histories(self, configuration_indices: list[int]) -> Floats:
        """Return the histories of all runs of these configurations, separated by NaN rows."""
        return np.concat([_SEPARATOR_ROW, *self._get_lines(configuration_indices)])

    def get_last_rows(self, configuration_indices: list[int]) -> Floats:
        """Return the last row of each history. A filter method's history has only that row."""
        lines = self._get_lines(configuration_indices)
        return np.concat([_SEPARATOR_ROW[:0], *(line[-2:-1] for line in lines)])

    def _get_lines(self, configuration_indices: list[int]) -> list[Floats]:
        return [line for index in configuration_indices for line in self._lines[index].values()]

    def _set_history(self, job: Job, history: Floats) -> None:
        """Store `history` for `job`, with a copy downsampled to `_points_per_line` rows."""
        self._partial_histories[job] = history
        if len(history):
            row_indices = np.linspace(
                0, len(history) - 1, min(len(history), self._points_per_line)
            ).round()
            self._lines[job.configuration][job] = np.concat(
                [history[row_indices.astype(int)], _SEPARATOR_ROW]
            )

    def _add_result(self, job: Job) -> None:
        """Store the final history and the test score of `job`, if it has a result."""
        if isinstance(result := self.study.results.get(job.key), RunResult):
            self._set_history(job, result.history)
            del self._partial_histories[job]
            if result.test is not None and result.run_index is not None:
                self.test_scores[job.configuration][result.run_index] = result.test.score
