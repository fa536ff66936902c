"""The GUI entry point: the event loop, logging and the top-level exception handlers."""

import asyncio
import logging
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from logging.handlers import RotatingFileHandler
from pathlib import Path
from signal import SIGINT, SIGTERM, signal
from typing import Any

from PySide6.QtWidgets import QApplication

from eliga_gui.app.tasks import cancel_all_tasks, report_error, set_error_display
from eliga_gui.core.directories import get_state_directory
from eliga_gui.core.version import VERSION
from eliga_gui.ui.garbage_collector import GarbageCollectionTimer
from eliga_gui.ui.shell.prompts import QtErrorDisplay
from eliga_gui.ui.window import MainWindow

# qasync uses the Qt binding that is already imported, so PySide6 must come first.
import qasync  # isort: skip

LOG_FILE_NAME = "eliga.log"
MAX_LOG_BYTES = 1_000_000
# Painting a frame acquires the GIL hundreds of times, each waiting up to this long for a thread.
# Windows truncates the wait to whole milliseconds, and with 0 the waiting threads spin.
SWITCH_INTERVAL_SECONDS, WINDOWS_SWITCH_INTERVAL_SECONDS = 0.0001, 0.001


def launch_app(path: Path | None) -> int:
    """Run the application with `path` open, and return the exit status."""
    with asyncio.Runner(loop_factory=create_event_loop) as runner:
        runner.run(_run_window(path))
    return 0


def get_switch_interval() -> float:
    """Return the seconds for which a thread waits before it requests the GIL."""
    return WINDOWS_SWITCH_INTERVAL_SECONDS if sys.platform == "win32" else SWITCH_INTERVAL_SECONDS


def create_event_loop() -> asyncio.AbstractEventLoop:
    """Create the `QApplication`, show reported errors in its dialogs, and return its loop."""
    warnings.filterwarnings("ignore", "'asyncio.iscoroutinefunction'", DeprecationWarning)
    sys.setswitchinterval(get_switch_interval())
    app = QApplication(sys.argv[:1])
    GarbageCollectionTimer(app)
    app.setApplicationName("ELIGA")
    app.setApplicationVersion(VERSION)
    app.setDesktopFileName("eliga")
    app.setQuitOnLastWindowClosed(False)
    set_error_display(QtErrorDisplay())
    loop: asyncio.AbstractEventLoop = qasync.QEventLoop(app)
    loop.set_default_executor(ThreadPoolExecutor())
    return loop


def install_error_handlers() -> None:
    """Log to a file and pass uncaught exceptions to `report_error`. Threads only log theirs."""
    file_handler = RotatingFileHandler(
        get_state_directory() / LOG_FILE_NAME,
        maxBytes=MAX_LOG_BYTES,
        backupCount=1,
        encoding="utf-8",
        delay=True,
    )
    file_handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(file_handler)
    sys.excepthook = lambda error_type, error, traceback: report_error(error)
    threading.excepthook = lambda args: logging.error(
        "Uncaught exception in a thread", exc_info=args.exc_value
    )
    asyncio.get_running_loop().set_exception_handler(_handle_loop_exception)


def _handle_loop_exception(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Report the exception of a loop callback. Pass any other `context` to the default handler."""
    if "handle" in context and "exception" in context:
        report_error(context["exception"])
    else:
        loop.default_exception_handler(context)


async def _run_window(path: Path | None) -> None:
    """Show the window, open `path` and return once the window has closed."""
    install_error_handlers()
    window, closed_event = MainWindow(), asyncio.Event()
    window.window_closed.connect(closed_event.set)
    loop = asyncio.get_running_loop()
    for signal_number in (SIGINT, SIGTERM):
        signal(signal_number, lambda *_: loop.call_soon_threadsafe(window.shut_down))
    window.start_up(str(path) if path else None)
    try:
        await closed_event.wait()
    finally:
        window.search_controller.close()
        await cancel_all_tasks()
