"""The main program of a worker process.

It reads pickled commands from standard input, writes pickled replies to standard output, and
exits when standard input closes.
"""

import ctypes
import gc
import logging
import os
import pickle
import queue
import select
import signal
import sys
import threading
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import BinaryIO, override

from eliga_gui.core.errors import WARNING_LOGGER
lazy from eliga_gui.core.jit.compile_lock import is_compiling, load_numba
lazy from eliga_gui.runtime.executor import JobControl, JobRequest
lazy from eliga_gui.runtime.job_loop import execute_job
lazy from eliga_gui.runtime.process.shared_memory import SharedDatasetHandle
lazy from eliga_gui.runtime.warm_up import warm_up_kernels
lazy from eliga_gui.study.plan import Plan

# A frozen application has no separate interpreter, so it starts itself with this argument.
FROZEN_WORKER_FLAG = "--serve-as-worker"
_PR_SET_PDEATHSIG = 1
_COMPILE_POLL_INTERVAL_SECONDS = 0.05


class WorkerMessage(Enum):
    """The commands and replies that carry no data."""

    # Command: stop the current job after its current step.
    STOP = auto()
    # Command: load the default kernels. Also the reply when that is done.
    WARM_UP = auto()
    # Reply to STOP: a kernel is being compiled.
    COMPILING = auto()
    # Command: exit as soon as no kernel is being compiled.
    EXIT_AFTER_COMPILING = auto()


def run_worker_if_requested() -> None:
    """Run the worker if FROZEN_WORKER_FLAG is the only argument. Call this first in `main`."""
    if sys.argv[1:] == [FROZEN_WORKER_FLAG]:
        run_worker()


def run_worker() -> None:
    """Execute the commands of the parent process. Never returns."""
    if sys.platform == "linux":
        _set_parent_death_signal()
    command_pipe, reply_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Output that a library prints must not corrupt the pickled replies.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # Imports create almost no garbage, so collection would only slow down the start.
    gc.disable()
    load_numba()
    server = _WorkerServer(reply_pipe)
    gc.freeze()
    gc.enable()
    threading.Thread(target=server.read_commands, args=[command_pipe], daemon=True).start()
    server.execute_commands()


def _set_parent_death_signal() -> None:
    """Request SIGKILL on the parent's exit, which also works during imports and in C code."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # If the parent exited before that call, standard input has hung up.
    poller = select.poll()
    poller.register(0, select.POLLHUP)
    if poller.poll(0):
        os._exit(0)


def _exit_after_compiling() -> None:
    while is_compiling():
        time.sleep(_COMPILE_POLL_INTERVAL_SECONDS)
    os._exit(0)


class _WarningForwarder(logging.Handler):
    """Sends each message to the parent, which logs it once for all workers."""

    def __init__(self, send_reply: Callable[[str], None]) -> None:
        super().__init__()
        self._send_reply = send_reply

    @override
    def emit(self, record: logging.LogRecord) -> None:
        self._send_reply(record.getMessage())


class _WorkerServer:
    """Reads commands in one thread and executes them in another, so that a job can be stopped."""

    def __init__(self, reply_pipe: BinaryIO) -> None:
        self._reply_pipe = reply_pipe
        # Resolves the lazy import now, while the garbage collector is disabled.
        self._execute_job = execute_job
        self._command_queue = queue.SimpleQueue[object]()
        self._job_control = JobControl()
        self._reply_lock = threading.Lock()
        WARNING_LOGGER.addHandler(_WarningForwarder(self._send_reply))

    def read_commands(self, command_pipe: BinaryIO) -> None:
        """Apply control commands immediately and enqueue the others. Exit the process at EOF."""
        try:
            while True:
                match command := pickle.load(command_pipe):
                    case WorkerMessage.STOP:
                        self._job_control.stop_event.set()
                        if is_compiling():
                            self._send_reply(WorkerMessage.COMPILING)
                    case WorkerMessage.EXIT_AFTER_COMPILING:
                        threading.Thread(target=_exit_after_compiling).start()
                    case int(n_threads):
                        self._job_control.n_threads = n_threads
                    case JobRequest():
                        self._job_control.stop_event.clear()
                        self._command_queue.put(command)
                    case _:
                        self._command_queue.put(command)
        finally:
            os._exit(0)

    def execute_commands(self) -> None:
        """Execute the queued commands in order. A data set and a plan must precede any job."""
        while True:
            match command := self._command_queue.get():
                case SharedDatasetHandle():
                    dataset = command.attach_dataset()
                case Plan():
                    plan = command
                case JobRequest():
                    self._send_reply(
                        self._execute_job(
                            dataset, plan, command, self._job_control, self._send_reply
                        )
                    )
                case WorkerMessage.WARM_UP:
                    warm_up_kernels(should_continue=self._command_queue.empty)
                    self._send_reply(WorkerMessage.WARM_UP)

    def _send_reply(self, reply: object) -> None:
        """Write the pickled `reply`, or exit the process if the pipe is closed."""
        try:
            with self._reply_lock:
                pickle.dump(reply, self._reply_pipe, protocol=5)
                self._reply_pipe.flush()
        except OSError:
            os._exit(0)
