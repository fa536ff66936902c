"""The features of a final subset, with their frequencies and their analysis."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Ints
from eliga_gui.study.results import FeatureAnalysis, FeatureDetails, RunResult
from eliga_gui.study.study import Study


@dataclass(frozen=True)
class SelectedFeature:
    """A feature of the final subset."""

    index: int
    name: str
    source_column: int
    # The fraction of runs that selected it.
    frequency: float
    # The rest is empty until the AnalysisJob has finished; see FeatureDetails.
    importance: float | None
    class_means: tuple[float, ...]
    direction: str
    # Names, each with its correlation.
    substitutes: tuple[tuple[str, float], ...]
    resample_frequency: float | None
    is_core: bool


def compute_selection_frequencies(runs: list[RunResult]) -> dict[int, float]:
    """Return the fraction of `runs` that selected each feature, in descending order."""
    counts = np.bincount(np.concatenate([run.features for run in runs]))
    features = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return {int(feature): float(counts[feature] / len(runs)) for feature in features}


def make_selected_features(
    study: Study, features: Ints, analysis: FeatureAnalysis | None, frequencies: dict[int, float]
) -> tuple[SelectedFeature, ...]:
    """Return `features` with their details and order from `analysis`, if it has finished."""
    if analysis is not None:
        details = analysis.features
    else:
        details = tuple(
            FeatureDetails(
                feature=feature,
                importance=None,
                class_means=(),
                direction="",
                substitutes=(),
            )
            for feature in features.tolist()
        )
    names = study.dataset.feature_names
    return tuple(
        SelectedFeature(
            index=detail.feature,
            name=names[detail.feature],
            source_column=int(study.dataset.source_columns[detail.feature]),
            frequency=frequencies.get(detail.feature, 0.0),
            importance=detail.importance,
            class_means=detail.class_means,
            direction=detail.direction,
            substitutes=tuple((names[s.feature], s.correlation) for s in detail.substitutes),
            resample_frequency=detail.resample_frequency,
            is_core=detail.is_core,
        )
        for detail in details
    )
