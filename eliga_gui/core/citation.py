"""A published work that a methods paragraph can cite."""

from typing import NamedTuple


class Citation(NamedTuple):
    """The author-year form for running text, and the full entry for the reference list."""

    in_text: str
    reference: str
