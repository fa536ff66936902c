"""Every option of a study, and the presets, which are only named sets of their values."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

from pydantic import model_validator

from eliga_gui.core.declarations import OptionSet, declare_option
from eliga_gui.core.errors import InputError
from eliga_gui.data.options import AUTOMATIC_CORRECTIONS, SplitOptions
from eliga_gui.models.cutoff import CutoffRule
from eliga_gui.scoring.options import ScoringOptions
from eliga_gui.search.options import (
    PAPER_2013_OPTIONS,
    PAPER_2017_OPTIONS,
    RECOMMENDED_OPTIONS,
    SearchOptions,
)
from eliga_gui.search.registry import METHODS

type PresetName = Literal["recommended", "paper-2017", "paper-2013"]
type ListSource = Literal["auto", "outside", "these-rows"]
type Comparison = Literal["none", "2017", "2013"]
type ValueScale = Literal["auto", "linear", "log2", "ln", "log10"]

_declare_study_option = partial(declare_option, section="Study")
_declare_constraint_option = partial(declare_option, section="Constraints")
_declare_reporting_option = partial(declare_option, section="Diagnostic model")


class ReportingOptions(OptionSet):
    """Options that no job reads, so they can change after a search without running it again."""

    positive_class: str | None = _declare_reporting_option(
        None,
        "Positive class",
        "The class that sensitivity and odds ratios refer to. Automatic is the class that is not "
        "named like a control, else the smaller one.",
    )
    prevalence: float | None = _declare_reporting_option(
        None,
        "Prevalence",
        "The positive share of those who will be tested, for predictive values and the decision "
        "curve. Automatic is its share of the test rows.",
        minimum=1e-6,
        maximum=0.999999,
    )
    cutoff_rule: CutoffRule = _declare_reporting_option(
        "default",
        "Cut-off rule",
        "The classifier's own threshold (0.5 on balanced classes), the highest Youden index, or "
        "the required sensitivity or specificity. It is chosen without test rows.",
    )
    required_rate: float = _declare_reporting_option(
        0.9,
        "Required rate",
        "The sensitivity or specificity that the cut-off is to reach.",
        minimum=0.01,
        maximum=1,
    )
    value_scale: ValueScale = _declare_reporting_option(
        "auto",
        "Scale of the values",
        "Whether the file holds measurements or their logarithms, for fold changes.",
    )

    @property
    def has_required_rate(self) -> bool:
        """Whether `cutoff_rule` reads `required_rate`."""
        return self.cutoff_rule in ("sensitivity", "specificity")


class StudyOptions(ReportingOptions, SearchOptions, ScoringOptions, SplitOptions):
    """All options of a study. Construct them with `from_preset`."""

    preset: PresetName = _declare_study_option(
        "recommended", "Preset", "The named set of values that the other options start from."
    )
    methods: tuple[str, ...] = _declare_study_option(
        ("guided",), "Methods", "Several methods are compared on the same splits and seeds."
    )
    comparison: Comparison = _declare_study_option(
        "none", "Paper's study", "Runs all that the paper compared, in place of the methods."
    )
    runs: int | None = _declare_study_option(
        None,
        "Runs",
        "Searches that are tested. Automatic is 10, or every test fold twice.",
        minimum=1,
        maximum=1000,
    )
    seed: int = _declare_study_option(
        0, "Seed", "One seed gives one result.", minimum=0, maximum=2**31 - 1
    )
    permutations: int = _declare_study_option(
        0,
        "Permutations",
        "Repeats all runs this many times on permuted classes, for a p-value. 99 can show 0.01.",
        minimum=0,
        maximum=9999,
    )
    train_on_validation: bool = _declare_study_option(
        True,
        "Train on validation rows",
        "Whether held-out validation rows join the training rows once the list is chosen.",
    )
    sweep_option: str | None = _declare_study_option(
        None, "Option to sweep", "Runs every method once for each of this option's values."
    )
    sweep_values: tuple[str, ...] = _declare_study_option(
        (), "Values to sweep", "The values to try."
    )
    given_list: tuple[str, ...] = _declare_study_option(
        (), "List to assess", "Features, such as a published signature, to test on the same splits."
    )
    given_list_source: ListSource = _declare_study_option(
        "auto",
        "Source of the list",
        "Where the list to assess was chosen. One from these rows gets no estimate for new "
        "samples; auto compares it with the project's searches and with the features' ranks.",
    )
    min_features: float | None = _declare_constraint_option(
        None, "Fewest features", "A number, or below 1 a share of all.", minimum=0, maximum=1e6
    )
    max_features: float | None = _declare_constraint_option(
        None, "Most features", "A number, or below 1 a share of all.", minimum=0, maximum=1e6
    )
    forced: tuple[str, ...] = _declare_constraint_option(
        (), "Forced features", "These are in every list."
    )
    excluded: tuple[str, ...] = _declare_constraint_option(
        (), "Excluded features", "These are in no list."
    )
    costs: dict[str, float] = _declare_constraint_option(
        {}, "Costs", "A price or time per feature, which replaces the count in the objective."
    )

    @model_validator(mode="after")
    def _check_names_and_sizes(self) -> Self:
        """Raise an InputError for an unknown method or an invalid size bound."""
        for method in self.methods:
            if method not in METHODS:
                method_names = ", ".join(METHODS)
                raise InputError(
                    f"There is no method {method}. Choose from {method_names}.", "methods"
                )
        for name in ("min_features", "max_features"):
            size = getattr(self, name)
            if size is not None and (size == 0 or (size > 1 and size % 1)):
                raise InputError(
                    f"{self.get_declarations()[name].title} ({name}) must be a whole number of at "
                    f"least 1, or a share between 0 and 1, not {size:g}.",
                    name,
                )
        return self


@dataclass(frozen=True)
class Preset:
    """A named set of option values that replace the defaults."""

    title: str
    help: str
    values: Mapping[str, object]


PRESETS: dict[str, Preset] = {
    "recommended": Preset(
        "Recommended",
        "Chooses the transform, the model and the size, and tests the whole procedure by "
        "cross-validation.",
        {**RECOMMENDED_OPTIONS, **AUTOMATIC_CORRECTIONS, "methods": ("guided",)},
    ),
    "paper-2017": Preset(
        "2017 paper (ELIGA)",
        "Vignolo and Gerard's settings: a linear SVM scores lists on held-out validation rows.",
        {
            **PAPER_2017_OPTIONS,
            "methods": ("eliga-cr",),
            "objective": "weighted-sum",
            "classifier": "linear-svm",
            "svm_c": 100.0,
            "transform": "none",
            "test_scheme": "share",
            "validation_scheme": "share",
            "train_on_validation": False,
        },
    ),
    "paper-2013": Preset(
        "2013 paper (hybrids)",
        "Abedi, Rostami and Rahimi's settings: nearest neighbours score lists on inner folds.",
        {
            **PAPER_2013_OPTIONS,
            "methods": ("ga+sfs",),
            "objective": "product",
            "metric": "accuracy",
            "classifier": "knn",
            "balance_classes": False,
            "transform": "none",
            "test_scheme": "share",
            "test_share": 0.3,
        },
    ),
}


def from_preset(preset: str | None = None, **overrides: object) -> StudyOptions:
    """Return the options of `preset` with `overrides`. A `comparison` implies a default preset."""
    if preset is None:
        implied = f"paper-{overrides.get('comparison')}"
        preset = implied if implied in PRESETS else "recommended"
    values = PRESETS[preset].values if preset in PRESETS else {}
    return StudyOptions.from_values(**{**values, **overrides, "preset": preset})
