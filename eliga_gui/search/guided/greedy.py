"""Adding, removing and swapping single features of a subset, by a `SelectionCriterion`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.search.guided.criteria import SelectionCriterion

# Growing applies swaps only to subsets of at most this size.
MAX_SWAP_SIZE = 6
# How many candidates are evaluated exactly: nominal features to add, and features to remove.
SHORTLIST_SIZE = 4


class ScoredSubset(NamedTuple):
    """Free features, as indices into a pool in order of insertion, and their loss."""

    loss: float
    features: list[int]


class GreedySelector:
    """Minimizes the criterion's loss plus the mean of the features' `penalties`.

    `criterion.data` holds the forced features and then those of `pool`, whose indices make up a
    subset. `pairs`, shape (n_pairs, 2), are pool indices that may be informative only jointly.
    """

    def __init__(
        self,
        criterion: SelectionCriterion,
        pool: Ints,
        penalties: Floats,
        pairs: Sequence[list[int]] = (),
    ) -> None:
        self._criterion, self.pool, self._penalties, self._pairs = criterion, pool, penalties, pairs
        self._n_forced = criterion.data.n_features - len(pool)
        self._addition_cache: dict[frozenset[int], tuple[float, int]] = {}
        # Cached evaluations count too, so that the count does not depend on checkpoints.
        self.n_evaluations = 0

    def score_subset(self, features: list[int]) -> ScoredSubset:
        penalty = math.fsum(self._penalties[features]) / max(len(features), 1)
        loss = self._criterion.compute_loss(self._add_forced(features))
        return ScoredSubset(loss + penalty, features)

    def add_best_feature(self, features: list[int]) -> ScoredSubset:
        """Return `features` plus the feature that gives the lowest loss."""
        if (key := frozenset(features)) not in self._addition_cache:
            self._addition_cache[key] = self._find_best_addition(sorted(features))
        self.n_evaluations += len(self.pool) - len(features)
        loss, feature = self._addition_cache[key]
        return ScoredSubset(loss, [*features, feature])

    def remove_worst_feature(self, features: list[int]) -> ScoredSubset:
        """Return the best subset without one of the most penalized of `features`."""
        shortlist = sorted(features, key=lambda feature: (self._penalties[feature], feature))
        candidates = [
            self.score_subset([other for other in features if other != feature])
            for feature in shortlist[-SHORTLIST_SIZE:]
        ]
        self.n_evaluations += len(candidates)
        return min(candidates)

    def improve_by_swaps(self, subset: ScoredSubset) -> ScoredSubset:
        """Replace each feature of `subset`, oldest first, by the best one given the rest."""
        for feature in subset.features:
            rest = [other for other in subset.features if other != feature]
            candidate = self.add_best_feature(rest)
            subset = candidate if candidate.features[-1] != feature else subset
        return subset

    def grow_subset(self, path: Sequence[list[int]]) -> ScoredSubset:
        """Return the successor of `path`, which has a subset for each size from 0."""
        best = self.add_best_feature(path[-1])
        if len(path) > 1:
            unused_pairs = [pair for pair in self._pairs if not set(pair) & set(path[-2])]
            best = min([best, *(self.score_subset(path[-2] + pair) for pair in unused_pairs[:2])])
        return self.improve_by_swaps(best) if 1 < len(path) <= MAX_SWAP_SIZE else best

    def _add_forced(self, features: list[int]) -> list[int]:
        """Return the indices in the criterion's data of the forced features and of `features`."""
        n_forced = self._n_forced
        return [*range(n_forced), *(n_forced + feature for feature in sorted(features))]

    def _find_best_addition(self, features: list[int]) -> tuple[float, int]:
        """Return the loss after the best addition to `features`, and the added pool index."""
        criterion, indices = self._criterion, self._add_forced(features)
        losses = criterion.compute_addition_losses(indices)
        if criterion.has_nominal_features:
            losses = np.minimum.reduceat(losses, criterion.data.column_starts[:-1])
        penalties = (math.fsum(self._penalties[features]) + self._penalties) / (len(features) + 1)
        losses = losses[self._n_forced :] + penalties
        losses[features] = np.inf
        if not criterion.has_nominal_features:
            return float(losses.min()), int(losses.argmin())
        count = min(SHORTLIST_SIZE, len(self.pool) - len(features))
        shortlist = np.argsort(losses, kind="stable")[:count].tolist()
        return min((self.score_subset([*features, index]).loss, index) for index in shortlist)
