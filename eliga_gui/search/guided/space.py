"""The rows, features, scale and sizes that a guided search works on."""

from collections.abc import Sequence

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.options import Transform
from eliga_gui.data.training_data import TrainingData
from eliga_gui.scoring.separation import normalize_costs
from eliga_gui.search.guided.outcome import make_outcome_model
from eliga_gui.search.guided.resamples import count_effective_samples
from eliga_gui.search.guided.views import (
    MAX_NOMINAL_LEVELS,
    slice_training_data,
    subsample_rows,
    transform_training_data,
)
from eliga_gui.search.problem import Constraints, SearchProblem

# The numbers of free features that are compared and tested.
CANDIDATE_SIZES = (*range(1, 21), 22, 25, 30, 35, 40, 50, 70, 100, 150)
# The bounds on the length of a forward path. Longer subsets are filled in screening order.
MIN_DEPTH, MAX_DEPTH = 20, 200
# The number of features that a training set's screening passes on to its forward path.
POOL_SIZE = 300
# Fewer candidates need fewer resamples to agree. All take at most about MAX_OPERATIONS.
RESAMPLES_PER_FEATURE, MIN_RESAMPLES, MAX_RESAMPLES, MAX_OPERATIONS = 2, 30, 200, 2e9
# The operations, per candidate column and step, for a pair of responses.
_PAIR_OPERATIONS = 8
# Computing and ranking a screening score takes as long as this many operations.
_SCORE_OPERATIONS = 80
# Added to the normalized costs (mean 1), so that a feature without cost must still be useful.
BASE_COST = 0.5


class SearchSpace:
    """The part of `data` that is searched. Sizes count free features only.

    `transform` is the one that `data` already has, or "auto". `sizes` are ascending.
    """

    def __init__(
        self,
        data: TrainingData,
        constraints: Constraints,
        transform: Transform,
        costs: Floats | None,
        sizes: Sequence[int],
    ) -> None:
        self.data, self.sizes = data, np.array(sizes)
        self._all_forced, self.free = constraints.forced, constraints.free
        # The forced features that the selection is conditioned on.
        self.forced = constraints.forced[:MAX_DEPTH]
        self.depth = min(max(sizes[-1], MIN_DEPTH), MAX_DEPTH, len(self.free))
        self.rows = subsample_rows(data)
        # The target, weights, groups and folds of `rows`, without columns.
        self.frame = slice_training_data(data, self.free[:0], self.rows)
        self.outcome = make_outcome_model(self.frame)
        self.n_samples = count_effective_samples(self.frame)
        # The mean of both scales favors features that serve a linear model on either.
        self.transforms: tuple[Transform, ...] = (
            ("none", "log") if transform == "auto" else ("none",)
        )
        # For each of `free`; all are 1 without costs.
        self.costs = (normalize_costs(costs, data.n_features)[self.free] + BASE_COST) / (
            1 + BASE_COST
        )

    def take_features(
        self, features: Ints, transforms: Sequence[Transform] | None = None
    ) -> TrainingData:
        """Return `forced` and then `free[features]`, on the search's scale or on `transforms`."""
        selected = np.concatenate([self.forced, self.free[features]])
        data = slice_training_data(self.data, selected, self.rows)
        return transform_training_data(data, transforms or self.transforms)

    def complete_subset(self, features: Ints) -> Ints:
        """Return `free[features]` and all forced features as ascending indices into `data`."""
        return np.sort(np.concatenate([self._all_forced, self.free[features]]))

    def count_affordable_resamples(self) -> int:
        """Return how many forward paths to run, given the data's size."""
        widths = np.minimum(np.diff(self.data.column_starts), MAX_NOMINAL_LEVELS)
        n_steps = (len(self.forced) + self.depth) * widths.mean()
        n_columns = (len(self.forced) + min(len(self.free), POOL_SIZE)) * widths.mean()
        n_pairs = len(self.outcome.responses) ** 2 / 2
        per_column = len(self.rows) + n_steps / 2 + _PAIR_OPERATIONS * n_pairs
        n_scores = len(self.free) * len(self.outcome.responses)
        n_operations = n_steps * n_columns * per_column + _SCORE_OPERATIONS * n_scores
        needed = np.clip(RESAMPLES_PER_FEATURE * len(self.free), MIN_RESAMPLES, MAX_RESAMPLES)
        return int(np.clip(MAX_OPERATIONS / max(n_operations, 1), 1, needed))


def make_search_space(problem: SearchProblem) -> SearchSpace:
    """Return the space of `problem`, with the candidate sizes that its constraints allow."""
    constraints = problem.constraints
    requested = constraints.max_free if constraints.is_capped else problem.options.longest_list
    largest = max(constraints.min_free, min(requested, constraints.max_free, MAX_DEPTH))
    between = (size for size in CANDIDATE_SIZES if constraints.min_free < size < largest)
    sizes = sorted({constraints.min_free, *between, largest})
    return SearchSpace(problem.data, constraints, problem.transform, problem.costs, sizes)
