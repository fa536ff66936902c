"""Filter methods: rank the features, then select a prefix of the ranking.

The prefix has `max_size` features if that is set, and otherwise the size with the best fitness.
"""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Ints
from eliga_gui.search.candidates import add_forced_features, evaluate_candidates, pack_subsets
from eliga_gui.search.problem import SearchProblem, SearchState
from eliga_gui.search.rankings import RANKINGS

SIZES_PER_STEP = 50


@dataclass(frozen=True)
class FilterMethod:
    """The filter that ranks with `RANKINGS[ranking_name]`."""

    ranking_name: str

    def start(self, problem: SearchProblem) -> SearchState:
        max_size = _get_candidate_sizes(problem)[-1]
        free_ranking = RANKINGS[self.ranking_name].rank_all_features(
            problem.data, problem.constraints.free, max_size, problem.options
        )
        return start_size_search(problem, free_ranking)

    def step(self, problem: SearchProblem, state: SearchState) -> SearchState:
        return continue_size_search(problem, state)


def start_size_search(problem: SearchProblem, free_ranking: Ints) -> SearchState:
    """Evaluate the first prefixes of `free_ranking`, which holds all free features, best first."""
    ranking = np.concatenate([problem.constraints.forced, free_ranking])
    return _evaluate_prefixes(problem, ranking, None)


def continue_size_search(problem: SearchProblem, state: SearchState) -> SearchState:
    """Evaluate the next `SIZES_PER_STEP` prefixes of `state.ranking`."""
    assert state.ranking is not None
    return _evaluate_prefixes(problem, state.ranking, state)


def _get_candidate_sizes(problem: SearchProblem) -> range:
    """Return the numbers of free features to evaluate."""
    constraints = problem.constraints
    if constraints.is_capped:
        return range(constraints.max_free, constraints.max_free + 1)
    size_limit = problem.options.longest_filter_list - len(constraints.forced)
    max_size = max(constraints.min_free, min(constraints.max_free, size_limit))
    return range(constraints.min_free, max_size + 1)


def _evaluate_prefixes(
    problem: SearchProblem, ranking: Ints, previous_state: SearchState | None
) -> SearchState:
    generation = 0 if previous_state is None else previous_state.generation + 1
    sizes, stop = _get_candidate_sizes(problem), (generation + 1) * SIZES_PER_STEP
    free_ranking = ranking[len(problem.constraints.forced) :]
    prefixes = [np.sort(free_ranking[:size]) for size in sizes[stop - SIZES_PER_STEP : stop]]
    fitness = evaluate_candidates(problem, pack_subsets(prefixes))
    best_subset = add_forced_features(problem, prefixes[fitness.argmax()])
    best_fitness = float(fitness.max())
    if previous_state is not None and previous_state.best_fitness >= best_fitness:
        best_subset, best_fitness = previous_state.best_subset, previous_state.best_fitness
    return SearchState(
        generation=generation,
        progress=min(1, stop / len(sizes)),
        is_done=stop >= len(sizes),
        best_subset=best_subset,
        best_fitness=best_fitness,
        mean_fitness=float(fitness.mean()),
        ranking=ranking,
    )
