"""How often the selection takes each feature on half of the samples, and what it adds there."""

from dataclasses import dataclass, replace

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.options import Transform
from eliga_gui.data.training_data import Fold, TrainingData
from eliga_gui.models.fitted import fit_estimator
from eliga_gui.models.options import ModelOptions
from eliga_gui.models.predictions import Prediction
from eliga_gui.scoring.metrics import get_headline_metric
from eliga_gui.search.guided.consensus import get_interaction_transform
from eliga_gui.search.guided.interactions import InteractionPath
from eliga_gui.search.guided.model_validation import MAX_TRAINING_ROWS
from eliga_gui.search.guided.resampled_paths import ResampledPaths
from eliga_gui.search.guided.resamples import draw_resamples
from eliga_gui.search.guided.space import SearchSpace
from eliga_gui.search.guided.views import sample_balanced_rows, slice_training_data
from eliga_gui.search.problem import Constraints, ModelSelection

# The neighborhood criterion is slow, and gets the minimum.
MIN_HALF_SAMPLES, MAX_HALF_SAMPLES = 10, 100
# The permutations of the outcome that give the chance level, if the linear paths are used.
N_PERMUTATIONS = 5
# Models other than LDA are slow, and are fitted to at most this many resamples.
MAX_SLOW_FITS = 20
MAX_HELD_OUT_ROWS = 500


@dataclass(frozen=True)
class ResampledSubsets:
    """The subset that each of `folds` selected from its training rows, which index the data."""

    folds: list[Fold]
    # Ascending, with the forced features.
    subsets: list[Ints]
    # For each feature of the data, how often and how early it was selected; 0 if it is forced.
    votes: Floats

    def compute_frequencies(self, n_features: int) -> Floats:
        """Return the fraction of the subsets that hold each feature."""
        return np.bincount(np.concatenate(self.subsets), minlength=n_features) / len(self.subsets)


@dataclass(frozen=True)
class HalfSampleSelector:
    """Repeats the selection of `n_free` free features, as a search with `selection` made it."""

    constraints: Constraints
    transform: Transform
    costs: Floats | None
    selection: ModelSelection
    n_free: int

    def select_subsets(self, data: TrainingData, rng: np.random.Generator) -> ResampledSubsets:
        """Return the subsets of random halves of the groups of `data`."""
        space = SearchSpace(data, self.constraints, self.transform, self.costs, [self.n_free])
        is_linear = not self.selection.uses_interactions
        count = space.count_affordable_resamples() * is_linear
        count = min(max(count, MIN_HALF_SAMPLES), MAX_HALF_SAMPLES)
        folds = draw_resamples(space.frame, np.arange(len(space.rows)), 2, count, rng)
        paths = ResampledPaths(space, folds, n_ranked=0 if is_linear else len(folds))
        votes = np.zeros(data.n_features)
        if is_linear:
            votes[space.free] = paths.count_votes()
            subsets = [paths.get_subset(index, self.n_free) for index in range(len(folds))]
        else:
            transform = get_interaction_transform(self.selection.hyperparameters)
            subsets = [
                InteractionPath(space, fold.train, ranking, order, transform).get_subset(
                    self.n_free
                )
                for fold, ranking, order in zip(folds, paths.rankings, paths.orders, strict=True)
            ]
            votes[space.free] = np.bincount(np.concatenate(subsets), minlength=len(space.free))
        return ResampledSubsets(
            [Fold(space.rows[train], space.rows[held_out]) for train, held_out in folds],
            [space.complete_subset(subset) for subset in subsets],
            votes,
        )

    def estimate_chance_frequency(self, data: TrainingData, rng: np.random.Generator) -> float:
        """Return the mean highest frequency of any free feature when the outcome is permuted."""
        maxima = []
        for _ in range(1 if self.selection.uses_interactions else N_PERMUTATIONS):
            # Rows without weight take no part, so they keep their outcomes.
            blocks = (data.sample_weight > 0).astype(np.int64)
            permuted = replace(data, target=data.target.permute_rows(data.groups, blocks, rng))
            frequencies = self.select_subsets(permuted, rng).compute_frequencies(data.n_features)
            maxima.append(frequencies[self.constraints.free].max(initial=0))
        return float(np.mean(maxima))


def compute_held_out_importances(
    data: TrainingData,
    options: ModelOptions,
    resampled: ResampledSubsets,
    features: Ints,
    rng: np.random.Generator,
) -> Floats:
    """Return the mean held-out score that is lost by permuting each of `features`.

    Each resample fits the model of `options` to its own subset and training rows, so the scored
    rows chose neither. A resample whose subset lacks the feature loses nothing.
    """
    count = len(resampled.folds) if options.classifier == "lda" else MAX_SLOW_FITS
    pairs = list(zip(resampled.folds, resampled.subsets, strict=True))[:count]
    metric, importances = get_headline_metric(data.target), np.zeros(len(features))
    for fold, subset in pairs:
        train, held_out = (
            slice_training_data(data, subset, sample_balanced_rows(data, rows, max_rows))
            for rows, max_rows in zip(fold, (MAX_TRAINING_ROWS, MAX_HELD_OUT_ROWS), strict=True)
        )
        model = fit_estimator(options, train.columns, train.target, train.sample_weight)
        (indices,) = np.nonzero(np.isin(features, subset))
        variants = np.repeat(held_out.columns[:, None], len(indices) + 1, axis=1)
        for variant, index in enumerate(subset.searchsorted(features[indices]), 1):
            columns = slice(*held_out.column_starts[index : index + 2])
            variants[columns, variant] = held_out.columns[columns, rng.permutation(held_out.n_rows)]
        labels, scores = model.predict(variants.reshape(len(variants), -1))
        predictions = map(
            Prediction,
            np.split(labels, len(indices) + 1),
            np.split(scores, len(indices) + 1),
            strict=True,
        )
        intact, *permuted = (
            metric.score(held_out.target.y, prediction, held_out.sample_weight)
            for prediction in predictions
        )
        importances[indices] += intact - np.array(permuted)
    return importances / len(pairs)
