"""The Executor that keeps a pool of local worker processes and reuses it between studies."""

import asyncio
import os
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from typing import override

from eliga_gui.core.errors import InputError
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.limits import check_memory, get_available_memory
from eliga_gui.runtime.executor import (
    WORKER_LOST_UPDATE,
    Executor,
    JobRequest,
    JobUpdate,
    UpdateCallback,
    UpdateChannel,
)
from eliga_gui.runtime.options import MAX_WORKERS
from eliga_gui.runtime.process.shared_memory import SharedDatasetHandle, SharedDatasetMemory
from eliga_gui.runtime.process.worker_handle import WorkerProcess
from eliga_gui.study.study import Study

# The memory of a worker process without any data.
WORKER_MEMORY_BYTES = 350_000_000
# Further workers start on demand.
MAX_WARM_UP_WORKERS = 8
# The delay after a job ends before its cores are reallocated to the running jobs.
CORE_REALLOCATION_DELAY_SECONDS = 0.02


def compute_max_workers(matrix_bytes: int, available_bytes: int, n_running: int) -> int:
    """Return how many workers fit in memory (at least 1), counting `n_running` existing ones.

    A job needs up to `matrix_bytes`: a float32 copy of its rows, and a transformed copy of that.
    """
    usable_bytes = available_bytes + n_running * WORKER_MEMORY_BYTES
    return max(1, usable_bytes // (WORKER_MEMORY_BYTES + matrix_bytes))


def allocate_cores(n_cores: int, n_jobs: int) -> list[int]:
    """Return each job's thread count: an even division of `n_cores`, and at least 1."""
    return [max(1, n_cores // n_jobs + (index < n_cores % n_jobs)) for index in range(n_jobs)]


class ProcessExecutor(Executor):
    """Runs each job in a worker process that maps the data set from shared memory."""

    def __init__(self) -> None:
        self._max_workers = 1
        self._n_cores = 1
        self._is_closed = False
        self._workers: list[WorkerProcess] = []
        self._busy_workers: list[WorkerProcess] = []
        self._shared_memory = SharedDatasetMemory()
        # With one thread, a copy whose caller was cancelled finishes before the next starts.
        self._copy_pool = ThreadPoolExecutor(1, "share-dataset")
        self._dataset_copy: tuple[Dataset, Future[SharedDatasetHandle]] | None = None
        # The SharedDatasetHandle and the Plan that a worker needs before a JobRequest.
        self._study_settings: tuple[object, ...] = ()

    @property
    @override
    def max_workers(self) -> int:
        return self._max_workers

    def set_worker_limit(self, n_workers: int | None) -> None:
        """Limit the workers and the cores in use to `n_workers`; None means all cores."""
        n_available_cores = os.process_cpu_count() or 1
        n_workers = n_workers or n_available_cores
        self._n_cores = min(n_workers, n_available_cores)
        limit = MAX_WORKERS if sys.platform == "win32" else max(MAX_WORKERS, n_available_cores)
        self._max_workers = min(n_workers, limit)

    async def warm_up(self) -> None:
        """Start up to MAX_WARM_UP_WORKERS workers and wait until they have loaded the kernels."""
        futures = [worker.warm_up() for worker in self._resize_pool(MAX_WARM_UP_WORKERS)]
        await asyncio.gather(*map(asyncio.wrap_future, futures))

    @override
    async def prepare_study(self, study: Study) -> None:
        dataset = study.dataset
        self._resize_pool(1)
        if self._dataset_copy is None or self._dataset_copy[0] is not dataset:
            check_memory(dataset.values.nbytes, "Sharing the data with the workers")
            future = self._copy_pool.submit(self._shared_memory.share_dataset, dataset)
            self._dataset_copy = dataset, future
        try:
            handle = await asyncio.shield(asyncio.wrap_future(self._dataset_copy[1]))
        except (OSError, MemoryError) as error:
            self._dataset_copy = None
            raise InputError(
                "There is too little free memory to share the data with the workers. Close other "
                "programs and try again."
            ) from error
        self._study_settings = handle, study.plan
        self._resize_pool(1, dataset.values.nbytes)

    @override
    async def run_job(self, request: JobRequest, on_update: UpdateCallback) -> JobUpdate:
        if self._is_closed:
            raise asyncio.CancelledError
        worker, channel = self._get_idle_worker(), UpdateChannel(on_update)
        worker.on_update = channel.put_update
        self._busy_workers.append(worker)
        self._reallocate_cores()
        for setting in self._study_settings:
            worker.send_if_changed(setting)
        worker.send_command(request)
        if not worker.is_alive:
            channel.put_update(WORKER_LOST_UPDATE)
        try:
            return await channel.wait_for_final_update(worker.stop_job)
        finally:
            if channel.final_update is None:
                worker.terminate_worker()
            worker.on_update = lambda _: None
            self._busy_workers.remove(worker)
            if not self._is_closed:
                loop = asyncio.get_running_loop()
                loop.call_later(CORE_REALLOCATION_DELAY_SECONDS, self._reallocate_cores)

    @override
    def close(self) -> None:
        # With max_workers at 0, the scheduler of a running study starts no further job.
        self._is_closed, self._max_workers = True, 0
        for worker in self._workers:
            worker.kill()
        for worker in self._workers:
            worker.join()
        self._copy_pool.shutdown(cancel_futures=True)
        self._shared_memory.close()

    def _resize_pool(self, min_workers: int, matrix_bytes: int = 0) -> list[WorkerProcess]:
        """Lower `max_workers` to what fits in memory, and return the live workers.

        Workers above that limit are killed. Within it, workers are started up to `min_workers`.
        """
        self._workers = [worker for worker in self._workers if not worker.has_exited]
        live_workers = [worker for worker in self._workers if worker.is_alive]
        memory_limit = compute_max_workers(matrix_bytes, get_available_memory(), len(live_workers))
        self._max_workers = min(self._max_workers, memory_limit)
        for worker in live_workers[self._max_workers :]:
            worker.kill()
        n_missing = min(min_workers, self._max_workers) - len(live_workers)
        return live_workers[: self._max_workers] + [self._start_worker() for _ in range(n_missing)]

    def _get_idle_worker(self) -> WorkerProcess:
        """Return a live worker without a job, starting one if necessary."""
        for worker in self._workers:
            if worker.is_alive and worker not in self._busy_workers:
                return worker
        return self._start_worker()

    def _start_worker(self) -> WorkerProcess:
        worker = WorkerProcess(self._shared_memory.descriptors)
        self._workers.append(worker)
        return worker

    def _reallocate_cores(self) -> None:
        thread_counts = allocate_cores(self._n_cores, len(self._busy_workers))
        for worker, n_threads in zip(self._busy_workers, thread_counts, strict=True):
            worker.send_if_changed(n_threads)
