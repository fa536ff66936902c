"""File names that are not UTF-8, and values near the largest float, through every command."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting.exports import EXPORT_FORMATS

N_ROWS = 40
RUN_FLAGS = "--runs 2 --workers 1 --max-features 2"


def make_frame():
    values = np.random.default_rng(0).normal(size=(N_ROWS, 4))
    values[::2, 0] += 4
    frame = pd.DataFrame(values, columns=["a", "b", "c", "d"])
    return frame.assign(
        id=[f"s{row}" for row in range(N_ROWS)], **{"class": ["case", "control"] * (N_ROWS // 2)}
    )


def export_every_format(run_cli, project_name):
    flags = [f"--{key.removesuffix('.xlsx').replace('.', '-')}=out-{key}" for key in EXPORT_FORMATS]
    return json.loads(run_cli("export --json", project_name, *flags).stdout)["results"][0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_file_names_that_are_not_utf_8(run_cli):
    data, labels, test, project = (
        os.fsdecode(b"caf\xe9-" + name) for name in (b"d.csv", b"l.csv", b"t.csv", b"p.eliga")
    )
    frame = make_frame()
    for name, part in (
        (data, frame[:30].drop(columns="class")),
        (test, frame[30:].drop(columns="class")),
        (labels, frame[["id", "class"]]),
    ):
        Path(name).write_text(part.to_csv(index=False))
    arguments = data, "--labels", labels, "--test", test
    assert json.loads(run_cli("inspect --json", *arguments).stdout)["file"] == "caf\ufffd-d.csv"
    run_cli(f"run {RUN_FLAGS}", *arguments, "--project", project)
    assert ProjectFile(Path(project)).load().read_options.labels == labels
    assert export_every_format(run_cli, project)["test_uar"]["mean"] > 0.8
    run_cli("apply", project, test, "--out", os.fsdecode(b"\xe9.csv"))
    assert len(Path(os.fsdecode(b"\xe9.csv")).read_text().splitlines()) == 11
    assert "cannot be read" in run_cli("inspect", data + "x", expected_status=2).stderr


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("flags", ["", "--preset paper-2017 --set generations=3"])
@pytest.mark.parametrize("kind", ["whole column", "single cells"])
def test_values_near_the_largest_float(run_cli, kind, flags):
    frame = make_frame()
    if kind == "whole column":
        frame[["a", "b"]] *= 1e307
    else:
        frame.loc[[2, 5, 8], ["b", "c"]] = [[1.7e308, 1e307], [-1.7e308, -1e307], [1.7e308, 1e307]]
    frame.loc[3, "b"] = np.nan
    frame.to_csv("d.csv", index=False)
    run_cli(f"run d.csv {RUN_FLAGS} {flags} --project p.eliga")
    stored = ProjectFile(Path("p.eliga")).load().dataset
    np.testing.assert_array_equal(stored.values, frame[["a", "b", "c", "d"]])
    result = export_every_format(run_cli, "p.eliga")
    assert result["test_uar"]["mean"] > 0.8
    assert json.loads(run_cli("apply p.eliga d.csv --out o.csv --json").stdout)["accuracy"] > 0.8
