"""The limits that differ on Windows and macOS, on a simulated platform."""

import os
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from eliga_gui.data import limits
from eliga_gui.runtime.process import executor
from eliga_gui.ui import app

GIGABYTE = 10**9


def simulate_platform(monkeypatch, module, platform):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform=platform))


@pytest.mark.parametrize(
    ("platform", "n_cores", "n_requested", "expected"),
    [
        ("win32", 128, None, 61),
        ("win32", 8, 100, 61),
        ("linux", 128, None, 128),
        ("darwin", 8, 500, 61),
        ("win32", 8, None, 8),
    ],
)
def test_worker_limit(monkeypatch, platform, n_cores, n_requested, expected):
    simulate_platform(monkeypatch, executor, platform)
    monkeypatch.setattr(os, "process_cpu_count", lambda: n_cores)
    with closing(executor.ProcessExecutor()) as process_executor:
        process_executor.set_worker_limit(n_requested)
        assert process_executor.max_workers == expected


@pytest.mark.parametrize(("platform", "expected_milliseconds"), [("win32", 1), ("linux", 0)])
def test_switch_interval_is_a_whole_millisecond_on_windows(
    monkeypatch, platform, expected_milliseconds
):
    simulate_platform(monkeypatch, app, platform)
    assert int(app.get_switch_interval() * 1e6) // 1000 == expected_milliseconds


@pytest.mark.parametrize(
    ("platform", "own_gigabytes", "expected_gigabytes"),
    [("darwin", 1, 3), ("darwin", 6, 1), ("win32", 1, 1)],
)
def test_macos_counts_part_of_the_active_memory_of_other_programs(
    monkeypatch, platform, own_gigabytes, expected_gigabytes
):
    simulate_platform(monkeypatch, limits, platform)
    system_memory = SimpleNamespace(available=GIGABYTE, active=5 * GIGABYTE)
    own_memory = SimpleNamespace(rss=own_gigabytes * GIGABYTE)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: system_memory)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: own_memory)
    # The cgroup limit of the test machine does not apply.
    monkeypatch.setattr(limits.Path, "read_text", lambda _: "max")
    assert limits.get_available_memory() == expected_gigabytes * GIGABYTE
