"""The Executor base class, and the messages between the scheduler and a running job."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from eliga_gui.study.jobs import Job
from eliga_gui.study.results import Checkpoint, JobResult, RunResult
from eliga_gui.study.study import Study

# The time that a job has, after a stop request, to send its checkpoint.
STOP_TIMEOUT_SECONDS = 0.5

# "input": an InputError, which a retry would repeat. "error": any other exception of the job.
# "transient": the worker exited or ran out of memory, so the job itself may be valid.
type FailureKind = Literal["input", "error", "transient"]


@dataclass(frozen=True)
class JobRequest:
    """One attempt at `job`, which resumes from `checkpoint` if there is one."""

    job: Job
    upstream_result: RunResult | None
    checkpoint: Checkpoint | None
    # For a timing probe, the run time after which the job pauses.
    budget_seconds: float | None = None


@dataclass(frozen=True)
class JobFailure:
    """The cause of a failed attempt. `message` is for the user and `traceback` for the log."""

    kind: FailureKind
    message: str
    traceback: str = ""


@dataclass(frozen=True)
class JobUpdate:
    """The status of a job. The final update has its result, its failure or its checkpoint."""

    progress: float = 0.0
    # The run time of the job's completed steps, earlier attempts included.
    elapsed_seconds: float = 0.0
    # Extrapolated from the recent steps; None until there are enough of them.
    remaining_seconds: float | None = None
    # The run time of this attempt, including the current step and excluding compilation.
    active_seconds: float = 0.0
    history_offset: int = 0
    history_rows: list[list[float]] = field(default_factory=list)
    checkpoint: Checkpoint | None = None
    result: JobResult | None = None
    failure: JobFailure | None = None
    is_final: bool = False


WORKER_LOST_UPDATE = JobUpdate(
    failure=JobFailure("transient", "Its worker stopped, perhaps for lack of memory."),
    is_final=True,
)

type UpdateCallback = Callable[[JobUpdate], None]


@dataclass
class JobControl:
    """The settings that another thread can change while a job runs."""

    n_threads: int = 1
    stop_event: threading.Event = field(default_factory=threading.Event)


class Executor(ABC):
    """Runs the jobs of one study at a time on a set of workers."""

    @property
    @abstractmethod
    def max_workers(self) -> int:
        """The number of jobs that can run concurrently."""

    @abstractmethod
    async def prepare_study(self, study: Study) -> None:
        """Make the data set and the plan of `study` the inputs of later calls of `run_job`."""

    @abstractmethod
    async def run_job(self, request: JobRequest, on_update: UpdateCallback) -> JobUpdate:
        """Run `request`, call `on_update` with every update, and return the final update.

        Cancellation stops the job within STOP_TIMEOUT_SECONDS.
        """

    @abstractmethod
    def close(self) -> None:
        """Release the workers. The executor is unusable afterwards."""


class UpdateChannel:
    """Passes the updates of one request from any thread to `on_update` in the event loop."""

    def __init__(self, on_update: UpdateCallback) -> None:
        self._on_update = on_update
        self._loop = asyncio.get_running_loop()
        self._updates = asyncio.Queue[JobUpdate]()
        self.final_update: JobUpdate | None = None

    def put_update(self, update: JobUpdate) -> None:
        """Enqueue `update`, or drop it if the event loop is closed. Thread-safe."""
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._updates.put_nowait, update)

    async def wait_for_final_update(self, request_stop: Callable[[], None]) -> JobUpdate:
        """Dispatch updates until the final one, and return it.

        On cancellation, call `request_stop` and continue for up to STOP_TIMEOUT_SECONDS.
        """
        try:
            return await self._dispatch_updates()
        except asyncio.CancelledError:
            request_stop()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._dispatch_updates(), STOP_TIMEOUT_SECONDS)
            raise

    async def _dispatch_updates(self) -> JobUpdate:
        """Pass the queued updates to `on_update` up to the final one, and return that."""
        while self.final_update is None:
            update = await self._updates.get()
            self.final_update = update if update.is_final else None
            self._on_update(update)
        return self.final_update
