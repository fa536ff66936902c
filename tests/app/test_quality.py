"""Tests of the quality view's charts, against pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from eliga_gui.app.load_state import LoadState, read_source
from eliga_gui.app.quality import sample
from eliga_gui.app.quality.charts import QualityCharts, compute_explained_fraction
from eliga_gui.app.quality.kinds import QualityChartKind
from eliga_gui.app.quality.variables import MAX_LEVELS, SampleVariable, list_variable_names
from eliga_gui.io.cell_matrix import ignore_progress
from eliga_gui.io.options import ReadOptions

FEATURES = [f"m{index}" for index in range(6)]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 6)).round(3), columns=FEATURES)
    frame["plate"] = rng.choice(["P1", "P2", "P3"], 60)
    frame["diet"] = rng.choice(["fat", "lean"], 60)
    frame["class"] = np.resize(["ill", "well", "unsure"], 60)
    return frame


@pytest.fixture
def load_charts(tmp_path):
    def write_and_load(frame, **options):
        frame.to_csv(path := tmp_path / "study.csv", index=False)
        read_options = ReadOptions(target="class", batch=("plate",), ignore=("diet",), **options)
        loaded = read_source(LoadState(str(path), read_options), ignore_progress)
        assert loaded.error is None
        return QualityCharts(loaded)

    return write_and_load


def test_components_by_ignored_column_match_pca_of_included_rows(table, load_charts):
    table.loc[[0, 7], "class"] = None
    charts = load_charts(table, drop_classes=("unsure",))
    included = table[table["class"].isin(["ill", "well"])]
    expected = PCA(2).fit(standardized := scale(included[FEATURES]))
    chart = charts.make_chart(QualityChartKind.COMPONENTS, "diet")
    assert list_variable_names(charts.loaded)[:2] == ["class", "plate"]
    assert f"{expected.explained_variance_ratio_[0]:.0%} of the variance" in chart.x_axis.label
    assert [series.name for series in chart.marks] == ["fat", "lean"]
    for series in chart.marks:
        scores = expected.transform(standardized)[included["diet"] == series.name]
        np.testing.assert_allclose(np.abs([series.x, series.y]).T, np.abs(scores), atol=1e-4)


def test_totals_missing_values_and_design_match_pandas(table, load_charts):
    assert "No value is missing" in load_charts(table).make_chart(QualityChartKind.MISSING, "class")
    table.loc[:9, "m0"] = table.loc[5:20, "m3"] = np.nan
    charts = load_charts(table)
    for kind, expected in (
        (QualityChartKind.TOTALS, table[FEATURES].sum(axis=1)),
        (QualityChartKind.MISSING, 100 * table[FEATURES].isna().mean(axis=1)),
    ):
        chart = charts.make_chart(kind, "plate")
        for plate, series in zip(chart.y_axis.tick_labels, chart.marks[:3], strict=True):
            np.testing.assert_allclose(series.x, expected[table["plate"] == plate])
    (cells,) = charts.make_chart(QualityChartKind.DESIGN, "plate").marks
    expected_counts = pd.crosstab(table["plate"], table["class"]).astype(str)
    assert cells.annotations == expected_counts.to_numpy().tolist()


def test_given_test_rows_affect_no_chart_of_values(table, load_charts):
    table["split"] = np.where(table.index < 45, "train", "test")
    original = load_charts(table).make_chart(QualityChartKind.COMPONENTS, "class")
    table.loc[45:, FEATURES] *= 100
    changed = load_charts(table).make_chart(QualityChartKind.COMPONENTS, "class")
    assert sum(len(series.x) for series in changed.marks) == 45
    assert (changed.x_axis, changed.caption) == (original.x_axis, original.caption)


def test_large_table_is_sampled_and_caption_says_so(table, load_charts, monkeypatch):
    monkeypatch.setattr(sample, "MAX_POINTS", 20)
    monkeypatch.setattr(sample, "MAX_CELLS", 80)
    chart = load_charts(table).make_chart(QualityChartKind.COMPONENTS, "class")
    assert sum(len(series.x) for series in chart.marks) == 20
    assert "20 of the 60 samples and 4 of the 6 features" in chart.caption


@pytest.mark.parametrize("kind", QualityChartKind)
@pytest.mark.parametrize("cell", [np.nan, 0, 7])
def test_constant_or_empty_columns_give_finite_axes(table, load_charts, kind, cell):
    table[FEATURES[1:]] = table["diet"] = cell
    for name in ("diet", "m0"):
        chart = load_charts(table).make_chart(kind, name)
        assert isinstance(chart, str) or np.isfinite(chart.x_axis.limits or 0).all()


def test_levels_are_bounded_and_numbers_are_cut_at_quartiles():
    numbers = SampleVariable("age", np.append(np.arange(1.0, 41), np.nan)).encode_levels()
    assert numbers.names == ["1 to 10", "10 to 20", "20 to 30", "30 to 40", "(missing)"]
    assert np.bincount(numbers.codes).tolist() == [10, 10, 10, 10, 1]
    sparse = SampleVariable("count", np.arange(-20.0, 21).clip(0)).encode_levels()
    assert (sparse.names[0], np.count_nonzero(sparse.codes == 0)) == ("0", 21)
    subjects = SampleVariable("subject", np.arange(40.0), [f"S{i}" for i in range(40)])
    assert subjects.encode_levels().names[MAX_LEVELS - 1 :] == ["(25 others)"]


def test_explained_fraction_is_adjusted_r_squared():
    # The residual mean square is 4 / 2 and the total mean square is 20 / 3.
    variable = SampleVariable("plate", np.array([0.0, 0, 1, 1]), ("a", "b"))
    assert compute_explained_fraction(np.array([0.0, 2, 4, 6]), variable) == pytest.approx(0.7)
