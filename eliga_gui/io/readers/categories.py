"""Encoding of a text column as categories: their order, merged spellings, and NA as a class."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Floats
from eliga_gui.io.cell_matrix import BoolArray, format_cells
from eliga_gui.io.column_names import normalize_text
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.cells import (
    AMBIGUOUS_NA_TOKENS,
    MISSING_CODE_TOKENS,
    MISSING_TOKENS,
    parse_formatted_number,
)

# More categories than this are ids, which are not sorted.
_MAX_SORTED_CATEGORIES = 1000
# Spellings are merged in a column with at most this many values, or one per two rows.
_MAX_MERGED_CATEGORIES = 20
# A token such as NA must occur this often to be inferred as a class.
_MIN_NA_CLASS_SIZE = 3

_MISSING_MARKS = ".", "--"
_NA_MEANS_LABEL = "'NA means' (na_means)"
_TWO_LETTER_CODE_PATTERN = re.compile(r"[A-Z]{2}")
_GENOTYPE_PATTERN = re.compile(r"wt|wild.?type|het.*", re.IGNORECASE)
_ALLELE_PAIRS_PATTERN = re.compile(r"(([a-z])\2)+")


class CategoryEncoding(NamedTuple):
    """The categories of one column, and what was decided to obtain them."""

    categories: tuple[str, ...]
    # The category of each spelling that was merged into another.
    merged_spellings: dict[str, str]
    # How an ambiguous token such as NA was read, if there is one.
    na_note: str | None
    # The texts, such as [Not Available], that were read as missing values.
    missing_codes: tuple[str, ...] = ()


def sort_categories(texts: Collection[str]) -> tuple[str, ...]:
    """Sort numbers by value, then text lexicographically. Very many `texts` keep their order."""
    if len(texts) > _MAX_SORTED_CATEGORIES:
        return tuple(texts)
    numbers = {text: value for text in texts if (value := parse_formatted_number(text)) is not None}
    return tuple(sorted(texts, key=lambda text: (numbers.get(text, np.inf), text)))


def encode_categories(
    cells: Floats, strings: Sequence[str], non_test_mask: BoolArray, options: ReadOptions
) -> CategoryEncoding:
    """Replace `cells` with category indices in place. Test-only categories come last."""
    unique_bits, inverse = np.unique(cells.view(np.int64), return_inverse=True)
    texts = format_cells(unique_bits.view(np.float64), strings)
    if len(texts) == len(cells) > _MAX_SORTED_CATEGORIES and _are_unique_and_present(texts):
        # Ids need neither sorting nor merging.
        cells[:] = inverse
        return CategoryEncoding(tuple(texts), {}, None)
    non_test_counts = np.bincount(inverse[non_test_mask], minlength=len(texts)).tolist()
    counts: Counter[str] = Counter()
    for text, count in zip(texts, non_test_counts, strict=True):
        counts[text] += count
    missing_codes = _find_missing_codes(counts) if options.detect_missing_codes == "auto" else ()
    for text in missing_codes:
        del counts[text]
    categories_by_text, na_note = _map_texts_to_categories(counts, options)
    sorted_categories = sort_categories(dict.fromkeys(categories_by_text.values()))
    categories = tuple(sorted(sorted_categories, key=lambda category: not counts[category]))
    codes = {category: code for code, category in enumerate(categories)}
    text_codes = [codes.get(categories_by_text.get(text, ""), np.nan) for text in texts]
    cells[:] = np.array(text_codes)[inverse]
    merged = {text: category for text, category in categories_by_text.items() if text != category}
    return CategoryEncoding(categories, merged, na_note, missing_codes)


def _find_missing_codes(counts: Counter[str]) -> tuple[str, ...]:
    """Return the texts that stand for a missing value. `counts` is of the non-test rows."""
    # Among + and -, a dash is a grade and a period an unknown strand.
    has_signs = any(counts[text] for text in ("+", "-", "++"))
    return tuple(
        text
        for text in counts
        if text.casefold() in MISSING_CODE_TOKENS or (text in _MISSING_MARKS and not has_signs)
    )


def _are_unique_and_present(texts: Sequence[str]) -> bool:
    """Return whether `texts` have neither duplicates nor missing values."""
    # A comprehension lets the GUI thread run; one call over a million texts would hold the GIL.
    present = {text for text in texts if text.casefold() not in MISSING_TOKENS}
    return len(present) == len(texts)


def _map_texts_to_categories(
    counts: Counter[str], options: ReadOptions
) -> tuple[dict[str, str], str | None]:
    """Return the category of each non-missing text, and a note on an ambiguous NA token.

    `counts` has every text of the column, with its count in the non-test rows.
    """
    texts = [text for text in counts if text.casefold() not in MISSING_TOKENS]
    non_test_texts = [text for text in texts if counts[text]]
    note = None
    for token in (token for token in AMBIGUOUS_NA_TOKENS if token in counts):
        if options.na_means == "text" or (
            options.na_means == "auto" and _is_na_class(token, counts[token], non_test_texts)
        ):
            texts.append(token)
            note = (
                f"{token} was read as a class. "
                f"If it is a missing value, set {_NA_MEANS_LABEL} to missing."
            )
        else:
            note = f"{token} was read as missing. If it is a class, set {_NA_MEANS_LABEL} to text."
    if options.letter_case == "keep" or not _should_merge_spellings(non_test_texts, counts.total()):
        return {text: text for text in texts}, note
    return _merge_spellings(texts, counts), note


def _is_na_class(token: str, count: int, other_texts: Sequence[str]) -> bool:
    """Return whether `token`, which occurs `count` times among `other_texts`, is a class."""
    # NA is a class among two-letter codes, and null is a class next to a genotype such as wt.
    if count < _MIN_NA_CLASS_SIZE:
        return False
    if token == "NA":
        return all(map(_TWO_LETTER_CODE_PATTERN.fullmatch, other_texts))
    return any(map(_GENOTYPE_PATTERN.fullmatch, other_texts))


def _should_merge_spellings(texts: Sequence[str], n_rows: int) -> bool:
    """Merge unless `texts` are ids, or would all merge into one category."""
    if len(texts) > max(_MAX_MERGED_CATEGORIES, n_rows // 2):
        return False
    return len(texts) <= 1 or len(set(map(normalize_text, texts))) > 1


def _merge_spellings(texts: Sequence[str], counts: Counter[str]) -> dict[str, str]:
    """Map each text to its most frequent spelling. Allele pairs such as Aa and aa stay distinct."""
    most_frequent: dict[str, str] = {}
    categories_by_text = {}
    for text in sorted(texts, key=lambda text: (-counts[text], text)):
        key = normalize_text(text)
        is_allele_pair = _ALLELE_PAIRS_PATTERN.fullmatch(key)
        categories_by_text[text] = text if is_allele_pair else most_frequent.setdefault(key, text)
    return categories_by_text
