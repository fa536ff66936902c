"""Tests of showing charts, and of exporting plots and reports as PNG, SVG, PDF and HTML."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QGuiApplication, QImage, QPalette

from eliga_gui.data.splits import Split
from eliga_gui.reporting.figures.catalog import (
    list_subset_figures,
)
from eliga_gui.reporting.figures.chart import BarSeries
from eliga_gui.reporting.figures.rendering import encode_chart
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.plots.base import PlotPanel
from eliga_gui.ui.plots.chart_canvas import ChartCanvas
from eliga_gui.ui.plots.colors import get_series_color, make_series_pen
from eliga_gui.ui.plots.figure_export import save_report
from eliga_gui.ui.split.chart import SplitChart
from tests.project.examples import make_example_study
from tests.reporting.figures.test_rendering import CHART, extract_svg_texts


@pytest.fixture
def plot(qtbot):
    """Return a visible plot with a dark palette and markup in its title, label and legend."""
    panel = PlotPanel("<b>Title</b>", "x & <i>", "y")
    qtbot.addWidget(panel)
    panel.add_to_legend(panel.plot_item.plot([0, 1], [1, 1], pen=make_series_pen(0, 2)), "<u>line")
    palette = panel.palette()
    palette.setColor(QPalette.ColorRole.Base, QColor("black"))
    palette.setColor(QPalette.ColorRole.Text, QColor("white"))
    panel.setPalette(palette)
    panel.show()
    return panel


def test_export_of_a_dark_plot_is_white_and_has_its_items(plot):
    chart = plot.get_chart()
    assert (chart.marks[0].y.tolist(), chart.marks[0].style_index) == ([1, 1], 0)
    assert {"<b>Title</b>", "x & <i>", "<u>line"} <= extract_svg_texts(chart)
    assert QImage.fromData(encode_chart(chart, ".png", 50)).pixelColor(0, 0) == QColor("white")


def test_export_of_the_split_chart_has_its_bars_and_counts(qtbot):
    study, split_chart = make_example_study("compared"), SplitChart()
    qtbot.addWidget(split_chart)
    rows = np.arange(study.dataset.n_samples)
    split_chart.show_split(
        study.dataset,
        study.plan,
        Split(train=rows[:60], validation=rows[:0], test=rows[60:], folds=()),
    )
    chart = split_chart.get_chart()
    train_bars, test_bars = (mark for mark in chart.marks if isinstance(mark, BarSeries))
    counts = np.bincount(study.dataset.target.labels[:60]).tolist()
    assert train_bars.lengths.tolist() == test_bars.starts.tolist() == counts
    assert {"Test (30)", "c0", "c1", *map(str, counts)} <= extract_svg_texts(chart)


def test_canvas_follows_its_size_and_palette(qtbot):
    canvas = ChartCanvas(CHART)
    qtbot.addWidget(canvas)
    canvas.resize(500, 300)
    canvas.show()
    qtbot.waitUntil(lambda: canvas.image is not None, timeout=30_000)
    assert canvas.image.rgba.shape[:2] == (300, 500)
    palette = canvas.palette()
    palette.setColor(QPalette.ColorRole.Base, QColor("#102030"))
    canvas.setPalette(palette)
    canvas.resize(640, 320)
    qtbot.waitUntil(lambda: canvas.image.rgba.shape[:2] == (320, 640), timeout=30_000)
    assert canvas.image.rgba[0, 0].tolist() == [0x10, 0x20, 0x30, 255]
    marker = QPointF(*canvas.image.marker_positions[0]).toPoint()
    assert canvas.grab().toImage().pixelColor(marker) == get_series_color(0)


@pytest.mark.parametrize(
    ("extension", "signature"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_save_action_writes_file_format(qtbot, plot, choose_file, tmp_path, extension, signature):
    path = tmp_path / f"figure.{extension}"
    actions = {action.text(): action for action in plot.actions()}
    actions[f"Save as {extension.upper()}…"].trigger()
    choose_file(path)
    qtbot.waitUntil(path.exists, timeout=30_000)
    assert path.read_bytes().startswith(signature)
    if extension == "png":
        assert round(QImage(str(path)).dotsPerMeterX() * 0.0254) == 600


def test_copy_to_clipboard_renders_at_clipboard_dpi(plot, finish):
    finish(plot.copy_to_clipboard())
    assert QGuiApplication.clipboard().image().width() == 2250
    QGuiApplication.clipboard().clear()


def test_reports_embed_every_figure(finish, tmp_path):
    results = StudyResults.from_study(make_example_study("curve"))
    for name in ("report.html", "report.pdf"):
        finish(save_report(results, tmp_path / name))
    html = (tmp_path / "report.html").read_text("utf-8")
    assert (
        html.count('src="data:image/png') == html.count("src=") == len(list_subset_figures(results))
    )
    assert "href=" not in html
    assert (tmp_path / "report.pdf").read_bytes().count(b"/Type /Page\n") >= 4
