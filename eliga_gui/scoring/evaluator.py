"""The fitness of subsets under an objective, computed once for each distinct subset."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from eliga_gui.core.records import Array, Floats, Ints
from eliga_gui.data.subsets import SubsetBatch, SubsetChanges, Subsets
from eliga_gui.data.training_data import TrainingData
from eliga_gui.scoring.fitness_cache import FitnessCache, make_feature_keys
from eliga_gui.scoring.metrics import METRICS, get_headline_metric
from eliga_gui.scoring.objectives import OBJECTIVES
from eliga_gui.scoring.options import ScoringOptions
from eliga_gui.scoring.validation import ValidationScorer

_SURROGATE_PREFIX = "surrogate_"
_FLOAT64_MANTISSA_BITS = 52


class Evaluator:
    """Scores subsets of `data`. A score depends neither on earlier requests nor on threading.

    `estimator`, a scikit-learn classifier, replaces the one in `options`, and with
    `use_surrogate` the nearest class centroid does. `costs`, shape (n_features,), replace the
    feature count. `get_thread_count` returns how many threads may be used at the moment.
    """

    def __init__(
        self,
        data: TrainingData,
        options: ScoringOptions,
        *,
        costs: Floats | None = None,
        estimator: Any = None,
        get_thread_count: Callable[[], int] = lambda: 1,
        use_surrogate: bool = False,
    ) -> None:
        self.data, self.options, self.estimator = data, options, estimator
        self._costs = None if costs is None else _round_for_exact_sums(costs)
        self._get_thread_count, self._is_surrogate = get_thread_count, use_surrogate
        self._get_validation_scorer = cache(
            partial(
                ValidationScorer,
                data,
                options,
                estimator=estimator,
                get_thread_count=get_thread_count,
                use_surrogate=use_surrogate,
            )
        )
        self.objective = OBJECTIVES[options.objective](
            data, options, self._costs, self._get_validation_scorer
        )
        self._feature_keys = make_feature_keys(data.n_features)
        self._cache = FitnessCache()
        self._surrogate: Evaluator | None = None

    @property
    def n_evaluations(self) -> int:
        """The number of distinct subsets whose fitness has been computed."""
        return self._cache.n_misses

    @property
    def optimizes_headline_metric(self) -> bool:
        """Whether `options.metric` is the metric in which results are reported."""
        return METRICS[self.options.metric] is get_headline_metric(self.data.target)

    def compute_fitness(self, batch: SubsetBatch) -> Floats:
        """Return the non-negative fitness of each subset of `batch`; higher is better."""
        return self._cache.get_or_compute(
            batch.sum_values(self._feature_keys),
            lambda indices: self.objective.compute_fitness(batch.take_subsets(indices)),
        )

    def compute_addition_fitness(self, base: Ints, candidates: Ints) -> Floats:
        """Return the fitness of `base` plus each of `candidates`, none of which is in it."""
        return self.compute_fitness(_make_changes(base, candidates, 1))

    def compute_removal_fitness(self, base: Ints, candidates: Ints) -> Floats:
        """Return the fitness of `base`, of two or more features, less each of `candidates`."""
        return self.compute_fitness(_make_changes(base, candidates, -1))

    def compute_metric_scores(self, subsets: Subsets) -> Floats:
        """Return the model's validation score in `options.metric`. It is not cached."""
        return self._get_validation_scorer().score_batch(subsets, METRICS[self.options.metric])

    def compute_headline_scores(self, subsets: Subsets) -> Floats:
        """Return the model's validation score in the headline metric. It is not cached."""
        metric = get_headline_metric(self.data.target)
        return self._get_validation_scorer().score_batch(subsets, metric)

    def get_surrogate(self) -> Evaluator:
        """Return an evaluator of the same objective with a faster model, if it uses a model."""
        if self._is_surrogate or not self.objective.uses_model:
            return self
        if self._surrogate is None:
            self._surrogate = Evaluator(
                self.data,
                self.options,
                costs=self._costs,
                get_thread_count=self._get_thread_count,
                use_surrogate=True,
            )
        return self._surrogate

    def dump_cache(self) -> dict[str, Array]:
        """Return the cached fitness values, the surrogate's included, for a checkpoint."""
        surrogate_arrays = {} if self._surrogate is None else self._surrogate.dump_cache()
        prefixed = {_SURROGATE_PREFIX + name: array for name, array in surrogate_arrays.items()}
        return self._cache.dump_arrays() | prefixed

    def load_cache(self, arrays: Mapping[str, Array]) -> None:
        """Replace the cached fitness values by `arrays`, as `dump_cache` returned them."""
        self._cache.load_arrays(arrays["keys"], arrays["values"], arrays["misses"])
        self._surrogate = None
        if surrogate_arrays := {
            name.removeprefix(_SURROGATE_PREFIX): array
            for name, array in arrays.items()
            if name.startswith(_SURROGATE_PREFIX)
        }:
            self.get_surrogate().load_cache(surrogate_arrays)


def _make_changes(base: Ints, candidates: Ints, sign: int) -> SubsetChanges:
    """Return the batch of `base` with (`sign` 1) or without (-1) each single candidate."""
    singletons = Subsets(np.asarray(candidates, np.int64), np.arange(len(candidates) + 1))
    return SubsetChanges(np.sort(np.asarray(base, np.int64)), singletons, sign)


def _round_for_exact_sums(costs: Floats) -> Floats:
    """Round off the last bits of `costs`, so that their sum is the same in any order."""
    step = 2.0 ** (np.frexp(costs.sum())[1] - _FLOAT64_MANTISSA_BITS)
    return np.asarray(np.round(costs / step) * step)
