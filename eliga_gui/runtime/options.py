"""The options that select the executor and its size. They never change a result."""

from functools import partial

from eliga_gui.core.declarations import OptionSet, declare_option

# The limit of a process pool on Windows. Elsewhere, it applies unless there are more cores.
MAX_WORKERS = 61

_declare_computing_option = partial(declare_option, section="Computing")


class RuntimeOptions(OptionSet):
    """The number of local workers, or the address of a Dask scheduler."""

    workers: int | None = _declare_computing_option(
        None,
        "Workers",
        f"How many cores to use; on Windows, at most {MAX_WORKERS} run searches side by side. "
        "Automatic is all of them.",
        minimum=1,
        maximum=1024,
    )
    scheduler: str | None = _declare_computing_option(
        None,
        "Dask scheduler",
        "The address of a cluster to use in place of this computer, such as tcp://server:8786.",
    )
