"""Recognize ELIGA's own exported tables, which repeat input data but may be replaced."""

import csv
import re
import zipfile
import zlib
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Ints
from eliga_gui.data.dataset import Dataset
from eliga_gui.io.cell_matrix import ignore_progress
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.files import read_file
from eliga_gui.io.readers.layout import ReadRequest
from eliga_gui.reporting.reduced_data import VERDICT_COLUMN
from eliga_gui.reporting.workbook.encoding import WORKBOOK_AUTHOR
from eliga_gui.study.results import RunResult
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import PICKED_SIZE_LABEL
from eliga_gui.study.summary import summarize_study

_MAX_HEADER_LENGTH = 2**24
_ARFF_ATTRIBUTE_PREFIX = "\n@attribute '"
_RESULT_HEADER = re.compile(
    r"feature,(method,)?rank,source_column,frequency,importance,direction,substitutes,"
    r"|run,(method,)?(feature,source_column,list_size|generation,best_fitness,mean_fitness),"
    r"|feature,(method,)?display_name,source_column,selected,"
    r"|measure,(method,)?class,estimate,low,high,"
    r"|list_size,(method,)?uar,uar_low,uar_high,"
    r"|method,runs,final_list_size,verdict,"
    r"|sample,class(,group)?(,run_\d+)+(,note)?(,verdict)?\r?$"
    r"|sample,(method,)?run,class,predicted,correct,in_headline,"
    r"|sample,predicted,(class,correct,)?missing_values,"
)
_MODEL_JSON_PREFIX = b'{\n  "software": "ELIGA '
_PROPERTIES_MEMBER, _MAX_PROPERTIES_BYTES = "docProps/core.xml", 2**16
_FORMULA_ESCAPE = re.compile(r"^'(?=['\s]*[=+\-@])")


def is_export(path: Path, datasets: Sequence[Dataset], studies: Sequence[Study]) -> bool:
    """Return whether `path` is a file that ELIGA wrote and that none of `datasets` came from."""
    with path.open("rb") as binary_file:
        prefix = binary_file.read(len(_MODEL_JSON_PREFIX))
    if prefix == _MODEL_JSON_PREFIX:
        return True
    if prefix.startswith(b"PK"):
        return _is_exported_workbook(path, datasets)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header = file.readline(_MAX_HEADER_LENGTH)
        while header.startswith("% ") or header.lstrip('"# ').startswith(PICKED_SIZE_LABEL):
            header = file.readline(_MAX_HEADER_LENGTH)
        is_arff = header.startswith("@relation '") and (
            file.read(len(_ARFF_ATTRIBUTE_PREFIX)) == _ARFF_ATTRIBUTE_PREFIX
        )
    if not is_arff and not header.startswith(("sample_id,", "sample_id_,")):
        # A study can be run on a result table, for example on the scores of the predictions.
        return bool(_RESULT_HEADER.match(header)) and not any(
            _has_all_features(_parse_csv_header(header), dataset) for dataset in datasets
        )
    if is_arff:
        try:
            names = list(read_file(path, ReadRequest(ReadOptions(), ignore_progress)).column_names)
        except InputError:
            return False
    elif header.endswith("\r\n"):
        names = _parse_csv_header(header)
    else:
        return False
    return not any(_has_all_features(names, dataset) for dataset in datasets) and any(
        _is_reduced_data(names if is_arff else names[1:], dataset, studies) for dataset in datasets
    )


def _is_exported_workbook(path: Path, datasets: Sequence[Dataset]) -> bool:
    """Return whether `path` is a workbook as ELIGA wrote it, and not the source of a dataset.

    A spreadsheet program that saves it changes its properties, and it may then hold new data.
    """
    try:
        with zipfile.ZipFile(path) as archive, archive.open(_PROPERTIES_MEMBER) as member:
            root = ElementTree.fromstring(member.read(_MAX_PROPERTIES_BYTES))
        properties = {element.tag.rpartition("}")[2]: element.text for element in root}
        if properties.get("creator") != WORKBOOK_AUTHOR or (
            properties.get("created") != properties.get("modified")
        ):
            return False
        # The data set that the workbook was made from cannot have been read from it.
        if not (
            others := [
                d for d in datasets if d.name != properties.get("subject") or d.name == path.name
            ]
        ):
            return True
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            headers = [
                list(map(str, row))
                for name in workbook.sheet_names
                for row in workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    nrows=1
                )
            ]
    except zipfile.BadZipFile, zlib.error, KeyError, ElementTree.ParseError, CalamineError:
        return False
    return not any(_has_all_features(header, dataset) for header in headers for dataset in others)


def _parse_csv_header(header: str) -> list[str]:
    """Return the column names in the line `header` without formula escapes; [] if invalid."""
    try:
        return [_FORMULA_ESCAPE.sub("", name) for name in next(csv.reader([header]))]
    except csv.Error:
        return []


def _has_all_features(names: Sequence[str], dataset: Dataset) -> bool:
    """Return whether `names` has every feature of `dataset`, in the order of its source file."""
    feature_names = set(dataset.feature_names)
    return tuple(name for name in names if name in feature_names) == dataset.feature_names


def _is_reduced_data(names: Sequence[str], dataset: Dataset, studies: Sequence[Study]) -> bool:
    """Return whether `names`, without the id column, is a reduced-data header for `dataset`."""
    if not names or names[-1] != dataset.target.name:
        return False
    feature_indices = {name: index for index, name in enumerate(dataset.feature_names)}
    metadata_names = {dataset.group_column or "group", "split", VERDICT_COLUMN}
    metadata_names |= {variable.name for variable in dataset.batches}
    metadata_names |= {f"{name}_" for name in metadata_names}
    metadata_names -= feature_indices.keys()
    metadata_names |= {dataset.feature_names[index] for index in dataset.covariates}
    selected = list(dropwhile(metadata_names.__contains__, names[:-1]))
    if not selected or any(name not in feature_indices for name in selected):
        return False
    indices = [feature_indices[name] for name in selected]
    if len(indices) == dataset.n_features - len(dataset.covariates):
        # The input with reordered columns also has every feature, so require the exported order.
        return any(
            [feature.name for feature in summary.features] == selected
            for study in studies
            for summary in summarize_study(study)
        )
    if len(indices) <= dataset.n_features / 2 or indices != sorted(indices):
        return True
    # The input with a few columns deleted looks the same, so require a subset that was selected.
    return any(
        set(selected) == {study.dataset.feature_names[index] for index in subset}
        for study in studies
        for result in study.results.values()
        if isinstance(result, RunResult)
        for subset in _list_subsets(result)
    )


def _list_subsets(result: RunResult) -> list[Ints]:
    """Return the feature indices of the selected subset and of each point on the size curve."""
    curve = result.model_selection.curve if result.model_selection else ()
    return [result.features, *(point.features for point in curve)]
