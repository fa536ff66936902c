"""Censored cells, percentages, and files of new samples."""

import numpy as np
import openpyxl
import pytest

from eliga_gui.data.censoring import is_above_detection, is_below_detection
from eliga_gui.io.loading import read_table
from eliga_gui.io.new_samples import read_new_samples
from tests.io.files import get_class_labels, join_notes, load_content, write_data_file
from tests.io.test_design import ROWS, WORDS, load_frame, make_assay

TRAINING_CSV = "id,a,b,class\n" + "".join(f"s{i},{i}.5,{i % 5}.25,c{i % 2}\n" for i in range(12))
TEMPLATES = {
    "csv": 'x;y;class\n"{}";1.5;a\n2.5;2.5;b\n3.5;3.5;a\n4.5;4.5;b\n',
    "arff": "@relation r\n@attribute x real\n@attribute class {{a,b}}\n@data\n'{}',a\n2.5,b\n",
    "sparse": "@relation r\n@attribute x real\n@attribute y {{a,b}}\n@data\n{{0 '{}'}}\n2.5,b\n",
    "transposed": "gene\ts1\ts2\ts3\ts4\nclass\ta\tb\ta\tb\nx\t{}\t2.5\t3.5\t4.5\n",
}


def describe_values(values):
    """Return each value as a number, "below", "above" or "missing"."""
    masks = [is_below_detection(values), is_above_detection(values), np.isnan(values)]
    words = np.select(masks, ["below", "above", "missing"], "").tolist()
    return [word or value for word, value in zip(words, values.tolist(), strict=True)]


@pytest.mark.parametrize("template", TEMPLATES)
def test_censored_cells_keep_their_side(tmp_path, template):
    expected_values = {
        **dict.fromkeys(["<0.5", "≤ 0,5", "<= 0.5 ng/mL", "below 0.5"], 0.25),
        **dict.fromkeys([">30", "≥ 30"], 30),
        **dict.fromkeys(["<LOD", "< LLOQ", "BLQ", "BDL", "n.d.", "ND", "not detected"], "below"),
        **dict.fromkeys([">ULOQ", "Undetermined", "OVRFLW", "9.9e37", "1e+38"], "above"),
        **dict.fromkeys(["#DIV/0!", "not determined", "<NA>"], "missing"),
        "<-2": -2,
        "-9.9e37": "below",
    }
    for text, expected in expected_values.items():
        dataset = load_content(tmp_path, TEMPLATES[template].format(text))
        assert describe_values(dataset.values[:2, 0]) == [expected, 2.5], text


def test_mostly_censored_columns_are_numeric_counted_and_shown(tmp_path):
    rows = ["<LOD,<1,a", "<LOD,<2,b", "BLQ,<1,a", ">ULOQ,<1,b", "7,<1,a"]
    content = "x,y,class\n" + "\n".join(rows)
    dataset = load_content(tmp_path, content)
    assert (dataset.categories, dataset.values[:, 1].tolist()) == ({}, [0.5, 1, 0.5, 0.5, 0.5])
    assert "detection limit (8 cells)" in join_notes(dataset)
    assert "measuring range (1 cell)" in join_notes(dataset)
    table = read_table(write_data_file(tmp_path, content))
    assert table.get_column_texts(0) == ["<LOD", "<LOD", "<LOD", ">ULOQ", "7"]


def test_side_depends_on_the_column(tmp_path):
    content = "IL6 Ct,area,mass,class\nND,Undetermined,2e37,a\n31.5,900.5,4e35,b\n25,80,3e39,a\n"
    assert describe_values(load_content(tmp_path, content).values[0]) == ["above", "missing", 2e37]


def test_bounds_remain_class_names(tmp_path):
    labels = ["1", "2", ">2"] * 3
    content = "x,class\n" + "".join(f"{row}.5,{label}\n" for row, label in enumerate(labels))
    assert get_class_labels(load_content(tmp_path, content)) == labels


def read_new_content(directory, content, training=TRAINING_CSV, features=(0, 1), **arguments):
    dataset = load_content(directory, training)
    path = write_data_file(directory, content, "new.csv")
    return read_new_samples(path, dataset, features, **arguments)


def test_percentages_agree_between_csv_and_workbook(tmp_path):
    dataset = load_content(tmp_path, "a,class\n18.3%,x\n7%,y\n0.2,x\n")
    assert dataset.values[:, 0].tolist() == [0.183, 0.07, 0.2]
    workbook = openpyxl.Workbook()
    workbook.active.append(["a"])
    workbook.active.append([0.183])
    workbook.active["A2"].number_format = "0.0%"
    workbook.save(tmp_path / "new.xlsx")
    for path in tmp_path / "new.xlsx", write_data_file(tmp_path, "a\n18.3%\n", "new.csv"):
        assert read_new_samples(path, dataset, [0]).values.tolist() == [[0.183]]


def test_percentages_follow_plain_percentage_points(tmp_path):
    training = "a,class\n18.3%,x\n7,y\n20,x\n"
    assert load_content(tmp_path, training).values[:, 0].tolist() == [18.3, 7, 20]
    assert read_new_content(tmp_path, "a\n12%\n", training, [0]).values.tolist() == [[12]]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("id,a,b\n2,1,2\n1,3,4\n", ("2", "1")),
        ("Probe Nr,a,b\n2,1,2\n1,3,4\n", ("2", "1")),
        (",a,b\n2,1,2\n1,3,4\n", ("2", "1")),
        ("a,b,sample\n1,2,007\n", ("007",)),
        ("who,a,b\nAnn,1,2\n", ("Ann",)),
        ("gene,2,1\na,1,3\nb,2,4\n", ("2", "1")),
        ("gene,17\na,1\nb,2\n", ("17",)),
        ("a,b\n1,2\n3,4\n", ("1", "2")),
    ],
)
def test_ids_survive_with_few_samples(tmp_path, content, ids):
    samples = read_new_content(tmp_path, content)
    assert (samples.sample_ids, samples.values.tolist()) == (ids, [[1, 2], [3, 4]][: len(ids)])


def test_no_sample_is_dropped(tmp_path):
    headerless = "".join(f"{i}.5,{i % 5}.25,c{i % 2}\n" for i in range(12))
    for content in "1,2\n", "1,2,c1\n", "1,2,c1\n3,4,c0\n":
        samples = read_new_content(tmp_path, content, headerless)
        assert samples.values.tolist() == [[1, 2], [3, 4]][: content.count("\n")]
    content = "id,a,b\nn1,failed,failed\nn2,1,2\nn3,<LOD,4\nn4,5,6\nBob,,\n"
    samples = read_new_content(tmp_path, content)
    assert samples.sample_ids == ("n1", "n2", "n3", "n4", "Bob")
    assert describe_values(samples.values[:, 0]) == ["missing", 1, "below", 5, "missing"]


def test_one_class_in_a_column_of_another_case(tmp_path):
    assert read_new_content(tmp_path, "a,b,CLASS\n1,2,C1\n3,4,c1\n").labels == ("c1", "c1")


def test_batches_groups_and_optional_features(tmp_path):
    ids = [f"P{row // 3}_V{row % 3}" for row in ROWS]
    columns = {"id": ids, "plate": WORDS, "run order": ROWS}
    dataset = load_frame(tmp_path, make_assay(columns, ROWS // 3))
    content = "id,Plate,run order,g0,g2\nQ1_V1,elm,1,1,2\nQ2_V1,fir,2,3,4\nQ1_V2,,3,5,6\n"
    path = write_data_file(tmp_path, content, "new.csv")
    samples = read_new_samples(path, dataset, [0], optional_features=[1, 2])
    nan = np.nan
    np.testing.assert_array_equal(samples.values, [[1, nan, 2], [3, nan, 4], [5, nan, 6]])
    np.testing.assert_array_equal(samples.batch_values, [[1, nan], [nan, nan], [nan, nan]])
    assert (samples.absent_features, samples.unseen_batches) == ((1,), {"plate": ("fir",)})
    assert samples.groups.tolist() == [0, 1, 0]
