import shutil
import subprocess

import pytest

from rulegrove.gui.report_pdf import pdf_of
from rulegrove.services.runtime.progress import Progress


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler to read the PDF")
def test_a_heading_moves_to_the_page_of_a_tall_first_row(qapp):
    def lines(count):
        return "<br>".join(["line"] * count)

    rows = f"<tr><td>First {lines(28)}</td></tr><tr><td>{lines(20)}</td></tr>"
    table = f"<table><thead><tr><th>Why</th></tr></thead>{rows}</table>"
    pdf = pdf_of(f"<p>{lines(50)}</p><h3>Exclusions</h3>{table}", Progress())
    pages = subprocess.check_output(["pdftotext", "-", "-"], input=pdf).decode().split("\f")
    assert "Exclusions" in pages[1] and "First" in pages[1]
