"""Retries, timing probes and time estimates, tested with a fake executor."""

import asyncio
from collections import Counter
from types import SimpleNamespace

import pytest

from eliga_gui.runtime.executor import WORKER_LOST_UPDATE, Executor, JobFailure, JobUpdate
from eliga_gui.runtime.job_loop import StepTiming, estimate_remaining_seconds
from eliga_gui.runtime.process.executor import (
    WORKER_MEMORY_BYTES,
    allocate_cores,
    compute_max_workers,
)
from eliga_gui.runtime.remaining_time import RemainingTimeEstimator, format_duration
from eliga_gui.runtime.scheduler import MAX_ATTEMPTS, JobScheduler
from eliga_gui.runtime.timing_probe import MAX_PROBE_SECONDS, TimingProbe
from eliga_gui.study.jobs import SearchJob
from tests.runtime.support import make_small_study
from tests.studies import make_study

FIRST_JOB = SearchJob(0, 0)
RESULT_UPDATE = JobUpdate(progress=1, elapsed_seconds=1, result=SimpleNamespace(), is_final=True)


class FakeExecutor(Executor):
    """Records each request and replies with the updates that `get_updates(request)` returns."""

    max_workers = 2

    def __init__(self, get_updates):
        self._get_updates = get_updates
        self.requests = []

    async def prepare_study(self, study):
        pass

    async def run_job(self, request, on_update):
        self.requests.append(request)
        updates = self._get_updates(request)
        for update in updates:
            on_update(update)
        return updates[-1]

    def close(self):
        pass


def make_time_estimator(study):
    time_estimator = RemainingTimeEstimator(study)
    time_estimator.set_pending_jobs(study.get_pending_jobs())
    return time_estimator


def run_scheduler(updates_by_attempt):
    """Run a study in which each attempt at FIRST_JOB sends the next list of updates.

    Returns the study and the requests for FIRST_JOB. All other jobs succeed.
    """
    study, attempts = make_small_study(), iter(updates_by_attempt)
    executor = FakeExecutor(
        lambda request: next(attempts) if request.job == FIRST_JOB else [RESULT_UPDATE]
    )
    scheduler = JobScheduler(
        executor, make_time_estimator(study), study.get_pending_jobs(), lambda _: None
    )
    asyncio.run(scheduler.run_jobs())
    return study, [request for request in executor.requests if request.job == FIRST_JOB]


def make_checkpoint_update(n_generations):
    return JobUpdate(checkpoint=SimpleNamespace(history=range(n_generations)))


def make_failure_update(kind, message):
    return JobUpdate(failure=JobFailure(kind, message), is_final=True)


def test_repeated_worker_loss_fails_job_and_keeps_checkpoint():
    study, requests = run_scheduler([[make_checkpoint_update(5), WORKER_LOST_UPDATE]] * 10)
    assert len(requests) == MAX_ATTEMPTS
    assert list(study.failures) == list(study.checkpoints) == [FIRST_JOB.key]
    assert study.get_pending_jobs() == [FIRST_JOB]


def test_advancing_checkpoint_resets_worker_loss_count():
    generations = range(1, 9)
    failed_attempts = [[make_checkpoint_update(count), WORKER_LOST_UPDATE] for count in generations]
    study, requests = run_scheduler([*failed_attempts, [RESULT_UPDATE]])
    assert [len(request.checkpoint.history) for request in requests[1:]] == list(generations)
    assert not study.get_pending_jobs()


def test_last_attempt_after_errors_has_no_checkpoint():
    failure = make_failure_update("error", "Job error.")
    study, requests = run_scheduler(
        [[make_checkpoint_update(count), failure] for count in range(1, 9)]
    )
    assert [request.checkpoint is None for request in requests] == [True, False, True]
    assert study.failures == {FIRST_JOB.key: "Job error."}


def test_input_error_is_not_retried():
    study, requests = run_scheduler([[make_failure_update("input", "Invalid input.")]] * 3)
    assert len(requests) == 1
    assert study.failures == {FIRST_JOB.key: "Invalid input."}


def test_probe_of_many_slow_configurations_is_bounded_and_times_distinct_methods():
    study = make_study(comparison="2013")
    configurations = study.plan.configurations
    update = JobUpdate(
        progress=0.1, elapsed_seconds=1, remaining_seconds=9, active_seconds=1, is_final=True
    )
    executor, time_estimator = FakeExecutor(lambda _: [update]), make_time_estimator(study)
    asyncio.run(TimingProbe(executor, time_estimator, study.get_pending_jobs()).run_jobs())
    method_counts = Counter(
        configurations[request.job.configuration].method for request in executor.requests
    )
    assert len(configurations) == 43
    assert len(method_counts) == method_counts.total() == MAX_PROBE_SECONDS * executor.max_workers
    # Per configuration, 11 searches of 10 s and an analysis of 1 s. The probe has done 10 s.
    assert time_estimator.estimate_remaining_seconds(2) == pytest.approx((43 * 111 - 10) / 2)


def test_progress_rate_spans_whole_cycles_and_excludes_initialization():
    elapsed_seconds = 50.0
    timings = [StepTiming(0.0, elapsed_seconds)]
    for generation in range(1, 24):
        elapsed_seconds += 6 if generation % 5 == 0 else 1
        timings.append(StepTiming(generation / 100, elapsed_seconds))
        if generation >= 5:
            assert estimate_remaining_seconds(timings, 5) == pytest.approx(2 * (100 - generation))
    assert estimate_remaining_seconds(timings[:1], 5) is None


def test_remaining_time_is_at_least_the_longest_job():
    time_estimator = make_time_estimator(make_small_study(runs=1))
    assert time_estimator.estimate_remaining_seconds(8) is None
    time_estimator.record_update(
        FIRST_JOB, JobUpdate(progress=0.5, elapsed_seconds=100, remaining_seconds=100)
    )
    assert time_estimator.estimate_remaining_seconds(8) == 200
    assert time_estimator.estimate_remaining_seconds(1) == 301
    assert time_estimator.compute_progress(1).fraction == pytest.approx(0.5 / 3)


@pytest.mark.parametrize(
    ("n_cores", "n_jobs", "expected"),
    [(8, 1, [8]), (8, 3, [3, 3, 2]), (2, 3, [1, 1, 1]), (2, 0, [])],
)
def test_cores_are_allocated_evenly(n_cores, n_jobs, expected):
    assert allocate_cores(n_cores, n_jobs) == expected


def test_available_memory_limits_worker_count():
    assert compute_max_workers(WORKER_MEMORY_BYTES, 7 * WORKER_MEMORY_BYTES, n_running=0) == 3
    assert compute_max_workers(WORKER_MEMORY_BYTES, 7 * WORKER_MEMORY_BYTES, n_running=1) == 4
    assert compute_max_workers(WORKER_MEMORY_BYTES, 0, n_running=0) == 1


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        (0.3, "about 2 seconds"),
        (80, "about 80 seconds"),
        (100, "about 2 minutes"),
        (7000, "about 2 hours"),
        (200_000, "about 2 days"),
    ],
)
def test_duration_is_formatted_in_one_unit(seconds, expected):
    assert format_duration(seconds) == expected
