"""Evaluation of candidates: subsets of the free features, to which the forced ones are added."""

from typing import NamedTuple, Protocol

import numpy as np

from eliga_gui.core.records import Array, Floats, Ints
from eliga_gui.data.subsets import Subsets
from eliga_gui.search.problem import SearchMethod, SearchProblem, SearchState


class WarmStart(NamedTuple):
    """The result of a hybrid's sequential phase, without the forced features."""

    subset: Ints
    # All free features, best first.
    ranking: Ints


class WarmStartMethod(SearchMethod, Protocol):
    """A search method that can be the second phase of a hybrid."""

    def start(self, problem: SearchProblem, warm_start: WarmStart | None = None) -> SearchState: ...


def pack_subsets(subsets: list[Ints]) -> Subsets:
    """Return `subsets`, each of which must be ascending, as one `Subsets`."""
    return Subsets(np.concatenate(subsets), np.cumsum([0, *map(len, subsets)], dtype=np.int64))


def concatenate_subsets(first: Subsets, second: Subsets) -> Subsets:
    return Subsets(
        np.concatenate([first.features, second.features]),
        np.concatenate([first.starts, second.starts[1:] + first.starts[-1]]),
    )


def add_forced_features(problem: SearchProblem, free_features: Ints) -> Ints:
    return np.sort(np.concatenate([problem.constraints.forced, free_features]))


def evaluate_candidates(problem: SearchProblem, candidates: Subsets) -> Floats:
    """Return the fitness of each of `candidates` with the forced features added."""
    forced = problem.constraints.forced
    if len(forced):
        candidate_indices = np.arange(len(candidates.starts) - 1)
        # Offsetting the features of candidate i by i * stride lets one sort merge all candidates.
        stride = problem.data.n_features
        offset_features = (
            np.repeat(candidate_indices * stride, candidates.sizes) + candidates.features
        )
        merged = np.concatenate(
            [offset_features, np.add.outer(candidate_indices * stride, forced).ravel()]
        )
        starts = candidates.starts + len(forced) * np.arange(len(candidate_indices) + 1)
        candidates = Subsets(np.sort(merged, kind="stable") % stride, starts)
    return problem.evaluator.compute_fitness(candidates)


def argsort_descending(scores: Array) -> Ints:
    """Return the indices that sort `scores` in descending order. The sort is stable."""
    return np.argsort(-scores, kind="stable")


def make_next_state(
    problem: SearchProblem,
    previous_state: SearchState | None,
    candidates: Subsets,
    fitness: Floats,
    /,
    **arrays: Array,
) -> SearchState:
    """Return the state of a population method after evaluating one more generation.

    `previous_state` is None for generation 0. The best subset of all generations is kept, and
    `arrays` becomes `SearchState.arrays`.
    """
    generation = 0 if previous_state is None else previous_state.generation + 1
    best_index = int(fitness.argmax())
    if previous_state is None or fitness[best_index] > previous_state.best_fitness:
        best_subset, best_fitness = (
            add_forced_features(problem, candidates.get_subset(best_index)),
            float(fitness[best_index]),
        )
    else:
        best_subset, best_fitness = previous_state.best_subset, previous_state.best_fitness
    return SearchState(
        generation=generation,
        progress=generation / problem.options.generations,
        is_done=generation >= problem.options.generations,
        best_subset=best_subset,
        best_fitness=best_fitness,
        mean_fitness=float(fitness.mean()),
        arrays=arrays,
    )
