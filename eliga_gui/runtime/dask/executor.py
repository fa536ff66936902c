"""The Executor that runs jobs on a Dask cluster.

The client has its own thread and event loop, so that neither importing Dask nor sending the data
blocks the caller's event loop.
"""

import asyncio
import importlib.util
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, override

from eliga_gui.core.errors import InputError
from eliga_gui.runtime.executor import (
    Executor,
    JobRequest,
    JobUpdate,
    UpdateCallback,
    UpdateChannel,
)
from eliga_gui.study.study import Study
lazy from eliga_gui.runtime.dask.connection import DaskConnection

CLOSE_TIMEOUT_SECONDS = 1


class DaskExecutor(Executor):
    """Runs one job per Dask worker thread of the cluster whose scheduler is at `address`."""

    def __init__(self, address: str) -> None:
        if importlib.util.find_spec("distributed") is None:
            raise InputError(
                "Running on a cluster needs Dask, which this copy of ELIGA does not have. Install "
                "ELIGA with its extra named cluster, or leave the scheduler out.",
                "scheduler",
            )
        self.address = address
        self._connection: DaskConnection | None = None
        self._is_closed = False
        self._client_loop = asyncio.SelectorEventLoop()
        self._client_thread = threading.Thread(target=self._run_client_loop, daemon=True)
        self._client_thread.start()

    @property
    @override
    def max_workers(self) -> int:
        return max(sum(self._connection.threads_by_worker.values()) if self._connection else 0, 1)

    @override
    async def prepare_study(self, study: Study) -> None:
        async def prepare_connection() -> None:
            self._connection = self._connection or DaskConnection(self.address)
            await self._connection.prepare_study(study)

        await self._run_in_client_loop(prepare_connection())

    @override
    async def run_job(self, request: JobRequest, on_update: UpdateCallback) -> JobUpdate:
        if self._is_closed or self._connection is None:
            raise asyncio.CancelledError
        channel, stop_event = UpdateChannel(on_update), threading.Event()
        job_future = self._run_in_client_loop(
            self._connection.run_job(request, channel.put_update, stop_event)
        )
        try:
            final_update = await channel.wait_for_final_update(stop_event.set)
            # Raises InputError if the cluster can run no further job.
            await job_future
            return final_update
        finally:
            job_future.cancel()

    @override
    def close(self) -> None:
        async def close_connection() -> None:
            with suppress(TimeoutError, OSError):
                if self._connection is not None:
                    await asyncio.wait_for(self._connection.close(), CLOSE_TIMEOUT_SECONDS)
            self._client_loop.stop()

        self._is_closed = True
        asyncio.run_coroutine_threadsafe(close_connection(), self._client_loop)
        self._client_thread.join(2 * CLOSE_TIMEOUT_SECONDS)

    def _run_client_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._client_loop) as runner:
            runner.get_loop().run_forever()

    def _run_in_client_loop[T](self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, self._client_loop))
