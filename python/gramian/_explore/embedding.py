"""Strings as points: kernel PCA, on the whole matrix or on Nyström features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from numpy.typing import DTypeLike, NDArray
from sklearn.decomposition import PCA, KernelPCA

from gramian._base.arithmetic import abandonable, spans
from gramian._base.measure import Measure
from gramian._explore.defaults import working_measure
from gramian._runtime import checks
from gramian._runtime.errors import InputError, MemoryLimitError, Setting, counted
from gramian._runtime.inputs import as_strings
from gramian._runtime.naming import public
from gramian._runtime.types import Floats, Seed, Strings
from gramian._wrappers import Definite, Nystroem

# From here on, single precision halves the time and memory, and does not change the answers.
_MANY_STRINGS = 3000


@public
@dataclass(frozen=True, eq=False)
class Embedding:
    """What `embed` returns. `gramian.plot.embedding` draws its points.

    Attributes
    ----------
    points, new : ndarray of shape (strings, components)
        The coordinates of `X` and of `new`.
    explained : ndarray of shape (components,)
        Each component's share of the variance of `X`.
    measure : Measure
        The kernel.
    """

    points: Floats
    new: Floats
    explained: NDArray[np.float64]
    measure: Measure


@public
def embed(
    X: Strings,
    new: Strings | None = None,
    *,
    components: int = 2,
    measure: Measure | None = None,
    nystroem: int | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    dtype: DTypeLike | None = None,
) -> Embedding:
    """Find the kernel PCA coordinates of `X`, and place `new` in that space without changing it.

    Parameters
    ----------
    X, new : iterables of strings
    components : int, default=2
    measure : Measure, optional
        By default as in `nearest`. One that is not positive semi-definite is wrapped in
        ``Definite(measure, "clip")``. It is never fitted or changed.
    nystroem : int, optional
        Approximate the kernel with so many landmarks, such as 1000, for more strings than a dense
        matrix can hold.
    random_state : int, RandomState, Generator or None, default=0
    n_jobs : int, optional
        As in `Measure`. By default, that of `measure`.
    dtype : np.float64 or np.float32, optional
        By default that of `measure`, but np.float32 for more than 3,000 strings.

    Returns
    -------
    Embedding

    Examples
    --------
    >>> import gramian as gr
    >>> found = gr.embed(["walk", "walks", "print", "prints"], ["walked"], components=1)
    >>> (found.points[:, 0] * found.new[0, 0] > 0).tolist()
    [True, True, False, False]
    """
    items = as_strings(X, "X").items
    unseen = () if new is None else as_strings(new, "new").items
    count, seed = len(items), checks.seed(random_state)
    width = count if nystroem is None else min(checks.integer("nystroem", nystroem, 1), count)
    if checks.integer("components", components, 1) > width:
        raise InputError(
            f"{counted(width, 'text' if width == count else 'landmark')} cannot give {components} "
            f"components. Lower ",
            Setting("components"),
            ".",
        )
    dtype = np.float32 if dtype is None and count > _MANY_STRINGS else dtype
    measure = working_measure(measure, items, n_jobs, dtype)
    if not measure.is_psd:
        measure = Definite(measure, "clip", n_jobs=measure.n_jobs, dtype=measure.dtype)
    space: Any = measure if nystroem is None else Nystroem(measure, width, random_state=seed)
    try:
        rows = np.asarray(space.fit_transform(items))
    except MemoryError:
        way_out = ("Pass ", Setting("nystroem", 1000), " to approximate the kernel.")
        raise MemoryLimitError(
            f"Comparing {count:,} texts takes more than the memory that is left. ",
            *(way_out if nystroem is None else ("Lower ", Setting("nystroem"), ".")),
        ) from None

    if nystroem is None:
        variance = rows.diagonal().mean(dtype=np.float64) - rows.mean(dtype=np.float64)
        solver = "arpack" if count > max(500, 10 * components) else "dense"
        pca = KernelPCA(
            components, kernel="precomputed", eigen_solver=solver, random_state=seed, copy_X=False
        )
    else:
        centre = rows.mean(axis=0, dtype=np.float64)
        variance = np.einsum("ij,ij->", rows, rows, dtype=np.float64) / count - centre @ centre
        pca = PCA(components, svd_solver="covariance_eigh", copy=False)
    points = np.asarray(abandonable(lambda: pca.fit_transform(rows), count * width**2, 0))
    explained = np.minimum(points.var(axis=0, dtype=np.float64) / max(variance, 1e-300), 1)
    at_once = int(sklearn.get_config()["working_memory"] * 2**20) // (8 * width)
    placed = [pca.transform(space.transform(unseen[span])) for span in spans(len(unseen), at_once)]
    return Embedding(points, np.vstack([points[:0], *placed]), explained, measure)
