"""The final model in words, as a formula, and as tables of its terms and inputs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from eliga_gui.core.formatting import format_count
from eliga_gui.reporting.artefacts import describe_normalization
from eliga_gui.reporting.display_tables import DisplayColumn, DisplayTable
from eliga_gui.reporting.number_formats import format_ratio, format_significant
from eliga_gui.reporting.performance_tables import describe_cutoff_rule, format_prevalence
from eliga_gui.study.model_spec import ModelSpec
from eliga_gui.study.positive_class import assign_class_roles
lazy from eliga_gui.models.formula import LinearPredictor, ModelFormula
lazy from eliga_gui.models.model_inputs import ModelInput

# The placeholders are option names.
CLASSIFIER_TEMPLATES = {
    "linear-svm": "a linear support vector machine (C = {svm_c:g})",
    "rbf-svm": "a support vector machine with a radial basis kernel (C = {svm_c:g}, gamma = "
    "{rbf_gamma:g} over the number of inputs times their variance)",
    "knn": "a k-nearest-neighbours classifier (k = {neighbours})",
    "lda": "linear discriminant analysis with shrinkage",
    "logistic": "logistic regression",
    "naive-bayes": "naive Bayes",
    "random-forest": "a random forest",
}
COEFFICIENT_DIGITS = 5
# A longer formula is left to the table of terms.
MAX_FORMULA_TERMS = 12


@dataclass(frozen=True)
class ModelTerm:
    """One summand of the log-odds of the class `class_name` against the reference class."""

    class_name: str
    # What `coefficient` multiplies; a condition in square brackets is 1 if it holds, else 0.
    expression: str
    coefficient: float
    # Per unit of `expression`, per standard deviation of it, and per doubling of the value.
    odds_ratio: float | None = None
    odds_ratio_per_deviation: float | None = None
    odds_ratio_per_doubling: float | None = None


INTERCEPT = "Intercept"


def describe_classifier(model: ModelSpec) -> str:
    """Return a noun phrase for the classifier of `model`."""
    return CLASSIFIER_TEMPLATES[model.options.classifier].format_map(dict(model.options))


def describe_model(model: ModelSpec) -> list[str]:
    """Return sentences on the kind of `model`, its probabilities and its cut-off. This fits it."""
    fitted, options, names = model.fitted, model.options, model.dataset.target.class_names
    positive = assign_class_roles(model.dataset, options.positive_class).positive
    sentences = [
        f"The model is {describe_classifier(model)}, fitted to "
        f"{format_count(len(model.training_rows), 'sample')}.",
        f"Its probabilities assume their share of {names[positive]}, "
        f"{format_prevalence(fitted.class_priors[positive])}.",
    ]
    if len(names) == 2 or fitted.cutoff:
        sentences.append(
            f"A sample is called {names[positive]} from a probability of "
            f"{fitted.get_threshold(positive):.3g} on, which is {describe_cutoff_rule(options)}."
        )
    if (formula := fitted.get_formula()) is None:
        sentences.append(explain_missing_formula(model))
    elif formula.normalizer is not None:
        sentences.append("The formula takes values after sample normalisation, not raw ones.")
    return sentences


def explain_missing_formula(model: ModelSpec) -> str:
    """Return why `model` has no formula, and how to use it or get one."""
    reason = "it is not linear"
    if model.options.transform == "ranks":
        reason = "it replaces each value by its rank among the training samples"
    return (
        f"The model has no formula, because {reason}. Apply to New Samples (eliga apply) gives its "
        "probabilities. For a formula, search again with the classifier lda and the transform log "
        "or none."
    )


def list_model_terms(model: ModelSpec) -> list[ModelTerm]:
    """Return the terms of each class's log-odds, the intercept first; none without a formula."""
    if (formula := model.fitted.get_formula()) is None:
        return []
    return [term for label in formula.log_odds for term in _iter_terms(model, formula, label)]


def _iter_terms(model: ModelSpec, formula: ModelFormula, label: int) -> Iterator[ModelTerm]:
    """Yield the terms of the log-odds of the class `label`."""
    dataset, predictor = model.dataset, formula.log_odds[label]
    class_name = dataset.target.class_names[label]
    ratios = {(r.input.name, r.level): r for r in formula.compute_odds_ratios() if r.label == label}
    yield ModelTerm(class_name, INTERCEPT, predictor.intercept)
    for entry in formula.inputs:
        name = dataset.get_feature_label(entry.feature)
        if ratio := ratios.get((entry.name, None)):
            yield ModelTerm(
                class_name,
                _format_expression(entry, name),
                ratio.coefficient,
                ratio.per_unit,
                ratio.per_standard_deviation,
                ratio.per_doubling,
            )
        for level, term in predictor.level_terms.get(entry.name, {}).items():
            if term:
                ratio = ratios.get((entry.name, level))
                odds_ratio = ratio.per_unit if ratio else None
                yield ModelTerm(class_name, f"[{name} is {level}]", term, odds_ratio)
        if term := predictor.missing_level_terms.get(entry.name, 0):
            yield ModelTerm(class_name, f"[{name} is missing]", term)
    yield from _iter_batch_terms(class_name, predictor)


def _iter_batch_terms(class_name: str, predictor: LinearPredictor) -> Iterator[ModelTerm]:
    """Yield the terms of the batches. Those of the run order do not apply to new samples."""
    for name, terms in predictor.batch_terms.items():
        for level, term in terms.items():
            yield ModelTerm(class_name, f"[{name} is {level}]", term)


def _format_expression(entry: ModelInput, name: str) -> str:
    """Return the transform of the numeric `entry` applied to `name`."""
    if entry.transform == "none":
        return name
    if entry.log_shift:
        name += f" {_format_summand(entry.log_shift)}"
    return f"{'ln' if entry.transform == 'log' else entry.transform}({name})"


def _format_summand(value: float) -> str:
    return f"{'−' if value < 0 else '+'} {_format_coefficient(abs(value))}"


def _format_coefficient(value: float) -> str:
    return format_significant(value, COEFFICIENT_DIGITS)


def format_formula(model: ModelSpec, max_terms: int = MAX_FORMULA_TERMS) -> list[str]:
    """Return the equations of the log-odds and the probability; none without a formula."""
    if not (terms := list_model_terms(model)):
        return []
    names = model.dataset.target.class_names
    is_binary, lines = len(names) == 2, list[str]()
    if len(terms) > max_terms:
        lines.append(
            f"{'z' if is_binary else 'z(class)'} = the intercept + the sum of each coefficient × "
            "its term, as the table gives them"
        )
    else:
        for term in terms:
            if term.expression is INTERCEPT:
                variable = "z" if is_binary else f"z({term.class_name})"
                lines.append(f"{variable} = {_format_coefficient(term.coefficient)}")
            else:
                lines[-1] += f" {_format_summand(term.coefficient)} × {term.expression}"
    if is_binary:
        return [*lines, f"Probability of {terms[0].class_name} = 1 / (1 + exp(−z))"]
    return [
        *lines,
        f"z({names[model.fitted.reference_class]}) = 0",
        "Probability of a class = exp(z(class)) / the sum of exp(z) over all classes",
    ]


def make_terms_table(model: ModelSpec) -> DisplayTable[ModelTerm] | None:
    """Return the formula's coefficients and odds ratios, or None if there is no formula."""
    if not (terms := list_model_terms(model)):
        return None
    names = model.dataset.target.class_names
    columns: list[DisplayColumn[ModelTerm]] = [
        DisplayColumn("Term", "", lambda term: term.expression, is_numeric=False),
        DisplayColumn("Coefficient", "", lambda term: term.coefficient, _format_coefficient),
        DisplayColumn("Odds ratio\nper unit", "", lambda t: t.odds_ratio, format_ratio),
        DisplayColumn(
            "Odds ratio\nper SD", "", lambda t: t.odds_ratio_per_deviation, format_significant
        ),
    ]
    if any(term.odds_ratio_per_doubling is not None for term in terms):
        columns.append(
            DisplayColumn(
                "Odds ratio\nper doubling",
                "",
                lambda term: term.odds_ratio_per_doubling,
                format_significant,
            )
        )
    if len(names) > 2:
        columns.insert(0, DisplayColumn("Class", "", lambda t: t.class_name, is_numeric=False))
    caption = (
        f"The log-odds of {terms[0].class_name if len(names) == 2 else 'each class'} against "
        f"{names[model.fitted.reference_class]}. Odds ratios are per unit and per standard "
        "deviation (SD) of the term, with the others held equal. They have no intervals, because "
        "the usual ones are invalid after selection."
    )
    if any(term.expression.startswith("[") for term in terms):
        caption += " A condition in square brackets is 1 if it holds, else 0."
    if any(not variable.levels for variable in model.dataset.batches):
        caption += " A drift with the run order does not apply to new samples, and is left out."
    return DisplayTable(columns, terms, caption)


def make_inputs_table(model: ModelSpec) -> DisplayTable[ModelInput] | None:
    """Return how each numeric input is prepared, or None if all inputs are nominal."""
    if not (inputs := [entry for entry in model.fitted.describe_inputs() if not entry.levels]):
        return None

    def make_limit_column(title: str, side: int) -> DisplayColumn[ModelInput]:
        return DisplayColumn(
            title,
            "",
            lambda entry: entry.limits[side] if math.isfinite(entry.limits[side]) else None,
            _format_coefficient,
        )

    columns: list[DisplayColumn[ModelInput]] = [
        DisplayColumn(
            "Input", "", lambda e: model.dataset.get_feature_label(e.feature), is_numeric=False
        ),
        make_limit_column("Lower\nlimit", 0),
        make_limit_column("Upper\nlimit", 1),
        DisplayColumn("If\nmissing", "", lambda entry: entry.fill_value, _format_coefficient),
        DisplayColumn(
            "If below\ndetection", "", lambda e: e.below_detection_value, _format_coefficient
        ),
        DisplayColumn("If above\nrange", "", lambda e: e.above_range_value, _format_coefficient),
    ]
    caption = (
        "Before it enters the model, a value outside its limits is set to the nearer limit, and "
        "a missing or censored one is replaced."
    )
    normalizer = model.fitted.preprocessor.corrections.normalizer
    if normalizer and any(entry.is_normalized for entry in inputs):
        columns.insert(
            1, DisplayColumn("Normalised", "", lambda e: "yes" * e.is_normalized, is_numeric=False)
        )
        caption = (
            f"Each sample is first normalised by "
            f"{describe_normalization(normalizer.method, model.options)}, from "
            f"{format_count(len(normalizer.features), 'reference feature')}, which the workbook "
            f"and the model's JSON list. {caption}"
        )
    if any(entry.fill_value is None for entry in inputs):
        caption += " Where no replacement is given, a random training value is drawn."
    return DisplayTable(columns, inputs, caption)
