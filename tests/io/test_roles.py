"""Inference and explicit assignment of column roles."""

import numpy as np
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import read_table
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.roles import assign_roles
from eliga_gui.io.table import ColumnRole
from tests.io.files import capture_load_error, join_notes, load_content, write_data_file

N_ROWS = 24
_rng = np.random.default_rng(0)
COLUMN_GENERATORS = {
    "measure": lambda: _rng.normal(size=N_ROWS).round(3),
    "count": lambda: _rng.integers(0, 1000, N_ROWS),
    "flag": lambda: np.arange(N_ROWS) % 2,
    "sparse": lambda: [0] * (N_ROWS - 4) + [1, 2, 3, 4],
    "word": lambda: ["low", "high"] * (N_ROWS // 2),
    "unique": lambda: [f"n{row}" for row in range(N_ROWS)],
    "pairs": lambda: [f"P{row // 2}" for row in range(N_ROWS)],
    "counter": lambda: range(1, N_ROWS + 1),
    "part": lambda: ["train", "Train", "validation", "test"] * (N_ROWS // 4),
    "date": lambda: [f"2024-01-{row % 3 + 10}" for row in range(N_ROWS)],
}


def generate_rows(layout):
    """Return rows of text for `layout`, a list of name:generator pairs such as age:count."""
    pairs = [column.split(":") for column in layout.split()]
    columns = [[name, *map(str, COLUMN_GENERATORS[kind]())] for name, kind in pairs]
    return [list(row) for row in zip(*columns, strict=True)]


@pytest.mark.parametrize(
    ("layout", "target"),
    [
        ("a:measure b:measure play:word", "play"),
        ("a:measure b:measure ill:flag", "ill"),
        ("sky:word wind:word a:measure play:word", "play"),
        ("Diagnosis:word a:measure smoker:word", "Diagnosis"),
        ("id:unique loss:word a:measure b:measure", "loss"),
        ("loss:word a:measure b:measure sex:word", "loss"),
        ("a:measure play:word Remarks:word", "play"),
        ("a:measure play:word split:part", "play"),
        ("a:measure b:measure sex:word", None),
        ("loss:word a:measure b:measure drug:word", None),
        ("smoker:word a:measure relapse:flag", None),
        ("a:flag b:measure c:flag", None),
        ("class:word a:measure label:word", None),
        ("class:word a:measure survived:flag", None),
        ("a:measure kind:word target:measure", None),
        ("a:measure b:count", None),
    ],
)
def test_target_is_inferred_only_if_unambiguous(tmp_path, layout, target):
    if target is None:
        assert capture_load_error(tmp_path, generate_rows(layout)).option == "target"
    else:
        assert load_content(tmp_path, generate_rows(layout)).target.name == target


def test_ambiguous_target_error_lists_candidates(tmp_path):
    error = capture_load_error(tmp_path, generate_rows("loss:word a:measure b:measure drug:word"))
    assert "'drug' and 'loss'" in str(error)


@pytest.mark.parametrize(
    ("kind", "expected_message"), [("measure", "continuous"), ("unique", "names samples")]
)
def test_invalid_target_raises(tmp_path, kind, expected_message):
    assert expected_message in str(
        capture_load_error(tmp_path, generate_rows(f"a:measure b:{kind} class:word"), target="b")
    )


@pytest.mark.parametrize(
    ("column", "role"),
    [
        ("PatientID:counter", ColumnRole.ID),
        ("x:unique", ColumnRole.ID),
        ("x:counter", ColumnRole.ID),
        ("patient:pairs", ColumnRole.GROUP),
        ("x:pairs", ColumnRole.GROUP),
        ("x:part", ColumnRole.SPLIT),
        ("x:date", ColumnRole.IGNORED),
        ("Batch:flag", ColumnRole.BATCH),
        ("ID3:count", ColumnRole.FEATURE),
        ("IDS:count", ColumnRole.FEATURE),
        ("subject:sparse", ColumnRole.FEATURE),
        ("lipid:count", ColumnRole.FEATURE),
        ("patient_age:count", ColumnRole.FEATURE),
        ("sex:word", ColumnRole.FEATURE),
    ],
)
def test_inferred_role_and_its_override(tmp_path, column, role):
    table = read_table(write_data_file(tmp_path, generate_rows(f"{column} a:measure class:word")))
    assert assign_roles(table, ReadOptions()).get_role(0) is role
    assert (
        assign_roles(table, ReadOptions(features=table.column_names[:1])).get_role(0)
        is ColumnRole.FEATURE
    )


def test_repeated_id_is_group_unless_disabled(tmp_path):
    content = generate_rows("sample:unique patient:pairs a:measure class:word")
    dataset = load_content(tmp_path, content)
    assert dataset.groups.tolist() == [row // 2 for row in range(N_ROWS)]
    assert (dataset.group_column, dataset.sample_ids[1]) == ("patient", "n1")
    assert "'patient' repeat" in join_notes(dataset)
    ungrouped = load_content(tmp_path, content, group="")
    assert (ungrouped.groups, ungrouped.feature_names) == (None, ("a",))


def test_split_column_is_inferred_only_if_unique(tmp_path):
    dataset = load_content(tmp_path, generate_rows("a:measure class:word s:part"))
    assert dataset.partitions[:4].tolist() == [0, 0, 1, 2]
    two_split_rows = generate_rows("a:measure class:word s:part t:part")
    dataset = load_content(tmp_path, two_split_rows)
    assert (dataset.partitions, dataset.feature_names) == (None, ("a",))
    assert load_content(tmp_path, two_split_rows, split_column="t").partitions[3] == 2
    assert "sample 1 has" in str(
        capture_load_error(tmp_path, two_split_rows, split_column="a", features=("s",))
    )


def test_unknown_or_conflicting_column_name_raises(tmp_path):
    table = read_table(write_data_file(tmp_path, generate_rows("glucose:measure class:word")))
    with pytest.raises(InputError, match="Did you mean 'glucose'") as error_info:
        assign_roles(table, ReadOptions(ignore=("glucos",)))
    assert error_info.value.option == "ignore"
    with pytest.raises(InputError, match="both the class and the group"):
        assign_roles(table, ReadOptions(target="class", group="class"))


def test_column_lookup_ignores_case_and_padding_unless_ambiguous(tmp_path):
    rows = generate_rows("Age:count dose:measure Dose:measure class:word")
    table = read_table(write_data_file(tmp_path, rows))
    assert [table.find_column_index(name) for name in (" AGE ", "dose", "Dose")] == [0, 1, 2]
    with pytest.raises(InputError, match="no column named 'DOSE'"):
        table.find_column_index("DOSE")
