"""The entry point of the runtime: runs studies without blocking the event loop."""

import asyncio

from eliga_gui.runtime.events import StudyListener
from eliga_gui.runtime.executor import Executor
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.runtime.process.executor import ProcessExecutor
from eliga_gui.runtime.remaining_time import RemainingTimeEstimator
from eliga_gui.runtime.scheduler import JobScheduler
from eliga_gui.runtime.timing_probe import TimingProbe
from eliga_gui.study.jobs import Job
from eliga_gui.study.study import Study
lazy from eliga_gui.runtime.dask.executor import DaskExecutor


class StudyRunner:
    """Runs one study at a time, and reuses its executors and their workers between studies."""

    def __init__(self) -> None:
        self._process_executor: ProcessExecutor | None = None
        self._dask_executor: DaskExecutor | None = None
        self._time_estimator: RemainingTimeEstimator | None = None
        self._study_lock = asyncio.Lock()

    async def run_study(
        self, study: Study, options: RuntimeOptions, listener: StudyListener
    ) -> None:
        """Run the pending jobs of `study`, including those that failed in an earlier call.

        Cancellation leaves the finished results and the latest checkpoints in `study`, and
        another call resumes from them.
        """
        async with self._study_lock:
            study.failures.clear()
            # Study.pick_size can add a job while the others run.
            while pending_jobs := [
                job for job in study.get_pending_jobs() if job.key not in study.failures
            ]:
                executor, time_estimator = await self._prepare_study(study, options, pending_jobs)
                await JobScheduler(executor, time_estimator, pending_jobs, listener).run_jobs()

    async def estimate_seconds(self, study: Study, options: RuntimeOptions) -> float:
        """Return the estimated wall time of the pending jobs of `study`.

        The results and checkpoints of the timing probe stay in `study`.
        """
        async with self._study_lock:
            if not (pending_jobs := study.get_pending_jobs()):
                return 0.0
            executor, time_estimator = await self._prepare_study(study, options, pending_jobs)
            await TimingProbe(executor, time_estimator, pending_jobs).run_jobs()
            remaining_seconds = time_estimator.estimate_remaining_seconds(executor.max_workers)
            if remaining_seconds is None:
                return time_estimator.estimate_min_seconds(executor.max_workers)
            return remaining_seconds

    async def warm_up(self, options: RuntimeOptions) -> None:
        """Start local workers and compile the default kernels. A study may start concurrently."""
        if not options.scheduler and not self._study_lock.locked():
            await self._get_process_executor(options).warm_up()

    def close(self) -> None:
        """Close the executors. A later study creates new ones."""
        for executor in (self._process_executor, self._dask_executor):
            if executor is not None:
                executor.close()
        self._process_executor = self._dask_executor = self._time_estimator = None

    def _get_process_executor(self, options: RuntimeOptions) -> ProcessExecutor:
        self._process_executor = self._process_executor or ProcessExecutor()
        self._process_executor.set_worker_limit(options.workers)
        return self._process_executor

    def _get_dask_executor(self, address: str) -> DaskExecutor:
        """Return the executor for `address`, closing one that has another address."""
        if self._dask_executor is not None and self._dask_executor.address != address:
            self._dask_executor.close()
            self._dask_executor = None
        self._dask_executor = self._dask_executor or DaskExecutor(address)
        return self._dask_executor

    async def _prepare_study(
        self, study: Study, options: RuntimeOptions, pending_jobs: list[Job]
    ) -> tuple[Executor, RemainingTimeEstimator]:
        """Return the executor that `options` select and a time estimator, both set to `study`."""
        executor = (
            self._get_dask_executor(options.scheduler)
            if options.scheduler
            else self._get_process_executor(options)
        )
        await executor.prepare_study(study)
        if self._time_estimator is None or self._time_estimator.study is not study:
            self._time_estimator = RemainingTimeEstimator(study)
        self._time_estimator.set_pending_jobs(pending_jobs)
        return executor, self._time_estimator
