"""The imperialist competitive algorithm (Atashpaz-Gargari and Lucas, 2007).

Country i belongs to the empire of country `empires[i]`, so country i is an imperialist if
`empires[i] == i` and a colony otherwise.
"""

import numpy as np
from numpy.random import Generator

from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.search.candidates import (
    WarmStart,
    argsort_descending,
    evaluate_candidates,
    make_next_state,
)
from eliga_gui.search.options import SearchOptions
from eliga_gui.search.positions import (
    decode_positions,
    draw_uniform,
    encode_subset,
    reflect_at_bounds,
)
from eliga_gui.search.problem import SearchProblem, SearchState


def start(problem: SearchProblem, warm_start: WarmStart | None = None) -> SearchState:
    """Return generation 0. The subset of `warm_start` becomes the first imperialist."""
    options, constraints, rng = problem.options, problem.constraints, problem.make_rng(0)
    positions = draw_uniform((options.population, len(constraints.free)), rng)
    if warm_start is not None:
        positions[0] = encode_subset(warm_start.subset, constraints)
    candidates = decode_positions(positions, constraints)
    fitness = evaluate_candidates(problem, candidates)
    order = argsort_descending(fitness)
    if warm_start is not None:
        order = np.append(0, order[order != 0])
    empires = initialize_empires(order, _compute_costs(fitness), options, rng)
    return make_next_state(
        problem, None, candidates, fitness, positions=positions, imperialist_indices=empires
    )


def step(problem: SearchProblem, state: SearchState) -> SearchState:
    options, empires = problem.options, state.arrays["imperialist_indices"]
    rng = problem.make_rng(state.generation + 1)
    positions = assimilate_colonies(state.arrays["positions"], empires, options, rng)
    revolting_colonies = select_revolting_colonies(empires, state.generation, options, rng)
    positions[revolting_colonies] = draw_uniform((len(revolting_colonies), positions.shape[1]), rng)
    candidates = decode_positions(positions, problem.constraints)
    fitness = evaluate_candidates(problem, candidates)
    costs = _compute_costs(fitness)
    empires = promote_best_colonies(empires, costs)
    empires = run_imperialist_competition(empires, costs, options, rng)
    return make_next_state(
        problem, state, candidates, fitness, positions=positions, imperialist_indices=empires
    )


def initialize_empires(order: Ints, costs: Floats, options: SearchOptions, rng: Generator) -> Ints:
    """Return the empire of each country, with the first countries in `order` as imperialists.

    Each imperialist gets one colony. The others are assigned at random, in proportion to the
    imperialists' normalized power.
    """
    n_empires = min(max(1, round(options.imperialist_share * len(order))), len(order) // 2)
    imperialists, colonies = order[:n_empires], rng.permutation(order[n_empires:])
    empires = np.arange(len(order))
    empires[colonies[:n_empires]] = imperialists
    probabilities = _compute_probabilities(costs[imperialists].max() - costs[imperialists])
    empires[colonies[n_empires:]] = rng.choice(
        imperialists, len(colonies) - n_empires, p=probabilities
    )
    return empires


def assimilate_colonies(
    positions: Floats32, empires: Ints, options: SearchOptions, rng: Generator
) -> Floats32:
    """Return `positions` with each colony moved a random step towards its imperialist."""
    step_sizes = 2 * options.assimilation * draw_uniform(positions.shape, rng)
    return reflect_at_bounds(positions + step_sizes * (positions[empires] - positions))


def select_revolting_colonies(
    empires: Ints, generation: int, options: SearchOptions, rng: Generator
) -> Ints:
    """Return the indices of the colonies whose positions are to be resampled."""
    rate = options.revolution_rate * options.revolution_damping**generation
    return np.flatnonzero((rng.random(len(empires)) < rate) & (empires != np.arange(len(empires))))


def promote_best_colonies(empires: Ints, costs: Floats) -> Ints:
    """Return `empires` with each imperialist replaced by its best colony, if that costs less."""
    new_empires = empires.copy()
    for imperialist in np.unique(empires):
        members = np.flatnonzero(empires == imperialist)
        best_member = members[costs[members].argmin()]
        if costs[best_member] < costs[imperialist]:
            new_empires[members] = best_member
    return new_empires


def run_imperialist_competition(
    empires: Ints, costs: Floats, options: SearchOptions, rng: Generator
) -> Ints:
    """Return `empires` with the worst colony of the weakest empire moved to another empire.

    An imperialist that loses its last colony moves with it.
    """
    imperialists = np.unique(empires)
    if len(imperialists) == 1:
        return empires
    colonies = [
        np.setdiff1d(np.flatnonzero(empires == imperialist), imperialist)
        for imperialist in imperialists
    ]
    mean_colony_costs = np.array([costs[members].mean() for members in colonies])
    total_costs = costs[imperialists] + options.colony_weight * mean_colony_costs
    weakest = int(total_costs.argmax())
    probabilities = _compute_probabilities(np.delete(total_costs[weakest] - total_costs, weakest))
    winner = rng.choice(np.delete(imperialists, weakest), p=probabilities)
    empires = empires.copy()
    empires[colonies[weakest][costs[colonies[weakest]].argmax()]] = winner
    if len(colonies[weakest]) == 1:
        empires[imperialists[weakest]] = winner
    return empires


def _compute_costs(fitness: Floats) -> Floats:
    return 1 / np.maximum(fitness, 1e-300)


def _compute_probabilities(power: Floats) -> Floats:
    """Return `power` normalized to sum to 1, or a uniform distribution if it is all zero."""
    return power / power.sum() if power.any() else np.full(len(power), 1 / len(power))
