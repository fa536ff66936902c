"""Small finished studies for the tests of exports, reports and plots."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from eliga_gui.project.project import Project
from eliga_gui.search.problem import ModelSelection, SizeCurvePoint
from eliga_gui.study.jobs import AnalysisJob, SearchJob
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_finished_study, run_pending_jobs

SPECIAL_FEATURE_NAMES = ("=A1", "<b>x</b>", 'größe, "µ"', "@home", "-1+2", "it's 50%")
QUICK_OPTIONS = {"runs": 3, "generations": 6, "population": 8}


def make_edge_case_dataset(**fields):
    """Return a data set with formula-like and HTML-like names, a nominal feature and NaNs."""
    values, labels = make_planted_data(n_samples=60, n_features=8, n_classes=3, shift=2.5)
    values[:, 3] = (labels + (np.arange(60) % 5 == 0)) % 3
    values[::7, 1] = values[::11, 3] = np.nan
    defaults = {
        "feature_names": (*SPECIAL_FEATURE_NAMES, "f6", "f7"),
        "source_columns": np.arange(3, 11),
        "categories": {3: ("low", "=mid", "very high")},
        "class_names": ("+ve", "<i>neg</i>", "Ünknown"),
    }
    return to_dataset(values, labels, **defaults | fields)


def make_new_samples():
    """Return a DataFrame of new labelled samples with the features of the planted data."""
    values, labels = make_planted_data(n_samples=50, seed=9)
    frame = pd.DataFrame(values).add_prefix("f")
    return frame.assign(**{"class": [f"c{label}" for label in labels]})


def _make_size_curve_study():
    """Return a study with a fixed size curve, which does not depend on the search's choices."""
    study = make_finished_study(methods=("anova",), max_features=3, runs=5)
    key = SearchJob(0).key
    final_result = study.results.pop(key)
    subsets = (final_result.features[:1], final_result.features, np.arange(6))
    curve = tuple(
        SizeCurvePoint(features=features, hyperparameters={}, score=score, standard_error=0.02)
        for features, score in zip(subsets, (0.7, 0.9, 0.85), strict=True)
    )
    model_selection = ModelSelection(
        hyperparameters={}, explanation="Three were enough.", score=0.9, curve=curve
    )
    study.results[key] = final_result.model_copy(update={"model_selection": model_selection})
    del study.results[AnalysisJob(0).key]
    return run_pending_jobs(study)


_STUDY_FACTORIES = {
    "awkward": lambda: make_finished_study(
        make_edge_case_dataset(), methods=(), given_list=SPECIAL_FEATURE_NAMES, runs=5
    ),
    "curve": _make_size_curve_study,
    "compared": lambda: make_finished_study(
        to_dataset(*make_planted_data(), partitions=np.repeat([0, 1, 2], 30)),
        preset="paper-2017",
        methods=("ga", "sfs", "fisher"),
        **QUICK_OPTIONS,
    ),
    "many": lambda: make_finished_study(
        to_dataset(*make_planted_data(n_samples=45, n_features=8)),
        comparison="2013",
        **QUICK_OPTIONS | {"runs": 2, "generations": 4},
    ),
}


@cache
def _get_cached_study(name):
    return _STUDY_FACTORIES[name]()


def make_example_study(name):
    """Return a mutable copy of the finished study `name`, a key of _STUDY_FACTORIES."""
    return Project(studies=[_get_cached_study(name)]).make_snapshot().studies[0]


def make_picked_size_study(size=6):
    """Return the study "curve" with the subset of `size` features picked and analyzed."""
    study = make_example_study("curve")
    study.pick_size(0, size)
    return run_pending_jobs(study)


def make_unstarted_study(name):
    """Return the example study `name` without results."""
    return replace(make_example_study(name), results={})
