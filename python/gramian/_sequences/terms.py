"""A model that keeps strings, as a sum of plain kernels that can be taken apart by position."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gramian import _core
from gramian._base.interface import fitted_notes, learns, summands
from gramian._base.measure import Measure
from gramian._base.wrapper import checked_copy
from gramian._learn.model import Values
from gramian._measures.inexact import GappedKmer, LocalAlignment, Mismatch
from gramian._measures.inexact.substitution import scores_and_unit
from gramian._runtime.errors import InputTypeError, silenced
from gramian._sequences.letters import Codes, Letters, as_text, reverse_complement
from gramian._wrappers import Aligned, Definite

# Of beta times the range of the scores. Beyond it, the sum with one score replaced would be lost in
# the rounding of the whole sum.
_MOST_POWER = 20


class Term(ABC):
    """``Σ coefficient · kernel(sequence, string)`` over the kept strings."""

    letters: Letters

    def __init__(self, kernel: Any, strings: Sequence[Any], coefficients: Values) -> None:
        self._normalizes = bool(kernel.normalize)
        self.kernel: Any = checked_copy(kernel).set_params(normalize=False)
        self._strings, self._coefficients = list(map(as_text, strings)), coefficients

    @abstractmethod
    def _scan(self, codes: Codes, job: _core.Job) -> tuple[Values, Values]:
        """Before the sequence is normalised: each position's share, and each letter's change."""

    def shares(self, text: str, job: _core.Job) -> Values:
        shares: Values = self._scan(self.letters.codes(text), job)[0] * self._scales([text])
        return shares

    def effects(self, text: str, places: range, job: _core.Job) -> Values:
        """A row for each of the places, and a column for each letter."""
        shares, changes = self._scan(self.letters.codes(text), job)
        scales = np.hstack(list(map(self._scales, mutants(text, places, self.letters))))
        after = (shares.sum() + changes[places]) * scales.reshape(len(places), -1)
        effects: Values = after - shares.sum() * self._scales([text])
        return effects

    def _scales(self, texts: list[str]) -> Values:
        if not self._normalizes:
            return np.ones(len(texts))
        # That some are too short has been said when they were first read.
        with silenced():
            own = np.asarray(self.kernel.diag(texts), np.float64)
        return np.divide(1, np.sqrt(own), out=np.zeros(len(own)), where=own > 0)

    @cached_property
    def _others(self) -> tuple[Codes, list[int], list[float]]:
        rows = np.flatnonzero(self._coefficients)
        texts = [self._strings[row] for row in rows]
        coefficients = (self._coefficients[rows] * self._scales(texts)).tolist()
        if self.letters.has_two_strands:
            texts += [reverse_complement(self.letters.read(text)) for text in texts]
            coefficients *= 2
        offsets = np.cumsum([0, *map(len, texts)]).tolist()
        return self.letters.codes("".join(texts)), offsets, coefficients


class WindowTerm(Term):
    def __init__(self, kernel: Any, strings: Sequence[Any], coefficients: Values) -> None:
        super().__init__(kernel, strings, coefficients)
        self.letters, self.n = Letters.of(kernel.unit, self._strings), int(kernel.n)
        plain = checked_copy(self.kernel).set_params(unit="char", dtype=np.float64)
        if isinstance(kernel, Mismatch) and kernel.alphabet_size is None:
            plain.set_params(alphabet_size=max(len(self.letters.letters), 2))
        if learns(self.kernel):
            with silenced():
                self.kernel.fit(self._strings)
        windows = ["b" * distance + "a" * (self.n - distance) for distance in range(self.n + 1)]
        self._weights = np.asarray(plain(windows[:1], windows), np.float64)[0]

    def _scan(self, codes: Codes, job: _core.Job) -> tuple[Values, Values]:
        n, size = self.n, len(self.letters.letters)
        shares, changes = np.zeros(len(codes)), np.zeros((len(codes), size))
        if len(codes) < n:
            return shares, changes
        # One more letter stands for all that the kept strings lack.
        weights, (others, offsets, factors) = (
            np.trim_zeros(self._weights, "b").tolist(),
            self._others,
        )
        others = np.where(others < size, others, size + 1).astype(np.uint8)
        scores = _core.scan_windows(codes, (others, offsets, factors), n, weights, size + 1, job)
        scores = scores.reshape(-1, n, size + 1)
        starts = np.arange(len(scores))
        breaks = np.lib.stride_tricks.sliding_window_view(
            (codes == size) & self.letters.is_fixed, n
        )
        own = scores[starts, 0, codes[starts]] * ~breaks.any(axis=1)
        for place in range(n):
            is_whole = breaks.sum(axis=1) == breaks[:, place]
            changes[starts + place] += scores[:, place, :size] * is_whole[:, None] - own[:, None]
            shares[starts + place] += own / n
        return shares, changes

    def of_all_windows(self) -> Values:
        """The sum for each word of `n` letters, in alphabetical order.

        A weight depends only on the difference of two words, so this is a convolution.
        """
        n, size = self.n, len(self.letters.letters)
        codes, offsets, coefficients = self._others
        owners = np.repeat(np.arange(len(coefficients)), np.diff(offsets))
        count = max(len(codes) - n + 1, 0)
        words, is_whole = np.zeros(count, np.intp), owners[:count] == owners[n - 1 :]
        for place in range(n):
            words = words * size + codes[place : place + count]
            is_whole &= codes[place : place + count] < size
        of_words = np.take(coefficients, owners[:count][is_whole])
        sums: Values = np.bincount(words[is_whole], of_words, size**n).astype(np.float64)
        sums = sums.reshape((size,) * n)
        digits = np.indices(sums.shape, np.uint8, sparse=True)
        weights = self._weights[_count(digit != 0 for digit in digits)]
        axes = list(range(n))
        sums = np.fft.irfftn(np.fft.rfftn(sums) * np.fft.rfftn(weights).real, sums.shape, axes)
        if self._normalizes:
            to_reverse = _count(a + b != 3 for a, b in zip(digits, digits[::-1], strict=True))
            sums /= np.sqrt(
                self._weights[0] + self.letters.has_two_strands * self._weights[to_reverse]
            )
        return sums.ravel()


class AlignmentTerm(Term):
    def __init__(self, kernel: Any, strings: Sequence[Any], coefficients: Values) -> None:
        super().__init__(kernel, strings, coefficients)
        scores, unit = scores_and_unit(kernel.substitution, kernel.unit)
        self.letters = Letters.of(unit, self._strings)
        size = len(self.letters.letters) + 1
        if not self.letters.is_fixed or self.letters.has_two_strands:
            raise NotByPosition(kernel)
        if scores is None or isinstance(scores[1], list):
            self._scores = np.reshape(
                _core.blosum62() if scores is None else scores[1], (size, size)
            )
        else:
            self._scores = np.full((size, size), scores[1], np.float64)
            self._scores[np.diag_indices(size - 1)] = scores[0]
        if kernel.beta * np.ptp(np.append(self._scores, 0)) > _MOST_POWER:
            raise NotByPosition(kernel)

    def _scan(self, codes: Codes, job: _core.Job) -> tuple[Values, Values]:
        beta, costs = self.kernel.beta, (self.kernel.gap_open, self.kernel.gap_extend)
        found = _core.scan_alignments(codes, self._others, beta, costs, self._scores, job)
        found = found.reshape(len(codes), len(self._scores) + 1)
        return found[:, -1], found[:, :-2]


class NotByPosition(InputTypeError):
    def __init__(self, kernel: Measure) -> None:
        super().__init__(
            f"{kernel!r} cannot be divided among positions. That needs GappedKmer, Mismatch, "
            f"LocalAlignment on one strand of DNA or on proteins with a moderate beta, or a kernel "
            f"that is learned without the matrix, such as Spectrum or GappyPair."
        )


def terms_of(measure: Measure, coefficients: Values, job: _core.Job) -> list[Term]:
    """The terms of a fitted measure, which add up to it but for a constant."""
    if isinstance(measure, Definite) and measure.repair == "clip":
        learned = fitted_notes(measure, job)
        features = learned["features"]
        coefficients = features @ (coefficients @ features / learned["eigenvalues"])
    inner = measure.measure if isinstance(measure, Definite) else measure
    return list(_terms(inner, measure.strings_, coefficients))


def _terms(measure: Measure, strings: Sequence[Any], coefficients: Values) -> Iterator[Term]:
    for weight, part in summands(measure):
        if isinstance(part, Aligned) and hasattr(part, "weights_"):
            yield from _terms(part.measure_, strings, weight * coefficients)
        elif isinstance(part, GappedKmer | Mismatch):
            yield WindowTerm(part, strings, weight * coefficients)
        elif isinstance(part, LocalAlignment):
            yield AlignmentTerm(part, strings, weight * coefficients)
        else:
            raise NotByPosition(part)


def mutants(text: str, places: range, letters: Letters) -> Iterator[list[str]]:
    """Each letter at each place, in batches of a few megabytes."""
    step = (1 << 22) // (len(text) * len(letters.letters) + 1) + 1
    for start in range(0, len(places), step):
        batch = places[start : start + step]
        yield [text[:at] + letter + text[at + 1 :] for at in batch for letter in letters.letters]


def _count(conditions: Iterator[Any]) -> Any:
    return sum(conditions, np.zeros((), np.uint8))
