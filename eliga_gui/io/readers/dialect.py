"""Tokenization of delimited text, and inference of its separator and quote character."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eliga_gui.io.readers.cells import parse_formatted_number

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "spaces": " "}
COMMENT_PREFIXES = ("#", "%", "!", "//")
_SEPARATOR_HINT_PATTERN = re.compile(r'"?sep=(.)"?\s*')
_SINGLE_QUOTED_CELL_PATTERN = re.compile(r"(?:^|[,;\t])'[^']*[ ,][^']*'(?:[,;\t]|$)")
# A longer line is tokenized in chunks of about this many characters.
_CHUNK_LENGTH = 2**17

# Inference uses a prefix of each of the last lines, since the first lines can all be titles.
_N_SAMPLE_LINES = 12
_SAMPLE_LINE_LENGTH = 2000
_N_SAMPLE_CELLS = 60
# The relative change in a dialect's score if every cell contains another separator, or a number.
_UNSPLIT_CELL_PENALTY = 0.6
_NUMERIC_CELL_BONUS = 0.1
# The same if no row has a numeric cell but each has a run of numbers between bars or spaces.
_UNSPLIT_ROW_PENALTY = 0.8
_NUMBER_RUN_PATTERN = re.compile(r'([| ])(?:"?(?:[-+]?\d[\d.eE+-]*|NA)"?(?:\1|$)){3}')
# Commas, bars and spaces occur inside cells far more often than tabs and semicolons do.
_SEPARATOR_PRIORS = {",": 0.88, "|": 0.8, " ": 0.7}
# Stands in for the unknown cell count of a truncated line that contains the separator.
_TRUNCATED_WIDTH = -1


@dataclass(frozen=True)
class CsvDialect:
    """The separator and quote character of a delimited file."""

    separator: str
    quote: str = '"'

    def parse_records(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Yield each record's cells, consuming no more of `lines` than that record spans."""
        lines = iter(lines)
        for line in lines:
            if self.separator == " ":
                line = line.replace("\t", " ").strip().replace("# ", "#", line.startswith("# "))
            cells: list[str] = []
            for chunk in self._iter_chunks(line):
                if self.quote not in chunk:
                    cells += chunk.split() if self.separator == " " else chunk.split(self.separator)
                else:
                    cells += self._parse_quoted_chunk(chunk, lines)
            yield [cell.strip() for cell in cells]

    def _parse_quoted_chunk(self, chunk: str, next_lines: Iterator[str]) -> list[str]:
        """Return the cells of `chunk`, consuming `next_lines` while a quote is open."""

        def iter_lines() -> Iterator[str]:
            yield chunk
            # Not `yield from`, which would close the caller's iterator with this one.
            for line in next_lines:  # noqa: UP028
                yield line
            raise csv.Error("a quote is never closed")

        # Backslash escapes come from Weka, the only source of single quotes, and R's write.table.
        has_escapes = self.quote == "'" or (self.separator == " " and '\\"' in chunk)
        return next(
            csv.reader(
                iter_lines(),
                delimiter=self.separator,
                quotechar=self.quote,
                escapechar="\\" if has_escapes else None,
                skipinitialspace=True,
            )
        )

    def _iter_chunks(self, line: str) -> Iterator[str]:
        """Split a long `line` at unquoted separators, so that no call holds the GIL for long."""
        start = 0
        while (end := line.find(self.separator, start + _CHUNK_LENGTH)) >= 0:
            while end >= 0 and line.count(self.quote, start, end) % 2:
                closing_quote = line.find(self.quote, end)
                end = line.find(self.separator, closing_quote) if closing_quote >= 0 else -1
            if end < 0:
                break
            yield line[start:end]
            start = end + 1
        yield line[start:]

    def parse_line_prefix(self, line: str) -> list[str]:
        """Return the cells of the first chunk of `line`, even if a quote is unclosed."""
        try:
            return next(self.parse_records([line[:_CHUNK_LENGTH]]))
        except csv.Error:
            return line[:_CHUNK_LENGTH].strip().split(self.separator)


def parse_separator_hint(line: str) -> str | None:
    """Return the separator of Excel's `sep=;` directive, or None if `line` is not one."""
    match = _SEPARATOR_HINT_PATTERN.fullmatch(line)
    return match[1] if match and match[1] in SEPARATORS.values() else None


def infer_dialect(lines: list[str], separator: str | None) -> CsvDialect:
    """Infer the quote character from `lines`, and `separator` too if it is None."""
    lines = [line for line in lines if line.strip()]
    quote = "'" if _has_single_quotes(lines) else '"'
    if separator is not None:
        return CsvDialect(separator, quote)
    body = [line for line in lines if not line.startswith(COMMENT_PREFIXES)] or lines
    dialects = [CsvDialect(candidate, quote) for candidate in SEPARATORS.values()]
    return max(dialects, key=lambda dialect: _score_dialect(dialect, body[-_N_SAMPLE_LINES:]))


def _has_single_quotes(lines: list[str]) -> bool:
    """Return whether `lines` have a single-quoted cell and no double quotes."""
    prefixes = [line[:_SAMPLE_LINE_LENGTH] for line in lines]
    has_double_quotes = any('"' in prefix for prefix in prefixes)
    return not has_double_quotes and any(map(_SINGLE_QUOTED_CELL_PATTERN.search, prefixes))


def _has_unsplit_numbers(row: list[str]) -> bool:
    """Return whether the numbers of `row` are all inside cells, between another separator."""
    cells = row[:_N_SAMPLE_CELLS]
    return any(map(_NUMBER_RUN_PATTERN.search, cells)) and all(
        parse_formatted_number(cell) is None for cell in cells
    )


def _score_dialect(dialect: CsvDialect, lines: list[str]) -> float:
    """Score high if `lines` have equal cell counts and few cells contain another separator."""
    rows = [dialect.parse_line_prefix(line[:_SAMPLE_LINE_LENGTH]) for line in lines]
    width_counts: Counter[int] = Counter()
    for row, line in zip(rows, lines, strict=True):
        if len(line) <= _SAMPLE_LINE_LENGTH:
            width_counts[len(row)] += 1
        elif len(row) > 1:
            width_counts[_TRUNCATED_WIDTH] += 1
    del width_counts[1]
    if not width_counts:
        return 0
    cells = [cell for row in rows for cell in row[:_N_SAMPLE_CELLS]]
    n_numbers = sum(parse_formatted_number(cell) is not None for cell in cells)
    n_unsplit = sum("\t" in cell or ";" in cell or cell.count(",") > 1 for cell in cells)
    n_unsplit_rows = sum(map(_has_unsplit_numbers, rows))
    # The mean of two fractions of the rows: those of the modal width, and those that were split.
    consistency = (max(width_counts.values()) + width_counts.total()) / (2 * len(rows))
    return (
        consistency
        * (1 - _UNSPLIT_CELL_PENALTY * n_unsplit / len(cells))
        * (1 - _UNSPLIT_ROW_PENALTY * n_unsplit_rows / len(rows))
        * (1 + _NUMERIC_CELL_BONUS * n_numbers / len(cells))
        * _SEPARATOR_PRIORS.get(dialect.separator, 1)
    )
