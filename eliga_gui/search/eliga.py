"""ELIGA: a genetic algorithm whose subpopulations search within its fittest subsets."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import Subsets
from eliga_gui.search import ga
from eliga_gui.search.breeding import breed_populations, compute_mutation_rates, sample_populations
from eliga_gui.search.candidates import argsort_descending, concatenate_subsets, evaluate_candidates
from eliga_gui.search.problem import SearchProblem, SearchState


@dataclass(frozen=True)
class EligaMethod:
    """ELIGA (Vignolo and Gerard, 2017), with either of the paper's replacement strategies."""

    replacement: Literal["parent", "complete"]

    def start(self, problem: SearchProblem) -> SearchState:
        return ga.start(problem)

    def step(self, problem: SearchProblem, state: SearchState) -> SearchState:
        rng = problem.make_rng(state.generation + 1)
        population, fitness = ga.breed_next_generation(problem, state, rng)
        if (state.generation + 1) % problem.options.improve_every == 0:
            population, fitness = self._improve_population(problem, population, fitness, rng)
        return ga.make_population_state(problem, state, population, fitness)

    def _improve_population(
        self, problem: SearchProblem, population: Subsets, fitness: Floats, rng: Generator
    ) -> tuple[Subsets, Floats]:
        """Return `population` and its fitness after local improvement and replacement."""
        options = problem.options
        parent_indices = argsort_descending(fitness)[: options.subpopulations]
        # A parent of the minimum size has no feasible proper subset.
        is_reducible = population.sizes[parent_indices] > problem.constraints.min_free
        parent_indices = parent_indices[is_reducible]
        if not len(parent_indices):
            return population, fitness
        uses_surrogate = options.cheap_subpopulations
        evaluator = problem.evaluator.get_surrogate() if uses_surrogate else problem.evaluator
        subproblem = replace(problem, evaluator=evaluator)
        parent_subsets = population.take_subsets(parent_indices)
        candidates, candidate_fitness = evolve_subpopulations(subproblem, parent_subsets, rng)
        if self.replacement == "parent":
            best_indices = candidate_fitness.reshape(len(parent_indices), -1).argmax(axis=1)
            best_indices += np.arange(len(parent_indices)) * options.sub_population
            candidates = candidates.take_subsets(best_indices)
            candidate_fitness = candidate_fitness[best_indices]
        if uses_surrogate:
            candidate_fitness = evaluate_candidates(problem, candidates)
        pooled_fitness = np.concatenate([fitness, candidate_fitness])
        if self.replacement == "parent":
            survivor_indices = replace_parents(fitness, parent_indices, candidate_fitness)
        else:
            survivor_indices = argsort_descending(pooled_fitness)[: len(fitness)]
        survivors = concatenate_subsets(population, candidates).take_subsets(survivor_indices)
        return survivors, pooled_fitness[survivor_indices]


def replace_parents(fitness: Floats, parent_indices: Ints, candidate_fitness: Floats) -> Ints:
    """Return the survivors' indices into the main population followed by the candidates.

    Candidate i replaces member `parent_indices[i]` only if it is strictly fitter.
    """
    survivor_indices = np.arange(len(fitness))
    fitter_indices = np.flatnonzero(candidate_fitness > fitness[parent_indices])
    survivor_indices[parent_indices[fitter_indices]] = len(fitness) + fitter_indices
    return survivor_indices


def evolve_subpopulations(
    problem: SearchProblem, parents: Subsets, rng: Generator
) -> tuple[Subsets, Floats]:
    """Evolve one subpopulation per parent, over its features; return all members and fitness.

    The subpopulations advance together, so that each generation is evaluated as one batch.
    """
    options, constraints, pool_sizes = problem.options, problem.constraints, parents.sizes
    n_parents, n_sampled = len(pool_sizes), options.sub_population - 1
    sampled = sample_populations(parents, n_sampled, options.sub_start_share, constraints, rng)
    # Each parent is the first member of its subpopulation.
    sampled_indices = n_parents + np.arange(n_parents * n_sampled).reshape(n_parents, -1)
    order = np.column_stack([np.arange(n_parents), sampled_indices])
    population = concatenate_subsets(parents, sampled).take_subsets(order.ravel())
    fitness = evaluate_candidates(problem, population)
    for generation in range(1, options.sub_generations + 1):
        mutation_rates = compute_mutation_rates(
            options, pool_sizes, generation / options.sub_generations
        )
        population = breed_populations(
            parents, population, fitness, mutation_rates, options, constraints, rng
        )
        fitness = evaluate_candidates(problem, population)
    return population, fitness
