"""Frequency, importance, direction and substitutes of selected features, from non-test rows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.splits import Split
from eliga_gui.data.subsets import Subsets
from eliga_gui.data.training_data import TrainingData
from eliga_gui.data.transforms import apply_transform
from eliga_gui.scoring.evaluator import Evaluator
from eliga_gui.scoring.metrics import get_headline_metric
from eliga_gui.search.guided.feature_evidence import (
    HalfSampleSelector,
    compute_held_out_importances,
)
from eliga_gui.search.guided.views import standardize_rows
from eliga_gui.study.baselines import compute_baseline_curves
from eliga_gui.study.constraints import make_constraints, make_cost_vector
from eliga_gui.study.job_execution import JobExecution
from eliga_gui.study.jobs import AnalysisJob
from eliga_gui.study.model_spec import ModelSpec, make_final_model_spec
from eliga_gui.study.plan import Plan
from eliga_gui.study.results import (
    CORE_FREQUENCY,
    FeatureAnalysis,
    FeatureDetails,
    RunResult,
    Substitute,
)
from eliga_gui.study.training_data import make_training_data

# Each feature costs several fits, and in larger subsets single importances are negligible.
MAX_ANALYZED_FEATURES = 200
MAX_SUBSTITUTES = 5
# A substitute's minimum absolute correlation, and the maximum score that the swap may lose.
MIN_SUBSTITUTE_CORRELATION = 0.7
MAX_SUBSTITUTE_LOSS = 0.02
# Rounding and a tolerance make values that differ only by floating-point error equal.
_IMPORTANCE_DECIMALS, _RANK_TOLERANCE = 9, 1e-9
# A random stream; the splitter and the search use 0 to 3.
_EVIDENCE_STREAM = 4


class AnalysisExecution(JobExecution[AnalysisJob]):
    """Analyzes the upstream result's subset in a single step."""

    def step(self) -> None:
        context = self._context
        assert context.upstream_result is not None
        with self._count_seconds():
            self.result = analyze_features(
                context.dataset,
                context.plan,
                self._job,
                context.upstream_result,
                context.get_thread_count,
            )


def analyze_features(
    dataset: Dataset,
    plan: Plan,
    job: AnalysisJob,
    final: RunResult,
    get_thread_count: Callable[[], int],
) -> FeatureAnalysis:
    """Return the analysis of the subset of `final`, or of its curve's subset of `job.size`."""
    options = plan.get_options(job.configuration)
    model = make_final_model_spec(dataset, options, plan.split_groups, final, job.size or None)
    splitter = plan.make_splitter(dataset)
    non_test = np.flatnonzero(final.partitions != Partition.TEST)
    inner_folds = splitter.draw_inner_folds(non_test, final.run_index)
    split = Split(non_test, non_test[:0], non_test[:0], inner_folds)
    data, is_usable = make_training_data(dataset, model.options, plan.split_groups, split)
    constraints = make_constraints(dataset, options, is_usable)
    features, inputs = model.features, model.inputs

    importances: Sequence[float | None] = [None] * len(features)
    substitutes: list[tuple[Substitute, ...]] = [()] * len(features)
    evidence = None
    if len(features) <= MAX_ANALYZED_FEATURES:
        evaluator = Evaluator(data, model.options, get_thread_count=get_thread_count)
        score = evaluator.compute_headline_scores(Subsets.from_iterable([inputs]))[0]
        if (selection := final.model_selection) and selection.n_resamples:
            search_data, _ = make_training_data(dataset, options, plan.split_groups, split)
            costs, n_free = (
                make_cost_vector(dataset, options),
                len(inputs) - len(constraints.forced),
            )
            selector = HalfSampleSelector(constraints, options.transform, costs, selection, n_free)
            evidence = _gather_evidence(selector, search_data, data, model)
        losses = (
            evidence.importances
            if evidence
            else score - _score_drop_column(evaluator, inputs)[: len(features)]
        )
        # Adding zero turns -0.0 into 0.0.
        importances = (losses.round(_IMPORTANCE_DECIMALS) + 0.0).tolist()
        candidates = np.setdiff1d(constraints.allowed, inputs)
        substitutes = _find_substitutes(evaluator, inputs, candidates, score - MAX_SUBSTITUTE_LOSS)

    columns = data.columns[data.column_starts[features]].astype(np.float64)
    means = _compute_class_means(data, columns)
    mean_ranks = _compute_class_means(data, apply_transform(columns, "ranks"))
    is_free = np.isin(features, constraints.free)
    details = [
        FeatureDetails(
            feature=feature,
            importance=importances[index],
            class_means=() if feature in dataset.categories else tuple(means[index].tolist()),
            direction=_describe_direction(dataset, feature, mean_ranks[index], non_test),
            substitutes=substitutes[index],
            resample_frequency=evidence.frequencies[index] if evidence else None,
            is_core=evidence is not None and is_free[index] and evidence.is_core[index],
        )
        for index, feature in enumerate(features.tolist())
    ]
    # Unlike frequencies, votes do not saturate. The range of the class means breaks ties.
    votes = evidence.votes if evidence else np.zeros(len(features))
    order = np.lexsort((-np.ptp(means, axis=1), -np.array([v or 0 for v in importances]), -votes))
    baselines = {}
    if not job.size and final.model_selection is not None:
        search_split = splitter.draw_split(final.run_index)
        if len(search_split.validation):
            data, is_usable = make_training_data(
                dataset, model.options, plan.split_groups, search_split
            )
            constraints = make_constraints(dataset, options, is_usable)
        curve = final.model_selection.curve
        baselines = compute_baseline_curves(data, constraints, model.options, curve)
    return FeatureAnalysis(
        features=tuple(details[index] for index in order),
        baselines=baselines,
        n_resamples=evidence.n_resamples if evidence else 0,
        chance_frequency=evidence.chance_frequency if evidence else None,
    )


class _ResampleEvidence(NamedTuple):
    """What half-samples show about a subset. Arrays have a value per feature of it."""

    frequencies: Floats
    votes: Floats
    importances: Floats
    chance_frequency: float
    n_resamples: int

    @property
    def is_core(self) -> Bools:
        return (self.frequencies >= CORE_FREQUENCY) & (self.frequencies > self.chance_frequency)


def _gather_evidence(
    selector: HalfSampleSelector,
    search_data: TrainingData,
    model_data: TrainingData,
    model: ModelSpec,
) -> _ResampleEvidence:
    """Return the evidence on `model.features`. The two data differ only in their transform."""
    rng = np.random.default_rng([model.options.seed, _EVIDENCE_STREAM])
    resampled = selector.select_subsets(search_data, rng)
    return _ResampleEvidence(
        resampled.compute_frequencies(search_data.n_features)[model.features],
        resampled.votes[model.features],
        compute_held_out_importances(model_data, model.options, resampled, model.features, rng),
        selector.estimate_chance_frequency(search_data, rng),
        len(resampled.subsets),
    )


def _score_drop_column(evaluator: Evaluator, features: Ints) -> Floats:
    """Return the headline score of `features` without each one; the empty subset scores chance."""
    if len(features) == 1:
        data = evaluator.data
        metric = get_headline_metric(data.target)
        return np.array([metric.get_chance_level(data.target.y, data.sample_weight)])
    return evaluator.compute_headline_scores(
        Subsets.from_iterable(np.delete(features, index) for index in range(len(features)))
    )


def _find_substitutes(
    evaluator: Evaluator, features: Ints, candidates: Ints, min_score: float
) -> list[tuple[Substitute, ...]]:
    """Return, for each of `features`, correlated `candidates` whose swap retains `min_score`."""
    data = evaluator.data
    is_single_column = np.diff(data.column_starts) == 1
    candidates = candidates[is_single_column[candidates]]
    norms = np.sqrt(np.einsum("ij,ij->i", data.columns, data.columns))
    norms[norms == 0] = 1
    substitutes = []
    for index, feature in enumerate(features):
        # Columns are centered on these rows, so the cosine is the correlation.
        column = data.column_starts[feature]
        cosines = data.columns @ data.columns[column] / (norms * norms[column])
        correlations = cosines[data.column_starts[candidates]].clip(-1, 1)
        correlations *= is_single_column[feature]
        matches = np.flatnonzero(np.abs(correlations) >= MIN_SUBSTITUTE_CORRELATION)
        order = np.argsort(-np.abs(correlations[matches]), kind="stable")
        matches = matches[order[:MAX_SUBSTITUTES]]
        if len(matches):
            remaining = np.delete(features, index)
            swaps = Subsets.from_iterable(np.append(remaining, f) for f in candidates[matches])
            matches = matches[evaluator.compute_headline_scores(swaps) >= min_score]
        substitutes.append(
            tuple(Substitute(feature=candidates[i], correlation=correlations[i]) for i in matches)
        )
    return substitutes


def _compute_class_means(data: TrainingData, columns: Floats) -> Floats:
    """Return the weighted class means of the z-scores of `columns`, (n_columns, n_classes)."""
    labels, n_classes = data.target.labels, data.target.n_classes
    weights = (labels[:, None] == np.arange(n_classes)) * data.sample_weight[:, None]
    means: Floats = standardize_rows(columns) @ weights / np.maximum(weights.sum(axis=0), 1e-300)
    return means


def _describe_direction(dataset: Dataset, feature: int, means: Floats, rows: Ints) -> str:
    """Return how classes differ in `feature`: by the `means` of its ranks, or else on `rows`."""
    names = dataset.target.class_names
    if feature not in dataset.categories:
        if np.ptp(means) < _RANK_TOLERANCE:
            return "the same in every class"
        if len(names) == 2:
            return f"higher in {names[means.argmax()]}"
        return f"highest in {names[means.argmax()]}, lowest in {names[means.argmin()]}"
    levels = dataset.categories[feature]
    rows = rows[~np.isnan(dataset.values[rows, feature])]
    counts = np.zeros((len(names), len(levels)))
    np.add.at(counts, (dataset.target.labels[rows], dataset.values[rows, feature].astype(int)), 1)
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    label, level = np.unravel_index((fractions - fractions.mean(axis=0)).argmax(), counts.shape)
    return f"more often {levels[level]} in {names[label]}"
