"""How strongly the measurements of a table follow a code or an order, within classes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.censoring import is_above_detection, is_below_detection

# With fewer residual degrees of freedom, or fewer varying features, there is no evidence.
_MIN_DEGREES_OF_FREEDOM = 6
_MIN_FEATURES = 3
# A feature is affected if its statistic exceeds this normal quantile, that of p = 0.05.
_AFFECTED_Z = 1.645
_DRIFT_DEGREES = 1, 3
_TOLERANCE = 1e-9


class Association(NamedTuple):
    """The association of all features with one variable. The default is none."""

    # The standard normal deviate under independence, which allows for correlated features.
    z_score: float = 0.0
    # The fraction of the within-class variance that is explained, beyond chance.
    explained_variance: float = 0.0
    # The fraction of the features that are associated with the variable on their own.
    affected_fraction: float = 0.0


def encode_values(*arrays: Floats | Ints) -> Ints:
    """Return codes from 0 that are equal where all `arrays` are. NaNs equal each other."""
    codes = np.zeros(len(arrays[0]), np.int64)
    for array in arrays:
        levels = np.unique(array, return_inverse=True)[1]
        codes = np.unique_inverse(codes * len(array) + levels).inverse_indices
    return codes


def compute_ranks(values: Floats) -> Floats:
    """Return the midranks in each column of `values`. Censored values rank at their end."""
    ranks = np.where(is_below_detection(values), -np.inf, values)
    ranks[is_above_detection(values)] = np.inf
    for column in ranks.T:
        is_present = ~np.isnan(column)
        _, inverse, counts = np.unique(column[is_present], return_inverse=True, return_counts=True)
        column[is_present] = (counts.cumsum() - counts / 2)[inverse]
    return ranks


def _sum_by_code(values: Floats, codes: Ints) -> Floats:
    """Return the sum of the rows of `values` for each of the consecutive `codes`."""
    counts = np.bincount(codes)
    return np.add.reduceat(values[np.argsort(codes, kind="stable")], counts.cumsum() - counts)


class ResidualMatrix:
    """Feature ranks, centered within strata and scaled to unit length.

    The test statistic is the sum of squares that a variable explains in all features. Its mean and
    variance are those under random rotations of the residuals, so no permutation is needed.
    """

    def __init__(self, ranks: Floats, strata: Ints, columns: Ints) -> None:
        """`ranks` has shape (n_rows, n_features), and `columns` are the features' table indices."""
        self._strata = encode_values(strata)
        self._stratum_sizes = np.bincount(self._strata)
        self._degrees_of_freedom = len(strata) - len(self._stratum_sizes)
        residuals = self._center_values(ranks)
        norms = np.linalg.norm(residuals, axis=0)
        is_varying = norms > _TOLERANCE
        self._residuals = residuals[:, is_varying] / norms[is_varying]
        self._columns = columns[is_varying]
        self._squared_correlations = np.square(self._residuals.T @ self._residuals)

    def _center_values(self, values: Floats) -> Floats:
        """Subtract the mean of each stratum from `values`. A missing value becomes 0."""
        counts = _sum_by_code((~np.isnan(values)).astype(float), self._strata)
        means = _sum_by_code(np.nan_to_num(values), self._strata) / np.maximum(counts, 1)
        return np.asarray(np.nan_to_num(values - means[self._strata]))

    def measure_codes(self, codes: Ints, column: int = -1) -> Association:
        """Return how alike rows with equal `codes` are, in the features other than `column`."""
        codes = encode_values(codes)
        sizes = np.bincount(codes)
        squares = (np.square(_sum_by_code(self._residuals, codes)) / sizes[:, None]).sum(axis=0)
        overlaps = np.zeros((len(sizes), len(self._stratum_sizes)))
        np.add.at(overlaps, (codes, self._strata), 1)
        overlaps /= np.sqrt(np.outer(sizes, self._stratum_sizes))
        shared = np.square(overlaps).sum()
        square_trace = len(sizes) - 2 * shared + np.square(overlaps.T @ overlaps).sum()
        return self._test_squares(squares, len(sizes) - shared, square_trace, column)

    def measure_drift(self, positions: Floats, column: int = -1) -> Association:
        """Return how the features other than `column` follow a smooth trend in `positions`."""
        return max(self._iter_trend_associations(positions, column))

    def _iter_trend_associations(self, positions: Floats, column: int) -> Iterator[Association]:
        ranks = 2 * compute_ranks(positions[:, None])[:, 0] / len(positions) - 1
        for degree in _DRIFT_DEGREES:
            terms = self._center_values(ranks[:, None] ** np.arange(1, degree + 1))
            basis, singular_values, _ = np.linalg.svd(terms, full_matrices=False)
            basis = basis[:, singular_values > _TOLERANCE]
            squares = np.square(basis.T @ self._residuals).sum(axis=0)
            yield self._test_squares(squares, basis.shape[1], basis.shape[1], column)

    def _test_squares(
        self, squares: Floats, trace: float, square_trace: float, column: int
    ) -> Association:
        """Test each feature's quadratic form `squares`, whose matrix has these two traces."""
        is_other, degrees = self._columns != column, self._degrees_of_freedom
        squares, n_features = squares[is_other], int(is_other.sum())
        if degrees < _MIN_DEGREES_OF_FREEDOM or n_features < _MIN_FEATURES:
            return Association()
        expected = trace / degrees
        scale = 2 * (square_trace - trace * expected) / ((degrees - 1) * (degrees + 2))
        spread = is_other @ self._squared_correlations @ is_other / n_features**2 - 1 / degrees
        if min(scale, spread, expected) < _TOLERANCE**2 or expected > 1 - _TOLERANCE:
            return Association()
        feature_z = _compute_z_scores(squares, expected, scale * (1 - 1 / degrees))
        [z_score] = _compute_z_scores(squares.mean(keepdims=True), expected, scale * spread)
        return Association(
            z_score=float(z_score),
            explained_variance=float((squares.mean() - expected) / (1 - expected)),
            affected_fraction=float((feature_z > _AFFECTED_Z).mean()),
        )


def _compute_z_scores(values: Floats, mean: float, variance: float) -> Floats:
    """Return normal deviates of gamma variates with `mean` and `variance` (Wilson-Hilferty)."""
    root_variance = variance / (9 * mean**2)
    return np.asarray((np.cbrt(values / mean) - 1 + root_variance) / np.sqrt(root_variance))
