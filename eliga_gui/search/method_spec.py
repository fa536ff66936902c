"""The registration of a search method: metadata that is available without importing it."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from eliga_gui.core.citation import Citation
from eliga_gui.search.options import SearchOptions
lazy from eliga_gui.search.problem import SearchMethod


class MethodKind(Enum):
    """How a method selects its subset."""

    # The objective alone determines the subset.
    WRAPPER = auto()
    # It ranks features and keeps the top `max_size`, or the best number on validation if uncapped.
    FILTER = auto()
    # It also chooses the transform, the model and the size.
    SELF_TUNING = auto()
    # It keeps every allowed feature.
    NO_SELECTION = auto()


@dataclass(frozen=True)
class MethodSpec:
    """The registration of one search method."""

    title: str
    help: str
    # The heading under which the window lists it.
    family: str
    # Under eliga_gui.search: a module with `start` and `step`, or "module:Class" with those.
    import_path: str
    # The sections of the options that the method reads.
    sections: tuple[str, ...] = ()
    # The constructor arguments of the class in `import_path`. A `MethodSpec` among them is passed
    # as its loaded method.
    arguments: tuple[object, ...] = ()
    kind: MethodKind = MethodKind.WRAPPER
    citation: Citation | None = None
    # Returns the clause that follows the method's name in a methods paragraph.
    describe_settings: Callable[[SearchOptions], str] = lambda options: ""
    # Replaces the title in a paragraph that lists many methods, where a family has one name.
    group_title: str | None = None
    # What one row of its history is, as an axis label.
    step_title: str = "Generation"

    @property
    def selects_features(self) -> bool:
        return self.kind is not MethodKind.NO_SELECTION

    def load_method(self) -> SearchMethod:
        """Import the method and return it."""
        resolved = pkgutil.resolve_name(f"eliga_gui.search.{self.import_path}")
        arguments = [
            argument.load_method() if isinstance(argument, MethodSpec) else argument
            for argument in self.arguments
        ]
        method: SearchMethod = resolved(*arguments) if isinstance(resolved, type) else resolved
        return method
