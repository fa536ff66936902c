"""A virtual X display, and a driver that controls ELIGA's window on it by keyboard."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from checks.user import (
    COMMAND_TIMEOUT_SECONDS,
    MAX_ERROR_CHARACTERS,
    UnprivilegedUser,
    assert_true,
    run_command,
    wait_until,
)

MAIN_WINDOW_PATTERN = " ELIGA$"
KEY_DELAY_MILLISECONDS = 300
# ELIGA is idle when it uses at most MAX_IDLE_TICKS of CPU time in IDLE_INTERVAL_SECONDS.
IDLE_INTERVAL_SECONDS = 2
MAX_IDLE_TICKS = 6
QUIT_TIMEOUT_SECONDS = 60
WORKER_EXIT_TIMEOUT_SECONDS = 5
# Slices of the result of _read_process_stat; see proc_pid_stat(5).
STATE_FIELD, PARENT_PID_FIELD, CPU_TIME_FIELDS = slice(0, 1), slice(1, 2), slice(11, 13)


@contextmanager
def start_process(*command: str | Path, **popen_options: object) -> Iterator[subprocess.Popen[str]]:
    """Run `command` in the background, and terminate it on exit from the context."""
    with subprocess.Popen(command, text=True, **popen_options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def start_virtual_display() -> Iterator[str]:
    """Run Xvfb and yield the value for DISPLAY."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-noreset"]
    with start_process(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{server.stdout.readline().strip()}"


def _read_process_stat(pid: int) -> list[str]:
    """Return the fields after the name in /proc/`pid`/stat, or [] if the process has exited."""
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return fields if fields[STATE_FIELD] != ["Z"] else []
    return []


def get_cpu_ticks(pids: list[int]) -> int:
    """Return the total user and system CPU time of `pids`, in hundredths of a second."""
    return sum(int(field) for pid in pids for field in _read_process_stat(pid)[CPU_TIME_FIELDS])


class WindowDriver:
    """Sends keystrokes to the windows of an ELIGA `process` with xdotool."""

    def __init__(self, user: UnprivilegedUser, process: subprocess.Popen[bytes]) -> None:
        self._user, self.process = user, process
        self._environment = {"DISPLAY": user.display, "PATH": "/usr/bin", "LANG": "C.UTF-8"}

    def run_x11_tool(self, *command: str | Path) -> str:
        return run_command(*command, env=self._environment)

    def get_worker_pids(self) -> list[int]:
        pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
        parent_pid = [str(self.process.pid)]
        return [pid for pid in pids if _read_process_stat(pid)[PARENT_PID_FIELD] == parent_pid]

    def focus_window(self, title_pattern: str = MAIN_WINDOW_PATTERN) -> str:
        """Wait for a window that matches `title_pattern`, focus it and return its id.

        There is no window manager, so nothing else sets the keyboard focus.
        """

        def find_window_ids() -> list[bytes]:
            exit_status = self.process.poll()
            assert_true(exit_status is None, f"ELIGA exited with {exit_status}.")
            command = ["xdotool", "search", "--onlyvisible", "--name", title_pattern]
            process = subprocess.run(command, env=self._environment, capture_output=True)
            return process.stdout.split()

        window_id = wait_until(find_window_ids, f"a window named '{title_pattern}'")[-1].decode()
        self.run_x11_tool("xdotool", "windowfocus", "--sync", window_id)
        self.wait_until_idle()
        return window_id

    def press_keys(self, *keys: str) -> None:
        self.run_x11_tool("xdotool", "key", "--delay", str(KEY_DELAY_MILLISECONDS), *keys)

    def wait_until_idle(self) -> None:
        """Wait until the GUI process and its workers stop using CPU time."""

        def is_idle() -> bool:
            pids = [self.process.pid, *self.get_worker_pids()]
            initial_ticks = get_cpu_ticks(pids)
            time.sleep(IDLE_INTERVAL_SECONDS)
            # Under high load, a process that is runnable or in disk I/O may get little CPU time.
            is_busy = any(_read_process_stat(pid)[STATE_FIELD] in (["R"], ["D"]) for pid in pids)
            return not is_busy and abs(get_cpu_ticks(pids) - initial_ticks) <= MAX_IDLE_TICKS

        wait_until(is_idle, "ELIGA to become idle", COMMAND_TIMEOUT_SECONDS)

    def submit_save_dialog(self, title_pattern: str, file_name: str) -> Path:
        """Save as `file_name` in the home directory, and return the path once the file exists."""
        path = self._user.home / file_name
        self.focus_window(title_pattern)
        self.press_keys("ctrl+a")
        self.run_x11_tool("xdotool", "type", path)
        self.press_keys("Return")
        wait_until(path.exists, file_name)
        self.focus_window()
        return path

    def take_screenshot(self, name: str) -> None:
        directory = self._user.screenshot_directory
        directory.mkdir(parents=True, exist_ok=True)
        self.run_x11_tool("import", "-window", "root", directory / f"{name}.png")


@contextmanager
def open_window(user: UnprivilegedUser, *arguments: str) -> Iterator[WindowDriver]:
    """Start ELIGA with `arguments` and yield its driver.

    On exit, quit and assert that the status is 0, no worker remains, and nothing was printed
    or logged.
    """
    output_path = user.home.parent / "output.txt"
    with user.start_gui(*arguments, log_path=output_path) as process:
        driver = WindowDriver(user, process)
        try:
            driver.focus_window()
            yield driver
            worker_pids = driver.get_worker_pids()
            driver.press_keys("ctrl+q")
            exit_status = process.wait(QUIT_TIMEOUT_SECONDS)
            assert_true(exit_status == 0, f"ELIGA exited with {exit_status}; expected 0.")
        except Exception:
            driver.take_screenshot(time.strftime("failure-%H%M%S"))
            raise
        finally:
            process.kill()
    wait_until(
        lambda: not any(map(_read_process_stat, worker_pids)),
        "the workers to exit",
        WORKER_EXIT_TIMEOUT_SECONDS,
    )
    output = "".join(path.read_text() for path in (output_path, *user.home.rglob("eliga.log")))
    assert_true(not output, f"ELIGA printed or logged:\n{output[-MAX_ERROR_CHARACTERS:]}")
