"""Bias and coverage of the default estimate: python -m tests.benchmarks.honesty [STUDY ...]

noise      60 x 5,000 of pure noise
patients   30 patients with random classes and five near-identical rows each, with their ids
replicates the same without ids, so that the duplicates must be detected
coverage   simulated signals whose true UAR is measured on a large independent sample
"""

import argparse
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.stats import binom
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits

from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.summary import summarize_study
from tests.benchmarks.harness import print_header, print_row
from tests.planted import to_dataset
from tests.studies import make_study, run_pending_jobs

N_INDEPENDENT_SAMPLES = 4000
N_PATIENTS, ROWS_PER_PATIENT = 30, 5
CHANCE_LEVEL, MAX_BIAS = 0.5, 0.02
FALSE_POSITIVE_RATE = 0.05
FEATURES_PER_BLOCK = 10
# Every third feature is informative, so that a block holds several of them.
INFORMATIVE_STRIDE = 3


class SignalSpec(NamedTuple):
    """The parameters of a simulated data set."""

    class_sizes: tuple[int, ...]
    n_features: int
    n_informative: int
    # In standard deviations.
    shift: float
    block_correlation: float


SIGNALS = {
    "weak, 60 x 1,000": SignalSpec((30, 30), 1000, 10, 0.7, 0),
    "strong, 40 x 1,000": SignalSpec((20, 20), 1000, 5, 1.5, 0),
    "blocks, unequal classes, 100 x 500": SignalSpec((75, 25), 500, 20, 0.9, 0.6),
    "4 classes, 80 x 500": SignalSpec((20,) * 4, 500, 12, 1.3, 0),
}


def run_default_study(dataset, seed):
    """Return the summary of the default study on `dataset`, skipping the analysis jobs."""
    return summarize_study(run_pending_jobs(make_study(dataset, seed=seed), SearchJob))[0]


def make_null_dataset(kind, rng):
    """Return a dataset of `kind` (see the module docstring) with labels assigned at random."""
    if kind == "noise":
        return to_dataset(rng.normal(size=(60, 5000)), rng.permutation(np.arange(60) % 2))
    patients = np.repeat(np.arange(N_PATIENTS), ROWS_PER_PATIENT)
    values = rng.normal(size=(N_PATIENTS, 1000))[patients]
    values += 0.1 * rng.normal(size=values.shape)
    labels = rng.permutation(np.arange(N_PATIENTS) % 2)[patients]
    if kind == "replicates":
        return to_dataset(values, labels)
    names = tuple(map(str, range(N_PATIENTS)))
    return to_dataset(values, labels, groups=patients, group_names=names, group_column="patient")


def report_null_study(kind, n_datasets):
    """Print the mean estimate and the verdict counts over `n_datasets` null datasets of `kind`."""
    estimates, verdict_counts = [], Counter()
    for seed in range(n_datasets):
        rng = np.random.default_rng([len(kind), seed])
        summary = run_default_study(make_null_dataset(kind, rng), seed)
        estimates.append(summary.headline.mean)
        verdict_counts[summary.verdict] += 1
    # The 95th percentile of the count of false positives at the nominal rate.
    max_false_positives = int(binom.ppf(0.95, n_datasets, FALSE_POSITIVE_RATE))
    is_unbiased = abs(np.mean(estimates) - CHANCE_LEVEL) <= MAX_BIAS
    status = "met" if is_unbiased and verdict_counts["signal"] <= max_false_positives else "MISSED"
    counts = (verdict_counts[verdict] for verdict in ("signal", "unclear", "no-signal"))
    print_row(kind, n_datasets, f"{np.mean(estimates):.3f}", *counts, status)


def simulate_signal(spec, rng, size_factor=1):
    """Return values and labels drawn from `spec`, with `size_factor` times its class sizes."""
    n_classes = len(spec.class_sizes)
    labels = np.repeat(np.arange(n_classes), np.multiply(spec.class_sizes, size_factor))
    n_blocks = spec.n_features // FEATURES_PER_BLOCK
    block_factors = rng.normal(size=(len(labels), n_blocks)).repeat(FEATURES_PER_BLOCK, axis=1)
    values = np.sqrt(1 - spec.block_correlation) * rng.normal(size=block_factors.shape)
    values += np.sqrt(spec.block_correlation) * block_factors
    for index in range(spec.n_informative):
        values[:, index * INFORMATIVE_STRIDE] += spec.shift * (labels == index % n_classes)
    return values, labels


def report_coverage(name, n_datasets):
    """Print how often the interval covers the true UAR, over `n_datasets` of SIGNALS[`name`]."""
    spec, intervals, true_scores = SIGNALS[name], [], []
    for seed in range(n_datasets):
        rng = np.random.default_rng([list(SIGNALS).index(name), seed])
        summary = run_default_study(to_dataset(*simulate_signal(spec, rng)), seed)
        values, y_true = simulate_signal(spec, rng, N_INDEPENDENT_SAMPLES // sum(spec.class_sizes))
        y_pred = summary.model.fitted.predict(values[:, summary.model.features]).labels
        true_scores.append(balanced_accuracy_score(y_true, y_pred))
        intervals.append((summary.headline.low, summary.headline.mean, summary.headline.high))
    lows, estimates, highs = np.transpose(intervals)
    procedure_score = np.mean(true_scores)
    coverages = [
        np.mean((lows <= score) & (score <= highs)) for score in (procedure_score, true_scores)
    ]
    print_row(
        name,
        n_datasets,
        *(f"{value:.3f}" for value in (procedure_score, estimates.mean(), (highs - lows).mean())),
        *(f"{coverage:.0%}" for coverage in coverages),
    )


def main():
    all_studies = ("noise", "patients", "replicates", "coverage")
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("studies", nargs="*", choices=all_studies, help="default: all")
    parser.add_argument("--sets", type=int, default=100, help="data sets per study")
    arguments = parser.parse_args()
    studies = arguments.studies or all_studies
    if null_kinds := [kind for kind in studies if kind != "coverage"]:
        print_header("Data", "Sets", "Mean UAR", "Signal", "Unclear", "No signal", "Target")
        for kind in null_kinds:
            report_null_study(kind, arguments.sets)
    if "coverage" in studies:
        print_header(
            *("Signal", "Sets", "True UAR", "Mean estimate", "Interval width"),
            *("Covers the procedure's UAR", "Covers the final model's"),
        )
        for name in SIGNALS:
            report_coverage(name, arguments.sets // 2)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
