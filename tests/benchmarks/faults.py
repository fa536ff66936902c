"""Fault injection: kill processes, fill the disk and truncate files, and verify the saved work.

The seed determines the faults and their delays; what they interrupt also depends on the machine.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from unittest import mock
from zipfile import is_zipfile

import psutil
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.project.project import Project
from eliga_gui.project.recovery import find_orphaned_autosaves
from eliga_gui.project.storage import ProjectFile
from eliga_gui.runtime.runner import StudyRunner
from tests.benchmarks.fault_victims import SAVE_LINE_PREFIX, count_generations
from tests.project.files import dump_project, simulate_full_disk
from tests.runtime.support import (
    ONE_WORKER,
    dump_results,
    find_worker_processes,
    is_running,
    make_run_arguments,
    make_small_study,
    run_and_collect_events,
    wait_until,
    write_planted_csv,
)
from tests.studies import run_pending_jobs

STUDY_OPTIONS = {"runs": 1, "generations": 500}
INTERRUPTED_EXIT_STATUS = 130
# The program in fault_victims.py, the signal that ends it, and whether that is sent during a save.
# The seed is an index into this cycle.
FAULTS = (
    ("run", "SIGKILL", False),
    ("app", "SIGKILL", False),
    ("run", "SIGKILL", True),
    ("app", "SIGKILL", True),
    ("run", "SIGTERM", False),
    ("run", "SIGINT", True),
)
SAVE_POLL_INTERVAL_SECONDS = 0.001
# The largest delay between the start of a save and the signal.
MAX_SAVE_OFFSET_SECONDS = 0.015


class FaultInjector:
    """Runs rounds of faults in `directory`, and finishes each recovered study with `runner`."""

    def __init__(self, directory, runner):
        self.event_counts = Counter()
        self._directory = directory
        self._runner = runner
        self._data_path = write_planted_csv(directory / "data.csv")
        self._unstarted_project_path = directory / "unstarted.eliga"
        dataset = load_dataset(self._data_path, ReadOptions())
        study = make_small_study(dataset=dataset, **STUDY_OPTIONS)
        ProjectFile(self._unstarted_project_path).save(Project(study.dataset, studies=[study]))
        self._expected_results = dump_results(run_pending_jobs(study))

    def run_round(self, seed):
        """Interrupt one program, then recover, damage, restore and finish its project."""
        rng = random.Random(seed)
        program, signal_name, is_during_save = FAULTS[seed % len(FAULTS)]
        state_directory, work_directory, temporary_directory = directories = [
            self._directory / str(seed) / name for name in ("home", "work", "temporary")
        ]
        for directory in directories:
            directory.mkdir(parents=True)
        file = ProjectFile(work_directory / "study.eliga")
        n_workers = str(rng.choice([1, 1, 1, 2]))
        arguments = [self._unstarted_project_path, n_workers]
        if program == "run":
            arguments = make_run_arguments(self._data_path, **STUDY_OPTIONS)
            arguments += ["--workers", n_workers, "--project", file.path]
        with mock.patch.dict(os.environ, ELIGA_HOME=str(state_directory)):
            saved_generations = self._run_and_interrupt(
                [program, str(seed), *arguments],
                signal_name,
                is_during_save,
                temporary_directory,
                rng,
            )
            if is_during_save and signal_name == "SIGKILL":
                assert list_unfinished_saves(work_directory.parent), "The kill missed the save."
            if project := self._recover_project(program, file, saved_generations):
                self._inject_file_faults(file, project, rng)
                self._finish_study(file, project, rng)
                assert list(work_directory.iterdir()) == [file.path]
        assert not list(temporary_directory.iterdir())
        assert not list(state_directory.glob("recovery/*"))
        self.event_counts[f"{program} ended by {signal_name}"] += 1

    def _run_and_interrupt(self, arguments, signal_name, is_during_save, temporary_directory, rng):
        """Return the generation counts of the last save that the program reported, or None."""
        signal_number = getattr(signal, signal_name)
        with start_program(arguments, temporary_directory) as process:
            lines = []
            if signal_name != "SIGKILL" or rng.random() < 0.9:
                # Wait for the first save, and usually also for one that contains a job key.
                lines.append(process.stdout.readline())
                if rng.random() < 0.9:
                    lines.append(next((line for line in process.stdout if '"' in line), ""))
            if not is_during_save and rng.random() < 0.25:
                time.sleep(rng.uniform(0, 0.3))
                self._kill_random_worker(process.pid, rng)
            # A suspended process cannot start a worker that `children` would omit.
            if is_during_save:
                suspend_during_save(process, temporary_directory.parent, rng)
            else:
                time.sleep(rng.uniform(0, 0.8))
                process.suspend()
            children = process.children(recursive=True)
            if sys.platform == "linux":
                assert "/dev/shm" not in Path(f"/proc/{process.pid}/maps").read_text()
            process.send_signal(signal_number)
            process.resume()
            lines += process.stdout.readlines()
            wait_until(lambda: not any(map(is_running, children)), timeout_seconds=10)
            stderr = process.stderr.read()
            assert "Traceback" not in stderr, stderr
            # A signal that arrives after the study has finished has its default effect.
            assert process.wait() in (0, INTERRUPTED_EXIT_STATUS, -signal_number), stderr
        save_lines = [
            line for line in lines if line.startswith(SAVE_LINE_PREFIX) and line.endswith("\n")
        ]
        return json.loads(save_lines[-1].removeprefix(SAVE_LINE_PREFIX)) if save_lines else None

    def _kill_random_worker(self, parent_pid, rng):
        if workers := find_worker_processes(parent_pid):
            with suppress(psutil.NoSuchProcess):
                rng.choice(workers).kill()
                self.event_counts["workers killed"] += 1

    def _recover_project(self, program, file, saved_generations):
        """Return the project on disk, if any, which must contain at least `saved_generations`."""
        for path in list_unfinished_saves(file.path.parents[1]):
            stage = "before the rename" if is_zipfile(path) else "in the middle of writing"
            self.event_counts[f"{program} killed in a save, {stage}"] += 1
        for orphan in find_orphaned_autosaves():
            assert program == "app"
            file.save(orphan.load())
            orphan.discard()
        if not file.path.exists():
            assert saved_generations is None, f"{file.path} is missing after a successful save"
            self.event_counts["kills before the first save"] += 1
            return None
        project = file.load()
        recovered_generations = count_generations(project.studies[0])
        for key, n_generations in (saved_generations or {}).items():
            assert recovered_generations.get(key, 0) >= n_generations
        self.event_counts["checkpoints resumed"] += len(project.studies[0].checkpoints)
        return project

    def _inject_file_faults(self, file, project, rng):
        """Verify that `file` is unchanged by a save to a full disk or over a truncated file."""
        content = file.path.read_bytes()
        with simulate_full_disk(rng.randrange(len(content) // 2)), pytest.raises(InputError):
            file.save(project)
        assert file.path.read_bytes() == content
        truncated_content = content[: rng.randrange(1, len(content))]
        file.path.write_bytes(truncated_content)
        for operation in (ProjectFile(file.path).load, lambda: file.save(project)):
            with pytest.raises(InputError, match="damaged"):
                operation()
        assert file.path.read_bytes() == truncated_content
        file.path.write_bytes(content)

    def _finish_study(self, file, project, rng):
        """Resume the study, sometimes killing a worker, and compare with an uninterrupted run."""
        kill_flags = iter([False] * rng.randrange(4) + [rng.random() < 0.15])

        def on_event(event, task):
            if next(kill_flags, False):
                self._kill_random_worker(os.getpid(), rng)

        run_and_collect_events(self._runner, project.studies[0], ONE_WORKER, on_event)
        assert dump_results(project.studies[0]) == self._expected_results
        file.save(project)
        assert dump_project(file.load()) == dump_project(project)


def list_unfinished_saves(directory):
    """Return the temporary files of `write_atomically` under `directory`."""
    return list(directory.rglob("*.saving"))


def suspend_during_save(process, directory, rng):
    """Suspend `process` at a random point of a save to `directory`, before the rename."""
    while is_running(process):
        if list_unfinished_saves(directory):
            time.sleep(rng.uniform(0, MAX_SAVE_OFFSET_SECONDS))
            process.suspend()
            wait_until(lambda: process.status() == psutil.STATUS_STOPPED or not is_running(process))
            # A thread stops only after its current system call, which can be the rename.
            time.sleep(MAX_SAVE_OFFSET_SECONDS)
            if list_unfinished_saves(directory):
                return
            process.resume()
        time.sleep(SAVE_POLL_INTERVAL_SECONDS)
    raise AssertionError("The program exited before a save could be interrupted.")


@contextmanager
def start_program(arguments, temporary_directory):
    """Yield the process of fault_victims.py with `arguments`, and kill it on exit."""
    with psutil.Popen(
        [sys.executable, "-m", "tests.benchmarks.fault_victims", *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(temporary_directory)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def run_fault_rounds(seeds, on_round_start=lambda seed: None):
    """Run one round per seed, and return the number of occurrences of each event."""
    with tempfile.TemporaryDirectory() as directory, closing(StudyRunner()) as runner:
        injector = FaultInjector(Path(directory), runner)
        for seed in seeds:
            on_round_start(seed)
            injector.run_round(seed)
    assert not find_worker_processes()
    return injector.event_counts


def main():
    """Run the requested rounds and print the event counts."""
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.faults", description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first round")
    arguments = parser.parse_args()
    event_counts = run_fault_rounds(
        range(arguments.seed, arguments.seed + arguments.rounds),
        lambda seed: print(f"Seed {seed}", file=sys.stderr, flush=True),
    )
    print(f"{arguments.rounds} rounds passed with no lost work and no leaked process or file.")
    for event, count in sorted(event_counts.items()):
        print(f"{count:5} {event}")


if __name__ == "__main__":
    main()
