"""Exports hold real text on a system without fonts, as the offscreen platform is on Windows."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

from pypdf import PdfWriter

CHECK_PATH = Path(__file__).parents[2] / "packaging" / "exported_text.py"
PROJECT_PATH = Path(__file__).parents[1] / "project" / "formats" / "guided.eliga"
EXPORT_FLAGS = ["--features-csv=f.csv", "--report=r.pdf", "--figures=out", "--figure-format=pdf"]

find_missing_text = runpy.run_path(str(CHECK_PATH))["find_missing_text"]


def test_report_and_figures_have_text_without_system_fonts(tmp_path):
    (tmp_path / "fonts.conf").write_text(
        f"<fontconfig><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    subprocess.run(
        [sys.executable, "-m", "eliga_gui", "export", PROJECT_PATH, *EXPORT_FLAGS],
        env=os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")},
        check=True,
    )
    assert find_missing_text(Path("f.csv"), Path("r.pdf"), Path("out")) == []


def test_check_reports_files_without_text():
    Path("f.csv").write_text("feature\ngene 1\n")
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    writer.write("r.pdf")
    expected = ["r.pdf lacks 'gene 1'.", "r.pdf has no text."]
    assert find_missing_text(Path("f.csv"), Path("r.pdf"), Path()) == expected
