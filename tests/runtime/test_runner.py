"""Running studies in local worker processes."""

import asyncio
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from eliga_gui.runtime.events import HistoryUpdated, JobFailed, JobFinished, StudyProgress
from eliga_gui.runtime.process.worker_handle import get_worker_command
from eliga_gui.runtime.runner import StudyRunner
from eliga_gui.study.jobs import AnalysisJob
from tests.planted import make_planted_data, to_dataset
from tests.runtime.support import (
    ONE_WORKER,
    TWO_WORKERS,
    call_on_first_generation,
    dump_results,
    find_worker_processes,
    is_running,
    make_blocking_study,
    make_long_study,
    make_small_study,
    run_and_collect_events,
    wait_until,
)
from tests.studies import make_study, run_pending_jobs

BLOCKING_PROGRAM = """
from eliga_gui.runtime.runner import StudyRunner
from tests.runtime.support import ONE_WORKER, make_blocking_study, run_and_collect_events

run_and_collect_events(StudyRunner(), make_blocking_study(), ONE_WORKER)
"""


@pytest.fixture(scope="module")
def runner():
    with closing(StudyRunner()) as runner:
        yield runner


@pytest.fixture(scope="module")
def uninterrupted_results():
    return dump_results(run_pending_jobs(make_long_study()))


@pytest.mark.parametrize("options", [ONE_WORKER, TWO_WORKERS], ids=["one", "two"])
def test_worker_results_equal_in_process_results(runner, options):
    def iter_studies():
        yield make_small_study(methods=("eliga-cr", "fisher"), permutations=1)
        yield make_study(to_dataset(*make_planted_data(n_classes=3, seed=1)), runs=2)

    for study, reference_study in zip(iter_studies(), iter_studies(), strict=True):
        run_and_collect_events(runner, study, options)
        assert dump_results(study) == dump_results(run_pending_jobs(reference_study))


def test_events_cover_every_job_and_history_row(runner):
    study = make_small_study()
    events = run_and_collect_events(runner, study, TWO_WORKERS)
    assert {event.job for event in events if isinstance(event, JobFinished)} == set(
        study.iter_jobs()
    )
    for job in study.iter_jobs():
        rows = []
        for event in events:
            if isinstance(event, HistoryUpdated) and event.job == job:
                assert event.history_offset == len(rows)
                rows += event.history_rows
        assert rows == (result.history.tolist() if (result := study.get_run_result(job)) else [])
    assert events[-1] == StudyProgress(1.0, 0.0, 4, 4)


def test_resumed_results_equal_uninterrupted_results(runner, uninterrupted_results):
    study = make_long_study()
    events = run_and_collect_events(
        runner, study, TWO_WORKERS, call_on_first_generation(lambda task: task.cancel())
    )
    paused_job = next(event.job for event in events if isinstance(event, HistoryUpdated))
    assert 0 < study.checkpoints[paused_job.key].state.generation < 600
    assert paused_job.key not in study.results
    run_and_collect_events(runner, study, ONE_WORKER)
    assert dump_results(study) == uninterrupted_results
    assert not study.checkpoints


def test_killed_workers_are_replaced(runner, uninterrupted_results):
    study, killed_workers = make_long_study(), []

    def kill_workers(_):
        killed_workers.extend(find_worker_processes())
        for worker in killed_workers:
            worker.kill()

    run_and_collect_events(runner, study, TWO_WORKERS, call_on_first_generation(kill_workers))
    assert killed_workers
    assert dump_results(study) == uninterrupted_results
    assert not study.failures


def test_timing_probe_keeps_results_and_checkpoints(runner):
    long_study = make_long_study(100_000, methods=("ga", "eliga-pr"))
    seconds = asyncio.run(runner.estimate_seconds(long_study, TWO_WORKERS))
    assert {key[0] for key in long_study.checkpoints} == {"0", "1"}
    assert seconds > 3 * max(checkpoint.seconds for checkpoint in long_study.checkpoints.values())
    study = make_small_study(runs=6)
    asyncio.run(runner.estimate_seconds(study, TWO_WORKERS))
    assert study.results and study.get_pending_jobs()
    run_and_collect_events(runner, study, TWO_WORKERS)
    assert dump_results(study) == dump_results(run_pending_jobs(make_small_study(runs=6)))


def test_failing_configuration_is_reported_and_others_finish(runner):
    study = make_small_study(methods=("ga", "eliga-pr"))
    valid_plan = study.plan
    invalid_configuration = valid_plan.configurations[0].model_copy(
        update={"overrides": {"population": "many"}}
    )
    study.plan = valid_plan.model_copy(
        update={"configurations": (invalid_configuration, valid_plan.configurations[1])}
    )
    events = run_and_collect_events(runner, study, TWO_WORKERS)
    failure_messages = {
        event.job.key: event.message for event in events if isinstance(event, JobFailed)
    }
    assert failure_messages == study.failures
    assert set(failure_messages) == {job.key for job in study.iter_jobs() if job.configuration == 0}
    assert "depends on" in failure_messages[AnalysisJob(0).key]
    assert set(study.results) == {job.key for job in study.iter_jobs() if job.configuration == 1}
    study.plan = valid_plan
    run_and_collect_events(runner, study, TWO_WORKERS)
    assert not study.failures and not study.get_pending_jobs()


def test_workers_persist_between_studies_until_close(runner):
    runner.close()
    assert not find_worker_processes()
    run_and_collect_events(runner, make_small_study(), ONE_WORKER)
    (worker,) = find_worker_processes()
    run_and_collect_events(runner, make_small_study(), ONE_WORKER)
    assert find_worker_processes() == [worker]
    runner.close()
    assert not find_worker_processes()


def test_study_can_start_during_warm_up(runner):
    async def run_during_warm_up():
        warm_up_task = asyncio.create_task(runner.warm_up(TWO_WORKERS))
        await asyncio.sleep(0)
        await runner.run_study(study, TWO_WORKERS, lambda _: None)
        await warm_up_task

    study = make_small_study()
    asyncio.run(run_during_warm_up())
    assert not study.get_pending_jobs()


def test_cancellation_interrupts_fit(runner):
    async def cancel_during_fit():
        task = asyncio.create_task(runner.run_study(study, ONE_WORKER, lambda _: None))
        await asyncio.sleep(1)
        busy_workers = find_worker_processes()
        task.cancel()
        await asyncio.wait([task], timeout=20)
        assert task.cancelled()
        return busy_workers

    study = make_blocking_study()
    busy_workers = asyncio.run(cancel_during_fit())
    assert busy_workers
    wait_until(lambda: not any(map(is_running, busy_workers)), timeout_seconds=60)
    assert not study.results and not study.failures


@pytest.mark.skipif(sys.platform != "linux", reason="reads the processes' memory maps")
def test_workers_share_matrix_import_no_qt_and_leak_no_descriptor(runner):
    runner.close()
    initial_fd_count = psutil.Process().num_fds()
    values, labels = make_planted_data(n_features=5000)
    study = make_small_study(dataset=to_dataset(np.asfortranarray(values), labels), generations=1)
    run_and_collect_events(runner, study, TWO_WORKERS)
    workers = find_worker_processes()
    memory_maps = [Path(f"/proc/{worker.pid}/maps").read_text() for worker in workers]
    shared_mappings = [
        line.split() for text in memory_maps for line in text.splitlines() if "memfd:eliga" in line
    ]
    # Field 1 is the permissions and field 4 the inode.
    assert [(fields[1], fields[4]) for fields in shared_mappings] == [
        ("r--s", shared_mappings[0][4])
    ] * 2
    assert not any("PySide6" in text for text in memory_maps)
    assert all(worker.environ()["OPENBLAS_NUM_THREADS"] == "1" for worker in workers)
    runner.close()
    assert not any(worker.is_running() for worker in workers)
    assert psutil.Process().num_fds() <= initial_fd_count


@pytest.mark.skipif(sys.platform != "linux", reason="on other platforms it exits after its imports")
def test_worker_of_exited_parent_exits_before_importing_numba():
    read_fd, write_fd = os.pipe()
    os.close(write_fd)
    with os.fdopen(read_fd) as closed_pipe:
        environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        process = subprocess.run(
            get_worker_command(),
            stdin=closed_pipe,
            env=environment,
            capture_output=True,
            check=True,
        )
    assert b"eliga_gui.runtime.process.worker" in process.stderr and b"numba" not in process.stderr


def test_worker_exits_when_parent_is_killed_during_fit():
    command = [sys.executable, "-c", BLOCKING_PROGRAM]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as parent:
        try:
            wait_until(lambda: find_worker_processes(parent.pid) or parent.poll() is not None)
            (worker,) = find_worker_processes(parent.pid)
            wait_until(lambda: worker.cpu_times().user > 2)
        finally:
            parent.kill()
    wait_until(lambda: not is_running(worker), timeout_seconds=10)
