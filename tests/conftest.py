import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, which is not part of the repository."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("GRAMIAN_DATA", default))
    if not folder.is_dir():
        pytest.skip("the real corpora are not here; set GRAMIAN_DATA to their folder")
    return folder
