"""Options for splitting and preprocessing."""

from functools import partial
from typing import Literal

from eliga_gui.core.declarations import OptionSet, declare_option

type SplitScheme = Literal["share", "folds"]
type TestScheme = Literal["share", "folds", "batches"]
type Imputation = Literal["auto", "median", "mean", "half-minimum", "zero"]
type Normalization = Literal[
    "auto", "none", "total", "median-of-ratios", "quotient", "clr", "reference", "median-center"
]
type Scaling = Literal["z-score", "range", "pareto", "none"]
type Transform = Literal["auto", "none", "log", "asinh", "ranks"]

_declare_split_option = partial(declare_option, section="Split")
_declare_preprocessing_option = partial(declare_option, section="Preprocessing")


class SplitOptions(OptionSet):
    """Options for drawn splits. Partitions that a column or a file gives are used unchanged."""

    test_scheme: TestScheme = _declare_split_option(
        "folds",
        "Test rows",
        "Hold out a share of the rows, or test on each fold or each batch in turn.",
    )
    test_share: float = _declare_split_option(
        0.2, "Test share", "The share of all rows held out for testing.", minimum=0.01, maximum=0.9
    )
    folds: int = _declare_split_option(
        5, "Test folds", "Cross-validation folds; small classes get fewer.", minimum=2, maximum=100
    )
    validation_scheme: SplitScheme = _declare_split_option(
        "folds", "Validation rows", "How the search scores a list without the test rows."
    )
    validation_share: float = _declare_split_option(
        0.2,
        "Validation share",
        "The share of all rows that scores lists.",
        minimum=0.01,
        maximum=0.9,
    )
    inner_folds: int = _declare_split_option(
        5, "Inner folds", "Folds that score lists; small classes get fewer.", minimum=2, maximum=100
    )


class PreprocessingOptions(OptionSet):
    """Options for preprocessing, whose parameters are learned from training rows alone."""

    normalization: Normalization = _declare_preprocessing_option(
        "none",
        "Sample normalisation",
        "Removes a factor that all features of a sample share, such as sequencing depth or "
        "dilution. Auto does so where the training rows show one; median-center is for logarithms.",
    )
    reference_feature: str | None = _declare_preprocessing_option(
        None,
        "Reference feature",
        "What the normalisation reference divides by, such as creatinine.",
    )
    adjust_batches: bool = _declare_preprocessing_option(
        False,
        "Adjust for batches",
        "Subtracts batch offsets and drift, and compares samples only within their batch.",
    )
    imputation: Imputation = _declare_preprocessing_option(
        "median",
        "Missing values",
        "What replaces an empty cell of a numeric feature. Auto takes a low value where the "
        "training rows show a detection limit, a random training value where one class has more "
        "empty cells, and otherwise the median.",
    )
    limit_outliers: bool = _declare_preprocessing_option(
        False, "Limit outliers", "Clips values that lie far outside a feature's other values."
    )
    transform: Transform = _declare_preprocessing_option(
        "auto",
        "Transform",
        "Reduces skewness. With auto, the guided search chooses and other methods use none.",
    )
    scaling: Scaling = _declare_preprocessing_option(
        "z-score",
        "Scaling",
        "Centred values are divided by their standard deviation, their range, the root of their "
        "standard deviation, or nothing.",
    )
    max_missing_share: float = _declare_preprocessing_option(
        1.0,
        "Most missing",
        "Features with a larger share of missing values are left out.",
        minimum=0,
        maximum=1,
    )
    max_constant_share: float = _declare_preprocessing_option(
        1.0,
        "Most constant",
        "Features with one value in a larger share of the rows are left out.",
        minimum=0.5,
        maximum=1,
    )


# The values that turn on every correction of a technical artefact.
AUTOMATIC_CORRECTIONS: dict[str, object] = {
    "normalization": "auto",
    "adjust_batches": True,
    "imputation": "auto",
    "limit_outliers": True,
}
