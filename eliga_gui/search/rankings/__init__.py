"""Feature rankings for the filter methods and baselines. They need no validation rows."""

from collections.abc import Callable
from dataclasses import dataclass

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.training_data import TrainingData
from eliga_gui.search.candidates import argsort_descending
from eliga_gui.search.options import SearchOptions
from eliga_gui.search.rankings.greedy import compute_cfs_scores, compute_mrmr_scores
from eliga_gui.search.rankings.neighbors import compute_laplacian_scores, compute_relieff_scores
from eliga_gui.search.rankings.ranking_data import RankingData
from eliga_gui.search.rankings.rfe import compute_svm_rfe_scores

_DEFAULT_OPTIONS = SearchOptions()


@dataclass(frozen=True)
class FeatureRanker:
    """A callable that returns the top `count` of the `allowed` features, best first."""

    # Returns one score per feature; higher is better. It may order only the top `count` exactly.
    score_function: Callable[[RankingData, int, SearchOptions], Floats]

    def __call__(
        self,
        data: TrainingData,
        allowed: Ints,
        count: int,
        options: SearchOptions = _DEFAULT_OPTIONS,
    ) -> Ints:
        return self.rank_all_features(data, allowed, count, options)[:count]

    def rank_all_features(
        self,
        data: TrainingData,
        allowed: Ints,
        count: int,
        options: SearchOptions = _DEFAULT_OPTIONS,
    ) -> Ints:
        """Return all of `allowed`: the top `count`, the rest, and constant features last."""
        if not len(allowed):
            return allowed
        ranking_data = RankingData.from_training_data(data, allowed)
        order = argsort_descending(self.score_function(ranking_data, count, options))
        return allowed[order[argsort_descending(ranking_data.has_variance[order].astype(int))]]


# The F statistic is the Fisher score times a constant, so both give the same ranking.
FISHER_RANKER = FeatureRanker(lambda data, count, options: data.fisher_scores)

RANKINGS: dict[str, FeatureRanker] = {
    "fisher": FISHER_RANKER,
    "laplacian": FeatureRanker(
        lambda data, count, options: -compute_laplacian_scores(data, options)
    ),
    "cfs": FeatureRanker(lambda data, count, options: compute_cfs_scores(data, count)),
    "anova": FISHER_RANKER,
    "mrmr": FeatureRanker(lambda data, count, options: compute_mrmr_scores(data, count)),
    "relieff": FeatureRanker(lambda data, count, options: compute_relieff_scores(data, options)),
    "svm-rfe": FeatureRanker(
        lambda data, count, options: compute_svm_rfe_scores(data, options.rfe_c)
    ),
}
