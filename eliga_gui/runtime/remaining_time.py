"""The progress of a study and its remaining time, estimated from the jobs timed so far."""

from collections import Counter, defaultdict, deque
from statistics import fmean
from typing import NamedTuple

from eliga_gui.runtime.events import StudyProgress
from eliga_gui.runtime.executor import JobUpdate
from eliga_gui.study.jobs import AnalysisJob, Job
from eliga_gui.study.results import RunResult
from eliga_gui.study.study import Study

MAX_DURATIONS_PER_GROUP = 50
# With this many finished jobs, a group needs no further timing probe.
MIN_DURATIONS_PER_GROUP = 3
# The assumed duration of an analysis job until one has been timed.
DEFAULT_ANALYSIS_SECONDS = 1.0
# With these minimums, a formatted duration always rounds to a plural.
MIN_UNIT_MULTIPLE = 1.5
MIN_DISPLAYED_SECONDS = 2


class _JobGroup(NamedTuple):
    """Identifies jobs of about equal duration."""

    configuration: int
    is_analysis: bool


class _StartedJobTiming(NamedTuple):
    """The latest timing of a job that has started and not finished."""

    progress: float
    elapsed_seconds: float
    remaining_seconds: float | None


def _get_job_group(job: Job) -> _JobGroup:
    return _JobGroup(job.configuration, isinstance(job, AnalysisJob))


def format_duration(seconds: float) -> str:
    """Return `seconds` rounded to one unit, such as "about 3 minutes"."""
    for unit, unit_seconds in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= MIN_UNIT_MULTIPLE * unit_seconds:
            return f"about {seconds / unit_seconds:,.0f} {unit}"
    return f"about {max(seconds, MIN_DISPLAYED_SECONDS):.0f} seconds"


class RemainingTimeEstimator:
    """Collects the timings of the jobs of `study` and extrapolates them to its pending jobs."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._finished_durations = defaultdict[_JobGroup, deque[float]](
            lambda: deque(maxlen=MAX_DURATIONS_PER_GROUP)
        )
        self._started_jobs: dict[Job, _StartedJobTiming] = {}
        self._pending_counts = Counter[_JobGroup]()
        self._n_jobs = 0
        for job in study.iter_jobs() if study.results else ():
            if isinstance(result := study.results.get(job.key), RunResult):
                self._finished_durations[_get_job_group(job)].append(result.seconds)

    def set_pending_jobs(self, pending_jobs: list[Job]) -> None:
        """Set the jobs that estimates cover. Those with a checkpoint count as started."""
        self._pending_counts = Counter(map(_get_job_group, pending_jobs))
        self._n_jobs = len(pending_jobs) + len(self.study.results)
        checkpoints = self.study.checkpoints
        for job in pending_jobs if checkpoints else ():
            if checkpoint := checkpoints.get(job.key):
                timing = _StartedJobTiming(checkpoint.state.progress, checkpoint.seconds, None)
                self._started_jobs.setdefault(job, timing)

    def record_update(self, job: Job, update: JobUpdate) -> None:
        """Record the timing of `job` in `update`, unless `update` reports a failure."""
        if update.result is not None:
            self._finished_durations[_get_job_group(job)].append(update.elapsed_seconds)
        elif update.failure is None:
            remaining_seconds = update.remaining_seconds
            if remaining_seconds is None and job in self._started_jobs:
                remaining_seconds = self._started_jobs[job].remaining_seconds
            elapsed_seconds = max(update.elapsed_seconds, update.active_seconds)
            self._started_jobs[job] = _StartedJobTiming(
                update.progress, elapsed_seconds, remaining_seconds
            )

    def mark_job_done(self, job: Job) -> None:
        """Remove `job`, which has finished or failed permanently, from the pending jobs."""
        self._started_jobs.pop(job, None)
        self._pending_counts[_get_job_group(job)] -= 1

    def has_timing(self, job: Job) -> bool:
        """Return whether the group of `job` has enough timings to need no further probe."""
        group = _get_job_group(job)
        return len(self._finished_durations[group]) >= MIN_DURATIONS_PER_GROUP or any(
            _get_job_group(started_job) == group and timing.remaining_seconds is not None
            for started_job, timing in self._started_jobs.items()
        )

    def compute_progress(self, n_workers: int) -> StudyProgress:
        """Return the study's progress, in which a started job counts with its own progress."""
        n_done_jobs = self._n_jobs - self._pending_counts.total()
        started_progress = sum(timing.progress for timing in self._started_jobs.values())
        fraction = (n_done_jobs + started_progress) / self._n_jobs if self._n_jobs else 1.0
        return StudyProgress(
            fraction=min(fraction, 1.0),
            remaining_seconds=self.estimate_remaining_seconds(n_workers),
            n_finished_jobs=len(self.study.results),
            n_jobs=self._n_jobs,
        )

    def estimate_remaining_seconds(self, n_workers: int) -> float | None:
        """Return the wall time of the pending jobs on `n_workers`, or None without timings."""
        if not self._pending_counts.total():
            return 0.0
        mean_durations = self._compute_mean_durations()
        if not mean_durations:
            return None
        unstarted_counts = self._pending_counts.copy()
        remaining_times = []
        for job, (progress, elapsed_seconds, remaining_seconds) in self._started_jobs.items():
            group = _get_job_group(job)
            unstarted_counts[group] -= 1
            duration = self._estimate_duration(group, mean_durations)
            # Unlike the recent rate, finished jobs reflect speed-ups and early stopping.
            if self._finished_durations[group] and elapsed_seconds < duration:
                remaining_seconds = duration - elapsed_seconds
            elif remaining_seconds is None:
                remaining_seconds = duration * (1 - progress)
            remaining_times.append(remaining_seconds)
        total_seconds = sum(remaining_times)
        for group, count in (+unstarted_counts).items():
            duration = self._estimate_duration(group, mean_durations)
            remaining_times.append(duration)
            total_seconds += count * duration
        return max(total_seconds / max(n_workers, 1), *remaining_times)

    def estimate_min_seconds(self, n_workers: int) -> float:
        """Return a lower bound on the wall time, for use when no probe has completed a step.

        Every pending job is assumed to take as long as the longest started job has run.
        """
        max_elapsed_seconds = max(
            (timing.elapsed_seconds for timing in self._started_jobs.values()), default=0.0
        )
        return max_elapsed_seconds * max(self._pending_counts.total() / max(n_workers, 1), 1)

    def _compute_mean_durations(self) -> dict[_JobGroup, float]:
        """Return each timed group's mean duration: of its finished jobs, else of started ones."""
        projected_durations = defaultdict[_JobGroup, list[float]](list)
        for job, (_, elapsed_seconds, remaining_seconds) in self._started_jobs.items():
            if remaining_seconds is not None:
                projected_durations[_get_job_group(job)].append(elapsed_seconds + remaining_seconds)
        mean_durations = {
            group: fmean(durations) for group, durations in projected_durations.items()
        }
        for group, durations in self._finished_durations.items():
            if durations:
                # Drop the maximum: it is probably a worker's first job, which includes imports.
                mean_durations[group] = fmean(sorted(durations)[:-1] or durations)
        return mean_durations

    def _estimate_duration(self, group: _JobGroup, mean_durations: dict[_JobGroup, float]) -> float:
        """Return the mean duration of `group`, else of similar groups, else of all groups."""
        if group in mean_durations:
            return mean_durations[group]
        similar_durations = [
            duration
            for other_group, duration in mean_durations.items()
            if self._is_similar_group(group, other_group)
        ]
        if not similar_durations and group.is_analysis:
            return min(DEFAULT_ANALYSIS_SECONDS, *mean_durations.values())
        elapsed_times = (
            timing.elapsed_seconds
            for job, timing in self._started_jobs.items()
            if _get_job_group(job) == group
        )
        return max([fmean(similar_durations or mean_durations.values()), *elapsed_times])

    def _is_similar_group(self, group: _JobGroup, other_group: _JobGroup) -> bool:
        """Return whether both groups are analyses, or both are searches with one method."""
        if group.is_analysis or other_group.is_analysis:
            return group.is_analysis == other_group.is_analysis
        configurations = self.study.plan.configurations
        method = configurations[group.configuration].method
        return method == configurations[other_group.configuration].method
