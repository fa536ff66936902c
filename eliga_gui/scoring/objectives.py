"""The objectives that a search can maximize."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import numpy as np

from eliga_gui.core.records import Floats
from eliga_gui.data.subsets import SubsetBatch, materialize_batch
from eliga_gui.data.training_data import TrainingData
from eliga_gui.scoring.metrics import METRICS
from eliga_gui.scoring.options import ObjectiveName, ScoringOptions
lazy from eliga_gui.scoring.separation import SeparationScorer
lazy from eliga_gui.scoring.validation import ValidationScorer, split_into_chunks

# The product objective counts at least this many errors, so that size still matters without any.
MIN_ERROR_COUNT = 0.5


class Objective(ABC):
    """The fitness of subsets of the features of `data`.

    `costs`, shape (n_features,), replace the feature count. `get_validation_scorer` is called
    only by objectives that train a model, and only once they need it.
    """

    # Whether fitness comes from a model's predictions for validation rows.
    uses_model: ClassVar[bool]
    # The options that only some objectives read, and that this one does.
    option_names: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        data: TrainingData,
        options: ScoringOptions,
        costs: Floats | None,
        get_validation_scorer: Callable[[], ValidationScorer],
    ) -> None:
        self._data, self._options, self._costs = data, options, costs
        self._get_validation_scorer = get_validation_scorer

    @abstractmethod
    def compute_fitness(self, batch: SubsetBatch) -> Floats:
        """Return the non-negative fitness of each subset of `batch`; higher is better."""

    @staticmethod
    @abstractmethod
    def describe_goal(options: ScoringOptions, has_costs: bool) -> str:
        """Return a past-tense verb phrase that says what was optimized, for a manuscript."""


class SeparationObjective(Objective):
    """The smooth separation of the class means, less a penalty for size."""

    uses_model = False

    def compute_fitness(self, batch: SubsetBatch) -> Floats:
        chunks = split_into_chunks(len(batch.sizes), int(batch.sizes.max()))
        subsets = (materialize_batch(batch.take_subsets(chunk)) for chunk in chunks)
        return np.concatenate([self._scorer.compute_fitness(chunk) for chunk in subsets])

    @staticmethod
    def describe_goal(options: ScoringOptions, has_costs: bool) -> str:
        return "maximised a smooth measure of the separation of the classes"

    @cached_property
    def _scorer(self) -> SeparationScorer:
        return SeparationScorer(self._data, self._costs)


class _ValidationObjective(Objective):
    """Combines a model's validation score with the subset's size or cost."""

    uses_model = True

    def _compute_scores_and_costs(self, batch: SubsetBatch) -> tuple[Floats, Floats]:
        """Return each subset's validation score, mapped onto [0, 1], and its total cost."""
        metric = METRICS[self._options.metric]
        scores = metric.to_unit_interval(self._get_validation_scorer().score_batch(batch, metric))
        costs = batch.sizes if self._costs is None else batch.sum_values(self._costs)
        return scores, costs.astype(np.float64)

    @cached_property
    def _cost_range(self) -> tuple[float, float]:
        """The cost that a subset of free features counts as, and the cost of all features."""
        if self._costs is None or not self._costs.any():
            return 1.0, self._data.n_features
        return self._costs[self._costs > 0].min() / 2, self._costs.sum()


class WeightedSumObjective(_ValidationObjective):
    """alpha * score + (1 - alpha) * (1 - size / total), as in Vignolo and Gerard (2017)."""

    option_names = ("alpha", "metric")

    def compute_fitness(self, batch: SubsetBatch) -> Floats:
        scores, costs = self._compute_scores_and_costs(batch)
        alpha, total_cost = self._options.alpha, self._cost_range[1]
        return np.maximum(alpha * scores + (1 - alpha) * (1 - costs / total_cost), 0)

    @staticmethod
    def describe_goal(options: ScoringOptions, has_costs: bool) -> str:
        total = "the total cost" if has_costs else "all features"
        return (
            f"maximised {options.alpha:g} × {METRICS[options.metric].title} + "
            f"{1 - options.alpha:g} × (1 − the list's share of {total})"
        )


class ProductObjective(_ValidationObjective):
    """1 / (error ^ error_power * size ^ size_power), as in Abedi et al. (2013)."""

    option_names = ("error_power", "size_power", "metric")

    def compute_fitness(self, batch: SubsetBatch) -> Floats:
        scores, costs = self._compute_scores_and_costs(batch)
        min_error = MIN_ERROR_COUNT / self._get_validation_scorer().n_validation_rows
        errors, costs = np.maximum(1 - scores, min_error), np.maximum(costs, self._cost_range[0])
        return np.asarray(1 / (errors**self._options.error_power * costs**self._options.size_power))

    @staticmethod
    def describe_goal(options: ScoringOptions, has_costs: bool) -> str:
        size = "the list's cost" if has_costs else "the number of features"
        return (
            f"minimised (1 − {METRICS[options.metric].title})^{options.error_power:g} × "
            f"({size})^{options.size_power:g}"
        )


OBJECTIVES: dict[ObjectiveName, type[Objective]] = {
    "separation": SeparationObjective,
    "weighted-sum": WeightedSumObjective,
    "product": ProductObjective,
}
