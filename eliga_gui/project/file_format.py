"""The members of a project archive, as documented in docs/project-file.md."""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import PositiveInt

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Record
from eliga_gui.core.version import VERSION
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.limits import MAX_FEATURES, MAX_SAMPLES, get_available_memory
from eliga_gui.io.options import ReadOptions
from eliga_gui.project.archive import compute_digest, read_records, write_records
from eliga_gui.project.integrity import check_dataset, check_study
from eliga_gui.project.migrations import (
    FORMAT_VERSION,
    RecordKind,
    migrate_record,
    restart_outdated_searches,
)
from eliga_gui.project.project import Project
from eliga_gui.study.jobs import parse_job_key
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.plan import Plan
from eliga_gui.study.results import Checkpoint, JobResult
from eliga_gui.study.study import Study

# The first member, small and never compressed.
HEADER_MEMBER = "eliga.json"
CONTENTS_MEMBER = "project.json"
_MAX_HEADER_BYTES = 10_000
# An upper bound on the ratio of the memory of parsed JSON to the size of its text.
_JSON_MEMORY_FACTOR = 12

# The exceptions that zipfile, json, numpy and pydantic raise for corrupt input.
_CORRUPTION_ERRORS = (
    BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    ArithmeticError,
    RuntimeError,
    AttributeError,
    SyntaxError,
    OSError,
)


class _Header(Record):
    """The fields of HEADER_MEMBER that are read."""

    format: PositiveInt
    revision: str


class _StudyEntry(Record):
    """The fields of a Study that are stored in CONTENTS_MEMBER."""

    name: str
    # The digest of the data set.
    dataset: str
    created: datetime
    versions: dict[str, str]
    picked_sizes: dict[int, int]
    failures: dict[str, str]
    # The keys of the jobs, in the order of their records.
    results: tuple[str, ...]
    checkpoints: tuple[str, ...]


class _Contents(Record):
    """The record in CONTENTS_MEMBER."""

    # The digest of Project.dataset.
    dataset: str | None
    read_options: ReadOptions
    options: StudyOptions
    studies: tuple[_StudyEntry, ...]


class _UnsupportedFileError(Exception):
    """The file is intact but exceeds a limit. The message is a predicate for the file's name."""


@contextmanager
def open_archive(path: Path) -> Iterator[ZipFile]:
    """Open the zip file at `path`, converting read errors in the block to InputError."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path.name} cannot be opened: {error.strerror}.") from error
    try:
        with file, ZipFile(file) as archive:
            yield archive
    except _UnsupportedFileError as error:
        raise InputError(f"{path.name} {error}") from None
    except MemoryError:
        raise InputError(f"{path.name} does not fit in the free memory.") from None
    except _CORRUPTION_ERRORS as error:
        raise InputError(
            f"{path.name} is damaged or is not an ELIGA project, so it cannot be opened. It has "
            "been left as it is; try a backup or an earlier copy."
        ) from error


def _read_header(archive: ZipFile) -> _Header:
    """Return the header of `archive`, which must not be of a newer format."""
    with archive.open(HEADER_MEMBER) as member:
        header = json.loads(member.read(_MAX_HEADER_BYTES))
    if header["format"] > FORMAT_VERSION:
        raise _UnsupportedFileError(
            f"was saved by a newer version of ELIGA than this one ({VERSION}). Update ELIGA to "
            "open it."
        )
    return _Header(format=header["format"], revision=str(header["revision"]))


def read_revision(archive: ZipFile) -> str:
    """Return the random token that identifies the save that wrote `archive`."""
    return _read_header(archive).revision


def collect_datasets(project: Project) -> dict[str, Dataset]:
    """Return the distinct data sets of `project` and of its studies, by digest."""
    datasets = [project.dataset, *(study.dataset for study in project.studies)]
    return {compute_digest(dataset): dataset for dataset in datasets if dataset is not None}


def write_dataset(archive: ZipFile, dataset: Dataset) -> None:
    """Write `dataset` to `archive` under its digest."""
    write_records(archive, f"data/{compute_digest(dataset)}", [dataset])


def read_dataset(archive: ZipFile, digest: str, version: int) -> Dataset:
    """Read, migrate from format `version` and check the data set that is stored as `digest`."""
    _check_memory(archive, f"data/{digest}")
    (dataset,) = _load_records(archive, f"data/{digest}", "dataset", version, Dataset)
    if dataset.n_samples > MAX_SAMPLES or dataset.n_features > MAX_FEATURES:
        raise _UnsupportedFileError(
            f"is past the limit of {MAX_SAMPLES:,} samples and {MAX_FEATURES:,} features."
        )
    check_dataset(dataset)
    return dataset


def write_project(archive: ZipFile, project: Project, revision: str) -> None:
    """Write `project` to `archive`, except for its data sets, which `write_dataset` writes."""
    archive.writestr(
        HEADER_MEMBER,
        json.dumps({"format": FORMAT_VERSION, "eliga": VERSION, "revision": revision}),
    )
    contents = _Contents(
        dataset=None if project.dataset is None else compute_digest(project.dataset),
        read_options=project.read_options,
        options=project.options,
        studies=tuple(
            _StudyEntry(
                name=study.name,
                dataset=compute_digest(study.dataset),
                created=study.created,
                versions=study.versions,
                picked_sizes=study.picked_sizes,
                failures=study.failures,
                results=tuple(study.results),
                checkpoints=tuple(study.checkpoints),
            )
            for study in project.studies
        ),
    )
    archive.writestr(
        CONTENTS_MEMBER, contents.model_dump_json(indent=1), ZIP_DEFLATED, compresslevel=1
    )
    for index, study in enumerate(project.studies):
        write_records(archive, f"studies/{index}/plan", [study.plan])
        write_records(archive, f"studies/{index}/results", study.results.values())
        write_records(archive, f"studies/{index}/checkpoints", study.checkpoints.values())


def read_project(archive: ZipFile, load_dataset: Callable[[str, int], Dataset]) -> Project:
    """Read, migrate and check a project. `load_dataset` takes a digest and a format version."""
    version = _read_header(archive).format
    _check_memory(archive)
    contents = _Contents.model_validate(
        migrate_record("contents", json.loads(archive.read(CONTENTS_MEMBER)), version)
    )
    load_dataset = cache(load_dataset)
    studies = [
        _read_study(
            archive, f"studies/{index}", entry, load_dataset(entry.dataset, version), version
        )
        for index, entry in enumerate(contents.studies)
    ]
    dataset = None if contents.dataset is None else load_dataset(contents.dataset, version)
    return Project(dataset, contents.read_options, contents.options, studies)


def _read_study(
    archive: ZipFile, prefix: str, entry: _StudyEntry, dataset: Dataset, version: int
) -> Study:
    """Read, migrate and check the study of `entry`, whose members are under `prefix`."""
    (plan,) = _load_records(archive, f"{prefix}/plan", "plan", version, Plan)
    results: dict[str, JobResult] = {}
    records = read_records(archive, f"{prefix}/results")
    for key, (raw_record, arrays) in zip(entry.results, records, strict=True):
        record = migrate_record("result", raw_record, version)
        results[key] = parse_job_key(key).result_type.model_validate(record, context=arrays)
    checkpoints = _load_records(archive, f"{prefix}/checkpoints", "checkpoint", version, Checkpoint)
    study = Study(
        name=entry.name,
        dataset=dataset,
        plan=plan,
        results=results,
        checkpoints={
            key: checkpoint
            for key, checkpoint in zip(entry.checkpoints, checkpoints, strict=True)
            if key not in results
        },
        failures=entry.failures,
        picked_sizes=entry.picked_sizes,
        created=entry.created,
        versions=entry.versions,
    )
    check_study(study)
    restart_outdated_searches(study, version)
    return study


def _load_records[R: Record](
    archive: ZipFile, name: str, kind: RecordKind, version: int, record_type: type[R]
) -> list[R]:
    """Return the records in `name`, migrated from format `version` and validated."""
    records = read_records(archive, name)
    return [
        record_type.model_validate(migrate_record(kind, raw_record, version), context=arrays)
        for raw_record, arrays in records
    ]


def _check_memory(archive: ZipFile, prefix: str = "") -> None:
    """Raise _UnsupportedFileError if the members under `prefix` exceed the available memory.

    The declared sizes are reliable, because zipfile never decompresses more than that.
    """
    required_bytes = sum(
        member.file_size * (1 if member.filename.endswith(".npy") else _JSON_MEMORY_FACTOR)
        for member in archive.infolist()
        if member.filename.startswith(prefix)
    )
    if required_bytes > (available_bytes := get_available_memory()):
        raise _UnsupportedFileError(
            f"needs {required_bytes / 1e9:,.1f} GB of memory, and "
            f"{available_bytes / 1e9:,.1f} GB are free. Close other programs, or open it on a "
            "larger computer."
        )
