"""A file lock that makes one process compile each kernel while the others wait for its cache."""

import threading
from contextlib import ExitStack
from pathlib import Path

from numba.core import event
from numba.core.registry import cpu_target
lazy from filelock import FileLock

# After this time, the holder of a lock is assumed to be suspended.
LOCK_TIMEOUT_SECONDS = 120


class CompileLock(event.Listener):
    """Tracks, per thread, the file locks acquired at each depth of numba's compiler lock.

    A kernel acquires its callees' locks after its own, and imports are acyclic, so two processes
    cannot deadlock.
    """

    def __init__(self) -> None:
        self.locks_by_thread: dict[int, list[ExitStack]] = {}
        self._is_enabled = True

    def on_start(self, _: object) -> None:
        self.locks_by_thread.setdefault(threading.get_ident(), []).append(ExitStack())

    def on_end(self, _: object) -> None:
        if lock_stacks := self.locks_by_thread.get(threading.get_ident()):
            lock_stacks.pop().close()

    def acquire_lock(self, cache_directory: Path) -> None:
        """Lock `cache_directory`, if possible, until the thread's innermost compilation ends."""
        if self._is_enabled and (lock_stacks := self.locks_by_thread.get(threading.get_ident())):
            lock = FileLock(
                cache_directory / "compiling.lock", LOCK_TIMEOUT_SECONDS, is_singleton=True
            )
            try:
                lock_stacks[-1].enter_context(lock)
            except OSError:
                self.disable_locking()

    def disable_locking(self) -> None:
        """Release the thread's locks and acquire no more, so that processes compile in parallel."""
        self._is_enabled = False
        for lock_stack in self.locks_by_thread.get(threading.get_ident(), ()):
            lock_stack.close()


COMPILE_LOCK = CompileLock()
event.register("numba:compiler_lock", COMPILE_LOCK)


def is_compiling() -> bool:
    """Return whether any thread holds numba's compiler lock."""
    return any(list(COMPILE_LOCK.locks_by_thread.values()))


def load_numba() -> None:
    """Load numba's lazily imported modules now, instead of at the first kernel call."""
    cpu_target.target_context.refresh()
