"""The input of a search, its state, and the interface of a search method."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from eliga_gui.core.records import Array, Floats, Ints, Record
from eliga_gui.data.options import Transform
from eliga_gui.data.training_data import TrainingData
from eliga_gui.models.predictions import OutOfFoldScores
from eliga_gui.search.options import SearchOptions

# A lazy import would not do: a dataclass reads its annotations, which would load numba.
if TYPE_CHECKING:
    from eliga_gui.scoring.evaluator import Evaluator

type Hyperparameters = dict[str, bool | int | float | str]


@dataclass(frozen=True)
class Constraints:
    """The features and subset sizes that a search may select.

    Invariants: 1 <= min_size <= max_size <= len(allowed), and len(forced) <= min_size.
    """

    min_size: int
    max_size: int
    # Ascending feature indices. `allowed` includes `forced`.
    forced: Ints
    allowed: Ints
    # Whether the user set `max_size`; otherwise it is len(allowed).
    is_capped: bool
    # How many of `forced` are covariates. The sizes above count them; those shown to users do not.
    n_covariates: int = 0

    @cached_property
    def free(self) -> Ints:
        """The allowed features that are not forced, ascending."""
        return np.setdiff1d(self.allowed, self.forced, assume_unique=True)

    @property
    def min_free(self) -> int:
        return self.min_size - len(self.forced)

    @property
    def max_free(self) -> int:
        return self.max_size - len(self.forced)


@dataclass(frozen=True)
class SearchProblem:
    """The input of one search run. It holds no test rows."""

    data: TrainingData
    evaluator: Evaluator
    constraints: Constraints
    options: SearchOptions
    seed: int
    # The transform already applied to `data`. With "auto" none was, and the search may select one.
    transform: Transform = "none"
    # The cost of each feature; the total cost of a subset then replaces its size in the objective.
    costs: Floats | None = None
    # Values that a method derives from the fields above alone, and reuses between its steps.
    cache: dict[str, object] = field(default_factory=dict, init=False, compare=False, repr=False)

    def make_rng(self, generation: int) -> np.random.Generator:
        """Return the random generator of `generation`, which depends only on it and `seed`."""
        return np.random.default_rng([self.seed, generation])


class SizeCurvePoint(Record):
    """The inner-CV score at one subset size, with the selection repeated in each fold."""

    features: Ints
    hyperparameters: Hyperparameters
    score: float
    standard_error: float
    # The scores behind `score`, on which a model of this size is calibrated.
    out_of_fold_scores: OutOfFoldScores | None = None


class ModelSelection(Record):
    """The hyperparameters that a search selected along with its subset, and their scores."""

    # The options (transform, classifier and its settings) with which to fit the subset's model.
    hyperparameters: Hyperparameters
    explanation: str
    # The inner-CV UAR at the selected size.
    score: float
    curve: tuple[SizeCurvePoint, ...]
    # Whether the subsets come from the neighborhood criterion, and not from linear paths.
    uses_interactions: bool = False
    # The number of resamples behind the selection; 0 in results of format 1.
    n_resamples: int = 0


class SearchState(Record):
    """The complete state of a search between generations, as stored in a checkpoint."""

    generation: int
    # In [0, 1]; used to estimate the remaining time.
    progress: float
    is_done: bool
    # Ascending feature indices. They satisfy the constraints once `is_done`.
    best_subset: Ints
    best_fitness: float
    mean_fitness: float
    # Method-specific state, such as a population or velocities. The keys are part of the project
    # file format.
    arrays: dict[str, Array] = {}
    # All allowed features, best first, from methods that rank.
    ranking: Ints | None = None
    model_selection: ModelSelection | None = None
    notes: tuple[str, ...] = ()


class SearchMethod(Protocol):
    """A search method. Both functions are pure: they seed from the problem and the generation."""

    def start(self, problem: SearchProblem) -> SearchState: ...

    def step(self, problem: SearchProblem, state: SearchState) -> SearchState: ...
