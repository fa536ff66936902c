"""Properties that every registered method must have."""

import io
import subprocess
import sys
from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eliga_gui.data.subsets import Subsets
from eliga_gui.scoring.evaluator import Evaluator
from eliga_gui.scoring.options import ScoringOptions
from eliga_gui.search.method_spec import MethodKind
from eliga_gui.search.options import PAPER_2013_OPTIONS, POPULATION_SECTION, SearchOptions
from eliga_gui.search.problem import SearchState
from eliga_gui.search.registry import METHODS
from tests.planted import make_planted_data, to_training_data
from tests.search.problems import SpyEvaluator, iter_states, make_problem, run_search

LDA = ScoringOptions(objective="weighted-sum", classifier="lda")
SHORT_OPTIONS = {
    "generations": 6,
    "population": 10,
    "improve_every": 2,
    "subpopulations": 3,
    "sub_population": 6,
    "sub_generations": 4,
    "backward_exact_size": 12,
}
DATA = to_training_data(*make_planted_data(60, 20))

parametrize_methods = pytest.mark.parametrize("name", METHODS)


def make_short_problem(data=DATA, scoring=LDA, **settings):
    return make_problem(data, scoring, **SHORT_OPTIONS | settings)


def serialize_state(state):
    """Return `state` as a project file stores it: JSON text and npy bytes."""
    arrays, files = {}, {}
    text = state.model_dump_json(context=arrays)
    for key, array in arrays.items():
        np.save(file := io.BytesIO(), array, allow_pickle=False)
        files[key] = file.getvalue()
    return text, files


def deserialize_state(text, files):
    arrays = {key: np.load(io.BytesIO(content)) for key, content in files.items()}
    for array in arrays.values():
        array.flags.writeable = False
    return SearchState.model_validate_json(text, context=arrays)


def check_constraints(name, data, limits, **settings):
    spy = SpyEvaluator(data, LDA)
    problem = make_short_problem(data, limits=limits, evaluator=spy, **settings)
    result, constraints = run_search(name, problem), problem.constraints
    # Sequential searches pass through infeasible sizes, and `all` ignores `max_size`.
    grows_subset = name.endswith(("sfs", "sffs", "guided"))
    shrinks_subset = name.endswith(("sbe", "sfbe", "all"))
    for candidate in [*spy.evaluated_subsets, result.best_subset]:
        assert (np.diff(candidate) > 0).all()
        assert set(constraints.forced) <= set(candidate) <= set(constraints.allowed)
        assert len(candidate) >= (1 if grows_subset or shrinks_subset else constraints.min_size)
        assert shrinks_subset or len(candidate) <= constraints.max_size
    assert len(result.best_subset) >= constraints.min_size
    if name == "all":
        assert list(result.best_subset) == list(constraints.allowed)
        assert bool(result.notes) == (len(result.best_subset) > constraints.max_size)
    else:
        assert len(result.best_subset) <= constraints.max_size
    if METHODS[name].kind is MethodKind.FILTER and constraints.is_capped:
        assert len(result.best_subset) == constraints.max_size
    if result.ranking is not None:
        assert sorted(result.ranking) == list(constraints.allowed)


@parametrize_methods
@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"high": 1},
        {"low": 15},
        {"low": 4, "high": 4},
        {"forced": [7, 19], "excluded": [0, 8]},
        {"low": 3, "high": 5, "forced": [11], "excluded": [1, 19]},
        {"high": 2, "forced": [5, 6]},
        {"forced": [0, 1], "excluded": range(2, 20)},
    ],
    ids=str,
)
def test_every_candidate_satisfies_constraints(name, limits):
    check_constraints(name, DATA, limits)


@parametrize_methods
def test_constraints_hold_with_the_2013_operators(name):
    limits = {"low": 3, "high": 6, "forced": [11], "excluded": [1]}
    check_constraints(name, DATA, limits, **PAPER_2013_OPTIONS | SHORT_OPTIONS)


@given(st.data())
def test_any_constraints_and_extreme_options(data):
    order = data.draw(st.permutations(range(20)))
    n_allowed = data.draw(st.integers(1, 20))
    n_forced, min_size, max_size = sorted(data.draw(st.integers(0, n_allowed)) for _ in range(3))
    limits = {"low": max(min_size, 1), "high": max(max_size, 1)}
    limits |= {"forced": sorted(order[:n_forced]), "excluded": order[n_allowed:]}
    settings = {
        name: data.draw(
            st.sampled_from(
                [declaration.minimum, min(declaration.maximum, 12), declaration.default]
            )
        )
        for name, declaration in SearchOptions.get_declarations().items()
        if declaration.minimum is not None and name not in {"generations", "sub_generations"}
    }
    settings["hybrid_generations"] = min(settings["hybrid_generations"], 1)
    for name in data.draw(st.lists(st.sampled_from(list(METHODS)), min_size=4, max_size=4)):
        check_constraints(name, DATA, limits, **settings)


@parametrize_methods
@pytest.mark.parametrize("n_features", [1, 2])
def test_one_or_two_features(name, n_features):
    check_constraints(name, to_training_data(*make_planted_data(30, n_features, 1)), {})


@parametrize_methods
def test_constant_features_only(name):
    check_constraints(name, to_training_data(np.ones((30, 4)), np.arange(30) % 2), {})


@parametrize_methods
def test_nominal_feature_is_selected_as_one_feature(name):
    noise, labels = make_planted_data(90, 6, 0, n_classes=3)
    data = to_training_data(
        np.column_stack([noise[:, :4], np.eye(3)[labels], noise[:, 4:]]), labels
    )
    data = replace(data, column_starts=np.array([0, 1, 3, 4, 7, 8, 9]))
    check_constraints(name, data, {"high": 2})
    if name != "random":
        assert 3 in run_search(name, make_short_problem(data, limits={"high": 2})).best_subset


@parametrize_methods
@pytest.mark.parametrize("objective", ["separation", "weighted-sum", "product"])
def test_progress_and_fitness_are_consistent_for_each_objective(name, objective):
    data = to_training_data(*make_planted_data(60, 14, n_classes=3), n_folds=3)
    scoring = ScoringOptions(objective=objective, classifier="knn")
    history = list(iter_states(name, make_short_problem(data, scoring)))
    assert [state.generation for state in history] == list(range(len(history)))
    progress = [state.progress for state in history]
    assert progress == sorted(progress)
    assert (progress[0] >= 0, progress[-1]) == (True, 1)
    assert all(len(state.best_subset) and np.isfinite(state.mean_fitness) for state in history)
    # A method that selects its own model also has its own criterion.
    if history[-1].model_selection is None:
        fitness = [state.best_fitness for state in history]
        assert fitness == sorted(fitness)
        recomputed_fitness = Evaluator(data, scoring).compute_fitness(
            Subsets.from_iterable(state.best_subset for state in history)
        )
        assert fitness == pytest.approx(recomputed_fitness)


@parametrize_methods
def test_resuming_from_any_checkpoint_gives_identical_states(name):
    limits = {"high": 8, "forced": [9]}
    history = list(iter_states(name, make_short_problem(limits=limits)))
    files = [serialize_state(state) for state in history]
    method = METHODS[name].load_method()
    assert serialize_state(method.start(make_short_problem(limits=limits))) == files[0]
    for before, after in pairwise(files):
        assert (
            serialize_state(
                method.step(make_short_problem(limits=limits), deserialize_state(*before))
            )
            == after
        )


@pytest.mark.parametrize("name", ["ga", "eliga-cr", "aco", "pso", "ica", "ica+sfs", "random"])
def test_different_seeds_give_different_states(name):
    first, second = (iter_states(name, make_short_problem(seed=seed)) for seed in (0, 1))
    assert list(map(serialize_state, first)) != list(map(serialize_state, second))


@pytest.mark.parametrize("name", [name for name in METHODS if name not in {"random", "all"}])
def test_outperforms_random_subsets_on_test_samples(name):
    values, labels = make_planted_data(900, 30, shift=2.5)
    data = to_training_data(values[:150], labels[:150], n_folds=3)
    problem = make_short_problem(data, limits={"high": 4}, generations=15, population=16)
    selected = run_search(name, problem).best_subset
    rng = np.random.default_rng(0)
    random_subsets = [rng.choice(30, len(selected), replace=False) for _ in range(40)]
    test_evaluator = Evaluator(to_training_data(values[150:], labels[150:]), LDA)
    selected_score, *random_scores = test_evaluator.compute_headline_scores(
        Subsets.from_iterable([selected, *random_subsets])
    )
    assert selected_score > np.mean(random_scores) + 0.15


@cache
def evaluate_all_subsets():
    data = to_training_data(*make_planted_data(150, 12, 4, shift=1.0), n_folds=3)
    evaluator = Evaluator(data, LDA)
    subsets = (subset for size in range(1, 13) for subset in combinations(range(12), size))
    return evaluator, np.sort(evaluator.compute_fitness(Subsets.from_iterable(subsets)))


@pytest.mark.parametrize(
    "name",
    # The guided search optimizes its own criterion.
    [
        name
        for name, spec in METHODS.items()
        if POPULATION_SECTION in spec.sections and name != "guided"
    ],
)
def test_population_methods_reach_the_optimum_of_twelve_features(name):
    evaluator, sorted_fitness = evaluate_all_subsets()
    settings = {"generations": 40, "population": 24, "sub_generations": 5}
    result = run_search(name, make_problem(evaluator.data, evaluator=evaluator, **settings))
    assert sorted_fitness[-2] <= result.best_fitness <= sorted_fitness[-1]


@pytest.mark.parametrize("name", ["sfs", "sbe", "sffs", "sfbe"])
def test_sequential_methods_come_close_to_the_optimum_of_twelve_features(name):
    evaluator, sorted_fitness = evaluate_all_subsets()
    result = run_search(name, make_problem(evaluator.data, evaluator=evaluator))
    assert sorted_fitness[-10] <= result.best_fitness <= sorted_fitness[-1]


def test_registry_covers_all_option_sections_and_imports_no_heavy_library():
    sections = {declaration.section for declaration in SearchOptions.get_declarations().values()}
    assert {section for spec in METHODS.values() for section in spec.sections} >= sections
    code = "import sys, eliga_gui.search.registry; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "sklearn"} & set(loaded)
