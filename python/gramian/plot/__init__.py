"""Pictures of matrices and embeddings. All but `report` take an `ax` and return it.

This module needs Matplotlib, which comes with the ``plot`` extra.
"""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        'Pictures need Matplotlib. Run pip install matplotlib, or pip install ".[plot]" in '
        "gramian's source folder."
    ) from error

from gramian.plot._dendrogram import dendrogram
from gramian.plot._embedding import embedding
from gramian.plot._fonts import title
from gramian.plot._matrix import matrix
from gramian.plot._positions import positions
from gramian.plot._reliability import reliability
from gramian.plot._report import report
from gramian.plot._rolling import rolling
from gramian.plot._scores import link_scores
from gramian.plot._tree import tree
from gramian.plot._verdict import verdict

__all__ = [
    "dendrogram",
    "embedding",
    "link_scores",
    "matrix",
    "positions",
    "reliability",
    "report",
    "rolling",
    "title",
    "tree",
    "verdict",
]
