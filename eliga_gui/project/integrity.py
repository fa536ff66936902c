"""Consistency checks of loaded records, so that no project file can cause a crash later.

Checksums detect accidental corruption; these checks detect edited files. Each raises a ValueError
that names the field and its value.
"""

import math

import numpy as np

from eliga_gui.core.records import Array
from eliga_gui.data.dataset import BLOCK_CELLS, Dataset, Partition
from eliga_gui.search.problem import ModelSelection
from eliga_gui.search.registry import METHODS
from eliga_gui.stats.resampling import TestSetPredictions
from eliga_gui.study.jobs import BatchHoldoutJob, Job, SearchJob, parse_job_key
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.plan import Plan
from eliga_gui.study.positive_class import assign_class_roles
from eliga_gui.study.results import Checkpoint, FeatureAnalysis, RunResult
from eliga_gui.study.study import Study

N_HISTORY_COLUMNS = 4
# 1, plus a tolerance for rounding errors.
_MAX_SCORE = 1 + 1e-9


def check_dataset(dataset: Dataset) -> None:
    """Raise ValueError if the fields of `dataset` are out of range or inconsistent."""
    n_samples, n_features, target = dataset.n_samples, dataset.n_features, dataset.target
    _check_range("Dataset.n_samples", n_samples, 1)
    _check_range("Dataset.n_features", n_features, 1)
    _check_matrix("Dataset.values", dataset.values, n_samples, n_features)
    flat_values = dataset.values.ravel("K")
    for start in range(0, len(flat_values), BLOCK_CELLS):
        block = flat_values[start : start + BLOCK_CELLS]
        _check_elements("Dataset.values", "be finite or NaN", block, ~np.isinf(block))
    _check_indices("Dataset.source_columns", dataset.source_columns, math.inf, n_features)
    _check_indices("Dataset.target.labels", target.labels, target.n_classes)
    if (n_present := len(np.unique(target.labels))) != target.n_classes:
        raise _make_error(
            "Dataset.target.labels", f"contain all {target.n_classes} classes", n_present
        )
    if len(dataset.sample_ids) != n_samples:
        raise _make_error("Dataset.sample_ids", f"have length {n_samples}", len(dataset.sample_ids))
    _check_categories(dataset)
    if dataset.groups is not None:
        n_groups = len(dataset.group_names) or math.inf
        _check_indices("Dataset.groups", dataset.groups, n_groups, n_samples)
    if dataset.partitions is not None:
        _check_indices("Dataset.partitions", dataset.partitions, len(Partition), n_samples)
    if dataset.sample_weight is not None:
        _check_weights("Dataset.sample_weight", dataset.sample_weight, n_samples)


def check_study(study: Study) -> None:
    """Raise ValueError if the plan, the jobs and the data set of `study` are inconsistent."""
    _check_plan(study.plan, study.dataset)
    # Runs mostly repeat their hyperparameters, and validating them is slow.
    hyperparameter_cache: set[tuple[object, ...]] = set()
    for key, result in study.results.items():
        field, job = f"Study.results[{key!r}]", _parse_planned_job("Study.results", key, study.plan)
        for dependency in job.get_dependencies(study.plan):
            if dependency.key not in study.results:
                raise _make_error(field, f"have a result for {dependency.key!r}", "none")
        if isinstance(result, RunResult):
            assert isinstance(job, SearchJob)
            _check_run_result(field, result, job, study.dataset)
            if (selection := result.model_selection) is not None:
                _check_model_selection(
                    f"{field}.model_selection", selection, study.dataset, hyperparameter_cache
                )
    # An analysis is compared with run results, which must have been checked first.
    for key, result in study.results.items():
        if isinstance(result, FeatureAnalysis):
            final_result = study.get_final_result(parse_job_key(key).configuration)
            _check_feature_analysis(f"Study.results[{key!r}]", result, final_result, study.dataset)
    for key, checkpoint in study.checkpoints.items():
        _parse_planned_job("Study.checkpoints", key, study.plan)
        _check_checkpoint(f"Study.checkpoints[{key!r}]", checkpoint, study.dataset)
    for key in study.failures:
        _parse_planned_job("Study.failures", key, study.plan)
    for index, size in study.picked_sizes.copy().items():
        _check_range("A key of Study.picked_sizes", index, 0, len(study.plan.configurations) - 1)
        study.pick_size(index, size)


def _check_categories(dataset: Dataset) -> None:
    """Check that each nominal feature of `dataset` holds only indices of its levels or NaN."""
    for feature, levels in dataset.categories.items():
        _check_range("A key of Dataset.categories", feature, 0, dataset.n_features - 1)
        column = dataset.values[:, feature]
        codes = column[~np.isnan(column)]
        _check_elements(
            f"Dataset.values[:, {feature}]",
            f"be category codes in [0, {len(levels)})",
            codes,
            (codes >= 0) & (codes < len(levels)) & (codes % 1 == 0),
        )


def _check_plan(plan: Plan, dataset: Dataset) -> None:
    """Check the options, folds, split groups and configurations of `plan`."""
    n_configurations = len(plan.configurations)
    _check_range("len(Plan.configurations)", n_configurations, 1)
    _check_indices("Plan.split_groups", plan.split_groups, math.inf, dataset.n_samples)
    # replace_values raises an InputError, which is a ValueError that names the option.
    plan.options.replace_values(runs=plan.n_runs)
    assign_class_roles(dataset, plan.options.positive_class)
    if plan.n_test_folds is not None:
        _check_range("Plan.n_test_folds", plan.n_test_folds, 2, dataset.n_samples)
    for index, configuration in enumerate(plan.configurations):
        field = f"Plan.configurations[{index}]"
        if configuration.method not in METHODS:
            raise _make_error(
                f"{field}.method", "be a registered method", repr(configuration.method)
            )
        plan.options.replace_values(**configuration.overrides)
        if (size_source := configuration.size_source) is not None:
            _check_range(f"{field}.size_source", size_source, 0, n_configurations - 1)
            if plan.configurations[size_source].size_source is not None:
                raise _make_error(
                    f"{field}.size_source", "be a configuration without a size_source", size_source
                )


def _parse_planned_job(field: str, key: str, plan: Plan) -> Job:
    """Return the job for `key`, a key of the dict `field`, if its indices are within `plan`."""
    job, suffix = parse_job_key(key), f"of {field}[{key!r}]"
    _check_range(f"The configuration {suffix}", job.configuration, 0, len(plan.configurations) - 1)
    if isinstance(job, SearchJob):
        n_runs = plan.n_batch_runs if isinstance(job, BatchHoldoutJob) else plan.n_runs
        _check_range(f"The run index {suffix}", job.run_index or 0, 0, n_runs - 1)
        _check_range(f"The permutation {suffix}", job.permutation, 0, plan.options.permutations)
    return job


def _check_run_result(field: str, result: RunResult, job: SearchJob, dataset: Dataset) -> None:
    """Check `result`, which errors name as `field`, against its `job` and `dataset`."""
    _check_subset(f"{field}.features", result.features, dataset)
    n_partition_rows = 0 if job.permutation else dataset.n_samples
    _check_indices(f"{field}.partitions", result.partitions, len(Partition), n_partition_rows)
    _check_matrix(f"{field}.history", result.history, None, N_HISTORY_COLUMNS)
    _check_range(f"len({field}.history)", len(result.history), 1)
    _check_finite(f"{field}.fitness", result.fitness)
    _check_finite(f"{field}.seconds", result.seconds)
    _check_finite(f"{field}.converged_seconds", result.converged_seconds)
    _check_score(f"{field}.validation_score", result.validation_score)
    _check_score(f"{field}.validation_metric_score", result.validation_metric_score)
    if result.run_index != job.run_index:
        raise _make_error(f"{field}.run_index", f"be {job.run_index}", result.run_index)
    if result.test is None:
        if job.run_index is not None:
            raise _make_error(f"{field}.test", "hold the predictions of the run", None)
    elif job.run_index is None:
        raise _make_error(f"{field}.test", "be None for a final search", "predictions")
    else:
        _check_test_predictions(f"{field}.test", result.test, dataset)
    curve = result.model_selection.curve if result.model_selection else ()
    for size, test in (*result.size_tests.items(), *result.corrected_size_tests.items()):
        if all(len(point.features) != size for point in curve):
            raise _make_error(f"A key of {field}.size_tests", "be a size of the curve", size)
        _check_test_predictions(f"{field}.size_tests[{size}]", test, dataset)


def _check_test_predictions(field: str, predictions: TestSetPredictions, dataset: Dataset) -> None:
    """Check the shapes and ranges of `predictions`, which errors name as `field`."""
    _check_indices(f"{field}.rows", predictions.rows, dataset.n_samples)
    n_rows, n_classes = len(predictions.rows), dataset.target.n_classes
    _check_range(f"len({field}.rows)", n_rows, 1)
    _check_indices(f"{field}.y_true", predictions.y_true, n_classes, n_rows)
    _check_indices(f"{field}.y_pred", predictions.y_pred, n_classes, n_rows)
    _check_matrix(f"{field}.y_score", predictions.y_score, n_rows, n_classes)
    _check_score(f"{field}.score", predictions.score)
    _check_score(f"{field}.accuracy", predictions.accuracy)
    if predictions.y_probability is not None:
        _check_matrix(f"{field}.y_probability", predictions.y_probability, n_rows, n_classes)
        _check_probabilities(f"{field}.y_probability", predictions.y_probability)
    if (held_out := predictions.calibration_set) is not None:
        field, probabilities = f"{field}.calibration_set", held_out.y_probability
        _check_held_out_rows(field, held_out.y_true, probabilities, held_out.sample_weight, dataset)
        _check_probabilities(f"{field}.y_probability", probabilities)


def _check_probabilities(field: str, values: Array) -> None:
    _check_elements(field, "be in [0, 1]", values, (values >= 0) & (values <= 1))


def _check_held_out_rows(
    field: str, y_true: Array, values: Array, sample_weight: Array, dataset: Dataset
) -> None:
    """Check that out-of-fold predictions have a class, finite `values` and a weight per row."""
    _check_indices(f"{field}.y_true", y_true, dataset.target.n_classes)
    _check_range(f"len({field}.y_true)", len(y_true), 1)
    _check_matrix(f"The predictions of {field}", values, len(y_true), dataset.target.n_classes)
    _check_elements(f"The predictions of {field}", "be finite", values, np.isfinite(values))
    _check_weights(f"{field}.sample_weight", sample_weight, len(y_true))


def _check_weights(field: str, weights: Array, length: int) -> None:
    """Check that `weights` are `length` finite, non-negative numbers."""
    if weights.shape != (length,):
        raise _make_error(field, f"have shape ({length},)", weights.shape)
    is_valid = np.isfinite(weights) & (weights >= 0)
    _check_elements(field, "be finite and non-negative", weights, is_valid)


def _check_model_selection(
    field: str,
    selection: ModelSelection,
    dataset: Dataset,
    hyperparameter_cache: set[tuple[object, ...]],
) -> None:
    """Check `selection`, skipping and extending the valid items in `hyperparameter_cache`."""
    for index, point in enumerate(selection.curve):
        _check_subset(f"{field}.curve[{index}].features", point.features, dataset)
        _check_score(f"{field}.curve[{index}].score", point.score)
        if (scores := point.out_of_fold_scores) is not None:
            _check_held_out_rows(
                f"{field}.curve[{index}].out_of_fold_scores",
                *(scores.y_true, scores.y_score, scores.sample_weight),
                dataset,
            )
    curve_hyperparameters = (point.hyperparameters for point in selection.curve)
    for hyperparameters in (selection.hyperparameters, *curve_hyperparameters):
        if (items := tuple(hyperparameters.items())) not in hyperparameter_cache:
            StudyOptions.from_values(**hyperparameters)
            hyperparameter_cache.add(items)


def _check_feature_analysis(
    field: str, analysis: FeatureAnalysis, final_result: RunResult | None, dataset: Dataset
) -> None:
    """Check that `analysis` describes one of the subsets of `final_result`."""
    if final_result is None:
        raise _make_error(field, "have a final result to analyze", None)
    curve = final_result.model_selection.curve if final_result.model_selection else ()
    subsets = (final_result.features, *(point.features for point in curve))
    features = {details.feature for details in analysis.features}
    if not any(features == set(subset.tolist()) for subset in subsets):
        raise _make_error(
            f"{field}.features", "be the final subset or one of its size curve", sorted(features)
        )
    n_classes = dataset.target.n_classes
    for index, details in enumerate(analysis.features):
        if (n_means := len(details.class_means)) not in (0, n_classes):
            raise _make_error(
                f"{field}.features[{index}].class_means", f"have length 0 or {n_classes}", n_means
            )
        substitute_field = f"A feature of {field}.features[{index}].substitutes"
        for substitute in details.substitutes:
            _check_range(substitute_field, substitute.feature, 0, dataset.n_features - 1)
    for method, scores in analysis.baselines.items():
        _check_range(f"len({field}.baselines[{method!r}])", len(scores), 0, len(curve))


def _check_checkpoint(field: str, checkpoint: Checkpoint, dataset: Dataset) -> None:
    """Check the fields that the main process reads. A job that fails on the others restarts."""
    _check_indices(f"{field}.state.best_subset", checkpoint.state.best_subset, dataset.n_features)
    _check_matrix(f"{field}.history", checkpoint.history, None, N_HISTORY_COLUMNS)
    _check_score(f"{field}.state.progress", checkpoint.state.progress)
    _check_finite(f"{field}.seconds", checkpoint.seconds)


def _make_error(field: str, requirement: str, actual: object) -> ValueError:
    return ValueError(f"{field} must {requirement}; got {actual}.")


def _check_range(field: str, value: int, minimum: int, maximum: int | None = None) -> None:
    """Check that `minimum` <= `value` <= `maximum`."""
    if maximum is None:
        if value < minimum:
            raise _make_error(field, f"be at least {minimum}", value)
    elif not minimum <= value <= maximum:
        raise _make_error(field, f"be in [{minimum}, {maximum}]", value)


def _check_finite(field: str, value: float) -> None:
    if not math.isfinite(value):
        raise _make_error(field, "be finite", value)


def _check_score(field: str, value: float) -> None:
    if not -1 <= value <= _MAX_SCORE:
        raise _make_error(field, "be in [-1, 1]", value)


def _check_elements(field: str, requirement: str, array: Array, is_valid: Array) -> None:
    """Report the first element of `array` at which the mask `is_valid` is False."""
    if not is_valid.all():
        raise _make_error(field, requirement, array[~is_valid][0])


def _check_indices(field: str, array: Array, stop: float, length: int | None = None) -> None:
    """Check that `array` is a 1-D array of integers in [0, `stop`), of `length` if given."""
    if array.dtype.kind not in "iu" or array.ndim != 1:
        raise _make_error(field, "be a 1-D integer array", _describe_array(array))
    if length is not None and len(array) != length:
        raise _make_error(field, f"have length {length}", len(array))
    if len(array) and not 0 <= array.min() <= array.max() < stop:
        actual = f"a minimum of {array.min()}" if array.min() < 0 else f"a maximum of {array.max()}"
        raise _make_error(field, f"be integers in [0, {stop})", actual)


def _check_subset(field: str, features: Array, dataset: Dataset) -> None:
    """Check that `features` holds one or more feature indices of `dataset`."""
    _check_indices(field, features, dataset.n_features)
    _check_range(f"len({field})", len(features), 1)


def _check_matrix(field: str, array: Array, n_rows: int | None, n_columns: int) -> None:
    """Check that `array` is a float matrix of this shape. None allows any number of rows."""
    if (
        array.dtype.kind != "f"
        or array.ndim != 2
        or n_rows not in (None, len(array))
        or array.shape[1] != n_columns
    ):
        shape = f"({'n_rows' if n_rows is None else n_rows}, {n_columns})"
        raise _make_error(field, f"be a float array of shape {shape}", _describe_array(array))


def _describe_array(array: Array) -> str:
    return f"dtype {array.dtype} and shape {array.shape}"
