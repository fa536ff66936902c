"""Sampling and breeding of several populations in one compiled call.

Population p draws its genes from subset p of `pools`. All populations have the same size and are
stored consecutively in one `Subsets`.
"""

import numpy as np
from numpy.random import Generator

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import Subsets
from eliga_gui.search.operators import (
    apply_crossover,
    apply_mutation,
    draw_index,
    ensure_capacity,
    fill_roulette_wheel,
    resize_chromosome,
    select_by_roulette,
    select_by_tournament,
)
from eliga_gui.search.options import SearchOptions
from eliga_gui.search.problem import Constraints


def compute_mutation_rates(options: SearchOptions, pool_sizes: Ints, progress: float) -> Floats:
    """Return the per-gene flip probability for each of `pool_sizes` at `progress` in [0, 1]."""
    expected_flips = options.first_flips
    if options.mutation == "decaying":
        expected_flips *= (options.last_flips / options.first_flips) ** progress
    return np.minimum(expected_flips / np.maximum(pool_sizes, 1), options.max_mutation_rate)


def compute_tournament_size(options: SearchOptions, population_size: int) -> int:
    return max(2, int(options.tournament_share * population_size + 1e-9))


def sample_populations(
    pools: Subsets,
    population_size: int,
    gene_probability: float,
    constraints: Constraints,
    rng: Generator,
) -> Subsets:
    """Return initial populations whose members have each pool gene with `gene_probability`."""
    return Subsets(
        *_sample_chromosomes(
            *pools,
            population_size,
            gene_probability,
            constraints.min_free,
            constraints.max_free,
            rng,
        )
    )


def breed_populations(
    pools: Subsets,
    parents: Subsets,
    fitness: Floats,
    mutation_rates: Floats,
    options: SearchOptions,
    constraints: Constraints,
    rng: Generator,
) -> Subsets:
    """Return the next generation of each population: its elite, survivors, then offspring.

    `fitness` has one value per parent and `mutation_rates` one per population.
    """
    population_size = len(fitness) // len(mutation_rates)
    n_elite = min(options.elite, population_size - 1)
    n_survivors = min(options.survivors, (population_size - n_elite) // 2)
    tournament_size = (
        compute_tournament_size(options, population_size)
        if options.selection == "tournament"
        else 0
    )
    genes, starts = _breed_chromosomes(
        *pools,
        *parents,
        fitness,
        mutation_rates,
        n_elite,
        n_survivors,
        tournament_size,
        options.roulette_power,
        options.crossover_rate,
        options.crossover == "uniform",
        constraints.min_free,
        constraints.max_free,
        rng,
    )
    return Subsets(genes, starts)


@kernel()
def _sample_chromosomes(
    pool_genes: Ints,
    pool_starts: Ints,
    population_size: int,
    gene_probability: float,
    min_size: int,
    max_size: int,
    rng: Generator,
) -> tuple[Ints, Ints]:
    starts = np.empty((len(pool_starts) - 1) * population_size + 1, np.int64)
    out = np.empty(0, np.int64)
    n_written = starts[0] = pool_starts[0]
    for member in range(len(starts) - 1):
        population_index = member // population_size
        pool = pool_genes[pool_starts[population_index] : pool_starts[population_index + 1]]
        out = ensure_capacity(out, n_written, len(pool))
        size = apply_mutation(pool[:0], pool, gene_probability, out[n_written:], rng)
        target_size = min(max(size, min_size), max_size)
        resize_chromosome(out[n_written:], size, target_size, pool, rng)
        n_written += target_size
        starts[member + 1] = n_written
    return out[:n_written], starts


@kernel()
def _take_fittest_member(fitness: Floats, is_taken: Floats) -> int:
    """Return the index of the fittest member with `is_taken` zero, and set its flag."""
    best_index = -1
    for member in range(len(fitness)):
        if not is_taken[member] and (best_index < 0 or fitness[member] > fitness[best_index]):
            best_index = member
    is_taken[best_index] = 1
    return best_index


@kernel()
def _breed_chromosomes(
    pool_genes: Ints,
    pool_starts: Ints,
    genes: Ints,
    starts: Ints,
    all_fitness: Floats,
    mutation_rates: Floats,
    n_elite: int,
    n_survivors: int,
    tournament_size: int,
    roulette_power: float,
    crossover_rate: float,
    is_uniform: bool,
    min_size: int,
    max_size: int,
    rng: Generator,
) -> tuple[Ints, Ints]:
    """Return the genes and starts of the next generations. `tournament_size` 0 means roulette."""
    population_size = len(all_fitness) // len(mutation_rates)
    wheel = np.empty(population_size, np.float64)
    child_a, child_b = np.empty(len(pool_genes), np.int64), np.empty(len(pool_genes), np.int64)
    out, out_starts = np.empty(2 * len(genes), np.int64), np.empty(len(starts), np.int64)
    n_written = out_starts[0] = starts[0]
    for population_index in range(len(mutation_rates)):
        offset = population_index * population_size
        fitness = all_fitness[offset : offset + population_size]
        pool = pool_genes[pool_starts[population_index] : pool_starts[population_index + 1]]
        # `wheel` first flags the members taken as elite, then holds the roulette wheel.
        wheel[:] = 0
        size_a = size_b = 0
        for member in range(population_size):
            if n_written + len(pool) > len(out):
                out = ensure_capacity(out, n_written, len(pool))
            if member == n_elite and not tournament_size:
                fill_roulette_wheel(wheel, fitness, roulette_power)
            offspring_index = member - n_elite - n_survivors
            if offspring_index < 0 or offspring_index % 2 == 0:
                if member < n_elite:
                    selected = _take_fittest_member(fitness, wheel)
                else:
                    selected = (
                        select_by_tournament(fitness, tournament_size, rng)
                        if tournament_size
                        else select_by_roulette(wheel, rng)
                    )
                parent_a = genes[starts[offset + selected] : starts[offset + selected + 1]]
                if offspring_index < 0:
                    for gene in parent_a:
                        out[n_written] = gene
                        n_written += 1
                    out_starts[offset + member + 1] = n_written
                    continue
                selected = (
                    select_by_tournament(fitness, tournament_size, rng)
                    if tournament_size
                    else select_by_roulette(wheel, rng)
                )
                parent_b = genes[starts[offset + selected] : starts[offset + selected + 1]]
                # A cut point above every gene copies the parents unchanged.
                cut_point = 1 << 62
                if len(pool) > 1 and rng.random() < crossover_rate:
                    cut_point = -1 if is_uniform else pool[1 + draw_index(len(pool) - 1, rng)]
                size_a, size_b = apply_crossover(
                    parent_a, parent_b, cut_point, child_a, child_b, rng
                )
            child = child_b[:size_b] if offspring_index % 2 else child_a[:size_a]
            size = apply_mutation(
                child, pool, mutation_rates[population_index], out[n_written:], rng
            )
            target_size = min(max(size, min_size), max_size)
            if target_size != size:
                resize_chromosome(out[n_written:], size, target_size, pool, rng)
            n_written += target_size
            out_starts[offset + member + 1] = n_written
    return out[:n_written], out_starts
