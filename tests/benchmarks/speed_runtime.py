"""Workers, memory, project files, and the command line against the same work in one process."""

import asyncio
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.project.project import Project
from eliga_gui.project.recovery import Autosave
from eliga_gui.project.storage import ProjectFile
from eliga_gui.runtime.events import StudyProgress
from eliga_gui.runtime.runner import StudyRunner
from tests.benchmarks.harness import (
    BenchmarkResult,
    get_real_data_path,
    measure_seconds,
    time_call,
)
from tests.planted import make_planted_data, to_dataset
from tests.runtime.support import (
    ONE_WORKER,
    TWO_WORKERS,
    dump_results,
    find_worker_processes,
    make_small_study,
    run_and_collect_events,
)
from tests.studies import make_study, run_pending_jobs

ROOT = Path(__file__).parents[2]
# The memory target: this many copies of the matrix, plus a fixed amount per process.
MAX_MATRIX_COPIES = 3
MEGABYTES_PER_PROCESS = 350
N_LOADS = 5
IN_PROCESS_SCRIPT = """
from pathlib import Path
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.study.summary import summarize_study
from tests.studies import make_finished_study

dataset = load_dataset(Path({path!r}), ReadOptions(split_column="split", ignore=("paper_split",)))
summarize_study(make_finished_study(dataset, preset="paper-2017", generations={generations}))
"""


def load_paper_dataset(name):
    ignored_columns = ("paper_split",) if name == "leukemia" else ()
    options = ReadOptions(split_column="split", ignore=ignored_columns)
    return load_dataset(get_real_data_path(f"papers/{name}.csv.gz"), options)


def measure_parallel_speedup(case, dataset, target_ratio, **options):
    """Time a study with `options` on two workers and on one, and assert equal results."""
    durations, results = [], []
    warm_up_options = options | {"runs": 2, "generations": 5}
    for runtime_options in (TWO_WORKERS, ONE_WORKER):
        with closing(StudyRunner()) as runner:
            warm_up_study = make_study(dataset, preset="paper-2017", **warm_up_options)
            run_and_collect_events(runner, warm_up_study, runtime_options)
            study = make_study(dataset, preset="paper-2017", **options)
            coroutine = runner.run_study(study, runtime_options, lambda _: None)
            durations.append(time_call(asyncio.run, coroutine))
        results.append(dump_results(study))
    assert results[0] == results[1] and not study.get_pending_jobs()
    return BenchmarkResult(f"Two workers, {case}", *durations, "one worker", target_ratio)


def measure_job_overhead(quick):
    """Time many short jobs on one worker against the same jobs in this process."""
    options = {"runs": 50, "generations": 50, "permutations": 1 if quick else 9}
    study = make_small_study(**options)
    with closing(StudyRunner()) as runner:
        run_and_collect_events(runner, make_small_study(), ONE_WORKER)
        worker_seconds = time_call(run_and_collect_events, runner, study, ONE_WORKER)
    run_pending_jobs(make_small_study())
    in_process_seconds = time_call(run_pending_jobs, make_small_study(**options))
    case = f"{len(study.results)} short jobs on one worker"
    return BenchmarkResult(case, worker_seconds, in_process_seconds, "in process")


def measure_duration_estimate(dataset, generations):
    """Compare the estimated duration of a study with its actual duration."""
    study = make_study(dataset, preset="paper-2017", generations=generations)
    with closing(StudyRunner()) as runner:
        estimated_seconds = asyncio.run(runner.estimate_seconds(study, TWO_WORKERS))
        actual_seconds = time_call(run_and_collect_events, runner, study, TWO_WORKERS)
    case = "Estimate of ten runs on Leukemia"
    return BenchmarkResult(case, estimated_seconds, actual_seconds, "the time taken")


def get_total_megabytes():
    """Return the memory of this process and its workers: PSS where available, otherwise RSS."""
    usages = [
        process.memory_full_info() for process in (psutil.Process(), *find_worker_processes())
    ]
    return sum(getattr(usage, "pss", usage.rss) for usage in usages) / 1e6


def sample_memory(study):
    """Run `study` on two workers and return the total megabytes at each progress event."""
    samples = []

    def record_sample(event, _task):
        if isinstance(event, StudyProgress):
            samples.append(get_total_megabytes())

    with closing(StudyRunner()) as runner:
        run_and_collect_events(runner, study, TWO_WORKERS, record_sample)
    assert not study.get_pending_jobs()
    return samples


def measure_peak_memory(n_samples, n_features, preset, **options):
    dataset = to_dataset(*make_planted_data(n_samples, n_features))
    peak = max(sample_memory(make_study(dataset, preset=preset, runs=2, **options)))
    n_processes = 1 + TWO_WORKERS.workers
    return BenchmarkResult(
        f"Peak memory, two workers, {preset}, {n_samples} x {n_features:,}",
        peak,
        MAX_MATRIX_COPIES * dataset.values.nbytes / 1e6 + n_processes * MEGABYTES_PER_PROCESS,
        f"{MAX_MATRIX_COPIES}x the matrix + {MEGABYTES_PER_PROCESS} MB a process",
        target_ratio=1,
        unit="MB",
    )


def measure_memory_growth(dataset, generations):
    """Compare the peak memory in the last quarter of a study with that in the second."""
    study = make_study(dataset, preset="paper-2017", runs=2, generations=generations)
    quarters = np.array_split(sample_memory(study), 4)
    return BenchmarkResult(
        f"Memory in the last quarter of {generations:,} generations",
        max(quarters[3]),
        max(quarters[1]),
        "the second quarter",
        target_ratio=0.9,
        unit="MB",
    )


def measure_project_files(directory, n_samples, n_features):
    """Yield the times to save and open a project against numpy's, and to autosave it unchanged."""
    dataset = to_dataset(*make_planted_data(n_samples, n_features))
    shape = f"{n_samples} x {n_features:,}"
    project, project_file = Project(dataset), ProjectFile(directory / f"{n_features}.eliga")
    arrays = {"values": dataset.values, "names": np.array(dataset.feature_names)}
    npz_path = directory / "plain.npz"

    def save_with_numpy():
        with npz_path.open("wb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())

    def load_with_numpy():
        with np.load(npz_path) as archive:
            return archive["values"], archive["names"].tolist()

    save_seconds = measure_seconds(lambda: project_file.save(project))
    numpy_seconds = measure_seconds(save_with_numpy)
    yield BenchmarkResult(f"Save {shape}", save_seconds, numpy_seconds, "np.savez and fsync")
    # The first use of new memory pages is slow in a virtual machine, so the two calls alternate.
    timings = [(time_call(project_file.load), time_call(load_with_numpy)) for _ in range(N_LOADS)]
    yield BenchmarkResult(f"Open {shape}", *np.min(timings, axis=0), "np.load", target_ratio=0.7)
    autosave = Autosave()
    autosave.save(project, None)
    autosave_seconds = measure_seconds(lambda: autosave.save(project, None))
    autosave.discard()
    yield BenchmarkResult(f"Autosave {shape} again", autosave_seconds, save_seconds, "a full save")


def time_python(*arguments):
    command = [sys.executable, *arguments]
    return time_call(subprocess.run, command, cwd=ROOT, check=True, capture_output=True)


def measure_cli_overhead(generations):
    """Time `eliga run` on one worker against a script that runs the same jobs in its process."""
    path = get_real_data_path("papers/leukemia.csv.gz")
    arguments = ["-c", "from eliga_gui.cli.main import main; main()", "run", path, "--json"]
    arguments += ["--preset", "paper-2017", "--split-column", "split", "--ignore", "paper_split"]
    arguments += ["--workers", "1", "--set", f"generations={generations}"]
    return BenchmarkResult(
        f"`eliga run`, one worker, ten runs of {generations} generations on Leukemia",
        time_python(*arguments),
        time_python("-c", IN_PROCESS_SCRIPT.format(path=str(path), generations=generations)),
        "a Python script",
    )


def run_benchmarks(quick):
    yield measure_peak_memory(100, 85_000, "recommended")
    yield measure_peak_memory(100, 85_000 if quick else 850_000, "paper-2017", generations=5)
    with tempfile.TemporaryDirectory() as directory:
        yield from measure_project_files(Path(directory), 200, 60_000)
        if not quick:
            yield from measure_project_files(Path(directory), 100, 850_000)
    yield measure_job_overhead(quick)
    leukemia, generations = load_paper_dataset("leukemia"), 50 if quick else 500
    yield measure_parallel_speedup(
        "ten runs on Leukemia",
        leukemia,
        target_ratio=1.85,
        generations=(1 if quick else 6) * generations,
    )
    yield measure_parallel_speedup(
        "one run on Madelon",
        load_paper_dataset("madelon"),
        target_ratio=1.5,
        runs=1,
        generations=generations // 5,
    )
    yield measure_duration_estimate(leukemia, 2 * generations)
    yield measure_memory_growth(leukemia, 10 * generations)
    yield measure_cli_overhead(5)
    yield measure_cli_overhead(generations)
