"""Recognition of blocks: sets of columns that each hold one quantity for the same samples.

The first rule that finds blocks decides.

1. Titles above the header span columns whose names recur under each title.
2. Headers start or end with a quantity, as "LFQ intensity S1" and "S1.mzML Peak area" do.
3. Each id of the labels file is in several headers, with the same words around it.
4. A sequence of headers recurs.

The blocks of rules 3 and 4 have no known meaning, so the user chooses among them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.io.column_names import mask_digits, normalize_id
from eliga_gui.io.id_matching import IdMatcher
from eliga_gui.io.readers import layout_names as names
from eliga_gui.io.readers.header_rows import fill_spans
from eliga_gui.io.readers.request import LayoutContext

# The sample name of each column of a block, by column index.
type Block = dict[int, str]

# The label of the block whose headers are only the sample names.
PLAIN_LABEL = "plain"
_WORD_PATTERN = re.compile(r"[^\W_]+")
_LETTERS_PATTERN = re.compile(r"[^\W\d_]{2}")
_DELIMITERS = " _.:,;|-"
# The numbers that Spectronaut and Thermo's programs give to files, and MZmine's prefix.
_FILE_NUMBER_PATTERN = re.compile(r"^\[\d+\] | \(F\d+\)$|^datafile:", re.IGNORECASE)
_MIN_QUALIFIED_BLOCKS = 2
_UNEVEN_BLOCKS_MESSAGE = (
    "The titles above its header do not each span the same samples once. Put each title above "
    "the first column of its block, or set value_block empty to read every column as a sample."
)


def select_value_block(
    headers: dict[int, str], column_numbers: Sequence[int], context: LayoutContext
) -> tuple[Block, set[int]]:
    """Return the block to read, which may be empty, and the columns of all blocks.

    `headers` are the names of the numeric columns, by index.
    """
    if context.options.value_block == "":
        context.record_choice("value_block", "")
        return {}, set()
    blocks = _find_titled_blocks(headers, column_numbers, context) or _find_quantity_blocks(
        headers, context
    )
    is_ranked = bool(blocks)
    blocks = blocks or _find_labeled_blocks(headers, context) or _find_recurring_blocks(headers)
    labels = list(blocks)
    index = context.find_requested_index("value_block", labels)
    if not blocks:
        return {}, set()
    preferred = context.hints.preferred_options.get("value_block")
    if index is None and preferred == "":
        return {}, set()
    if index is None and preferred not in (None, PLAIN_LABEL):
        cause = f"The training file's values are {quote_text(preferred or '')}, which it lacks."
        raise context.make_choice_error(cause, "value_block", labels)
    if index is None and not is_ranked and PLAIN_LABEL not in blocks:
        cause = "Each sample has several columns. To read all as samples, set value_block empty."
        raise context.make_choice_error(cause, "value_block", labels)
    max_size = max(map(len, blocks.values()))
    label = (
        max(labels, key=lambda label: (len(blocks[label]) > max_size / 2, *_rank_label(label)))
        if index is None
        else labels[index]
    )
    context.record_choice("value_block", label, labels)
    if other_labels := [other for other in labels if other != label]:
        context.notes.append(
            f"Each sample has several columns. The values are {quote_text(label)}, "
            f"not {format_quoted_list(other_labels)} (value_block)."
        )
    return blocks[label], {column for block in blocks.values() for column in block}


def _rank_label(label: str) -> tuple[int, int]:
    """Return a sort key: the quantity's rank, then the fewest qualifiers."""
    return names.rank_quantity("value" if label == PLAIN_LABEL else label), -len(label)


def _find_titled_blocks(
    headers: dict[int, str], column_numbers: Sequence[int], context: LayoutContext
) -> dict[str, Block]:
    """Apply rule 1."""
    for row in context.upper_rows:
        titles = fill_spans(row, column_numbers)
        blocks: dict[str, Block] = defaultdict(dict)
        for column, header in headers.items():
            blocks[titles[column]][column] = header
        blocks.pop("", None)
        counts = Counter(name for block in blocks.values() for name in set(block.values()))
        shared = {
            title: {column: name for column, name in block.items() if counts[name] > 1}
            for title, block in blocks.items()
        }
        shared = {title: block for title, block in shared.items() if block}
        # Replicates 1, 2 and 3 also recur under the titles control and treated.
        if any(names.rank_quantity(title) > 1 or _split_header(f"{title} x") for title in shared):
            recurring = {name for name, count in Counter(headers.values()).items() if count > 1}
            if any(sorted(block.values()) != sorted(recurring) for block in shared.values()):
                raise InputError(_UNEVEN_BLOCKS_MESSAGE, "value_block")
            return shared
    return {}


def _split_header(header: str) -> tuple[str, str] | None:
    """Return the (label, sample name) of a `header` that starts or ends with a quantity."""
    header = _FILE_NUMBER_PATTERN.sub("", header)
    if extension := names.FILE_EXTENSION_PATTERN.search(header):
        suffix = header[extension.end() :].strip(_DELIMITERS)
        if _LETTERS_PATTERN.search(suffix) and not names.FILE_EXTENSION_PATTERN.search(
            f".{suffix}"
        ):
            return suffix, header[: extension.end()]
    words = list(_WORD_PATTERN.finditer(header))
    leading = _take_quantity_words(words[:-1])
    # A qualifier after the quantity, as in "Intensity total_1", starts the sample's name.
    while len(leading) > 1 and not _can_end_label(leading[-1][0]):
        leading.pop()
    if leading:
        end = words[len(leading)].start()
        end = min(end, path_start) if (path_start := header.find(" /") + 1) else end
        return header[:end].strip(_DELIMITERS), header[end:]
    trailing = _take_quantity_words(words[:0:-1])
    if trailing and not (extension and extension.end() == len(header)):
        start = trailing[-1].start()
        return header[start:], header[:start].rstrip(_DELIMITERS)
    return None


def _take_quantity_words(words: Sequence[re.Match[str]]) -> list[re.Match[str]]:
    """Return the leading `words` that are quantities or qualifiers."""
    patterns = names.QUANTITY_WORD_PATTERN, names.QUALIFIER_PATTERN
    taken = []
    for word in words:
        if not any(pattern.fullmatch(word[0].casefold()) for pattern in patterns):
            break
        taken.append(word)
    return taken


def _can_end_label(word: str) -> bool:
    patterns = names.QUANTITY_WORD_PATTERN, names.TRAILING_QUALIFIER_PATTERN
    return any(pattern.fullmatch(word.casefold()) for pattern in patterns)


def _find_quantity_blocks(headers: dict[int, str], context: LayoutContext) -> dict[str, Block]:
    """Apply rule 2. The sample names of the best block then identify blocks with any label."""
    splits = {column: split for column, text in headers.items() if (split := _split_header(text))}
    blocks = _group_by_label(splits)
    definite = [
        label
        for label, block in blocks.items()
        if any(map(_can_end_label, _WORD_PATTERN.findall(label)))
        or all(map(names.FILE_EXTENSION_PATTERN.search, block.values()))
    ]
    # Alone, a qualifier such as "norm" or "total" is part of the samples' names.
    sample_sets = Counter(frozenset(block.values()) for block in blocks.values())
    seeds = definite or [
        label
        for label, block in blocks.items()
        if sample_sets[frozenset(block.values())] >= _MIN_QUALIFIED_BLOCKS
        and not any(map(str.isdigit, block.values()))
    ]
    if not seeds:
        return {}
    seed = max(seeds, key=lambda label: (_rank_label(label)[0] > 0, len(blocks[label])))
    samples = list(dict.fromkeys(blocks[seed].values()))
    # Numbers recur in the names of unrelated samples, such as liver_1 and kidney_1.
    matcher = IdMatcher([] if all(map(str.isdigit, samples)) else samples)
    for column, header in headers.items():
        header = _FILE_NUMBER_PATTERN.sub("", header)
        matches = [
            m for m in matcher.find_matches(header) if not m.n_words_before * m.n_words_after
        ]
        if column not in blocks[seed] and len(matches) == 1:
            splits[column] = _remove_span(header, *matches[0][1:3]), samples[matches[0].id_index]
    blocks = {
        label: block
        for label, block in _group_by_label(splits).items()
        if len(block) > len(samples) / 2 or (label in definite and len(block) > 1)
    }
    block_columns = {column for block in blocks.values() for column in block}
    others = [header for column, header in headers.items() if column not in block_columns]
    return {} if _are_samples_elsewhere(samples, others, headers, context) else blocks


def _are_samples_elsewhere(
    samples: list[str], other_headers: list[str], headers: dict[int, str], context: LayoutContext
) -> bool:
    """Return whether `other_headers` are more likely the samples than a block's `samples` are."""
    hints = context.hints
    n_known = sum(normalize_id(header) in hints.sample_ids for header in headers.values())
    n_block_matches = sum(bool(hints.id_matcher.find_matches(sample)) for sample in samples)
    n_other_matches = sum(bool(hints.id_matcher.find_matches(text)) for text in other_headers)
    if n_known or n_block_matches or n_other_matches:
        return max(n_known, n_other_matches) > n_block_matches
    if context.profile.name:
        return False
    series = Counter(mask_digits(text) for text in other_headers if any(map(str.isdigit, text)))
    max_series = max(series.values(), default=0)
    if all(map(str.isdigit, samples)):
        return max_series > 1
    has_numbered_samples = any(map(str.isdigit, "".join(samples)))
    return (max_series if has_numbered_samples else len(other_headers)) > len(samples)


def _find_labeled_blocks(headers: dict[int, str], context: LayoutContext) -> dict[str, Block]:
    """Apply rule 3. Labels that differ only in their numbers denote replicates, not blocks."""
    matches = context.hints.id_matcher.match_names(list(headers.values()))
    splits = {
        column: (_remove_span(header, match.start, match.end), header[match.start : match.end])
        for (column, header), match in zip(headers.items(), matches, strict=True)
        if match
    }
    blocks = _group_by_label(splits)
    sample_sets = {frozenset(block.values()) for block in blocks.values()}
    are_crossed = len(sample_sets) == 1 and len(sample_sets.pop()) > 1
    return blocks if are_crossed and len(set(map(mask_digits, blocks))) > 1 else {}


def _find_recurring_blocks(headers: dict[int, str]) -> dict[str, Block]:
    """Apply rule 4. The nth occurrence of a header is in the nth block."""
    counts, occurrences, splits = Counter(headers.values()), Counter[str](), {}
    for column, header in headers.items():
        if header and counts[header] > 1:
            occurrences[header] += 1
            splits[column] = f"block {occurrences[header]}", header
    blocks = _group_by_label(splits)
    sequences = {tuple(block.values()) for block in blocks.values()}
    are_consecutive = all(max(a) < min(b) for a, b in pairwise(blocks.values()))
    return (
        blocks if len(sequences) == 1 and are_consecutive and len(splits) > len(headers) / 2 else {}
    )


def _remove_span(header: str, start: int, end: int) -> str:
    """Return the label that remains of `header` without the sample name `header[start:end]`."""
    parts = header[:start].strip(_DELIMITERS), header[end:].strip(_DELIMITERS)
    return " ".join(filter(None, parts)) or PLAIN_LABEL


def _group_by_label(splits: dict[int, tuple[str, str]]) -> dict[str, Block]:
    blocks: dict[str, Block] = defaultdict(dict)
    for column, (label, sample) in sorted(splits.items()):
        blocks[label][column] = sample
    return dict(blocks)
