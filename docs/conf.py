"""Sphinx's settings for the manual's site: make docs."""

import inspect
from typing import Any

from sphinx.application import Sphinx

import gramian

project = "gramian"
release = gramian.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
myst_heading_anchors = 3
# The docstrings say the types in words.
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_default_options = {
    "members": True,
    "special-members": "__call__",
    "inherited-members": "Measure, BaseEstimator",
}
napoleon_use_ivar = True


def skip(app: Sphinx, what: str, name: str, member: Any, skipped: bool, options: Any) -> bool:
    """Leave out what scikit-learn supplies, and what only repeats `Measure`'s description."""
    if what == "module" or skipped:
        return skipped
    function = member.fget if isinstance(member, property) else member
    origin = getattr(function, "__module__", "gramian") or ""
    return not origin.startswith("gramian") or (inspect.isfunction(function) and not member.__doc__)


def setup(app: Sphinx) -> None:
    app.connect("autodoc-skip-member", skip)
