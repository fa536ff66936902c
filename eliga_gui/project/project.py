"""The content of a project file."""

from dataclasses import dataclass, field, replace

from eliga_gui.data.dataset import Dataset
from eliga_gui.io.options import ReadOptions
from eliga_gui.study.options import StudyOptions, from_preset
from eliga_gui.study.study import Study


@dataclass
class Project:
    """The data set and options for the next study, and the studies, which store theirs."""

    dataset: Dataset | None = None
    read_options: ReadOptions = field(default_factory=ReadOptions)
    options: StudyOptions = field(default_factory=from_preset)
    studies: list[Study] = field(default_factory=list)

    def make_snapshot(self) -> Project:
        """Return a copy that shares the immutable records and is unaffected by running jobs."""
        studies = [
            # Copy checkpoints before results, so that a job finishing in between is in the latter.
            replace(
                study,
                checkpoints=study.checkpoints.copy(),
                results=study.results.copy(),
                failures=study.failures.copy(),
                picked_sizes=study.picked_sizes.copy(),
            )
            for study in self.studies
        ]
        return replace(self, studies=studies)
