"""Tests of whether features differ between classes, given groups, batches and covariates.

Without those they are the asymptotic Mann-Whitney, Kruskal-Wallis and Cochran-Mantel-Haenszel
tests. Blocks have shape (n_features, n_rows), and NaN is left out.
"""

import numpy as np
lazy from scipy.special import chdtrc, ndtri
lazy from scipy.stats import false_discovery_control

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.data.corrections.association import compute_mid_ranks
from eliga_gui.stats.segments import Segments

# A numeric covariate gets curved terms only with this many rows and distinct values.
MIN_ROWS_FOR_CURVE, MIN_VALUES_FOR_CURVE = 30, 5
# An eigenvalue below this fraction of the largest, or of 1, is rounding error.
_EIGENVALUE_TOLERANCE = 1e-10


class ClassComparison:
    """The design of the tests. All arrays have a last axis of length n_rows.

    The rows of one split group and class form a unit, whose mean score is tested. Units are
    compared within their group if that has several classes, and otherwise within their batch.
    `covariate_terms`, shape (n_terms, n_rows), come from `make_covariate_terms`.
    """

    def __init__(
        self,
        y_true: Ints,
        n_classes: int,
        split_groups: Ints,
        batch_strata: Ints,
        covariate_terms: Floats,
    ) -> None:
        self._membership = np.arange(n_classes)[:, None] == y_true
        self._batches = Segments(batch_strata)
        units = Segments(split_groups * n_classes + y_true)
        first_rows = units.first_indices
        self._units = units if len(first_rows) < len(y_true) else None
        if self._units is None:
            first_rows = np.arange(len(y_true))
        else:
            covariate_terms = units.sum_values(covariate_terms) / units.sizes
        groups = Segments(split_groups[first_rows])
        is_mixed = groups.sizes[groups.indices] > 1
        self._strata = Segments(np.where(is_mixed, -1 - groups.indices, batch_strata[first_rows]))
        self._n_terms = len(covariate_terms)
        self._regressors = np.vstack([covariate_terms, self._membership[1:, first_rows]])

    @property
    def n_regressors(self) -> int:
        """The number of arrays of a block's size that a test needs at once, roughly."""
        return len(self._regressors)

    def rank_values(self, block: Floats) -> Floats:
        """Return the ranks of `block` within each batch, centered and scaled to (-1/2, 1/2)."""
        return self._batches.compute_centered_ranks(block)

    def compute_aucs(self, ranks: Floats) -> Floats:
        """Return the AUC of each class against the rest of its batch, (n_features, n_classes).

        Batches have van Elteren's weights. It is NaN where no batch holds both sides.
        """
        is_present = ~np.isnan(ranks)
        counts = self._batches.sum_values(is_present)
        pair_totals = np.empty((len(ranks), len(self._membership)))
        for label, is_member in enumerate(self._membership):
            n_members = self._batches.sum_values(is_present & is_member)
            pair_totals[:, label] = (n_members * (counts - n_members) / (counts + 1)).sum(axis=1)
        rank_sums = np.where(is_present, ranks, 0) @ self._membership.T
        aucs: Floats = 0.5 + rank_sums / np.where(pair_totals > 0, pair_totals, np.nan)
        return aucs.clip(0, 1)

    def test_ranks(self, ranks: Floats) -> Floats:
        """Return the p-value of each feature from `rank_values`; NaN if it cannot be tested."""
        correction = np.zeros(len(ranks))
        if self._n_terms:
            # Unlike ranks, normal scores keep a linear dependence on a covariate linear.
            ranks = ndtri(ranks + 0.5)
        elif len(self._membership) == 2 and len(self._strata.sizes) == 1 and self._units is None:
            # Mann-Whitney's continuity correction is half a rank.
            correction = 0.5 / (np.count_nonzero(~np.isnan(ranks), axis=1) + 1)
        return self._test_scores(ranks[:, None], correction)

    def test_levels(self, codes: Floats, n_levels: int) -> Floats:
        """Return the p-value of each nominal feature, whose `codes` are in range(`n_levels`)."""
        levels = np.arange(1, max(n_levels, 2))[:, None]
        indicators = np.where(np.isnan(codes)[:, None], np.nan, codes[:, None] == levels)
        return self._test_scores(indicators, np.zeros(len(codes)))

    def _test_scores(self, scores: Floats, correction: Floats) -> Floats:
        """Return the score test of `scores`, shape (n_features, n_scores, n_rows), on the classes.

        Its variance is that of permuting the units within each stratum.
        """
        scores, is_present, relative_variances = self._average_units(scores)
        counts = self._strata.sum_values(is_present)
        scores = self._center_values(scores, is_present, counts)
        regressors = self._center_values(self._regressors[None], is_present, counts)
        terms, indicators = regressors[:, : self._n_terms], regressors[:, self._n_terms :]
        # Maps a stratum's sum of squares to a variance per unit of `relative_variances`.
        factors = counts / np.maximum(counts - 1, 1)
        factors = factors / np.maximum(self._strata.sum_values(relative_variances), 1e-300)
        if self._n_terms:
            whitening, n_fitted = _compute_whitening(terms @ terms.mT)
            basis = whitening @ terms
            scores = scores - scores @ basis.mT @ basis
            indicators = indicators - indicators @ basis.mT @ basis
            n_free = np.maximum(counts - 1, 0).sum(axis=(1, 2))
            factors = factors * (n_free / np.maximum(n_free - n_fitted, 1))[:, None, None]

        (n_features, n_scores, _), n_indicators = scores.shape, indicators.shape[1]
        covariance = np.empty((n_features, n_scores, n_indicators, n_scores, n_indicators))
        for first, second in zip(*np.triu_indices(n_scores), strict=True):
            products = self._strata.sum_values(scores[:, [first]] * scores[:, [second]])
            variances = self._strata.expand_values(products * factors) * relative_variances
            part = (indicators * variances) @ indicators.mT
            covariance[:, first, :, second] = covariance[:, second, :, first] = part
        size = n_scores * n_indicators
        whitening, degrees_of_freedom = _compute_whitening(covariance.reshape(-1, size, size))
        sums = (scores @ indicators.mT).reshape(n_features, size)
        sums = np.sign(sums) * np.maximum(np.abs(sums) - correction[:, None], 0)
        statistics = np.square(np.matvec(whitening, sums)).sum(axis=1)
        p_values = chdtrc(np.maximum(degrees_of_freedom, 1), statistics)
        return np.where(degrees_of_freedom > 0, p_values, np.nan)

    def _average_units(self, scores: Floats) -> tuple[Floats, Bools, Floats]:
        """Return each unit's mean scores (0 if missing), presence and relative variance.

        The last two have a single score, and a single feature if they are the same for all.
        """
        is_present = ~np.isnan(scores[:, :1])
        if is_present.all():
            is_present = is_present[:1]
        else:
            scores = np.where(is_present, scores, 0)
        if (units := self._units) is None:
            return scores, is_present, is_present.astype(np.float64)
        counts = units.sum_values(is_present)
        inverse_counts = (counts > 0) / np.maximum(counts, 1)
        means = units.sum_values(scores) * inverse_counts

        def average_squares(deviations: Floats, weights: Floats) -> Floats:
            total = np.square(deviations).sum(axis=(1, 2), keepdims=True)
            return np.asarray(total / np.maximum(weights.sum(axis=2, keepdims=True), 1))

        # A mean of many rows varies less, which matters if the classes differ in rows per unit.
        is_unit_present = counts > 0
        residuals = (scores - units.expand_values(means)) * is_present
        within = average_squares(residuals, counts - is_unit_present) * inverse_counts
        centered = self._center_values(
            means, is_unit_present, self._strata.sum_values(is_unit_present)
        )
        n_free = np.maximum(self._strata.sum_values(is_unit_present) - 1, 0)
        n_units = np.maximum(is_unit_present.sum(axis=2, keepdims=True), 1)
        between = average_squares(centered, n_free) - within.sum(axis=2, keepdims=True) / n_units
        return means, is_unit_present, (between.clip(0) + within) * is_unit_present

    def _center_values(self, values: Floats, is_present: Bools, counts: Floats) -> Floats:
        """Subtract the mean of the present units of each stratum, and set the others to 0."""
        means = self._strata.sum_values(values * is_present) / np.maximum(counts, 1)
        return np.asarray((values - self._strata.expand_values(means)) * is_present)


def make_covariate_terms(values: Floats, is_nominal: bool) -> Floats:
    """Return the regression terms of one covariate's `values`, shape (n_terms, n_rows).

    These are level indicators, or its normal scores with, given enough rows, three curved terms.
    """
    is_present = ~np.isnan(values)
    distinct = np.unique(values[is_present])
    terms = [~is_present] if len(distinct) and not is_present.all() else []
    if is_nominal or len(distinct) <= 2:
        terms += [values == level for level in distinct[1:]]
    else:
        present = values[is_present]
        quantiles = compute_mid_ranks(present) / (len(present) + 1)
        functions = [ndtri(quantiles)]
        if len(present) >= MIN_ROWS_FOR_CURVE and len(distinct) >= MIN_VALUES_FOR_CURVE:
            linear = (present - distinct[0]) / np.ptp(distinct)
            functions += [functions[0] ** 2, quantiles, linear]
        numeric_terms = np.zeros((len(functions), len(values)))
        numeric_terms[:, is_present] = functions
        terms += list(numeric_terms)
    return np.array(terms, np.float64).reshape(-1, len(values))


def adjust_p_values(p_values: Floats) -> Floats:
    """Return Benjamini and Hochberg's q-values. NaN stays NaN, and is no test."""
    q_values, is_tested = p_values.copy(), ~np.isnan(p_values)
    q_values[is_tested] = false_discovery_control(p_values[is_tested])
    return q_values


def _compute_whitening(matrices: Floats) -> tuple[Floats, Ints]:
    """Return W such that W.T @ W is the pseudoinverse of each of `matrices`, and their ranks."""
    eigenvalues, eigenvectors = np.linalg.eigh(matrices)
    is_kept = eigenvalues > _EIGENVALUE_TOLERANCE * np.maximum(eigenvalues[:, -1:], 1)
    scales = is_kept / np.sqrt(np.where(is_kept, eigenvalues, 1))
    return scales[:, :, None] * eigenvectors.mT, np.count_nonzero(is_kept, axis=1)
