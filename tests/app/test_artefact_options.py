"""Tests of the batch and covariate roles and the correction options, without Qt."""

from eliga_gui.data.options import AUTOMATIC_CORRECTIONS, PreprocessingOptions
from eliga_gui.io.table import ColumnRole
from tests.artefact_studies import simulate_study


async def wait_for_plan(session):
    await session.data_source.load_task.wait_until_idle()
    await session.workspace.planning_task.wait_until_idle()
    assert session.data_source.error is None
    return session.workspace.dataset


async def open_table(session, table, path):
    table.to_csv(path, index=False)
    session.data_source.open_file(str(path))
    return await wait_for_plan(session)


async def test_role_edits_accumulate_during_a_pending_load(session, tmp_path):
    table = simulate_study("batch", 0, False)
    table["shift"] = [f"T{row % 2}" for row in range(len(table))]
    await open_table(session, table, tmp_path / "study.csv")
    source = session.data_source
    columns = source.loaded.table.columns_by_name
    source.set_role(None, ColumnRole.BATCH)
    for name in ("g7", "g8"):
        source.toggle_role(columns[name], ColumnRole.COVARIATE)
    source.toggle_role(columns["shift"], ColumnRole.BATCH)
    dataset = await wait_for_plan(session)
    assert [dataset.feature_names[index] for index in dataset.covariates] == ["g7", "g8"]
    assert [batch.name for batch in dataset.batches] == ["shift"]

    source.set_role(columns["shift"], ColumnRole.COVARIATE)
    source.toggle_role(columns["g7"], ColumnRole.COVARIATE)
    dataset = await wait_for_plan(session)
    assert [dataset.feature_names[index] for index in dataset.covariates] == ["g8", "shift"]
    assert not dataset.batches
    assert "g7" in dataset.feature_names


async def test_presets_set_every_correction(session):
    workspace = session.workspace

    def get_corrections():
        return {name: workspace.get_option(name) for name in AUTOMATIC_CORRECTIONS}

    workspace.set_option("reference_feature", "creatinine")
    assert workspace.options.normalization == "reference"
    workspace.set_option("preset", "paper-2017")
    assert get_corrections() == PreprocessingOptions().model_dump(include={*AUTOMATIC_CORRECTIONS})
    assert workspace.options.reference_feature is None
    workspace.set_option("imputation", "zero")
    workspace.set_option("preset", "recommended")
    assert get_corrections() == AUTOMATIC_CORRECTIONS


async def test_new_file_resets_options_that_need_the_previous_columns(session, tmp_path):
    await open_table(session, simulate_study("batch", 0, False), tmp_path / "first.csv")
    session.workspace.set_option("test_scheme", "batches")
    session.workspace.set_option("reference_feature", "g9")
    await wait_for_plan(session)
    other = simulate_study("batch", 1, False)[["g0", "g1", "class"]]
    await open_table(session, other, tmp_path / "second.csv")
    options = session.workspace.plan.options
    assert (options.test_scheme, options.normalization) == ("folds", "auto")
