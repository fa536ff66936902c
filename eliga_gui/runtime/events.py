"""The events that a listener receives while a study runs."""

from collections.abc import Callable
from dataclasses import dataclass

from eliga_gui.study.jobs import Job


@dataclass(frozen=True)
class StudyProgress:
    """The completed fraction of a study, from 0 to 1, and its estimated remaining time."""

    fraction: float
    # None until a job has been timed.
    remaining_seconds: float | None
    n_finished_jobs: int
    n_jobs: int


@dataclass(frozen=True)
class HistoryUpdated:
    """The rows of the history of `job` from the index `history_offset` on.

    The offset can decrease after a retry. Only jobs with `streams_history` emit this event.
    """

    job: Job
    history_offset: int
    history_rows: list[list[float]]


@dataclass(frozen=True)
class JobFinished:
    """The result of `job` is in `Study.results`."""

    job: Job


@dataclass(frozen=True)
class JobFailed:
    """`job` is in `Study.failures` and will not be retried in this run of the study."""

    job: Job
    message: str


type StudyEvent = StudyProgress | HistoryUpdated | JobFinished | JobFailed
type StudyListener = Callable[[StudyEvent], None]
