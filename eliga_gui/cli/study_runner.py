"""Running a study from the CLI, with progress output, autosave and signal handling."""

import asyncio
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from eliga_gui.cli.progress import ProgressLine
from eliga_gui.core.atomic_write import MAX_AUTOSAVE_BYTES_PER_SECOND
from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.runtime.runner import StudyRunner
from eliga_gui.study.study import Study

MIN_SAVE_INTERVAL_SECONDS = 1.0
# Each save rewrites the whole file, so saving is limited to this fraction of the elapsed time.
MAX_SAVE_TIME_FRACTION = 0.03


def run_study(
    study: Study, options: RuntimeOptions, save_project: Callable[[], None] | None = None
) -> InputError | None:
    """Run the pending jobs of `study`, and return the error of the last save if that failed.

    `save_project` is called before and after the run, and periodically from a worker thread.
    SIGINT, SIGTERM and SIGHUP raise `KeyboardInterrupt` after the latest checkpoints are saved.
    If they cannot be saved, the error is returned, so that the caller still outputs the results.
    """
    progress, save_error, is_interrupted = ProgressLine(), None, False
    if save_project:
        save_project()
    with closing(asyncio.new_event_loop()) as loop:
        task = loop.create_task(_run_jobs(study, options, progress, save_project))
        with _handle_interrupts(lambda: loop.call_soon_threadsafe(_cancel_once, task)):
            try:
                loop.run_until_complete(task)
            except asyncio.CancelledError:
                is_interrupted = True
            finally:
                loop.run_until_complete(loop.shutdown_default_executor())
                progress.clear_line()
                if save_project:
                    save_error = _save_final_state(study, save_project, progress)
    if not is_interrupted:
        _report_failures(study, progress)
    elif save_error is None:
        raise KeyboardInterrupt
    return save_error


@contextmanager
def raise_afterwards(error: InputError | None) -> Iterator[None]:
    """Raise `error`, if any, after the block, joined with any `InputError` of the block."""
    try:
        yield
    except InputError as block_error:
        if error is None:
            raise
        raise InputError(f"{error} {block_error}") from block_error
    if error is not None:
        raise error


async def _run_jobs(
    study: Study,
    options: RuntimeOptions,
    progress: ProgressLine,
    save_project: Callable[[], None] | None,
) -> None:
    """Print a time estimate and run `study`, with a concurrent autosave task."""
    autosave_task = save_project and asyncio.create_task(
        _save_periodically(study, save_project, progress)
    )
    try:
        with closing(StudyRunner()) as runner:
            # With one configuration, the run itself gives an estimate as early as a timing probe.
            if len(study.plan.configurations) > 1:
                progress.print_estimate(await runner.estimate_seconds(study, options))
            await runner.run_study(study, options, progress.handle_event)
    finally:
        if autosave_task:
            autosave_task.cancel()
            with suppress(asyncio.CancelledError):
                await autosave_task


async def _save_periodically(
    study: Study, save_project: Callable[[], None], progress: ProgressLine
) -> None:
    """Save whenever `study` has changed, until cancelled. Repeated errors are printed once."""
    interval, saved_revision = _compute_min_save_interval(study), _get_revision(study)
    last_error_message = None
    while True:
        await asyncio.sleep(interval)
        if (revision := _get_revision(study)) == saved_revision:
            continue
        start_time = time.monotonic()
        try:
            await asyncio.to_thread(save_project)
            saved_revision, last_error_message = revision, None
        except InputError as error:
            if str(error) != last_error_message:
                progress.print_message(
                    f"Warning: {error} The search goes on, and saving is tried again."
                )
            last_error_message = str(error)
        save_seconds = time.monotonic() - start_time
        interval = max(_compute_min_save_interval(study), save_seconds / MAX_SAVE_TIME_FRACTION)


def _get_revision(study: Study) -> object:
    """Return a value that changes when `study` gets a new result or checkpoint."""
    return len(study.results), [checkpoint.seconds for checkpoint in study.checkpoints.values()]


def _compute_min_save_interval(study: Study) -> float:
    """Return the seconds between saves that keep within `MAX_AUTOSAVE_BYTES_PER_SECOND`."""
    n_bytes = study.dataset.values.nbytes + sum(
        array.nbytes
        for checkpoint in study.checkpoints.values()
        for array in checkpoint.fitness_cache.values()
    )
    return max(MIN_SAVE_INTERVAL_SECONDS, n_bytes / MAX_AUTOSAVE_BYTES_PER_SECOND)


def _save_final_state(
    study: Study, save_project: Callable[[], None], progress: ProgressLine
) -> InputError | None:
    """Call `save_project`, and return its error if it fails."""
    try:
        save_project()
    except InputError as error:
        return error
    if study.get_pending_jobs():
        progress.print_message("The work so far is saved; `eliga resume` continues it.")
    return None


def _cancel_once(task: asyncio.Task[None]) -> None:
    """Cancel `task` at most once, so that a second signal cannot abort checkpoint collection."""
    if not task.cancelling():
        task.cancel()


@contextmanager
def _handle_interrupts(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` on SIGINT, SIGTERM and SIGHUP. Does nothing outside the main thread."""
    signals = [signal.SIGINT, signal.SIGTERM]
    # Under nohup, SIGHUP must remain ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    if threading.current_thread() is not threading.main_thread():
        signals = []
    previous_handlers = {signum: signal.signal(signum, lambda *_: callback()) for signum in signals}
    try:
        yield
    finally:
        for signum, handler in previous_handlers.items():
            signal.signal(signum, handler)


def _report_failures(study: Study, progress: ProgressLine) -> None:
    """Print the failed jobs by error message. Raise `InputError` if no job has a result."""
    if not study.failures:
        return
    job_names_by_error = defaultdict[str, list[str]](list)
    for job in study.get_pending_jobs():
        job_names_by_error[study.failures[job.key]].append(study.describe_job(job))
    if not study.results:
        raise InputError(f"No search could finish. {next(iter(job_names_by_error))}")
    for error_message, job_names in job_names_by_error.items():
        progress.print_message(f"Failed: {format_quoted_list(job_names)}. {error_message}")
