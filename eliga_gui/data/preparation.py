"""The steps that turned a file's cells and rows into a data set, repeated for further files."""

from eliga_gui.core.records import Record


class Preparation(Record):
    """The defaults change nothing. Columns and classes are named as in the file."""

    # The texts and numbers that the user declared to be missing values.
    missing_codes: tuple[str, ...] = ()
    # Whether an isolated number such as -99 is a missing value, and the codes that were found.
    detects_missing_codes: bool = False
    detected_codes: tuple[float, ...] = ()
    # The unit of each column whose cells carry one, as 71.3 kg does.
    units: dict[str, str] = {}
    # The values that a row must have, by column. It must match in every column.
    row_filters: dict[str, tuple[str, ...]] = {}
    # Whether QC and blank samples are left out, and how many were.
    excludes_qc_samples: bool = False
    n_excluded_qc_samples: int = 0
    # Whether a class consists of such samples, where the data contradict the class's name.
    qc_class_overrides: dict[str, bool] = {}
    # The classes that the user left out, for the methods paragraph.
    dropped_classes: tuple[str, ...] = ()
    # The limit in percent on the relative standard deviation of a feature in the pooled QCs.
    max_qc_rsd: float | None = None
    # The new name of each renamed class. Classes with one new name are merged.
    class_renames: dict[str, str] = {}
