"""Whole searches against other libraries, and how their time scales with the feature count."""

import warnings
from unittest.mock import patch

import numpy as np
from mlxtend.feature_selection import SequentialFeatureSelector as MlxtendSelector
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.svm import SVC, LinearSVC
from sklearn_genetic import GAFeatureSelectionCV

from eliga_gui.data.dataset import Partition
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.search.registry import METHODS
from tests.benchmarks.harness import (
    MAX_GROWTH_FACTOR,
    BenchmarkResult,
    get_real_data_path,
    measure_seconds,
    time_call,
)
from tests.planted import make_planted_data, to_training_data
from tests.search.problems import make_problem, run_search

PAPER_DATASETS = {
    "Leukemia": ("leukemia.csv.gz", ReadOptions(split_column="split", ignore=("paper_split",))),
    "Madelon": ("madelon.csv.gz", ReadOptions(split_column="split", ignore=("paper_split",))),
    "Dexter": ("dexter_train.arff.gz", ReadOptions()),
    "GCM": ("gcm_1363genes.csv.gz", ReadOptions()),
}
SCORING = "balanced_accuracy"
TARGET_SPEEDUP = 20
POPULATION_SIZE = 50
# Without a limit the peer's GA starts with half of the features, which would slow it unfairly.
MAX_GA_FEATURE_FRACTION = 0.03


def load_training_data(name, max_features=None):
    """Return the non-test rows of data set `name`; `max_features` keeps that many varying ones."""
    file_name, options = PAPER_DATASETS[name]
    dataset = load_dataset(get_real_data_path(f"papers/{file_name}"), options)
    rows = slice(None) if dataset.partitions is None else dataset.partitions != Partition.TEST
    values = dataset.values[rows]
    if max_features:
        values = values[:, values.std(axis=0) > 0][:, :max_features]
    return to_training_data(values, dataset.target.labels[rows])


def select_fastest_svm(data, subset_size):
    """Return whichever of scikit-learn's linear SVMs fits `subset_size` features faster."""
    train_rows = data.folds[0].train
    subset = np.random.default_rng(0).choice(data.n_features, subset_size, replace=False)
    X, y = data.columns[subset][:, train_rows].T.astype(float), data.target.labels[train_rows]
    candidates = (
        LinearSVC(C=100, class_weight="balanced"),
        # max_iter ends a fit that is already slower than LinearSVC's.
        SVC(kernel="linear", C=100, class_weight="balanced", max_iter=100_000),
    )
    return min(candidates, key=lambda model: measure_seconds(lambda: model.fit(X, y), 0.05))


def time_search(method, data, min_total_seconds=0.3, **options):
    """Return the best time of `method`. Each repetition has a new, empty fitness cache."""
    return measure_seconds(
        lambda: run_search(method, make_problem(data, **options)), min_total_seconds
    )


def time_peer(selector, data):
    return time_call(selector.fit, data.columns.T.astype(float), data.target.labels)


def measure_genetic_algorithm(name, generations):
    """Time `ga` against sklearn-genetic-opt on the data set `name`."""
    data = load_training_data(name)
    max_features = round(MAX_GA_FEATURE_FRACTION * data.n_features)
    model = select_fastest_svm(data, max_features)
    peer = GAFeatureSelectionCV(
        model,
        cv=list(data.folds),
        scoring=SCORING,
        population_size=POPULATION_SIZE,
        generations=generations,
        max_features=max_features,
        verbose=False,
        refit=False,
        random_state=0,
    )
    # Compile the kernels.
    time_search("ga", data, generations=1)
    return BenchmarkResult(
        f"ga on {name}",
        time_search("ga", data, limits={"high": max_features}, generations=generations),
        time_peer(peer, data),
        f"sklearn-genetic-opt, {type(model).__name__}",
        TARGET_SPEEDUP,
        note=f"{generations} generations of {POPULATION_SIZE}, at most {max_features} features",
    )


def measure_forward_selection(name, n_features, subset_size):
    """Yield the time of `sfs` against each peer, selecting `subset_size` of `n_features`."""
    data = load_training_data(name, n_features)
    model, folds = select_fastest_svm(data, subset_size), list(data.folds)
    limits = {"low": subset_size, "high": subset_size}
    # Compile the kernels.
    time_search("sfs", data, limits=limits)
    seconds = time_search("sfs", data, limits=limits)
    peers = {
        "mlxtend": MlxtendSelector(model, subset_size, scoring=SCORING, cv=folds),
        "scikit-learn": SequentialFeatureSelector(
            model, n_features_to_select=subset_size, scoring=SCORING, cv=folds
        ),
    }
    for library, peer in peers.items():
        yield BenchmarkResult(
            f"sfs on {name}",
            seconds,
            time_peer(peer, data),
            f"{library}, {type(model).__name__}",
            TARGET_SPEEDUP,
            note=f"{subset_size} of {n_features} features",
        )


def measure_scaling(n_features, generations):
    """Yield the time of each method on ten times `n_features`, against its time on `n_features`."""
    warm_up_data, base_data, large_data = (
        to_training_data(*make_planted_data(60, count, 5))
        for count in (120, n_features, 10 * n_features)
    )
    for method in METHODS:
        time_search(method, warm_up_data, min_total_seconds=0, generations=5, sub_generations=1)
        base_seconds, large_seconds = (
            time_search(method, data, min_total_seconds=0.1, generations=generations)
            for data in (base_data, large_data)
        )
        yield BenchmarkResult(
            f"{method}, 60 × {10 * n_features:,}",
            large_seconds,
            MAX_GROWTH_FACTOR * base_seconds,
            f"{MAX_GROWTH_FACTOR} × its time on {n_features:,}",
            target_ratio=1,
            note=f"{large_seconds / base_seconds:.1f} times as long",
        )


def run_benchmarks(quick):
    # mlxtend compares versions as strings, and so treats scikit-learn 1.10 as older than 1.4.
    version_patch = patch("mlxtend.feature_selection.utilities.sklearn_version", "1.9")
    with version_patch, warnings.catch_warnings(action="ignore"):
        yield from measure_scaling(2000, 5 if quick else 50)
        for name in ["Leukemia"] if quick else PAPER_DATASETS:
            yield measure_genetic_algorithm(name, 3 if quick else 10)
            yield from measure_forward_selection(name, 100 if quick else 300, 3 if quick else 5)
