"""The search as a scikit-learn feature selector."""

import os
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from eliga_gui.core.errors import InputError
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.target import ClassTarget
from eliga_gui.study.execution import start_job
from eliga_gui.study.job_execution import JobContext
from eliga_gui.study.jobs import SearchJob
from eliga_gui.study.option_dependencies import resolve_options
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.plan import make_plan
from eliga_gui.study.results import RunResult

SEED_COUNT = 2**31


class EligaSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Select the few features that tell the classes apart, from the rows given to `fit`.

    It selects one subset and does not estimate its score; for that, cross-validate a Pipeline.

    Parameters
    ----------
    preset : {"recommended", "paper-2017", "paper-2013"}, default="recommended"
    method : str, default=None
        A search method, such as "eliga-cr"; None is the preset's.
    classifier : str or scikit-learn classifier, default=None
        The classifier that scores subsets; None is the preset's.
    min_features, max_features : int or float, default=None
        Bounds on the subset's size: a count or, below 1, a fraction of all features.
    random_state : int, RandomState or None, default=None
    n_jobs : int, default=None
        Threads that score subsets; None is 1 and -1 is all cores. No process is started.
    options : dict, default=None
        Any other option by name, such as {"generations": 50}.

    Attributes
    ----------
    support_ : ndarray of shape (n_features_in_,)
    explanation_ : str
        The transform, classifier and size that the method selected, if it selects them.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> EligaSelector(min_features=3, max_features=3, random_state=0).fit_transform(X, y).shape
    (178, 3)
    """

    def __init__(
        self,
        preset: str = "recommended",
        method: str | None = None,
        classifier: Any = None,
        min_features: float | None = None,
        max_features: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        options: dict[str, object] | None = None,
    ) -> None:
        self.preset = preset
        self.method = method
        self.classifier = classifier
        self.min_features = min_features
        self.max_features = max_features
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.options = options

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Select features of `X`, where NaN is missing. Validation never splits `groups`."""
        values, y_checked = validate_data(
            self,
            X,
            y,
            accept_sparse="csr",
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2,
        )
        check_classification_targets(y_checked)
        dataset = self._make_dataset(values, y_checked, groups)
        plan = make_plan(dataset, self._resolve_options(), with_test_rows=False)
        if len(plan.configurations) > 1:
            raise InputError(
                "A selector selects one subset, so options must give one method and no sweep; "
                f"got {len(plan.configurations)} configurations."
            )
        estimator = None if isinstance(self.classifier, str) else self.classifier
        n_threads = self.n_jobs or 1
        if n_threads < 0:
            n_threads = max((os.process_cpu_count() or 1) + 1 + n_threads, 1)
        context = JobContext(dataset, plan, get_thread_count=lambda: n_threads, estimator=estimator)
        execution = start_job(SearchJob(0), context)
        with threadpool_limits(1):
            result = execution.run_to_completion()
        assert isinstance(result, RunResult)
        self.support_ = np.isin(np.arange(dataset.n_features), result.features)
        self.explanation_ = result.model_selection.explanation if result.model_selection else ""
        return self

    def _resolve_options(self) -> StudyOptions:
        """Return the preset's options, overridden by the constructor's parameters."""
        is_classifier_name = self.classifier is None or isinstance(self.classifier, str)
        if not is_classifier_name and not (
            isinstance(self.classifier, BaseEstimator) and is_classifier(self.classifier)
        ):
            raise InputError(f"classifier must be a name or a classifier, not {self.classifier!r}.")
        # This also validates an integer, which scikit-learn allows to exceed SEED_COUNT.
        seed = check_random_state(self.random_state).randint(SEED_COUNT - 1)
        if isinstance(self.random_state, Integral):
            seed = int(self.random_state) % SEED_COUNT
        parameters = {
            "methods": None if self.method is None else (self.method,),
            "classifier": self.classifier if is_classifier_name else None,
            "min_features": self.min_features,
            "max_features": self.max_features,
            "seed": seed,
            # `transform` passes columns on as given, so the search must see them that way.
            "normalization": "none",
        }
        overrides = {name: value for name, value in parameters.items() if value is not None}
        return resolve_options(
            self.preset,
            overrides | (self.options or {}),
            has_custom_classifier=not is_classifier_name,
        )

    def _make_dataset(
        self, values: Any, y_checked: NDArray[Any], groups: ArrayLike | None
    ) -> Dataset:
        """Return the validated arguments of `fit` as a Dataset."""
        n_samples, n_features = values.shape
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(n_features)])
        class_names, labels = np.unique(y_checked, return_inverse=True)
        group_fields: dict[str, Any] = {}
        if groups is not None:
            check_consistent_length(y_checked, groups)
            group_names, group_indices = np.unique(
                column_or_1d(groups).astype(str), return_inverse=True
            )
            group_fields = {
                "groups": group_indices,
                "group_names": group_names.tolist(),
                "group_column": "groups",
            }
        return Dataset(
            name="X",
            values=values if isinstance(values, np.ndarray) else values.toarray(),
            feature_names=tuple(names),
            source_columns=np.arange(1, n_features + 1),
            target=ClassTarget(name="y", labels=labels, class_names=tuple(map(str, class_names))),
            sample_ids=tuple(map(str, range(n_samples))),
            **group_fields,
        )

    def _get_support_mask(self) -> NDArray[np.bool]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
