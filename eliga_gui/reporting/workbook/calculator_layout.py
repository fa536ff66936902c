"""Where the calculator sheet takes each value, and gives each result. Rows are 1-based."""

from dataclasses import dataclass

lazy from xlsxwriter.utility import xl_col_to_name

from eliga_gui.data.dataset import Dataset
lazy from eliga_gui.models.formula import ModelFormula

CALCULATOR_SHEET, STEPS_SHEET, PARAMETERS_SHEET = "Calculator", "Calculation", "Parameters"
# The columns before the samples hold an id, a display name and a hint.
N_LABEL_COLUMNS = 3
SAMPLE_NAME_ROW, FIRST_PROBABILITY_ROW = 5, 6
# A model with many inputs gets fewer sample columns, to keep the cells near the budget.
MAX_SAMPLES, CELL_BUDGET = 48, 100_000


@dataclass(frozen=True)
class CalculatorLayout:
    """The rows of the calculator sheet, which has a column per sample."""

    # The predicted class; the next row is for a message.
    prediction_row: int
    # By batch variable name, and by feature index in row order. Reference features come last.
    batch_rows: dict[str, int]
    feature_rows: dict[int, int]
    n_references: int
    # The letters of the sample columns.
    sample_columns: tuple[str, ...]

    @classmethod
    def from_formula(cls, formula: ModelFormula, dataset: Dataset) -> CalculatorLayout:
        prediction_row = FIRST_PROBABILITY_ROW + dataset.target.n_classes
        first_row = prediction_row + 4
        batches = next(iter(formula.log_odds.values())).batch_terms
        inputs = dict.fromkeys(entry.feature for entry in formula.inputs)
        references = dict.fromkeys(
            formula.normalizer.features.tolist() if formula.normalizer else ()
        )
        # The references are one range, which starts with those that are also inputs.
        features = [
            *sorted(inputs, key=references.__contains__),
            *(feature for feature in references if feature not in inputs),
        ]
        n_cells = len(features) + sum(2 + len(entry.levels) for entry in formula.inputs)
        n_samples = max(min(CELL_BUDGET // n_cells, MAX_SAMPLES), 1)
        return cls(
            prediction_row,
            {name: row for row, name in enumerate(batches, first_row)},
            {feature: row for row, feature in enumerate(features, first_row + len(batches))},
            len(references),
            tuple(xl_col_to_name(N_LABEL_COLUMNS + index) for index in range(n_samples)),
        )

    @property
    def reference_features(self) -> list[int]:
        return list(self.feature_rows)[len(self.feature_rows) - self.n_references :]

    def format_range(self, column: str, n_rows: int) -> str:
        """Return the address of the last `n_rows` feature rows of the sample in `column`."""
        last_row = next(reversed(self.feature_rows.values()))
        return f"{CALCULATOR_SHEET}!{column}{last_row - n_rows + 1}:{column}{last_row}"
