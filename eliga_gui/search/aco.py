"""Ant colony optimization: features of fit subsets gain pheromone and are sampled more often."""

import numpy as np
from numpy.random import Generator

from eliga_gui.core.records import Floats, Ints
from eliga_gui.core.sorting import select_smallest
from eliga_gui.search.candidates import (
    WarmStart,
    evaluate_candidates,
    make_next_state,
    pack_subsets,
)
from eliga_gui.search.options import SearchOptions
from eliga_gui.search.problem import SearchProblem, SearchState


def start(problem: SearchProblem, warm_start: WarmStart | None = None) -> SearchState:
    """Return generation 0. The ranking of `warm_start` sets the heuristic weights."""
    options, free = problem.options, problem.constraints.free
    heuristic = np.ones(len(free))
    if warm_start is not None:
        ranks = np.arange(1, len(free) + 1)
        heuristic[free.searchsorted(warm_start.ranking)] -= (
            options.rank_discount * ranks / len(free)
        )
    pheromone = np.full(len(free), options.pheromone_start)
    best_size = None if warm_start is None else len(warm_start.subset)
    return _run_generation(problem, None, pheromone, heuristic, best_size, problem.make_rng(0))


def step(problem: SearchProblem, state: SearchState) -> SearchState:
    pheromone, heuristic = state.arrays["pheromone"], state.arrays["heuristic"]
    best_size = len(state.best_subset) - len(problem.constraints.forced)
    return _run_generation(
        problem, state, pheromone, heuristic, best_size, problem.make_rng(state.generation + 1)
    )


def update_pheromone(pheromone: Floats, trail: Ints, options: SearchOptions) -> Floats:
    """Return `pheromone` after evaporation and a deposit at the indices `trail`."""
    pheromone = (1 - options.evaporation) * pheromone
    pheromone[trail] += options.deposit
    return np.maximum(pheromone, options.pheromone_floor)


def sample_without_replacement(weights: Floats, size: int, rng: Generator) -> Ints:
    """Return `size` distinct ascending indices, sampled in proportion to `weights`.

    These are the indices of the smallest exponential variates with rates `weights`.
    """
    if size == 0:
        return np.empty(0, np.int64)
    sort_keys = rng.standard_exponential(len(weights)) / weights
    return select_smallest(sort_keys, size)


def _run_generation(
    problem: SearchProblem,
    previous_state: SearchState | None,
    pheromone: Floats,
    heuristic: Floats,
    best_size: int | None,
    rng: Generator,
) -> SearchState:
    """Sample and evaluate one subset per ant, then update the pheromone.

    Ants other than scouts take a size within 1 of `best_size`, unless that is None.
    """
    options, constraints = problem.options, problem.constraints
    sizes = rng.integers(
        constraints.min_free, constraints.max_free, options.population, endpoint=True
    )
    if best_size is not None:
        follower_sizes = sizes[round(options.scout_share * options.population) :]
        nearby_sizes = best_size + rng.integers(-1, 2, len(follower_sizes))
        follower_sizes[:] = nearby_sizes.clip(constraints.min_free, constraints.max_free)
    weights = np.maximum(pheromone**options.pheromone_power * heuristic**options.rank_power, 1e-300)
    trails = [sample_without_replacement(weights, size, rng) for size in sizes]
    candidates = pack_subsets([constraints.free[trail] for trail in trails])
    fitness = evaluate_candidates(problem, candidates)
    pheromone = update_pheromone(pheromone, trails[fitness.argmax()], options)
    return make_next_state(
        problem, previous_state, candidates, fitness, pheromone=pheromone, heuristic=heuristic
    )
