"""A linear model as a formula of its inputs, with odds ratios."""

import math
from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Floats
from eliga_gui.data.corrections.batch_offsets import DRIFT_DEGREE
from eliga_gui.data.corrections.normalization import SampleNormalizer
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.preprocessing import FittedPreprocessor
from eliga_gui.models.fitted_estimator import FittedEstimator, LinearFunctions
from eliga_gui.models.model_inputs import ModelInput
lazy from eliga_gui.models.svm.linear import FittedLinearSvm

# The exponential of more than this overflows.
_MAX_EXPONENT = 709.0


@dataclass(frozen=True)
class DriftTerm:
    """A polynomial in the run order, clipped to `limits` and mapped from them onto [-1, 1]."""

    limits: tuple[float, float]
    # In ascending powers, from the constant on.
    coefficients: tuple[float, ...]


@dataclass(frozen=True)
class LinearPredictor:
    """The sum of `intercept` and the terms of a sample, by the name of an input or a batch."""

    intercept: float
    # Each multiplies a numeric input after its steps; see ModelInput.
    coefficients: dict[str, float]
    # The term of each level of a nominal input, which is 0 for its first trained level, and the
    # term if it is missing.
    level_terms: dict[str, dict[str, float]]
    missing_level_terms: dict[str, float]
    # A sample of another or an unknown batch or position gets no term.
    batch_terms: dict[str, dict[str, float]]
    drift_terms: dict[str, DriftTerm]


@dataclass(frozen=True)
class OddsRatio:
    """The factor on the odds of the class `label` against the reference, all else being equal."""

    label: int
    input: ModelInput
    # For a nominal input, the level that is compared with its first trained one; else None.
    level: str | None
    coefficient: float
    # For that level, or for an increase of 1 in the transformed value.
    per_unit: float
    # None for a level. `per_doubling` is for logarithms, and doubles the value plus `log_shift`.
    per_standard_deviation: float | None
    per_doubling: float | None


@dataclass(frozen=True)
class ModelFormula:
    """Probabilities are the softmax of `log_odds` and of 0, which is that of `reference_class`."""

    inputs: tuple[ModelInput, ...]
    reference_class: int
    # By label, for each other class. With two classes, its probability is the logistic function.
    log_odds: dict[int, LinearPredictor]
    # Gives each sample's factor, if any input `is_normalized`.
    normalizer: SampleNormalizer | None
    # For an SVM of three or more classes, which predicts by votes: a function per pair of labels,
    # whose positive values vote for the first.
    votes: dict[tuple[int, int], LinearPredictor]

    def compute_odds_ratios(self) -> list[OddsRatio]:
        """Return the odds ratios by class, and within that in the order of `inputs`."""
        ratios = []
        for label, predictor in self.log_odds.items():
            for entry in self.inputs:
                for level in entry.trained_levels[1:]:
                    term = predictor.level_terms[entry.name][level]
                    ratios.append(OddsRatio(label, entry, level, term, _to_ratio(term), None, None))
                if (slope := predictor.coefficients.get(entry.name)) is not None:
                    per_deviation = _to_ratio(slope * entry.standard_deviation)
                    per_doubling = (
                        _to_ratio(slope * math.log(2)) if entry.transform == "log" else None
                    )
                    ratios.append(
                        OddsRatio(
                            label, entry, None, slope, _to_ratio(slope), per_deviation, per_doubling
                        )
                    )
        return ratios


class FormulaBuilder:
    """Restates linear functions of the columns of `preprocessor` as functions of its `inputs`."""

    def __init__(
        self, preprocessor: FittedPreprocessor, dataset: Dataset, inputs: tuple[ModelInput, ...]
    ) -> None:
        self._preprocessor, self._dataset, self._inputs = preprocessor, dataset, inputs

    def make_formula(
        self, logits: LinearFunctions, reference_class: int, estimator: FittedEstimator
    ) -> ModelFormula:
        """Return the formula of the calibrated `logits` of `estimator`, one for each class."""
        coefficients, intercepts = (values - values[reference_class] for values in logits)
        votes = {}
        if estimator.n_classes > 2 and isinstance(estimator, FittedLinearSvm):
            votes = {
                (first, second): self._make_predictor(
                    estimator.coefficients[index], estimator.intercepts[index]
                )
                for index, (first, second) in enumerate(estimator.class_pairs.tolist())
            }
        is_normalized = any(entry.is_normalized for entry in self._inputs)
        return ModelFormula(
            inputs=self._inputs,
            reference_class=reference_class,
            log_odds={
                label: self._make_predictor(coefficients[label], intercepts[label])
                for label in range(len(intercepts))
                if label != reference_class
            },
            normalizer=self._preprocessor.corrections.normalizer if is_normalized else None,
            votes=votes,
        )

    def _make_predictor(self, column_coefficients: Floats, intercept: float) -> LinearPredictor:
        """Return the function `column_coefficients @ columns + intercept`, with scaling undone."""
        coefficients: dict[str, float] = {}
        level_terms, missing_level_terms, batch_parts = {}, {}, []
        for block in self._preprocessor.blocks:
            pipeline, entries = block.pipeline, [self._inputs[i] for i in block.feature_indices]
            slopes = column_coefficients[block.column_indices] / pipeline.scale
            slopes[pipeline.is_constant] = 0
            intercept -= float(slopes @ pipeline.center)
            if pipeline.batch_offsets is not None:
                batch_parts.append(-slopes @ pipeline.batch_offsets)
            if block.levels is None:
                coefficients |= {e.name: float(s) for e, s in zip(entries, slopes, strict=True)}
                continue
            (entry,), terms = entries, np.zeros(max(len(entries[0].levels), 1))
            terms[block.levels.astype(np.int64)] = slopes
            baseline = (
                terms[entry.levels.index(entry.trained_levels[0])] if entry.trained_levels else 0
            )
            assert pipeline.imputer is not None
            intercept += baseline
            level_terms[entry.name] = dict(
                zip(entry.levels, (terms - baseline).tolist(), strict=False)
            )
            missing_level_terms[entry.name] = float(
                slopes @ pipeline.imputer.fill_values - baseline
            )
        return LinearPredictor(
            float(intercept),
            {e.name: coefficients[e.name] for e in self._inputs if e.name in coefficients},
            level_terms,
            missing_level_terms,
            *self._split_batch_terms(np.sum(batch_parts, axis=0)),
        )

    def _split_batch_terms(
        self, coefficients: Floats
    ) -> tuple[dict[str, dict[str, float]], dict[str, DriftTerm]]:
        """Return the batch and drift terms whose encoded terms have `coefficients`."""
        batch_terms: dict[str, dict[str, float]] = {}
        drift_terms: dict[str, DriftTerm] = {}
        if (encoder := self._preprocessor.corrections.batch_encoder) is None:
            return batch_terms, drift_terms
        widths = [n_levels or DRIFT_DEGREE for n_levels in encoder.level_counts]
        parts = np.split(coefficients, np.cumsum(widths)[:-1])
        for variable, part, (low, high) in zip(
            self._dataset.batches, parts, encoder.value_ranges.T.tolist(), strict=True
        ):
            if variable.levels:
                batch_terms[variable.name] = dict(zip(variable.levels, part.tolist(), strict=True))
            elif not math.isnan(low):
                powers = np.polynomial.legendre.leg2poly(np.append(0, part)).tolist()
                drift_terms[variable.name] = DriftTerm(
                    (low, high if high > low else low + 1), tuple(powers)
                )
        return batch_terms, drift_terms


def _to_ratio(log_ratio: float) -> float:
    return math.exp(log_ratio) if log_ratio < _MAX_EXPONENT else math.inf
