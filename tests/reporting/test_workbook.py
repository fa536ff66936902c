"""The workbook's calculator against `apply`, its text cells, and its protection as an input."""

import io
import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pandas as pd
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.project.project import Project
from eliga_gui.reporting.output_validation import validate_output_paths
from eliga_gui.reporting.prediction_report import apply_model
from eliga_gui.reporting.workbook import calculator_layout, sheets
from eliga_gui.reporting.workbook.encoding import encode_workbook
from eliga_gui.study.study_results import PICKED_SIZE_LABEL, StudyResults
from tests.project.examples import make_picked_size_study
from tests.reporting.simulated import (
    add_plates,
    analyze_dataset,
    dilute_table,
    load_table,
    make_table,
)
from tests.reporting.spreadsheet import FormulaEvaluator

SAMPLE_COLUMNS = "DEFGHIJKLMNO"
# Models compute in single precision.
TOLERANCE = 1e-5
MODEL_OPTIONS = {
    "plain": {"normalization": "none"},
    "log": {"normalization": "none", "transform": "log", "cutoff_rule": "sensitivity"},
    "asinh": {"normalization": "none", "transform": "asinh", "positive_class": "control"},
    "quotient": {"normalization": "quotient", "transform": "log"},
    "median-center": {"normalization": "median-center"},
    "total": {"normalization": "total"},
    "clr": {"normalization": "clr"},
    "batch": {"normalization": "none"},
    "three classes": {"normalization": "none"},
    "three classes by votes": {"classifier": "linear-svm", "cutoff_rule": "youden"},
}


def make_samples(name, seed):
    """Return a table for the model `name`, with a weak effect so that few probabilities are 0."""
    table, rng = make_table(seed=seed, effect=1.0), np.random.default_rng(seed + 10)
    if name.startswith("three"):
        table.loc[::3, "class"] = "third"
        table.loc[::3, "g0"] -= 1.5
    if name in ("log", "asinh", "quotient", "total", "clr"):
        table = dilute_table(table, rng.lognormal(0, 0.4, len(table)))
    if name == "batch":
        table = add_plates(table, np.arange(len(table)) // 2 % (3 + seed))
        table["age"] = rng.normal(50, 10, len(table)).round()
        table["site"] = rng.choice(["North", "=cmd", 'a "b"', None], len(table))
    return table


@cache
def make_case(name):
    """Return the workbook of the model `name` with samples entered, and `apply`'s output."""
    roles = {"batch": ("plate",), "covariates": ("age", "site")} if name == "batch" else {}
    with TemporaryDirectory() as temporary, pytest.MonkeyPatch.context() as patch:
        directory = Path(temporary)
        dataset = load_table(make_samples(name, 0), directory, **roles)
        results = analyze_dataset(dataset, **{"runs": 1} | MODEL_OPTIONS[name])
        first, second, third = (feature.name for feature in results.selected.features)
        samples = make_samples(name, 1).head(len(SAMPLE_COLUMNS) - 1).astype(object)
        samples.loc[0, first], samples.loc[1, second], samples.loc[2, third] = None, "<LOD", ">ULOQ"
        samples.loc[3, first] *= 50
        samples.loc[4, [second, "g28"]] = 0
        samples.loc[5, ["g27", "g29"]] = ["<LOD", None]
        if name == "batch":
            samples.loc[6:8, "site"] = ["north", "Elsewhere", None]
        samples.to_csv(directory / "new.csv", index=False)
        header, *rows = apply_model(results, directory / "new.csv", allow_shift=True).rows
        patch.setattr(calculator_layout, "MAX_SAMPLES", len(SAMPLE_COLUMNS))
        workbook = openpyxl.load_workbook(io.BytesIO(encode_workbook(results)))
    for label_cell in workbook["Calculator"]["A"]:
        if label_cell.value in samples:
            for column, value in zip(SAMPLE_COLUMNS, samples[label_cell.value], strict=False):
                cell = workbook["Calculator"][f"{column}{label_cell.row}"]
                cell.value = None if pd.isna(value) else value
                if isinstance(value, str):
                    cell.data_type = "s"
    return workbook, pd.DataFrame(rows, columns=header)


def find_row(workbook, title):
    return next(cell.row for cell in workbook["Calculator"]["A"] if cell.value == title)


def assert_matches_apply(name, get_value):
    workbook, expected = make_case(name)

    def read_row(title):
        *values, unused = (get_value(f"{c}{find_row(workbook, title)}") for c in SAMPLE_COLUMNS)
        assert not unused
        return values

    probabilities = expected.filter(like="probability_")
    assert probabilities.iloc[:, 0].between(0.02, 0.98).sum() > 3
    for column, values in probabilities.items():
        actual = read_row(column.replace("probability_", "Probability of "))
        assert actual == pytest.approx(values.tolist(), abs=TOLERANCE), name
    assert read_row("Predicted class") == expected.predicted.tolist(), name
    assert not any(read_row("Message"))


@pytest.mark.parametrize("name", MODEL_OPTIONS)
def test_formulas_give_the_probabilities_of_apply(name):
    evaluator = FormulaEvaluator(make_case(name)[0])
    assert_matches_apply(name, lambda address: evaluator.get_value("Calculator", address))


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_gives_the_probabilities_of_apply(tmp_path):
    for name in MODEL_OPTIONS:
        make_case(name)[0].save(tmp_path / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    subprocess.run(
        [*command, *(f"{name}.xlsx" for name in MODEL_OPTIONS)], cwd=tmp_path, check=True
    )
    for name in MODEL_OPTIONS:
        sheet = openpyxl.load_workbook(tmp_path / f"out/{name}.xlsx", data_only=True)["Calculator"]
        assert_matches_apply(name, lambda address, sheet=sheet: sheet[address].value)


@pytest.mark.parametrize(
    ("name", "value", "expected_message"),
    [("plain", "<1.5", "not a number"), ("quotient", 3.0, "reference features")],
)
def test_incomplete_samples_get_a_message_and_no_probability(name, value, expected_message):
    workbook, column = make_case(name)[0], SAMPLE_COLUMNS[-1]
    cell = workbook["Calculator"][f"{column}{find_row(workbook, 'Input') + 1}"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cell, "value", value)
        evaluator = FormulaEvaluator(workbook)
        message, probability = (
            evaluator.get_value("Calculator", f"{column}{find_row(workbook, title)}")
            for title in ("Message", "Probability of case")
        )
    assert expected_message in message
    assert probability == ""


def test_value_that_would_be_drawn_at_random_gets_no_probability(tmp_path):
    table = make_table()
    is_missing = np.random.default_rng(3).random((30, 30)) < 0.3
    table.iloc[1::2, :30] = table.iloc[1::2, :30].mask(is_missing)
    results = analyze_dataset(load_table(table, tmp_path), runs=1, normalization="none")
    workbook = openpyxl.load_workbook(io.BytesIO(encode_workbook(results)))
    names = [feature.name for feature in results.selected.features]
    for column, entered_names in (("D", names), ("E", names[1:])):
        for name in entered_names:
            workbook["Calculator"][f"{column}{find_row(workbook, name)}"] = 22
    evaluator, row = FormulaEvaluator(workbook), find_row(workbook, "Predicted class")
    assert [evaluator.get_value("Calculator", f"{c}{row}") for c in "DE"] == ["case", ""]
    assert "use ELIGA" in evaluator.get_value("Calculator", f"E{row + 1}")


def test_names_stay_text_with_display_names_beside_them(tmp_path):
    names = ("SEPT2", "=cmd|' /C calc'!A0", "1E5")
    dataset = load_table(make_table(), tmp_path)
    display_names = ("Septin 2", "<r><t>x</t></r>", "http://example.org", *[""] * 27)
    update = {"feature_names": (*names, *dataset.feature_names[3:]), "display_names": display_names}
    content = encode_workbook(analyze_dataset(dataset.model_copy(update=update), runs=1))
    workbook = openpyxl.load_workbook(io.BytesIO(content))
    for sheet in ("Features", "Statistics", "Calculator"):
        rows = [row for row in workbook[sheet].iter_rows() if row[0].value in names]
        assert {row[0].value: row[1].value.strip() for row in rows} == dict(
            zip(names, display_names, strict=False)
        )
        assert {(row[0].data_type, row[0].number_format) for row in rows} == {("s", "@")}
    formulas = [
        (sheet.title, str(getattr(cell.value, "text", cell.value)))
        for sheet in workbook
        for row in sheet.iter_rows()
        for cell in row
        if cell.data_type == "f"
    ]
    assert {title for title, _ in formulas} == {"Calculator", "Calculation"}
    assert not any("cmd" in text for _, text in formulas)


def test_curved_model_and_truncated_tables_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_TABLE_CELLS", 1500)
    results = analyze_dataset(load_table(make_table(), tmp_path), classifier="knn", runs=10)
    workbook = openpyxl.load_workbook(io.BytesIO(encode_workbook(results)))
    assert "no formula, because it is not linear" in workbook["Calculator"]["A1"].value
    assert "Model" not in workbook
    assert "too large" in workbook["Predictions"]["A"][-1].value


def test_picked_size_is_marked():
    content = encode_workbook(StudyResults.from_study(make_picked_size_study()))
    tables = pd.read_excel(io.BytesIO(content), ["Summary", "Features"], engine="openpyxl")
    assert all(PICKED_SIZE_LABEL in table.to_csv() for table in tables.values())


def test_workbook_is_replaced_unless_it_was_edited_or_is_an_input(tmp_path):
    table = make_table(n_features=3)
    results = analyze_dataset(load_table(table, tmp_path), runs=1, min_features=3)
    (path := tmp_path / "results.xlsx").write_bytes(encode_workbook(results))
    validate_output_paths([path], Project(studies=[results.study]))

    reloaded = load_dataset(path, ReadOptions(sheet="Data"))
    with pytest.raises(InputError, match="input data"):
        validate_output_paths(
            [shutil.copy(path, tmp_path / "copy.xlsx")], Project(dataset=reloaded)
        )

    with pd.ExcelWriter(path, engine="openpyxl", mode="a") as writer:
        writer.book.properties.created = writer.book.properties.created.replace(year=2020)
        table.to_excel(writer, sheet_name="Measurements", index=False)
    with pytest.raises(InputError, match="input data"):
        validate_output_paths([path], Project(studies=[results.study]))
