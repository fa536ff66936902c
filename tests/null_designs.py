"""Tables in which the class is tied to groups, batches or covariates, but to no feature."""

import numpy as np
from scipy.special import expit

from eliga_gui.study.feature_statistics import compute_feature_statistics
from eliga_gui.study.options import from_preset
from tests.planted import to_batch_variable, to_dataset

NULL_DESIGNS = (
    *("independent", "subjects", "unequal subjects", "pairs", "batches"),
    *("subjects across batches", "covariates", "everything"),
)


def compute_statistics(dataset, **options):
    """Return the statistics of `dataset`, by default without any correction of its values."""
    groups = np.arange(dataset.n_samples) if dataset.groups is None else dataset.groups
    defaults = {"normalization": "none", "imputation": "median"}
    return compute_feature_statistics(dataset, from_preset(**defaults | options), groups)


def simulate_null_design(design, seed, n_features, n_classes=2, shift=0.0):
    """Return a data set of 60 subjects. Class 1 is higher by `shift`; a tenth is missing."""
    rng, n_subjects, fields = np.random.default_rng(seed), 60, {}
    has_covariates = design in ("covariates", "everything")
    has_batches = "batches" in design or design == "everything"
    age, sex, site = rng.normal(size=n_subjects), rng.integers(2, size=60), np.arange(60) % 3
    risk = has_covariates * (1.2 * age + sex - 0.5) + has_batches * (site - 1)
    labels = rng.binomial(n_classes - 1, expit(risk))
    row_counts = np.ones(n_subjects, int)
    if design == "unequal subjects":
        labels = (np.arange(n_subjects) >= 12) * (1 + np.arange(n_subjects) % (n_classes - 1))
        row_counts = np.where(labels, 5, 1)
    elif design == "pairs":
        row_counts *= n_classes
    elif "subjects" in design or design == "everything":
        row_counts = rng.integers(1, 5, n_subjects)
    groups = np.repeat(np.arange(n_subjects), row_counts)
    labels = np.arange(len(groups)) % n_classes if design == "pairs" else labels[groups]
    values = rng.normal(size=(len(groups), n_features)) + shift * (labels == 1)[:, None]
    if row_counts.max() > 1:
        values += rng.uniform(0, 2, n_features) * rng.normal(size=(60, n_features))[groups]
    if has_batches:
        batches = site[groups]
        if design == "subjects across batches":
            batches = np.where(rng.random(len(groups)) < 0.3, rng.permutation(batches), batches)
        values = values * (1 + batches[:, None] / 2) + 2 * rng.normal(size=(3, n_features))[batches]
        fields["batches"] = (to_batch_variable(batches),)
    if has_covariates:
        effects = np.column_stack([age, age**2 / 3, sex]) @ rng.normal(size=(3, n_features))
        values += effects[groups]
    values = np.where(rng.random(values.shape) < 0.1, np.nan, np.exp(values / 4))
    if has_covariates:
        values = np.column_stack([values, age[groups], sex[groups]])
        fields |= {"covariates": (n_features, n_features + 1)}
        fields |= {"categories": {n_features + 1: ("f", "m")}}
    return to_dataset(values, labels, groups=groups, **fields)
