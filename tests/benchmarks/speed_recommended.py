"""The default search through the API and the command line, at a base size and ten times that."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eliga_gui import EligaSelector
from tests.benchmarks.harness import (
    MAX_GROWTH_FACTOR,
    BenchmarkResult,
    get_real_data_path,
    measure_seconds,
    time_call,
)
from tests.planted import make_planted_data


class ScalingCase(NamedTuple):
    """A generated data set at two sizes, each (n_samples, n_features)."""

    base_shape: tuple[int, int]
    large_shape: tuple[int, int]
    n_classes: int = 2
    # The fraction of nonzero values.
    density: float = 1


CASES = {
    "wide": ScalingCase((60, 5000), (60, 50_000)),
    "tall": ScalingCase((5000, 100), (50_000, 100)),
    "sparse": ScalingCase((300, 2000), (300, 20_000), density=0.05),
    "14 classes": ScalingCase((210, 1000), (210, 10_000), n_classes=14),
}
MAX_LEUKEMIA_SECONDS = 30


def generate_data(shape, n_classes, density):
    values, labels = make_planted_data(*shape, 2 * n_classes + 4, n_classes)
    if density < 1:
        values = np.ceil(values - np.quantile(values, 1 - density)).clip(0)
    return values, labels


def time_cli_on_file(path):
    command = [sys.executable, "-m", "eliga_gui", "run", path, "--json"]
    return time_call(subprocess.run, command, check=True, capture_output=True)


def time_selector(values, labels):
    return measure_seconds(lambda: EligaSelector(random_state=0).fit(values, labels))


def time_cli(values, labels):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "data.csv")
        header = ",".join([*(f"f{index}" for index in range(values.shape[1])), "class"])
        np.savetxt(path, np.column_stack([values, labels]), "%.4g", ",", header=header, comments="")
        return time_cli_on_file(path)


def run_benchmarks(quick):
    timers = {"One list, API": time_selector, "Whole study, command line": time_cli}
    for name in ["wide"] if quick else CASES:
        case = CASES[name]
        base_data = generate_data(case.base_shape, case.n_classes, case.density)
        large_data = generate_data(case.large_shape, case.n_classes, case.density)
        # Compile the kernels.
        time_selector(*base_data)
        for interface, timer in timers.items():
            base_seconds, large_seconds = timer(*base_data), timer(*large_data)
            yield BenchmarkResult(
                "{}, {}, {:,} × {:,}".format(interface, name, *case.large_shape),
                large_seconds,
                MAX_GROWTH_FACTOR * base_seconds,
                f"{MAX_GROWTH_FACTOR} × a tenth of the size",
                target_ratio=1,
                note=f"{large_seconds / base_seconds:.1f} times as long",
            )
    seconds = time_cli_on_file(get_real_data_path("papers/leukemia.csv.gz"))
    title = "Whole study, command line, Leukemia"
    yield BenchmarkResult(title, seconds, MAX_LEUKEMIA_SECONDS, "limit", target_ratio=1)
