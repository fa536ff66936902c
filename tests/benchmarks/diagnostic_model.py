"""Can the diagnostic figures be trusted? python -m tests.benchmarks.diagnostic_model --help

model: default studies of simulated data, against their final model on 5,000 new samples.
rank-tests: the features' p-values where the class is tied to groups, batches or covariates.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score
from threadpoolctl import threadpool_limits

from eliga_gui.data.dataset import Partition
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.study_results import StudyResults
from tests.benchmarks.harness import print_header, print_row
from tests.null_designs import NULL_DESIGNS, compute_statistics, simulate_null_design
from tests.planted import to_dataset
from tests.studies import make_study, run_pending_jobs

N_NEW_SAMPLES, N_NULL_FEATURES = 5000, 1000
# The fraction of a feature's variance that the rows of one subject share.
SUBJECT_VARIANCE = 0.7
# Keeps the log-odds of a probability finite.
MIN_PROBABILITY = 1e-12


class Scenario(NamedTuple):
    """Normal features, of which the first `n_informative` are shifted in one class each."""

    class_sizes: tuple[int, ...]
    n_features: int
    n_informative: int
    shift: float
    rows_per_subject: int = 1
    has_fixed_test: bool = False


SCENARIOS = {
    "no-effect": Scenario((30, 30), 300, 0, 0),
    "weak": Scenario((30, 30), 300, 6, 0.9),
    "strong": Scenario((40, 40), 300, 5, 1.4),
    "imbalanced": Scenario((120, 30), 300, 6, 1.0),
    "groups": Scenario((25, 25), 300, 5, 1.2, rows_per_subject=3),
    "fixed-test": Scenario((60, 60), 300, 5, 1.1, has_fixed_test=True),
    "fixed-test-groups": Scenario((36, 36), 300, 5, 1.2, 3, has_fixed_test=True),
    "three-classes": Scenario((40, 30, 20), 300, 6, 1.4),
}


def simulate_rows(scenario, rng, size_factor=1, rows_per_subject=1):
    """Return values, labels and subjects, with `size_factor` times the scenario's class sizes."""
    n_classes = len(scenario.class_sizes)
    labels = np.repeat(np.arange(n_classes), np.multiply(scenario.class_sizes, size_factor))
    subjects = np.arange(len(labels)).repeat(rows_per_subject)
    values = np.sqrt(SUBJECT_VARIANCE) * rng.normal(size=(len(labels), scenario.n_features))
    for feature in range(scenario.n_informative):
        values[:, feature] += scenario.shift * (labels == feature % n_classes)
    noise = rng.normal(size=(len(subjects), scenario.n_features))
    return values[subjects] + np.sqrt(1 - SUBJECT_VARIANCE) * noise, labels[subjects], subjects


def measure_study(scenario, seed, options):
    """Return one study's figures and their values on new samples, by name."""
    rng = np.random.default_rng([*scenario.class_sizes, seed])
    values, labels, subjects = simulate_rows(scenario, rng, 1, scenario.rows_per_subject)
    fields = {"groups": subjects} if scenario.rows_per_subject > 1 else {}
    if scenario.has_fixed_test:
        fields["partitions"], options = Partition.TEST * (subjects % 3 == 0), options | {"runs": 1}
    study = make_study(to_dataset(values, labels, **fields), seed=seed, **options)
    results = StudyResults.from_study(run_pending_jobs(study, SearchJob))
    performance, model = results.performance.positive, results.selected.model.fitted
    values, labels, _ = simulate_rows(scenario, rng, N_NEW_SAMPLES // sum(scenario.class_sizes))
    prediction = model.predict(values[:, model.preprocessor.input_features])
    y_true, y_pred = labels == performance.label, prediction.labels == performance.label
    probabilities = prediction.probabilities[:, performance.label]
    log_odds = logit(probabilities.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY))
    auc, sensitivity = roc_auc_score(y_true, probabilities), recall_score(y_true, y_pred)
    return {
        "auc": auc,
        "estimate": performance.auc.mean,
        "low": performance.auc.low,
        "high": performance.auc.high,
        "covers_sensitivity": performance.sensitivity.low
        <= sensitivity
        <= performance.sensitivity.high,
        "slope": LogisticRegression(alpha=0).fit(log_odds[:, None], y_true).coef_[0, 0],
    }


def report_model(name, seeds, options):
    """Print the coverage and the calibration slope of the scenario `name`."""
    studies = [measure_study(SCENARIOS[name], seed, options) for seed in seeds]
    figures = {key: np.array([study[key] for study in studies]) for key in studies[0]}
    auc, low, high = figures["auc"], figures["low"], figures["high"]
    coverages = [(low <= auc) & (auc <= high), figures["covers_sensitivity"]]
    first, median, third = np.quantile(figures["slope"], [0.25, 0.5, 0.75])
    print_row(
        name,
        len(seeds),
        *(f"{values.mean():.3f}" for values in (auc, figures["estimate"], high - low)),
        *(f"{is_covered.mean():.0%}" for is_covered in coverages),
        f"{median:.2f} ({first:.2f} to {third:.2f})",
    )


def report_rank_tests(design, seeds):
    """Print how often a feature without an effect has a small p-value in `design`."""
    cells = []
    for n_classes in (2, 3):
        datasets = (simulate_null_design(design, s, N_NULL_FEATURES, n_classes) for s in seeds)
        p_values = np.array([compute_statistics(d).p_values[:N_NULL_FEATURES] for d in datasets])
        cells += [f"{np.mean(p_values < level):.2%}" for level in (0.05, 0.001)]
    print_row(design, *cells)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("study", choices=("model", "rank-tests"))
    parser.add_argument("--scenario", action="append", choices=SCENARIOS, help="default: all")
    parser.add_argument("--method", help="a method other than the default, with 5 features")
    parser.add_argument("--sets", type=int, default=40, help="data sets per row")
    parser.add_argument("--first-seed", type=int, default=0, help="keep 0 for reports")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.sets)
    if arguments.study == "rank-tests":
        print_header(
            "Design", "2 classes: p < 0.05", "p < 0.001", "3 classes: p < 0.05", "p < 0.001"
        )
        for design in NULL_DESIGNS:
            report_rank_tests(design, seeds)
        return
    options = {"methods": (arguments.method,), "max_features": 5} if arguments.method else {}
    print_header(
        *("Scenario", "Sets", "True AUC", "Mean estimate", "Interval width", "Covers the AUC"),
        *("Covers the sensitivity", "Calibration slope: median (quartiles)"),
    )
    for name in arguments.scenario or SCENARIOS:
        report_model(name, seeds, options)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
