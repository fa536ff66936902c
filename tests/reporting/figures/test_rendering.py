"""Tests of rendering charts with matplotlib."""

import xml.etree.ElementTree as ET
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eliga_gui.core.errors import InputError
from eliga_gui.reporting.figures.catalog import list_subset_figures
from eliga_gui.reporting.figures.chart import AxisSpec, ChartSeries, ChartSpec, PointLabels
from eliga_gui.reporting.figures.rendering import encode_chart, render_chart_image, save_chart
from eliga_gui.reporting.figures.ticks import format_log_tick, list_log_ticks
from eliga_gui.study.study_results import StudyResults
from tests.planted import make_planted_data, to_dataset
from tests.project.examples import make_example_study
from tests.studies import make_finished_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

USER_TEXTS = ("$x^2$ <b>&", r"$\frac$ µg β", "_Глюкоза", "5% of $a_1$")
CHART = ChartSpec(
    USER_TEXTS[0],
    "",
    AxisSpec(USER_TEXTS[1], (0.01, 100), is_logarithmic=True),
    AxisSpec("null\0byte", (0, 2)),
    [ChartSeries([1], [1], 0, USER_TEXTS[2], marker_size=9), PointLabels([1], [1], USER_TEXTS[3:])],
    footnote="Verdict: signal",
)


def extract_svg_texts(chart):
    root = ET.fromstring(encode_chart(chart, ".svg"))
    return {text.text for text in root.iter("{http://www.w3.org/2000/svg}text")}


def test_user_text_stays_literal_text():
    assert {*USER_TEXTS, "null byte", "0.01", "Verdict: signal"} <= extract_svg_texts(CHART)


def test_pdf_embeds_truetype_fonts_and_no_image():
    content = encode_chart(CHART, ".pdf")
    assert b"/FontFile2" in content and b"/ToUnicode" in content
    assert b"/Type3" not in content and b"/Subtype /Image" not in content


def test_files_are_reproducible_whatever_the_global_settings():
    expected = encode_chart(CHART, ".svg")
    with matplotlib.rc_context({"text.usetex": True, "axes.grid": True}):
        assert encode_chart(CHART, ".svg") == expected


def test_marker_position_is_in_logical_pixels():
    image = render_chart_image(CHART, (500, 300), 2)
    ((x, y),) = (image.marker_positions * 2).round().astype(int)
    assert image.rgba.shape == (600, 1000, 4)
    assert image.rgba[y, x].tolist() == [0x0F, 0x7D, 0xC2, 255]


def test_unknown_suffix_raises_input_error(tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg, \.pdf"):
        save_chart(CHART, tmp_path / "figure.gif")


@given(st.floats(1e-30, 1e30), st.floats(1.5, 1e20), st.integers(3, 12))
def test_log_ticks_are_in_range_and_have_distinct_labels(low, ratio, max_count):
    ticks = list_log_ticks(low, low * ratio, max_count)
    assert 0 < len({format_log_tick(tick) for tick in ticks}) == len(ticks) <= max_count
    assert low <= min(ticks) <= max(ticks) <= low * ratio


def test_many_categories_are_thinned():
    labels = [f"row {index}" for index in range(400)]
    chart = replace(CHART, y_axis=AxisSpec("", tick_labels=labels))
    assert 50 < len(extract_svg_texts(chart) & set(labels)) < 140


def test_every_figure_contains_its_title_and_verdict():
    for figure in list_subset_figures(StudyResults.from_study(make_example_study("awkward"))):
        chart = figure.make_chart()
        assert {chart.title, chart.footnote} <= extract_svg_texts(chart)


def make_degenerate_study(case):
    """Return a finished study of a given subset that has the edge case `case`."""
    values, labels = make_planted_data(n_samples=36, n_features=4, n_classes=3)
    values[:, 2], values[:, 3] = 7, np.nan
    feature_names = {
        "single_feature": ("f0",),
        "constant_and_missing": ("f2", "f3"),
        "untested_class": ("f0", "f1"),
    }[case]
    partitions = (
        np.where((np.arange(36) > 20) & (labels < 2), 2, 0) if case == "untested_class" else None
    )
    dataset = to_dataset(
        values, labels, partitions=partitions, sample_weight=np.linspace(0.5, 2, 36)
    )
    return make_finished_study(dataset, methods=("all",), given_list=feature_names, runs=1)


@pytest.mark.parametrize("case", ["single_feature", "constant_and_missing", "untested_class"])
def test_degenerate_results_render_without_nan(case):
    for figure in list_subset_figures(
        StudyResults.from_study(make_degenerate_study(case), "given list")
    ):
        texts = extract_svg_texts(chart := figure.make_chart())
        assert chart.title in texts
        assert "nan" not in " ".join([chart.caption, *filter(None, texts)])
