"""The workflow steps, and the step on which each input error is corrected."""

from enum import IntEnum

from eliga_gui.app.load_state import LoadState
from eliga_gui.core.errors import InputError
from eliga_gui.data.options import SplitOptions
from eliga_gui.io.assembly import PARTITION_FILE_OPTIONS
from eliga_gui.io.options import ReadOptions


class WorkflowStep(IntEnum):
    """The pages of the window, in sidebar order."""

    DATA = 0
    SPLIT = 1
    SEARCH = 2
    RESULTS = 3

    @property
    def label(self) -> str:
        return self.name.capitalize()


def get_error_step(error: InputError, loaded: LoadState) -> WorkflowStep:
    """Return the step that has the control for correcting `error`."""
    if error.option in (*SplitOptions.model_fields, *PARTITION_FILE_OPTIONS, "split_column"):
        return WorkflowStep.SPLIT
    if error.option in ReadOptions.model_fields or error is loaded.error:
        return WorkflowStep.DATA
    return WorkflowStep.SEARCH if error.option else WorkflowStep.SPLIT
