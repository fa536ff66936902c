"""Conversion of feature names, sizes and costs in the options to the inputs of a search."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_list, suggest_name
from eliga_gui.core.name_index import NameIndex
from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.corrections.sample_corrections import find_reference_feature
from eliga_gui.data.dataset import Dataset
from eliga_gui.search.problem import Constraints
from eliga_gui.study.options import StudyOptions

# How many feature names are compared with an unknown name to suggest a correction.
MAX_SUGGESTION_CANDIDATES = 20_000
_COUNT_DECIMALS = 6


def find_feature_indices(dataset: Dataset, names: Sequence[str], option: str) -> Ints:
    """Return the feature index of each of `names`, as NameIndex matches them.

    Raises an InputError for the option named `option` if a name is unknown or ambiguous.
    """
    if not names:
        return np.empty(0, np.int64)
    indices = list(map(_get_name_index(dataset.feature_names).find_index, names))
    if unknown := [name for name, index in zip(names, indices, strict=True) if index is None]:
        hint = suggest_name(
            unknown[0], dataset.feature_names, max_candidates=MAX_SUGGESTION_CANDIDATES
        )
        title = StudyOptions.get_declarations()[option].title
        raise InputError(
            f"{title}: the data has no feature named {format_list(unknown)}.{hint}", option
        )
    return np.array(indices, np.int64)


# An index can hold a million names, so only those of the most recent data sets are kept.
@lru_cache(maxsize=2)
def _get_name_index(feature_names: tuple[str, ...]) -> NameIndex:
    return NameIndex(feature_names)


def make_constraints(
    dataset: Dataset, options: StudyOptions, is_usable: Bools | None = None
) -> Constraints:
    """Return the constraints in `options`, or raise an InputError if they conflict.

    Features that are False in `is_usable`, shape (n_features,), are excluded unless forced.
    """
    covariates = np.array(dataset.covariates, np.int64)
    n_features = dataset.n_features - len(covariates)
    forced = np.setdiff1d(find_feature_indices(dataset, options.forced, "forced"), covariates)
    excluded = find_feature_indices(dataset, options.excluded, "excluded")
    if conflicts := [dataset.feature_names[f] for f in np.intersect1d(forced, excluded)]:
        raise InputError(f"{format_list(conflicts)} cannot be both forced and excluded.", "forced")
    is_allowed = np.ones(dataset.n_features, np.bool) if is_usable is None else is_usable.copy()
    is_allowed[forced], is_allowed[excluded] = True, False
    is_allowed[covariates] = False
    if options.normalization == "reference":
        # It is constant once normalized.
        is_allowed[np.setdiff1d(find_reference_feature(dataset, options), forced)] = False
    n_allowed = int(is_allowed.sum())
    min_size, max_size = 1, n_allowed
    if options.min_features is not None:
        min_size = math.ceil(_to_feature_count(options.min_features, n_features))
    if options.max_features is not None:
        max_size = max(1, math.floor(_to_feature_count(options.max_features, n_features)))
    if options.min_features == options.max_features is not None:
        min_size = max_size
    if min_size > n_allowed:
        raise InputError(
            f"A list needs at least {min_size:,} of the features, but only {n_allowed:,} are "
            "available to the search.",
            "min_features",
        )
    if min_size > max_size:
        raise InputError(
            f"Fewest features ({min_size:,}) is above most features ({max_size:,}).", "min_features"
        )
    if len(forced) > max_size:
        raise InputError(
            f"{len(forced):,} features are forced, but most features is {max_size:,}.", "forced"
        )
    constraints = Constraints(
        min_size=max(min_size, len(forced)),
        max_size=min(max_size, n_allowed),
        forced=forced,
        allowed=np.flatnonzero(is_allowed),
        is_capped=options.max_features is not None,
    )
    return add_covariates(constraints, dataset)


def add_covariates(constraints: Constraints, dataset: Dataset) -> Constraints:
    """Return `constraints` with the covariates of `dataset` forced in, beyond the sizes."""
    covariates = np.array(dataset.covariates, np.int64)
    return Constraints(
        min_size=constraints.min_size + len(covariates),
        max_size=constraints.max_size + len(covariates),
        forced=np.union1d(constraints.forced, covariates),
        allowed=np.union1d(constraints.allowed, covariates)
        if len(covariates)
        else constraints.allowed,
        is_capped=constraints.is_capped,
        n_covariates=len(covariates),
    )


def _to_feature_count(size: float, n_features: int) -> float:
    """Return `size`, a fraction of `n_features` if below 1, as a count without rounding error."""
    return round(size * n_features if size < 1 else size, _COUNT_DECIMALS)


def make_cost_vector(dataset: Dataset, options: StudyOptions) -> Floats | None:
    """Return each feature's cost, or None if `options` has none. Excluded features need none."""
    if not options.costs:
        return None
    costs = np.full(dataset.n_features, np.nan)
    indices = find_feature_indices(dataset, list(options.costs), "costs")
    costs[indices] = list(options.costs.values())
    excluded = find_feature_indices(dataset, options.excluded, "excluded")
    costs[excluded] = np.nan_to_num(costs[excluded])
    costs[list(dataset.covariates)] = 0
    if invalid := [dataset.feature_names[f] for f in np.flatnonzero(~(costs >= 0))]:
        raise InputError(f"There is no cost of zero or more for {format_list(invalid)}.", "costs")
    if not costs.any():
        raise InputError("Every cost is zero.", "costs")
    return costs
