"""Assertions, and running ELIGA without root, with a new home directory and an empty PATH."""

import csv
import pwd
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

NOBODY = pwd.getpwnam("nobody")
COMMAND_TIMEOUT_SECONDS = 900
POLL_INTERVAL_SECONDS = 0.2
MAX_ERROR_CHARACTERS = 2000
# The informative features of example:wide, and how many of them a search must select.
PLANTED_GENES = {"gene_0137", "gene_0512", "gene_0864", "gene_1290", "gene_1771"}
MIN_RECOVERED_GENES = 3


class CheckError(Exception):
    """A smoke test's assertion failed."""


def assert_true(condition: object, error_message: str) -> None:
    if not condition:
        raise CheckError(error_message)


def wait_until[T](predicate: Callable[[], T], description: str, timeout_seconds: float = 120) -> T:
    """Poll `predicate` and return its first truthy value; raise `CheckError` on timeout."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := predicate()):
        error_message = f"Timed out after {timeout_seconds} s waiting for {description}."
        assert_true(time.monotonic() < deadline, error_message)
        time.sleep(POLL_INTERVAL_SECONDS)
    return value


def run_command(*command: str | Path, **popen_options: Any) -> str:
    """Return the stdout of `command`; raise `CheckError` if it fails or prints a traceback."""
    process = subprocess.run(
        command, capture_output=True, text=True, timeout=COMMAND_TIMEOUT_SECONDS, **popen_options
    )
    assert_true(
        process.returncode == 0 and "Traceback" not in process.stderr,
        f"{command} exited with {process.returncode}:\n{process.stderr[-MAX_ERROR_CHARACTERS:]}",
    )
    return process.stdout


def assert_planted_genes_selected(features_csv: Path) -> None:
    with features_csv.open(encoding="utf-8-sig") as file:
        selected = {row["feature"] for row in csv.DictReader(file)}
    assert_true(
        len(selected & PLANTED_GENES) >= MIN_RECOVERED_GENES,
        f"{features_csv} lists {selected}; expected {MIN_RECOVERED_GENES} of {PLANTED_GENES}.",
    )


class UnprivilegedUser:
    """Runs `executable` as the user nobody, with a new home directory under `directory`."""

    def __init__(
        self, executable: Path, directory: Path, display: str, screenshot_directory: Path
    ) -> None:
        self.executable, self.display = executable, display
        self.screenshot_directory = screenshot_directory
        self.home = directory / "home"
        self.home.mkdir(mode=0o700, parents=True)
        shutil.chown(self.home, NOBODY.pw_uid, NOBODY.pw_gid)
        self._popen_options: dict[str, Any] = {
            "user": NOBODY.pw_uid,
            "group": NOBODY.pw_gid,
            "extra_groups": [],
            "cwd": self.home,
            "stdin": subprocess.DEVNULL,
        }
        self._environment = {"HOME": str(self.home), "PATH": "/nonexistent", "LANG": "C.UTF-8"}

    def run_cli(self, *arguments: str) -> str:
        """Run ELIGA with `arguments` and no display, and return its stdout."""
        return run_command(
            self.executable, *arguments, env=self._environment, **self._popen_options
        )

    def start_gui(self, *arguments: str, log_path: Path) -> subprocess.Popen[bytes]:
        """Start ELIGA on the virtual display, with its stdout and stderr in `log_path`."""
        environment = self._environment | {"DISPLAY": self.display}
        with log_path.open("w") as log:
            return subprocess.Popen(
                [self.executable, *arguments],
                env=environment,
                stdout=log,
                stderr=log,
                **self._popen_options,
            )

    def get_kernel_mtimes(self) -> dict[Path, int]:
        """Return the modification time, in nanoseconds, of each cached kernel."""
        return {path: path.stat().st_mtime_ns for path in self.home.glob(".cache/eliga/**/*.nbc")}
