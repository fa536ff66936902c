"""Selection of the transform and the classifier. A model that can be written down is preferred."""

from collections.abc import Sequence
from typing import NamedTuple

from eliga_gui.core.records import Floats
from eliga_gui.data.options import Transform
from eliga_gui.models.limits import describe_row_limit_violation
from eliga_gui.search.guided.model_validation import ModelValidator, SubsetSource
from eliga_gui.search.problem import Hyperparameters, SearchProblem

LDA: Hyperparameters = {"classifier": "lda"}
RBF_SVM: Hyperparameters = {"classifier": "rbf-svm", "svm_c": 4.0, "rbf_gamma": 0.5}
LOCAL_SVM: Hyperparameters = {"classifier": "rbf-svm", "svm_c": 2.0, "rbf_gamma": 5.0}
KNN: Hyperparameters = {"classifier": "knn", "neighbours": 7}

# The standard errors by which ranks, a curved model or interactions must beat a linear formula.
CLEAR_MARGIN = 2.0


class ValidatedModel(NamedTuple):
    """The options of a model, and its score for each held-out prediction."""

    hyperparameters: Hyperparameters
    row_scores: Floats


class ModelSelector:
    """Compares models on the subsets of `get_subset`. It keeps what the user has set."""

    def __init__(
        self, problem: SearchProblem, validator: ModelValidator, get_subset: SubsetSource
    ) -> None:
        self._problem, self._validator, self._get_subset = problem, validator, get_subset
        evaluator = problem.evaluator
        # An objective that uses a model is computed on the given values with the given classifier.
        self._is_fixed = evaluator.objective.uses_model
        self._selects_classifier = (
            evaluator.options.classifier == "auto"
            and evaluator.estimator is None
            and not self._is_fixed
        )

    def select_linear_first(self, size: int) -> ValidatedModel:
        """Return LDA on values or logarithms, unless ranks or an RBF SVM are clearly better."""
        best = self.validate_model("none", LDA, size)
        transform: Transform = "none"
        challengers: tuple[tuple[Transform, float], ...] = (("log", 0), ("ranks", CLEAR_MARGIN))
        if self._problem.transform == "auto" and not self._is_fixed:
            for name, margin in challengers:
                candidate = self.validate_model(name, LDA, size)
                if self._validator.exceeds_margin(candidate.row_scores - best.row_scores, margin):
                    best, transform = candidate, name
        if self._selects_classifier and self._supports_rows(RBF_SVM):
            candidate = self.validate_model(transform, RBF_SVM, size)
            if self._validator.exceeds_margin(candidate.row_scores - best.row_scores, CLEAR_MARGIN):
                return candidate
        return best

    def select_best_classifier(
        self, transform: Transform, classifiers: Sequence[Hyperparameters], size: int
    ) -> ValidatedModel:
        """Return the best of those `classifiers` that support the row count, or the user's own."""
        supported = list(filter(self._supports_rows, classifiers)) or [LDA]
        candidates = (
            self.validate_model(transform, classifier, size)
            for classifier in (supported if self._selects_classifier else supported[:1])
        )
        return max(candidates, key=lambda m: float(self._validator.compute_score(m.row_scores)))

    def validate_model(
        self, transform: Transform, classifier: Hyperparameters, size: int
    ) -> ValidatedModel:
        """Return the model with those of `transform` and `classifier` that may be selected."""
        hyperparameters: Hyperparameters = {}
        if self._problem.transform == "auto":
            hyperparameters["transform"] = "none" if self._is_fixed else transform
        if self._selects_classifier:
            hyperparameters |= classifier
        (row_scores,) = self._validator.compute_row_scores(
            self._get_subset, hyperparameters, [size]
        )
        return ValidatedModel(hyperparameters, row_scores)

    def _supports_rows(self, classifier: Hyperparameters) -> bool:
        options = self._problem.evaluator.options.model_copy(update=classifier)
        return not describe_row_limit_violation(options, self._problem.data.n_rows)
