"""What the resamples decide: each feature's votes, the criterion, the model and the size."""

from dataclasses import dataclass, replace

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.options import Transform
from eliga_gui.data.training_data import Fold
from eliga_gui.search.guided.interactions import (
    MAX_INTERACTION_SIZE,
    InteractionPath,
    find_interacting_pairs,
    make_interaction_pool,
)
from eliga_gui.search.guided.model_selection import (
    CLEAR_MARGIN,
    KNN,
    LOCAL_SVM,
    RBF_SVM,
    ModelSelector,
)
from eliga_gui.search.guided.model_validation import ModelValidator, ValidationCurve
from eliga_gui.search.guided.resampled_paths import ResampledPaths
from eliga_gui.search.guided.resamples import draw_resamples
from eliga_gui.search.guided.size_selection import (
    compute_size_penalties,
    count_discoveries,
    select_size,
)
from eliga_gui.search.guided.space import SearchSpace
from eliga_gui.search.guided.views import drop_duplicates
from eliga_gui.search.problem import Hyperparameters, SearchProblem

# A resample leaves out one of this many folds.
N_RESAMPLE_FOLDS = 5
# The consensus pool has this many more features than the largest subset.
N_SPARE_FEATURES = 30
# The weight of a feature's log votes, beside the log separation of a subset.
VOTE_WEIGHT = 0.5
# The votes of a feature that no path took.
MIN_VOTES = 1e-4
# Models are compared on more resamples than the inner folds until there are this many predictions.
MIN_MODEL_PREDICTIONS, MAX_MODEL_RESAMPLES = 300, 20
# The neighborhood criterion is slow, so it is first tried at these sizes.
TRIAL_SIZES = (2, 5)
# The Brier score of two classes is at least half the error rate. This puts a run with interactions
# on the scale of the linear runs, and ahead of those that predict worse.
_ERROR_TO_LOSS = 0.5


@dataclass(frozen=True)
class Consensus:
    """The input of the search on all rows. Features index the space's free ones."""

    # The candidates, most votes first, and what each adds to the loss.
    pool: Ints
    penalties: Floats
    # The interacting pairs if the neighborhood criterion was selected, else None.
    pairs: Ints | None
    chance_fraction: float
    # The penalized held-out loss of every size from 0 to the largest.
    losses: Floats
    # The candidate sizes, and the model's score at each.
    sizes: Ints
    curve: ValidationCurve
    selected_size: int
    hyperparameters: Hyperparameters
    n_resamples: int
    n_evaluations: int


def build_consensus(problem: SearchProblem, space: SearchSpace) -> Consensus:
    """Run the selection on resamples of `space`, and return what they agree on."""
    folds = [fold for fold in space.frame.folds if len(fold.train) and len(fold.validation)]
    if not folds:
        raise InputError("The training rows or the validation rows all have a weight of zero.")
    paths = ResampledPaths(space, _draw_resamples(problem, space, folds), len(folds))
    votes, sizes = paths.count_votes(), space.sizes
    pool = paths.ranking[np.argsort(-votes[paths.ranking], kind="stable")]
    pool = pool[: sizes[-1] + N_SPARE_FEATURES]
    costs, all_sizes = space.costs[pool], np.arange(sizes[-1] + 1)
    n_discoveries = count_discoveries(
        paths.variance_ratios, len(space.outcome.responses), space.n_samples, paths.chance_fraction
    )
    size = select_size(sizes, paths.losses[sizes], costs, space.n_samples, n_discoveries)

    n_predictions = np.cumsum([len(fold.validation) for fold in paths.resamples])
    count = min(int(n_predictions.searchsorted(MIN_MODEL_PREDICTIONS)) + 1, MAX_MODEL_RESAMPLES)
    wide_validator = ModelValidator(
        space, problem.evaluator, paths.resamples[: max(count, len(folds))]
    )
    model = ModelSelector(problem, wide_validator, paths.get_subset).select_linear_first(size)
    validator = ModelValidator(space, problem.evaluator, folds)
    curve = validator.compute_curve(paths.get_subset, model.hyperparameters, sizes)
    linear = Consensus(
        pool=pool,
        penalties=VOTE_WEIGHT * np.log(space.costs[pool] / (votes[pool] + MIN_VOTES)),
        pairs=None,
        chance_fraction=paths.chance_fraction,
        sizes=sizes,
        losses=paths.losses + compute_size_penalties(all_sizes, costs),
        curve=curve,
        selected_size=size,
        hyperparameters=model.hyperparameters,
        n_resamples=len(paths.resamples),
        n_evaluations=paths.n_evaluations,
    )
    return _try_interactions(problem, space, paths, validator, linear) or linear


def get_interaction_transform(hyperparameters: Hyperparameters) -> Transform:
    """Return the scale of the neighborhood criterion: that of the model in `hyperparameters`."""
    transforms: dict[object, Transform] = {"log": "log", "ranks": "ranks"}
    return transforms.get(hyperparameters.get("transform"), "none")


def _draw_resamples(problem: SearchProblem, space: SearchSpace, folds: list[Fold]) -> list[Fold]:
    """Return `folds` and further resamples. A single hold-out validates all of them."""
    count, rng = space.count_affordable_resamples() - len(folds), problem.make_rng(0)
    if len(problem.data.folds) > 1:
        all_rows = np.arange(len(space.rows))
        return folds + draw_resamples(space.frame, all_rows, N_RESAMPLE_FOLDS, count, rng)
    ((train, validation),) = folds
    resamples = draw_resamples(space.frame, train, N_RESAMPLE_FOLDS, count, rng)
    return folds + [Fold(resample.train, validation) for resample in resamples]


def _try_interactions(
    problem: SearchProblem,
    space: SearchSpace,
    paths: ResampledPaths,
    validator: ModelValidator,
    linear: Consensus,
) -> Consensus | None:
    """Return the consensus of the neighborhood criterion if it clearly beats `linear`."""
    sizes = space.sizes[space.sizes <= MAX_INTERACTION_SIZE]
    linear_error = 1 - linear.curve.scores[linear.sizes.searchsorted(linear.selected_size)]
    # Correcting m errors is a gain of sqrt(m) standard errors.
    if not sizes.any() or linear_error * space.n_samples < CLEAR_MARGIN**2:
        return None
    pairs, is_significant = find_interacting_pairs(space, paths.ranking, np.arange(len(space.rows)))
    if not is_significant:
        return None
    transform = get_interaction_transform(linear.hyperparameters)
    fold_paths = [
        InteractionPath(space, fold.train, ranking, order, transform)
        for fold, ranking, order in zip(paths.resamples, paths.rankings, paths.orders, strict=False)
    ]

    def get_subset(index: int, size: int) -> Ints:
        return fold_paths[index].get_subset(size)

    def score_linear(size: int) -> Floats:
        scores = validator.compute_row_scores(paths.get_subset, linear.hyperparameters, [size])
        return np.asarray(scores[0])

    linear_scores, exceeds_margin = score_linear(linear.selected_size), validator.exceeds_margin

    selector = ModelSelector(problem, validator, get_subset)
    for size in sorted({min(size, int(sizes[-1])) for size in TRIAL_SIZES}):
        model = selector.select_best_classifier(transform, [KNN, RBF_SVM], size)
        is_better_at_size = exceeds_margin(model.row_scores - score_linear(size), CLEAR_MARGIN)
        if is_better_at_size and not exceeds_margin(linear_scores - model.row_scores, CLEAR_MARGIN):
            break
    else:
        return None
    scores = validator.compute_curve(get_subset, model.hyperparameters, sizes).scores
    costs = space.costs[fold_paths[0].get_subset(sizes[-1])]
    size = select_size(
        sizes, _ERROR_TO_LOSS * (1 - scores), costs, space.n_samples, len(space.free)
    )
    model = selector.select_best_classifier(transform, [KNN, RBF_SVM, LOCAL_SVM], size)
    if not exceeds_margin(model.row_scores - linear_scores, CLEAR_MARGIN):
        return None
    curve = validator.compute_curve(get_subset, model.hyperparameters, sizes)
    pool = make_interaction_pool(pairs, paths.ranking, linear.pool)
    fold_features = np.concatenate([path.get_subset(size) for path in fold_paths])
    all_sizes = np.arange(sizes[-1] + 1)
    losses = np.interp(all_sizes, sizes, _ERROR_TO_LOSS * (1 - curve.scores))
    return replace(
        linear,
        pool=drop_duplicates(np.concatenate([pool, fold_features])),
        pairs=pairs,
        sizes=sizes,
        losses=losses + compute_size_penalties(all_sizes, costs),
        curve=curve,
        selected_size=size,
        hyperparameters=model.hyperparameters,
        n_resamples=len(fold_paths),
        n_evaluations=linear.n_evaluations + sum(p.selector.n_evaluations for p in fold_paths),
    )
