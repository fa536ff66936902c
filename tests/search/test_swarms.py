"""The update rules of ACO, PSO and ICA, and the hybrids."""

from collections import Counter

import numpy as np
import pytest

from eliga_gui.search import aco, ga, ica, pso
from eliga_gui.search.candidates import WarmStart
from eliga_gui.search.options import PAPER_2013_OPTIONS, SearchOptions
from eliga_gui.search.positions import decode_positions
from tests.search.problems import (
    make_stub_problem,
    make_test_constraints,
    run_search,
    to_index_lists,
)

OPTIONS = SearchOptions()
WARM_START = WarmStart(np.array([1, 3]), np.array([3, 1, 4, 0, 2]))


class ConstantGenerator:
    """A stub of `Generator` whose `random` returns `value` everywhere."""

    def __init__(self, value):
        self.value = value

    def random(self, shape, dtype=float):
        return np.full(shape, self.value, dtype)


def score_first_five(subset):
    return 1 / (1 + len(subset ^ {0, 1, 2, 3, 4}) + sum(subset) / 1e4)


def test_pheromone_evaporates_and_is_deposited_on_the_trail():
    updated = aco.update_pheromone(np.array([1, 0.5, 0.01, 0.2]), np.array([1, 3]), OPTIONS)
    assert updated == pytest.approx([0.9, 0.55, 0.01, 0.28])


def test_best_ant_deposits_the_pheromone():
    problem = make_stub_problem(12, score_first_five)
    state = aco.start(problem)
    best = max(map(set, problem.evaluator.evaluated_subsets), key=score_first_five)
    assert state.arrays["pheromone"] == pytest.approx(
        [0.9 + 0.1 * (feature in best) for feature in range(12)]
    )


def test_ants_draw_in_proportion_and_without_replacement():
    rng = np.random.default_rng(0)
    pairs = Counter(
        tuple(aco.sample_without_replacement(np.array([1.0, 2, 3]), 2, rng)) for _ in range(4000)
    )
    # {0, 1}: 1/6 * 2/5 + 2/6 * 1/4. {0, 2}: 1/6 * 3/5 + 3/6 * 1/3.
    frequencies = [pairs[pair] / 4000 for pair in [(0, 1), (0, 2), (1, 2)]]
    assert frequencies == pytest.approx([9 / 60, 16 / 60, 35 / 60], abs=0.025)


def test_half_the_ants_stay_near_the_best_size():
    problem = make_stub_problem(60, score_first_five, population=200, limits={"high": 40})
    state = aco.start(problem)
    aco.step(problem, state)
    sizes, best = [len(ant) for ant in problem.evaluator.batches[1]], len(state.best_subset)
    assert set(sizes[100:]) == {max(1, best - 1), best, best + 1}
    assert len(set(sizes[:100])) > 30


def test_hybrid_ants_prefer_the_sequential_ranking():
    problem = make_stub_problem(5, score_first_five, population=4000, limits={"high": 1})
    heuristic = aco.start(problem, WARM_START).arrays["heuristic"]
    assert heuristic == pytest.approx([0.28, 0.64, 0.1, 0.82, 0.46])
    frequencies = np.bincount(np.ravel(problem.evaluator.evaluated_subsets)) / 4000
    assert frequencies == pytest.approx(heuristic / 2.3, abs=0.025)


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({}, [[0, 2, 3], [1]]),
        ({"high": 2}, [[0, 3], [1]]),
        ({"low": 4}, [[0, 1, 2, 3], [0, 1, 3, 4]]),
    ],
)
def test_decoding_selects_coordinates_above_half_or_else_the_highest(limits, expected):
    positions = np.array([[0.9, 0.5, 0.6, 0.7, 0.1], [0.2, 0.4, 0.0, 0.3, 0.1]], np.float32)
    assert (
        to_index_lists(decode_positions(positions, make_test_constraints(5, **limits))) == expected
    )


def test_inertia_decreases_linearly():
    options = SearchOptions(generations=11)
    assert [pso.compute_inertia(options, step) for step in (1, 6, 11)] == pytest.approx(
        [0.9, 0.65, 0.4]
    )


@pytest.mark.parametrize(
    ("warm_start_position", "extra_velocity"), [(None, [0, 0, 0]), ([0, 1, 0], [-0.05, 0.1, 0])]
)
def test_particle_moves_by_inertia_and_its_attractors(
    monkeypatch, warm_start_position, extra_velocity
):
    problem = make_stub_problem(3, len, population=2)
    arrays = {
        "positions": np.array([[0.2, 0.6, 0.0], [0.9, 0.9, 0.9]]),
        "velocities": np.array([[0.1, -0.2, 0.4], [0.3, 0.0, -0.1]]),
        "personal_best_positions": np.array([[0.4, 0.6, 0.8], [0.6, 0.8, 0.9]]),
        "personal_best_fitness": np.array([1.0, 3.0]),
    } | ({"warm_start_position": np.array(warm_start_position)} if warm_start_position else {})
    state = pso.start(problem).model_copy(update={"arrays": arrays})
    monkeypatch.setattr(type(problem), "make_rng", lambda *_: ConstantGenerator(0.25))
    after = pso.step(problem, state).arrays
    # 0.9 v + 0.5 (personal - x) + 0.5 (global - x); the last is 1.21 before clipping to
    # `max_speed`.
    velocity = np.add([0.09 + 0.1 + 0.2, -0.18 + 0 + 0.1, 0.5], extra_velocity)
    assert after["velocities"][0] == pytest.approx(velocity)
    assert after["positions"][0] == pytest.approx(np.add([0.2, 0.6, 0], velocity))
    assert list(after["personal_best_fitness"]) == [2, 3]
    assert after["personal_best_positions"] == pytest.approx(
        np.array([after["positions"][0], [0.6, 0.8, 0.9]])
    )


def test_colonies_move_towards_their_imperialist():
    positions = np.array([[0.5, 0.9, 0.2], [0.3, 0.1, 0.3]])
    moved = ica.assimilate_colonies(positions, np.array([0, 0]), OPTIONS, ConstantGenerator(0.5))
    # The middle coordinate overshoots to 1.7 and is reflected.
    assert moved == pytest.approx(np.array([[0.5, 0.9, 0.2], [0.7, 0.3, 0.1]]))


def test_only_colonies_revolt_and_the_rate_decays():
    empires = np.array([1, 1, 3, 3])
    # 0.3 * 0.99^40 = 0.2007
    assert list(ica.select_revolting_colonies(empires, 40, OPTIONS, ConstantGenerator(0.2))) == [
        0,
        2,
    ]
    assert list(ica.select_revolting_colonies(empires, 41, OPTIONS, ConstantGenerator(0.2))) == []


def test_a_sixth_are_imperialists_and_the_stronger_get_more_colonies():
    empires = ica.initialize_empires(
        np.arange(30), np.arange(30.0), OPTIONS, np.random.default_rng(0)
    )
    sizes = np.bincount(empires)
    assert list(empires[:5]) == [0, 1, 2, 3, 4]
    assert (len(sizes), sizes[4]) == (5, 2)
    assert sizes[0] > sizes[3]


def test_better_colony_replaces_its_imperialist():
    costs = np.array([2.0, 3, 1, 4, 4, 5])
    empires = ica.promote_best_colonies(np.array([0, 0, 0, 4, 4, 4]), costs)
    assert list(empires) == [2, 2, 2, 4, 4, 4]


def test_weakest_empire_loses_its_weakest_colony_to_a_random_empire():
    empires, costs = np.array([0, 0, 0, 3, 3, 5, 5]), np.array([1.0, 30, 50, 3, 10, 1.5, 5])
    # The empires cost 1 + 4, 3 + 1 and 1.5 + 0.5, so the odds are 5 - 4 to 5 - 2.
    rng = np.random.default_rng(0)
    outcomes = Counter(
        tuple(ica.run_imperialist_competition(empires, costs, OPTIONS, rng)) for _ in range(600)
    )
    assert set(outcomes) == {(0, 0, 3, 3, 3, 5, 5), (0, 0, 5, 3, 3, 5, 5)}
    assert outcomes[0, 0, 5, 3, 3, 5, 5] / 600 == pytest.approx(0.75, abs=0.05)


def test_empire_is_eliminated_with_its_last_colony():
    costs, rng = np.array([5.0, 6, 1, 2]), np.random.default_rng(0)
    empires = ica.run_imperialist_competition(np.array([0, 0, 2, 2]), costs, OPTIONS, rng)
    assert list(empires) == [2, 2, 2, 2]


def test_warm_start_subset_is_an_imperialist_regardless_of_fitness():
    problem = make_stub_problem(5, lambda subset: len(subset ^ {1, 3}))
    arrays = ica.start(problem, WARM_START).arrays
    assert (list(arrays["positions"][0]), arrays["imperialist_indices"][0]) == ([0, 1, 0, 1, 0], 0)


def test_warm_start_seeds_half_of_the_initial_population():
    problem = make_stub_problem(5, len, population=60)
    ga.start(problem, WARM_START)
    initial_population = problem.evaluator.evaluated_subsets
    assert (len(initial_population), initial_population[0]) == (60, [1, 3])
    assert set(map(tuple, initial_population[:30])) == {(3,), (1, 3), (1, 3, 4), (0, 1, 3, 4)}


@pytest.mark.parametrize("population_method", ["ga", "aco", "pso", "ica"])
@pytest.mark.parametrize(
    ("overrides", "size", "generations"),
    [({}, 20, 50), ({"generations": 5, "population": 6}, 4, 1)],
)
def test_2013_hybrids_are_scaled_and_never_worse_than_their_sequential_phase(
    population_method, overrides, size, generations
):
    sequential_problem, hybrid_problem = (
        make_stub_problem(40, score_first_five, **PAPER_2013_OPTIONS | overrides) for _ in range(2)
    )
    sequential_result, hybrid_result = (
        run_search("sfs", sequential_problem),
        run_search(f"{population_method}+sfs", hybrid_problem),
    )
    population_batches = hybrid_problem.evaluator.batches[
        len(sequential_problem.evaluator.batches) :
    ]
    assert [len(batch) for batch in population_batches] == [size] * (1 + generations)
    assert list(hybrid_result.best_subset) == list(sequential_result.best_subset) == [0, 1, 2, 3, 4]
