"""Reading a CSV file, against pandas: time, and the peak memory of a new process."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from eliga_gui.io.loading import load_dataset
from tests.benchmarks.harness import BenchmarkResult, measure_seconds


class CsvSpec(NamedTuple):
    """The shape and contents of a generated CSV file."""

    n_samples: int
    n_features: int
    number_format: str
    missing_fraction: float


CASES = {
    "wide": CsvSpec(200, 60_000, "{:.3f}", 0),
    "wide, 17 digits": CsvSpec(200, 20_000, "{!r}", 0),
    "wide, 5% missing": CsvSpec(200, 20_000, "{:.3f}", 0.05),
    "tall": CsvSpec(100_000, 200, "{:.3f}", 0),
    "tall, 17 digits": CsvSpec(30_000, 200, "{!r}", 0),
}
METHYLATION_SPEC = CsvSpec(100, 850_000, "{:.3f}", 0.001)
N_DISTINCT_CELLS = 50_000
MIN_TOTAL_SECONDS = 2
ELIGA_SCRIPT = "from eliga_gui.io.loading import load_dataset; load_dataset(sys.argv[1])"
PANDAS_SCRIPT = "import pandas; pandas.read_csv(sys.argv[1], low_memory=False)"


def write_csv(path, spec):
    """Write random numbers as `spec` describes, with a last column of two classes."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(0, 3, N_DISTINCT_CELLS).tolist()
    cells = np.array([spec.number_format.format(number) for number in numbers], object)
    cells[: int(spec.missing_fraction * len(cells))] = "NA"
    with path.open("w") as file:
        print(*(f"cg{index:08}" for index in range(spec.n_features)), "class", sep=",", file=file)
        for row_index in range(spec.n_samples):
            row = ",".join(rng.choice(cells, spec.n_features))
            print(row, "ab"[row_index % 2], sep=",", file=file)


def measure_peak_megabytes(script, path):
    """Return the peak resident memory of a new process that runs `script` on `path`."""
    # Unlike ru_maxrss, Linux's VmHWM is not inherited from the parent.
    status_path = Path("/proc/self/status")
    # On other systems this raises FileNotFoundError, which skips the benchmark.
    status_path.stat()
    program = f"import sys; {script}; print(open('{status_path}').read())"
    status = subprocess.check_output([sys.executable, "-c", program, path], text=True)
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def run_benchmarks(quick):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "table.csv"
        for name, spec in CASES.items():
            if quick:
                spec = spec._replace(n_samples=spec.n_samples // 5)
            write_csv(path, spec)
            case = f"{name}, {spec.n_samples:,} x {spec.n_features:,}"
            seconds = measure_seconds(lambda: load_dataset(path), MIN_TOTAL_SECONDS)
            pandas_seconds = measure_seconds(
                lambda: pd.read_csv(path, low_memory=False), MIN_TOTAL_SECONDS
            )
            yield BenchmarkResult(case, seconds, pandas_seconds, "pandas", target_ratio=1)
            if name == "wide" and not quick:
                yield BenchmarkResult(
                    f"{case}, memory",
                    measure_peak_megabytes(ELIGA_SCRIPT, path),
                    measure_peak_megabytes(PANDAS_SCRIPT, path),
                    "pandas",
                    target_ratio=2,
                    unit="MB",
                )
        if not quick:
            spec = METHYLATION_SPEC
            write_csv(path, spec)
            yield BenchmarkResult(
                f"{spec.n_samples:,} x {spec.n_features:,}, memory",
                measure_peak_megabytes(ELIGA_SCRIPT, path),
                np.dtype(np.float64).itemsize * spec.n_samples * spec.n_features / 1e6,
                "the matrix alone",
                unit="MB",
            )
