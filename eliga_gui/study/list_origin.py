"""Recognizing a given list that was chosen on the rows on which it is tested."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
lazy from scipy.stats import hypergeom

from eliga_gui.core.records import Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.search.registry import METHODS
from eliga_gui.study.constraints import find_feature_indices
from eliga_gui.study.plan import ListOrigin, Plan
from eliga_gui.study.rank_evidence import has_selection_ranks
from eliga_gui.study.row_matching import count_known_rows
from eliga_gui.study.study import Study

# A list overlaps a search's if this fraction of it was selected, and chance is this unlikely to
# explain that; or, however few features there are, if their Jaccard index is this high.
MIN_OVERLAP, MAX_OVERLAP_P_VALUE, MIN_JACCARD_INDEX = 0.5, 0.01, 0.8
# The fraction of the tested rows that the search must have seen.
MIN_SEEN_FRACTION = 0.2
_MAX_COMPARED_FEATURES = 64


def mark_list_origin(dataset: Dataset, plan: Plan, studies: Iterable[Study] = ()) -> Plan:
    """Return `plan` with `list_origin` set if its given list was chosen on the rows it tests.

    `studies` are the project's others. This can take seconds, so call it in a worker thread.
    """
    options = plan.options
    if not options.given_list or options.given_list_source == "outside":
        return plan
    origins = (
        _find_overlapping_search(dataset, plan, study)
        for study in studies
        if _has_seen_tested_rows(study, dataset)
    )
    origin = next(filter(None, origins), None)
    if origin is None and options.given_list_source == "these-rows":
        origin = ListOrigin(evidence="option")
    if origin is None and not plan.has_fixed_test:
        subset = find_feature_indices(dataset, options.given_list, "given_list")
        if has_selection_ranks(dataset, options, subset):
            origin = ListOrigin(evidence="ranks")
    return plan.model_copy(update={"list_origin": origin})


def get_list_origin(study: Study, configuration: int) -> ListOrigin | None:
    """Return where the given list of that configuration was chosen, if on the rows it tests."""
    plan = study.plan
    is_checked = plan.diagnostics is not None and plan.options.given_list_source != "outside"
    if not (is_checked and plan.configurations[configuration].is_given_list):
        return None
    own_search = (
        None if plan.has_fixed_test else _find_overlapping_search(study.dataset, plan, study)
    )
    return own_search or plan.list_origin


def _has_seen_tested_rows(study: Study, dataset: Dataset) -> bool:
    """Return whether `study` selected for the same outcome on rows that `dataset` is tested on."""
    source = study.dataset
    if source.target.name != dataset.target.name:
        return False
    seen_rows = np.flatnonzero(source.get_partitions() != Partition.TEST)
    tested_rows = dataset.get_partition_rows(Partition.TEST)
    if not len(tested_rows):
        tested_rows = np.arange(dataset.n_samples)
    source_indices = {name: index for index, name in enumerate(source.feature_names)}
    shared = (
        (source_indices[name], index)
        for index, name in enumerate(dataset.feature_names)
        if name in source_indices and index not in dataset.categories
    )
    pairs = np.array(list(islice(shared, _MAX_COMPARED_FEATURES)), np.int64).reshape(-1, 2)
    n_seen = count_known_rows(
        source.values[np.ix_(seen_rows, pairs[:, 0])],
        [source.sample_ids[row] for row in seen_rows],
        dataset.values[np.ix_(tested_rows, pairs[:, 1])],
        [dataset.sample_ids[row] for row in tested_rows],
    )
    return n_seen >= MIN_SEEN_FRACTION * len(tested_rows)


def _find_overlapping_search(dataset: Dataset, plan: Plan, study: Study) -> ListOrigin | None:
    """Return the configuration of `study` whose subsets best match the given list of `plan`."""

    def get_names(source: Dataset, features: Ints) -> set[str]:
        return {source.feature_names[feature] for feature in features.tolist()}

    source = study.dataset
    given = get_names(dataset, find_feature_indices(dataset, plan.options.given_list, "given_list"))
    # Forced features and covariates were not chosen from the data.
    forced = find_feature_indices(source, study.plan.options.forced, "forced")
    unchosen = get_names(source, np.union1d(forced, source.covariates).astype(np.int64))
    given -= unchosen
    best_match, origin = 0.0, None
    for index, configuration in enumerate(study.plan.configurations):
        runs, final = list(study.get_finished_runs(index).values()), study.get_final_result(index)
        if not (given and runs and final and METHODS[configuration.method].selects_features):
            continue
        subsets = [final.features, *(run.features for run in runs)]
        subsets.append(np.unique(np.concatenate(subsets)))
        if final.model_selection:
            subsets += [point.features for point in final.model_selection.curve]
        match = max(
            _compute_match(given, get_names(source, subset) - unchosen, source.n_features)
            for subset in subsets
        )
        if match > best_match:
            tests = [
                run.test for run in ([final] if study.plan.has_fixed_test else runs) if run.test
            ]
            score = study.metric.compute_interval(study.get_design(index), tests)
            best_match, origin = (
                match,
                ListOrigin(
                    evidence="overlap",
                    search=f"{study.name} ({configuration.label})",
                    score=(score.mean, score.low, score.high),
                ),
            )
    return origin


def _compute_match(given: set[str], selected: set[str], n_features: int) -> float:
    """Return the Jaccard index of the two sets, or 0 if their overlap is no evidence."""
    n_shared = len(given & selected)
    if n_shared < MIN_OVERLAP * len(given) or len(given) >= n_features:
        return 0.0
    jaccard_index = n_shared / len(given | selected)
    if jaccard_index >= MIN_JACCARD_INDEX:
        return jaccard_index
    p_value = hypergeom.sf(n_shared - 1, n_features, len(selected), len(given))
    return jaccard_index if p_value < MAX_OVERLAP_P_VALUE else 0.0
