"""The banner that lists a study's caveats, failed jobs and pending jobs."""

from collections.abc import Callable

from PySide6.QtCore import Signal

from eliga_gui.core.formatting import format_count
from eliga_gui.reporting.messages import list_caveats
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.dialogs import show_warning
from eliga_gui.ui.widgets import NoticeBanner

MAX_INLINE_NOTES = 3


class StudyStatusPanel(NoticeBanner):
    """A warning banner with buttons to resume the study and to show its errors."""

    resume_requested = Signal()
    errors_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._displayed_content: object = None

    def show_status(
        self, study: Study | None, results: StudyResults | None, running_study: Study | None
    ) -> None:
        """Show the status of `study`. Resuming is offered only if `running_study` is None."""
        notes = list(list_caveats(results.study.plan, results.selected)) if results else []
        actions: dict[str, Callable[[], object]] = {}
        if study is not None and study is running_study:
            notes.insert(0, "This search is running, so these results will change.")
        elif study is not None and (pending_jobs := study.get_pending_jobs()):
            failure_count = len(study.failures)
            job_status = (
                f"{format_count(failure_count, 'job')} failed"
                if failure_count
                else f"{format_count(len(pending_jobs), 'job')} to go"
            )
            notes.insert(0, f"This search is unfinished: {job_status}.")
            if failure_count:
                actions["Show Errors"] = self.errors_requested.emit
            if running_study is None:
                actions["Try Again" if failure_count else "Resume"] = self.resume_requested.emit
        if len(notes) > MAX_INLINE_NOTES:
            actions[f"All {len(notes)} Notes"] = lambda: show_warning(self, "\n\n".join(notes))
        # Skip unchanged content: `show_message` would recreate a button during a click.
        if (content := (notes, list(actions))) != self._displayed_content:
            self._displayed_content = content
            self.show_message(" ".join(notes[:MAX_INLINE_NOTES]), "warning", *actions.items())


def describe_failed_jobs(study: Study) -> dict[str, str]:
    """Map the description of each failed job of `study` to its error message."""
    failed_jobs = (job for job in study.iter_jobs() if job.key in study.failures)
    return {study.describe_job(job): study.failures[job.key] for job in failed_jobs}
