"""The wrappers by their definitions, on whole matrices of the measures inside them."""

import math
import random

import numpy as np
from sklearn.base import clone

import gramian as gr


def words(count, seed, alphabet="abc", shortest=1, longest=12):
    draw = random.Random(seed)
    return [
        "".join(draw.choices(alphabet, k=draw.randint(shortest, longest))) for _ in range(count)
    ]


def off_diagonal(matrix):
    return matrix[~np.eye(len(matrix), dtype=bool)]


def column_means(matrix):
    return np.array([math.fsum(np.delete(c, j)) / (len(c) - 1) for j, c in enumerate(matrix.T)])


def joint(measure, strings, fitted):
    """The matrix of `strings`, of which the first `fitted` are what is learned from."""
    if not isinstance(measure, gr.Measure):
        return measure
    kind, train = type(measure).__name__, np.s_[:fitted, :fitted]
    if kind in ("Sum", "Product"):
        first, second = joint(measure.k1, strings, fitted), joint(measure.k2, strings, fitted)
        return first + second if kind == "Sum" else first * second
    if kind not in ("Exp", "Centered", "Distance"):
        if not measure._learns:
            return clone(measure)(strings)
        taught = clone(measure).fit(strings[:fitted])
        return np.array([[taught.pair(s, t) for t in strings] for s in strings])
    inner = joint(measure.measure, strings, fitted)
    if kind == "Distance":
        own = np.diag(inner)
        return np.sqrt(np.maximum(own[:, None] + own - 2 * inner, 0))
    if kind == "Centered":
        offsets, columns = column_means(inner[train]), strings[:fitted]
        return inner - [
            offsets[columns.index(t)] if t in columns else inner[:fitted, j].mean()
            for j, t in enumerate(strings)
        ]
    if not measure.measure.is_symmetric:
        inner = inner + inner.T
    t = 1 / np.median(np.abs(off_diagonal(inner[train]))) if measure.t == "median" else measure.t
    return np.exp(t * inner if measure.measure.is_kernel else -t * inner)


def definite(measure, X, Y):
    """The training matrix of `Y` and the new rows of `X`."""
    whole, count = joint(measure.measure, Y + X, len(Y)), len(Y)
    whole = (whole + whole.T) / 2
    train, rows = whole[:count, :count], whole[count:, :count]
    if not measure.measure.is_kernel:
        r = column_means(train)
        train = r[:, None] + r - r.mean() - train
        np.fill_diagonal(train, 0)
        scale = np.sqrt(np.mean(off_diagonal(train) ** 2))
        train, rows = train / scale, (rows.mean(axis=1)[:, None] + r - r.mean() - rows) / scale
    values, vectors = np.linalg.eigh(train)
    if measure.repair == "shift":
        return train + max(0, -values[0]) * np.eye(count), rows
    kept = vectors[:, values > 1e-10 * values[-1]]
    return train @ kept @ kept.T, rows @ kept @ kept.T


def best(matrix, k, largest, skip_diagonal):
    costs = -matrix if largest else matrix.copy()
    if skip_diagonal:
        np.fill_diagonal(costs, np.inf)
    indices = np.argsort(costs, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(matrix, indices, axis=1), indices


_COSINE = gr.Spectrum(n=2, normalize=True)
WRAPPERS = [
    gr.Exp(gr.KLDivergence(n=2), t="median"),
    gr.Centered(gr.KLDivergence(n=2)),
    gr.Distance(_COSINE),
    _COSINE + 0.5 * gr.Intersection(n=(1, 2)) + 1,
    gr.Exp(gr.JSDivergence(n=2), t=2),
    gr.Exp(gr.JensenShannon(n=2, weighting="length")),
    gr.Exp(gr.Distance(gr.Intersection(n=1)) + 2 * gr.Hellinger(n=2), t="median"),
    gr.Exp(gr.Centered(gr.JSDivergence(n=2)), t="median"),
    gr.Centered(gr.Distance(gr.Presence(n=2))),
    gr.Centered(gr.Distance(gr.Exp(gr.Centered(gr.KLDivergence(n=1)), t=0.1))),
    gr.Distance(gr.Fisher(n=2)),
    (gr.Presence(n=1) + _COSINE) * gr.Bhattacharyya(n=2, smoothing=0.1),
    gr.KLDivergence(n=1) * 3 + gr.JSDivergence(n=2),
]
