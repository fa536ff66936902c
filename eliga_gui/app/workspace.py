"""The open project, its options, and the plan derived from them."""

from dataclasses import dataclass
from functools import cache

from psygnal import Signal

from eliga_gui.app.design import DesignWarning, find_design_warning
from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.tasks import run_in_thread
from eliga_gui.core.declarations import OptionDeclaration
from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Ints
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.duplicates import find_split_groups
from eliga_gui.data.leakage import LeakageWarning, find_leaking_features
from eliga_gui.data.options import AUTOMATIC_CORRECTIONS, SplitOptions
from eliga_gui.data.splits import Split, Splitter
from eliga_gui.project.project import Project
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.study.option_dependencies import resolve_options
from eliga_gui.study.options import PRESETS, StudyOptions, from_preset
from eliga_gui.study.plan import Plan, make_plan

# Options whose values are feature names, and so are invalid for another file.
_FEATURE_NAME_OPTIONS = ("forced", "excluded", "costs", "given_list", "reference_feature")
# Option values that need a certain column, and so may be invalid for another file.
_COLUMN_DEPENDENT_VALUES = {"normalization": "reference", "test_scheme": "batches"}


@cache
def get_option_declarations() -> dict[str, OptionDeclaration]:
    return {**StudyOptions.get_declarations(), **RuntimeOptions.get_declarations()}


@dataclass(frozen=True)
class RejectedInput:
    """An option's input value that failed validation, and the error."""

    input_value: object
    error: InputError


class Workspace:
    """Holds the project, validates option changes and keeps `plan` up to date."""

    project_replaced = Signal()
    project_edited = Signal()
    options_changed = Signal()
    plan_changed = Signal()

    def __init__(self, runtime_options: RuntimeOptions) -> None:
        self.project = Project()
        self.runtime_options = runtime_options
        self.rejected_inputs: dict[str, RejectedInput] = {}
        # The result of the last planning task: the next three, or `plan_error`.
        self.plan: Plan | None = None
        self.first_split: Split | None = None
        self.design_warning: DesignWarning | None = None
        self.plan_error: InputError | None = None
        # The number of folds that testing on one batch at a time would have.
        self.n_batch_folds = 0
        self.leakage_warnings: list[LeakageWarning] = []
        self.planning_task = LatestTaskRunner()
        self._inspection_task = LatestTaskRunner()
        self._split_groups: Ints | None = None
        # While False, the objective is derived from the other options.
        self._is_objective_explicit = False

    @property
    def dataset(self) -> Dataset | None:
        return self.project.dataset

    @property
    def options(self) -> StudyOptions:
        return self.project.options

    @property
    def error(self) -> InputError | None:
        """The first error that prevents a search, or None."""
        return next((rejected.error for rejected in self.rejected_inputs.values()), self.plan_error)

    def get_option_error_message(self, name: str) -> str:
        """Return the error message for option `name`, or an empty string."""
        error = (
            self.rejected_inputs[name].error if name in self.rejected_inputs else self.plan_error
        )
        # The message is shown next to its field, so the command-line name is redundant.
        return str(error).replace(f" ({name})", "") if error and error.option == name else ""

    def get_option(self, name: str) -> object:
        return getattr(
            self.runtime_options if name in RuntimeOptions.model_fields else self.options, name
        )

    def get_option_default(self, name: str) -> object:
        return PRESETS[self.options.preset].values.get(
            name, get_option_declarations()[name].default
        )

    def replace_project(self, project: Project) -> None:
        """Make `project` the open project and discard rejected inputs."""
        self.project = project
        self._is_objective_explicit = self.options.objective != self._infer_objective()
        self.rejected_inputs.clear()
        self.set_dataset(project.dataset)
        self.project_replaced.emit()
        self.options_changed.emit()

    def set_dataset(self, dataset: Dataset | None) -> None:
        """Set `dataset`, invalidate the plan and start inspection and planning."""
        self.project.dataset = dataset
        self.plan = self.first_split = self.plan_error = self._split_groups = None
        self.leakage_warnings, self.design_warning, self.n_batch_folds = [], None, 0
        self._inspection_task.start_task(self._inspect_dataset(dataset))
        self.planning_task.start_task(self._update_plan())
        self.plan_changed.emit()

    def reset_feature_options(self) -> None:
        """Reset the options whose values are feature names, or need a certain column."""
        dependent_names = (
            name
            for name, value in _COLUMN_DEPENDENT_VALUES.items()
            if self.get_option(name) == value
        )
        names = (*_FEATURE_NAME_OPTIONS, *dependent_names)
        self.project.options = self.options.replace_values(
            **{name: self.get_option_default(name) for name in names}
        )
        self.options_changed.emit()

    def set_option(self, name: str, value: object) -> None:
        """Set option `name` to `value` or its text. Store an invalid one in `rejected_inputs`."""
        previous_state = (self.options, self.runtime_options, dict(self.rejected_inputs))
        self.rejected_inputs.pop(name, None)
        try:
            if name in RuntimeOptions.model_fields:
                self.runtime_options = self.runtime_options.replace_values(**{name: value})
            elif name == "preset":
                self._switch_preset(str(value))
            else:
                if name == "comparison" and f"paper-{value}" in PRESETS:
                    self._switch_preset(f"paper-{value}")
                self.project.options = self.options.replace_values(
                    **{name: value}, **_get_implied_values(name, value)
                )
                self._is_objective_explicit |= name == "objective"
            if not self._is_objective_explicit:
                self.project.options = self.options.replace_values(
                    objective=self._infer_objective()
                )
        except InputError as error:
            self.rejected_inputs[name] = RejectedInput(value, InputError(str(error), name))
        if previous_state[0] != self.options:
            self.project_edited.emit()
        if previous_state != (self.options, self.runtime_options, self.rejected_inputs):
            self.planning_task.start_task(self._update_plan())
            self.options_changed.emit()

    def reset_options(self) -> None:
        """Reset all options except the split options to the preset's values."""
        self.rejected_inputs.clear()
        self._is_objective_explicit = False
        split_options = {name: self.get_option(name) for name in SplitOptions.model_fields}
        self.project.options = from_preset(self.options.preset, **split_options)
        self.planning_task.start_task(self._update_plan())
        self.project_edited.emit()
        self.options_changed.emit()

    def _switch_preset(self, preset: str) -> None:
        """Apply `preset`. Keep the user's split options, and changes to options it does not set.

        Every preset sets the artefact corrections: one that names none turns them off.
        """
        preset_option_names = {"preset", "comparison", "reference_feature", *AUTOMATIC_CORRECTIONS}
        preset_option_names |= PRESETS[preset].values.keys() - SplitOptions.model_fields.keys()
        retained_overrides = {
            name: value
            for name, value in self._get_overrides().items()
            if name not in preset_option_names
        }
        self.project.options = from_preset(preset, **retained_overrides)
        self._is_objective_explicit &= "objective" in retained_overrides
        self.rejected_inputs.clear()

    def _get_overrides(self) -> dict[str, object]:
        """Return the options whose values differ from those of the current preset."""
        return {
            name: value for name, value in self.options if value != self.get_option_default(name)
        }

    def _infer_objective(self) -> str:
        """Return the objective that the command line selects for the same preset and overrides."""
        overrides = self._get_overrides()
        for name in ("preset", "objective"):
            overrides.pop(name, None)
        return resolve_options(self.options.preset, overrides).objective

    async def _inspect_dataset(self, dataset: Dataset | None) -> None:
        """Compute the split groups, the batch folds and the leakage warnings of `dataset`."""
        if dataset is not None:
            split_groups = await run_in_thread(find_split_groups, dataset)
            self.leakage_warnings = await run_in_thread(find_leaking_features, dataset)
            self.n_batch_folds = await run_in_thread(_count_batch_folds, dataset, split_groups)
            self._split_groups = split_groups

    async def _update_plan(self) -> None:
        """Wait for the inspection, then set `plan` and what follows from it, or `plan_error`."""
        await self._inspection_task.wait_until_idle()
        if (dataset := self.dataset) is None:
            return
        try:
            self.plan, self.first_split, self.design_warning = await run_in_thread(
                _make_plan_and_split, dataset, self.options, self._split_groups
            )
            self.plan_error = None
        except InputError as error:
            self.plan = self.first_split = self.design_warning = None
            self.plan_error = error
        self.plan_changed.emit()


def _make_plan_and_split(
    dataset: Dataset, options: StudyOptions, split_groups: Ints | None
) -> tuple[Plan, Split, DesignWarning | None]:
    """Return the plan for `dataset` and `options`, the split of its first run, and its warning."""
    plan = make_plan(dataset, options, split_groups)
    return plan, plan.make_splitter(dataset).draw_split(0), find_design_warning(dataset, plan)


def _count_batch_folds(dataset: Dataset, split_groups: Ints) -> int:
    if not dataset.batches:
        return 0
    return len(Splitter(dataset, split_groups, SplitOptions(), seed=0).batch_folds)


def _get_implied_values(name: str, value: object) -> dict[str, object]:
    """Return the values that keep `normalization` and `reference_feature` consistent."""
    if name == "reference_feature" and value:
        return {"normalization": "reference"}
    if name == "normalization" and value != "reference":
        return {"reference_feature": None}
    return {}
