"""`eliga apply`: predict the classes of new samples with a project's final model."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from eliga_gui.cli import data_options
from eliga_gui.cli.flags import SettingsFlag, parse_settings
from eliga_gui.cli.output import print_json, print_performance
from eliga_gui.cli.result_selection import (
    MethodFlag,
    ProjectArgument,
    SearchFlag,
    SizeFlag,
    load_selected_results,
)
from eliga_gui.cli.study_options import PositiveClassFlag, PrevalenceFlag, pop_reporting_values
from eliga_gui.io.loading import list_input_paths
from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting.names import get_method_name
from eliga_gui.reporting.output_validation import validate_output_paths
from eliga_gui.reporting.prediction_report import apply_model
from eliga_gui.reporting.result_json import serialize_optional_interval, serialize_performance


def predict_samples(
    project_path: ProjectArgument,
    data_path: Annotated[Path, typer.Argument(metavar="DATA", help="The new samples.")],
    output_path: Annotated[
        Path, typer.Option("--out", metavar="F", help="Write the predictions here, as CSV.")
    ],
    search: SearchFlag = None,
    method: MethodFlag = None,
    size: SizeFlag = None,
    positive_class: PositiveClassFlag = None,
    prevalence: PrevalenceFlag = None,
    target: data_options.TargetFlag = None,
    sample_id: data_options.SampleIdFlag = None,
    group: data_options.GroupFlag = None,
    labels: data_options.LabelsFlag = None,
    samples_in: data_options.SamplesInFlag = None,
    sheet: data_options.SheetFlag = None,
    settings: SettingsFlag = None,
    allow_shift: Annotated[
        bool,
        typer.Option("--allow-shift", help="Predict although the samples are on another scale."),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the score as JSON.")] = False,
) -> None:
    """Predict new samples, and score the predictions where their classes are given."""
    values = parse_settings(settings)
    reporting_values = pop_reporting_values(values, positive_class, prevalence)
    options = data_options.make_read_options(
        values,
        target=target,
        sample_id=sample_id,
        group=group,
        labels=labels,
        samples_in=samples_in,
        sheet=sheet,
    )
    project = ProjectFile(project_path).load()
    validate_output_paths([output_path], project, list_input_paths(data_path, options))
    results = load_selected_results(project_path, project, search, method, size, reporting_values)
    report = apply_model(results, data_path, options, allow_shift=allow_shift)
    report.write_csv(output_path)
    notes = list(report.notes)
    if results.is_comparison and method is None:
        name = get_method_name(results.selected)
        notes.append(f"The model is that of “{name}”; --method chooses another.")
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    document = {
        "samples": len(report.rows) - 1,
        "uar": serialize_optional_interval(report.score),
        "recall": serialize_optional_interval(report.recall),
        "accuracy": report.accuracy,
        "classes": results.study.dataset.target.class_names,
        **serialize_performance(results.study, report.performance),
        "size_picked": results.selected.is_size_picked,
        "notes": report.notes,
        "verdict": report.verdict,
        "verdict_sentence": report.verdict_sentence,
    }
    if as_json:
        print_json(document)
        return
    print(report.sentence, report.verdict_sentence, sep="\n")
    if report.performance is not None:
        print_performance(results, report.performance)
