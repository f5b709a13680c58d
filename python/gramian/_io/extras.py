"""The libraries of the extra `tables`."""

import importlib
from typing import Any


def library(module: str, where: str) -> Any:
    package = module.partition(".")[0].replace("_", "-")
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        raise ImportError(
            f"{where} needs {package}. Run: pip install {package}. Or use CSV."
        ) from None
