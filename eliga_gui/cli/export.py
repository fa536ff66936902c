"""`eliga export`: a project's results as tables, figures and a report."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from eliga_gui.cli.flags import JsonResultsFlag, parse_settings
from eliga_gui.cli.output import print_results, print_search_comparison
from eliga_gui.cli.result_selection import (
    MethodFlag,
    ProjectArgument,
    SearchFlag,
    SizeFlag,
    load_selected_results,
)
from eliga_gui.cli.study_options import PositiveClassFlag, PrevalenceFlag, pop_reporting_values
from eliga_gui.core.errors import InputError
from eliga_gui.project.storage import ProjectFile
from eliga_gui.reporting.exports import EXPORT_FORMATS
from eliga_gui.reporting.output_validation import validate_output_paths
from eliga_gui.study.options import ReportingOptions
lazy from eliga_gui.reporting.figures import figure_files
lazy from eliga_gui.ui.plots import figure_export

_REPORTING_OPTION_NAMES = ", ".join(ReportingOptions.model_fields)


def _make_file_flag(help: str) -> Any:
    return typer.Option(metavar="F", help=help, show_default=False)


def export_results(
    project_path: ProjectArgument,
    features_csv: Annotated[Path | None, _make_file_flag("The selected features.")] = None,
    workbook: Annotated[
        Path | None, _make_file_flag("An Excel workbook of all tables, with a calculator.")
    ] = None,
    model_json: Annotated[Path | None, _make_file_flag("The final model.")] = None,
    performance_csv: Annotated[Path | None, _make_file_flag("AUC, sensitivity and so on.")] = None,
    statistics_csv: Annotated[Path | None, _make_file_flag("Every feature's statistics.")] = None,
    sizes_csv: Annotated[Path | None, _make_file_flag("The test score of each list size.")] = None,
    runs_csv: Annotated[Path | None, _make_file_flag("Every run's list and scores.")] = None,
    history_csv: Annotated[
        Path | None, _make_file_flag("Fitness and list size by generation.")
    ] = None,
    comparison_csv: Annotated[Path | None, _make_file_flag("The comparison of methods.")] = None,
    splits_csv: Annotated[Path | None, _make_file_flag("Each sample's part in each run.")] = None,
    predictions_csv: Annotated[
        Path | None, _make_file_flag("The predictions for test rows.")
    ] = None,
    data_csv: Annotated[Path | None, _make_file_flag("The data cut down to the list.")] = None,
    data_arff: Annotated[Path | None, _make_file_flag("The same, for Weka.")] = None,
    report_paths: Annotated[
        list[Path] | None,
        typer.Option("--report", metavar="F", help="The report: F.html or F.pdf; repeatable."),
    ] = None,
    figure_directory: Annotated[
        Path | None, typer.Option("--figures", metavar="DIRECTORY", help="Every figure.")
    ] = None,
    figure_format: Annotated[
        Literal["all", "png", "svg", "pdf"], typer.Option(help="The format of those figures.")
    ] = "all",
    search: SearchFlag = None,
    method: MethodFlag = None,
    size: SizeFlag = None,
    positive_class: PositiveClassFlag = None,
    prevalence: PrevalenceFlag = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help=f"One of {_REPORTING_OPTION_NAMES}."),
    ] = None,
    compare: Annotated[
        str | None, typer.Option(metavar="NAME", help="Print the search beside this other one.")
    ] = None,
    compare_method: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of that other search's methods.")
    ] = None,
    as_json: JsonResultsFlag = False,
) -> None:
    """Write a project's results to files, or print them."""
    paths_by_format = {
        "features.csv": features_csv,
        "workbook.xlsx": workbook,
        "model.json": model_json,
        "performance.csv": performance_csv,
        "statistics.csv": statistics_csv,
        "sizes.csv": sizes_csv,
        "runs.csv": runs_csv,
        "history.csv": history_csv,
        "comparison.csv": comparison_csv,
        "splits.csv": splits_csv,
        "predictions.csv": predictions_csv,
        "data.csv": data_csv,
        "data.arff": data_arff,
    }
    table_paths = {key: path for key, path in paths_by_format.items() if path}
    file_paths = [*table_paths.values(), *(report_paths or ())]
    if len({path.resolve() for path in file_paths}) < len(file_paths):
        raise InputError("Two exports have the same file name; give each its own.")
    values = parse_settings(settings)
    reporting_values = pop_reporting_values(values, positive_class, prevalence)
    if values:
        raise InputError(
            f"{next(iter(values))} cannot be set after a search. These can: "
            f"{_REPORTING_OPTION_NAMES}."
        )
    project = ProjectFile(project_path).load()
    other_results = None
    if compare is not None or compare_method is not None:
        # This comes first, so that `size` does not apply to it if both are of one study.
        other_results = load_selected_results(
            project_path, project, compare or search, compare_method, None, reporting_values
        )
    results = load_selected_results(project_path, project, search, method, size, reporting_values)
    formats = ("png", "svg", "pdf") if figure_format == "all" else (figure_format,)
    suffixes = [f".{name}" for name in formats]
    figure_paths = []
    if figure_directory:
        figure_paths = figure_files.list_figure_paths(results, figure_directory, suffixes)
    validate_output_paths([*file_paths, *figure_paths], project)
    if workbook and workbook.suffix.lower() != ".xlsx":
        raise InputError(f"The name of the workbook must end in .xlsx, unlike {workbook.name}.")
    for key, path in table_paths.items():
        # The comparison table keeps all configurations, with `method` as the reference.
        is_filtered = method is not None and key != "comparison.csv"
        exported_results = results.drop_other_configurations() if is_filtered else results
        EXPORT_FORMATS[key].write_file(exported_results, path)
    for path in report_paths or ():
        figure_export.run_offscreen(figure_export.save_report(results, path))
    if figure_directory:
        figure_files.save_figures(results, figure_directory, suffixes)
    if other_results is not None:
        print_search_comparison(results, other_results, as_json)
    elif as_json or not (file_paths or figure_directory):
        print_results(results.study, as_json, method and results.selected.label)
