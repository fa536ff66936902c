"""The mutable subset of a sequential search, and the best subset that it has visited."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eliga_gui.core.records import Array, Floats, Ints
from eliga_gui.data.subsets import SubsetChanges
from eliga_gui.search.candidates import add_forced_features, argsort_descending, pack_subsets
from eliga_gui.search.problem import SearchProblem, SearchState
from eliga_gui.search.rankings import FISHER_RANKER


@dataclass
class SequentialSubset:
    """The current subset is `order[:size]`, so `order` always ranks all free features."""

    problem: SearchProblem
    order: Ints
    size: int
    fitness: float
    # The rank of each feature by Fisher score. It breaks fitness ties, which are common with few
    # validation rows.
    fisher_ranks: Ints
    # The highest fitness seen at each size, which a floating step must exceed.
    best_fitness_by_size: Floats
    # The fittest visited subset of a feasible size; the current subset until there is one.
    best_subset: Ints
    best_fitness: float

    @classmethod
    def from_problem(cls, problem: SearchProblem, *, start_empty: bool) -> Self:
        free = problem.constraints.free
        order = FISHER_RANKER(problem.data, free, len(free)).copy()
        fisher_ranks = np.zeros(problem.data.n_features, np.int64)
        fisher_ranks[order] = np.arange(len(order))
        subset = cls(
            problem,
            order,
            size=0,
            fitness=0.0,
            fisher_ranks=fisher_ranks,
            best_fitness_by_size=np.full(len(order) + 1, -np.inf),
            best_subset=free[:0],
            best_fitness=0.0,
        )
        if start_empty and not len(problem.constraints.forced):
            subset.add_best_feature()
        else:
            subset._move_to_size(0 if start_empty else len(order))
        return subset

    @classmethod
    def from_state(cls, problem: SearchProblem, state: SearchState) -> Self:
        return cls(
            problem,
            order=state.arrays["order"].copy(),
            size=int(state.arrays["size"][0]),
            fitness=float(state.arrays["fitness"][0]),
            fisher_ranks=state.arrays["fisher_ranks"],
            best_fitness_by_size=state.arrays["best_fitness_by_size"].copy(),
            best_subset=state.best_subset,
            best_fitness=state.best_fitness,
        )

    @property
    def arrays(self) -> dict[str, Array]:
        return {
            "order": self.order,
            "size": np.array([self.size]),
            "fitness": np.array([self.fitness]),
            "fisher_ranks": self.fisher_ranks,
            "best_fitness_by_size": self.best_fitness_by_size,
        }

    def add_best_feature(self) -> bool:
        """Add the best feature and return True, or return False at the stopping criterion.

        The criterion is that `size` >= `min_free` and no addition raises the fitness.
        """
        self.order[self.size :], scores = self._rank_additions(len(self.order))
        if self.size >= self.problem.constraints.min_free and scores[0] <= self.fitness:
            return False
        self._move_to_size(self.size + 1, scores[0])
        return True

    def remove_worst_feature(self) -> bool:
        """Remove the worst feature and return True, or return False at the stopping criterion.

        The criterion is that `size` <= `max_free` and every removal lowers the fitness.
        """
        self.order[: self.size], scores = self._rank_removals()
        if self.size <= self.problem.constraints.max_free and scores[-1] < self.fitness:
            return False
        self._move_to_size(self.size - 1, scores[-1])
        return True

    def remove_worst_fraction(self) -> None:
        """Remove `backward_share` of the features, from the blocks whose removal scores best."""
        options, constraints = self.problem.options, self.problem.constraints
        selected = self._sort_by_fisher_rank(self.order[: self.size])
        n_blocks = max(2, options.backward_exact_size)
        blocks = pack_subsets([np.sort(block) for block in np.array_split(selected, n_blocks)])
        removals = SubsetChanges(self._current_features, blocks, -1)
        scores = self.problem.evaluator.compute_fitness(removals)
        self.order[: self.size] = selected[argsort_descending(-np.repeat(scores, blocks.sizes))]
        n_remaining = self.size - max(1, int(options.backward_share * self.size))
        self._move_to_size(max(n_remaining, options.backward_exact_size, constraints.min_free))

    def try_conditional_exclusion(self) -> bool:
        """Remove a feature if that gives the best subset of its size; return whether it did."""
        if self.size < 2:
            return False
        features, scores = self._rank_removals()
        if scores[-1] <= self.best_fitness_by_size[self.size - 1]:
            return False
        selected = self.order[: self.size]
        selected[:] = np.append(selected[selected != features[-1]], features[-1])
        self._move_to_size(self.size - 1, scores[-1])
        return True

    def try_conditional_inclusion(self) -> bool:
        """Add a feature if that gives the best subset of its size; return whether it did.

        Only features that were removed singly are candidates.
        """
        end = min(len(self.order), self.problem.options.backward_exact_size)
        if self.size + 1 >= end:
            return False
        features, scores = self._rank_additions(end)
        if scores[0] <= self.best_fitness_by_size[self.size + 1]:
            return False
        unselected = self.order[self.size :]
        unselected[:] = np.append(features[0], unselected[unselected != features[0]])
        self._move_to_size(self.size + 1, scores[0])
        return True

    @property
    def _current_features(self) -> Ints:
        return add_forced_features(self.problem, self.order[: self.size])

    def _sort_by_fisher_rank(self, features: Ints) -> Ints:
        return features[self.fisher_ranks[features].argsort()]

    def _rank_additions(self, end: int) -> tuple[Ints, Floats]:
        """Return `order[size:end]` sorted best first, and the fitness after adding each."""
        unselected = self._sort_by_fisher_rank(self.order[self.size : end])
        scores = self.problem.evaluator.compute_addition_fitness(self._current_features, unselected)
        order = argsort_descending(scores)
        return unselected[order], scores[order]

    def _rank_removals(self) -> tuple[Ints, Floats]:
        """Return `order[:size]`, most important first, and the fitness after removing each."""
        selected = self._sort_by_fisher_rank(self.order[: self.size])
        scores = self.problem.evaluator.compute_removal_fitness(self._current_features, selected)
        order = argsort_descending(-scores)
        return selected[order], scores[order]

    def _move_to_size(self, size: int, fitness: float | None = None) -> None:
        """Move to the subset `order[:size]`, evaluating it if `fitness` is None."""
        self.size = size
        current, constraints = self._current_features, self.problem.constraints
        if fitness is None:
            fitness = self.problem.evaluator.compute_fitness(pack_subsets([current]))[0]
        self.fitness = float(fitness)
        self.best_fitness_by_size[size] = max(self.best_fitness_by_size[size], self.fitness)
        feasible_sizes = range(constraints.min_size, constraints.max_size + 1)
        is_better = (self.fitness, -len(current)) > (self.best_fitness, -len(self.best_subset))
        if len(self.best_subset) not in feasible_sizes or (
            is_better and len(current) in feasible_sizes
        ):
            self.best_subset, self.best_fitness = current, self.fitness
