"""The count kernels and their explicit feature maps."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.sparse import csr_array

from gramian import _core
from gramian._measures.ngram.base import SET_NORMALIZATIONS, NgramSum, Orders
from gramian._runtime.errors import InputError, InputTypeError, Part, Setting
from gramian._runtime.inputs import as_strings
from gramian._runtime.naming import public
from gramian._runtime.types import Strings


@dataclass(eq=False, repr=False)
class CountKernel(NgramSum):
    n: Orders = field(default=3, kw_only=False)
    normalize: bool | Literal["jaccard", "containment"] = field(  # type: ignore[assignment]
        default=False, kw_only=True
    )

    _set_normalizations: ClassVar[tuple[str, ...]] = SET_NORMALIZATIONS

    @property
    def is_symmetric(self) -> bool:
        return self.normalize != "containment"

    @property
    def is_psd(self) -> bool:
        return self.is_symmetric

    @property
    def _matches_featureless(self) -> bool:
        return False

    def _normalization(self) -> str:
        if isinstance(self.normalize, str) and self.normalize in self._set_normalizations:
            return str(self.normalize)
        if isinstance(self.normalize, str) and self.normalize not in SET_NORMALIZATIONS:
            names = " or ".join(map(repr, self._set_normalizations))
            raise InputTypeError(
                Setting("normalize", self.normalize), f" must be True or False, or {names}."
            )
        return super()._normalization()

    def features(self, X: Strings) -> "csr_array[Any]":
        """Return the explicit feature map of `X` over the n-grams of the fitted strings.

        ``k.features(X) @ k.features(Y).T`` equals ``k(X, Y)`` when `Y` is the fitted strings.
        `feature_names` tells what each column is.

        Examples
        --------
        >>> import gramian as gr
        >>> k = gr.Intersection(n=2).fit(["abab"])
        >>> k.feature_names()
        [('ab', 1), ('ab', 2), ('ba', 1)]
        >>> k.features(["abab", "bab"]).toarray()
        array([[1., 1., 1.],
               [1., 0., 1.]])
        """
        with self._running() as job:
            if isinstance(self.normalize, str):
                raise InputError(
                    Setting("normalize", self.normalize),
                    " is no dot product of n-gram features. Pass ",
                    Setting("normalize", True),
                    ", or take features from Nystroem.",
                )
            feature_map = self._feature_map(job)
            values, columns, offsets = feature_map.features(as_strings(X, "X"), job)
        shape = (len(offsets) - 1, feature_map.width)
        # scikit-learn's linear models and SVMs take only 32-bit indices.
        index = np.int32 if max(*shape, len(values)) < 2**31 else np.int64
        arrays = (values.astype(self._dtype(), copy=False), columns.astype(index, copy=False))
        return csr_array((*arrays, np.array(offsets, index)), shape=shape)

    def feature_names(self) -> list[Any]:
        """Return the n-gram of each column of `features`, by length and then alphabetically.

        An n-gram is a `str`, `bytes`, or a tuple of words or tokens. For `Intersection` a name is
        ``(n-gram, level)``: that column is set where the n-gram occurs at least `level` times.
        """
        with self._running() as job:
            return self._names(*self._feature_map(job).names(job))

    def _names(self, ngrams: list[Any], levels: list[int]) -> list[Any]:
        return ngrams

    def _feature_map(self, job: _core.Job) -> _core.FeatureMap:
        fitted = self._fitted()
        return fitted.feature_map.get(
            lambda: self._ngram().feature_map(_core.Strings(fitted.strings, "Y"), job)
        )

    def _selection_warning(self) -> tuple[Part, ...]:
        why = " is not normalised, so long strings are the nearest to everything. Pass "
        return () if self.normalize else (type(self).__name__, why, Setting("normalize", True), ".")


@public
class Intersection(CountKernel):
    """How many n-grams two strings have in common: ``Σ min(a, b)`` over the counts of each.

    Also called the histogram intersection string kernel (Ionescu, Popescu and Cahill, 2014).
    Positive semi-definite.

    Parameters
    ----------
    n : int or (int, int or None), default=3
        The n-gram length, or a range with both ends included, which sums ``decay**n`` times the
        value at each length. None as the upper end takes substrings of any length.
    decay : float, default=1.0
    unit : {"char", "byte", "word", "dna", "dna-canonical", "protein"}, default="char"
        The symbols: code points, UTF-8 bytes, words as `str.split` finds them, or the bases ACGT
        in either case, with U as T and anything else breaking the n-gram. "dna-canonical" makes
        an n-gram and its reverse complement one feature. "protein" is the 20 standard residues
        in either case, and again anything else breaks the n-gram. Token lists are taken as they
        are.
    normalize : bool, "jaccard" or "containment", default=False
        What to divide ``k(s, t)`` by. True is the cosine: ``√(k(s, s) · k(t, t))``. "jaccard",
        also called Tanimoto, is ``k(s, s) + k(t, t) − k(s, t)``. "containment" is ``k(s, s)``,
        which gives the share of the row `s` that is in the column `t`, and is neither symmetric
        nor positive semi-definite. A string without n-grams scores 0 under all three.
    n_jobs, dtype, progress
        As in `Measure`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.Intersection(n=2)(["lenny leonard", "hans moleman"])
    array([[12.,  1.],
           [ 1., 11.]])
    """

    def _at_one_order(self) -> _core.Definition:
        return _core.Definition.count_kernel("intersection")

    def _names(self, ngrams: list[Any], levels: list[int]) -> list[Any]:
        return [
            (g, level + 1) for g, top in zip(ngrams, levels, strict=True) for level in range(top)
        ]


@public
class Spectrum(CountKernel):
    """The dot product of two strings' n-gram counts: ``Σ a·b``.

    This is the spectrum kernel (Leslie, Eskin and Noble, 2002). ``n=(1, None)`` with a `decay` is
    the weighted all-substrings kernel (Vishwanathan and Smola, 2003), and ``unit="word", n=1`` the
    linear kernel on bags of words. Positive semi-definite.

    Parameters
    ----------
    n, decay, unit, normalize, n_jobs, dtype, progress
        As in `Intersection`, except that "containment" is not defined.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.Spectrum(n=2)(["abab", "bab"])
    array([[5., 3.],
           [3., 2.]])
    >>> gr.Spectrum(n=(1, None), decay=0.5).pair("abab", "bab")
    3.875
    """

    _set_normalizations = ("jaccard",)

    def _at_one_order(self) -> _core.Definition:
        return _core.Definition.count_kernel("spectrum")


@public
class Presence(CountKernel):
    """How many distinct n-grams two strings both have. Positive semi-definite.

    Parameters
    ----------
    n, decay, unit, normalize, n_jobs, dtype, progress
        As in `Intersection`.

    Examples
    --------
    >>> import gramian as gr
    >>> gr.Presence(n=2).pair("banana", "ananas")
    2.0
    >>> gr.Presence(n=2, normalize="jaccard").pair("banana", "ananas")  # an, na of ba, an, na, as
    0.5
    >>> gr.Presence(n=2, normalize="containment")(["nan", "banana"]).round(2)
    array([[1.  , 1.  ],
           [0.67, 1.  ]])
    """

    def _at_one_order(self) -> _core.Definition:
        return _core.Definition.count_kernel("presence")
