"""The command `inspect`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.io.files import format_delimited, make_rows, write_data_file


def test_table_has_the_features_then_the_class(run_cli, tmp_path):
    path = write_data_file(
        tmp_path, "id;class;x;colour\na;p;1,5;red\nb;q;NA;\nc;p;2;blue\nd;q;3;red\n"
    )
    expected_table = "x,colour,class\n1.5,red,p\n,,q\n2,blue,p\n3,red,q\n"
    assert run_cli("inspect --table", path) == (expected_table, "")


def test_json_summary_reflects_flags_and_settings(run_cli, tmp_path):
    path = write_data_file(tmp_path, format_delimited())
    stdout, _ = run_cli("inspect --json --ignore beta --set drop_classes=well", path)
    expected = {
        "samples": 3,
        "features": 2,
        "target": "class",
        "classes": {"sick": 3},
        "missing": 0,
    }
    assert json.loads(stdout).items() >= expected.items()


def test_batches_covariates_and_groups_are_shown_with_reasons(run_cli, tmp_path):
    rows = (f"P{row // 2},p{row % 3},{row + 0.5},{row % 7}.5,c{row % 2}\n" for row in range(12))
    path = write_data_file(tmp_path, "patient,plate,age,x,class\n" + "".join(rows))
    summary = json.loads(run_cli("inspect --json --covariate age", path)[0])
    assert summary["batches"] == {"plate": {"p0": 4, "p1": 4, "p2": 4}}
    assert (summary["covariates"], summary["features"], summary["groups"]) == (["age"], 1, 6)
    assert summary["reasons"]["plate"].startswith("By its name")
    stdout, _ = run_cli("inspect --covariate age", path)
    assert "plate (3 levels)" in stdout
    assert "Covariate: 'age'. You chose this." in stdout
    assert json.loads(run_cli("inspect --json", path, "--batch", "")[0])["batches"] == {}


def test_list_setting_accepts_spaces_and_quoted_commas(run_cli, tmp_path):
    path = write_data_file(tmp_path, "x;y;a,b;class\n1;5;2;p\n2;3;7;q\n4;1;3;p\n3;9;1;q\n")
    stdout, _ = run_cli("inspect --table", path, "--set", 'ignore=y, "a,b"')
    assert stdout.splitlines()[0] == "x,class"


def test_summary_reports_the_detected_format(run_cli, tmp_path):
    stdout, _ = run_cli("inspect", write_data_file(tmp_path, format_delimited(separator="\t")))
    assert "separator: tab" in stdout
    assert "sick (3), well (3)" in stdout


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        ("--samples-in diagonal", "one of auto, rows, columns"),
        ("--set seperator=tab", "Did you mean separator?"),
        ("--set header", "NAME=VALUE"),
        ("--target alpha", "continuous"),
        ("--labels absent.csv", "no file at absent.csv"),
    ],
)
def test_invalid_option_prints_one_error(assert_input_error, tmp_path, flags, expected_message):
    path = write_data_file(tmp_path, make_rows())
    assert_input_error(f"inspect {path.name} {flags}", expected_message)


def test_inspect_does_not_import_qt_or_numerical_backends(tmp_path):
    path = write_data_file(tmp_path, format_delimited())
    command = [sys.executable, "-X", "importtime", "-m", "eliga_gui", "inspect", path]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"PySide6", "sklearn", "scipy", "numba"}


def test_qc_samples_are_shown_but_not_analysed(run_cli):
    labels = ["case", "control"] * 10 + ["Blank"] * 3
    Path("d.csv").write_text("x,class\n" + "".join(f"{i}.5,{c}\n" for i, c in enumerate(labels)))
    summary = json.loads(run_cli("inspect d.csv --json --set rename_classes=case=ill").stdout)
    assert (summary["samples"], summary["qc_samples"]) == (23, 3)
    assert summary["classes"] == {"Blank": 3, "ill": 10, "control": 10}
    assert summary["analysed_classes"] == {"ill": 10, "control": 10}
    assert summary["positive_class"] == "ill"
