"""Helpers for the tests of the runtime and of project files."""

import asyncio
import json
import time
from contextlib import suppress

import psutil

from eliga_gui.runtime.events import HistoryUpdated
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.runtime.process.worker_handle import get_worker_command
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_study

ONE_WORKER = RuntimeOptions(workers=1)
TWO_WORKERS = RuntimeOptions(workers=2)
SMALL_POPULATION_OPTIONS = {
    "population": 20,
    "sub_population": 10,
    "sub_generations": 5,
    "subpopulations": 3,
}
STUDY_TIMEOUT_SECONDS = 180


def make_small_study(**options):
    """Return an unstarted study of two short runs; `options` override the defaults."""
    defaults = {"runs": 2, "generations": 12} | SMALL_POPULATION_OPTIONS
    return make_study(preset="paper-2017", **defaults | options)


def make_long_study(generations=600, **options):
    """Return a study whose jobs run long enough to be interrupted."""
    return make_small_study(**{"runs": 1, "generations": generations} | options)


def make_blocking_study():
    """Return a study whose first step spends minutes in compiled code."""
    dataset = to_dataset(*make_planted_data(n_samples=1500, n_features=60, shift=0))
    options = {"methods": ("ga",), "classifier": "rbf-svm", "population": 5000, "start_share": 0.3}
    return make_study(dataset, preset="paper-2017", runs=1, **options)


def write_planted_csv(path):
    """Write the default planted data to `path` and return `path`."""
    values, labels = make_planted_data()
    lines = [",".join([*(f"f{index}" for index in range(values.shape[1])), "class"])]
    for row, label in zip(values, labels, strict=True):
        lines.append(",".join([*map(str, row), f"c{label}"]))
    path.write_text("\n".join(lines))
    return path


def make_run_arguments(data_path, **options):
    """Return the arguments of `eliga` that run a small study on `data_path`."""
    options = SMALL_POPULATION_OPTIONS | options
    settings = [f"--set={name}={value}" for name, value in options.items()]
    return ["run", str(data_path), "--preset", "paper-2017", *settings]


def dump_record(record, exclude=None):
    """Return `record`, without the fields in `exclude`, as plain values that support ==."""
    arrays = {}
    text = record.model_dump_json(context=arrays, exclude=exclude)
    array_dumps = [(array.dtype.str, array.shape, array.tobytes()) for array in arrays.values()]
    return json.loads(text), array_dumps


def dump_results(study):
    """Return the dump of each result of `study` without its timings, by job key."""
    timing_fields = {"seconds", "converged_seconds"}
    return {key: dump_record(result, timing_fields) for key, result in study.results.items()}


def run_and_collect_events(runner, study, options, on_event=lambda event, task: None):
    """Run `study` and return its events. `on_event(event, task)` may cancel the task."""
    events = []

    async def run_study():
        def record_event(event):
            events.append(event)
            on_event(event, task)

        task = asyncio.create_task(runner.run_study(study, options, record_event))
        with suppress(asyncio.CancelledError):
            await asyncio.wait_for(task, STUDY_TIMEOUT_SECONDS)

    asyncio.run(run_study())
    return events


def call_on_first_generation(action):
    """Return an `on_event` callback that calls `action(task)` at the first HistoryUpdated."""
    was_called = False

    def on_event(event, task):
        nonlocal was_called
        if isinstance(event, HistoryUpdated) and not was_called:
            was_called = True
            action(task)

    return on_event


def is_running(process):
    """Return whether the psutil `process` exists and is not a zombie."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def find_worker_processes(pid=None):
    """Return the worker processes among the descendants of `pid` (default: this process).

    Workers are plain subprocesses, which `multiprocessing.active_children` does not list.
    """
    worker_program = get_worker_command()[-1]
    workers = []
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                if worker_program in child.cmdline():
                    workers.append(child)
    return workers


def wait_until(condition, timeout_seconds=120):
    """Poll `condition()` and return its first truthy value; fail after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} was still false after {timeout_seconds} s"
        time.sleep(0.02)
    return value
