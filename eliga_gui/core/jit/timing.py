"""Measuring run time without the JIT compilation time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event


@contextmanager
def measure_run_seconds(record: Callable[[float], object]) -> Iterator[None]:
    """Call `record` with the block's duration in seconds, minus the time in numba's compiler."""
    compile_seconds: list[float] = []
    start = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compile_seconds.append):
        yield
    record(max(time.perf_counter() - start - sum(compile_seconds), 0))
