"""The parent's handle to one worker process.

Workers are plain subprocesses, because multiprocessing would run the caller's main script again
in each and leave a resource tracker process running.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from eliga_gui.core.errors import log_warning_once
from eliga_gui.runtime.executor import WORKER_LOST_UPDATE, UpdateCallback
from eliga_gui.runtime.process.worker import FROZEN_WORKER_FLAG, WorkerMessage, run_worker

_THREAD_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


def get_worker_command() -> list[str]:
    """Return the command line that starts a worker process."""
    if getattr(sys, "frozen", False):
        return [sys.executable, FROZEN_WORKER_FLAG]
    module_name, function_name = run_worker.__module__, run_worker.__name__
    program = f"from {module_name} import {function_name}; {function_name}()"
    return [sys.executable, "-P", "-c", program]


class WorkerProcess:
    """Starts a worker that inherits `descriptors`. Threads do the I/O, so only `join` blocks."""

    def __init__(self, descriptors: tuple[int, ...]) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_COUNT_VARIABLES, "1")
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        # With a separate process group, Ctrl-C reaches only the parent, which requests checkpoints.
        platform_options: dict[str, Any] = {"process_group": 0, "pass_fds": descriptors}
        if sys.platform == "win32":
            platform_options = {"creationflags": subprocess.CREATE_NO_WINDOW}
        self._process = subprocess.Popen(
            get_worker_command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            **platform_options,
        )
        # Whether the worker accepts jobs. It can become False before the process exits.
        self.is_alive = True
        # Called in the reader thread with each update, and with WORKER_LOST_UPDATE after the exit.
        self.on_update: UpdateCallback = lambda _: None
        self._is_compiling = False
        self._warm_up_future: Future[None] | None = None
        self._sent_settings: dict[type, object] = {}
        # None ends the writer thread.
        self._command_queue = queue.SimpleQueue[object]()
        self._io_threads = [
            threading.Thread(target=target, daemon=True)
            for target in (self._write_commands, self._read_replies)
        ]
        for thread in self._io_threads:
            thread.start()

    @property
    def has_exited(self) -> bool:
        """Whether the process has exited and been reaped."""
        return self._process.returncode is not None

    def send_command(self, command: object) -> None:
        """Enqueue `command`: a WorkerMessage, a JobRequest or a setting."""
        self._command_queue.put(command)

    def send_if_changed(self, setting: object) -> None:
        """Send a SharedDatasetHandle, Plan or thread count, unless it was the last of its type."""
        if self._sent_settings.get(type(setting)) is not setting:
            self._sent_settings[type(setting)] = setting
            self.send_command(setting)

    def warm_up(self) -> Future[None]:
        """Request the warm-up once. The future completes when it ends or the worker exits."""
        if self._warm_up_future is None:
            self._warm_up_future = Future()
            # A running future cannot be cancelled by one of its waiters.
            self._warm_up_future.set_running_or_notify_cancel()
            self.send_command(WorkerMessage.WARM_UP)
            if not self.is_alive:
                self._finish_warm_up()
        return self._warm_up_future

    def stop_job(self) -> None:
        """Request that the current job stop after its current step and send a checkpoint."""
        self._is_compiling = False
        self.send_command(WorkerMessage.STOP)

    def terminate_worker(self) -> None:
        """Kill the process, or, if it is compiling, let it cache the kernel and then exit."""
        if self._is_compiling:
            self.is_alive = False
            self.send_command(WorkerMessage.EXIT_AFTER_COMPILING)
        else:
            self.kill()

    def kill(self) -> None:
        """Kill the process immediately."""
        self.is_alive = False
        self._process.kill()

    def join(self) -> None:
        """Block until the process has exited and its pipes are closed."""
        for thread in self._io_threads:
            thread.join()

    def _finish_warm_up(self) -> None:
        if self._warm_up_future is not None and not self._warm_up_future.done():
            self._warm_up_future.set_result(None)

    def _write_commands(self) -> None:
        """Write the queued commands to the worker's standard input until None or a pipe error."""
        assert self._process.stdin is not None
        with suppress(OSError), self._process.stdin as pipe:
            while (command := self._command_queue.get()) is not None:
                pickle.dump(command, pipe, protocol=5)
                pipe.flush()

    def _read_replies(self) -> None:
        """Dispatch replies until the pipe closes, then reap the process and report its loss."""
        assert self._process.stdout is not None
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError), self._process.stdout as pipe:
                while True:
                    if (reply := pickle.load(pipe)) is WorkerMessage.WARM_UP:
                        self._finish_warm_up()
                    elif reply is WorkerMessage.COMPILING:
                        self._is_compiling = True
                    elif isinstance(reply, str):
                        log_warning_once(reply)
                    else:
                        self.on_update(reply)
        finally:
            self.kill()
            self._process.wait()
            self._command_queue.put(None)
            self._finish_warm_up()
            self.on_update(WORKER_LOST_UPDATE)
