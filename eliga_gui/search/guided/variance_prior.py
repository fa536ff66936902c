"""A prior against features with a low standard deviation.

Where features share a unit, as in gene expression, those with a low variance are mostly noise, and
with few samples some of them separate the classes by chance. Where units differ, the variance is
uninformative. The features with the highest F statistics show which case applies.
"""

import numpy as np

from eliga_gui.core.records import Floats
from eliga_gui.data.transforms import apply_transform

# The prior's strength depends on the mean standard-deviation quantile of the top N_TOP_FEATURES.
# It rises from 0 at the first bound (two standard errors above chance) to 1 at the second.
N_TOP_FEATURES = 50
QUANTILE_BOUNDS = (0.58, 0.72)
# The F statistic at which the effect of the lowest-variance feature is halved.
MAX_SHRINKAGE_THRESHOLD = 20.0


def compute_shrinkage_thresholds(stds: Floats, f_statistics: Floats) -> Floats:
    """Return, for each feature, the F statistic at which its effect is halved.

    `stds` are in measured units, and NaN for a nominal feature.
    """
    quantiles, is_numeric = np.full(len(stds), 0.5), ~np.isnan(stds)
    if not is_numeric.any():
        return np.zeros(len(stds))
    # Round, so that floating-point error does not order features that are already standardized.
    log_stds = np.log(stds[is_numeric] + 1e-300).round(3)
    quantiles[is_numeric] = apply_transform(log_stds[None], "ranks")[0]
    top_quantiles = quantiles[np.argsort(-f_statistics, kind="stable")[:N_TOP_FEATURES]]
    strength = float(np.interp(top_quantiles.mean(), QUANTILE_BOUNDS, (0, 1)))
    thresholds: Floats = strength * MAX_SHRINKAGE_THRESHOLD * (1 - quantiles)
    return thresholds
