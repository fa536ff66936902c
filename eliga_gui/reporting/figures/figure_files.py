"""Writing all figures of a study's results to a directory."""

from collections.abc import Sequence
from pathlib import Path

from eliga_gui.core.errors import InputError, describe_os_error
from eliga_gui.reporting.figures.catalog import list_all_figures
from eliga_gui.reporting.figures.rendering import save_chart
from eliga_gui.study.study_results import StudyResults


def list_figure_paths(
    results: StudyResults, output_directory: Path, suffixes: Sequence[str]
) -> list[Path]:
    """Return the paths that `save_figures` writes."""
    figures = list_all_figures(results)
    return [output_directory / f"{figure.key}{suffix}" for figure in figures for suffix in suffixes]


def save_figures(results: StudyResults, output_directory: Path, suffixes: Sequence[str]) -> None:
    """Write each figure of `results` to `output_directory`, once per suffix in `suffixes`."""
    try:
        output_directory.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create the output directory {output_directory}: {describe_os_error(error)}."
        ) from error
    for figure in list_all_figures(results):
        chart = figure.make_chart()
        for suffix in suffixes:
            save_chart(chart, output_directory / f"{figure.key}{suffix}")
