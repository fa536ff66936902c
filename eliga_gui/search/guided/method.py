"""The guided search: `start` builds a consensus of resamples, and each `step` changes one subset.

The subset grows by one feature per step to the largest size, is pruned by one per step to the
selected size, and then evolves by one generation per step.
"""

import math

import numpy as np

from eliga_gui.core.records import Array, Ints
from eliga_gui.data.subsets import Subsets
from eliga_gui.search.guided.consensus import Consensus, build_consensus, get_interaction_transform
from eliga_gui.search.guided.criteria import MahalanobisCriterion
from eliga_gui.search.guided.evolution import GuidedEvolution
from eliga_gui.search.guided.explanation import explain_model_selection
from eliga_gui.search.guided.greedy import GreedySelector, ScoredSubset
from eliga_gui.search.guided.interactions import make_interaction_selector
from eliga_gui.search.guided.space import MAX_DEPTH, SearchSpace, make_search_space
from eliga_gui.search.problem import ModelSelection, SearchProblem, SearchState, SizeCurvePoint

# The fitness gained per unit by which pruning and evolution lower the loss of a grown subset.
IMPROVEMENT_WEIGHT = 0.1


def start(problem: SearchProblem) -> SearchState:
    return _get_search(problem).advance_state(None)


def step(problem: SearchProblem, state: SearchState) -> SearchState:
    return _get_search(problem).advance_state(state)


def _get_search(problem: SearchProblem) -> _ConsensusSearch:
    """Return the search of `problem`. It depends on nothing else, so no checkpoint stores it."""
    search = problem.cache.get(__name__)
    if not isinstance(search, _ConsensusSearch):
        space = make_search_space(problem)
        search = _ConsensusSearch(problem, space, build_consensus(problem, space))
        problem.cache[__name__] = search
    return search


class _ConsensusSearch:
    """The steps on all rows. The front holds the best subset so far of each size from 0."""

    def __init__(self, problem: SearchProblem, space: SearchSpace, consensus: Consensus) -> None:
        self._problem, self._space, self._consensus = problem, space, consensus
        self._uses_model = problem.evaluator.objective.uses_model
        pool = consensus.pool
        if consensus.pairs is None:
            pool = pool[: MAX_DEPTH + 1]
            criterion = MahalanobisCriterion(
                space, space.take_features(pool), consensus.chance_fraction
            )
            self._selector = GreedySelector(criterion, pool, consensus.penalties[: len(pool)])
        else:
            transform = get_interaction_transform(consensus.hyperparameters)
            self._selector = make_interaction_selector(space, pool, consensus.pairs, transform)
        # Beyond this size, the subset is filled in the order of the pool.
        self._n_growth_steps = min(int(consensus.sizes[-1]), MAX_DEPTH)
        options = problem.options
        self._population_size = max(round(options.guided_share * options.population), 2)
        self._max_generations = max(round(options.guided_share * options.generations), 1)

    def advance_state(self, state: SearchState | None) -> SearchState:
        """Return the state after `state`, or for None the first one."""
        generation = 0 if state is None else state.generation + 1
        arrays = dict(state.arrays) if state else self._make_initial_arrays()
        front = _unpack_subsets(arrays, "front")
        population = _unpack_subsets(arrays, "population")
        self._selector.n_evaluations = 0
        if generation < self._n_growth_steps:
            population = [self._selector.grow_subset([subset.features for subset in front])]
            front += population
            arrays["grown_losses"] = np.array([subset.loss for subset in front])
        target_size = self._select_size(front)
        evolution_start = 2 * self._n_growth_steps - min(target_size, self._n_growth_steps)
        if self._n_growth_steps <= generation < evolution_start:
            pruned = self._selector.remove_worst_feature(population[0].features)
            population = [min(front[len(pruned.features)], pruned, key=lambda subset: subset.loss)]
            if not self._uses_model:
                front[len(pruned.features)] = population[0]
        n_generations = generation + 1 - evolution_start
        can_evolve = 0 < target_size < len(self._selector.pool) and target_size <= MAX_DEPTH
        if n_generations > 0 and can_evolve:
            previous_best = set(population[0].features)
            population = self._evolve_population(population, generation, n_generations == 1)
            has_stalled = set(population[0].features) == previous_best
            arrays["n_stalled_generations"] = (arrays["n_stalled_generations"] + 1) * has_stalled
        is_done = n_generations >= (self._max_generations if can_evolve else 0) or bool(
            arrays["n_stalled_generations"] >= self._problem.options.stall_generations
        )
        arrays["n_evaluations"] = arrays["n_evaluations"] + self._selector.n_evaluations
        arrays |= _pack_subsets(front, "front") | _pack_subsets(population, "population")
        fitness = self._compute_fitness(population, arrays["grown_losses"])
        best = population[0].features
        size = max(len(best), int(self._consensus.sizes[0])) if is_done else len(best)
        n_steps = 2 * self._n_growth_steps + self._problem.options.stall_generations
        return SearchState(
            generation=generation,
            # The resamples are about half of the work.
            progress=1.0 if is_done else 1 - n_steps / (n_steps + 2 * generation) / 2,
            is_done=is_done,
            best_subset=self._complete_subset(best, size),
            best_fitness=fitness[0],
            mean_fitness=sum(fitness) / len(fitness),
            arrays={name: np.asarray(array) for name, array in arrays.items()},
            model_selection=self._make_selection(front, best, size) if is_done else None,
        )

    def _make_initial_arrays(self) -> dict[str, Array]:
        empty = [self._selector.score_subset([])]
        return {
            **_pack_subsets(empty, "front"),
            **_pack_subsets(empty, "population"),
            "grown_losses": np.array([empty[0].loss]),
            "n_stalled_generations": np.array(0),
            "n_evaluations": np.array(self._consensus.n_evaluations),
        }

    def _select_size(self, front: list[ScoredSubset]) -> int:
        """Return the resamples' size or, once `front` is complete, a model objective's."""
        sizes = self._consensus.sizes
        if not self._uses_model or len(front) <= sizes[-1]:
            return self._consensus.selected_size
        return int(sizes[np.argmax(self._evaluate_objective([front[size] for size in sizes]))])

    def _evolve_population(
        self, population: list[ScoredSubset], generation: int, is_first: bool
    ) -> list[ScoredSubset]:
        consensus = self._consensus
        # An objective that uses a model penalizes the size itself, so the size may vary.
        sizes = consensus.sizes.tolist() if self._uses_model else [consensus.selected_size]
        rng = self._problem.make_rng(generation + 1)
        evolution = GuidedEvolution(
            self._selector, sizes, self._population_size, self._rescore_subsets, rng
        )
        if is_first:
            return evolution.initialize_population(self._rescore_subsets(population)[0])
        return evolution.breed_next_generation(population)

    def _rescore_subsets(self, subsets: list[ScoredSubset]) -> list[ScoredSubset]:
        """Return `subsets` with the loss of the user's objective, if that uses a model."""
        if not (self._uses_model and subsets):
            return subsets
        fitness = self._evaluate_objective(subsets)
        return [ScoredSubset(-value, s.features) for value, s in zip(fitness, subsets, strict=True)]

    def _evaluate_objective(self, subsets: list[ScoredSubset]) -> list[float]:
        smallest = int(self._consensus.sizes[0])
        batch = Subsets.from_iterable(
            self._complete_subset(features, smallest if smallest > MAX_DEPTH else len(features))
            for _, features in subsets
        )
        fitness: list[float] = self._problem.evaluator.compute_fitness(batch).tolist()
        return fitness

    def _compute_fitness(self, population: list[ScoredSubset], grown_losses: Array) -> list[float]:
        """Return a fitness per member that is comparable between sizes and between runs.

        A criterion's loss only orders the subsets of one size, so the held-out loss of that size
        is the main term. An objective that uses a model is the same everywhere.
        """
        if self._uses_model:
            return self._evaluate_objective(population)
        consensus, size = self._consensus, len(population[0].features)
        held_out_loss = consensus.losses[size]
        return [
            (1 - held_out_loss) * math.exp(IMPROVEMENT_WEIGHT * (grown_losses[size] - member.loss))
            for member in population
        ]

    def _complete_subset(self, features: list[int], size: int) -> Ints:
        """Return `features`, filled to `size` in pool order, with the forced features."""
        padded = list(dict.fromkeys([*features, *range(size)]))[:size]
        return self._space.complete_subset(self._consensus.pool[padded])

    def _make_selection(
        self, front: list[ScoredSubset], best: list[int], best_size: int
    ) -> ModelSelection:
        """Return the curve of `front`, with `best` as its subset of `best_size`."""
        consensus = self._consensus
        curve = {
            size: SizeCurvePoint(
                features=self._complete_subset(
                    best if size == best_size else front[size].features, size
                ),
                hyperparameters=consensus.hyperparameters,
                score=score,
                standard_error=error,
                out_of_fold_scores=predictions,
            )
            for size, score, error, predictions in zip(
                consensus.sizes.tolist(), *consensus.curve, strict=True
            )
        }
        return ModelSelection(
            hyperparameters=consensus.hyperparameters,
            explanation=explain_model_selection(self._problem, consensus, best_size),
            score=curve[best_size].score,
            curve=tuple(curve.values()),
            uses_interactions=consensus.pairs is not None,
            n_resamples=consensus.n_resamples,
        )


def _pack_subsets(subsets: list[ScoredSubset], name: str) -> dict[str, Array]:
    """Return `subsets` as arrays whose keys start with `name`."""
    features = [feature for subset in subsets for feature in subset.features]
    return {
        f"{name}_features": np.array(features, np.int64),
        f"{name}_sizes": np.array([len(subset.features) for subset in subsets], np.int64),
        f"{name}_losses": np.array([subset.loss for subset in subsets], np.float64),
    }


def _unpack_subsets(arrays: dict[str, Array], name: str) -> list[ScoredSubset]:
    """Return the subsets that `_pack_subsets` stored in `arrays` as `name`."""
    features, sizes = arrays[f"{name}_features"].tolist(), arrays[f"{name}_sizes"]
    spans = zip(sizes.tolist(), sizes.cumsum().tolist(), strict=True)
    return [
        ScoredSubset(loss, features[stop - size : stop])
        for loss, (size, stop) in zip(arrays[f"{name}_losses"].tolist(), spans, strict=True)
    ]
