"""Compiled genetic operators on chromosomes, which are ascending arrays of feature indices.

A chromosome draws its genes from an ascending pool. Operators write into a buffer that the caller
provides and return the length written, so their cost is proportional to the chromosome length, not
the pool size.
"""

import numpy as np
from numpy.random import Generator

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Floats, Ints


@kernel(inline="always")
def draw_index(limit: int, rng: Generator) -> int:
    """Return a uniform random integer in [0, `limit`)."""
    return int(rng.random() * limit)


@kernel()
def select_by_tournament(fitness: Floats, tournament_size: int, rng: Generator) -> int:
    """Return the index of the fittest of `tournament_size` members drawn with replacement."""
    winner = draw_index(len(fitness), rng)
    for _ in range(tournament_size - 1):
        candidate = draw_index(len(fitness), rng)
        winner = candidate if fitness[candidate] > fitness[winner] else winner
    return winner


@kernel()
def fill_roulette_wheel(wheel: Floats, fitness: Floats, power: float) -> None:
    """Fill `wheel` with the cumulative sum of (fitness / max(fitness)) ** `power`.

    Dividing by the maximum prevents overflow.
    """
    max_fitness = total = 0.0
    for value in fitness:
        max_fitness = max(max_fitness, value)
    for member in range(len(fitness)):
        total += (fitness[member] / max_fitness) ** power if max_fitness > 0 else 1.0
        wheel[member] = total


@kernel()
def bisect_right(sorted_values: Floats | Ints, value: float) -> int:
    low, high = 0, len(sorted_values)
    while low < high:
        middle = (low + high) // 2
        if sorted_values[middle] > value:
            high = middle
        else:
            low = middle + 1
    return low


@kernel()
def select_by_roulette(wheel: Floats, rng: Generator) -> int:
    """Return an index drawn from the cumulative weights in `wheel`."""
    return min(bisect_right(wheel, rng.random() * wheel[-1]), len(wheel) - 1)


@kernel()
def apply_crossover(
    parent_a: Ints, parent_b: Ints, cut_point: int, child_a: Ints, child_b: Ints, rng: Generator
) -> tuple[int, int]:
    """Write two children to `child_a` and `child_b`, and return their sizes.

    The parents swap all genes >= `cut_point`, or each gene with probability 0.5 if `cut_point` is
    negative.
    """
    index_a = index_b = size_a = size_b = 0
    while index_a < len(parent_a) or index_b < len(parent_b):
        in_a = index_b == len(parent_b) or (
            index_a < len(parent_a) and parent_a[index_a] <= parent_b[index_b]
        )
        gene = parent_a[index_a] if in_a else parent_b[index_b]
        in_b = index_b < len(parent_b) and parent_b[index_b] == gene
        index_a += in_a
        index_b += in_b
        if in_a != in_b and (rng.random() < 0.5 if cut_point < 0 else gene >= cut_point):
            in_a, in_b = in_b, in_a
        if in_a:
            child_a[size_a] = gene
            size_a += 1
        if in_b:
            child_b[size_b] = gene
            size_b += 1
    return size_a, size_b


@kernel()
def apply_mutation(genes: Ints, pool: Ints, rate: float, out: Ints, rng: Generator) -> int:
    """Write `genes` to `out`, flipping each `pool` gene with probability `rate`; return the size.

    The distances between flips are drawn from a geometric distribution.
    """
    read_index = size = 0
    pool_index = -1.0
    log_keep_probability = np.log1p(-rate)
    while rate > 0:
        pool_index += 1 + np.floor(np.log(1 - rng.random()) / log_keep_probability)
        if pool_index >= len(pool):
            break
        flipped_gene = pool[int(pool_index)]
        while read_index < len(genes) and genes[read_index] < flipped_gene:
            out[size] = genes[read_index]
            size, read_index = size + 1, read_index + 1
        if read_index < len(genes) and genes[read_index] == flipped_gene:
            read_index += 1
        else:
            out[size] = flipped_gene
            size += 1
    for index in range(read_index, len(genes)):
        out[size] = genes[index]
        size += 1
    return size


@kernel()
def resize_chromosome(genes: Ints, size: int, target_size: int, pool: Ints, rng: Generator) -> None:
    """Remove or add random genes in place, so that `genes[:size]` gets `target_size` genes."""
    if size > target_size:
        n_kept = 0
        for read_index in range(size):
            if draw_index(size - read_index, rng) < target_size - n_kept:
                genes[n_kept] = genes[read_index]
                n_kept += 1
    while size < target_size:
        gene = pool[draw_index(len(pool), rng)]
        insert_index = bisect_right(genes[:size], gene)
        if insert_index == 0 or genes[insert_index - 1] != gene:
            for index in range(size, insert_index, -1):
                genes[index] = genes[index - 1]
            genes[insert_index] = gene
            size += 1


@kernel()
def ensure_capacity(buffer: Ints, n_used: int, n_needed: int) -> Ints:
    """Return `buffer`, or a larger copy if `n_needed` items do not fit after `n_used`."""
    if n_used + n_needed <= len(buffer):
        return buffer
    new_buffer = np.empty(2 * (n_used + n_needed), np.int64)
    for index in range(n_used):
        new_buffer[index] = buffer[index]
    return new_buffer
