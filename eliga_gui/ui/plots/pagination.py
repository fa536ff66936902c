"""Pagination of an HTML report as an A4 PDF with vector figures."""

from collections.abc import Iterator, Mapping
from functools import reduce

from PySide6.QtCore import QBuffer, QEventLoop, QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)

from eliga_gui.reporting.figures.chart import LOGICAL_DPI, ChartSpec
from eliga_gui.ui.plots.axes import make_plot_font
from eliga_gui.ui.plots.vector_figure import paint_chart

PAGE_MARGIN_PIXELS = 60
TEXT_WIDTH_PIXELS, TEXT_HEIGHT_PIXELS = 674, 995
FOOTER_FONT_PIXELS = 10
FOOTER_GAP_PIXELS = 15
FOOTER_HEIGHT_PIXELS = 20
# A heading that starts below this page offset leaves too little space for its content.
_MAX_HEADING_OFFSET_PIXELS = TEXT_HEIGHT_PIXELS - 150
# A taller table, with its caption and heading, continues on the next page under its header row.
_MAX_WHOLE_TABLE_PIXELS = TEXT_HEIGHT_PIXELS - 20
# The space that is left below the last row of a page, which is too little for a line.
_ROW_GAP_PIXELS = 8


def render_paginated_pdf(html: str, charts: Mapping[str, ChartSpec]) -> bytes:
    """Return `html` as a PDF, drawing `charts[source]` over each `<img src=source>`."""
    # Text layout starts timers, which need an event dispatcher; this creates one for the thread.
    QEventLoop()
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setResolution(LOGICAL_DPI)
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    pdf.setPageMargins(QMarginsF())
    document = QTextDocument()
    document.documentLayout().setPaintDevice(pdf)
    document.setDefaultFont(make_plot_font())
    document.setDocumentMargin(0)
    placeholder_image = QImage(1, 1, QImage.Format.Format_RGB32)
    placeholder_image.fill(Qt.GlobalColor.white)
    for source in charts:
        document.addResource(
            QTextDocument.ResourceType.ImageResource, QUrl(source), placeholder_image
        )
    document.setHtml(html)
    document.setPageSize(QSizeF(TEXT_WIDTH_PIXELS, TEXT_HEIGHT_PIXELS))
    _insert_page_breaks(document)
    pdf.setTitle(document.metaInformation(QTextDocument.MetaInformation.DocumentTitle))
    figures = [
        (_compute_block_rect(block), charts[_get_image_source(block)])
        for block in _iter_blocks(document)
        if _get_image_source(block)
    ]

    with QPainter(pdf) as painter:
        for page_index in range(document.pageCount()):
            if page_index:
                pdf.newPage()
            painter.resetTransform()
            painter.setFont(make_plot_font(FOOTER_FONT_PIXELS))
            footer_rect = QRectF(
                PAGE_MARGIN_PIXELS,
                PAGE_MARGIN_PIXELS + TEXT_HEIGHT_PIXELS + FOOTER_GAP_PIXELS,
                TEXT_WIDTH_PIXELS,
                FOOTER_HEIGHT_PIXELS,
            )
            painter.drawText(
                footer_rect,
                Qt.AlignmentFlag.AlignCenter,
                f"{page_index + 1} / {document.pageCount()}",
            )
            painter.translate(
                PAGE_MARGIN_PIXELS, PAGE_MARGIN_PIXELS - page_index * TEXT_HEIGHT_PIXELS
            )
            page_rect = QRectF(
                0, page_index * TEXT_HEIGHT_PIXELS, TEXT_WIDTH_PIXELS, TEXT_HEIGHT_PIXELS
            )
            # The tallest glyphs of the next page reach above its first line.
            document.drawContents(painter, page_rect.adjusted(0, 0, 0, -1))
            for figure_rect, chart in figures:
                if page_rect.contains(figure_rect.center()):
                    paint_chart(painter, figure_rect, chart)
    return bytes(buffer.data().data())


def _insert_page_breaks(document: QTextDocument) -> None:
    """Insert page breaks that keep figures and tables whole, and headings with their content."""
    for block in _iter_blocks(document):
        if table := QTextCursor(block).currentTable():
            if block.position() == table.firstPosition():
                _keep_table_whole(table)
        elif _get_image_source(block):
            first_block = _include_headings(block)
            if _spans_pages(first_block, block.next()):
                _break_page_before(first_block)
        elif block.blockFormat().headingLevel():
            page_offset = _compute_block_rect(block).top() % TEXT_HEIGHT_PIXELS
            if page_offset > _MAX_HEADING_OFFSET_PIXELS:
                _break_page_before(_include_headings(block))


def _keep_table_whole(table: QTextTable) -> None:
    """Move `table` to a new page if it then fits on one; else keep each of its rows whole."""
    document = table.document()
    lead_block = document.findBlock(table.firstPosition() - 1)
    while not lead_block.text() and lead_block.previous().isValid():
        lead_block = lead_block.previous()
    lead_block = _include_headings(lead_block)
    top = _compute_block_rect(lead_block).top()
    bottom = _compute_row_rect(table, table.rows() - 1).bottom()
    if _get_page_index(top) == _get_page_index(bottom):
        return
    first_row_bottom = _compute_row_rect(table, min(1, table.rows() - 1)).bottom()
    if bottom - top <= _MAX_WHOLE_TABLE_PIXELS or _get_page_index(
        first_row_bottom
    ) > _get_page_index(top):
        _break_page_before(lead_block)
    for row in range(1, table.rows()):
        rect = _compute_row_rect(table, row)
        if _get_page_index(rect.top()) < _get_page_index(rect.bottom()):
            # Qt skips a page at a break inside a table, but moves a row of which no line fits.
            cell = table.cellAt(row - 1, 0)
            cell_format = cell.format().toTableCellFormat()
            cell_bottom = _compute_block_rect(cell.firstCursorPosition().block()).bottom()
            free_height = TEXT_HEIGHT_PIXELS - cell_bottom % TEXT_HEIGHT_PIXELS
            cell_format.setBottomPadding(free_height - _ROW_GAP_PIXELS)
            cell.setFormat(cell_format)


def _include_headings(block: QTextBlock) -> QTextBlock:
    """Return the first of the headings that directly precede `block`, or else `block`."""
    while block.previous().isValid() and block.previous().blockFormat().headingLevel():
        block = block.previous()
    return block


def _break_page_before(block: QTextBlock) -> None:
    block_format = block.blockFormat()
    block_format.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
    QTextCursor(block).setBlockFormat(block_format)


def _get_page_index(y: float) -> int:
    return int(y // TEXT_HEIGHT_PIXELS)


def _spans_pages(first_block: QTextBlock, last_block: QTextBlock) -> bool:
    top, bottom = _compute_block_rect(first_block).top(), _compute_block_rect(last_block).bottom()
    return _get_page_index(top) < _get_page_index(bottom)


def _iter_row_blocks(table: QTextTable, row: int) -> Iterator[QTextBlock]:
    """Yield the block of each cell in `row`; the report's cells have one each."""
    for column in range(table.columns()):
        yield table.cellAt(row, column).firstCursorPosition().block()


def _compute_row_rect(table: QTextTable, row: int) -> QRectF:
    return reduce(QRectF.united, map(_compute_block_rect, _iter_row_blocks(table, row)))


def _iter_blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    return map(document.findBlockByNumber, range(document.blockCount()))


def _get_image_source(block: QTextBlock) -> str:
    """Return the image source if `block` consists of a single image, otherwise ""."""
    return QTextCursor(block).charFormat().toImageFormat().name() if block.length() == 2 else ""


def _compute_block_rect(block: QTextBlock) -> QRectF:
    """Return the bounding rectangle of the lines of `block`, in document coordinates."""
    # `pageCount` forces the otherwise incremental layout to complete.
    block.document().pageCount()
    block_origin = block.document().documentLayout().blockBoundingRect(block).topLeft()
    text_layout = block.layout()
    first_line_rect, last_line_rect = (
        text_layout.lineAt(line_index).naturalTextRect()
        for line_index in (0, text_layout.lineCount() - 1)
    )
    return first_line_rect.united(last_line_rect).translated(block_origin)
