"""The loop that executes one JobRequest in a worker: steps, updates, checkpoints and stopping."""

import threading
import time
import traceback
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from eliga_gui.core.errors import InputError
from eliga_gui.core.jit.compile_lock import is_compiling
from eliga_gui.data.dataset import Dataset
from eliga_gui.runtime.executor import JobControl, JobFailure, JobRequest, JobUpdate, UpdateCallback
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext, JobExecution
from eliga_gui.study.plan import Plan

UPDATE_INTERVAL_SECONDS = 0.1
MIN_CHECKPOINT_INTERVAL_SECONDS = 0.25
# The interval after a checkpoint is at least this multiple of the time that the checkpoint took.
CHECKPOINT_INTERVAL_FACTOR = 100
# A timing probe may take this multiple of its budget to complete its first cycle.
FIRST_CYCLE_BUDGET_FACTOR = 3


class StepTiming(NamedTuple):
    """The progress and the cumulative run time of a job after one step."""

    progress: float
    elapsed_seconds: float


def execute_job(
    dataset: Dataset,
    plan: Plan,
    request: JobRequest,
    control: JobControl,
    send_update: UpdateCallback,
) -> JobUpdate:
    """Run `request`, pass intermediate updates to `send_update`, and return the final update.

    An exception of the job becomes the `failure` of the final update.
    """
    try:
        context = JobContext(
            dataset, plan, request.upstream_result, request.checkpoint, lambda: control.n_threads
        )
        execution = start_job(request.job, context)
        cycle_length = plan.get_options(request.job.configuration).improve_every
        return _JobLoop(execution, request, cycle_length, send_update).run_job(control.stop_event)
    except InputError as error:
        failure = JobFailure("input", str(error))
    except MemoryError:
        failure = JobFailure("transient", "It ran out of memory. Try fewer workers.")
    except Exception as error:
        failure = JobFailure("error", f"{type(error).__name__}: {error}", traceback.format_exc())
    return JobUpdate(failure=failure, is_final=True)


def estimate_remaining_seconds(timings: Sequence[StepTiming], cycle_length: int) -> float | None:
    """Extrapolate the rate of progress over the later half of `timings`; None if there is none.

    The first step is excluded because it contains the initialization. The window is a multiple
    of `cycle_length` steps where possible, because ELIGA's local search runs once per cycle.
    """
    n_steps = len(timings) - 1
    window_length = max(n_steps // 2 // cycle_length * cycle_length, min(n_steps, cycle_length))
    if window_length < 1:
        return None
    start, end = timings[n_steps - window_length], timings[n_steps]
    if end.progress <= start.progress:
        return None
    window_seconds = end.elapsed_seconds - start.elapsed_seconds
    return (1 - end.progress) * window_seconds / (end.progress - start.progress)


class _JobLoop:
    """Steps `execution` in the calling thread while a second thread sends updates."""

    def __init__(
        self,
        execution: JobExecution[Any],
        request: JobRequest,
        cycle_length: int,
        send_update: UpdateCallback,
    ) -> None:
        self._execution = execution
        self._request = request
        self._cycle_length = cycle_length
        self._send_update = send_update
        self._timings: list[StepTiming] = []
        self._n_sent_rows = 0
        self._active_seconds = 0.0
        self._send_lock = threading.Lock()
        self._finished_event = threading.Event()

    def run_job(self, stop_event: threading.Event) -> JobUpdate:
        """Run until the result, `stop_event` or the end of the budget; return the final update."""
        # In a separate thread, a long step does not delay the updates of the preceding steps.
        update_thread = threading.Thread(target=self._send_periodic_updates, daemon=True)
        update_thread.start()
        try:
            self._run_steps(stop_event)
        finally:
            self._finished_event.set()
            update_thread.join()
        return replace(
            self._make_update(),
            checkpoint=self._execution.make_checkpoint(),
            result=self._execution.result,
            is_final=True,
        )

    def _run_steps(self, stop_event: threading.Event) -> None:
        """Step the job until it finishes, `stop_event` is set or its budget is spent."""
        execution = self._execution
        next_checkpoint_time = time.monotonic() + MIN_CHECKPOINT_INTERVAL_SECONDS
        while execution.result is None and not stop_event.is_set() and not self._is_over_budget():
            if time.monotonic() >= next_checkpoint_time:
                next_checkpoint_time = self._send_checkpoint()
            execution.step()
            self._timings.append(StepTiming(execution.progress, execution.seconds))

    def _send_checkpoint(self) -> float:
        """Send an update with a checkpoint, and return the monotonic time of the next one."""
        start_time = time.monotonic()
        with self._send_lock:
            update = replace(self._make_update(), checkpoint=self._execution.make_checkpoint())
            self._send_update(update)
        end_time = time.monotonic()
        interval_seconds = CHECKPOINT_INTERVAL_FACTOR * (end_time - start_time)
        return end_time + max(MIN_CHECKPOINT_INTERVAL_SECONDS, interval_seconds)

    def _is_over_budget(self) -> bool:
        """Return whether the steps after the first have used up the request's `budget_seconds`."""
        budget_seconds, n_steps = self._request.budget_seconds, len(self._timings) - 1
        if budget_seconds is None or n_steps < 1:
            return False
        if n_steps < self._cycle_length:
            budget_seconds *= FIRST_CYCLE_BUDGET_FACTOR
        timed_seconds = self._timings[-1].elapsed_seconds - self._timings[0].elapsed_seconds
        return timed_seconds >= budget_seconds

    def _send_periodic_updates(self) -> None:
        """Send an update at each interval with a new step; for a probe, at every interval."""
        is_probe = self._request.budget_seconds is not None
        n_reported_steps = 0
        while not self._finished_event.wait(UPDATE_INTERVAL_SECONDS):
            if not is_compiling():
                self._active_seconds += UPDATE_INTERVAL_SECONDS
            if is_probe or n_reported_steps < len(self._timings):
                n_reported_steps = len(self._timings)
                with self._send_lock:
                    self._send_update(self._make_update())

    def _make_update(self) -> JobUpdate:
        """Return the current status with the unsent history rows, and mark those rows as sent."""
        execution, offset = self._execution, self._n_sent_rows
        rows = execution.history[offset:] if self._request.job.streams_history else []
        self._n_sent_rows += len(rows)
        return JobUpdate(
            progress=execution.progress,
            elapsed_seconds=execution.seconds,
            remaining_seconds=estimate_remaining_seconds(self._timings, self._cycle_length),
            active_seconds=self._active_seconds,
            history_offset=offset,
            history_rows=rows,
        )
