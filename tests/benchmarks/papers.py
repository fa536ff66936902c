"""Reproduce both papers' studies on their data: python -m tests.benchmarks.papers [SET ...]"""

import argparse
import time
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import threadpool_limits

from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.study.configurations import POPULATION_METHODS, SEQUENTIAL_METHODS
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.summary import compute_paired_differences, summarize_study
from tests.benchmarks.harness import get_real_data_path, print_header, print_row
from tests.studies import make_study

PAPER_SPLIT_OPTIONS = {"split_column": "paper_split", "ignore": ("split",)}
FILTER_METHODS = ("cfs", "fisher", "laplacian")
MAIN_2017_LABELS = ("ga", "eliga-pr (1)", "eliga-cr (1)", "eliga-cr (10)", *FILTER_METHODS)


@dataclass(frozen=True)
class PaperCase:
    """A data set, and which configurations of the study of `year` to run on it."""

    file_name: str
    year: str
    n_runs: int = 10
    # The labels of the configurations to run; None runs all of them.
    labels: tuple | None = None
    read_options: dict = field(default_factory=dict)
    study_options: dict = field(default_factory=dict)
    test_file: str | None = None


CASES = {
    "leukemia": PaperCase("leukemia.csv.gz", "2017", read_options=PAPER_SPLIT_OPTIONS),
    "madelon": PaperCase("madelon.csv.gz", "2017", 10, MAIN_2017_LABELS, PAPER_SPLIT_OPTIONS),
    "dexter": PaperCase(
        "dexter_train.arff.gz",
        "2017",
        3,
        MAIN_2017_LABELS,
        study_options={"validation_share": 0.5},
        test_file="dexter_valid.arff.gz",
    ),
    "gcm": PaperCase(
        "gcm_1363genes.csv.gz",
        "2017",
        5,
        MAIN_2017_LABELS,
        study_options={"test_share": 46 / 190, "validation_share": 72 / 190},
    ),
    **{
        name: PaperCase(f"{name}.arff", "2013")
        for name in (
            "breast-w",
            "diabetes",
            "hepatitis",
            "iris",
            "wine",
            "dermatology",
            "ionosphere",
        )
    },
    "kr-vs-kp": PaperCase("kr-vs-kp.arff", "2013", 3),
}


def run_case(case, n_runs):
    """Run the `n_runs` repeated searches of `case`, skipping the final search and the analysis.

    Return the study, and for each configuration label the CPU seconds of its runs.
    """
    test_file = case.test_file and str(get_real_data_path(f"papers/{case.test_file}"))
    read_options = ReadOptions(test_file=test_file, **case.read_options)
    dataset = load_dataset(get_real_data_path(f"papers/{case.file_name}"), read_options)
    study = make_study(dataset, comparison=case.year, runs=n_runs, **case.study_options)
    seconds_by_label = {}
    for job in study.get_pending_jobs():
        label = study.plan.configurations[job.configuration].label
        is_repeated_run = isinstance(job, SearchJob) and job.run_index is not None
        if is_repeated_run and (case.labels is None or label in case.labels):
            start_time = time.process_time()
            context = JobContext(dataset, study.plan, study.get_upstream_result(job))
            study.results[job.key] = start_job(job, context).run_to_completion()
            seconds_by_label.setdefault(label, []).append(time.process_time() - start_time)
    return study, seconds_by_label


def format_interval(interval, decimals):
    return f"{interval.mean:.{decimals}f} ± {interval.high - interval.mean:.{decimals}f}"


def print_hybrid_gains(study, summaries):
    """Print the mean difference between each hybrid and its base method, over all size limits."""
    summaries_by_label = {summary.label: summary for summary in summaries}
    gains, size_differences = [], []
    for label, base in summaries_by_label.items():
        if base.method not in POPULATION_METHODS:
            continue
        gains_by_label = {
            difference.label: difference.interval
            for difference in compute_paired_differences(study, base.configuration)
        }
        for sequential_method in SEQUENTIAL_METHODS:
            hybrid_label = label.replace(base.method, f"{base.method}+{sequential_method}", 1)
            hybrid = summaries_by_label[hybrid_label]
            gains.append(gains_by_label[hybrid_label])
            size_differences.append(hybrid.means.size.mean - base.means.size.mean)
    print(
        f"\nHybrid less plain, {len(gains)} pairs: "
        f"test UAR {np.mean([gain.mean for gain in gains]):+.3f}, "
        f"features {np.mean(size_differences):+.1f}; "
        f"clearly better in {sum(gain.low > 0 for gain in gains)}, "
        f"clearly worse in {sum(gain.high < 0 for gain in gains)}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", choices=CASES, help="default: all")
    parser.add_argument("--runs", type=int, help="overrides each set's number of runs")
    arguments = parser.parse_args()
    for name in arguments.sets or CASES:
        case = CASES[name]
        with threadpool_limits(1):
            study, seconds_by_label = run_case(case, arguments.runs or case.n_runs)
        summaries = summarize_study(study)
        print(f"\n### {name}, {study.plan.n_runs} runs")
        print_header(
            "Method",
            "Converged at",
            "Features",
            "Seconds",
            "Own score",
            "Test accuracy",
            "Test UAR",
        )
        for summary in summaries:
            means = summary.means
            print_row(
                summary.label,
                format_interval(means.converged_at, 0),
                format_interval(means.size, 1),
                f"{np.median(seconds_by_label[summary.label]):.3g}",
                f"{means.validation_metric_score.mean:.3f}",
                format_interval(means.test_accuracy, 3),
                format_interval(means.test_score, 3),
            )
        if case.year == "2013":
            print_hybrid_gains(study, summaries)


if __name__ == "__main__":
    main()
