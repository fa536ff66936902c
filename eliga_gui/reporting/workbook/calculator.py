"""The calculator sheet, which gives the final model's probabilities for entered values."""

from collections.abc import Iterator

from eliga_gui.reporting.messages import describe_verdict
from eliga_gui.reporting.model_tables import describe_model, explain_missing_formula
from eliga_gui.reporting.names import get_display_name
from eliga_gui.reporting.workbook import calculation
from eliga_gui.reporting.workbook.calculation import COLUMN, STATUS_ROW, Calculation
from eliga_gui.reporting.workbook.calculator_layout import (
    CALCULATOR_SHEET,
    N_LABEL_COLUMNS,
    PARAMETERS_SHEET,
    SAMPLE_NAME_ROW,
    STEPS_SHEET,
    CalculatorLayout,
)
from eliga_gui.reporting.workbook.sheets import Formula, SheetCell, StyledText, WorkbookWriter
from eliga_gui.study.summary import ConfigurationSummary
lazy from eliga_gui.models.formula import ModelFormula

_INSTRUCTIONS = (
    "Enter each sample in a yellow column, in the units of the study's data; the scale is not "
    "checked. Leave a missing value empty. Write <LOD or >ULOQ for a censored one, or, if the "
    "limit is known, 0.25 for <0.5 and 30 for >30."
)
_STATUS_MESSAGES = {
    calculation.HAS_TEXT: "A value is not a number",
    calculation.LACKS_REFERENCES: "Enter more reference features",
    calculation.NEEDS_DONOR: "A value is missing or too low; use ELIGA",
}
_LABEL_WIDTHS, _SAMPLE_WIDTH, _STEP_TITLE_WIDTH = (24, 30, 26), 16, 40


class Calculator:
    """The calculator of the final model of `summary`, and the two sheets behind it."""

    def __init__(self, summary: ConfigurationSummary) -> None:
        self._summary, self._dataset = summary, summary.model.dataset
        self._calculation: Calculation | None = None

    def add_input_sheet(self, writer: WorkbookWriter) -> None:
        """Add the sheet that the user fills in, or one that says why there is no formula."""
        model = self._summary.model
        if (formula := model.fitted.get_formula()) is None:
            explanation = StyledText(explain_missing_formula(model), "wrapped")
            writer.add_sheet(CALCULATOR_SHEET, [[explanation]], [sum(_LABEL_WIDTHS)])
            return
        layout = CalculatorLayout.from_formula(formula, self._dataset)
        self._calculation = steps = Calculation(model.fitted, formula, layout)
        n_samples = len(layout.sample_columns)
        rows = [*self._iter_result_rows(layout, steps), [], *self._iter_input_rows(layout, formula)]
        sheet = writer.add_sheet(
            CALCULATOR_SHEET, rows, [*_LABEL_WIDTHS, *[_SAMPLE_WIDTH] * n_samples]
        )
        sheet.freeze_panes(SAMPLE_NAME_ROW, 1)
        for row, source in steps.level_ranges.items():
            rule = {"validate": "list", "source": f"={source}", "error_type": "warning"}
            rule["error_message"] = "The model has not seen this value, and counts it as missing."
            sheet.data_validation(
                row - 1, N_LABEL_COLUMNS, row - 1, N_LABEL_COLUMNS + n_samples - 1, rule
            )

    def add_calculation_sheets(self, writer: WorkbookWriter) -> None:
        """Add the steps and the parameters that the sheet of `add_input_sheet` refers to."""
        if (steps := self._calculation) is not None:
            writer.add_sheet(STEPS_SHEET, steps.iter_step_rows(), [_STEP_TITLE_WIDTH, 1, 1])
            writer.add_sheet(PARAMETERS_SHEET, steps.iter_parameter_rows(), [_STEP_TITLE_WIDTH])

    def _iter_result_rows(
        self, layout: CalculatorLayout, steps: Calculation
    ) -> Iterator[list[SheetCell]]:
        """Yield the rows from the title to the message."""

        def make_row(title: str, text: str, style: str) -> list[SheetCell]:
            formulas = [
                Formula(text.replace(COLUMN, c), style=style) for c in layout.sample_columns
            ]
            return [title, None, None, *formulas]

        yield [StyledText("Calculator", "title")]
        yield [_INSTRUCTIONS]
        yield [" ".join(describe_model(self._summary.model))]
        yield [f"The search's verdict was {describe_verdict(self._summary)}"]
        yield ["Sample", None, None, *[StyledText("", "text_input")] * len(layout.sample_columns)]
        for name, cell in zip(
            self._dataset.target.class_names, steps.probability_cells, strict=True
        ):
            yield make_row(f"Probability of {name}", f"{STEPS_SHEET}!{cell}", "result")
        yield make_row("Predicted class", f"{STEPS_SHEET}!{steps.prediction_cell}", "result")
        message = '""'
        for status, text in _STATUS_MESSAGES.items():
            message = f'IF({STEPS_SHEET}!{COLUMN}{STATUS_ROW}={status},"{text}",{message})'
        yield make_row("Message", message, "message")

    def _iter_input_rows(
        self, layout: CalculatorLayout, formula: ModelFormula
    ) -> Iterator[list[SheetCell]]:
        """Yield the header of the inputs, then a row for each batch variable and feature."""
        dataset, n_samples = self._dataset, len(layout.sample_columns)
        numbers, texts = ([StyledText("", style)] * n_samples for style in ("input", "text_input"))
        inputs = {entry.feature: entry for entry in formula.inputs}
        yield [StyledText(title, "header") for title in ("Input", "Name", "Role")]
        for name in layout.batch_rows:
            yield [name, None, "batch; empty if it is new", *texts]
        for feature in layout.feature_rows:
            role, entry = "reference for normalisation", inputs.get(feature)
            if entry is not None:
                role = "covariate" if entry.is_covariate else "in the list"
            labels = [dataset.feature_names[feature], get_display_name(dataset, feature), role]
            yield [*labels, *(texts if entry and entry.levels else numbers)]
