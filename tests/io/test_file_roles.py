"""Telling files that are given together apart, and reading a costs file."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.io.costs_file import read_costs
from eliga_gui.io.file_roles import FileRoles, assign_file_roles
from tests.io.files import (
    make_study_frame,
    write_data_file,
)
from tests.shared_data import require_data_file


@pytest.fixture(params=["rows", "columns"])
def paths(request, tmp_path):
    """The paths of a matrix, its sample sheet and an annotation file with many further rows."""
    frame = make_study_frame(age=np.arange(24) + 30.5)
    matrix = frame.drop(columns=["class", "age"]).set_index("id")
    annotations = pd.DataFrame(
        {
            "id": [f"m{i}" for i in range(400)],
            "symbol": [f"G{i}" for i in range(400)],
            "mass": np.arange(400) + 0.5,
        }
    )
    contents = [
        (matrix if request.param == "rows" else matrix.T).to_csv(),
        frame[["id", "class", "age"]][::-1].to_csv(index=False),
        annotations.to_csv(index=False),
    ]
    return FileRoles(
        *(
            str(write_data_file(tmp_path, text, name))
            for text, name in zip(contents, "cab", strict=True)
        )
    )


@pytest.mark.parametrize("absent_role", [None, "labels", "annotations"])
def test_roles_do_not_depend_on_the_order(paths, absent_role):
    expected = paths._replace(**{absent_role: None}) if absent_role else paths
    for order in permutations(filter(None, expected)):
        assert assign_file_roles(order) == expected


def test_two_data_files_and_unrelated_files_are_refused(paths, tmp_path):
    frame = make_study_frame()
    first, second = (
        write_data_file(tmp_path, frame[i::2].to_csv(index=False), f"{i}.csv") for i in (0, 1)
    )
    with pytest.raises(InputError, match="as the test file"):
        assign_file_roles([first, second])
    unrelated = write_data_file(tmp_path, "name,colour\nx,red\ny,red\nz,blue\nw,blue\n")
    with pytest.raises(InputError, match="not a table with its labels"):
        assign_file_roles([paths.data, unrelated])


@pytest.mark.parametrize(
    "content",
    [
        "name,cost\na,1.5\nb,2\nc,999\n",
        "a,1.5\nb,2\nc,999\n",
        "a,b,c\n1.5,2,999\n",
        "Price list\n\nassay;volume;price\na;5;1,5 EUR\nb;5;2 EUR\nc;7;999 EUR\n".encode("utf-16"),
    ],
)
def test_costs_in_any_layout(tmp_path, content):
    assert read_costs(write_data_file(tmp_path, content)) == {"a": 1.5, "b": 2, "c": 999}


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        ("featurecounts_paths.txt", "samples.csv"),
        ("maxquant_proteinGroups.txt", "samples.csv"),
        ("mzmine_quant.csv", "mzmine_metadata.txt"),
        ("metabolights_maf.tsv", "metabolights_samples.txt"),
        ("olink_wide.xlsx", "olink_samples.csv"),
        ("olink_long.csv", "olink_samples.csv"),
        ("tcga_matrix.tsv", "tcga_clinical.tsv"),
        ("salmon_counts.tsv", "salmon_samples.csv"),
        ("geo_counts.tsv", "geo_empty_series_matrix.txt"),
        ("../formats/all_aml_50genes.gct", "../formats/all_aml_50genes.cls"),
    ],
)
def test_exports_are_told_from_their_sample_sheets(data, labels):
    data, labels = (str(require_data_file(f"exports/{name}")) for name in (data, labels))
    assert assign_file_roles([labels, data]) == FileRoles(data, labels)
