"""The speed figures in the manual are those of the committed results."""

import runpy
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "benches" / "report.py"


@pytest.mark.skipif(not SCRIPT.exists(), reason="needs the repository's benches")
def test_the_tables_and_the_headline_follow_the_results():
    script = runpy.run_path(str(SCRIPT))
    for page in script["PAGES"]:
        text = page.read_text("utf-8")
        assert "<!-- results: " in text
        assert script["Report"]().filled(page) == text, "run python benches/report.py"
