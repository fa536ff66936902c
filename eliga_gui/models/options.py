"""Options that choose and configure the model."""

from functools import partial
from typing import Literal

from eliga_gui.core.declarations import declare_option
from eliga_gui.data.options import PreprocessingOptions

type ClassifierName = Literal[
    "auto", "linear-svm", "rbf-svm", "knn", "lda", "logistic", "naive-bayes", "random-forest"
]

_declare_classifier_option = partial(declare_option, section="Classifier")


class ModelOptions(PreprocessingOptions):
    """All that `fit_model` reads: the preprocessing, and the estimator that follows it."""

    classifier: ClassifierName = _declare_classifier_option(
        "auto",
        "Classifier",
        "With auto, the guided search chooses and other methods use the linear SVM.",
    )
    svm_c: float = _declare_classifier_option(
        1.0, "SVM cost", "Higher fits the training rows more closely.", minimum=1e-6, maximum=1e6
    )
    rbf_gamma: float = _declare_classifier_option(
        1.0,
        "RBF gamma",
        "How local the RBF kernel is, as a multiple of scikit-learn's 'scale' value.",
        minimum=1e-6,
        maximum=1e6,
    )
    neighbours: int = _declare_classifier_option(
        5, "Neighbours", "How many nearest samples vote.", minimum=1, maximum=1000
    )
    balance_classes: bool = _declare_classifier_option(
        True, "Balance classes", "Weigh rows so that every class counts equally in training."
    )
