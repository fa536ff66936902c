"""The functions that run on a Dask worker. They buffer a job's updates until the client polls.

The job runs in a subprocess, as it does locally, because a thread cannot be interrupted during
a fit.
"""

import pickle
import queue
import threading
import weakref
from dataclasses import dataclass, field

from distributed import get_worker

from eliga_gui.data.dataset import Dataset
from eliga_gui.runtime.executor import WORKER_LOST_UPDATE, JobUpdate
from eliga_gui.runtime.process.shared_memory import SharedDatasetMemory
from eliga_gui.runtime.process.worker_handle import WorkerProcess

CANCELLATION_POLL_INTERVAL_SECONDS = 0.1


class _WorkerPool:
    """The worker processes that share `dataset`. They are killed when Dask releases it."""

    def __init__(self, dataset: Dataset) -> None:
        self._shared_memory = SharedDatasetMemory()
        self._dataset_handle = self._shared_memory.share_dataset(dataset)
        self._idle_workers: list[WorkerProcess] = []
        weakref.finalize(dataset, self._close, id(dataset))

    def acquire_worker(self) -> WorkerProcess:
        """Remove and return an idle worker, or start a new one."""
        self._idle_workers = [worker for worker in self._idle_workers if worker.is_alive]
        worker = (
            self._idle_workers.pop()
            if self._idle_workers
            else WorkerProcess(self._shared_memory.descriptors)
        )
        worker.send_if_changed(self._dataset_handle)
        return worker

    def release_worker(self, worker: WorkerProcess) -> None:
        """Make `worker` available for another job."""
        self._idle_workers.append(worker)

    def _close(self, dataset_id: int) -> None:
        del _pools_by_dataset_id[dataset_id]
        for worker in self._idle_workers:
            worker.kill()
        self._shared_memory.close()


@dataclass
class _UpdateBuffer:
    """The intermediate updates from `worker` that the client has not fetched yet."""

    worker: WorkerProcess
    updates: queue.SimpleQueue[JobUpdate] = field(default_factory=queue.SimpleQueue)

    def drain_updates(self) -> list[JobUpdate]:
        return [self.updates.get() for _ in range(self.updates.qsize())]


_pools_by_dataset_id: dict[int, _WorkerPool] = {}
_pools_lock = threading.Lock()
_buffers_by_task_key: dict[str, _UpdateBuffer] = {}
_buffers_lock = threading.Lock()


def run_job(task_key: str, dataset: Dataset, pickled_commands: bytes) -> bytes:
    """Run `pickled_commands` (thread count, Plan, JobRequest) as the Dask task `task_key`.

    Returns the pickled list of the updates that `poll_job` has not fetched, the final one last.
    """
    with _pools_lock:
        if id(dataset) not in _pools_by_dataset_id:
            _pools_by_dataset_id[id(dataset)] = _WorkerPool(dataset)
        pool = _pools_by_dataset_id[id(dataset)]
        worker = pool.acquire_worker()
    buffer, dask_tasks = _UpdateBuffer(worker), get_worker().state.tasks
    final_updates: list[JobUpdate] = []
    finished_event = threading.Event()

    def on_update(update: JobUpdate) -> None:
        if update.is_final:
            final_updates.append(update)
            finished_event.set()
        else:
            buffer.updates.put(update)

    worker.on_update = on_update
    for command in pickle.loads(pickled_commands):
        worker.send_command(command)
    _buffers_by_task_key[task_key] = buffer
    while not finished_event.wait(CANCELLATION_POLL_INTERVAL_SECONDS) and worker.is_alive:
        # The client has released the task or has exited.
        if task_key not in dask_tasks or dask_tasks[task_key].state == "cancelled":
            worker.kill()
    worker.on_update = lambda _: None
    with _buffers_lock:
        updates = _buffers_by_task_key.pop(task_key).drain_updates()
    with _pools_lock:
        pool.release_worker(worker)
    updates.append(final_updates[0] if final_updates else WORKER_LOST_UPDATE)
    return pickle.dumps(updates, protocol=5)


def poll_job(task_key: str, n_threads: int, should_stop: bool) -> bytes:
    """Apply `n_threads` and `should_stop` to the job `task_key`; return its pickled new updates."""
    updates = []
    with _buffers_lock:
        if buffer := _buffers_by_task_key.get(task_key):
            updates = buffer.drain_updates()
            buffer.worker.send_command(n_threads)
            if should_stop:
                buffer.worker.stop_job()
    return pickle.dumps(updates, protocol=5)
