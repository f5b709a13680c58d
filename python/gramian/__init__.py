"""Fast, exact string kernels and compression divergences."""

import sys

import lazy_loader

from gramian._runtime.naming import FORMAT_1_MODULES

# Each name in __init__.pyi is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

sys.modules.update(dict.fromkeys(FORMAT_1_MODULES, sys.modules[__name__]))
