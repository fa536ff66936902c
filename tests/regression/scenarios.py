"""The scenarios whose results are recorded in expected.json. They use the public API only.

After an intended change of results, record them again and review the diff:

    python -m tests.regression.scenarios
"""

import tempfile
from pathlib import Path

from eliga_gui import EligaSelector, SubsetScorer
from tests.regression import synthetic_data
from tests.regression.snapshots import (
    format_snapshot,
    predict_samples,
    read_csv,
    run_cli,
    run_cli_json,
    summarize_results,
)

EXPECTED_PATH = Path(__file__).with_name("expected.json")
METHODS = (
    *("guided", "eliga-cr", "eliga-pr", "ga", "aco", "pso", "ica", "sfs", "sbe", "sffs", "sfbe"),
    *(f"{main}+{first}" for main in ("ga", "aco", "pso", "ica") for first in ("sfs", "sbe")),
    *("fisher", "laplacian", "cfs", "anova", "mrmr", "relieff", "svm-rfe", "random", "all"),
)
CLASSIFIERS = ("linear-svm", "rbf-svm", "knn", "lda", "logistic", "naive-bayes", "random-forest")
CSV_EXPORTS = ("features", "runs", "history", "comparison", "splits", "predictions", "data")
SHORT_SEARCH_ARGUMENTS = (
    *("--set=generations=6", "--set=population=12", "--set=improve_every=2"),
    *("--set=subpopulations=2", "--set=sub_population=6", "--set=sub_generations=3"),
)
# The preprocessing of version 1.0.0, as CHANGELOG.md gives it.
UNCORRECTED_ARGUMENTS = (
    *("--set=normalization=none", "--set=adjust_batches=false"),
    *("--set=imputation=median", "--set=limit_outliers=false"),
)
METHOD_ARGUMENTS = tuple(f"--method={method}" for method in METHODS)


def collect_key_paths(value, prefix=""):
    """Return the set of dotted paths of all keys in a JSON value, without list indices."""
    if isinstance(value, list):
        return set().union(*(collect_key_paths(item, prefix) for item in value))
    if not isinstance(value, dict):
        return set()
    return {prefix + key for key in value}.union(
        *(collect_key_paths(item, f"{prefix}{key}.") for key, item in value.items())
    )


def record_study(directory, columns, new_columns, *arguments):
    """Run a study on `columns`, export its tables and predict `new_columns`."""
    data_path = synthetic_data.write_csv(directory / "training.csv", columns)
    samples_path = synthetic_data.write_csv(directory / "new.csv", new_columns)
    project_path = directory / "study.eliga"
    arguments = (*UNCORRECTED_ARGUMENTS, *arguments)
    document = run_cli_json("run", data_path, "--workers=1", "--project", project_path, *arguments)
    paths = {name: directory / f"{name}.csv" for name in CSV_EXPORTS}
    run_cli("export", project_path, *(f"--{name}-csv={path}" for name, path in paths.items()))
    return {
        "results": summarize_results(document),
        "json_keys": dict.fromkeys(sorted(collect_key_paths(document)), True),
        "csv_headers": {name: list(read_csv(path)[0]) for name, path in paths.items()},
        "predictions": predict_samples(project_path, samples_path, directory),
    }


def record_drawn_folds(directory):
    """Every method with the objective `separation`, on grouped multi-class data."""
    return record_study(
        directory,
        synthetic_data.make_mixed_columns(1),
        synthetic_data.make_mixed_columns(2, row_count=18),
        *("--group=patient", "--folds=3", "--runs=2", *METHOD_ARGUMENTS, *SHORT_SEARCH_ARGUMENTS),
    )


def record_fixed_split(directory):
    """Every method with the objective `weighted-sum`, on given validation and test rows."""
    return record_study(
        directory,
        synthetic_data.make_fixed_split_columns(3),
        synthetic_data.make_columns(*synthetic_data.make_linear_data(4, row_count=12)),
        *("--split-column=split", "--preset=paper-2017", "--runs=2", "--max-features=6"),
        *METHOD_ARGUMENTS,
        *SHORT_SEARCH_ARGUMENTS,
    )


def record_drawn_fractions(directory):
    """The default method on XOR data, with drawn test rows, constraints and permutations."""
    return record_study(
        directory,
        synthetic_data.make_columns(*synthetic_data.make_xor_data(5)),
        synthetic_data.make_columns(*synthetic_data.make_xor_data(6, row_count=12)),
        *("--test=0.3", "--runs=2", "--permutations=2", "--exclude=g7", "--max-features=4"),
    )


def record_python_api(_directory):
    X, y = synthetic_data.make_linear_data(7, row_count=90, class_count=3)
    subsets = [[0], [0, 1, 2], [6, 7, 8, 9], list(range(14))]
    scorers = {name: SubsetScorer(X[:60], y[:60], X[60:], y[60:], name) for name in CLASSIFIERS}
    options = {"generations": 6, "population": 12}
    selectors = {
        preset: EligaSelector(preset, max_features=5, random_state=0, options=options).fit(X, y)
        for preset in ("recommended", "paper-2017", "paper-2013")
    }
    return {
        "uar": {name: scorer.uar(subsets).tolist() for name, scorer in scorers.items()},
        "support": {
            preset: selector.get_support(indices=True).tolist()
            for preset, selector in selectors.items()
        },
    }


SCENARIOS = {
    "drawn_folds": record_drawn_folds,
    "fixed_split": record_fixed_split,
    "drawn_fractions": record_drawn_fractions,
    "python_api": record_python_api,
}


def write_expected_results():
    snapshots = {}
    for name, record_scenario in SCENARIOS.items():
        with tempfile.TemporaryDirectory() as directory:
            snapshots[name] = record_scenario(Path(directory))
    EXPECTED_PATH.write_text(format_snapshot(snapshots) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_expected_results()
