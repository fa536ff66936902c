"""Units, decimal codes, encodings, and the marks of ARFF and Orange files."""

import numpy as np
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.options import ReadOptions
from tests.io.files import (
    capture_load_error,
    get_class_labels,
    get_feature_values,
    join_notes,
    load_content,
    load_study_frame,
    make_study_frame,
    read_new_frame,
)

MASSES = np.linspace(55.25, 90.5, 24).round(2)


def format_quantities(template, values=MASSES):
    return [template.format(value) for value in values]


@pytest.mark.parametrize(
    "template",
    ["{} kg", "{}kg", "{} µg/dL", "{} °C", "{}\u00a0mmHg", "{} mL/min/1.73m2", "{} points"],
)
def test_numbers_with_a_unit_are_numbers(tmp_path, template):
    frame = make_study_frame(x=["", *format_quantities(template)[1:]])
    dataset = load_study_frame(tmp_path, frame)
    np.testing.assert_array_equal(get_feature_values(dataset, "x"), [np.nan, *MASSES[1:]])
    assert "x" not in load_study_frame(tmp_path, frame, nominal_columns=["x"]).feature_names


def test_spellings_of_a_unit_limits_and_decimal_commas(tmp_path):
    cells = ["<0,5 µg/L", "2,5 ug/l", *format_quantities("{} µg/L", MASSES[2:])]
    frame = make_study_frame(x=[cell.replace(".", ",") for cell in cells])
    dataset = load_content(tmp_path, frame.to_csv(index=False, sep=";", decimal=","))
    assert get_feature_values(dataset, "x").tolist() == [0.25, 2.5, *MASSES[2:]]


def test_mixed_units_are_never_merged(tmp_path):
    frame = make_study_frame(x=["150 lb", *format_quantities("{} kg")[1:]])
    dataset = load_study_frame(tmp_path, frame)
    assert "x" not in dataset.feature_names
    assert "mixes the units 'lb' and 'kg'" in join_notes(dataset)
    with pytest.raises(InputError, match="mixes the units"):
        load_study_frame(tmp_path, frame, numeric_columns=["x"])
    dataset = load_study_frame(tmp_path, make_study_frame(x=["150 lb", *MASSES[1:]]))
    assert np.isnan(get_feature_values(dataset, "x")[0])
    assert "'150 lb' in row 2" in join_notes(dataset)


def test_further_files_must_have_the_same_unit(tmp_path):
    frame = make_study_frame(x=format_quantities("{} kg"))
    dataset = load_study_frame(tmp_path, frame)
    assert read_new_frame(tmp_path, frame[:4].assign(x="70 kg"), dataset).values[0, -1] == 70
    with pytest.raises(InputError, match="'kg' in the training data, but 'lb'"):
        read_new_frame(tmp_path, frame[:4].assign(x="150 lb"), dataset)
    with pytest.raises(InputError, match="'kg' in the training data, but 'lb'"):
        load_study_frame(tmp_path, frame, test_file=str(tmp_path / "new.csv"))


def test_doses_and_sample_names_stay_text(tmp_path):
    frame = make_study_frame(dose=["5 mg", "5 mg", "10 mg"] * 8).drop(columns="id")
    frame.insert(0, "tube", format_quantities("{} plasma", range(24)))
    dataset = load_study_frame(tmp_path, frame)
    assert dataset.sample_ids[1] == "1 plasma"
    assert list(dataset.categories.values()) == [("10 mg", "5 mg")]
    assert read_new_frame(tmp_path, frame[:1], dataset).values[0, -1] == 1
    dataset = load_study_frame(tmp_path, frame, numeric_columns=["dose"])
    assert get_feature_values(dataset, "dose")[:3].tolist() == [5, 5, 10]


@pytest.mark.parametrize("layout", ["named", "unnamed", "transposed", "labels", "workbook"])
def test_decimal_classes_keep_their_spelling(tmp_path, layout):
    labels = ["1.1"] * 8 + ["1.2", "1.10"] * 8
    frame, path, options = make_study_frame(**{"class": labels}), tmp_path / "d.csv", {}
    if layout == "transposed":
        frame.set_index("id").iloc[:, ::-1].T.to_csv(path)
    elif layout == "workbook":
        frame.to_excel(path := tmp_path / "d.xlsx", index=False)
    elif layout == "labels":
        frame.drop(columns="class").to_csv(path, index=False)
        frame[["id", "class"]].to_csv(tmp_path / "l.csv", index=False)
        options["labels"] = str(tmp_path / "l.csv")
    else:
        frame.rename(columns={"class": "code"} if layout == "unnamed" else {}).to_csv(
            path, index=False
        )
    dataset = load_dataset(path, ReadOptions(**options))
    assert get_class_labels(dataset) == labels
    if layout == "named":
        assert read_new_frame(tmp_path, frame[9:10], dataset).labels == ("1.10",)


def test_equal_numbers_are_one_class_and_one_value(tmp_path):
    frame = make_study_frame(
        **{"class": ["1", "2.0", "1.0", "2"] * 6, "x": ["0.5", "0.50", "1.5"] * 8}
    )
    dataset = load_study_frame(tmp_path, frame)
    assert (dataset.target.class_names, dataset.categories) == (("1", "2"), {})


@pytest.mark.parametrize(
    ("encoding", "name", "label"),
    [
        ("cp1252", "Größe", "contrôle"),
        ("cp1250", "hmotnost těla", "zdravý muž"),
        ("cp1251", "Холестерин", "больные"),
        ("mac-roman", "Hämoglobin", "contrôle traité"),
        ("cp932", "年齢", "コントロール"),
        ("gb18030", "血红蛋白", "对照组"),
        ("utf-16-le", "IL-1β", "sain"),
    ],
)
def test_encoding_is_detected(tmp_path, encoding, name, label):
    frame = make_study_frame(**{name: MASSES, "class": [label, "x"] * 12})
    dataset = load_content(tmp_path, frame.to_csv(index=False).encode(encoding))
    assert (dataset.feature_names[-1], get_class_labels(dataset)[0]) == (name, label)


def test_any_text_encoding_can_be_named(tmp_path):
    content = make_study_frame(**{"Γλυκόζη": MASSES}).to_csv(index=False).encode("iso-8859-7")
    assert load_content(tmp_path, content, encoding="ISO-8859-7").feature_names[-1] == "Γλυκόζη"
    for name in ("klingon", "base64", "", "a\0"):
        assert capture_load_error(tmp_path, content, encoding=name).option == "encoding"


def test_no_break_space_is_part_of_an_arff_name(tmp_path):
    header = "@relation r\n@attribute a\u00a0b real\n@attribute class {x\u00a0y,z}\n@data\n"
    dataset = load_content(tmp_path, header + "1,x\u00a0y\n2,z\u00a0\n" * 2)
    assert dataset.feature_names == ("a\u00a0b",)
    assert dataset.target.class_names == ("x\u00a0y", "z")


def test_orange_annotations_and_missing_marks(tmp_path):
    header = "x\ty\tkind\nc\tc\td\nGene\\ ID=7 a=b\tnote=the\\ class\tclass\n"
    dataset = load_content(tmp_path, header + "1\t~\ta\n2\t3\tb\n4\t5\t~\n" * 2)
    np.testing.assert_array_equal(dataset.values, [[1, np.nan], [2, 3]] * 2)
    assert dataset.target.name == "kind"
