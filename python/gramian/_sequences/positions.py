"""Which letters of a sequence matter to a model, and what it makes of every k-mer."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress, product
from typing import Any

import numpy as np

from gramian import _core
from gramian._base.wrapper import Wrapper, nested
from gramian._learn.answers import job_of, model_of
from gramian._learn.model import Values
from gramian._learn.scorers import Tables
from gramian._measures.inexact import LocalAlignment
from gramian._measures.inexact.substitution import scores_and_unit
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputTypeError, Setting, silenced, warn
from gramian._runtime.job import counting
from gramian._runtime.naming import public
from gramian._sequences.letters import Letters, as_text, reverse_complement
from gramian._sequences.terms import NotByPosition, Term, WindowTerm, mutants, terms_of

_MOST_KMERS = 4**12
_USUAL_KMERS = 4**10
_KMERS_AT_ONCE = 1 << 15


@public
def position_scores(model: Any, sequence: str | bytes, label: Any = None) -> Values:
    """Return a score for each position of a sequence. They add up to the model's decision.

    What a window or an n-gram adds is divided evenly among its letters, and the intercept among
    all positions. Under `LocalAlignment` a position gets its expected score in the alignments with
    the training sequences, and a part of what is left by its probability of being aligned.

    Parameters
    ----------
    model : Classifier, Regressor or Predictor
        Fitted with the default measure, with `GappedKmer`, `Mismatch`, `LocalAlignment` or a sum
        of them, or with any kernel on letters that is learned without the matrix.
    sequence : str or bytes
    label : default=None
        Whose score is divided. By default that of `decision_function` if there are two labels, and
        else the best label's. With several targets, the number of one.

    Examples
    --------
    >>> import gramian as gr
    >>> model = gr.Classifier(gr.GappedKmer(n=3, gaps=1, unit="dna"), alpha=10)
    >>> model = model.fit(["CCGATCC", "GATCCCC", "CCCCCCC", "CCCCGCC"], [1, 1, 0, 0])
    >>> scores = gr.position_scores(model, "CCCCGATCCC")
    >>> sorted(scores.argsort()[-3:].tolist())  # where GAT is
    [4, 5, 6]
    >>> bool(abs(scores.sum() - model.decision_function(["CCCCGATCCC"])[0]) < 1e-9)
    True
    """
    asked = _Asked(model)
    text, decision = asked.about(sequence, label)
    with job_of(model) as job:
        if isinstance(asked.scorer, Tables):
            shares = _table_shares(asked, asked.scorer, text, job)
        else:
            shares = np.sum([term.shares(text, job) for term in asked.terms(job)], axis=0)
    scores: Values = shares + (decision - shares.sum()) / len(text)
    return scores


@public
def substitution_effects(
    model: Any, sequence: str | bytes, label: Any = None, *, start: int = 0, stop: int | None = None
) -> dict[str, Values]:
    """Return how the decision changes with each letter put at each position.

    The result has an array for each letter, which is 0 where the sequence has that letter, and
    suits `pandas.DataFrame`. For `GappedKmer`, `Mismatch` and `LocalAlignment`, one pass over the
    training sequences gives all effects. Any other model scores each changed sequence.

    Parameters
    ----------
    model, sequence, label
        As in `position_scores`, but with any measure on letters.
    start, stop : int, default=the whole sequence
        The positions to change, as in a slice. The rest of the sequence still counts.

    Examples
    --------
    >>> import gramian as gr
    >>> model = gr.Classifier(gr.GappedKmer(n=3, gaps=1, unit="dna"), alpha=10)
    >>> model = model.fit(["CCGATCC", "GATCCCC", "CCCCCCC", "CCCCGCC"], [1, 1, 0, 0])
    >>> effects = gr.substitution_effects(model, "CCGCTCC")
    >>> list(effects), int(effects["A"].argmax())
    (['A', 'C', 'G', 'T'], 3)
    """
    asked = _Asked(model)
    (text, decision), letters = asked.about(sequence, label), asked.letters
    stop = len(text) if stop is None else checks.integer("stop", stop, 0)
    places = range(checks.integer("start", start, 0), stop)
    if not places or stop > len(text):
        raise InputError(
            Setting("start", start),
            " and ",
            Setting("stop", stop),
            f" must enclose some of the sequence's {len(text):,} positions, which count from 0.",
        )
    with job_of(model) as job:
        if terms := asked.terms_if_any(job):
            effects = np.sum([term.effects(text, places, job) for term in terms], axis=0)
        else:
            batches = mutants(text, places, letters)
            after = np.hstack([asked.decisions(batch, job) for batch in batches])
            effects = after.reshape(len(places), -1) - decision
    own = np.array(list(letters.read(text)[start:stop]))
    columns = zip(letters.letters, effects.T, strict=True)
    return {letter: np.where(own == letter, 0.0, column) for letter, column in columns}


@public
def kmer_weights(model: Any, k: int | None = None, label: Any = None) -> dict[str, float]:
    """Return the weight of every k-mer, in alphabetical order, as deltaSVM takes them.

    A weight is the score that the k-mer gets as a sequence of its own, less the intercept. On both
    strands, only the first of a k-mer and its reverse complement is listed.

    Parameters
    ----------
    model : Classifier, Regressor or Predictor
        Fitted with any measure on letters.
    k : int, default=None
        By default the `n` of `GappedKmer` or `Mismatch`, which takes seconds however large the
        model is. For other measures, 10 for DNA and 4 for proteins. There may be 4**12 k-mers.
    label : default=None
        As in `position_scores`. It is needed if there are more than two.

    Examples
    --------
    >>> import gramian as gr
    >>> model = gr.Classifier(gr.GappedKmer(n=3, gaps=1, unit="dna"), alpha=10)
    >>> model = model.fit(["CCGATCC", "GATCCCC", "CCCCCCC", "CCCCGCC"], [1, 1, 0, 0])
    >>> weights = gr.kmer_weights(model)
    >>> len(weights), sorted(sorted(weights, key=weights.get)[-2:])
    (64, ['ATC', 'GAT'])
    """
    asked = _Asked(model)
    if label is None and asked.scorer.outputs > 1:
        raise InputError(
            "This model has a score for each label or target. Name one with ", Setting("label"), "."
        )
    asked.choose(np.zeros(len(asked.model.prior)), label)
    letters, size = asked.letters, len(asked.letters.letters)
    with job_of(model) as job:
        terms = asked.terms_if_any(job)
        windows = [term for term in terms if isinstance(term, WindowTerm)]
        usual = max(k for k in range(1, 11) if k == 1 or size**k <= _USUAL_KMERS)
        k = max((t.n for t in windows), default=usual) if k is None else checks.integer("k", k, 1)
        if size ** min(k, 64) > _MOST_KMERS or k > 64:
            raise InputError(
                Setting("k", k),
                f" gives {size}**{k} k-mers, and the limit is {_MOST_KMERS:,}. Lower k, or "
                f"score the k-mers that you need with decision_function.",
            )
        is_listed = np.ones(size**k, bool)
        if letters.has_two_strands:
            numbers = np.arange(size**k).reshape((size,) * k)
            is_listed = (numbers <= np.flip(numbers.T)).ravel()
        kmers = list(map("".join, compress(product(letters.letters, repeat=k), is_listed)))
        if terms and [term.n for term in windows] == [k] * len(terms):
            weights = np.sum([term.of_all_windows() for term in windows], axis=0)[is_listed]
        else:
            weights = _scored_in_batches(asked, kmers, job)
    if not weights.any():
        raise InputError(
            Setting("k", k), f" is too short for {asked.model.measure}: all weights are 0."
        )
    return dict(zip(kmers, weights.tolist(), strict=True))


def letters_of(model: Any) -> Letters:
    return _Asked(model).letters


class _Asked:
    """One score of a model, as a function of a text."""

    weights: Values
    """Of the scorer's sums."""

    def __init__(self, estimator: Any) -> None:
        self._estimator, self.model = estimator, model_of(estimator)
        self.scorer = self.model.scorer
        if isinstance(self.scorer, Tables):
            self._as_bytes = _refuses_text(self.scorer)
            readings = [reading for table in self.scorer.tables for reading in table.readings]
            units = {unit for unit, _ in readings}
            learned = ["".join(map(chr, points)) for _, points in readings]
        else:
            parts = [part for part in nested(self.scorer.measure) if not isinstance(part, Wrapper)]
            units = set(map(_unit_of, parts))
            learned = list(map(as_text, self.scorer.measure.strings_))
            self._as_bytes = isinstance(self.scorer.measure.strings_[0], bytes)
        self._units, self.mark = units, "\n" * self.model.preparation.marks_start
        learned = [letters.replace(self.mark, "") for letters in learned]
        readers = [Letters.of(unit, learned) for unit in sorted(units)]
        if len({reader.letters for reader in readers}) > 1:
            raise InputTypeError(
                f"{self.model.measure} has parts that read other letters. Give them one unit."
            )
        # Sorted by name, one strand comes before both.
        self.letters = readers[0]

    def about(self, sequence: Any, label: Any) -> tuple[str, float]:
        """The sequence as the model reads it, and its decision."""
        if not isinstance(sequence, str | bytes):
            raise InputTypeError(
                Setting("sequence"), f" is {sequence!r:.60}, but must be one str or bytes."
            )
        self._as_bytes = isinstance(sequence, bytes)
        text = as_text(self.model.preparation.strings((sequence,)).items[0])[len(self.mark) :]
        if not text:
            raise InputError("sequence is empty, so it has no positions.")
        is_shifted = "byte" in self._units and not (self._as_bytes or text.isascii())
        if len(text) != len(sequence) or is_shifted:
            raise InputError(
                "sequence has white space or letters that this model merges or splits, so its "
                "positions would shift. Remove them."
            )
        assessed = self._estimator.assess([sequence])
        if not assessed.familiarity[0]:
            warn(
                "sequence has nothing in common with the training sequences: its score is a guess."
            )
        scores = assessed.scores[0]
        return text, float(scores @ self.choose(scores, label))

    def choose(self, scores: Values, label: Any) -> Values:
        leaning = np.arange(2.0) if self.model.is_binary else scores
        self._direction = self.model.direction(leaning, label, None)
        self.weights = self.model.weights(self._direction)
        return self._direction

    def strings(self, texts: Iterable[str]) -> _core.Strings:
        texts = (self.mark + text for text in texts)
        items = (text.encode("latin-1") for text in texts) if self._as_bytes else texts
        return _core.Strings(tuple(items), "sequence")

    def sums(self, texts: list[str], job: _core.Job) -> Values:
        return self._raw(texts, job)[0] @ self.weights

    def decisions(self, texts: list[str], job: _core.Job) -> Values:
        return self.model.scores(*self._raw(texts, job)) @ self._direction

    def _raw(self, texts: list[str], job: _core.Job) -> tuple[Values, Values]:
        # These texts are ours, and so is any complaint that they are short.
        with silenced():
            return self.model.sums(self.strings(texts), job)

    def terms(self, job: _core.Job) -> list[Term]:
        assert not isinstance(self.scorer, Tables)
        return terms_of(self.scorer.measure, self.scorer.coefficients @ self.weights, job)

    def terms_if_any(self, job: _core.Job) -> list[Term]:
        try:
            return [] if isinstance(self.scorer, Tables) else self.terms(job)
        except NotByPosition:
            return []


def _refuses_text(tables: Tables) -> bool:
    try:
        tables.scores(_core.Strings(("",), "X"), None)
    except TypeError:
        return True
    return False


def _unit_of(measure: Any) -> str:
    if isinstance(measure, LocalAlignment):
        return scores_and_unit(measure.substitution, measure.unit)[1]
    return str(getattr(measure, "unit", "char"))


def _scored_in_batches(asked: _Asked, texts: list[str], job: _core.Job) -> Values:
    starts, sums = range(0, len(texts), _KMERS_AT_ONCE), []
    with counting("k-mers", len(starts)) as advance:
        for start in starts:
            sums.append(asked.sums(texts[start : start + _KMERS_AT_ONCE], job))
            advance()
    return np.hstack(sums)


def _table_shares(asked: _Asked, tables: Tables, text: str, job: _core.Job) -> Values:
    string, text = asked.strings([text]), asked.mark + text
    shares = np.zeros(len(text))
    for table, weight in zip(tables.tables, tables.weights, strict=True):
        parts = table.explain(string, (weight * asked.weights).tolist(), job)
        for (unit, _), part in zip(table.readings, parts, strict=True):
            by_shape: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)
            for ngram, gap, share in zip(*part, strict=True):
                by_shape[len(ngram), gap][as_text(ngram)] = share
            for (length, gap), of_ngrams in by_shape.items():
                shares += _spread(of_ngrams, length, gap, text, Letters.of(unit, ()))
    return shares[len(asked.mark) :]


def _spread(shares: dict[str, float], length: int, gap: int, text: str, letters: Letters) -> Values:
    """Each n-gram's share, divided evenly among the letters of all its occurrences."""
    text, half, starts = letters.read(text), length // 2, len(text) - length - gap + 1
    numbers = {ngram: number for number, ngram in enumerate(shares, 1)}
    if letters.has_two_strands:
        numbers |= {reverse_complement(ngram): number for ngram, number in numbers.items()}
    ngrams = (
        text[at : at + half] + text[at + half + gap : at + length + gap] for at in range(starts)
    )
    found = np.array([numbers.get(ngram, 0) for ngram in ngrams])
    each = np.array([0, *shares.values()])[found] / np.bincount(found)[found] / length
    return np.convolve(each, np.repeat([1.0, 0.0, 1.0], [half, gap, length - half]))
