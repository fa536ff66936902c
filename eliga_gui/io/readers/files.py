"""Dispatch to a reader by a file's content, regardless of its extension."""

import zlib
from dataclasses import replace
from pathlib import Path

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import replace_surrogates
from eliga_gui.io.cell_matrix import scale_progress
from eliga_gui.io.readers import expression
from eliga_gui.io.readers.arff import is_arff, read_arff
from eliga_gui.io.readers.delimited import read_delimited
from eliga_gui.io.readers.request import ChoiceRequiredError, ReadRequest
from eliga_gui.io.readers.sections import has_sections, read_sections
from eliga_gui.io.readers.statistical import detect_statistical_format, read_statistical_file
from eliga_gui.io.readers.text_source import TextSource, read_text
from eliga_gui.io.readers.workbook import is_workbook, read_workbook
from eliga_gui.io.table import SourceTable

# Format detection sees the head of the file, within these limits.
_DETECTION_LINES = 2000
_DETECTION_CHARACTERS = 2**17
# The fraction of the progress that tokenizing a text file takes; the rest is type inference.
_TOKENIZING_PROGRESS = 0.85
# (detector, reader) pairs. The fallback is `read_delimited`.
_TEXT_READERS = (
    (is_arff, read_arff),
    (expression.is_gct, expression.read_gct),
    (expression.is_cls, expression.read_cls),
    (expression.is_geo, expression.read_geo),
    (has_sections, read_sections),
)


def read_file(path: Path, request: ReadRequest) -> SourceTable:
    """Parse `path`. Every failure becomes an InputError that names the file."""
    try:
        return replace(_dispatch_reader(path, request), name=replace_surrogates(path.name))
    except ChoiceRequiredError as error:
        message = f"{path.name}: {error}"
        raise ChoiceRequiredError(message, str(error.option), error.choices) from None
    except InputError as error:
        cause, option = str(error), error.option
    except FileNotFoundError:
        cause, option = f"There is no file at {path}.", None
    except EOFError, zlib.error:
        cause, option = "The compressed file is damaged or truncated.", None
    except OSError as error:
        cause, option = f"{error.strerror or error}.", None
    except MemoryError:
        cause, option = "The table is larger than the limit, which is the free memory.", None
    raise InputError(f"{path.name or path} cannot be read. {cause}", option)


def _dispatch_reader(path: Path, request: ReadRequest) -> SourceTable:
    """Detect the format of `path` and call its reader."""
    if is_workbook(path):
        return read_workbook(path, request)
    if format_name := detect_statistical_format(path):
        return read_statistical_file(path, format_name, request)
    tokenizing_progress = scale_progress(request.progress, 0, _TOKENIZING_PROGRESS)
    inference_progress = scale_progress(request.progress, _TOKENIZING_PROGRESS, 1)

    def parse_source(source: TextSource) -> SourceTable:
        lines = source.peek_lines(_DETECTION_LINES, _DETECTION_CHARACTERS)
        readers = (reader for is_format, reader in _TEXT_READERS if is_format(lines))
        return next(readers, read_delimited)(source, replace(request, progress=inference_progress))

    return read_text(path, request.options.encoding, tokenizing_progress, parse_source)
