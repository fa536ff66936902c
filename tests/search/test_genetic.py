"""The genetic operators and ELIGA's local improvement."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from eliga_gui.data.subsets import Subsets
from eliga_gui.search.breeding import (
    breed_populations,
    compute_mutation_rates,
    compute_tournament_size,
    sample_populations,
)
from eliga_gui.search.eliga import replace_parents
from eliga_gui.search.options import PAPER_2013_OPTIONS, PAPER_2017_OPTIONS, SearchOptions
from eliga_gui.search.registry import METHODS
from tests.search.problems import (
    SpyEvaluator,
    iter_states,
    make_stub_problem,
    make_test_constraints,
    to_index_lists,
)

ONLY_OFFSPRING = {"elite": 0, "survivors": 0}


def breed_children(pool, parents, fitness, rate=0.0, copies=1, limits=None, **options):
    """Return the children of `copies` identical populations, as lists of indices."""
    limits = make_test_constraints(max(pool) + 1, **limits or {})
    population = Subsets.from_iterable(parents * copies), np.tile(np.array(fitness, float), copies)
    settings = SearchOptions(**options), limits, np.random.default_rng(0)
    children = breed_populations(
        Subsets.from_iterable([pool] * copies), *population, np.full(copies, rate), *settings
    )
    return to_index_lists(children)


def compute_gene_frequencies(children, genes):
    counts = Counter(gene for child in children for gene in child)
    return [counts[gene] / len(children) for gene in genes]


def get_population(state):
    return to_index_lists(Subsets(state.arrays["genes"], state.arrays["subset_starts"]))


def test_expected_flips_decay_from_ten_to_a_tenth():
    pool_sizes, options = np.array([1000, 4]), SearchOptions()
    assert compute_mutation_rates(options, pool_sizes, 0) == pytest.approx([0.01, 0.5])
    assert compute_mutation_rates(options, pool_sizes, 0.5) == pytest.approx([0.001, 0.25])
    assert compute_mutation_rates(options, pool_sizes, 1) == pytest.approx([0.0001, 0.025])
    assert compute_mutation_rates(
        SearchOptions(**PAPER_2013_OPTIONS), pool_sizes, 0.7
    ) == pytest.approx([0.001, 0.25])


def test_2017_options_are_the_defaults_and_tournament_size_is_15_percent():
    assert SearchOptions(**PAPER_2017_OPTIONS) == SearchOptions()
    sizes = [compute_tournament_size(SearchOptions(), size) for size in (50, 30, 20, 5)]
    assert sizes == [7, 4, 3, 2]


def test_mutation_flips_every_gene_of_the_pool_equally_often():
    pool, parent = [2, 3, 5, 7, 11, 13, 17, 19], [2, 7, 11, 19]
    children = breed_children(pool, [parent] * 2, [1, 1], 0.2, copies=3000, **ONLY_OFFSPRING)
    expected = [0.8 if gene in parent else 0.2 if gene in pool else 0 for gene in range(20)]
    assert compute_gene_frequencies(children, range(20)) == pytest.approx(expected, abs=0.02)


def test_binary_tournament_selects_the_fitter_member():
    settings = {"crossover_rate": 0, "tournament_share": 0.5} | ONLY_OFFSPRING
    children = breed_children(
        range(4), [[0], [1], [2], [3]], [0.3, 0.1, 0.4, 0.2], copies=2000, **settings
    )
    # The r-th lowest of four wins (r^2 - (r - 1)^2) / 16 of them.
    assert compute_gene_frequencies(children, range(4)) == pytest.approx(
        np.array([5, 1, 7, 3]) / 16, abs=0.02
    )


@pytest.mark.parametrize(
    ("fitness", "odds"), [([1, 2, 0, 3], [1, 4, 0, 9]), ([0] * 4, [1] * 4), ([1e300] * 4, [1] * 4)]
)
def test_roulette_follows_the_square_of_the_fitness(fitness, odds):
    settings = {"crossover_rate": 0, "selection": "roulette"} | ONLY_OFFSPRING
    children = breed_children(range(4), [[0], [1], [2], [3]], fitness, copies=2000, **settings)
    assert compute_gene_frequencies(children, range(4)) == pytest.approx(
        np.divide(odds, sum(odds)), abs=0.02
    )


def test_one_point_crossover_swaps_the_tails():
    children = breed_children(
        [1, 4, 6, 9], [[1, 4, 6, 9], [1]], [1, 1], copies=200, **ONLY_OFFSPRING
    )
    assert set(map(tuple, children)) == {(1,), (1, 4), (1, 4, 6), (1, 4, 6, 9), (1, 6, 9), (1, 9)}


def test_uniform_crossover_assigns_each_gene_to_one_of_two_children():
    settings = {"crossover": "uniform", "crossover_rate": 1} | ONLY_OFFSPRING
    children = breed_children(range(5), [[0, 1, 2], [0, 3]], [1, 1], copies=300, **settings)
    assert len(set(map(tuple, children))) == 2**3
    sibling_genes = {
        tuple(sorted(a + b)) for a, b in zip(children[::2], children[1::2], strict=True)
    }
    assert sibling_genes == {(0, 0, 1, 2, 3), (0, 0, 1, 1, 2, 2), (0, 0, 3, 3)}


def test_elite_and_ten_survivors_are_copied_unchanged():
    parents = [[gene] for gene in range(50)]
    children = breed_children(range(200), parents, np.arange(50) * 7 % 50, rate=0.5)
    assert children[0] == [7]
    assert [child in parents for child in children] == [True] * 11 + [False] * 39


@pytest.mark.parametrize(("parent", "size"), [(range(6), 2), ([3], 4)])
def test_genes_are_dropped_and_added_at_random(parent, size):
    limits = {"low": size, "high": size}
    children = breed_children(
        range(6), [parent] * 2, [1, 1], copies=3000, limits=limits, **ONLY_OFFSPRING
    )
    expected = [1 / 3] * 6 if size == 2 else [0.6, 0.6, 0.6, 1, 0.6, 0.6]
    assert compute_gene_frequencies(children, range(6)) == pytest.approx(expected, abs=0.03)


def test_initial_members_have_3_percent_of_the_genes_and_at_least_one():
    rng = np.random.default_rng(0)
    population = sample_populations(
        Subsets.from_iterable([range(7000)]), 50, 0.03, make_test_constraints(7000), rng
    )
    assert population.sizes.mean() == pytest.approx(210, abs=6)
    pools = Subsets.from_iterable([range(9)])
    assert set(sample_populations(pools, 50, 0.0, make_test_constraints(9), rng).sizes) == {1}


def test_candidate_replaces_its_parent_only_if_fitter():
    fitness, candidate_fitness = np.array([0.5, 0.9, 0.7, 0.8]), np.array([0.95, 0.8, 0.71])
    assert list(replace_parents(fitness, np.array([1, 3, 2]), candidate_fitness)) == [0, 4, 6, 3]


def score_even_genes(subset):
    return 100 + sum(-1.5 - gene / 1000 if gene % 2 else 1 + gene / 1000 for gene in subset)


def run_local_improvement(name, surrogate_function=None, **settings):
    """Return the population before and after one local improvement, and its evaluations.

    The evaluations are the batches of the main evaluator, and the surrogate evaluator.
    """
    settings = {"start_share": 0.3, "subpopulations": 3, "sub_generations": 4} | settings
    problem = make_stub_problem(60, score_even_genes, generations=5, **settings)
    surrogate = surrogate_function and SpyEvaluator(
        problem.data, fitness_function=surrogate_function
    )
    problem.evaluator.stub_surrogate = surrogate
    *_, final_state = iter_states(name, problem)
    before, *batches = problem.evaluator.batches[5:]
    return before, get_population(final_state), batches, surrogate


def test_subpopulations_search_within_the_fittest_subsets_every_fifth_generation():
    before, _, batches, _ = run_local_improvement("eliga-cr")
    parents = sorted(before, key=score_even_genes, reverse=True)[:3]
    assert [len(batch) for batch in batches] == [3 * 30] * 5
    assert batches[0][::30] == parents
    assert np.mean([len(member) / len(parents[0]) for member in batches[0][1:30]]) == pytest.approx(
        0.5, abs=0.08
    )
    for batch in batches:
        assert all(set(member) <= set(parents[index // 30]) for index, member in enumerate(batch))


def test_parent_replacement_changes_only_the_parents():
    before, after, batches, _ = run_local_improvement("eliga-pr")
    expected = list(before)
    parent_indices = sorted(
        range(50), key=lambda parent_index: -score_even_genes(before[parent_index])
    )[:3]
    for rank, parent_index in enumerate(parent_indices):
        expected[parent_index] = max(batches[-1][30 * rank : 30 * rank + 30], key=score_even_genes)
    assert after == expected != before


def test_complete_replacement_keeps_the_best_of_all_populations():
    before, after, batches, _ = run_local_improvement("eliga-cr")
    assert after == sorted(before + batches[-1], key=score_even_genes, reverse=True)[:50]
    assert sum(member not in before for member in after) > 3


@pytest.mark.parametrize(("name", "n_rescored"), [("eliga-pr", 3), ("eliga-cr", 90)])
def test_surrogate_results_are_rescored_by_the_main_evaluator(name, n_rescored):
    def score_inversely(subset):
        return 1000 - score_even_genes(subset)

    before, after, batches, surrogate = run_local_improvement(
        name, score_inversely, cheap_subpopulations=True
    )
    assert ([len(batch) for batch in batches], len(surrogate.batches)) == ([n_rescored], 5)
    assert min(map(score_even_genes, after)) >= min(map(score_even_genes, before))


def test_parent_with_one_feature_gets_no_subpopulation():
    assert run_local_improvement("eliga-cr", limits={"high": 1})[2] == []


def test_best_subset_is_retained_without_elitism():
    problem = make_stub_problem(60, score_even_genes, generations=20, first_flips=30, last_flips=30)
    problem = replace(problem, options=problem.options.replace_values(**ONLY_OFFSPRING))
    *_, final_state = iter_states("ga", problem)
    assert list(final_state.best_subset) == max(
        problem.evaluator.evaluated_subsets, key=score_even_genes
    )
    assert list(final_state.best_subset) not in get_population(final_state)
    assert METHODS["ga"].load_method().start(problem).best_fitness < final_state.best_fitness
