"""Page breaks in the PDF report."""

import io
import re

import pytest
from pypdf import PdfReader

from eliga_gui.ui.plots.pagination import render_paginated_pdf


def render_pages(n_paragraphs, n_rows):
    """Return the text of each page of a table whose rows have several lines."""
    rows = "".join(
        f"<tr><td>start{row}</td><td>{'word ' * 40} end{row}</td></tr>" for row in range(n_rows)
    )
    html = (
        f"{'<p>Text</p>' * n_paragraphs}<h2>Heading</h2><p>Caption</p>"
        '<table width="100%" cellspacing="0" cellpadding="3">'
        f"<thead><tr><th>First</th><th>Second</th></tr></thead>{rows}</table>"
    )
    pages = PdfReader(io.BytesIO(render_paginated_pdf(html, {}))).pages
    return [page.extract_text() for page in pages]


def test_short_table_stays_whole_with_its_heading(qapp):
    first_page, second_page = render_pages(n_paragraphs=24, n_rows=12)
    assert "Heading" not in first_page
    assert all(word in second_page for word in ("Heading", "Caption", "start0", "end11"))


@pytest.mark.parametrize("n_paragraphs", [0, 1])
def test_long_table_repeats_its_header_and_splits_no_row(qapp, n_paragraphs):
    pages = render_pages(n_paragraphs, n_rows=50)
    assert len(pages) > 1
    for text in pages:
        assert "Second" in text
        assert re.findall(r"start(\d+)", text) == re.findall(r"end(\d+)", text) != []
