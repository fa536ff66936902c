"""ELIGA's evolution with local improvement, on subsets of the selected size."""

from collections.abc import Callable

import numpy as np

from eliga_gui.search.guided.greedy import GreedySelector, ScoredSubset

# Mutation replaces up to this many inherited features of a child by greedy additions.
MAX_REPLACED_FEATURES = 3
# The number of children per generation that are improved by swaps.
N_IMPROVED_CHILDREN = 2

type Rescorer = Callable[[list[ScoredSubset]], list[ScoredSubset]]


class GuidedEvolution:
    """One generation. A child has its first parent's size or an adjacent one of `sizes`.

    `rescore` returns candidates with the loss by which they survive, and may drop some.
    """

    def __init__(
        self,
        selector: GreedySelector,
        sizes: list[int],
        population_size: int,
        rescore: Rescorer,
        rng: np.random.Generator,
    ) -> None:
        self._selector, self._sizes, self._population_size = selector, sizes, population_size
        self._rescore, self._rng = rescore, rng

    def initialize_population(self, founder: ScoredSubset) -> list[ScoredSubset]:
        """Return the best of `founder`, its swap-improved form and random variants of it."""
        size = len(founder.features)
        variants = (
            self._breed_child(founder.features, self._sample_features(size))
            for _ in range(self._population_size - 1)
        )
        improved = self._selector.improve_by_swaps(self._selector.score_subset(founder.features))
        return self._select_survivors([founder], [improved, *variants])

    def breed_next_generation(self, population: list[ScoredSubset]) -> list[ScoredSubset]:
        """Return the best of `population`, its children and the swap-improved best children."""
        # Binary tournaments: `population` is sorted by loss, so the lower index wins.
        tournaments = self._rng.integers(len(population), size=(self._population_size, 2, 2))
        parents = tournaments.min(axis=2)
        children = [
            self._breed_child(population[a].features, population[b].features) for a, b in parents
        ]
        known_subsets = [set(member.features) for member in population]
        new_children = sorted(
            child for child in children if set(child.features) not in known_subsets
        )
        improved = map(self._selector.improve_by_swaps, new_children[:N_IMPROVED_CHILDREN])
        return self._select_survivors(population, [*new_children, *improved])

    def _sample_features(self, count: int) -> list[int]:
        """Return `count` pool indices, log-uniform, since the pool is sorted by votes."""
        ranks = np.floor((len(self._selector.pool) + 1) ** self._rng.random(count)).astype(int)
        return [int(rank) - 1 for rank in ranks]

    def _breed_child(self, parent_a: list[int], parent_b: list[int]) -> ScoredSubset:
        rng, sizes = self._rng, self._sizes
        size_index = sizes.index(len(parent_a)) + int(rng.integers(-1, 2))
        size = sizes[min(max(size_index, 0), len(sizes) - 1)]
        shared, unshared = set(parent_a) & set(parent_b), set(parent_a) ^ set(parent_b)
        inherited = [
            *rng.permutation(sorted(shared)).tolist(),
            *rng.permutation(sorted(unshared)).tolist(),
        ]
        n_replaced = int(rng.integers(1, MAX_REPLACED_FEATURES + 1))
        n_kept = max(size - n_replaced, min(size, 1))
        genes = list(dict.fromkeys([*self._sample_features(1), *inherited]))[:n_kept]
        if len(genes) == size:
            return self._selector.score_subset(genes)
        while len((child := self._selector.add_best_feature(genes)).features) < size:
            genes = child.features
        return child

    def _select_survivors(
        self, population: list[ScoredSubset], candidates: list[ScoredSubset]
    ) -> list[ScoredSubset]:
        """Return the best of `population` and those `candidates` that are not in it."""
        known_subsets = {frozenset(member.features) for member in population}
        distinct = {frozenset(candidate.features): candidate for candidate in candidates}
        new = [candidate for key, candidate in distinct.items() if key not in known_subsets]
        ranked = sorted(population + self._rescore(new), key=lambda member: member.loss)
        return ranked[: self._population_size]
