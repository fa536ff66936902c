"""No command may replace an input, and every command may replace its earlier output."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.project.project import Project
from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting.exports import EXPORT_FORMATS
from tests.planted import make_planted_data
from tests.studies import make_finished_study

EXPORT_FLAGS = [f"--{key.removesuffix('.xlsx').replace('.', '-')}" for key in EXPORT_FORMATS]
SAMPLES_MESSAGE = "contains samples of this project's input data"
COSTS = {f"f{index}": index + 1.5 for index in range(8)}


def make_frame(seed=0, prefix="s"):
    values, labels = make_planted_data(n_samples=45, n_features=8, n_classes=3, seed=seed)
    frame = pd.DataFrame(values).add_prefix("f")
    frame.insert(0, "sample_id", [f"{prefix}{index}" for index in range(45)])
    return frame.assign(**{"class": [f"c{label}" for label in labels]})


def save_project(data="data.csv", read_options=None, **options):
    read_options = ReadOptions(**read_options or {})
    dataset = load_dataset(data, read_options)
    defaults = {"methods": ("anova",), "max_features": 3, "runs": 2}
    study = make_finished_study(dataset, **defaults | options)
    project = Project(dataset, read_options, study.plan.options, [study])
    ProjectFile(Path("p.eliga"), overwrite=True).save(project)


@pytest.fixture(autouse=True)
def input_files(isolated_directories):
    # CRLF and this column order are also the layout of the reduced-data export.
    make_frame().to_csv("data.csv", index=False, lineterminator="\r\n")
    make_frame(1, "n").to_csv("new.csv", index=False)
    save_project()


@pytest.fixture
def assert_refused(run_cli):
    def assert_not_overwritten(
        name, message=SAMPLES_MESSAGE, command="export p.eliga --features-csv"
    ):
        expected = Path(name).read_bytes()
        _, stderr = run_cli(f"{command} {name}", expected_status=2)
        assert f"{name} {message}" in stderr
        assert Path(name).read_bytes() == expected

    return assert_not_overwritten


@pytest.mark.parametrize("flag", [*EXPORT_FLAGS, "--report"])
def test_export_refuses_the_data_file(assert_refused, flag):
    assert_refused("data.csv", command=f"export p.eliga {flag}")


def test_refused_export_writes_nothing(run_cli):
    Path("figures").mkdir()
    shutil.copy("data.csv", "figures/roc.svg")
    _, stderr = run_cli("export p.eliga --runs-csv runs.csv --figures figures", expected_status=2)
    assert f"roc.svg {SAMPLES_MESSAGE}" in stderr
    assert not Path("runs.csv").exists()
    assert [path.name for path in Path("figures").iterdir()] == ["roc.svg"]
    assert Path("figures/roc.svg").read_bytes() == Path("data.csv").read_bytes()


def test_apply_refuses_its_inputs(assert_refused):
    command = "apply p.eliga new.csv --out"
    Path("link.csv").hardlink_to("new.csv")
    assert_refused("data.csv", command=command)
    assert_refused("link.csv", "is an input file that is in use", command)
    assert_refused("p.eliga", "is a project", command)


def test_run_refuses_before_searching(assert_refused):
    expected = Path("p.eliga").read_bytes()
    assert_refused("data.csv", command="run new.csv --project p.eliga --features-csv")
    assert Path("p.eliga").read_bytes() == expected
    shutil.copy("new.csv", "copy.csv")
    assert_refused("copy.csv", command="run new.csv --features-csv")


def test_moved_and_linked_data_is_refused(assert_refused):
    Path("data.csv").rename("moved.txt")
    Path("link.csv").symlink_to("moved.txt")
    Path("data.gz").write_bytes(gzip.compress(Path("moved.txt").read_bytes()))
    for name in ("moved.txt", "link.csv", "data.gz"):
        assert_refused(name)


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda frame: pd.concat([make_frame(2, "x")[:1], frame]), id="added row"),
        pytest.param(lambda frame: frame.assign(age=3), id="added column"),
        pytest.param(lambda frame: frame.drop(columns="f4"), id="deleted column"),
        pytest.param(lambda frame: frame[:10], id="deleted rows"),
        pytest.param(lambda frame: frame.round(2).sort_values("f1"), id="rounded and sorted"),
        pytest.param(lambda frame: frame.add_prefix("renamed_"), id="renamed columns"),
        pytest.param(lambda frame: frame.iloc[:, [0, *range(8, 0, -1), 9]], id="reordered"),
        pytest.param(lambda frame: frame.set_index("sample_id").T.reset_index(), id="transposed"),
    ],
)
def test_edited_data_is_refused(assert_refused, edit):
    edit(make_frame()).to_csv("data.csv", index=False, lineterminator="\r\n")
    assert_refused("data.csv")


def test_data_in_any_sheet_is_refused(assert_refused):
    with pd.ExcelWriter("book.xlsx") as workbook:
        make_frame(3, "x").to_excel(workbook, sheet_name="Other", index=False)
        make_frame()[:40].to_excel(workbook, sheet_name="Study", index=False)
    assert_refused("book.xlsx")


def test_unparsable_data_is_refused(assert_refused):
    Path("data.csv").write_text(",".join(make_frame().columns) + "\n")
    assert_refused("data.csv", "cannot be parsed but has the feature names")


def test_partly_used_data_is_refused(assert_refused):
    save_project(read_options={"drop_classes": ("c1",), "ignore": ("f0", "f2", "f5", "f7")})
    assert_refused("data.csv")


def test_partition_and_costs_files_are_refused(run_cli, assert_refused):
    make_frame(4, "v")[:12].to_csv("validation.csv", index=False)
    pd.Series(COSTS, name="cost").rename_axis("feature").to_csv("costs.csv")
    files = {"test_file": "new.csv", "validation_file": "validation.csv"}
    save_project(read_options=files, costs=COSTS)
    for name in ("data.csv", *files.values()):
        assert_refused(name)
    assert_refused("costs.csv", "contains this project's feature costs")
    for _ in range(2):
        run_cli("export p.eliga --features-csv f.csv --data-csv d.csv")


@pytest.mark.parametrize("columns", [["sample_id", "class"], ["class"]])
def test_labels_file_is_refused(assert_refused, columns):
    make_frame().drop(columns="class").to_csv("data.csv", index=False)
    make_frame()[columns].to_csv("labels.csv", index=False)
    save_project(read_options={"labels": "labels.csv", "drop_classes": ("c2",)})
    Path("labels.csv").rename("moved.csv")
    assert_refused("moved.csv", "contains the class labels")
    assert_refused("data.csv")


@pytest.mark.parametrize("key", ["data.csv", "data.arff"])
def test_export_that_became_an_input_is_refused(run_cli, assert_refused, key):
    command = f"export p.eliga --{key.replace('.', '-')}"
    run_cli(f"{command} reduced-{key}")
    save_project(f"reduced-{key}", max_features=2)
    assert_refused(f"reduced-{key}", command=command)


def test_earlier_outputs_are_replaced(run_cli):
    flags = " ".join(
        f"{flag} out-{key}" for flag, key in zip(EXPORT_FLAGS, EXPORT_FORMATS, strict=True)
    )
    for max_features in (3, 7, 1):
        save_project(max_features=max_features, min_features=max_features)
        for _ in range(2):
            run_cli(f"export p.eliga {flags}")
            run_cli("apply p.eliga data.csv --out predicted.csv")


def test_unrelated_files_are_replaced(run_cli):
    contents = [
        b"",
        b"notes\n",
        b"a,b\n1,2\n3,4\n",
        b'{"f0": 1}',
        b"<!DOCTYPE html><p>report",
        b"\x1f\x8b damaged",
        b"PK\x03\x04 damaged",
        np.random.default_rng(0).bytes(5000),
        Path("new.csv").read_bytes(),
    ]
    for content in contents:
        Path("out.csv").write_bytes(content)
        run_cli("export p.eliga --features-csv out.csv")
        assert Path("out.csv").read_bytes().startswith(b"feature,")


def test_inputs_are_recognized_behind_renamed_classes_and_missing_codes(run_cli):
    frame = make_frame()
    frame.iloc[:, 1:9] = frame.iloc[:, 1:9].mask(np.indices((45, 8)).sum(axis=0) % 3 == 0, -999)
    frame.drop(columns="class").to_csv("data.csv", index=False)
    frame[["sample_id", "class"]].to_csv("labels.csv", index=False)
    renames = "c0=early", "c1=early", "c2=late"
    save_project(read_options={"labels": "labels.csv", "rename_classes": renames})
    for name in ("data.csv", "labels.csv"):
        stderr = run_cli(f"export p.eliga --runs-csv {name}", expected_status=2).stderr
        assert "this project's input data" in stderr
