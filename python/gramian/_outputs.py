"""Dense results: allocating one, or checking the caller's."""

from typing import Any

import numpy as np

from gramian import _core
from gramian._types import Floats

# Asking the system what is left costs more than filling a smaller matrix.
_WORTH_CHECKING = 64 << 20


def allocate(shape: tuple[int, int], dtype: np.dtype[Any]) -> Floats:
    """An empty matrix, or at once a MemoryError that names the ways out."""
    size = shape[0] * shape[1] * dtype.itemsize
    if size < _WORTH_CHECKING or size < _core.available_memory():
        try:
            return np.empty(shape, dtype)
        except MemoryError:
            pass
    raise MemoryError(
        f"A {shape[0]:,} by {shape[1]:,} matrix of {dtype} takes {size / 1e9:,.1f} GB, more than "
        f"the memory that is left. Use nearest() or within() for the best pairs, out= with a "
        f"memory-mapped file for the whole matrix, or Nystroem for approximate features."
    )


def check_out(out: Any, shape: tuple[int, int]) -> Floats:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out is a {type(out).__name__}. Pass a NumPy array or memmap.")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the matrix has shape {shape}.")
    if out.dtype not in (np.float64, np.float32):
        raise ValueError(f"out has dtype {out.dtype}. Pass native float64 or float32.")
    if not out.flags.writeable:
        raise ValueError("out is read-only. Pass a writable array; open a memmap with mode='r+'.")
    if not (out.flags.c_contiguous and out.flags.aligned):
        raise ValueError(
            "out is not an aligned, C-contiguous array. Pass whole rows of one, or leave out= "
            "away and assign the result."
        )
    return out


def dense_sink(array: Floats, job: _core.Job) -> _core.Sink:
    on_disk = isinstance(array, np.memmap) and array.nbytes > job.working_memory
    return _core.Sink.dense(array, on_disk)
