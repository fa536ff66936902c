"""A failed last save, and standard streams that cannot be written."""

import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting import output_files
from tests.project.files import simulate_full_disk

RUN_COMMAND = "run example:iris --runs 2 --method fisher --json --workers 1"
FULL_DEVICE = Path("/dev/full")

requires_full_device = pytest.mark.skipif(not FULL_DEVICE.exists(), reason="needs /dev/full")


def run_process(command_line, **options):
    command = [sys.executable, "-m", "eliga_gui", *command_line.split()]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=300, **options)


@pytest.fixture
def failing_last_save(monkeypatch):
    """Fill the disk for every save of a project that has a result."""
    save = ProjectFile.save

    def save_until_finished(file, project):
        with simulate_full_disk(0 if project.studies[-1].results else sys.maxsize):
            save(file, project)

    monkeypatch.setattr(ProjectFile, "save", save_until_finished)


@pytest.mark.usefixtures("failing_last_save")
def test_failed_last_save_still_writes_the_other_outputs(run_cli):
    stdout, stderr = run_cli(
        RUN_COMMAND, "--project=p.eliga", "--features-csv=f.csv", expected_status=2
    )
    features = json.loads(stdout)["results"][0]["features"]
    assert len(Path("f.csv").read_text().splitlines()) == 1 + len(features) > 1
    assert stderr.splitlines()[-1].startswith("Error: p.eliga could not be saved: the disk is full")


@pytest.mark.usefixtures("failing_last_save")
def test_both_failed_outputs_are_reported(run_cli, monkeypatch):
    write_atomically = output_files.write_atomically
    monkeypatch.setattr(output_files, "write_atomically", lambda path: write_atomically(path / "x"))
    _, stderr = run_cli(RUN_COMMAND, "--project=p.eliga", "--features-csv=f.csv", expected_status=2)
    assert "p.eliga could not be saved" in stderr.splitlines()[-1]
    assert "f.csv could not be written" in stderr.splitlines()[-1]


# The first output fits in the buffer and fails when it is flushed; the second fails in `print`.
@requires_full_device
@pytest.mark.parametrize("command_line", ["--version", "options"])
def test_full_standard_output_gives_one_message_and_status_2(command_line):
    with FULL_DEVICE.open("w") as device:
        process = run_process(command_line, stdout=device)
    assert process.stderr == "Error: The standard output could not be written: the disk is full.\n"
    assert process.returncode == 2


@requires_full_device
def test_full_standard_streams_do_not_prevent_the_output_files(run_cli):
    with (
        FULL_DEVICE.open("w", 1) as stdout,
        FULL_DEVICE.open("w", 1) as stderr,
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        run_cli(RUN_COMMAND, "--features-csv=f.csv", expected_status=2)
    assert "petal" in Path("f.csv").read_text().lower()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe as EINVAL")
def test_closed_pipe_is_not_reported():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "w") as pipe:
        process = run_process("--version", stdout=pipe)
    assert (process.returncode, process.stderr) == (1, "")
