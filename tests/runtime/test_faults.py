"""A short run of the fault injection benchmark."""

import sys

import pytest

from tests.benchmarks.faults import run_fault_rounds


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_injected_faults_lose_no_saved_work():
    event_counts = run_fault_rounds(range(2, 5))
    expected = {"run ended by SIGKILL", "app ended by SIGKILL", "run ended by SIGTERM"}
    assert expected <= set(event_counts)
    assert sum(count for event, count in event_counts.items() if "killed in a save" in event) >= 2
