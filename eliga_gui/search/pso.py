"""Particle swarm optimization."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from eliga_gui.core.records import Array, Floats32
from eliga_gui.search.candidates import WarmStart, evaluate_candidates, make_next_state
from eliga_gui.search.options import SearchOptions
from eliga_gui.search.positions import (
    decode_positions,
    draw_uniform,
    encode_subset,
    reflect_at_bounds,
)
from eliga_gui.search.problem import SearchProblem, SearchState


def start(problem: SearchProblem, warm_start: WarmStart | None = None) -> SearchState:
    """Return generation 0. The subset of `warm_start` becomes a third attractor."""
    constraints = problem.constraints
    positions = draw_uniform(
        (problem.options.population, len(constraints.free)), problem.make_rng(0)
    )
    candidates = decode_positions(positions, constraints)
    fitness = evaluate_candidates(problem, candidates)
    arrays: dict[str, Array] = {
        "positions": positions,
        "velocities": np.zeros_like(positions),
        "personal_best_positions": positions,
        "personal_best_fitness": fitness,
    }
    if warm_start is not None:
        arrays["warm_start_position"] = encode_subset(warm_start.subset, constraints)
    return make_next_state(problem, None, candidates, fitness, **arrays)


def step(problem: SearchProblem, state: SearchState) -> SearchState:
    options, arrays, generation = problem.options, state.arrays, state.generation + 1
    best_positions = arrays["personal_best_positions"]
    best_fitness = arrays["personal_best_fitness"]
    attractors = [
        (options.personal_pull, best_positions),
        (options.global_pull, best_positions[best_fitness.argmax()]),
    ]
    if "warm_start_position" in arrays:
        attractors.append((options.sequential_pull, arrays["warm_start_position"]))
    damped_velocities = np.float32(compute_inertia(options, generation)) * arrays["velocities"]
    velocities = update_velocities(
        damped_velocities, arrays["positions"], attractors, options, problem.make_rng(generation)
    )
    positions = reflect_at_bounds(arrays["positions"] + velocities)
    candidates = decode_positions(positions, problem.constraints)
    fitness = evaluate_candidates(problem, candidates)
    is_improved = fitness > best_fitness
    arrays = arrays | {
        "positions": positions,
        "velocities": velocities,
        "personal_best_positions": np.where(is_improved[:, None], positions, best_positions),
        "personal_best_fitness": np.maximum(fitness, best_fitness),
    }
    return make_next_state(problem, state, candidates, fitness, **arrays)


def compute_inertia(options: SearchOptions, generation: int) -> float:
    """Return the inertia weight, interpolated linearly from generation 1 to the last."""
    progress = (generation - 1) / max(options.generations - 1, 1)
    return options.first_inertia + progress * (options.last_inertia - options.first_inertia)


def update_velocities(
    velocities: Floats32,
    positions: Floats32,
    attractors: Iterable[tuple[float, Floats32]],
    options: SearchOptions,
    rng: Generator,
) -> Floats32:
    """Return `velocities` accelerated towards each attractor and clipped to `max_speed`.

    `attractors` holds pairs of an acceleration coefficient and a position.
    """
    for coefficient, attractor in attractors:
        weights = coefficient * draw_uniform(positions.shape, rng)
        velocities = velocities + weights * (attractor - positions)
    return velocities.clip(-options.max_speed, options.max_speed)
