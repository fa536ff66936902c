"""Timing, result records and Markdown tables for the benchmarks."""

import time
from dataclasses import dataclass

from tests.shared_data import DATA_DIRECTORY

# When an input grows tenfold, the time may grow by at most this factor.
MAX_GROWTH_FACTOR = 15


@dataclass(frozen=True)
class BenchmarkResult:
    """A measurement of ELIGA and a reference value from the same run; lower is better."""

    case: str
    measured: float
    reference: float
    reference_name: str
    # The smallest ratio that meets the target, or None if the case has no target.
    target_ratio: float | None = None
    unit: str = "s"
    note: str = ""

    @property
    def ratio(self):
        return self.reference / self.measured


def time_call(function, *arguments, **keywords):
    """Return the wall-clock seconds of one call of `function`."""
    start_time = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start_time


def measure_seconds(function, min_total_seconds=0.3):
    """Call `function` repeatedly for `min_total_seconds`, at least once; return the best time."""
    durations = [time_call(function)]
    while sum(durations) < min_total_seconds:
        durations.append(time_call(function))
    return min(durations)


def get_real_data_path(name):
    """Return the path of the real data set `name`; the FileNotFoundError skips the benchmark."""
    path = DATA_DIRECTORY / name
    if not path.exists():
        raise FileNotFoundError(
            f"{name} is absent; set ELIGA_DATA to the directory of real data sets"
        )
    return path


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles):
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))
