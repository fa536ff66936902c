"""Search problems for tests, and functions that run a method on one."""

import numpy as np

from eliga_gui.data.subsets import materialize_batch
from eliga_gui.scoring.evaluator import Evaluator
from eliga_gui.scoring.options import ScoringOptions
from eliga_gui.search.options import SearchOptions
from eliga_gui.search.problem import Constraints, SearchProblem
from eliga_gui.search.registry import METHODS
from tests.planted import to_training_data

SVM = ScoringOptions(objective="weighted-sum", classifier="linear-svm", svm_c=100)


class SpyEvaluator(Evaluator):
    """Records every evaluated batch. `fitness_function`, if given, replaces the objective."""

    def __init__(self, data, scoring=SVM, fitness_function=None):
        super().__init__(data, scoring)
        self.batches, self.fitness_function = [], fitness_function
        self.stub_surrogate = None

    @property
    def evaluated_subsets(self):
        return [subset for batch in self.batches for subset in batch]

    def get_surrogate(self):
        return self.stub_surrogate or super().get_surrogate()

    def compute_fitness(self, batch):
        self.batches.append(to_index_lists(materialize_batch(batch)))
        if self.fitness_function is None:
            return super().compute_fitness(batch)
        return np.array([self.fitness_function(set(subset)) for subset in self.batches[-1]], float)


def to_index_lists(subsets):
    return [subsets.get_subset(index).tolist() for index in range(len(subsets.sizes))]


def make_stub_problem(n_features, fitness_function, **settings):
    """Return a problem scored by `fitness_function(set)`. Fisher scores fall with the index."""
    labels = np.arange(12) % 2
    noise = np.random.default_rng(0).normal(size=(12, 1)) / 1000 + np.arange(12)[:, None] // 2
    values = noise + np.outer(labels, np.linspace(9, 1, n_features))
    data = to_training_data(values, labels, n_folds=2)
    evaluator = SpyEvaluator(data, fitness_function=fitness_function)
    return make_problem(data, evaluator=evaluator, **settings)


def make_test_constraints(n_features, low=1, high=None, forced=(), excluded=()):
    """Return constraints for subset sizes in [`low`, `high`]; `high` None means uncapped."""
    allowed = np.setdiff1d(np.arange(n_features), np.array(excluded, np.int64))
    return Constraints(
        min_size=max(low, len(forced)),
        max_size=high or len(allowed),
        forced=np.array(forced, np.int64),
        allowed=allowed,
        is_capped=bool(high),
    )


def make_problem(data, scoring=SVM, limits=None, seed=0, evaluator=None, **options):
    """Return a problem on `data`. `limits` holds keyword arguments of `make_test_constraints`."""
    constraints = make_test_constraints(data.n_features, **limits or {})
    evaluator = evaluator or Evaluator(data, scoring)
    return SearchProblem(data, evaluator, constraints, SearchOptions(**options), seed)


def iter_states(method_name, problem):
    method = METHODS[method_name].load_method()
    state = method.start(problem)
    yield state
    while not state.is_done:
        state = method.step(problem, state)
        yield state


def run_search(method_name, problem):
    return next(state for state in iter_states(method_name, problem) if state.is_done)
