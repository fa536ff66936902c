"""Problems for the guided search, with the options of the recommended preset."""

from dataclasses import replace

from eliga_gui.scoring.options import ScoringOptions
from eliga_gui.search.options import RECOMMENDED_OPTIONS
from tests.planted import to_training_data
from tests.search.problems import make_problem, run_search


def make_guided_problem(data, scoring=None, transform="auto", costs=None, **settings):
    problem = make_problem(data, scoring or ScoringOptions(), **RECOMMENDED_OPTIONS | settings)
    return replace(problem, transform=transform, costs=costs)


def run_guided_search(values, labels, **settings):
    data = to_training_data(values, labels, n_folds=5)
    return run_search("guided", make_guided_problem(data, **settings))
