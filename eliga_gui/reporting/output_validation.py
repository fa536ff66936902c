"""Refuse output paths that would replace an input. The CLI and the window both call this."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from gzip import BadGzipFile
from pathlib import Path

from eliga_gui.core.errors import InputError, describe_os_error
from eliga_gui.data.dataset import Dataset
from eliga_gui.io.cell_matrix import ignore_progress
from eliga_gui.io.options import PARSING_OPTIONS, ReadOptions
from eliga_gui.io.readers.files import read_file
from eliga_gui.io.readers.layout import ReadRequest
from eliga_gui.io.readers.request import LayoutHints
from eliga_gui.io.readers.text_source import read_text
from eliga_gui.io.table import SourceTable
from eliga_gui.project import file_format
from eliga_gui.project.project import Project
from eliga_gui.project.storage import is_project_file
lazy from eliga_gui.reporting import export_detection, input_matching

_SIGNATURE_BYTES = 64
# The limits of the search for a header in a file that cannot be parsed.
_MAX_HEADER_LINES = 20
_MAX_HEADER_CHARACTERS = 2**16
_MAX_HEADER_FEATURES = 10
_NON_TABLE_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|%PDF-|\s*<(!doctype html|html[\s>]|\?xml\s|svg\s)", re.IGNORECASE
)


def validate_output_paths(
    output_paths: Iterable[Path],
    project: Project,
    input_paths: Iterable[str | Path | None] = (),
    *,
    allow_project: bool = False,
) -> None:
    """Raise `InputError` if writing one of `output_paths` would replace an input.

    `input_paths` are the files that the current command reads, compared by file identity. A project
    stores no paths, so its inputs are recognized by content. This parses existing tables and can
    be slow: the window must call it in a worker thread. `allow_project` permits replacing a
    project file, as Save As does.
    """
    known_paths = [path for path in input_paths if path]
    for path in output_paths:
        try:
            reason = _find_conflict(path, project, known_paths, allow_project)
        except OSError as error:
            reason = (
                f"could not be read to check that it is not an input ({describe_os_error(error)})"
            )
        if reason:
            raise InputError(f"{path} {reason}, so it was not overwritten; choose another name.")


def _find_conflict(
    path: Path, project: Project, input_paths: Sequence[str | Path], allow_project: bool
) -> str | None:
    """Return why `path` must not be replaced, as a predicate of a sentence, or None."""
    if not path.is_file():
        return None
    for input_path in input_paths:
        with suppress(OSError):
            if path.samefile(input_path):
                return "is an input file that is in use"
    if not allow_project and is_project_file(path):
        return "is a project"
    with path.open("rb") as file:
        signature = file.read(_SIGNATURE_BYTES)
    is_archive = signature.startswith(b"PK") and file_format.HEADER_MEMBER.encode() in signature
    if not signature or is_archive or _NON_TABLE_SIGNATURE.match(signature):
        return None
    return _find_content_conflict(path, project)


def _find_content_conflict(path: Path, project: Project) -> str | None:
    """Return which input of `project` the content of `path` matches, or None."""
    candidates = [*(study.dataset for study in project.studies), project.dataset]
    datasets = list({id(d): d for d in candidates if d is not None}.values())
    options = [project.options, *(study.plan.options for study in project.studies)]
    cost_mappings = [study_options.costs for study_options in options if study_options.costs]
    if not datasets and not cost_mappings:
        return None
    # An export that lists samples and classes is a valid labels file, so the name decides.
    is_named_as_labels = Path(project.read_options.labels or "").name == path.name
    if not is_named_as_labels and export_detection.is_export(path, datasets, project.studies):
        return None
    for table in _read_candidate_tables(path, project.read_options, datasets):
        for dataset in datasets:
            if input_matching.contains_samples(table, dataset):
                return f"contains samples of this project's input data ({dataset.name})"
            if input_matching.contains_labels(table, dataset):
                return f"contains the class labels of this project's input data ({dataset.name})"
        if any(input_matching.contains_costs(table, costs) for costs in cost_mappings):
            return "contains this project's feature costs"
    return None


def _read_candidate_tables(
    path: Path, stored_options: ReadOptions, datasets: Sequence[Dataset]
) -> Iterator[SourceTable]:
    """Yield `path` parsed with the default and the stored layout, by sheet and by orientation.

    Only the latest data's `ReadOptions` are stored, and the file may have been re-saved since.
    Raise `InputError` if the default options fail on a file that may still be an input.
    """
    hints = LayoutHints(
        feature_names={name for dataset in datasets for name in dataset.feature_names}
    )
    layout = {name: getattr(stored_options, name) for name in PARSING_OPTIONS - {"labels"}}
    pending = [ReadOptions(), ReadOptions(**layout)]
    visited: list[ReadOptions] = []
    default_error: InputError | None = None
    while pending:
        if (options := pending.pop(0)) in visited:
            continue
        visited.append(options)
        try:
            table = read_file(path, ReadRequest(options, ignore_progress, hints))
        except InputError as error:
            if options == ReadOptions():
                default_error = error
            if options.samples_in == "auto":
                pending += [options.replace_values(samples_in=side) for side in ("rows", "columns")]
            continue
        detected = table.read_metadata.resolved_options
        if options.samples_in == "auto" and "header" in detected:
            opposite = "rows" if detected.get("samples_in") == "columns" else "columns"
            pending.append(options.replace_values(samples_in=opposite))
        if options.sheet is None:
            sheets = (sheet for sheet in table.sheets if sheet != detected.get("sheet"))
            pending += [ReadOptions(sheet=sheet) for sheet in sheets]
        yield table
    if default_error and default_error.option == "sheet":
        raise InputError(
            f"{path} is a workbook whose sheets could not all be compared with this project's "
            "input data, so it was not overwritten; choose another name."
        )
    if default_error and (dataset := _match_header(path, datasets)):
        raise InputError(
            f"{path} cannot be parsed but has the feature names of this project's input data "
            f"({dataset.name}), so it was not overwritten; choose another name."
        )


def _match_header(path: Path, datasets: Sequence[Dataset]) -> Dataset | None:
    """Return the dataset whose leading feature names all occur in one of the first lines."""
    try:
        lines = read_text(
            path,
            "auto",
            ignore_progress,
            lambda source: source.peek_lines(_MAX_HEADER_LINES, _MAX_HEADER_CHARACTERS),
        )
    except InputError, EOFError, BadGzipFile, zlib.error:
        return None
    for line in lines:
        cells = {cell.strip(" \"'\n") for cell in re.split(r"[,;\t|]", line)} | set(line.split())
        for dataset in datasets:
            if cells.issuperset(dataset.feature_names[:_MAX_HEADER_FEATURES]):
                return dataset
    return None
