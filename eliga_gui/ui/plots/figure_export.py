"""Export of the report with its figures, in a worker thread."""

import asyncio
import base64
import gc
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from eliga_gui.app.tasks import run_in_thread
from eliga_gui.reporting.figures.catalog import (
    list_comparison_figures,
    list_subset_figures,
)
from eliga_gui.reporting.figures.chart import ChartSpec
from eliga_gui.reporting.figures.rendering import encode_chart
from eliga_gui.reporting.output_files import write_output_file
from eliga_gui.reporting.report import ReportFigure, render_report_html
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.plots.pagination import (
    TEXT_HEIGHT_PIXELS,
    TEXT_WIDTH_PIXELS,
    render_paginated_pdf,
)
lazy from eliga_gui.ui.offscreen import ensure_offscreen_application

REPORT_DPI = 192
MAX_PDF_FIGURE_SCALE = 0.8
# The rest of the page is reserved for the figure's heading and caption.
MAX_PDF_FIGURE_HEIGHT_PIXELS = 0.85 * TEXT_HEIGHT_PIXELS


async def save_report(results: StudyResults, path: Path) -> None:
    """Write the report of `results` as PDF if `path` ends in `.pdf`, otherwise as HTML."""
    encode_report = _encode_pdf_report if path.suffix.lower() == ".pdf" else _encode_html_report

    def write_report() -> None:
        subset_charts = [figure.make_chart() for figure in list_subset_figures(results)]
        comparison_charts = [figure.make_chart() for figure in list_comparison_figures(results)]
        write_output_file(path, encode_report(results, subset_charts, comparison_charts))

    await run_in_thread(write_report)


def run_offscreen(coroutine: Coroutine[Any, Any, None]) -> None:
    """Run `coroutine` without a display, creating an offscreen `QApplication` if none exists."""
    ensure_offscreen_application()
    # Garbage collection in a worker thread would destroy Qt objects there and crash the process.
    gc.disable()
    try:
        asyncio.run(coroutine)
    finally:
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        gc.enable()


def _encode_html_report(
    results: StudyResults,
    subset_charts: Sequence[ChartSpec],
    comparison_charts: Sequence[ChartSpec],
) -> bytes:
    """Return the report as UTF-8 HTML with the figures embedded as PNG data URIs."""

    def embed_figure(chart: ChartSpec) -> ReportFigure:
        png_base64 = base64.b64encode(encode_chart(chart, ".png", REPORT_DPI)).decode()
        width, height = chart.size_pixels
        return ReportFigure(
            chart.title, chart.caption, f"data:image/png;base64,{png_base64}", width, height
        )

    return render_report_html(
        results,
        [embed_figure(chart) for chart in subset_charts],
        [embed_figure(chart) for chart in comparison_charts],
    ).encode()


def _encode_pdf_report(
    results: StudyResults,
    subset_charts: Sequence[ChartSpec],
    comparison_charts: Sequence[ChartSpec],
) -> bytes:
    """Return the report as a PDF with vector figures, each scaled to fit a page."""
    charts: dict[str, ChartSpec] = {}

    def register_figure(chart: ChartSpec) -> ReportFigure:
        source = f"figure:{len(charts)}"
        charts[source] = chart
        width, height = chart.size_pixels
        scale = min(
            MAX_PDF_FIGURE_SCALE, TEXT_WIDTH_PIXELS / width, MAX_PDF_FIGURE_HEIGHT_PIXELS / height
        )
        return ReportFigure(
            chart.title, chart.caption, source, int(width * scale), int(height * scale)
        )

    html = render_report_html(
        results,
        [register_figure(chart) for chart in subset_charts],
        [register_figure(chart) for chart in comparison_charts],
        is_paginated=True,
    )
    return render_paginated_pdf(html, charts)
