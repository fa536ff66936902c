"""The file lock around kernel compilation."""

import os
import subprocess
import sys

from filelock import FileLock

from eliga_gui.core.jit import compile_lock

PROGRAM = """
import sys
from eliga_gui.core.jit.decorator import kernel

@kernel()
def inner(x):
    return x + 1

@kernel()
def outer(x):
    return 2 * inner(x)

print("ready", flush=True)
sys.stdin.readline()
print(outer(3), outer.stats.cache_misses.total() + inner.stats.cache_misses.total())
"""


def test_only_one_of_two_concurrent_processes_compiles_a_kernel(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    processes = [
        subprocess.Popen(
            [sys.executable, tmp_path / "program.py"],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for _ in range(2)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    assert sorted(process.communicate(timeout=120)[0] for process in processes) == [
        "8 0\n",
        "8 2\n",
    ]


def test_lock_of_a_suspended_process_is_awaited_only_once(tmp_path, monkeypatch):
    monkeypatch.setattr(compile_lock, "LOCK_TIMEOUT_SECONDS", 0.05)
    lock = compile_lock.CompileLock()
    lock.on_start(None)
    with FileLock(tmp_path / "compiling.lock"):
        lock.acquire_lock(tmp_path)
    lock.acquire_lock(tmp_path)
    with FileLock(tmp_path / "compiling.lock", blocking=False) as other_lock:
        assert other_lock.is_locked


def test_disabling_releases_the_locks_of_outer_kernels(tmp_path):
    lock = compile_lock.CompileLock()
    lock.on_start(None)
    lock.acquire_lock(tmp_path)
    lock.on_start(None)
    lock.disable_locking()
    with FileLock(tmp_path / "compiling.lock", blocking=False) as other_lock:
        assert other_lock.is_locked
