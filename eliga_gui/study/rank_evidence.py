"""Whether a subset's univariate ranks show that it was selected on these very rows.

A subset from other samples has statistics that scatter around their true values with a standard
deviation of 1. One that was selected here crowds into the narrow band between the cut-off of its
ranks and the largest statistic that noise produces. No true effect makes that likely.
"""

import numpy as np
lazy from scipy.special import betainc, ndtr, ndtri

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.corrections.association import (
    compute_association_p_values,
    compute_stratum_means,
)
from eliga_gui.data.dataset import BLOCK_CELLS, Dataset
from eliga_gui.data.options import PreprocessingOptions
lazy from eliga_gui.data.preprocessing import Preprocessor

# The false-alarm rate at the least favourable true effect.
SIGNIFICANCE_LEVEL = 0.01
# The bands start at these multiples of the subset's size in rank.
RANK_MULTIPLES = (1, 2, 4)
# They end at the statistic that this many noise features are expected to exceed.
EXPECTED_NOISE_EXCEEDANCES = 0.25
# With more rows, selection inflates a score too little to matter, and preprocessing is slow.
MAX_ROWS = 2000
MAX_CORRELATED_FEATURES = 200


def has_selection_ranks(dataset: Dataset, options: PreprocessingOptions, subset: Ints) -> bool:
    """Return whether `subset` ranks higher on all rows of `dataset` than an outside one would."""
    features = dataset.get_measured_features()
    members = np.flatnonzero(np.isin(features, subset))
    if dataset.n_samples > MAX_ROWS or not 0 < max(RANK_MULTIPLES) * len(members) < len(features):
        return False
    options = options.model_copy(update={"transform": "none"})
    preprocessor = Preprocessor(dataset, options, np.arange(dataset.n_samples), features)
    columns, strata = preprocessor.fit_transform().columns, dataset.target.get_strata()
    blocks = (
        b.astype(np.float64) for b in np.array_split(columns, -(-columns.size // BLOCK_CELLS))
    )
    p_values = np.concatenate([compute_association_p_values(block, strata) for block in blocks])
    statistics = -ndtri(p_values / 2)
    n_effective = _count_independent_features(columns[members].astype(np.float64), strata)
    upper_limit = -ndtri(EXPECTED_NOISE_EXCEEDANCES / len(features) / 2)
    descending = np.sort(statistics)[::-1]
    for multiple in RANK_MULTIPLES:
        lower_limit = descending[multiple * len(members) - 1]
        fraction = np.mean(
            (statistics[members] >= lower_limit) & (statistics[members] <= upper_limit)
        )
        if not fraction:
            continue
        # A true effect at the band's centre gives the highest probability of lying in it.
        max_probability = 2 * ndtr((upper_limit - lower_limit) / 2) - 1
        n_inside = fraction * n_effective
        binomial_tail = betainc(n_inside, n_effective - n_inside + 1, max_probability)
        if binomial_tail * len(RANK_MULTIPLES) < SIGNIFICANCE_LEVEL:
            return True
    return False


def _count_independent_features(block: Floats, strata: Ints) -> float:
    """Return the effective number of rows of `block`, given their correlation within `strata`."""
    n_features, block = len(block), block[:MAX_CORRELATED_FEATURES]
    residuals = block - compute_stratum_means(block, strata)[:, np.unique_inverse(strata)[1]]
    residuals /= np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-300)
    squares = np.square(residuals @ residuals.T)[np.triu_indices(len(block), 1)]
    # Independent features have a mean squared correlation of about 1 / n_rows.
    excess = max(float(squares.mean()) - 1 / len(strata), 0) if len(squares) else 0
    return n_features / (1 + (n_features - 1) * excess)
