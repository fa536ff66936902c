"""Validation and confirmations between the Start command and a running search."""

from datetime import datetime

from psygnal import Signal

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.interfaces import Prompts
from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.search_controller import SearchController, SearchPhase, create_study
from eliga_gui.app.tasks import run_in_thread, spawn_task, yield_to_event_loop
from eliga_gui.app.workspace import Workspace
from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count
from eliga_gui.data.dataset import Dataset
from eliga_gui.runtime import events
from eliga_gui.runtime.remaining_time import format_duration
from eliga_gui.study.options import ListSource
from eliga_gui.study.plan import Plan, make_plan
from eliga_gui.study.study import Study
lazy from eliga_gui.study.list_origin import mark_list_origin

# A search with a longer estimated duration requires confirmation.
MAX_UNCONFIRMED_SECONDS = 300
# A single configuration with at most this many runs starts without waiting for an estimate.
MAX_RUNS_WITHOUT_ESTIMATE = 20
MAX_LISTED_LEAKAGE_WARNINGS = 4


class LaunchController:
    """Starts and resumes studies once the input is valid and the user has confirmed."""

    state_changed = Signal()
    # Emitted when an input error prevents the requested launch.
    launch_blocked = Signal()
    search_launched = Signal()

    def __init__(
        self,
        workspace: Workspace,
        data_source: DataSource,
        search_controller: SearchController,
        prompts: Prompts,
    ) -> None:
        self._workspace = workspace
        self._data_source = data_source
        self._search_controller = search_controller
        self._prompts = prompts
        self.preparation_task = LatestTaskRunner()
        # Features with a leakage warning that the user chose to keep.
        self._accepted_features: set[str] = set()
        # A study that started without a duration estimate.
        self._unestimated_study: Study | None = None
        data_source.file_opened.connect(self._reset_accepted_features)
        workspace.project_replaced.connect(self._reset_accepted_features)
        workspace.project_replaced.connect(self.cancel_launch)
        search_controller.event_received.connect(self._on_study_event)

    def launch_search(self) -> None:
        """Start `preparation_task`, which validates, confirms and runs the workspace's plan."""
        self._prompts.commit_pending_input()
        self.preparation_task.start_task(self._prepare_and_run()).add_done_callback(
            lambda _: self.state_changed.emit()
        )
        self.state_changed.emit()

    def cancel_launch(self) -> None:
        self.preparation_task.cancel_task()
        self.state_changed.emit()

    def resume_study(self, study: Study) -> None:
        """Run the pending jobs of `study`. Raise `InputError` if another study is running."""
        if (
            study is not self._search_controller.study
            or self._search_controller.phase is not SearchPhase.RUNNING
        ):
            self._check_not_running()
            self._search_controller.run_study(study)

    async def assess_subset(
        self, study: Study, feature_names: tuple[str, ...], source: ListSource = "auto"
    ) -> None:
        """Run a new study that evaluates `feature_names` with the data and options of `study`."""
        options = study.plan.options.replace_values(
            methods=(),
            comparison="none",
            sweep_option=None,
            sweep_values=(),
            given_list=feature_names,
            given_list_source=source,
        )
        plan = await run_in_thread(make_plan, study.dataset, options, study.plan.split_groups)
        plan = await self._mark_list_origin(study.dataset, plan)
        assessment = await create_study(study.dataset, plan)
        self._check_not_running()
        self._search_controller.add_and_run_study(assessment)

    async def offer_resume(self) -> None:
        """Offer to resume the project's last unfinished study, if there is one."""
        unfinished_studies = [
            study for study in self._workspace.project.studies if study.get_pending_jobs()
        ]
        if unfinished_studies and await self._prompts.ask_question(
            f"{unfinished_studies[-1].name} is not finished. Resume it now?",
            "Resume",
            detail="The result will be the same as if it had never been interrupted.",
        ):
            self.resume_study(unfinished_studies[-1])
            self.search_launched.emit()

    async def _mark_list_origin(self, dataset: Dataset, plan: Plan) -> Plan:
        """Return `plan` with the evidence, if any, that its given list was chosen on `dataset`."""
        if not plan.options.given_list:
            return plan
        studies = self._workspace.project.make_snapshot().studies
        return await run_in_thread(lambda: mark_list_origin(dataset, plan, studies))

    def _reset_accepted_features(self) -> None:
        self._accepted_features.clear()

    def _check_not_running(self) -> None:
        if self._search_controller.phase is SearchPhase.RUNNING:
            raise InputError("A search is running. Wait for it to end, or stop it first.")

    async def _prepare_and_run(self) -> None:
        """Run the workspace's plan unless it is invalid or the user cancels a confirmation."""
        workspace, search_controller = self._workspace, self._search_controller
        if not (
            await self._wait_for_valid_plan()
            and await self._confirm_leaking_features()
            and await self._wait_for_valid_plan()
        ):
            return
        plan = workspace.plan
        assert plan is not None
        seconds = (
            search_controller.estimated_seconds
            if _can_skip_estimate(plan)
            else await search_controller.estimate_duration()
        )
        if workspace.plan is not plan or workspace.planning_task.is_running or workspace.error:
            # The data or the options changed during estimation.
            await self._prepare_and_run()
            return
        if seconds is None and not _can_skip_estimate(plan) and workspace.runtime_options.scheduler:
            # The estimation task has already reported the cluster's error.
            return
        if seconds is not None and not await self._confirm_duration(
            seconds, plan, "Start it?", "Start"
        ):
            return
        study = await search_controller.get_planned_study()
        plan = await self._mark_list_origin(study.dataset, plan)
        self.search_launched.emit()
        await yield_to_event_loop()
        study.created = datetime.now().astimezone()
        leakage_notes = [
            warning.message
            for warning in workspace.leakage_warnings
            if warning.feature not in plan.options.excluded
        ]
        study.plan = (
            plan.model_copy(
                update={"notes": (*leakage_notes[:MAX_LISTED_LEAKAGE_WARNINGS], *plan.notes)}
            )
            if leakage_notes
            else plan
        )
        self._check_not_running()
        self._unestimated_study = study if seconds is None else None
        search_controller.add_and_run_study(study)

    async def _confirm_duration(
        self, seconds: float, plan: Plan, question: str, accept_label: str
    ) -> bool:
        """Return whether `seconds` is within the limit or the user accepts it."""
        return seconds <= MAX_UNCONFIRMED_SECONDS or bool(
            await self._prompts.ask_question(
                f"This search will take {format_duration(seconds)}. {question}",
                accept_label,
                detail="\n\n".join([*plan.notes, "You can pause it, save, and go on another day."]),
            )
        )

    def _on_study_event(self, event: events.StudyEvent) -> None:
        """Confirm the duration of a study without an estimate at its first remaining time."""
        if isinstance(event, events.StudyProgress) and event.remaining_seconds is not None:
            study, self._unestimated_study = self._unestimated_study, None
            if study is not None and study is self._search_controller.study:
                spawn_task(self._confirm_continuation(study, event.remaining_seconds))

    async def _confirm_continuation(self, study: Study, seconds: float) -> None:
        is_confirmed = await self._confirm_duration(seconds, study.plan, "Go on with it?", "Go On")
        if not is_confirmed and study is self._search_controller.study:
            self._search_controller.stop_search()

    async def _wait_for_valid_plan(self) -> bool:
        """Wait for loading and planning to finish. Return whether a search can start."""
        while self._data_source.load_task.is_running or self._workspace.planning_task.is_running:
            await self._data_source.load_task.wait_until_idle()
            await self._workspace.planning_task.wait_until_idle()
        if self._data_source.error:
            self.launch_blocked.emit()
        return self._workspace.plan is not None and not self._data_source.error

    async def _confirm_leaking_features(self) -> bool:
        """Offer to exclude features with a leakage warning. Return False if the user cancels."""
        workspace = self._workspace
        resolved_features = {
            *workspace.options.excluded,
            *workspace.options.forced,
            *self._accepted_features,
        }
        warnings = [
            warning
            for warning in workspace.leakage_warnings
            if warning.feature not in resolved_features
        ]
        if not warnings:
            return True
        feature_names = [warning.feature for warning in warnings]
        messages = [warning.message for warning in warnings[:MAX_LISTED_LEAKAGE_WARNINGS]]
        if omitted_count := len(warnings) - len(messages):
            messages.append(f"The same holds for {format_count(omitted_count, 'more feature')}.")
        question = (
            f"Leave out {format_count(len(feature_names), 'feature')} that would spoil the search?"
        )
        answer = await self._prompts.ask_question(
            question, "Leave Out", "Keep", detail="\n\n".join(messages)
        )
        if answer == "Keep":
            self._accepted_features.update(feature_names)
        elif answer:
            workspace.set_option("excluded", (*workspace.options.excluded, *feature_names))
        return answer is not None


def _can_skip_estimate(plan: Plan) -> bool:
    """Return whether `plan` is so small that its first generations give the duration estimate."""
    return (
        len(plan.configurations) == 1
        and plan.n_runs * (1 + plan.options.permutations) <= MAX_RUNS_WITHOUT_ESTIMATE
    )
