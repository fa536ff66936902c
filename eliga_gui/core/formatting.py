"""Formatting of names, lists and counts in messages for users."""

import difflib
import re
from collections.abc import Collection, Sequence
from itertools import islice

MAX_QUOTED_LENGTH = 60
_ELLIPSIS = "..."


def quote_text(text: str) -> str:
    """Return `text` in single quotes, truncated to MAX_QUOTED_LENGTH characters."""
    if len(text) > MAX_QUOTED_LENGTH:
        text = text[: MAX_QUOTED_LENGTH - len(_ELLIPSIS)] + _ELLIPSIS
    return f"'{text}'"


def replace_surrogates(text: str) -> str:
    """Return `text` with U+FFFD for each byte of a file name that is not UTF-8."""
    return re.sub(r"[\ud800-\udfff]", "\ufffd", text)


def format_list(names: Collection[str], max_items: int = 8, last_separator: str = ", ") -> str:
    """Join `names`. Beyond `max_items` they are truncated, as in "a, b and 3 more"."""
    items = list(islice(names, max_items))
    if len(names) > max_items:
        items, last_separator = [*items, f"{len(names) - max_items:,} more"], " and "
    return last_separator.join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def format_quoted_list(names: Collection[str], max_items: int = 6) -> str:
    """Quote and join `names`, as in "'a', 'b' and 'c'"."""
    return format_list([quote_text(name) for name in names], max_items, " and ")


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, pluralized with "s" unless `count` is 1."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def suggest_name(name: str, names: Sequence[str], max_candidates: int = 1000) -> str:
    """Return a sentence that suggests the closest match of `name` in `names`, or "" if none.

    Comparing with every name of a wide table would take seconds, so the `max_candidates` are
    taken from the start and the end of `names`.
    """
    half = max_candidates // 2
    candidates = [*names[:half], *names[half:][-half:]]
    matches = difflib.get_close_matches(name, candidates, n=1)
    return f" Did you mean {quote_text(matches[0])}?" if matches else ""
