"""The scoring kernels against peak CPU throughput, and the speedups of caching and threads."""

import re
from functools import partial

import numba
import numpy as np

from eliga_gui.core.jit.simd import SIMD_WIDTH, allocate_aligned, broadcast_scalar, reduce_sum
from eliga_gui.data.subsets import Subsets
from eliga_gui.models.algebra import (
    BLOCK_DEPTH,
    TILE_ROWS,
    add_column_products,
    add_scaled_rows,
    compute_weighted_gram,
)
from eliga_gui.scoring.evaluator import Evaluator
from eliga_gui.scoring.options import ScoringOptions
from tests.benchmarks.harness import BenchmarkResult, measure_seconds
from tests.planted import make_planted_data, to_training_data

N_COLUMNS, N_ROWS = 64, 512
N_REPETITIONS = 200
COLUMN_PRODUCTS, WEIGHTED_GRAM, SCALED_ROWS = range(3)
# For each kernel, its title and its multiply-adds per call.
KERNELS = {
    COLUMN_PRODUCTS: ("products of rows", N_COLUMNS * N_COLUMNS * N_ROWS),
    WEIGHTED_GRAM: ("interior-point system", N_COLUMNS * (N_COLUMNS + TILE_ROWS) // 2 * N_ROWS),
    SCALED_ROWS: ("matrix times vector (a load for each multiply-add)", N_COLUMNS * N_ROWS),
}


@numba.njit
def _run_multiply_adds(count, x):
    """Run `count` multiply-adds in registers. Ten independent chains saturate the FMA units."""
    a, b, c = broadcast_scalar(x), broadcast_scalar(x + 1), broadcast_scalar(x + 2)
    d, e = broadcast_scalar(x + 3), broadcast_scalar(x + 4)
    f, g, h, i, j = a + 5.0, b + 5.0, c + 5.0, d + 5.0, e + 5.0
    for _ in range(count // (10 * SIMD_WIDTH)):
        a, b, c, d, e = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x
        f, g, h, i, j = f * x + x, g * x + x, h * x + x, i * x + x, j * x + x
    return reduce_sum(a + b + c + d + e + f + g + h + i + j)


@numba.njit
def _run_kernel(kernel, n_repetitions):
    """Call `kernel`, a key of KERNELS, `n_repetitions` times on a constant matrix."""
    x = allocate_aligned(N_COLUMNS, N_ROWS)
    sums = allocate_aligned(N_COLUMNS + TILE_ROWS, N_ROWS)
    active_rows = np.empty(BLOCK_DEPTH, np.int64)
    x.fill(0.5)
    sums.fill(0.0)
    for _ in range(n_repetitions):
        if kernel == COLUMN_PRODUCTS:
            block = (0, N_COLUMNS, 0, N_ROWS)
            add_column_products(x, N_COLUMNS, block, 1.0, True, active_rows, sums)
        elif kernel == WEIGHTED_GRAM:
            compute_weighted_gram(x, N_COLUMNS, x[0], N_ROWS, False, sums)
        else:
            add_scaled_rows(x, x[0], 0, N_COLUMNS, 0, N_ROWS, sums[0])
    return sums[0, 0]


def measure_kernel_throughput():
    """Yield results whose ratio is the fraction of the peak multiply-add rate a kernel reaches."""
    _run_kernel(COLUMN_PRODUCTS, 1)
    _run_multiply_adds(1, 0.5)
    assembly = "".join(_run_kernel.inspect_asm().values())
    registers = ", ".join(sorted(set(re.findall(r"fmadd\w+pd.*%([xyz]mm)", assembly))))
    note = f"{SIMD_WIDTH} lanes; packed multiply-adds on {registers or 'no x86'}"
    for kernel, (title, count) in KERNELS.items():
        seconds = measure_seconds(partial(_run_kernel, kernel, N_REPETITIONS), 0.1)
        peak_seconds = measure_seconds(partial(_run_multiply_adds, N_REPETITIONS * count, 0.5), 0.1)
        yield BenchmarkResult(
            f"kernel: {title}", seconds, peak_seconds, "arithmetic limit", note=note
        )


def measure_evaluator_speedups():
    """Yield the gains of the fitness cache, of two threads and of incremental feature removal."""
    n_features = 2000
    data = to_training_data(*make_planted_data(300, n_features))
    options = ScoringOptions(classifier="linear-svm", objective="weighted-sum")
    rng = np.random.default_rng(0)
    subsets = Subsets.from_iterable(rng.choice(n_features, 10, replace=False) for _ in range(300))
    evaluator = Evaluator(data, options)
    threaded_evaluator = Evaluator(data, options, get_thread_count=lambda: 2)
    evaluator.compute_fitness(subsets)
    # compute_headline_scores bypasses the cache.
    uncached_seconds = measure_seconds(lambda: evaluator.compute_headline_scores(subsets))
    yield BenchmarkResult(
        "300 subsets from the cache",
        measure_seconds(lambda: evaluator.compute_fitness(subsets)),
        uncached_seconds,
        "uncached",
    )
    yield BenchmarkResult(
        "300 subsets on two threads",
        measure_seconds(lambda: threaded_evaluator.compute_headline_scores(subsets)),
        uncached_seconds,
        "one thread",
    )

    base, candidates = np.arange(n_features), np.arange(100)
    reduced_subsets = Subsets.from_iterable(np.delete(base, feature) for feature in candidates)
    # Compile the kernels.
    evaluator.compute_removal_fitness(base, candidates)
    yield BenchmarkResult(
        "dropping each of 100 from 2,000",
        measure_seconds(lambda: Evaluator(data, options).compute_removal_fitness(base, candidates)),
        measure_seconds(lambda: evaluator.compute_headline_scores(reduced_subsets)),
        "uncached",
    )
