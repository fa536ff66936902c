"""Loading of the input file with the user's read options."""

import threading
from asyncio import CancelledError
from collections.abc import Coroutine
from dataclasses import replace

from psygnal import Signal

from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.load_state import LoadState, make_stored_state, read_source
from eliga_gui.app.tasks import run_in_thread
from eliga_gui.app.workspace import Workspace
from eliga_gui.core.errors import InputError
from eliga_gui.data.dataset import Dataset
from eliga_gui.io.assembly import PARTITION_FILE_OPTIONS
from eliga_gui.io.options import PARSING_OPTIONS, ReadOptions
from eliga_gui.io.roles import LIST_ROLE_OPTIONS, ROLE_OPTIONS
from eliga_gui.io.table import ColumnRole

# Converting a stored dataset reports no progress, so this fixed fraction is shown.
_STORED_DATASET_PROGRESS = 0.5


class DataSource:
    """Loads tables in a thread and sets the resulting dataset on the workspace."""

    load_started = Signal()
    data_changed = Signal()
    # Emitted after `data_changed`, once the task in `load_task` is done.
    load_ended = Signal()
    file_opened = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.loaded = LoadState()
        self.load_task = LatestTaskRunner()
        # Differs from `loaded` while a load is in progress.
        self.requested = self.loaded
        self.progress_fraction = 0.0
        # Columns that are ignored only because they lost the group role.
        self._replaced_groups: set[str] = set()
        workspace.project_replaced.connect(self._on_project_replaced)

    @property
    def error(self) -> InputError | None:
        return self.loaded.error or self._workspace.error

    def open_file(self, path: str) -> None:
        self._replaced_groups.clear()
        self._request_load(LoadState(path), is_new_file=True)

    def update_read_options(self, **changes: object) -> None:
        """Reload with `changes` applied. The file is parsed again only for `PARSING_OPTIONS`."""
        options = self.requested.options.replace_values(**changes)
        request = replace(self.requested, options=options)
        if not PARSING_OPTIONS.isdisjoint(changes):
            # Another sheet or layout has other columns, so the column options are reset.
            file_options = {
                name: getattr(options, name) for name in (*PARSING_OPTIONS, *PARTITION_FILE_OPTIONS)
            }
            request = LoadState(request.path, ReadOptions(**file_options))
        self._request_load(request, is_new_file=False)

    def set_role(self, column: int | None, role: ColumnRole) -> None:
        """Assign `role` to `column`, or unassign it for None.

        If only one column can have `role`, its previous column is ignored.
        """
        loaded, options = self.loaded, self.requested.options
        assert loaded.table is not None
        names = loaded.table.column_names
        name = "" if column is None else names[column]
        changes: dict[str, object] = {
            option: ""
            for assigned_role, option in ROLE_OPTIONS.items()
            if name
            and (
                loaded.get_role_column(assigned_role) == column or getattr(options, option) == name
            )
            and (assigned_role, role) != (ColumnRole.ID, ColumnRole.GROUP)
        }
        ignore, features = dict.fromkeys(options.ignore), dict.fromkeys(options.features)
        if role in ROLE_OPTIONS:
            changes[ROLE_OPTIONS[role]] = name
            previous_column = loaded.get_role_column(role)
            if (
                previous_column is not None
                and [*map(loaded.get_role_column, ROLE_OPTIONS)].count(previous_column) == 1
            ):
                ignore[names[previous_column]] = None
                if role is ColumnRole.GROUP:
                    self._replaced_groups.add(names[previous_column])
        for list_role, option in LIST_ROLE_OPTIONS.items():
            members = self._get_role_names(list_role)
            if list_role is role:
                changes[option] = tuple(dict.fromkeys([*members, name])) if name else ()
            elif name in (getattr(options, option) or ()):
                changes[option] = tuple(member for member in members if member != name)
        if role is ColumnRole.COVARIATE and not name:
            features |= dict.fromkeys(self._get_role_names(role))
        ignore.pop(name, None)
        features.pop(name, None)
        if role in (ColumnRole.FEATURE, ColumnRole.IGNORED):
            (features if role is ColumnRole.FEATURE else ignore)[name] = None
        if "target" in changes:
            changes["drop_classes"] = ()
        self.update_read_options(**changes, ignore=tuple(ignore), features=tuple(features))

    def infer_group(self) -> None:
        """Infer the group again, also from a column that `set_role` has replaced."""
        options = self.requested.options
        ignore = tuple(name for name in options.ignore if name not in self._replaced_groups)
        self.update_read_options(group=None, ignore=ignore)

    def toggle_role(self, column: int, role: ColumnRole) -> None:
        """Add `column` to the batches or the covariates, or remove it if it is one of them.

        A removed covariate becomes a feature, and a removed batch takes its inferred role.
        """
        assert self.loaded.table is not None
        name, members = self.loaded.table.column_names[column], self._get_role_names(role)
        if name not in members:
            self.set_role(column, role)
        elif role is ColumnRole.COVARIATE:
            self.set_role(column, ColumnRole.FEATURE)
        else:
            self.update_read_options(batch=tuple(member for member in members if member != name))

    def _get_role_names(self, role: ColumnRole) -> tuple[str, ...]:
        """Return the names of the batches or covariates, with the edits of a pending load."""
        loaded, option = self.loaded, LIST_ROLE_OPTIONS[role]
        requested_names: tuple[str, ...] | None = getattr(self.requested.options, option)
        if loaded.table and loaded.roles and requested_names == getattr(loaded.options, option):
            return tuple(loaded.table.column_names[i] for i in loaded.get_role_columns(role))
        return requested_names or ()

    def cancel_load(self) -> None:
        self.load_task.cancel_task()
        self.requested = self.loaded
        self.data_changed.emit()

    def _on_project_replaced(self) -> None:
        """Cancel a pending load and load the new project's dataset."""
        self.load_task.cancel_task()
        self.requested = self.loaded = LoadState()
        if (dataset := self._workspace.dataset) is not None:
            self._start_load_task(self._load_stored_dataset(dataset))
        self.data_changed.emit()

    async def _load_stored_dataset(self, dataset: Dataset) -> None:
        """Convert a project's `dataset` to a table for the preview."""
        self.progress_fraction = _STORED_DATASET_PROGRESS
        self.requested = self.loaded = await run_in_thread(
            make_stored_state, dataset, self._workspace.project.read_options
        )
        self.data_changed.emit()

    def _request_load(self, request: LoadState, is_new_file: bool) -> None:
        self.requested, self.progress_fraction = request, 0.0
        self._start_load_task(self._load_request(request, is_new_file))

    def _start_load_task(self, coroutine: Coroutine[None, None, None]) -> None:
        self.load_task.start_task(coroutine).add_done_callback(lambda _: self.load_ended.emit())
        self.load_started.emit()

    async def _load_request(self, request: LoadState, is_new_file: bool) -> None:
        """Load `request` and apply it to the workspace. Cancellation also stops the thread."""
        cancel_event = threading.Event()

        def report_progress(fraction: float) -> None:
            if cancel_event.is_set():
                raise CancelledError
            self.progress_fraction = fraction

        try:
            loaded = await run_in_thread(read_source, request, report_progress)
            # An unreadable file leaves the current data loaded, unless an option can fix it.
            if is_new_file and not loaded.table and loaded.error and not loaded.error.option:
                raise loaded.error
        except Exception:
            self.requested = self.loaded
            self.data_changed.emit()
            raise
        finally:
            cancel_event.set()
        self.requested = self.loaded = loaded
        workspace = self._workspace
        workspace.project.read_options = loaded.options
        if is_new_file:
            workspace.reset_feature_options()
        workspace.set_dataset(loaded.dataset)
        self.data_changed.emit()
        if is_new_file and loaded.path:
            self.file_opened.emit(loaded.path)
        else:
            workspace.project_edited.emit()
