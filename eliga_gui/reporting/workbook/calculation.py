"""A model's formula as spreadsheet formulas, in the steps of docs/diagnostic-model.md.

The calculation sheet has a row per step and a column per sample. The parameters sheet has each
step's constants in the same row. Names from the data are referred to by cell, never quoted.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

lazy from xlsxwriter.utility import xl_col_to_name

from eliga_gui.data.corrections.normalization import MEDIAN_METHODS, SampleNormalizer
from eliga_gui.reporting.csv_encoding import CsvCell
from eliga_gui.reporting.reduced_data import ABOVE_TEXT, BELOW_TEXT
from eliga_gui.reporting.workbook.calculator_layout import (
    CALCULATOR_SHEET,
    N_LABEL_COLUMNS,
    PARAMETERS_SHEET,
    CalculatorLayout,
)
from eliga_gui.reporting.workbook.sheets import Formula, SheetCell, StyledText
lazy from eliga_gui.models.fitted import FittedModel
lazy from eliga_gui.models.formula import ModelFormula
lazy from eliga_gui.models.model_inputs import ModelInput

# In a step's formula, this stands for the sample's column.
COLUMN = "§"
STATUS_ROW = 2
# The values of the status row, other than "" for a column without values.
IS_VALID, HAS_TEXT, LACKS_REFERENCES, NEEDS_DONOR = 1, 2, 3, 4
# That of a class without training rows is 0, and it is a divisor.
_MIN_THRESHOLD = 1e-300
# The texts that a numeric cell may hold, in upper case, and what stands for each in a step.
_TEXT_CODES = {"": "", "NA": "", BELOW_TEXT: "<", ABOVE_TEXT: ">"}
_PARAMETER_TITLES = (
    *("level or class", "lower limit", "upper limit", "detection limit", "if missing"),
    *("if below detection", "if above range", "shift", "threshold", "reference"),
)


@dataclass
class _Step:
    """A row of the calculation sheet and of the parameters sheet."""

    title: str
    formula: str
    parameters: dict[str, CsvCell] = field(default_factory=dict)
    # For a term, its coefficient in each linear function.
    coefficients: Sequence[float] = ()
    is_array: bool = False


class Calculation:
    """The steps from the calculator's cells to the probabilities and the predicted class."""

    def __init__(self, model: FittedModel, formula: ModelFormula, layout: CalculatorLayout) -> None:
        self._model, self._formula, self._layout = model, formula, layout
        self._names = names = model.dataset.target.class_names
        self._predictors = [*formula.log_odds.values(), *formula.votes.values()]
        self._function_titles = [f"log-odds of {names[label]}" for label in formula.log_odds]
        self._function_titles += [f"vote for {names[a]} over {names[b]}" for a, b in formula.votes]
        self._steps = [_Step("Status (1 is valid)", "")]
        # By the calculator's row of a nominal input or a batch, the range of its level names.
        self.level_ranges: dict[int, str] = {}
        numeric_inputs = [entry for entry in formula.inputs if not entry.levels]
        factor = self._add_log_factor(formula.normalizer) if formula.normalizer else ""
        first_row = self._next_row
        cells = [self._add_measured_value(entry, factor) for entry in numeric_inputs]
        prepared = [
            self._add_prepared_value(*pair) for pair in zip(numeric_inputs, cells, strict=True)
        ]
        self._set_status(first_row, len(numeric_inputs))
        functions = self._add_functions(dict(zip(numeric_inputs, prepared, strict=True)))
        self.probability_cells = self._add_probabilities(functions)
        self.prediction_cell = self._add_prediction(functions)

    @property
    def _next_row(self) -> int:
        return STATUS_ROW + len(self._steps)

    def _add_step(self, step: _Step, needs_valid_sample: bool = True) -> str:
        """Append `step`, which is empty for a column without values, and return its cell."""
        status = f"{COLUMN}{STATUS_ROW}={IS_VALID}"
        if not needs_valid_sample:
            status = f"COUNTA({self._get_entered_range()})>0"
        step.formula = f'IF({status},{step.formula},"")' if step.formula else ""
        self._steps.append(step)
        return f"{COLUMN}{self._next_row - 1}"

    def _get_parameter(self, title: str, row: int | None = None, n_rows: int = 1) -> str:
        """Return the address of the parameter `title` in `row`, by default of the next step."""
        titles = (*_PARAMETER_TITLES, *self._function_titles)
        column, row = xl_col_to_name(1 + titles.index(title)), row or self._next_row
        end = f":${column}${row + n_rows - 1}" if n_rows > 1 else ""
        return f"{PARAMETERS_SHEET}!${column}${row}{end}"

    def _get_entered_range(self) -> str:
        return self._layout.format_range(COLUMN, len(self._layout.feature_rows))

    def _get_entered_cell(self, entry: ModelInput) -> str:
        return f"{CALCULATOR_SHEET}!{COLUMN}{self._layout.feature_rows[entry.feature]}"

    def _add_log_factor(self, normalizer: SampleNormalizer) -> str:
        """Add `SampleNormalizer.compute_log_factors`, which is "" where that is NaN."""
        values = self._layout.format_range(COLUMN, self._layout.n_references)
        self._constant_row = self._next_row
        reference, parameters = self._get_parameter("reference"), dict[str, CsvCell]()
        if normalizer.method in MEDIAN_METHODS:
            profile = dict(zip(normalizer.features.tolist(), normalizer.reference, strict=True))
            reference = self._get_parameter("reference", n_rows=len(profile))
            for feature in self._layout.reference_features:
                title = f"Profile of {self._model.dataset.feature_names[feature]}"
                self._add_step(_Step(title, "", {"reference": float(profile[feature])}))
            differences = f'IF({values}>0,LN({values})-{reference},"")'
            if normalizer.is_additive:
                differences = f"{values}-{reference}"
            text = f'MEDIAN(IF(ISNUMBER({values}),{differences},""))'
        else:
            parameters["reference"] = float(normalizer.reference[0])
            text = f"LN(SUM({values})/{reference})"
            if normalizer.method == "clr":
                floored = f"IF({values}>{reference},{values},{reference})"
                text = f"AVERAGE(LN(IF(ISNUMBER({values}),{floored},{reference})))"
        step = _Step("Log of the sample's factor", f'IFERROR({text},"")', parameters, is_array=True)
        return self._add_step(step, needs_valid_sample=False)

    def _add_measured_value(self, entry: ModelInput, log_factor: str) -> str:
        """Add the value after normalization: a number, "<", ">", "" if missing or "?" if text."""
        cell, normalizer = self._get_entered_cell(entry), self._formula.normalizer
        value, parameters = cell, dict[str, CsvCell]()
        if normalizer and entry.is_normalized:
            value = (
                f"{cell}-{log_factor}" if normalizer.is_additive else f"{cell}/EXP({log_factor})"
            )
            if normalizer.method == "clr":
                pseudocount = self._get_parameter("reference", self._constant_row)
                value = f"LN(MAX({cell},{pseudocount}))-{log_factor}"
        if math.isfinite(entry.detection_limit):
            parameters["detection limit"] = entry.detection_limit
            value = f'IF({value}<{self._get_parameter("detection limit")},"",{value})'
        if entry.is_normalized:
            value = f'IF(ISNUMBER({log_factor}),{value},"")'
        text = _format_text_code(cell)
        step = _Step(f"{entry.name}, measured", f"IF(ISNUMBER({cell}),{value},{text})", parameters)
        return self._add_step(step, needs_valid_sample=False)

    def _add_prepared_value(self, entry: ModelInput, cell: str) -> str:
        """Add the value in `cell` after limits and imputation; "!" if that needs a random draw."""
        parameters: dict[str, CsvCell] = {}

        def declare(title: str, value: float | None) -> str:
            parameters[title] = value
            return '"!"' if value is None else self._get_parameter(title)

        clipped = cell
        if math.isfinite(entry.limits[0]):
            clipped = f"MAX({clipped},{declare('lower limit', entry.limits[0])})"
        if math.isfinite(entry.limits[1]):
            clipped = f"MIN({clipped},{declare('upper limit', entry.limits[1])})"
        text = (
            f'IF(ISNUMBER({cell}),{clipped},IF({cell}="<",'
            f'{declare("if below detection", entry.below_detection_value)},IF({cell}=">",'
            f"{declare('if above range', entry.above_range_value)},"
            f"{declare('if missing', entry.fill_value)})))"
        )
        step = _Step(f"{entry.name}, limited and filled", text, parameters)
        return self._add_step(step, needs_valid_sample=False)

    def _set_status(self, first_row: int, n_numeric: int) -> None:
        """Set the status from the `n_numeric` measured values at `first_row` and prepared ones."""
        status = str(IS_VALID)
        if n_numeric:
            cells = f"{COLUMN}{first_row}:{COLUMN}{first_row + 2 * n_numeric - 1}"
            status = f'IF(SUM(IF({cells}="!",1,0))>0,{NEEDS_DONOR},{status})'
            status = f'IF(SUM(IF({cells}="?",1,0))>0,{HAS_TEXT},{status})'
        if normalizer := self._formula.normalizer:
            # Empty cells can be missing values, but not so many that features were left out.
            n_references = self._layout.n_references
            min_count = min(normalizer.min_features, math.ceil(n_references / 2))
            values = self._layout.format_range(COLUMN, n_references)
            text_count = f'SUM(IF(ISNUMBER({values}),0,IF({_format_text_code(values)}="?",1,0)))'
            status = f"IF({text_count}>0,{HAS_TEXT},{status})"
            status = f"IF(COUNTA({values})<{min_count},{LACKS_REFERENCES},{status})"
        self._steps[0].formula = f'IF(COUNTA({self._get_entered_range()})>0,{status},"")'
        self._steps[0].is_array = True

    def _add_level_terms(self, name: str, row: int, terms: list[dict[str, float]]) -> str:
        """Add an indicator for each level of `terms`, one per function; return their range."""
        first_row, entered = self._next_row, f"TRIM({CALCULATOR_SHEET}!{COLUMN}{row})"
        is_case_needed = len({level.lower() for level in terms[0]}) < len(terms[0])
        for level in terms[0]:
            pair = (entered, f"TRIM({self._get_parameter('level or class')})")
            arguments = ",".join(text if is_case_needed else f"UPPER({text})" for text in pair)
            step = _Step(f"{name} is {level}", f"IF(EXACT({arguments}),1,0)")
            step.parameters, step.coefficients = (
                {"level or class": level},
                [t[level] for t in terms],
            )
            self._add_step(step)
        self.level_ranges[row] = self._get_parameter("level or class", first_row, len(terms[0]))
        return f"{COLUMN}{first_row}:{COLUMN}{self._next_row - 1}"

    def _add_functions(self, prepared_cells: dict[ModelInput, str]) -> list[str]:
        """Add the terms, then each linear function of them, and return the functions' cells."""
        first_row, predictors = self._next_row, self._predictors
        self._add_step(_Step("Intercept", "1", {}, [p.intercept for p in predictors]))
        for entry in self._formula.inputs:
            if entry.levels:
                row, terms = (
                    self._layout.feature_rows[entry.feature],
                    [p.level_terms[entry.name] for p in predictors],
                )
                indicators = self._add_level_terms(entry.name, row, terms)
                step = _Step(f"{entry.name} is missing or new", f"1-SUM({indicators})")
                step.coefficients = [p.missing_level_terms[entry.name] for p in predictors]
            else:
                step = _Step(f"{entry.name}, term", prepared_cells[entry])
                step.coefficients = [p.coefficients.get(entry.name, 0) for p in predictors]
                if entry.transform == "log":
                    step.formula = f"LN({step.formula}+{self._get_parameter('shift')})"
                    step.parameters["shift"] = entry.log_shift
                elif entry.transform == "asinh":
                    step.formula = f"ASINH({step.formula})"
            self._add_step(step)
        for name, row in self._layout.batch_rows.items():
            self._add_level_terms(name, row, [p.batch_terms[name] for p in predictors])
        n_terms, cells = (
            self._next_row - first_row,
            f"{COLUMN}{first_row}:{COLUMN}{self._next_row - 1}",
        )
        return [
            self._add_step(
                _Step(
                    title, f"SUMPRODUCT({cells},{self._get_parameter(title, first_row, n_terms)})"
                )
            )
            for title in self._function_titles
        ]

    def _add_class_steps(self, title: str, formulas: Sequence[str]) -> tuple[list[str], str]:
        """Add a step per class, and return their cells and their range."""
        cells = [
            self._add_step(_Step(f"{title} {name}", text, {"level or class": name}))
            for name, text in zip(self._names, formulas, strict=True)
        ]
        return cells, f"{cells[0]}:{cells[-1]}"

    def _add_probabilities(self, functions: list[str]) -> list[str]:
        """Add the softmax of the log-odds, which come first in `functions`."""
        log_odds = dict(zip(self._formula.log_odds, functions, strict=False))
        maximum = f"MAX(0,{functions[0]}:{functions[len(log_odds) - 1]})"
        labels = range(len(self._names))
        weights, total = self._add_class_steps(
            "Relative odds of", [f"EXP({log_odds.get(label, 0)}-{maximum})" for label in labels]
        )
        self._class_names = self._get_parameter("level or class", n_rows=len(labels))
        return self._add_class_steps("Probability of", [f"{w}/SUM({total})" for w in weights])[0]

    def _add_prediction(self, functions: list[str]) -> str:
        """Add the class that the classifier, and then any cut-off, predicts."""
        model, probabilities = self._model, self.probability_cells
        votes = dict(
            zip(self._formula.votes, functions[len(self._formula.log_odds) :], strict=True)
        )
        first_row, formulas = self._next_row, []
        for label, probability in enumerate(probabilities):
            wins = [
                f"IF({cell}>0,{int(pair[0] == label)},{int(pair[1] == label)})"
                for pair, cell in votes.items()
                if label in pair
            ]
            ratio = f"{probability}/{self._get_parameter('threshold', first_row + label)}"
            formulas.append("+".join(wins) or ("0" if votes else ratio))
        _, support = self._add_class_steps("Support for", formulas)
        for step, threshold in zip(
            self._steps[-len(formulas) :], model.class_thresholds, strict=True
        ):
            step.parameters["threshold"] = None if votes else max(float(threshold), _MIN_THRESHOLD)
        number = self._add_step(
            _Step("Classifier's class number", f"MATCH(MAX({support}),{support},0)")
        )
        if (cutoff := model.cutoff) is not None:
            _, others = self._add_class_steps(
                "Below the cut-off,",
                ["-1" if i == cutoff.label else p for i, p in enumerate(probabilities)],
            )
            positive = cutoff.label + 1
            fallback = f"IF({number}={positive},MATCH(MAX({others}),{others},0),{number})"
            is_positive = f"{probabilities[cutoff.label]}>={self._get_parameter('threshold')}"
            text = f"IF({is_positive},{positive},{fallback})"
            number = self._add_step(
                _Step("Class number at the cut-off", text, {"threshold": cutoff.probability})
            )
        return self._add_step(_Step("Predicted class", f"INDEX({self._class_names},{number})"))

    def iter_step_rows(self) -> Iterator[list[SheetCell]]:
        """Yield the rows of the calculation sheet."""
        yield [StyledText("Step; the samples are in the calculator's columns", "header")]
        for step in self._steps:
            columns = self._layout.sample_columns if step.formula else ()
            formulas = [Formula(step.formula.replace(COLUMN, c), step.is_array) for c in columns]
            yield [step.title, *[None] * (N_LABEL_COLUMNS - 1), *formulas]

    def iter_parameter_rows(self) -> Iterator[list[SheetCell]]:
        """Yield the rows of the parameters sheet."""
        titles = ("step", *_PARAMETER_TITLES, *self._function_titles)
        yield [StyledText(title, "header") for title in titles]
        for step in self._steps:
            yield [step.title, *map(step.parameters.get, _PARAMETER_TITLES), *step.coefficients]


def _format_text_code(cells: str) -> str:
    """Return the formula for the code of the text in `cells`, which is "?" for unknown text."""
    formula = '"?"'
    for text, code in _TEXT_CODES.items():
        formula = f'IF(UPPER(TRIM({cells}))="{text}","{code}",{formula})'
    return formula
