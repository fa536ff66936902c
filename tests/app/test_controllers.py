"""The controllers, driven through fake prompts and without a window."""

import pytest

from eliga_gui.app.project_controller import MAX_RECENT_FILES
from eliga_gui.app.search_controller import SearchPhase
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.core.errors import InputError
from eliga_gui.project.storage import ProjectFile

TABLE_TEXT = "a,b,class\n" + "".join(
    f"{row * 37 % 101 / 25},{row * 47 % 101 / 25},{'xy'[row % 2]}\n" for row in range(20)
)


@pytest.fixture
def table_path(tmp_path):
    (path := tmp_path / "table.csv").write_text(TABLE_TEXT)
    return path


async def open_table(session, path):
    await session.project_controller.open_file(str(path))
    await session.data_source.load_task.wait_until_idle()
    await session.workspace.planning_task.wait_until_idle()


async def launch_search(session):
    session.launch_controller.launch_search()
    await session.launch_controller.preparation_task.wait_until_idle()


def get_available_commands(session):
    commands = {
        "start": session.can_start,
        "pause": session.can_toggle_pause,
        "stop": session.can_stop,
    }
    return {name for name, is_available in commands.items() if is_available}


def get_enabled_steps(session):
    return [step for step in WorkflowStep if session.is_step_enabled(step)]


async def test_commands_and_steps_follow_the_search_phase(session, table_path):
    assert get_available_commands(session) == set()
    assert get_enabled_steps(session) == [WorkflowStep.DATA]

    await open_table(session, table_path)
    assert get_available_commands(session) == {"start"}
    assert get_enabled_steps(session) == list(WorkflowStep)[:3]

    session.launch_controller.launch_search()
    assert get_available_commands(session) == {"stop"}
    await session.launch_controller.preparation_task.wait_until_idle()
    assert get_enabled_steps(session) == list(WorkflowStep)
    for expected_phase in (SearchPhase.PAUSED, SearchPhase.RUNNING):
        session.toggle_pause()
        assert session.search_controller.phase is expected_phase
        assert get_available_commands(session) == {"pause", "stop"}

    session.stop_search()
    assert get_available_commands(session) == {"start"}


@pytest.mark.parametrize(("response", "expected_study_count"), [("Start", 1), (None, 0)])
async def test_long_search_requires_confirmation(
    session, prompts, table_path, response, expected_study_count
):
    await open_table(session, table_path)
    session.workspace.set_option("runs", 50)
    session.search_controller.runner.estimated_seconds = 7200
    prompts.responses = [response]
    await launch_search(session)
    (question,) = prompts.questions
    assert question.startswith("This search will take")
    assert len(session.workspace.project.studies) == expected_study_count


async def test_invalid_option_blocks_the_launch(session, table_path):
    await open_table(session, table_path)
    session.workspace.set_option("alpha", "1.5")
    error_steps = []
    session.launch_controller.launch_blocked.connect(lambda: error_steps.append(session.error_step))
    await launch_search(session)
    assert error_steps == [WorkflowStep.SEARCH]
    assert not session.has_studies


@pytest.mark.parametrize(
    ("responses", "is_replaced"),
    [(["Don’t Save"], True), ([None], False), (["Save", None], False)],
)
async def test_new_project_confirms_unsaved_changes(
    session, prompts, table_path, responses, is_replaced
):
    await open_table(session, table_path)
    session.workspace.set_option("seed", 5)
    prompts.responses = list(responses)
    await session.project_controller.create_project()
    assert prompts.questions == ["Save the changes to Untitled?"]
    assert session.has_data == session.project_controller.is_dirty == (not is_replaced)


async def test_save_writes_the_selected_path(session, prompts, table_path, tmp_path):
    await open_table(session, table_path)
    session.workspace.set_option("seed", 5)
    (directory := tmp_path / "projects").mkdir()
    prompts.responses = [path := directory / "saved.eliga"]
    assert await session.project_controller.save_project()
    assert ProjectFile(path).load().options.seed == 5
    assert not session.project_controller.is_dirty
    assert session.project_controller.recent_files == [str(path), str(table_path)]
    assert prompts.initial_directory == directory


async def test_recent_files_are_unique_and_limited(session, tmp_path):
    paths = [tmp_path / f"{index}.csv" for index in range(MAX_RECENT_FILES + 1)]
    for path in [*paths, paths[-2]]:
        path.write_text(TABLE_TEXT)
        await open_table(session, path)
    expected_paths = [paths[-2], paths[-1], *reversed(paths[1:-2])]
    assert session.project_controller.recent_files == list(map(str, expected_paths))


async def test_input_error_in_a_nested_slot_is_shown_as_its_message(
    session, error_display, table_path
):
    def raise_input_error():
        raise InputError("The column is invalid.")

    session.data_source.file_opened.connect(lambda: session.workspace.project_edited.emit())
    session.workspace.project_edited.connect(raise_input_error)
    await open_table(session, table_path)
    assert error_display.messages == ["The column is invalid."]
    assert error_display.tracebacks == []


async def test_internal_error_in_a_slot_is_reported_without_local_variables(
    session, error_display, table_path, caplog
):
    def divide_by_zero(path):
        return len(path) / 0

    session.data_source.file_opened.connect(divide_by_zero)
    await open_table(session, table_path)
    (traceback_text,) = error_display.tracebacks
    for text in (traceback_text, caplog.text):
        assert "ZeroDivisionError" in text and "divide_by_zero" in text
        assert "Local variables" not in text
