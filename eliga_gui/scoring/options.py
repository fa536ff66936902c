"""Options that say how a subset is scored."""

from functools import partial
from typing import Literal

from eliga_gui.core.declarations import declare_option
from eliga_gui.models.options import ModelOptions

type MetricName = Literal["uar", "accuracy", "macro-f1", "mcc", "roc-auc"]
type ObjectiveName = Literal["separation", "weighted-sum", "product"]

_declare_objective_option = partial(declare_option, section="Objective")


class ScoringOptions(ModelOptions):
    """The objective and its parameters, in addition to the model's options."""

    objective: ObjectiveName = _declare_objective_option(
        "separation",
        "Objective",
        "What the search maximises: the smooth separation of the classes, ELIGA's weighted sum "
        "of score and size, or the inverse of the 2013 product of error and size.",
    )
    metric: MetricName = _declare_objective_option(
        "uar", "Metric", "The score inside the weighted sum or product."
    )
    alpha: float = _declare_objective_option(
        0.8,
        "Weight of the score",
        "The rest of the weighted sum rewards size.",
        minimum=0,
        maximum=1,
    )
    error_power: float = _declare_objective_option(
        1.0, "Power of the error", "phi1 in error^phi1 × size^phi2.", minimum=0, maximum=10
    )
    size_power: float = _declare_objective_option(
        0.1, "Power of the size", "phi2 in error^phi1 × size^phi2.", minimum=0, maximum=10
    )
