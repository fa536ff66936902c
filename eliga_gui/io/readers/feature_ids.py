"""Choice of each feature's id and display name among the annotations of the features.

The first rule that applies gives the ids.

1. The option `feature_column`, or the annotation that holds the training file's features.
2. The annotation that the file's profile names.
3. The first annotation, if it is unique text.
4. For peaks with an m/z and a retention time: a compound's name, or else those two numbers.
5. The annotation with the most different values, among the first and those named like an id.
   Row numbers count as one value, and then names and descriptions are candidates too.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache

from eliga_gui.core.formatting import quote_text
from eliga_gui.io import column_names as naming
from eliga_gui.io.readers import layout_names as names
from eliga_gui.io.readers.cells import MISSING_TOKENS
from eliga_gui.io.readers.layout_inference import compute_text_fraction
from eliga_gui.io.readers.request import LayoutContext

# The value of `feature_column` for rule 4.
PEAK_IDS = "m/z and retention time"
_UNKNOWN_NAMES = MISSING_TOKENS | {"unknown", "unidentified", "none", "-", "--", "---", "-666"}
_UNIQUE_FRACTION = 0.9
_MAX_DISPLAY_NAME_LENGTH = 80
# Separates the accession, the symbol and the title in Affymetrix's gene assignments.
_ASSIGNMENT_SEPARATOR = " // "


def clean_display_name(text: str) -> str:
    """Return `text` on one line and of limited length, or "" if it means that there is no name."""
    if _ASSIGNMENT_SEPARATOR in text:
        text = text.split(_ASSIGNMENT_SEPARATOR)[1]
    if naming.normalize_text(text := " ".join(text.split())) in _UNKNOWN_NAMES:
        return ""
    is_short = len(text) <= _MAX_DISPLAY_NAME_LENGTH
    return text if is_short else text[: _MAX_DISPLAY_NAME_LENGTH - 1] + "…"


class FeatureAnnotations:
    """The annotations' `titles`, and a function that returns the texts of one by its index."""

    def __init__(
        self, titles: list[str], get_texts: Callable[[int], list[str]], context: LayoutContext
    ) -> None:
        self._titles, self._get_texts, self._context = titles, cache(get_texts), context
        self._keys = [names.make_key(title) for title in titles]
        self._mass = self._find_first(names.MASS_PATTERN)
        self._retention_time = self._find_first(names.RETENTION_TIME_PATTERN)

    def select_names(self) -> tuple[list[str], list[str]]:
        """Return the features' ids, and their display names, which may be an empty list."""
        has_peaks = self._mass is not None and self._retention_time is not None
        choices = [*self._titles, *([PEAK_IDS] if has_peaks else [])]
        index = self._context.find_requested_index("feature_column", choices)
        if self._context.options.feature_column is None:
            index = self._find_known_ids(len(choices), index)
        if index is None:
            index = self._infer_id_index(has_peaks)
        if len(choices) > 1:
            self._context.record_choice("feature_column", choices[index], choices)
        if index:
            self._context.notes.append(
                f"The features are named by {quote_text(choices[index])} (feature_column)."
            )
        return self._get_ids(index), self.select_display_names(index)

    def select_display_names(self, id_index: int | None) -> list[str]:
        """Return the texts of the best annotation other than `id_index`, or an empty list."""
        context = self._context
        if context.options.annotations is not None or context.options.name_column == "":
            return []
        index = context.find_requested_index("name_column", self._titles)
        if index is None and id_index != len(self._titles):
            index = self._find_name_index(id_index)
        if index is None:
            context.choices["name_column"] = tuple(filter(None, self._titles))
            return []
        context.record_choice("name_column", self._titles[index], self._titles)
        return [clean_display_name(text) for text in self._get_texts(index)]

    def _find_first(self, pattern: re.Pattern[str]) -> int | None:
        return next((i for i, key in enumerate(self._keys) if pattern.fullmatch(key)), None)

    def _find_name_index(self, id_index: int | None) -> int | None:
        """Return the best annotation that has names other than the ids."""
        ids = None if id_index is None else self._get_texts(id_index)
        indices = (
            index
            for index in names.rank_display_names(self._titles)
            if (texts := self._get_texts(index)) != ids and any(map(clean_display_name, texts))
        )
        return next(indices, None)

    def _get_ids(self, index: int) -> list[str]:
        return self._get_texts(index) if index < len(self._titles) else self._make_peak_ids()

    def _find_known_ids(self, n_choices: int, preferred: int | None) -> int | None:
        """Return the choice with the most feature names of the hints, `preferred` on a tie."""
        if not (known := self._context.hints.feature_names):
            return preferred
        counts = [sum(text in known for text in {*self._get_ids(i)}) for i in range(n_choices)]
        if not max(counts) or (preferred is not None and counts[preferred] == max(counts)):
            return preferred
        return counts.index(max(counts))

    def _infer_id_index(self, has_peaks: bool) -> int:
        """Apply rules 2 to 5."""
        for key in self._context.profile.feature_columns:
            if key in self._keys:
                return self._keys.index(key)
        first = self._get_texts(0)
        is_text = compute_text_fraction(first) > _UNIQUE_FRACTION
        # A peak's first text may be its spectrum.
        is_id = (
            not has_peaks
            or not self._keys[0]
            or names.FEATURE_KEY_PATTERN.fullmatch(self._keys[0])
            or "id" in self._keys[0]
        )
        if (
            is_id
            and is_text
            and self._count_ids(0) > _UNIQUE_FRACTION * len(first)
            and all(first[1:])
        ):
            return 0
        if has_peaks:
            return len(self._titles)
        candidates = [
            index
            for index, title in enumerate(self._titles)
            if not index
            or names.matches_key(names.FEATURE_KEY_PATTERN, title)
            or naming.matches_name(naming.FEATURE_ID_PATTERN, title)
        ]
        if self._count_ids(0) <= 1:
            candidates += names.rank_display_names(self._titles)
        return max(candidates, key=self._count_ids)

    def _count_ids(self, index: int) -> int:
        """Return the count of different texts of an annotation, or 1 if it numbers the rows."""
        texts = self._get_texts(index)
        if texts[-2:] in (
            [str(len(texts) - offset - 1), str(len(texts) - offset)] for offset in (0, 1)
        ):
            return 1
        return len(set(texts) - {""})

    def _make_peak_ids(self) -> list[str]:
        """Apply rule 4. Isomers share a name, so each keeps its m/z and retention time too."""
        assert self._mass is not None and self._retention_time is not None
        masses, times = self._get_texts(self._mass), self._get_texts(self._retention_time)
        name_index = self._find_name_index(None)
        compounds = self._get_texts(name_index) if name_index is not None else [""] * len(masses)
        counts = Counter(compounds)
        ids = []
        for compound, mass, time, first in zip(
            compounds, masses, times, self._get_texts(0), strict=True
        ):
            name = clean_display_name(compound)
            peak = f"m/z {mass} RT {time}" if mass else ""
            ids.append(
                name if name and counts[compound] == 1 else f"{name} {peak}".strip() or first
            )
        return ids
