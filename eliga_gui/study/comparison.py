"""Two searches side by side: their options, their subsets and their paired test scores."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.data.dataset import Partition
from eliga_gui.stats.intervals import Interval
from eliga_gui.stats.pooling import BinaryContrast, PooledPredictions
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions
from eliga_gui.stats.roc import compute_auc_difference
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults

# The selected configuration's method stands for these options.
_METHOD_OPTIONS = {"methods", "comparison", "sweep_option", "sweep_values"}


@dataclass(frozen=True)
class SettingDifference:
    """An option, or a property of the data, with its value in each search."""

    name: str
    title: str
    first: object
    second: object


@dataclass(frozen=True)
class SearchComparison:
    """The selected configurations of two studies. Differences are the first minus the second."""

    data_differences: tuple[SettingDifference, ...]
    option_differences: tuple[SettingDifference, ...]
    # Feature names, in the order of their subsets.
    shared_features: tuple[str, ...]
    first_only_features: tuple[str, ...]
    second_only_features: tuple[str, ...]
    # The number of test sets that both have; the differences are None if it is 0.
    n_paired_runs: int
    score_difference: Interval | None
    # For the first search's positive class.
    auc_difference: Interval | None
    # Why there is no paired difference, or an empty string.
    unpaired_reason: str

    @property
    def jaccard_index(self) -> float:
        """The shared features as a fraction of those in either subset."""
        n_others = len(self.first_only_features) + len(self.second_only_features)
        return len(self.shared_features) / (len(self.shared_features) + n_others)


def compare_searches(first: StudyResults, second: StudyResults) -> SearchComparison:
    """Compare the selected configurations of `first` and `second`, which may be of one study."""
    first_names, second_names = (
        dict.fromkeys(feature.name for feature in results.selected.features)
        for results in (first, second)
    )
    pairs, unpaired_reason = _pair_tests(first, second)
    score_difference = auc_difference = None
    if pairs:
        design = _merge_designs(first.selected.design, second.selected.design)
        first_tests, second_tests = zip(*pairs, strict=True)
        metric, positive = first.study.metric, first.study.class_roles.positive
        score_difference = metric.compute_paired_difference(design, first_tests, second_tests)
        contrasts = [
            BinaryContrast(PooledPredictions(design, tests), positive)
            for tests in (first_tests, second_tests)
        ]
        if contrasts[0].totals.all():
            auc_difference = compute_auc_difference(*contrasts)
    return SearchComparison(
        data_differences=_find_differences(
            _describe_data(first.study), _describe_data(second.study)
        ),
        option_differences=_find_differences(_describe_options(first), _describe_options(second)),
        shared_features=tuple(name for name in first_names if name in second_names),
        first_only_features=tuple(name for name in first_names if name not in second_names),
        second_only_features=tuple(name for name in second_names if name not in first_names),
        n_paired_runs=len(pairs),
        score_difference=score_difference,
        auc_difference=auc_difference,
        unpaired_reason=unpaired_reason,
    )


def _pair_tests(
    first: StudyResults, second: StudyResults
) -> tuple[list[tuple[TestSetPredictions, TestSetPredictions]], str]:
    """Return the headline predictions of equal test rows, or none and the reason."""
    dataset, other = first.study.dataset, second.study.dataset
    if dataset.sample_ids != other.sample_ids:
        return [], "The searches have different samples."
    has_same_labels = np.array_equal(dataset.target.labels, other.target.labels)
    if not has_same_labels or dataset.target.class_names != other.target.class_names:
        return [], "The searches have different outcomes."
    if not np.array_equal(dataset.get_sample_weight(), other.get_sample_weight()):
        return [], "The searches weight their samples differently."
    tests, other_tests = _index_headline_tests(first), _index_headline_tests(second)
    pairs = [(test, other_tests[index]) for index, test in tests.items() if index in other_tests]
    # Test sets that coincide by chance would give a difference on a small part of the rows.
    if not pairs or not all(np.array_equal(a.rows, b.rows) for a, b in pairs):
        return [], "The searches have different test rows. Use the same seed and split."
    return pairs, ""


def _index_headline_tests(results: StudyResults) -> dict[int | None, TestSetPredictions]:
    """Return the headline predictions by run index; those of fixed test rows have the key None."""
    summary = results.selected
    keys = [None] if results.study.plan.has_fixed_test else list[int | None](summary.runs)
    return dict(zip(keys, summary.headline_predictions, strict=True))


def _merge_designs(first: ResamplingDesign, second: ResamplingDesign) -> ResamplingDesign:
    """Return the stricter design: the one that compares within batches, else with fewer groups."""
    return min(
        (first, second),
        key=lambda design: (design.batch_strata is None, len(np.unique(design.split_groups))),
    )


def _describe_options(results: StudyResults) -> dict[tuple[str, str], object]:
    """Return the selected configuration's method and options, by name and title."""
    plan = results.study.plan
    options = plan.get_options(results.selected.configuration)
    values: dict[tuple[str, str], object] = {("method", "Method"): results.selected.method}
    for name, declaration in StudyOptions.get_declarations().items():
        if name not in _METHOD_OPTIONS:
            values[name, declaration.title] = getattr(options, name)
    return values


def _describe_data(study: Study) -> dict[tuple[str, str], object]:
    """Return the properties of the data set of `study`, by name and title."""
    dataset = study.dataset
    return {
        ("file", "File"): dataset.name,
        ("samples", "Samples"): dataset.n_samples,
        ("features", "Features"): dataset.n_features,
        ("target", "Outcome"): dataset.target.name,
        ("classes", "Classes"): dataset.target.class_names,
        ("group", "Group"): dataset.group_column,
        ("batch", "Batches"): tuple(variable.name for variable in dataset.batches),
        ("covariates", "Covariates"): tuple(dataset.feature_names[i] for i in dataset.covariates),
        ("given_test_rows", "Given test rows"): len(dataset.get_partition_rows(Partition.TEST)),
    }


def _find_differences(
    first: dict[tuple[str, str], object], second: dict[tuple[str, str], object]
) -> tuple[SettingDifference, ...]:
    return tuple(
        SettingDifference(*key, value, second[key])
        for key, value in first.items()
        if value != second[key]
    )
