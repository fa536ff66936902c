"""Finding a column or feature by the name that a user typed."""

from collections.abc import Sequence
from functools import cached_property


class NameIndex:
    """The index of each of `names`, which are unique."""

    def __init__(self, names: Sequence[str]) -> None:
        self.exact = {name: index for index, name in enumerate(names)}

    def find_index(self, name: str) -> int | None:
        """Return the index of `name`, else of the only name that differs in case or padding."""
        if name in self.exact:
            return self.exact[name]
        return self._folded.get(name.strip().casefold())

    @cached_property
    def _folded(self) -> dict[str, int | None]:
        """The index of each stripped, case-folded name, or None if it is ambiguous."""
        indices: dict[str, int | None] = {}
        for name, index in self.exact.items():
            key = name.strip().casefold()
            indices[key] = None if key in indices else index
        return indices
