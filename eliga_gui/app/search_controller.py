"""Running, pausing and stopping a study, and estimating the duration of the next one."""

import asyncio
from contextlib import suppress
from enum import Enum, auto
from itertools import count

from psygnal import Signal

from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.tasks import run_in_thread
from eliga_gui.app.workspace import Workspace
from eliga_gui.core.errors import InputError
from eliga_gui.data.dataset import Dataset
from eliga_gui.runtime import events
from eliga_gui.study.plan import Plan
from eliga_gui.study.study import Study
lazy from eliga_gui.runtime.runner import StudyRunner

# The options must be unchanged for this long before their duration is estimated.
ESTIMATE_DEBOUNCE_SECONDS = 0.7


class SearchPhase(Enum):
    """The execution state of `SearchController.study`."""

    IDLE = auto()
    RUNNING = auto()
    PAUSED = auto()


class SearchController:
    """Runs one study at a time. While idle, estimates the duration of the workspace's plan."""

    state_changed = Signal()
    search_started = Signal(Study)
    event_received = Signal(events.StudyEvent)
    search_ended = Signal(Study)

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._runner: StudyRunner | None = None
        self.phase = SearchPhase.IDLE
        # The active study, or else the most recently run one.
        self.study: Study | None = None
        self.progress: events.StudyProgress | None = None
        # The estimated duration of the workspace's plan.
        self.estimated_seconds: float | None = None
        # Holds the checkpoints computed during estimation, which the search then reuses.
        self._planned_study: Study | None = None
        self.search_task = LatestTaskRunner()
        self.estimation_task = LatestTaskRunner()
        workspace.plan_changed.connect(self._invalidate_estimate)
        workspace.options_changed.connect(self._invalidate_estimate)

    @property
    def is_active(self) -> bool:
        """Whether a search is running or paused."""
        return self.phase is not SearchPhase.IDLE

    @property
    def runner(self) -> StudyRunner:
        self._runner = self._runner or StudyRunner()
        return self._runner

    async def get_planned_study(self) -> Study:
        """Return a study of the workspace's plan, including any work done during estimation."""
        dataset, plan = self._workspace.dataset, self._workspace.plan
        assert dataset is not None and plan is not None
        if self._planned_study is not None and self._planned_study.plan is plan:
            return self._planned_study
        self._planned_study = study = await create_study(dataset, plan)
        return study

    async def estimate_duration(self) -> float | None:
        """Return the plan's estimated seconds, or None if estimation fails or is cancelled."""
        if self.estimated_seconds is None and not self.estimation_task.is_running:
            self.estimation_task.start_task(self._update_estimate())
        await self.estimation_task.wait_until_idle()
        return self.estimated_seconds

    def add_and_run_study(self, study: Study) -> None:
        """Give `study` a unique name, add it to the project and run it."""
        studies = self._workspace.project.studies
        used_names = {other.name for other in studies}
        candidate_names = (f"Search {number}" for number in count(len(studies) + 1))
        study.name = next(name for name in candidate_names if name not in used_names)
        studies.append(study)
        self._planned_study = None
        self.run_study(study)

    def run_study(self, study: Study) -> None:
        """Start or resume `study`, and cancel a pending estimation."""
        self.estimation_task.cancel_task()
        if study is not self.study or self.phase is SearchPhase.IDLE:
            self.progress = None
        self.study, self.phase = study, SearchPhase.RUNNING
        self.search_task.start_task(self._execute_study(study))
        self._workspace.project_edited.emit()
        self.search_started.emit(study)
        self.state_changed.emit()

    def pause_search(self) -> None:
        self.phase = SearchPhase.PAUSED
        self.search_task.cancel_task()
        self.state_changed.emit()

    def stop_search(self) -> None:
        if self.study is not None and self.is_active:
            self.search_task.cancel_task()
            self._end_search(self.study)

    def close(self) -> None:
        """Cancel the search and the estimation, and terminate the workers."""
        self.search_task.cancel_task()
        self.estimation_task.cancel_task()
        if self._runner is not None:
            self._runner.close()

    async def _execute_study(self, study: Study) -> None:
        """Run `study` and end the search. Cancellation leaves `phase` to the caller."""
        try:
            await self.runner.run_study(
                study, self._workspace.runtime_options, self._on_study_event
            )
        except Exception:
            self._end_search(study)
            raise
        finally:
            # Also on cancellation, which delivers the final checkpoints.
            if any(other is study for other in self._workspace.project.studies):
                self._workspace.project_edited.emit()
        self._end_search(study)

    def _on_study_event(self, event: events.StudyEvent) -> None:
        """Record and forward `event`, unless the search was paused or stopped."""
        if self.phase is not SearchPhase.RUNNING or (
            (task := asyncio.current_task()) and task.cancelling()
        ):
            return
        if isinstance(event, events.StudyProgress):
            self.progress = event
            self._workspace.project_edited.emit()
            self.state_changed.emit()
        self.event_received.emit(event)

    def _end_search(self, study: Study) -> None:
        self.phase = SearchPhase.IDLE
        self.search_ended.emit(study)
        self._schedule_estimate()

    def _invalidate_estimate(self) -> None:
        self.estimated_seconds = None
        self.estimation_task.cancel_task()
        self._schedule_estimate()

    def _schedule_estimate(self) -> None:
        """Start a debounced estimation if the plan is valid, local and has no estimate."""
        workspace = self._workspace
        # A cluster is contacted only when the user starts a search.
        can_estimate = (
            workspace.plan and not workspace.error and not workspace.runtime_options.scheduler
        )
        if can_estimate and self.phase is SearchPhase.IDLE and self.estimated_seconds is None:
            self.estimation_task.start_task(self._update_estimate_debounced())
        self.state_changed.emit()

    async def _update_estimate_debounced(self) -> None:
        """Update the estimate after the debounce interval and any pending planning."""
        await asyncio.sleep(ESTIMATE_DEBOUNCE_SECONDS)
        await self._workspace.planning_task.wait_until_idle()
        # The search raises the same error if the user starts it.
        with suppress(InputError):
            await self._update_estimate()

    async def _update_estimate(self) -> None:
        """Set `estimated_seconds` by timing a part of the planned study on the workers."""
        try:
            study = await self.get_planned_study()
            self.estimated_seconds = await self.runner.estimate_seconds(
                study, self._workspace.runtime_options
            )
        finally:
            asyncio.get_running_loop().call_soon(self.state_changed.emit)


async def create_study(dataset: Dataset, plan: Plan) -> Study:
    # The constructor reads the library versions from disk.
    return await run_in_thread(Study, "", dataset, plan)
