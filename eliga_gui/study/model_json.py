"""The final model as a JSON document. docs/diagnostic-model.md says how to evaluate it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eliga_gui.core.version import VERSION
from eliga_gui.data.corrections.normalization import MEDIAN_METHODS, SampleNormalizer
from eliga_gui.data.dataset import Dataset
from eliga_gui.study.model_spec import ModelSpec
from eliga_gui.study.positive_class import assign_class_roles
lazy from eliga_gui.models.formula import LinearPredictor, ModelFormula
lazy from eliga_gui.models.model_inputs import ModelInput

type JsonObject = dict[str, Any]

# Stands for no limit on one side, since JSON has no infinity.
NO_LIMIT = 1e300
# The options that each classifier reads.
_HYPERPARAMETERS = {
    "linear-svm": ("svm_c",),
    "rbf-svm": ("svm_c", "rbf_gamma"),
    "knn": ("neighbours",),
}


def make_model_json(spec: ModelSpec) -> JsonObject:
    """Return the document of `spec.fitted`. It has an intercept only if there is a formula.

    It holds no NaN or infinity, and no key for a step that the model does not take.
    """
    model, dataset, options = spec.fitted, spec.dataset, spec.options
    names, formula = dataset.target.class_names, model.get_formula()
    inputs = formula.inputs if formula else model.describe_inputs()
    positive = assign_class_roles(dataset, options.positive_class).positive
    document: JsonObject = {
        "software": f"ELIGA {VERSION}",
        "outcome": dataset.target.name,
        "classes": list(names),
        "positive_class": names[positive],
        "reference_class": names[model.reference_class],
        "training_samples": len(spec.training_rows),
        "training_prevalence": dict(zip(names, model.class_priors.tolist(), strict=True)),
        "classifier": options.classifier,
        "hyperparameters": {
            name: getattr(options, name)
            for name in (
                "balance_classes",
                "scaling",
                *_HYPERPARAMETERS.get(options.classifier, ()),
            )
        },
        "calibration": "nested" if spec.selection_scores else "fixed-subset",
        "cutoff_rule": options.cutoff_rule if model.cutoff else "default",
        "has_formula": formula is not None,
        "features": [entry.name for entry in inputs if not entry.is_covariate],
    }
    if model.cutoff or len(names) == 2:
        document["cutoff"] = model.get_threshold(positive)
    document |= _describe_steps(inputs)
    normalizer = model.preprocessor.corrections.normalizer
    if normalizer and any(entry.is_normalized for entry in inputs):
        document["normalization"] = _describe_normalizer(normalizer, inputs, dataset)
    if formula is None:
        return document
    if len(names) > 2 and not formula.votes:
        document["class_thresholds"] = dict(
            zip(names, model.class_thresholds.tolist(), strict=True)
        )
    return document | _describe_formula(formula, names)


def _describe_steps(inputs: Sequence[ModelInput]) -> JsonObject:
    """Return the steps of the numeric `inputs`, each as an object by input name."""

    def collect_values(get_value: Callable[[ModelInput], object]) -> JsonObject:
        values = {entry.name: get_value(entry) for entry in inputs if not entry.levels}
        return {name: value for name, value in values.items() if value is not None}

    def get_limits(entry: ModelInput) -> list[float] | None:
        limits = np.nan_to_num(entry.limits, posinf=NO_LIMIT, neginf=-NO_LIMIT).tolist()
        return limits if any(map(math.isfinite, entry.limits)) else None

    steps = {
        "covariates": [entry.name for entry in inputs if entry.is_covariate],
        "detection_limits": collect_values(lambda e: _to_finite(e.detection_limit)),
        "fill_values": collect_values(lambda e: e.fill_value),
        "below_detection_values": collect_values(lambda e: e.below_detection_value),
        "above_range_values": collect_values(lambda e: e.above_range_value),
        "randomly_filled": [e.name for e in inputs if not e.levels and e.fill_value is None],
        "transforms": collect_values(lambda e: None if e.transform == "none" else e.transform),
        "log_shifts": collect_values(lambda e: e.log_shift or None),
    }
    return {"limits": collect_values(get_limits)} | _drop_empty_values(steps)


def _describe_normalizer(
    normalizer: SampleNormalizer, inputs: Sequence[ModelInput], dataset: Dataset
) -> JsonObject:
    """Return the method, the inputs that it applies to, and what it compares a sample with."""
    names = [dataset.feature_names[feature] for feature in normalizer.features]
    description: JsonObject = {
        "method": normalizer.method,
        "applies_to": [entry.name for entry in inputs if entry.is_normalized],
    }
    if normalizer.method in MEDIAN_METHODS:
        profile = normalizer.reference if normalizer.is_additive else np.exp(normalizer.reference)
        return description | {"profile": dict(zip(names, profile.tolist(), strict=True))}
    key = "pseudocount" if normalizer.method == "clr" else "total"
    return description | {"features": names, key: float(normalizer.reference[0])}


def _describe_formula(formula: ModelFormula, names: Sequence[str]) -> JsonObject:
    """Return the functions and odds ratios of `formula`, whose classes have `names`."""
    functions = {names[label]: _describe_predictor(f) for label, f in formula.log_odds.items()}
    document = next(iter(functions.values())) if len(names) == 2 else {"log_odds": functions}
    votes = [
        {"classes": [names[label] for label in pair], **_describe_predictor(predictor)}
        for pair, predictor in formula.votes.items()
    ]
    odds_ratios = [
        {
            "class": names[ratio.label],
            "feature": ratio.input.name,
            "level": ratio.level,
            "per_unit": _to_finite(ratio.per_unit),
            "per_sd": _to_finite(ratio.per_standard_deviation),
            "per_doubling": _to_finite(ratio.per_doubling),
        }
        for ratio in formula.compute_odds_ratios()
    ]
    return document | _drop_empty_values({"votes": votes, "odds_ratios": odds_ratios})


def _describe_predictor(predictor: LinearPredictor) -> JsonObject:
    """Return the intercept and the coefficients of `predictor`, and its other terms if any."""
    other_terms = {
        "level_terms": predictor.level_terms,
        "missing_level_terms": predictor.missing_level_terms,
        "batch_terms": predictor.batch_terms,
        "drift_terms": {
            name: {"limits": list(term.limits), "coefficients": list(term.coefficients)}
            for name, term in predictor.drift_terms.items()
        },
    }
    terms = {"intercept": predictor.intercept, "coefficients": predictor.coefficients}
    return terms | _drop_empty_values(other_terms)


def _drop_empty_values(document: JsonObject) -> JsonObject:
    return {key: value for key, value in document.items() if value}


def _to_finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
