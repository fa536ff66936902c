"""Kernels run, and give the right result, whatever the state of the cache directory."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from eliga_gui.core.errors import log_warning_once
from eliga_gui.core.jit import cache, compile_lock
from eliga_gui.core.jit.decorator import kernel
from eliga_gui.runtime.process.worker_handle import WorkerProcess
from tests.project.files import simulate_full_disk
from tests.runtime.support import wait_until

DAMAGE_FUNCTIONS = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "garbage": lambda content: content[::-1],
    "one flipped bit": lambda content: content[:-40] + bytes([content[-40] ^ 1]) + content[-39:],
}


def double_value(value):
    return 2 * value


def count_compilations(value=21):
    """Call a new dispatcher of `double_value`, as a new process would; return its cache misses."""
    dispatcher = kernel()(double_value)
    assert dispatcher(value) == 2 * value
    return dispatcher.stats.cache_misses.total()


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE_DIRECTORY", tmp_path / "cache")
    monkeypatch.setattr(compile_lock.COMPILE_LOCK, "_is_enabled", True)
    log_warning_once.cache_clear()
    return cache.CACHE_DIRECTORY


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
@pytest.mark.parametrize("damage", DAMAGE_FUNCTIONS)
def test_damaged_file_is_rebuilt(cache_directory, suffix, damage, caplog):
    assert count_compilations() == 1
    (path,) = cache_directory.rglob(f"*{suffix}")
    path.write_bytes(DAMAGE_FUNCTIONS[damage](path.read_bytes()))
    assert [count_compilations(), count_compilations()] == [1, 0]
    assert not caplog.messages


def test_data_file_of_another_signature_is_not_used(cache_directory):
    assert [count_compilations(3), count_compilations(0.25)] == [1, 1]
    shutil.copyfile(*sorted(cache_directory.rglob("*.nbc")))
    assert [count_compilations(0.25), count_compilations(3)] == [1, 0]


def test_directory_that_is_deleted_after_the_import_is_created_again(cache_directory):
    dispatcher = kernel()(double_value)
    dispatcher(0.5)
    shutil.rmtree(cache_directory)
    assert dispatcher(4) == 8
    assert count_compilations() == 0


def test_full_disk_gives_one_warning_and_leaves_no_partial_file(cache_directory, caplog):
    with simulate_full_disk(100):
        assert [count_compilations(), count_compilations()] == [1, 1]
    (message,) = caplog.messages
    assert f"{cache_directory}: the disk is full" in message
    assert {path.suffix for path in cache_directory.glob("*/*")} <= {".lock"}


def test_read_only_cache_is_still_read(cache_directory, monkeypatch, caplog):
    count_compilations(3)
    original_open = Path.open

    def open_read_only(path, mode="r", *args, **kwargs):
        if "r" not in mode:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return original_open(path, mode, *args, **kwargs)

    monkeypatch.setattr(Path, "open", open_read_only)
    assert [count_compilations(3), count_compilations(0.25)] == [0, 1]
    (message,) = caplog.messages
    assert "read-only" in message


def test_nothing_is_written_beside_the_source_if_the_directory_is_a_file(cache_directory, caplog):
    cache_directory.touch()
    assert count_compilations() == 1
    assert len(caplog.messages) == 1
    assert not list(Path(__file__).parent.rglob("*.nb?"))


def test_warning_of_several_workers_is_logged_once_by_the_parent(
    cache_directory, monkeypatch, caplog, capfd
):
    cache_directory.touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache_directory))
    workers = [WorkerProcess(descriptors=()) for _ in range(2)]
    try:
        for worker in workers:
            worker.warm_up()
        wait_until(lambda: log_warning_once.cache_info().hits)
        assert all(worker.is_alive for worker in workers)
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
    (message,) = caplog.messages
    assert str(cache_directory) in message
    assert capfd.readouterr().err == ""
