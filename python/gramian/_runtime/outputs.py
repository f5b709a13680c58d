"""Where results go: a new dense array, the caller's, or a selection of the best cells."""

import errno
import os
import shutil
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian._runtime.errors import InputError, InputTypeError, MemoryLimitError
from gramian._runtime.types import Floats

# Asking the system what is left costs more than filling a smaller matrix.
WORTH_CHECKING = 64 << 20


# The values, columns and row offsets of a CSR matrix.
Selected: TypeAlias = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]


@dataclass(frozen=True)
class Query:
    """The best `k` cells of each row or, without `k`, those within `threshold`."""

    k: int | None
    threshold: float
    skip_diagonal: bool
    float32: bool

    def sink(self, shape: tuple[int, int], largest: bool) -> _core.Sink:
        return _core.Sink.select(
            shape, self.k, self.threshold, largest, self.skip_diagonal, self.float32
        )


def try_to_allocate(shape: tuple[int, int], dtype: np.dtype[Any]) -> Floats | None:
    size = shape[0] * shape[1] * dtype.itemsize
    if size < WORTH_CHECKING or size < _core.available_memory():
        try:
            return np.empty(shape, dtype)
        except MemoryError:
            pass
    return None


def allocate(shape: tuple[int, int], dtype: np.dtype[Any]) -> Floats:
    """An empty matrix, or at once a MemoryError that names the ways out."""
    if (matrix := try_to_allocate(shape, dtype)) is not None:
        return matrix
    size = shape[0] * shape[1] * dtype.itemsize
    raise MemoryLimitError(
        f"A {shape[0]:,} by {shape[1]:,} matrix of {dtype} takes {size / 1e9:,.1f} GB, more than "
        f"the memory that is left. Use nearest() or within() for the best pairs, out= with a "
        f"memory-mapped file for the whole matrix, or Nystroem for approximate features."
    )


def check_out(out: Any, shape: tuple[int, int]) -> Floats:
    if not isinstance(out, np.ndarray):
        raise InputTypeError(f"out is a {type(out).__name__}. Pass a NumPy array or memmap.")
    if out.shape != shape:
        raise InputError(f"out has shape {out.shape}, but the matrix has shape {shape}.")
    if out.dtype not in (np.float64, np.float32):
        raise InputError(f"out has dtype {out.dtype}. Pass native float64 or float32.")
    if not out.flags.writeable:
        raise InputError("out is read-only. Pass a writable array; open a memmap with mode='r+'.")
    if not (out.flags.c_contiguous and out.flags.aligned):
        raise InputError(
            "out is not an aligned, C-contiguous array. Pass whole rows of one, or leave out= "
            "away and assign the result."
        )
    if out.nbytes >= WORTH_CHECKING and getattr(out, "mode", None) in ("w+", "r+"):
        _check_disk(getattr(out, "filename", None), out.nbytes)
    return out


def _check_disk(file: str | None, size: int) -> None:
    """A new mapped file is all holes, and the system kills a process that cannot fill one."""
    if file is None or not os.path.exists(file):
        return
    missing = size - 512 * getattr(os.stat(file), "st_blocks", size)
    if missing > (free := shutil.disk_usage(file).free):
        raise OSError(
            errno.ENOSPC,
            f"out needs another {missing / 1e9:,.1f} GB on its disk, which has {free / 1e9:,.1f} "
            f"GB. Free some, use float32, or keep only the best pairs with nearest() or within()",
            os.fspath(file),
        )


def is_on_disk(array: Floats, job: _core.Job) -> bool:
    return isinstance(array, np.memmap) and array.nbytes > job.working_memory


def dense_sink(array: Floats, job: _core.Job) -> _core.Sink:
    return _core.Sink.dense(array, is_on_disk(array, job))
