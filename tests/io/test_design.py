"""Inference of batches, subjects and bookkeeping columns, and explicit batches and covariates."""

import numpy as np
import pandas as pd
import pytest

from eliga_gui.io.evidence import ResidualMatrix, compute_ranks
from eliga_gui.io.loading import build_dataset, convert_dataset_to_table, load_dataset, read_table
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.roles import assign_roles
from eliga_gui.io.table import ColumnRole
from tests.artefact_studies import SIMULATORS, simulate_study
from tests.io.files import capture_load_error, join_notes, load_content, write_data_file
from tests.shared_data import require_data_file

N_ROWS = 60
ROWS = np.arange(N_ROWS)
IS_CASE = ROWS < N_ROWS // 2
SHUFFLED_ROWS = np.random.default_rng(1).permutation(N_ROWS)
THREE_LEVELS = SHUFFLED_ROWS % 3
WORDS = np.array(["oak", "elm", "ash"])[THREE_LEVELS]


def make_assay(columns, effect_codes=None, n_features=40, drift=None):
    """Return a table with `columns`, whose features follow `effect_codes` and `drift`."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(N_ROWS, n_features))
    if effect_codes is not None:
        values += 1.5 * rng.normal(size=(effect_codes.max() + 1, n_features))[effect_codes]
    if drift is not None:
        values += np.outer(4 * drift / N_ROWS, rng.normal(size=n_features))
    features = {f"g{index}": column for index, column in enumerate(values.round(3).T)}
    return pd.DataFrame({**columns, **features, "class": np.where(IS_CASE, "case", "control")})


def load_frame(directory, frame, **options):
    return load_content(directory, frame.to_csv(index=False), **options)


def get_first_role(directory, frame, **options):
    table = read_table(write_data_file(directory, frame.to_csv(index=False)))
    return assign_roles(table, ReadOptions(**options)).get_role(0)


@pytest.mark.parametrize("kind", SIMULATORS)
def test_simulated_designs_are_recognized(tmp_path, kind):
    for seed in range(200, 208):
        frame = simulate_study(kind, seed, has_effect=seed % 2 == 0)
        dataset = load_frame(tmp_path, frame)
        assert dataset.feature_names == tuple(
            frame.filter(regex=r"^g\d+$").dropna(axis=1, how="all")
        )
        assert (dataset.groups is not None) == (kind in ("id_stems", "subject_column"))
        has_levels = [bool(variable.levels) for variable in dataset.batches]
        if kind in ("batch", "complete_confounding", "site") and "origin" not in frame:
            assert has_levels == [True]
        else:
            assert has_levels == ([False] if kind == "drift" else [])


def test_null_distribution_agrees_with_permutations():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(N_ROWS, 50)) + rng.normal(size=(N_ROWS, 1)) + 3 * IS_CASE[:, None]
    residuals = ResidualMatrix(compute_ranks(values), IS_CASE.astype(int), np.arange(50))
    for n_levels in (3, 20):
        results = np.array(
            [residuals.measure_codes(rng.permutation(ROWS % n_levels)) for _ in range(500)]
        )
        assert abs(results[:, 0].mean()) < 0.15
        assert 0.85 < results[:, 0].std() < 1.15
        assert abs(results[:, 1].mean()) < 0.01


@pytest.mark.parametrize(
    ("name", "values", "effect_codes", "role"),
    [
        ("q", WORDS, THREE_LEVELS, ColumnRole.BATCH),
        ("q", THREE_LEVELS + 1, THREE_LEVELS, ColumnRole.BATCH),
        ("q", WORDS, None, ColumnRole.IGNORED),
        ("q", THREE_LEVELS + 1, None, ColumnRole.FEATURE),
        ("q", [f"run_{code}" for code in THREE_LEVELS], None, ColumnRole.BATCH),
        ("PlateID", THREE_LEVELS, None, ColumnRole.BATCH),
        ("Messtag", [f"0{code + 1}.03.2024" for code in THREE_LEVELS], None, ColumnRole.BATCH),
        ("site", np.where(IS_CASE, "Oslo", "Rome"), None, ColumnRole.BATCH),
        ("study", np.where(IS_CASE, "case", "control"), None, ColumnRole.IGNORED),
        ("tissue", WORDS, THREE_LEVELS, ColumnRole.FEATURE),
        ("tumour site", WORDS, THREE_LEVELS, ColumnRole.FEATURE),
        ("number of sites", THREE_LEVELS, None, ColumnRole.FEATURE),
        ("q", np.where(THREE_LEVELS, "M", "F"), THREE_LEVELS, ColumnRole.FEATURE),
        ("q", 100 + SHUFFLED_ROWS[ROWS // 3], ROWS // 3, ColumnRole.GROUP),
        ("q", 100 + ROWS % 30, ROWS % 30, ColumnRole.GROUP),
        ("q", 100 + ROWS // 3, None, ColumnRole.FEATURE),
        ("q", 5000 + 3 * SHUFFLED_ROWS + SHUFFLED_ROWS % 2, None, ColumnRole.IGNORED),
        ("q", 900 + 40 * (ROWS % 30) + 7 * IS_CASE, None, ColumnRole.IGNORED),
        ("q", np.where(IS_CASE, 7, 3), None, ColumnRole.IGNORED),
        ("q", 50 * IS_CASE + SHUFFLED_ROWS / 61, None, ColumnRole.FEATURE),
    ],
)
def test_role_in_an_assay_and_its_override(tmp_path, name, values, effect_codes, role):
    frame = make_assay({name: values}, effect_codes)
    assert get_first_role(tmp_path, frame) is role
    assert get_first_role(tmp_path, frame, features=(name,)) is ColumnRole.FEATURE


def test_quantity_that_features_follow_is_no_subject(tmp_path):
    years = 30 + SHUFFLED_ROWS // 3
    frame = make_assay({"q": years}, drift=3 * years)
    assert get_first_role(tmp_path, frame) is ColumnRole.FEATURE


def test_narrow_table_gets_subjects_but_no_batch_from_evidence(tmp_path):
    assert get_first_role(tmp_path, make_assay({"q": WORDS}, THREE_LEVELS, 8)) is ColumnRole.FEATURE
    frame = make_assay({"q": 100 + SHUFFLED_ROWS[ROWS // 3]}, ROWS // 3, 6)
    assert get_first_role(tmp_path, frame) is ColumnRole.GROUP


def test_one_flag_among_many_may_equal_the_class(tmp_path):
    frame = make_assay({"BRAF": IS_CASE - 0.5})
    frame[frame.columns[:-1]] = (frame[frame.columns[:-1]] > 0).astype(int)
    assert get_first_role(tmp_path, frame) is ColumnRole.FEATURE


def test_dates_along_which_features_drift_are_a_run_order(tmp_path):
    dates = pd.Timestamp("2023-12-01") + pd.to_timedelta(SHUFFLED_ROWS, "D")
    frame = make_assay({"q": dates.strftime("%d/%m/%Y")}, drift=SHUFFLED_ROWS)
    [variable] = load_frame(tmp_path, frame).batches
    assert variable.levels == ()
    assert variable.values.argsort().argsort().tolist() == SHUFFLED_ROWS.tolist()


@pytest.mark.parametrize("pattern", ["P{:02}_V{}", "m{}-rep{}", "S{:03}.{}", "P{}V{}", "t{1}_{0}"])
def test_id_stems_are_groups_only_with_evidence(tmp_path, pattern):
    ids = {"id": [pattern.format(row // 3, row % 3) for row in ROWS]}
    dataset = load_frame(tmp_path, make_assay(ids, ROWS // 3))
    assert (dataset.groups.tolist(), dataset.are_groups_inferred) == ((ROWS // 3).tolist(), True)
    assert dataset.sample_ids == tuple(ids["id"])
    assert "share a stem" in join_notes(dataset)
    assert load_frame(tmp_path, make_assay(ids, ROWS // 3), group="").groups is None
    assert load_frame(tmp_path, make_assay(ids)).groups is None


def test_only_groups_from_evidence_are_marked_as_inferred(tmp_path):
    codes = 100 + SHUFFLED_ROWS[ROWS // 3]
    frame = make_assay({"q": codes}, ROWS // 3)
    assert load_frame(tmp_path, frame).are_groups_inferred
    assert not load_frame(tmp_path, frame, group="q").are_groups_inferred
    assert not load_frame(tmp_path, make_assay({"patient": codes})).are_groups_inferred


def test_test_rows_give_no_evidence(tmp_path):
    is_test = ROWS % 2 == 1
    columns = {"q": THREE_LEVELS + 1, "split": np.where(is_test, "test", "train")}
    frame = make_assay(columns)
    frame[is_test] = make_assay(columns, THREE_LEVELS)[is_test]
    assert get_first_role(tmp_path, frame) is ColumnRole.FEATURE
    assert get_first_role(tmp_path, frame.drop(columns="split")) is ColumnRole.BATCH


def test_explicit_roles_survive_conversion_to_a_table(tmp_path):
    columns = {"plate": WORDS, "age": 20.5 + ROWS, "a": ROWS % 4, "b": SHUFFLED_ROWS}
    dataset = load_frame(tmp_path, make_assay(columns), batch=("a", "b"), covariates=("age",))
    for result in dataset, build_dataset(convert_dataset_to_table(dataset)):
        assert [variable.levels for variable in result.batches] == [("0", "1", "2", "3"), ()]
        assert result.get_batch_values(ROWS).tolist() == np.c_[ROWS % 4, SHUFFLED_ROWS].tolist()
        assert (result.covariates, result.feature_names[:2]) == ((0,), ("age", "g0"))
    unbatched = load_frame(tmp_path, make_assay({"plate": WORDS}), batch=())
    assert (unbatched.batches, unbatched.feature_names[0]) == ((), "g0")


def test_batches_and_covariates_from_labels_and_test_files(tmp_path):
    frame = make_assay({"id": [f"s{row}" for row in ROWS], "q": WORDS, "age": ROWS}, THREE_LEVELS)
    frame.loc[50:, "q"] = "fir"
    metadata = frame[["id", "q", "age", "class"]][::-1].to_csv(index=False)
    measurements = frame.drop(columns=["q", "age", "class"])
    dataset = load_frame(
        tmp_path,
        measurements[:50],
        labels=str(write_data_file(tmp_path, metadata, "labels.csv")),
        test_file=str(write_data_file(tmp_path, measurements[50:].to_csv(index=False), "test.csv")),
        covariates=("age",),
    )
    [variable] = dataset.batches
    assert [variable.levels[int(code)] for code in variable.values] == frame["q"].tolist()
    assert dataset.values[:, dataset.covariates[0]].tolist() == ROWS.tolist()


def test_invalid_batches_raise(tmp_path):
    content = "plate,x,class\n" + "".join(f"p{i // 4},{i}.5,c{i % 2}\n" for i in range(2004))
    assert "501 different values" in str(capture_load_error(tmp_path, content))
    error = capture_load_error(tmp_path, content, batch=("x",), covariates=("x",))
    assert (error.option, "both the batch and a covariate" in str(error)) == ("covariates", True)


@pytest.mark.parametrize(
    "name",
    [
        "assays/cervical_mirna_counts.csv.gz",
        "assays/mosquito_microbiome.csv.gz",
        "formats/all_aml_50genes.gct",
        "formats/metaboanalyst_human_cachexia.csv",
        "formats/orange_heart_disease.tab",
        "formats/r_penguins.csv",
        "formats/weka_hypothyroid_with_header_row.csv",
        "papers/diabetes.arff",
        "papers/ionosphere.arff",
    ],
)
def test_no_design_is_invented_for_real_data(name):
    dataset = load_dataset(require_data_file(name))
    assert (dataset.batches, dataset.groups) == ((), None)
