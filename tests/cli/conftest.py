"""Fixtures that run the CLI in a temporary directory."""

import os
from pathlib import Path
from typing import NamedTuple

import pytest

from eliga_gui.cli.main import main


class CommandOutput(NamedTuple):
    """The captured streams of one command."""

    stdout: str
    stderr: str


@pytest.fixture(autouse=True)
def isolated_directories(tmp_path, monkeypatch):
    """Use `tmp_path` as the working directory, and a subdirectory of it as ELIGA_HOME."""
    monkeypatch.setenv("ELIGA_HOME", str(tmp_path / "home"))
    # Subprocesses must import this checkout, whichever one is installed.
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_cli(capsys):
    """Return a function that runs `eliga` in this process and asserts its exit status.

    `command_line` is split at whitespace, and `arguments` are appended without splitting.
    """

    def run_command(command_line, *arguments, expected_status=0):
        with pytest.raises(SystemExit) as exit_info:
            main([*command_line.split(), *map(str, arguments)])
        output = CommandOutput(*capsys.readouterr())
        assert exit_info.value.code == expected_status, output.stderr
        return output

    return run_command


@pytest.fixture
def assert_input_error(run_cli):
    """Return a function that asserts exit status 2, no stdout and one line on stderr."""

    def assert_error(command_line, expected_message):
        stdout, stderr = run_cli(command_line, expected_status=2)
        assert stdout == ""
        assert len(stderr.splitlines()) == 1
        assert expected_message in stderr

    return assert_error
