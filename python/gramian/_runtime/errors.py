"""Warnings that point at the user's line."""

import os
import sys
import warnings

from gramian._runtime.naming import public

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def warn(message: str, kind: type[Warning] = UserWarning) -> None:
    """Warn at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, kind, stacklevel=level)


@public
class Notice(UserWarning):
    """Says what gramian chose for you. Nothing is wrong, and a warnings filter can silence it."""
