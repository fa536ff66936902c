"""The programs that faults.py kills. They save continuously, so that kills interrupt saves.

Arguments: `app SEED PROJECT_PATH N_WORKERS`, or `run SEED` followed by the arguments of `eliga`.
"""

import asyncio
import json
import random
import sys
import threading
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from unittest import mock

from eliga_gui.cli import study_runner
from eliga_gui.cli.main import main as run_cli
from eliga_gui.core.errors import InputError
from eliga_gui.project import file_format
from eliga_gui.project.recovery import Autosave
from eliga_gui.project.storage import ProjectFile
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.runtime.runner import StudyRunner
from tests.project.files import simulate_full_disk

SAVE_LINE_PREFIX = "saved "
FULL_DISK_PROBABILITY = 0.2
MAX_FREE_DISK_BYTES = 20_000
AUTOSAVE_INTERVAL_SECONDS = 0.03
WRITE_DELAY_SECONDS = 0.002


def count_generations(study):
    """Return the number of completed generations by job key; infinity for a finished job."""
    counts = {key: len(checkpoint.history) for key, checkpoint in study.checkpoints.items()}
    return counts | dict.fromkeys(study.results, float("inf"))


def inject_save_faults(save, rng):
    """Wrap the method `save` so that some calls from background threads hit a full disk.

    Each successful call prints SAVE_LINE_PREFIX and the JSON of `count_generations`.
    """

    def save_with_faults(self, project, *args):
        project = project.make_snapshot()
        is_background = threading.current_thread() is not threading.main_thread()
        should_fail = is_background and rng.random() < FULL_DISK_PROBABILITY
        with (
            simulate_full_disk(rng.randrange(MAX_FREE_DISK_BYTES)) if should_fail else nullcontext()
        ):
            save(self, project, *args)
        print(SAVE_LINE_PREFIX + json.dumps(count_generations(project.studies[-1])), flush=True)

    return save_with_faults


def slow_down_writes(write_records):
    """Wrap `write_records` like a slow disk: each call reaches the file, and then waits."""

    def write_slowly(archive, *args):
        write_records(archive, *args)
        archive.fp.flush()
        time.sleep(WRITE_DELAY_SECONDS)

    return write_slowly


async def run_autosaving_app(project_path, n_workers):
    """Run the first study of the project at `project_path` with autosaves, as the window does."""
    project, autosave = ProjectFile(Path(project_path)).load(), Autosave()
    autosave.save(project, None)
    options = RuntimeOptions(workers=int(n_workers))
    study_task = asyncio.create_task(
        StudyRunner().run_study(project.studies[0], options, lambda _: None)
    )
    while not study_task.done():
        await asyncio.sleep(AUTOSAVE_INTERVAL_SECONDS)
        with suppress(InputError):
            await asyncio.to_thread(autosave.save, project.make_snapshot(), None)
    autosave.save(project, None)


def main():
    """Run the program that the command line names, with faults injected into its saves."""
    program, seed, *arguments = sys.argv[1:]
    file_format.write_records = slow_down_writes(file_format.write_records)
    for storage_class in (ProjectFile, Autosave):
        storage_class.save = inject_save_faults(storage_class.save, random.Random(seed))
    if program == "app":
        asyncio.run(run_autosaving_app(*arguments))
        return
    with mock.patch.multiple(
        study_runner,
        MIN_SAVE_INTERVAL_SECONDS=0.01,
        MAX_SAVE_TIME_FRACTION=0.5,
        MAX_AUTOSAVE_BYTES_PER_SECOND=1e9,
    ):
        run_cli(arguments)


if __name__ == "__main__":
    main()
