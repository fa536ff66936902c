"""Submitting a study's jobs to an executor in dependency order, with retries."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Iterable
from functools import partial

from eliga_gui.runtime.events import HistoryUpdated, JobFailed, JobFinished, StudyListener
from eliga_gui.runtime.executor import Executor, FailureKind, JobFailure, JobRequest, JobUpdate
from eliga_gui.runtime.remaining_time import RemainingTimeEstimator
from eliga_gui.study.jobs import Job

MAX_ATTEMPTS = 3
PROGRESS_INTERVAL_SECONDS = 0.2

_logger = logging.getLogger(__name__)
_logger.addHandler(logging.NullHandler())


class JobScheduler:
    """Runs `jobs` on `executor` and stores their outcomes in `time_estimator.study`."""

    def __init__(
        self,
        executor: Executor,
        time_estimator: RemainingTimeEstimator,
        jobs: Iterable[Job],
        listener: StudyListener,
    ) -> None:
        self._executor = executor
        self._time_estimator = time_estimator
        self._listener = listener
        self._study = time_estimator.study
        self._queued_jobs = deque(jobs)
        # Dequeued jobs that wait for a dependency or for a retry. They precede the queued jobs.
        self._deferred_jobs: list[Job] = []
        self._running_jobs: dict[asyncio.Task[JobUpdate], Job] = {}
        # The count of transient failures is reset whenever the job's checkpoint advances.
        self._failure_counts = Counter[tuple[Job, FailureKind]]()

    async def run_jobs(self) -> None:
        """Run until every job has finished or failed. Cancellation stops the running jobs."""
        last_progress_time = 0.0
        try:
            while self._start_jobs():
                if time.monotonic() - last_progress_time >= PROGRESS_INTERVAL_SECONDS:
                    last_progress_time = time.monotonic()
                    self._emit_progress()
                done_tasks, _ = await asyncio.wait(
                    self._running_jobs,
                    timeout=PROGRESS_INTERVAL_SECONDS,
                    return_when=asyncio.FIRST_COMPLETED,
                )
                for task in done_tasks:
                    job = self._running_jobs.pop(task)
                    if failure := task.result().failure:
                        self._handle_failure(job, failure)
        finally:
            for task in self._running_jobs:
                task.cancel()
            await asyncio.gather(*self._running_jobs, return_exceptions=True)
        self._emit_progress()

    def _emit_progress(self) -> None:
        self._listener(self._time_estimator.compute_progress(self._executor.max_workers))

    def _start_jobs(self) -> bool:
        """Start a ready job on each idle worker, and return whether any job is running."""
        executor = self._executor
        while len(self._running_jobs) < executor.max_workers and (job := self._pop_ready_job()):
            coroutine = executor.run_job(self._make_request(job), partial(self._handle_update, job))
            self._running_jobs[asyncio.create_task(coroutine)] = job
        return bool(self._running_jobs)

    def _make_request(self, job: Job) -> JobRequest:
        return JobRequest(
            job, self._study.get_upstream_result(job), self._study.checkpoints.get(job.key)
        )

    def _pop_ready_job(self) -> Job | None:
        """Remove and return the first job whose dependencies have finished, if there is one.

        Any preceding job with a failed dependency is marked as failed.
        """
        study, deferred_jobs, index = self._study, self._deferred_jobs, 0
        while index < len(deferred_jobs) or self._queued_jobs:
            if index == len(deferred_jobs):
                deferred_jobs.append(self._queued_jobs.popleft())
            dependencies = deferred_jobs[index].get_dependencies(study.plan)
            if all(dependency.key in study.results for dependency in dependencies):
                return deferred_jobs.pop(index)
            if any(dependency.key in study.failures for dependency in dependencies):
                self._fail_job(deferred_jobs.pop(index), "It depends on a search that failed.")
            else:
                index += 1
        return None

    def _handle_update(self, job: Job, update: JobUpdate) -> None:
        """Store the result or checkpoint in `update`, and emit its events."""
        study = self._study
        self._time_estimator.record_update(job, update)
        if update.result is not None:
            # In this order, a save in another thread sees the result or the checkpoint.
            study.results[job.key] = update.result
            study.checkpoints.pop(job.key, None)
            study.failures.pop(job.key, None)
            self._time_estimator.mark_job_done(job)
        elif (checkpoint := update.checkpoint) is not None:
            previous = study.checkpoints.get(job.key)
            if previous is not None and len(checkpoint.history) > len(previous.history):
                del self._failure_counts[job, "transient"]
            study.checkpoints[job.key] = checkpoint
        if update.history_rows:
            self._listener(HistoryUpdated(job, update.history_offset, update.history_rows))
        if update.result is not None:
            self._listener(JobFinished(job))

    def _handle_failure(self, job: Job, failure: JobFailure) -> None:
        """Schedule a retry of `job`, unless `failure` is permanent or MAX_ATTEMPTS is reached."""
        _logger.warning("Job %s failed: %s", job.key, failure.traceback or failure.message)
        self._failure_counts[job, failure.kind] += 1
        n_failures = self._failure_counts[job, failure.kind]
        if n_failures >= MAX_ATTEMPTS or failure.kind == "input":
            self._fail_job(job, failure.message)
            return
        if failure.kind == "error" and n_failures == MAX_ATTEMPTS - 1:
            # The checkpoint may cause the error, so the last attempt starts without it.
            self._study.checkpoints.pop(job.key, None)
        self._deferred_jobs.insert(0, job)

    def _fail_job(self, job: Job, error_message: str) -> None:
        self._study.failures[job.key] = error_message
        self._time_estimator.mark_job_done(job)
        self._listener(JobFailed(job, error_message))
