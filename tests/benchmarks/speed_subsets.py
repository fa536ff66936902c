"""Scoring one subset: select its columns, train, predict the validation rows and compute UAR."""

import time
import warnings
from functools import partial
from statistics import geometric_mean

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC, _libsvm

from eliga_gui.models.fitted import fit_estimator
from eliga_gui.models.options import ModelOptions
from eliga_gui.scoring.subset_scorer import SubsetScorer
from tests.benchmarks.harness import MAX_GROWTH_FACTOR, BenchmarkResult, measure_seconds
from tests.benchmarks.subset_cases import GENERATED_CASES, PAPER_CASES, generate_split
from tests.benchmarks.subset_kernels import measure_evaluator_speedups, measure_kernel_throughput
from tests.planted import to_target

SVM_C = 100.0
# A libsvm peer is timed in full only if, limited to PROBE_MAX_ITER iterations, it takes at most
# MAX_PROBE_RATIO times as long as the fastest peer so far.
PROBE_MAX_ITER, MAX_PROBE_RATIO = 200_000, 1.5
# libsvm is too slow to time on more training rows than this.
MAX_LIBSVM_ROWS = 2000
# Up to this many training rows, the peers are fast enough for a whole population of subsets.
MAX_SMALL_CASE_ROWS, POPULATION_SIZE = 100, 50
TARGET_SPEEDUP, TARGET_MEAN_SPEEDUP = 3, 8
TARGET_SPEEDUPS_OVER_SVC = {"Madelon": 500, "Leukemia": 20}
TARGET_AGREEMENT = 0.99

# scikit-learn's equivalents of the other compiled classifiers.
COMPILED_CLASSIFIER_PEERS = {
    "knn": KNeighborsClassifier(),
    "rbf-svm": SVC(C=SVM_C),
    "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5),
}
# The classifiers that ELIGA delegates to scikit-learn.
DELEGATED_CLASSIFIERS = {
    "logistic": LogisticRegression(max_iter=200),
    "naive-bayes": GaussianNB(),
    "random-forest": RandomForestClassifier(random_state=0),
}


def predict_with_estimator(estimator, split):
    return estimator.fit(split.X_train, split.y_train).predict(split.X_valid)


def predict_with_libsvm(split, max_iter=-1):
    """Call libsvm directly, without the input validation of scikit-learn's SVC."""
    y_train = split.y_train.astype(float)
    model = _libsvm.fit(split.X_train, y_train, kernel="linear", C=SVM_C, max_iter=max_iter)
    return _libsvm.predict(split.X_valid, *model[:7], kernel="linear")


def predict_with_svc(split, max_iter=-1):
    return predict_with_estimator(SVC(kernel="linear", C=SVM_C, max_iter=max_iter), split)


def predict_with_linear_svc(split):
    return predict_with_estimator(LinearSVC(C=SVM_C), split)


def predict_with_eliga(split):
    options = ModelOptions(classifier="linear-svm", svm_c=SVM_C, balance_classes=False)
    train_columns, valid_columns = (
        np.ascontiguousarray(X.T, np.float32) for X in (split.X_train, split.X_valid)
    )
    sample_weight = np.ones(len(split.y_train))
    estimator = fit_estimator(options, train_columns, to_target(split.y_train), sample_weight)
    return estimator.predict(valid_columns).labels


def time_peer(predict, split, subsets, min_total_seconds):
    """Return the seconds per subset to call `predict` on its features and compute the UAR."""
    y_true = split.y_valid
    class_sizes = np.bincount(y_true)

    def score_subsets():
        for subset in subsets:
            is_correct = predict(split.take_features(subset)) == y_true
            (np.bincount(y_true, is_correct) / class_sizes).mean()

    return measure_seconds(score_subsets, min_total_seconds) / len(subsets)


def time_scorer(split, subsets, min_total_seconds, classifier="linear-svm"):
    """Return the seconds per subset of SubsetScorer, after a warm-up call."""
    scorer = SubsetScorer(*split, classifier=classifier, C=SVM_C)
    scorer.uar(subsets[:1])
    return measure_seconds(lambda: scorer.uar(subsets), min_total_seconds) / len(subsets)


def time_fastest_linear_peer(split, subsets, min_total_seconds):
    """Return the seconds per subset and the name of the fastest of LinearSVC, libsvm and SVC."""
    fastest = time_peer(predict_with_linear_svc, split, subsets, min_total_seconds), "LinearSVC"
    if len(split.X_train) > MAX_LIBSVM_ROWS:
        return fastest
    for name, predict in ("libsvm", predict_with_libsvm), ("SVC", predict_with_svc):
        probe = partial(predict, max_iter=PROBE_MAX_ITER)
        if time_peer(probe, split, subsets[:2], 0.01) <= MAX_PROBE_RATIO * fastest[0]:
            fastest = min(fastest, (time_peer(predict, split, subsets, min_total_seconds), name))
    return fastest


def compare_with_svc(split, subsets, max_svc_seconds):
    """Return ELIGA's and SVC's seconds per subset, and the fraction of equal predictions.

    The remaining `subsets` are skipped once SVC has taken `max_svc_seconds`.
    """
    svc_seconds, agreements = 0.0, []
    for subset in subsets:
        subset_split = split.take_features(subset)
        start_time = time.perf_counter()
        expected = predict_with_svc(subset_split)
        svc_seconds += time.perf_counter() - start_time
        agreements.append(np.mean(predict_with_eliga(subset_split) == expected))
        if svc_seconds > max_svc_seconds:
            break
    count = len(agreements)
    return time_scorer(split, subsets[:count], 0.05), svc_seconds / count, np.mean(agreements)


def iter_cases(cases, quick):
    """Yield the name, subset size, split and random subsets of each entry and size in `cases`."""
    for name, (load_split, sizes) in cases.items():
        split = load_split()
        is_small = len(split.X_train) <= MAX_SMALL_CASE_ROWS
        count = POPULATION_SIZE if is_small else 3 if quick else 10
        for size in sizes:
            yield name, size, split, split.sample_subsets(size, count)


def measure_compiled_classifiers(case, split, subsets, quick):
    """Yield the time of each compiled classifier against its peer, the linear SVM's first."""
    min_total_seconds = 0.05 if quick else 0.3
    peer_seconds, peer_name = time_fastest_linear_peer(split, subsets, min_total_seconds)
    seconds = time_scorer(split, subsets, min_total_seconds)
    yield BenchmarkResult(f"linear-svm, {case}", seconds, peer_seconds, peer_name, TARGET_SPEEDUP)
    for name, estimator in COMPILED_CLASSIFIER_PEERS.items():
        if name == "rbf-svm" and len(split.X_train) > MAX_LIBSVM_ROWS:
            continue
        timed_subsets = subsets if name == "knn" else subsets[: 2 if quick else 5]
        predict = partial(predict_with_estimator, estimator)
        yield BenchmarkResult(
            f"{name}, {case}",
            time_scorer(split, timed_subsets, min_total_seconds, name),
            time_peer(predict, split, timed_subsets, min_total_seconds),
            "scikit-learn",
            target_ratio=None if name == "lda" else TARGET_SPEEDUP,
        )


def measure_paper_datasets(quick):
    """Yield the results for PAPER_CASES, then the linear SVM's mean speedup and agreement."""
    linear_results, agreements = [], []
    for name, size, split, subsets in iter_cases(PAPER_CASES, quick):
        case = f"{name}, {size} features"
        results = list(measure_compiled_classifiers(case, split, subsets, quick))
        linear_results.append(results[0])
        yield from results
        # A single SVC fit takes half a minute on this case.
        if quick and (name, size) == ("Madelon", 60):
            continue
        seconds, svc_seconds, agreement = compare_with_svc(split, subsets, 0.2 if quick else 4)
        agreements.append(agreement)
        yield BenchmarkResult(
            f"linear-svm, {case}",
            seconds,
            svc_seconds,
            "SVC",
            TARGET_SPEEDUPS_OVER_SVC.get(name),
            note=f"{agreement:.2%} of predictions equal",
        )
    yield BenchmarkResult(
        "linear-svm, geometric mean of the paper sets",
        geometric_mean(result.measured for result in linear_results),
        geometric_mean(result.reference for result in linear_results),
        "fastest peer",
        TARGET_MEAN_SPEEDUP,
    )
    agreement_percent = 100 * np.mean(agreements)
    yield BenchmarkResult(
        "predictions equal to SVC's", 100, agreement_percent, "of all", TARGET_AGREEMENT, unit="%"
    )


def measure_scaling(quick):
    """Yield the time on ten times the samples or features, against the time at the base size."""
    n_train = 1000 if quick else 5000
    # The base and the large size, each (n_train, n_features, subset_size).
    sizes_by_dimension = {
        "samples, in subsets of 20": ((n_train, 100, 20), (10 * n_train, 100, 20)),
        "features, in subsets of a tenth": ((100, 2000, 200), (100, 20_000, 2000)),
    }
    for dimension, sizes in sizes_by_dimension.items():
        splits = [(generate_split(*shape), subset_size) for *shape, subset_size in sizes]
        for classifier in "linear-svm", "lda":
            base_seconds, large_seconds = (
                time_scorer(split, split.sample_subsets(subset_size, 10), 0.2, classifier)
                for split, subset_size in splits
            )
            yield BenchmarkResult(
                f"{classifier}, ten times the {dimension}",
                large_seconds,
                MAX_GROWTH_FACTOR * base_seconds,
                f"{MAX_GROWTH_FACTOR} x the usual size",
                target_ratio=1,
                note=f"{large_seconds / base_seconds:.1f} x",
            )


def measure_delegation_overhead():
    """Yield the time of each of DELEGATED_CLASSIFIERS against a direct call of scikit-learn."""
    split = generate_split(100, 2000)
    subsets = split.sample_subsets(20, 3)
    for name, estimator in DELEGATED_CLASSIFIERS.items():
        direct_seconds = time_peer(partial(predict_with_estimator, estimator), split, subsets, 0.1)
        seconds = time_scorer(split, subsets, 0.1, name)
        yield BenchmarkResult(f"{name}, 20 features", seconds, direct_seconds, "direct")


def run_benchmarks(quick):
    _libsvm.set_verbosity_wrap(0)
    with warnings.catch_warnings(action="ignore"):
        yield from measure_kernel_throughput()
        yield from measure_evaluator_speedups()
        yield from measure_scaling(quick)
        yield from measure_delegation_overhead()
        if not quick:
            for name, size, split, subsets in iter_cases(GENERATED_CASES, quick=True):
                case = f"{name}, {size} features"
                yield from measure_compiled_classifiers(case, split, subsets, quick=True)
        yield from measure_paper_datasets(quick)
