"""Small finished studies of simulated tables, for the tests of checks, exports and predictions."""

import numpy as np
import pandas as pd

from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.study.study_results import StudyResults
from tests.studies import make_finished_study

QUICK_SEARCH = {"methods": ("anova",), "max_features": 3, "runs": 5, "classifier": "lda"}


def make_table(n_samples=60, n_features=30, seed=0, effect=2.0):
    """Return values around 20, of which g0 to g2 are higher by `effect` in every second row."""
    is_case = np.arange(n_samples) % 2 == 1
    values = 20 + np.random.default_rng(seed).normal(size=(n_samples, n_features))
    values[:, :3] += effect * is_case[:, None]
    table = pd.DataFrame(values.round(4)).add_prefix("g")
    return table.assign(**{"class": np.where(is_case, "case", "control")})


def add_plates(table, plates):
    """Return `table` with the column `plate`, and an offset per plate in every feature."""
    features = table.filter(regex=r"^g\d").columns
    offsets = np.random.default_rng(1).normal(size=(10, len(features)))[plates]
    shifted = table.assign(**dict(table[features] + offsets))
    shifted.insert(0, "plate", [f"plate {'ABCDEFGHIJ'[plate]}" for plate in plates])
    return shifted


def dilute_table(table, factors):
    """Return `table` as intensities of unequal size, each row multiplied by its factor."""
    features = table.filter(regex=r"^g\d").columns
    log_means = np.random.default_rng(2).normal(5, 1, len(features))
    intensities = np.exp(log_means + 0.3 * (table[features] - 20)).mul(factors, axis=0)
    return table.assign(**dict(intensities))


def load_table(table, directory, **read_options):
    table.to_csv(directory / "data.csv", index=False)
    return load_dataset(directory / "data.csv", ReadOptions(**read_options))


def analyze_dataset(dataset, **options):
    return StudyResults.from_study(make_finished_study(dataset, **QUICK_SEARCH | options))
