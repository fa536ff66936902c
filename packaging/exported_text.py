"""Check that exported PDF files hold real text: without a font, Qt draws boxes and reports nothing.

Run it with the Python of the build environment, which has pypdf.
"""

import argparse
import csv
import re
import sys
import unicodedata
from pathlib import Path

from pypdf import PdfReader

WORD_PATTERN = re.compile(r"[A-Za-z]{3,}")


def extract_text(path: Path) -> str:
    """Return the text of the PDF at `path`, without whitespace or ligatures."""
    text = "".join(page.extract_text() for page in PdfReader(path).pages)
    return "".join(unicodedata.normalize("NFKC", text).split())


def find_missing_text(features_csv: Path, report: Path, figure_directory: Path) -> list[str]:
    """Return a message for each feature that `report` lacks and each PDF figure without a word."""
    with features_csv.open(encoding="utf-8-sig") as file:
        names = [row["feature"] for row in csv.DictReader(file)]
    figures = sorted(figure_directory.glob("*.pdf"))
    if not names or not figures:
        return [f"Expected features and PDF figures; got {len(names)} and {len(figures)}."]
    report_text = extract_text(report)
    return [
        *(
            f"{report} lacks {name!r}."
            for name in names
            if "".join(name.split()) not in report_text
        ),
        *(
            f"{path} has no text."
            for path in figures
            if not WORD_PATTERN.search(extract_text(path))
        ),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument_name in ("features_csv", "report", "figure_directory"):
        parser.add_argument(argument_name, type=Path)
    if error_messages := find_missing_text(**vars(parser.parse_args())):
        sys.exit("\n".join(error_messages))
