"""The genetic algorithm of both papers."""

import numpy as np
from numpy.random import Generator

from eliga_gui.core.records import Floats
from eliga_gui.data.subsets import Subsets
from eliga_gui.search.breeding import breed_populations, compute_mutation_rates, sample_populations
from eliga_gui.search.candidates import (
    WarmStart,
    concatenate_subsets,
    evaluate_candidates,
    make_next_state,
    pack_subsets,
)
from eliga_gui.search.problem import SearchProblem, SearchState


def start(problem: SearchProblem, warm_start: WarmStart | None = None) -> SearchState:
    """Return generation 0. `warm_start` seeds half of the population."""
    constraints, rng = problem.constraints, problem.make_rng(0)
    population_size = problem.options.population
    n_seeded = 0 if warm_start is None else population_size // 2
    # Raise the expected size to about `min_free`: adding the missing genes singly would be slow.
    gene_probability = max(
        problem.options.start_share, (constraints.min_free - 1) / max(len(constraints.free), 1)
    )
    population = sample_populations(
        pack_subsets([constraints.free]),
        population_size - n_seeded,
        gene_probability,
        constraints,
        rng,
    )
    if warm_start is not None:
        max_size = min(constraints.max_free, 2 * len(warm_start.subset))
        sizes = rng.integers(constraints.min_free, max_size, n_seeded - 1, endpoint=True)
        top_subsets = [np.sort(warm_start.ranking[:size]) for size in sizes]
        population = concatenate_subsets(
            pack_subsets([warm_start.subset, *top_subsets]), population
        )
    return make_population_state(
        problem, None, population, evaluate_candidates(problem, population)
    )


def step(problem: SearchProblem, state: SearchState) -> SearchState:
    rng = problem.make_rng(state.generation + 1)
    population, fitness = breed_next_generation(problem, state, rng)
    return make_population_state(problem, state, population, fitness)


def breed_next_generation(
    problem: SearchProblem, state: SearchState, rng: Generator
) -> tuple[Subsets, Floats]:
    """Return the offspring of the population in `state`, and their fitness."""
    options, constraints, arrays = problem.options, problem.constraints, state.arrays
    pool = Subsets(constraints.free, np.array([0, len(constraints.free)]))
    mutation_rates = compute_mutation_rates(
        options, pool.sizes, (state.generation + 1) / options.generations
    )
    parents = Subsets(arrays["genes"], arrays["subset_starts"])
    children = breed_populations(
        pool, parents, arrays["fitness"], mutation_rates, options, constraints, rng
    )
    return children, evaluate_candidates(problem, children)


def make_population_state(
    problem: SearchProblem, previous_state: SearchState | None, population: Subsets, fitness: Floats
) -> SearchState:
    """Return the state that follows `previous_state` and stores `population` and `fitness`."""
    # The copy releases the unused capacity of the breeding buffer.
    arrays = {
        "genes": population.features.copy(),
        "subset_starts": population.starts,
        "fitness": fitness,
    }
    return make_next_state(problem, previous_state, population, fitness, **arrays)
