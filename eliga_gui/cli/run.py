"""`eliga run`: search a data file and print the results."""

import sys
from collections.abc import Iterable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from eliga_gui.cli import data_options, study_options
from eliga_gui.cli.flags import JsonResultsFlag, SettingsFlag, parse_settings
from eliga_gui.cli.output import print_results
from eliga_gui.cli.study_runner import raise_afterwards, run_study
from eliga_gui.core.declarations import OptionSet
from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.leakage import find_leaking_features
from eliga_gui.data.splits import SmallClassError
from eliga_gui.io.loading import list_input_paths, load_dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.project.project import Project
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.study.list_origin import mark_list_origin
from eliga_gui.study.option_dependencies import resolve_options
from eliga_gui.study.options import StudyOptions
from eliga_gui.study.plan import Plan, make_plan
from eliga_gui.study.study import Study
lazy from eliga_gui.project.storage import ProjectFile
lazy from eliga_gui.reporting.exports import write_features_csv
lazy from eliga_gui.reporting.output_validation import validate_output_paths

MAX_LEAKAGE_WARNINGS = 10


def run_search(
    data: data_options.DataFileArgument,
    target: data_options.TargetFlag = None,
    group: data_options.GroupFlag = None,
    sample_id: data_options.SampleIdFlag = None,
    batch: data_options.BatchFlag = None,
    covariate: data_options.CovariateFlag = None,
    ignore: data_options.IgnoreFlag = None,
    labels: data_options.LabelsFlag = None,
    annotations: data_options.AnnotationsFlag = None,
    samples_in: data_options.SamplesInFlag = None,
    sheet: data_options.SheetFlag = None,
    drop_class: data_options.DropClassFlag = None,
    positive_class: study_options.PositiveClassFlag = None,
    test: study_options.TestRowsFlag = None,
    validation: study_options.ValidationRowsFlag = None,
    split_column: data_options.SplitColumnFlag = None,
    folds: study_options.FoldsFlag = None,
    preset: study_options.PresetFlag = None,
    method: study_options.MethodsFlag = None,
    comparison: study_options.ComparisonFlag = None,
    classifier: study_options.ClassifierFlag = None,
    min_features: study_options.MinFeaturesFlag = None,
    max_features: study_options.MaxFeaturesFlag = None,
    forced: study_options.ForcedFlag = None,
    excluded: study_options.ExcludedFlag = None,
    costs: study_options.CostsFlag = None,
    given_list: study_options.GivenListFlag = None,
    sweep: study_options.SweepFlag = None,
    permutations: study_options.PermutationsFlag = None,
    runs: study_options.RunsFlag = None,
    seed: study_options.SeedFlag = None,
    workers: study_options.WorkersFlag = None,
    scheduler: study_options.SchedulerFlag = None,
    settings: SettingsFlag = None,
    as_json: JsonResultsFlag = False,
    features_csv: Annotated[
        Path | None, typer.Option(metavar="F", help="Write the selected features here.")
    ] = None,
    project_path: Annotated[
        Path | None,
        typer.Option(
            "--project",
            metavar="F",
            help="Keep the search in this project, new or not, as it runs.",
        ),
    ] = None,
) -> None:
    """Search for the features that tell the classes apart, and test them."""
    flag_values = {
        "target": target,
        "group": group,
        "sample_id": sample_id,
        "batch": batch,
        "covariates": covariate,
        "ignore": ignore,
        "labels": labels,
        "annotations": annotations,
        "samples_in": samples_in,
        "sheet": sheet,
        "drop_classes": drop_class,
        "split_column": split_column,
        "positive_class": positive_class,
        "folds": folds,
        "test_scheme": None if folds is None else "folds",
        "preset": preset,
        "methods": method,
        "comparison": comparison,
        "classifier": classifier,
        "min_features": min_features,
        "max_features": max_features,
        "forced": forced,
        "excluded": excluded,
        "costs": costs,
        "given_list": given_list,
        "permutations": permutations,
        "runs": runs,
        "seed": seed,
        "workers": workers,
        "scheduler": scheduler,
    }
    if folds is not None and test is not None:
        raise InputError("--folds and --test both say which rows are tested; give one of them.")
    values: dict[str, object] = {
        **parse_settings(settings),
        **{name: value for name, value in flag_values.items() if value is not None},
        **study_options.parse_partition_flag("test", test),
        **study_options.parse_partition_flag("validation", validation),
        **study_options.parse_sweep_flag(sweep),
    }
    if values.keys() & study_options.RANDOM_SPLIT_OPTIONS[Partition.TEST]:
        values.setdefault("split_column", "")
    read_options = data_options.make_read_options(_pop_values(values, ReadOptions))
    runtime_options = RuntimeOptions.from_values(**_pop_values(values, RuntimeOptions))
    preset_name = values.pop("preset", None)
    options = resolve_options(
        None if preset_name is None else str(preset_name), study_options.parse_study_values(values)
    )
    costs_path = values.get("costs")
    input_paths = (*list_input_paths(data, read_options), str(costs_path) if costs_path else None)
    _check_output_paths([features_csv, project_path], input_paths)

    dataset = load_dataset(data, read_options)
    study_options.check_split_conflicts(dataset, values)
    study = Study("Search 1", dataset, _make_plan_with_leakage_check(dataset, options))
    project_file = ProjectFile(project_path) if project_path else None
    project = _build_project(project_file, study, read_options)
    study.plan = mark_list_origin(dataset, study.plan, project.studies[:-1])
    if features_csv:
        validate_output_paths([features_csv], project, input_paths)
    _print_notes(study, read_options, values)
    save_project = partial(project_file.save, project) if project_file else None
    save_error = run_study(study, runtime_options, save_project)
    with raise_afterwards(save_error):
        print_results(study, as_json)
        if features_csv:
            write_features_csv(study, features_csv)


def _pop_values(values: dict[str, object], option_set: type[OptionSet]) -> dict[str, object]:
    """Remove the options of `option_set` from `values`, and return them."""
    return {name: values.pop(name) for name in option_set.model_fields if name in values}


def _check_output_paths(
    output_paths: Iterable[Path | None], input_paths: Iterable[str | Path | None]
) -> None:
    """Raise `InputError` before the search if an output path is invalid or already in use."""
    used_paths = {Path(path).resolve() for path in input_paths if path}
    for path in filter(None, output_paths):
        if path.is_dir() or not path.parent.is_dir():
            reason = "it is a directory" if path.is_dir() else "its directory does not exist"
            raise InputError(f"{path} cannot be written: {reason}.")
        if path.resolve() in used_paths:
            raise InputError(f"{path} is already used by this command; choose another name.")
        used_paths.add(path.resolve())


def _make_plan_with_leakage_check(dataset: Dataset, options: StudyOptions) -> Plan:
    """Return the plan, with a note for each feature that may leak the target.

    In an interactive terminal, first offer to exclude those features.
    """
    try:
        plan = make_plan(dataset, options)
    except SmallClassError as error:
        raise InputError(f"{error} --drop-class NAME leaves a class out.") from None
    leaks = [
        leak for leak in find_leaking_features(dataset) if leak.feature not in options.excluded
    ]
    warnings = [leak.message for leak in leaks[:MAX_LEAKAGE_WARNINGS]]
    if leaks and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        prompt = "\n".join([*warnings, "Leave out?"])
        if typer.confirm(prompt, default=True, err=True):
            excluded = (*options.excluded, *(leak.feature for leak in leaks))
            return make_plan(dataset, options.replace_values(excluded=excluded), plan.split_groups)
    return plan.model_copy(update={"notes": (*warnings, *plan.notes)})


def _build_project(
    project_file: ProjectFile | None, study: Study, read_options: ReadOptions
) -> Project:
    """Return a project with the studies in `project_file`, then `study` under an unused name."""
    saved_studies = []
    if project_file and project_file.path.exists() and project_file.path.stat().st_size:
        saved_studies = project_file.load().studies
    used_names = {saved_study.name for saved_study in saved_studies}
    names = (f"Search {number}" for number in count(len(saved_studies) + 1))
    study.name = next(name for name in names if name not in used_names)
    return Project(study.dataset, read_options, study.plan.options, [*saved_studies, study])


def _print_notes(study: Study, read_options: ReadOptions, option_names: Iterable[str]) -> None:
    """Print the inferred target, the dataset's and the plan's notes, and unused `option_names`."""
    if read_options.target is None:
        target = study.dataset.target
        column, classes = quote_text(target.name), format_quoted_list(target.class_names)
        print(f"Note: The class is the column {column}: {classes}.", file=sys.stderr)
    unused_option_notes = filter(None, map(study.plan.explain_unused_option, option_names))
    for note in (*study.dataset.notes, *study.plan.notes, *unused_option_notes):
        print(f"Note: {note}", file=sys.stderr)
