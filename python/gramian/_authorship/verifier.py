"""Is the author among the candidates at all?"""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from gramian import _core
from gramian._authorship.calibration import Calibration, calibrate
from gramian._authorship.ridge import AuthorRidge
from gramian._authorship.spaces import FeatureSpace, MeasureSpace, deltas_of
from gramian._base.arithmetic import spans
from gramian._base.batch import Positions, Values
from gramian._base.measure import Measure, Pickled
from gramian._base.wrapper import check_measure, checked_copy
from gramian._measures.delta import Delta
from gramian._measures.evidence import Reference, is_blank
from gramian._runtime import checks
from gramian._runtime.errors import InputError, InputWarning, Item, Notice, Setting, counted, warn
from gramian._runtime.inputs import as_items, as_strings
from gramian._runtime.job import Running, check_job_parameters
from gramian._runtime.labels import encode_labels
from gramian._runtime.naming import public
from gramian._runtime.samples import parts
from gramian._runtime.types import ProgressOption, Seed, String, Strings

MOST_WORKS = 5000
_MOST_ROUNDS = 100_000
_ENOUGH_CANDIDATES = 8
# In characters. A token counts as one word with its blank.
_ENOUGH_TEXT = 5000
_CHARACTERS_PER_TOKEN = 6
_TEXTS_AT_ONCE = 256


@public
class FewRivalsWarning(InputWarning):
    """A `Verifier` has too few candidates to know a stranger. It can still tell them apart."""


@public
@dataclass(frozen=True)
class Verdict:
    """What `Verifier.verify` finds for one text.

    Attributes
    ----------
    author : label or None
        `closest` if `score` reaches the verifier's ``threshold_``. None does not clear the
        candidates: it says that strangers score as well.
    closest : label or None
        The candidate with the best score. None if the text holds no evidence.
    score : float
        `standing`, brought to a scale from 0 to 1, times `stability`. It is no probability.
    standing : float
        By how many standard deviations the text is closer to `closest` than rivals' works are.
    stability : float
        The share of rounds that `closest` wins.
    warnings : tuple of str
        Why the evidence is thin, if it is.
    """

    author: Any
    closest: Any
    score: float
    standing: float
    stability: float
    warnings: tuple[str, ...]


@public
@dataclass(eq=False, repr=False)
class Verifier(Pickled, BaseEstimator):  # type: ignore[misc]
    """Names a text's author only if the text is closer to that candidate than strangers get.

    A ridge regression learns what sets each candidate apart from the others. A text's *standing*
    is its value there, in standard deviations above what rivals' texts of its length get. Its
    *stability* is the share of rounds that the candidate wins, each on a random half of the
    evidence against a random half of the rivals, as in the impostors method. The score combines
    the two. The threshold comes from leaving out each author in turn, whose works are then
    strangers' works.

    It needs rivals: with fewer than eight candidates it warns, and seldom names anyone. Add other
    authors of the period and genre, even if nobody suspects them.

    Parameters
    ----------
    measure : Measure, optional
        By default, a `Delta` on 3,000 character 3-grams plus one on 2,000 words. For cosine
        Deltas and their sums, the z-scores are squashed by tanh and the rounds draw features.
        For any other measure they draw passages of the questioned text.
    rounds : int, default=100
    false_alarms : float, default=0.05
        The share of left-out authors' texts that the threshold lets through. New strangers pass
        somewhat more often.
    random_state : int, RandomState, Generator or None, default=0
    n_jobs, progress
        As in `Measure`.

    Attributes
    ----------
    classes_ : ndarray
        The candidates, sorted.
    measure_ : Measure
    threshold_ : float
        The least score that names an author.
    stranger_scores_, own_scores_ : ndarray
        What the known works would score at full stability: at best with their author left out,
        and with their own author if only the work is.

    Examples
    --------
    >>> import random, gramian as gr
    >>> def write(author, work):
    ...     habits = random.Random(author).choices(range(1, 4), k=200)
    ...     return " ".join(map(str, random.Random(work).choices(range(200), habits, k=2000)))
    >>> authors = list("ABCDEFGH") * 2
    >>> verifier = gr.Verifier().fit(map(write, authors, range(16)), authors)
    >>> verifier.predict([write("C", 20), write("Z", 21)]).tolist()
    ['C', None]
    """

    measure: Measure | None = None
    _: KW_ONLY
    rounds: int = 100
    false_alarms: float = 0.05
    random_state: Seed = 0
    n_jobs: int | None = None
    progress: ProgressOption = "auto"

    def fit(
        self,
        X: Strings,
        y: Iterable[Any],
        groups: Iterable[Any] | None = None,
        *,
        questioned: Strings = (),
    ) -> Self:
        """Learn from up to 5,000 texts `X` and their authors `y`.

        Texts with the same value in `groups`, such as samples of one work, are held out together.
        Blank texts are left out, and so are those in `questioned`, which would match themselves.
        """
        with self._running() as job:
            given = as_strings(X, "X").items
            kept = _usable(given, as_strings(questioned, "questioned").items)
            known = _core.Strings(tuple(given[row] for row in kept), "X")
            texts = known.items
            classes, authors = encode_labels(y, len(given))
            present, authors = np.unique(authors[kept], return_inverse=True)
            classes, works = classes[present], np.arange(len(texts))
            if groups is not None:
                # A group may be numbered within its author.
                numbers = encode_labels(groups, len(given), "groups")[1][kept]
                works = np.unique(numbers * len(classes) + authors, return_inverse=True)[1]
            _check_known(texts, classes)
            if self.measure is None:
                measure = _default_measure(len(texts))
            else:
                measure = checked_copy(check_measure("measure", self.measure))
            space = _space(measure, known, job)
            own_rows = space.own_rows(job)
            ridge = AuthorRidge(space.kernel(own_rows), authors, space.is_psd)
            calibration, self.stranger_scores_, self.own_scores_ = calibrate(
                space, ridge, own_rows, texts, authors, works, self.false_alarms, job
            )
        self.classes_, self.measure_ = classes, measure
        self.threshold_ = calibration.threshold
        self._texts, self._duals, self._intercepts = texts, ridge.duals, ridge.intercepts
        self._authors, self._calibration, self._cached_space = authors, calibration, space
        for caution in self._rival_warnings():
            warn(caution, kind=FewRivalsWarning)
        return self

    def decision_function(self, X: Strings) -> Values:
        """Return a score from 0 to 1 for each text and candidate. A row need not sum to 1."""
        texts = as_items(X, "X")
        scores, _, _ = self._examine(texts)
        _warn_of_short(texts)
        return scores

    def predict(self, X: Strings) -> NDArray[np.object_]:
        """Return each text's author, or None, as an array of objects."""
        texts = as_items(X, "X")
        verdicts = self.verify(texts)
        _warn_of_short(texts)
        for caution in self._rival_warnings():
            warn(caution, kind=FewRivalsWarning)
        return np.fromiter((verdict.author for verdict in verdicts), object, len(verdicts))

    def verify(self, X: Strings) -> list[Verdict]:
        """Return a `Verdict` for each text, which holds its warnings rather than issuing them."""
        texts = as_strings(X, "X").items
        scores, standing, stability = self._examine(texts)
        labels = self.classes_.tolist()
        amounts = np.bincount(self._authors, list(map(_size, self._texts)))
        verdicts = []
        for i, best in enumerate(scores.argmax(axis=1)):
            cautions = self._rival_warnings()
            closest = labels[best] if scores[i, best] > 0 else None
            if _size(texts[i]) < _ENOUGH_TEXT:
                cautions.append(f"The text is too short to be sure of: {_shortfall(texts[i])}.")
            if closest is None and not is_blank(texts[i]):
                cautions.append(
                    "The text has too little in common with the known works to be judged."
                )
            if closest is not None and amounts[best] < _ENOUGH_TEXT:
                cautions.append(f"There is too little known text by {closest!r} to be sure of.")
            if texts[i] in self._texts:
                cautions.append("The text is one of the known works, and is sure to match itself.")
            score = float(scores[i, best])
            author = closest if score >= self.threshold_ else None
            figures = float(standing[i, best]), float(stability[i, best])
            verdicts.append(Verdict(author, closest, score, *figures, tuple(cautions)))
        return verdicts

    def explain(
        self, s: String, top: int = 10, label: Any = None
    ) -> list[tuple[Any, float, float]]:
        """Return the features of `s` that speak most for `label`, by default the closest candidate.

        Each is ``(n-gram, share, z-score)``. The share is what it adds to the text's standing,
        and the z-score is negative where the text and the candidate both avoid it.
        """
        top, labels = checks.integer("top", top, 1), self._fitted().classes_.tolist()
        if label is None:
            label = self.verify([s])[0].closest
            if label is None:
                return []
        if label not in labels:
            raise InputError(Setting("label", label), " is not a candidate. See classes_.")
        column = labels.index(label)
        with self._running() as job:
            space = self._space(job)
            if not isinstance(space, FeatureSpace):
                raise InputError("Only a cosine Delta, or a sum of them, has features to show.")
            pieces = _core.Strings(tuple(self._pieces(s)), "s")
            shares = space.shares(pieces, self._duals[:, column], job)
        ends = np.outer([0, 1], np.ones(len(labels)))
        low, high = self._calibration.standing(ends, np.full(2, len(pieces.items[0])))[:, column]
        shares.sort(key=lambda item: -item[1])
        return [(name, share * float(high - low), z) for name, share, z in shares[:top]]

    def _examine(self, texts: Sequence[Any]) -> tuple[Values, Values, Values]:
        shape = (len(texts), len(self._fitted().classes_))
        closeness, standing, stability = np.zeros((3, *shape))
        with self._running() as job:
            _core.Strings(tuple(texts), "X")
            space, seed = self._space(job), checks.seed(self.random_state, 64)
            unmatched = space.reference.unmatched(texts, [0] * len(texts), job)
            usable = np.setdiff1d(np.arange(len(texts)), list(unmatched))
            for span in spans(len(usable), _TEXTS_AT_ONCE):
                rows = usable[span]
                found, lengths = self._mean_scores(space, [texts[i] for i in rows], job)
                scores, estimates = found[:, 0] + self._intercepts, found[:, 1:] + self._intercepts
                standing[rows] = self._calibration.standing(scores, lengths)
                closeness[rows] = self._calibration.closeness(standing[rows], lengths)
                estimates = self._calibration.standing(estimates, lengths * space.part_length)
                stability[rows] = _wins(estimates, self.rounds, seed)
        return closeness * stability, standing, stability

    def _pieces(self, text: Any) -> list[Any]:
        """No stranger was longer than the known works, so a long text counts by its pieces."""
        return parts(text, max(1, round(len(text) / self._calibration.lengths[-1])))

    def _mean_scores(
        self, space: FeatureSpace | MeasureSpace, texts: list[Any], job: _core.Job
    ) -> tuple[Values, Values]:
        """The mean of each text's pieces' `scores_by_part`, and their length."""
        cut = list(map(self._pieces, texts))
        counts = np.array(list(map(len, cut)))
        pieces, owners = [p for some in cut for p in some], np.repeat(np.arange(len(cut)), counts)
        totals = None
        for span in spans(len(pieces), _TEXTS_AT_ONCE):
            found = space.scores_by_part(_core.Strings(tuple(pieces[span]), "X"), self._duals, job)
            if totals is None:
                totals = np.zeros((len(texts), *found.shape[1:]))
            np.add.at(totals, owners[span], found)
        assert totals is not None
        return totals / counts[:, None, None], np.array(list(map(len, texts))) / counts

    def _rival_warnings(self) -> list[str]:
        count = len(self.classes_)
        if count >= _ENOUGH_CANDIDATES:
            return []
        return [
            f"{count} candidates are too few rivals to learn what a stranger's text looks like, "
            f"so a verdict either way is weak. Add other authors of the period and genre, to "
            f"{_ENOUGH_CANDIDATES} or more."
        ]

    def _fitted(self) -> Self:
        if not hasattr(self, "classes_"):
            raise NotFittedError(f"{self!r} is not fitted. Call fit(texts, authors) first.")
        return self

    def _space(self, job: _core.Job) -> FeatureSpace | MeasureSpace:
        if "_cached_space" not in vars(self):
            self._cached_space = _space(self.measure_, _core.Strings(self._texts, "X"), job)
        return self._cached_space

    def _running(self) -> Running:
        check_job_parameters(self.n_jobs, self.progress)
        checks.seed(self.random_state)
        if checks.integer("rounds", self.rounds, 1) > _MOST_ROUNDS:
            raise InputError(Setting("rounds", self.rounds), f" must be at most {_MOST_ROUNDS:,}.")
        if not 0 <= checks.number("false_alarms", self.false_alarms) < 1:
            raise InputError(
                Setting("false_alarms", self.false_alarms), " must be a share, such as 0.05."
            )
        return Running(self.n_jobs, self.progress)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_cached_space", None)
        if "_calibration" in state:
            state["_calibration"] = state["_calibration"]._asdict()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_calibration" in state:
            self._calibration = Calibration(**state["_calibration"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.target_tags.required = True
        tags.input_tags.two_d_array = False
        return tags


def examine(verifier: Verifier, texts: Sequence[Any]) -> tuple[Values, Values, Values]:
    """The score, the standing and the stability of each text with each candidate."""
    return verifier._examine(texts)


def known_works(verifier: Verifier) -> tuple[Sequence[Any], Positions]:
    """The fitted texts, and the position of each one's author in ``classes_``."""
    return verifier._texts, verifier._authors


def _default_measure(count: int) -> Measure:
    # What only one text has says nothing about a second.
    culling = max(200 // count, 2) / 100
    return Delta(3000, n=3, unit="char", culling=culling) + Delta(2000, culling=culling)


def _space(measure: Measure, known: _core.Strings, job: _core.Job) -> FeatureSpace | MeasureSpace:
    terms = deltas_of(measure)
    if terms is None:
        return MeasureSpace(measure, known, job)
    return FeatureSpace(terms, Reference(measure, known.items), known, job)


def _wins(estimates: Values, rounds: int, seed: int) -> Values:
    """The share of rounds in which half the estimates put a candidate above half the rivals."""
    texts, count, candidates = estimates.shape
    draw, wins = np.random.default_rng(seed), np.zeros((texts, candidates))
    for _ in range(rounds):
        totals = estimates[:, draw.permutation(count)[: max(1, count // 2)]].sum(axis=1)
        order, half = draw.permutation(candidates), candidates // 2
        # The last drawn is the rival that stands in for a candidate who is drawn too.
        second, best = np.sort(totals[:, order[: half + 1]], axis=1)[:, -2:].T
        to_beat = np.repeat(totals[:, order[:half]].max(axis=1)[:, None], candidates, axis=1)
        drawn = order[:half]
        to_beat[:, drawn] = np.where(
            totals[:, drawn] == best[:, None], second[:, None], best[:, None]
        )
        wins += totals > to_beat
    return wins / rounds


def _usable(texts: Sequence[Any], questioned: Sequence[Any]) -> list[int]:
    asked, left_out = set(questioned), set[int]()
    for why, is_unfit in ("empty", is_blank), ("in question", asked.__contains__):
        if rows := [
            row for row, text in enumerate(texts) if row not in left_out and is_unfit(text)
        ]:
            left_out.update(rows)
            warn(
                f"Left out {counted(len(rows), 'known text')} as {why}. The first is ",
                Item("X", rows[0]),
                ".",
                kind=InputWarning if why == "empty" else Notice,
            )
    return [row for row in range(len(texts)) if row not in left_out]


def _check_known(texts: Sequence[Any], classes: NDArray[Any]) -> None:
    if len(classes) < 2:
        raise InputError(
            f"The known texts have {counted(len(classes), 'author')}, and a "
            f"candidate can only be judged against rivals. "
            f"Add works by other authors of the period and genre."
        )
    if len(texts) > MOST_WORKS:
        raise InputError(
            f"X has {len(texts):,} texts, and a Verifier takes up to {MOST_WORKS:,}. Join each "
            f"author's short texts into longer ones."
        )


def _size(text: Any) -> int:
    return len(text) * (1 if isinstance(text, str | bytes) else _CHARACTERS_PER_TOKEN)


def _shortfall(text: Any) -> str:
    if isinstance(text, str | bytes):
        return f"{len(text):,} characters, where {_ENOUGH_TEXT:,} or more are needed"
    enough = _ENOUGH_TEXT // _CHARACTERS_PER_TOKEN + 1
    return f"{len(text):,} tokens, where {enough:,} or more are needed"


def _warn_of_short(texts: Sequence[Any]) -> None:
    if short := [i for i, text in enumerate(texts) if _size(text) < _ENOUGH_TEXT]:
        warn(
            f"{len(short):,} text(s) are too short to be sure of. ",
            Item("X", short[0]),
            f" has {_shortfall(texts[short[0]])}.",
        )
