"""The client of a Dask scheduler. Jobs are pinned to workers, so each receives the data once."""

import asyncio
import logging
import pickle
import threading
import time
import uuid
from collections import Counter
from collections.abc import Coroutine
from typing import Any

from distributed import Client, Future

from eliga_gui.core.errors import InputError
from eliga_gui.core.version import VERSION
from eliga_gui.runtime.dask import remote_job
from eliga_gui.runtime.executor import WORKER_LOST_UPDATE, JobRequest, JobUpdate, UpdateCallback
from eliga_gui.study.study import Study

CONNECT_TIMEOUT_SECONDS = 10
# How long the cluster may have no workers, for example during a restart.
NO_WORKERS_TIMEOUT_SECONDS = 20
POLL_INTERVAL_SECONDS = 0.15
WORKER_REFRESH_INTERVAL_SECONDS = 1.0

_logger = logging.getLogger(__name__)
# Dask's handlers would print tracebacks of errors that this module reports as an InputError.
# Propagate those records to the application's log instead.
for _name in ("distributed", "distributed.client", "tornado", "tornado.application"):
    logging.getLogger(_name).handlers = [logging.NullHandler()]
    logging.getLogger(_name).propagate = True


def _discard_future(future: asyncio.Future[Any]) -> None:
    """Cancel `future` and retrieve its exception, which asyncio would otherwise log."""
    future.cancel()
    future.add_done_callback(lambda _: future.cancelled() or future.exception())


class DaskConnection:
    """Runs jobs through the scheduler at `address`. A `worker` is a Dask worker's address."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._study: Study | None = None
        self.threads_by_worker: dict[str, int] = {}
        self._job_counts = Counter[str]()
        # By worker, the task that sends it the current data set.
        self._scatter_tasks: dict[str, asyncio.Task[Future[Any]]] = {}
        # The monotonic time of the last update of `threads_by_worker`; 0 forces the next one.
        self._last_refresh_time = 0.0

    async def prepare_study(self, study: Study) -> None:
        """Connect if necessary, and make `study` the input of later calls of `run_job`."""
        if self._client is None or self._client.status != "running":
            await self.close()
            self._client = await self._connect_client()
        if self._study is None or self._study.dataset is not study.dataset:
            self._scatter_tasks.clear()
        self._study, self._last_refresh_time = study, 0.0
        await self._refresh_workers()

    async def close(self) -> None:
        """Close the client, which releases the data set on the cluster."""
        client, self._client = self._client, None
        self._scatter_tasks.clear()
        if client is not None:
            await client.close()

    async def run_job(
        self, request: JobRequest, on_update: UpdateCallback, stop_event: threading.Event
    ) -> None:
        """Run `request` on the least loaded worker. `on_update` always receives a final update.

        Raises InputError if the cluster can run no further job.
        """
        final_update, worker = WORKER_LOST_UPDATE, None
        try:
            await self._refresh_workers()
            worker = min(self.threads_by_worker, key=self._compute_load)
            self._job_counts[worker] += 1
            final_update = await self._await_while_connected(
                worker, self._run_on_worker(worker, request, on_update, stop_event)
            )
        except InputError:
            self._scatter_tasks.pop(worker or "", None)
            raise
        except Exception:
            # Dask raises many exception types for a lost worker.
            _logger.info("Lost worker %s", worker, exc_info=True)
            self._last_refresh_time = 0.0
            if scatter_task := self._scatter_tasks.pop(worker or "", None):
                _discard_future(scatter_task)
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
        finally:
            if worker is not None:
                self._job_counts[worker] -= 1
            on_update(final_update)

    async def _connect_client(self) -> Any:
        """Return a connected Client, or raise InputError after CONNECT_TIMEOUT_SECONDS."""
        try:
            client = Client(
                self._address,
                timeout=CONNECT_TIMEOUT_SECONDS,
                asynchronous=True,
                set_as_default=False,
            )
        except (ValueError, TypeError, OSError) as error:
            raise self._make_connection_error() from error
        try:
            return await asyncio.wait_for(client, CONNECT_TIMEOUT_SECONDS)
        except (ValueError, OSError) as error:
            raise self._make_connection_error() from error
        finally:
            if client.status != "running":
                await client.close()

    def _compute_load(self, worker: str) -> float:
        return self._job_counts[worker] / self.threads_by_worker[worker]

    def _compute_threads_per_job(self, worker: str) -> int:
        return max(self.threads_by_worker[worker] // self._job_counts[worker], 1)

    def _make_connection_error(self) -> InputError:
        return InputError(
            f"No Dask scheduler answers at {self._address}. Check that it is running, and that "
            "the address has the form tcp://host:8786.",
            "scheduler",
        )

    async def _refresh_workers(self) -> None:
        """Update `threads_by_worker` if it is stale, and wait until it is not empty."""
        start_time = time.monotonic()
        while (
            not self.threads_by_worker
            or time.monotonic() - self._last_refresh_time > WORKER_REFRESH_INTERVAL_SECONDS
        ):
            if self._client.status != "running":
                raise self._make_connection_error()
            try:
                self.threads_by_worker = await asyncio.wait_for(
                    self._client.nthreads(), CONNECT_TIMEOUT_SECONDS
                )
            except OSError as error:
                raise self._make_connection_error() from error
            self._last_refresh_time = time.monotonic()
            if self.threads_by_worker:
                return
            if self._last_refresh_time - start_time > NO_WORKERS_TIMEOUT_SECONDS:
                raise InputError(f"The cluster at {self._address} has no workers.", "scheduler")
            await asyncio.sleep(POLL_INTERVAL_SECONDS)

    async def _await_while_connected(
        self, worker: str, coroutine: Coroutine[Any, Any, JobUpdate]
    ) -> JobUpdate:
        """Await `coroutine`; raise ConnectionError once `worker` is absent from the worker list.

        Dask itself retries calls to a dead worker for a long time.
        """
        task = asyncio.create_task(coroutine)
        try:
            while not (await asyncio.wait([task], timeout=WORKER_REFRESH_INTERVAL_SECONDS))[0]:
                await self._refresh_workers()
                if worker not in self.threads_by_worker:
                    raise ConnectionError(f"Worker {worker} has left the cluster.")
            if task.cancelled():
                raise ConnectionError(f"The job on worker {worker} was cancelled.")
            return task.result()
        finally:
            _discard_future(task)

    async def _check_worker_version(self, worker: str) -> None:
        """Raise InputError unless `worker` has this version of ELIGA."""

        # A nested function is pickled by value, so it also runs where ELIGA is not installed.
        def get_installed_version() -> str | None:
            try:
                from eliga_gui.core import version
            except ImportError:
                return None
            return version.VERSION

        versions = await self._client.run(get_installed_version, workers=[worker])
        if versions[worker] != VERSION:
            raise InputError(
                f"The worker at {worker} needs ELIGA {VERSION} installed.", "scheduler"
            )

    async def _scatter_dataset(self, worker: str, study: Study) -> Future[Any]:
        """Send the data set of `study` to `worker`, and return its Dask future."""
        await self._check_worker_version(worker)
        # hash=False gives each worker its own key; Dask drops replicas of one key between jobs.
        (dataset_future,) = await self._client.scatter(
            [study.dataset],
            workers=[worker],
            hash=False,
            direct=False,
            timeout=CONNECT_TIMEOUT_SECONDS,
        )
        return dataset_future  # type: ignore[no-any-return]

    async def _run_on_worker(
        self,
        worker: str,
        request: JobRequest,
        on_update: UpdateCallback,
        stop_event: threading.Event,
    ) -> JobUpdate:
        """Pass the intermediate updates of `request` to `on_update`; return the final update."""
        assert self._study is not None
        study, client, task_key = self._study, self._client, f"eliga-{uuid.uuid4().hex}"
        if worker not in self._scatter_tasks:
            self._scatter_tasks[worker] = asyncio.create_task(self._scatter_dataset(worker, study))
        dataset_future = await asyncio.shield(self._scatter_tasks[worker])
        # Dask would traverse every field of an unpickled argument in search of futures.
        commands = self._compute_threads_per_job(worker), study.plan, request
        pickled_commands = pickle.dumps(commands, protocol=5)
        dask_future = client.submit(
            remote_job.run_job,
            task_key,
            dataset_future,
            pickled_commands,
            key=task_key,
            workers=[worker],
        )
        job_future = asyncio.ensure_future(dask_future)
        poll_task = asyncio.create_task(
            self._poll_updates(worker, task_key, job_future, on_update, stop_event)
        )
        try:
            await asyncio.wait([job_future, poll_task], return_when=asyncio.FIRST_COMPLETED)
            if not job_future.done():
                await poll_task
            updates: list[JobUpdate] = pickle.loads(await job_future)
            # A poll that is still in flight has earlier updates, which must be delivered first.
            await asyncio.wait([poll_task], timeout=CONNECT_TIMEOUT_SECONDS)
            for update in updates[:-1]:
                on_update(update)
            return updates[-1]
        finally:
            _discard_future(job_future)
            _discard_future(poll_task)
            dask_future.release()

    async def _poll_updates(
        self,
        worker: str,
        task_key: str,
        job_future: asyncio.Future[bytes],
        on_update: UpdateCallback,
        stop_event: threading.Event,
    ) -> None:
        """Until `job_future` is done, fetch updates and forward the thread count and any stop."""
        while not (await asyncio.wait([job_future], timeout=POLL_INTERVAL_SECONDS))[0]:
            n_threads = self._compute_threads_per_job(worker)
            replies = await self._client.run(
                remote_job.poll_job, task_key, n_threads, stop_event.is_set(), workers=[worker]
            )
            for update in pickle.loads(replies[worker]):
                on_update(update)
