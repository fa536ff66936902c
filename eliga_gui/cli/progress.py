"""Progress output on standard error."""

import sys
import time

from eliga_gui.runtime.events import StudyEvent, StudyProgress
from eliga_gui.runtime.remaining_time import format_duration

# A shorter time estimate is not printed.
MIN_PRINTED_ESTIMATE_SECONDS = 3
# How long the remaining-time estimate may stabilize before it is printed.
ESTIMATE_DELAY_SECONDS = 2
INITIAL_LOG_INTERVAL_SECONDS, MAX_LOG_INTERVAL_SECONDS = 5.0, 300.0


class ProgressLine:
    """A status line that is redrawn in a terminal, and otherwise logged at doubling intervals."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._line_width = 0
        self._last_log_time = time.monotonic()
        self._log_interval = INITIAL_LOG_INTERVAL_SECONDS
        self._has_estimate = False
        self._first_estimate_time: float | None = None

    def print_estimate(self, seconds: float) -> None:
        """Print the estimated duration `seconds`, unless it is negligible."""
        self._has_estimate = True
        if seconds >= MIN_PRINTED_ESTIMATE_SECONDS:
            self.print_message(
                f"Estimated time, from the first generations: {format_duration(seconds)}."
            )

    def handle_event(self, event: StudyEvent) -> None:
        """Update the line for a `StudyProgress` event, and ignore any other `event`."""
        if not isinstance(event, StudyProgress):
            return
        now = time.monotonic()
        if not self._has_estimate and event.remaining_seconds is not None:
            self._first_estimate_time = self._first_estimate_time or now
            if now - self._first_estimate_time < ESTIMATE_DELAY_SECONDS:
                return
            self.print_estimate(event.remaining_seconds)
        text = f"{event.fraction:.0%} done, {event.n_finished_jobs:,} of {event.n_jobs:,} jobs"
        if event.remaining_seconds:
            text += f", {format_duration(event.remaining_seconds)} left"
        if self._is_terminal:
            _write_stderr(f"\r{text:<{self._line_width}}")
            self._line_width = len(text)
        elif now - self._last_log_time >= self._log_interval:
            self._last_log_time = now
            self._log_interval = min(2 * self._log_interval, MAX_LOG_INTERVAL_SECONDS)
            self.print_message(text)

    def print_message(self, text: str) -> None:
        """Replace the status line with the permanent line `text`."""
        self.clear_line()
        _write_stderr(text + "\n")

    def clear_line(self) -> None:
        if self._line_width:
            _write_stderr(f"\r{'':<{self._line_width}}\r")
        self._line_width = 0


def _write_stderr(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
