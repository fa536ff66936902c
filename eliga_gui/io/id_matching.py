"""Matching of sample ids that are wrapped in longer names, such as paths and barcodes.

An id must occur as whole words, so S1 is in "S1.bam" and not in "S10.bam".
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_WORD_PATTERN = re.compile(r"[^\W_]+")
_NUMBER_WITH_PADDING_PATTERN = re.compile(r"^x?0*(?=\d)")
# Longer names are not searched, which bounds the time per name.
_MAX_NAME_LENGTH = 500


class IdMatch(NamedTuple):
    """An occurrence of an id in a name."""

    # The index in the matcher's ids.
    id_index: int
    # The character offsets of the occurrence.
    start: int
    end: int
    # The count of the name's words before and after it.
    n_words_before: int
    n_words_after: int


def _normalize_word(word: str) -> str:
    """Fold the case, and remove leading zeros and the X that R puts before a digit."""
    return _NUMBER_WITH_PADDING_PATTERN.sub("", word.casefold())


class IdMatcher:
    """Finds `ids` in names. Ids that differ only in case or punctuation are never found."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._indices: dict[tuple[str, ...], int | None] = {}
        for index, text in enumerate(ids):
            if words := tuple(map(_normalize_word, _WORD_PATTERN.findall(text))):
                self._indices[words] = None if words in self._indices else index
        self._lengths = sorted({len(words) for words in self._indices}, reverse=True)

    def find_matches(self, name: str) -> list[IdMatch]:
        """Return the occurrences in `name` that are not part of a longer one."""
        if not self._indices or len(name) > _MAX_NAME_LENGTH:
            return []
        spans = list(_WORD_PATTERN.finditer(name))
        words = tuple(_normalize_word(span[0]) for span in spans)
        matches: list[IdMatch] = []
        for length in self._lengths:
            for first in range(len(words) - length + 1):
                if (index := self._indices.get(words[first : first + length])) is None:
                    continue
                start, end = spans[first].start(), spans[first + length - 1].end()
                if not any(match.start <= start and end <= match.end for match in matches):
                    matches.append(IdMatch(index, start, end, first, len(words) - first - length))
        return matches

    def match_names(self, names: Sequence[str]) -> list[IdMatch | None]:
        """Return the one id in each of `names`, or None if it has none or is ambiguous.

        Among several ids in a name, the one at the word position that distinguishes the most
        names is taken, unless another position does as well and disagrees.
        """
        all_matches = [self.find_matches(name) for name in names]
        ids_by_position: dict[int, set[int]] = defaultdict(set)
        for matches in all_matches:
            for match in matches:
                ids_by_position[match.n_words_before].add(match.id_index)
                ids_by_position[~match.n_words_after].add(match.id_index)

        def count_distinguished(match: IdMatch) -> int:
            positions = match.n_words_before, ~match.n_words_after
            return max(len(ids_by_position[position]) for position in positions)

        selected: list[IdMatch | None] = []
        for matches in all_matches:
            max_count = max(map(count_distinguished, matches), default=0)
            best = {m.id_index: m for m in matches if count_distinguished(m) == max_count}
            selected.append(best.popitem()[1] if len(best) == 1 else None)
        return selected


def pair_wrapped_ids(names: Sequence[str], ids: Sequence[str]) -> dict[str, str]:
    """Return the id that each of the unique `names` contains, where that is unambiguous."""
    matches = {
        name: match
        for name, match in zip(names, IdMatcher(ids).match_names(names), strict=True)
        if match
    }
    exact_ids = {m.id_index for m in matches.values() if m.n_words_before == m.n_words_after == 0}
    # Beside a sample S1, S1_2 is another sample.
    matches = {
        name: match
        for name, match in matches.items()
        if match.id_index not in exact_ids or match.n_words_before == match.n_words_after == 0
    }
    id_indices = [match.id_index for match in matches.values()]
    has_numbers = any(not any(map(str.isalpha, ids[index])) for index in id_indices)
    if has_numbers and len(set(id_indices)) < len(id_indices):
        # Both control_1 and treated_1 contain 1, which is therefore no sample's id.
        return {}
    return {name: ids[match.id_index] for name, match in matches.items()}
