"""Forward and backward searches."""

import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.naive_bayes import GaussianNB

from eliga_gui.scoring.evaluator import Evaluator
from eliga_gui.scoring.options import ScoringOptions
from tests.planted import make_planted_data, to_training_data
from tests.search.problems import iter_states, make_problem, make_stub_problem, run_search


def make_lookup_fitness(**fitness):
    """Return a fitness function that looks up subsets by letters (a = feature 0), else 0.1."""
    return lambda subset: fitness.get("".join("abcde"[feature] for feature in sorted(subset)), 0.1)


@pytest.mark.parametrize(("name", "direction"), [("sfs", "forward"), ("sbe", "backward")])
@pytest.mark.parametrize("seed", [0, 1])
def test_agrees_with_scikit_learn(name, direction, seed):
    # The area under the ROC curve of 1,000 rows is fine enough that no tie arises.
    data = to_training_data(*make_planted_data(3000, 8, 6, shift=0.4, seed=seed))
    scoring = ScoringOptions(objective="weighted-sum", metric="roc-auc", balance_classes=False)
    evaluator = Evaluator(data, scoring, estimator=GaussianNB())
    result = run_search(name, make_problem(data, limits={"low": 3, "high": 3}, evaluator=evaluator))
    reference = SequentialFeatureSelector(
        GaussianNB(), n_features_to_select=3, direction=direction, scoring="roc_auc", cv=data.folds
    ).fit(data.columns.T, data.target.labels)
    assert list(result.best_subset) == list(reference.get_support(indices=True))


def test_forward_selection_stops_without_improvement_and_ranks_the_rest_by_last_score():
    fitness_function = make_lookup_fitness(d=0.5, bd=0.6, abd=0.3, bcd=0.4, bde=0.6, abcde=0.9)
    result = run_search("sfs", make_stub_problem(5, fitness_function))
    assert (list(result.best_subset), list(result.ranking)) == ([1, 3], [3, 1, 4, 2, 0])


def test_backward_elimination_stops_when_fitness_falls_and_ranks_by_removal_order():
    fitness_function = make_lookup_fitness(
        abcde=0.5, acde=0.6, cde=0.6, cd=0.2, ce=0.5, de=0.4, e=0.9
    )
    result = run_search("sbe", make_stub_problem(5, fitness_function))
    assert (list(result.best_subset), list(result.ranking)) == ([2, 3, 4], [4, 2, 3, 0, 1])
    assert result.notes == ()
    capped_result = run_search("sbe", make_stub_problem(5, fitness_function, limits={"high": 2}))
    assert list(capped_result.best_subset) == [4]


def test_floating_forward_selection_removes_a_redundant_feature():
    fitness_function = make_lookup_fitness(a=0.5, ab=0.6, abc=0.7, bc=0.8, bcd=0.9)
    assert list(run_search("sfs", make_stub_problem(5, fitness_function)).best_subset) == [0, 1, 2]
    assert list(run_search("sffs", make_stub_problem(5, fitness_function)).best_subset) == [1, 2, 3]


def test_floating_backward_elimination_restores_a_removed_feature():
    fitness_function = make_lookup_fitness(abcde=0.4, bcde=0.5, cde=0.6, de=0.7, ade=0.8, ae=0.9)
    assert list(run_search("sbe", make_stub_problem(5, fitness_function)).best_subset) == [3, 4]
    assert list(run_search("sfbe", make_stub_problem(5, fitness_function)).best_subset) == [0, 4]


@pytest.mark.parametrize("name", ["sfs", "sbe"])
def test_ties_are_broken_by_fisher_score(name):
    values, labels = make_planted_data(60, 8, 2, shift=3)
    problem = make_stub_problem(8, lambda subset: 1, limits={"low": 2})
    data = to_training_data(np.roll(values, 3, axis=1), labels)
    result = run_search(name, make_problem(data, limits={"low": 2}, evaluator=problem.evaluator))
    assert list(result.best_subset) == [3, 4]


def test_wide_data_loses_a_fraction_per_step_but_keeps_informative_features():
    # The two informative features have the lowest Fisher scores.
    informative = {998, 999}
    problem = make_stub_problem(
        1000, lambda subset: len(subset & informative) + 1 / len(subset), backward_exact_size=20
    )
    history = list(iter_states("sbe", problem))
    assert [len(state.best_subset) for state in history[:3]] == [1000, 800, 640]
    assert set(history[-1].best_subset) == informative
    assert "20%" in history[-1].notes[0]
    assert len(problem.evaluator.evaluated_subsets) < 1000
