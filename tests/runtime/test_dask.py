"""Running studies on a Dask cluster that the tests start on the loopback interface.

The tests share the cluster and depend on their order: later ones kill a worker and the scheduler.
"""

import asyncio
import importlib.util
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.runtime.events import HistoryUpdated, StudyProgress
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.runtime.runner import StudyRunner
from tests.runtime.support import (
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
from tests.studies import run_pending_jobs

distributed = pytest.importorskip("distributed")

# Runs a worker if it is given a scheduler address, else a scheduler. Prints the node's address.
NODE_PROGRAM = """
import asyncio, sys
from distributed import Scheduler, Worker

async def main(directory, address=None):
    options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if address:
        node = Worker(address, nthreads=1, local_directory=directory, memory_limit=0, **options)
    else:
        node = Scheduler(port=0, **options)
    async with node:
        print(node.address, flush=True)
        await node.finished()

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Start a scheduler and two single-threaded workers; yield them with a runner and options."""
    with ExitStack() as stack:

        def start_node(*arguments):
            command = [
                sys.executable,
                "-c",
                NODE_PROGRAM,
                tmp_path_factory.mktemp("dask"),
                *arguments,
            ]
            node = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(node.kill)
            return node

        scheduler = start_node()
        address = scheduler.stdout.readline().strip()
        workers = [start_node(address) for _ in range(2)]
        assert all(worker.stdout.readline() for worker in workers)
        yield SimpleNamespace(
            runner=stack.enter_context(closing(StudyRunner())),
            options=RuntimeOptions(scheduler=address),
            workers=workers,
            scheduler=scheduler,
        )


def test_results_equal_in_process_results_and_data_is_scattered_once_per_worker(cluster):
    study = make_small_study(runs=4)
    events = run_and_collect_events(cluster.runner, study, cluster.options)
    assert dump_results(study) == dump_results(run_pending_jobs(make_small_study(runs=4)))
    assert events[-1] == StudyProgress(1.0, 0.0, 6, 6)
    with distributed.Client(cluster.options.scheduler, set_as_default=False) as client:
        assert [event["action"] for _, event in client.get_events("all")].count("scatter") == 2
        transfer_counts = client.run(
            lambda dask_worker: dask_worker.state.transfer_incoming_count_total
        )
    assert list(transfer_counts.values()) == [0, 0]


def test_worker_with_other_version_is_rejected(cluster, monkeypatch):
    monkeypatch.setattr("eliga_gui.runtime.dask.connection.VERSION", "0.0.0")
    with pytest.raises(InputError, match=r"needs ELIGA 0\.0\.0 installed"):
        run_and_collect_events(cluster.runner, make_small_study(), cluster.options)


def test_cancellation_interrupts_fit(cluster):
    def find_busy_workers():
        return [
            process
            for worker in cluster.workers
            for process in find_worker_processes(worker.pid)
            if process not in existing_workers and process.cpu_times().user > 1
        ]

    async def cancel_during_fit():
        task = asyncio.create_task(
            cluster.runner.run_study(make_blocking_study(), cluster.options, print)
        )
        busy_workers = await asyncio.to_thread(wait_until, find_busy_workers, timeout_seconds=60)
        task.cancel()
        await asyncio.wait([task], timeout=20)
        assert task.cancelled()
        return busy_workers

    existing_workers = find_worker_processes()
    busy_workers = asyncio.run(cancel_during_fit())
    wait_until(lambda: not any(map(is_running, busy_workers)), timeout_seconds=10)


def test_results_are_unchanged_by_pause_and_killed_worker(cluster):
    study = make_long_study(1000)
    events = run_and_collect_events(
        cluster.runner, study, cluster.options, call_on_first_generation(lambda task: task.cancel())
    )
    paused_job = next(event.job for event in events if isinstance(event, HistoryUpdated))
    assert paused_job.key in study.checkpoints
    run_and_collect_events(
        cluster.runner,
        study,
        cluster.options,
        call_on_first_generation(lambda _: cluster.workers[0].kill()),
    )
    assert cluster.workers[0].poll() is not None
    assert dump_results(study) == dump_results(run_pending_jobs(make_long_study(1000)))


def test_close_terminates_worker_processes_on_cluster(cluster):
    run_and_collect_events(cluster.runner, make_small_study(), cluster.options)
    assert find_worker_processes()
    cluster.runner.close()
    wait_until(lambda: not find_worker_processes(), timeout_seconds=10)


def test_killed_scheduler_raises_input_error(cluster):
    study = make_long_study(100_000)
    with pytest.raises(InputError) as error_info:
        run_and_collect_events(
            cluster.runner,
            study,
            cluster.options,
            call_on_first_generation(lambda _: cluster.scheduler.kill()),
        )
    assert error_info.value.option == "scheduler" and not study.failures


@pytest.fixture
def unresponsive_endpoint():
    """The host:port of a listening socket that never replies."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


def assert_scheduler_error(address, expected_text):
    with closing(StudyRunner()) as runner, pytest.raises(InputError) as error_info:
        run_and_collect_events(runner, make_small_study(), RuntimeOptions(scheduler=address))
    assert error_info.value.option == "scheduler"
    assert expected_text in str(error_info.value)


def test_connection_timeout_error_names_address(unresponsive_endpoint, monkeypatch):
    monkeypatch.setattr("eliga_gui.runtime.dask.connection.CONNECT_TIMEOUT_SECONDS", 0.3)
    address = f"tcp://{unresponsive_endpoint}"
    assert_scheduler_error(address, f"No Dask scheduler answers at {address}")


def test_unknown_scheme_error_shows_address_format(unresponsive_endpoint):
    assert_scheduler_error(f"unknown://{unresponsive_endpoint}", "tcp://host:8786")


def test_missing_dask_error_names_extra(unresponsive_endpoint, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert_scheduler_error(f"tcp://{unresponsive_endpoint}", "extra named cluster")
