"""Timing the first generations of each configuration, to estimate the duration of a study."""

from collections import Counter
from dataclasses import replace
from typing import override

from eliga_gui.runtime.executor import Executor, JobFailure, JobRequest, JobUpdate
from eliga_gui.runtime.remaining_time import RemainingTimeEstimator
from eliga_gui.runtime.scheduler import JobScheduler
from eliga_gui.study.jobs import Job, SearchJob
from eliga_gui.study.plan import Plan

# Run time per worker over all configurations, excluding start-up and compilation.
TARGET_PROBE_SECONDS = 2.5
MAX_PROBE_SECONDS = 5.0
# The limit while there is no estimate yet: on large data, one step can exceed MAX_PROBE_SECONDS.
MAX_PROBE_SECONDS_WITHOUT_ESTIMATE = 30.0
# The number of candidate jobs per configuration, unless there are workers for more.
PROBE_JOBS_PER_CONFIGURATION = 3


def _select_probe_jobs(plan: Plan, pending_jobs: list[Job], n_workers: int) -> list[Job]:
    """Return the first search jobs of each configuration, in the order in which to time them.

    Every method precedes the second configuration of any method, in case the probe times out.
    """
    max_jobs = max(PROBE_JOBS_PER_CONFIGURATION, n_workers // len(plan.configurations))
    configuration_counts, method_counts = Counter[int](), Counter[str]()
    sort_keys: dict[Job, tuple[int, int]] = {}
    for job in pending_jobs:
        if isinstance(job, SearchJob) and configuration_counts[job.configuration] < max_jobs:
            method = plan.configurations[job.configuration].method
            sort_keys[job] = configuration_counts[job.configuration], method_counts[method]
            configuration_counts[job.configuration] += 1
            method_counts[method] += 1
    return sorted(sort_keys, key=sort_keys.__getitem__)


class TimingProbe(JobScheduler):
    """Runs a sample of `pending_jobs` with a time budget each, to supply `time_estimator`.

    The results and checkpoints of those jobs stay in the study.
    """

    def __init__(
        self, executor: Executor, time_estimator: RemainingTimeEstimator, pending_jobs: list[Job]
    ) -> None:
        jobs = _select_probe_jobs(time_estimator.study.plan, pending_jobs, executor.max_workers)
        super().__init__(executor, time_estimator, jobs, listener=lambda _: None)
        n_configurations = len({job.configuration for job in jobs})
        workers_per_configuration = executor.max_workers / max(n_configurations, 1)
        self._budget_seconds = TARGET_PROBE_SECONDS * min(workers_per_configuration, 1)
        self._active_seconds_by_job: dict[Job, float] = {}
        self._n_started_jobs = 0

    @override
    def _start_jobs(self) -> bool:
        n_workers = min(self._executor.max_workers, max(self._n_started_jobs, 1))
        has_estimate = self._time_estimator.estimate_remaining_seconds(n_workers) is not None
        max_seconds = MAX_PROBE_SECONDS if has_estimate else MAX_PROBE_SECONDS_WITHOUT_ESTIMATE
        total_seconds = sum(self._active_seconds_by_job.values())
        return total_seconds < max_seconds * n_workers and super()._start_jobs()

    @override
    def _pop_ready_job(self) -> Job | None:
        while (job := super()._pop_ready_job()) and self._time_estimator.has_timing(job):
            pass
        return job

    @override
    def _make_request(self, job: Job) -> JobRequest:
        self._n_started_jobs += 1
        return replace(super()._make_request(job), budget_seconds=self._budget_seconds)

    @override
    def _handle_update(self, job: Job, update: JobUpdate) -> None:
        self._active_seconds_by_job[job] = update.active_seconds
        super()._handle_update(job, update)

    @override
    def _handle_failure(self, job: Job, failure: JobFailure) -> None:
        """Ignore `failure`: the job stays pending, and the full run retries and reports it."""
