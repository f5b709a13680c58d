"""The n-gram measures straight from their definitions, on dense histograms."""

import re
from collections import Counter

import numpy as np
from scipy.special import poch, xlogy

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def stretches(s, unit):
    if isinstance(s, list | tuple):
        return [tuple(s)]
    if unit == "word":
        return [tuple(s.split())]
    if unit == "byte" and isinstance(s, str):
        return [s.encode("utf-8", "surrogatepass")]
    if unit.startswith("dna"):
        text = s if isinstance(s, str) else s.decode("latin-1")
        return [run.upper().replace("U", "T") for run in re.findall("[ACGTUacgtu]+", text)]
    return [s]


def count(s, n, unit="char"):
    grams = [run[i : i + n] for run in stretches(s, unit) for i in range(len(run) - n + 1)]
    if unit == "dna-canonical" and not isinstance(s, list | tuple):
        grams = [min(g, g.translate(COMPLEMENT)[::-1]) for g in grams]
    return Counter(grams)


def histograms(counters, vocabulary):
    """A row for each counter, with a last cell for all n-grams outside the vocabulary."""
    table = np.zeros((len(counters), len(vocabulary) + 1))
    for row, counter in zip(table, counters, strict=True):
        for gram, times in counter.items():
            row[vocabulary.get(gram, -1)] += times
    return table


def ratio(a, b):
    a, b = np.broadcast_arrays(a, b)
    return np.divide(a, b, out=np.zeros(a.shape), where=b != 0)


def tsallis(a, b, q, weighting):
    A, B = a.sum(-1, keepdims=True), b.sum(-1, keepdims=True)
    if weighting == "uniform":
        a, b = ratio(a, 2 * A), ratio(b, 2 * B)
    elif weighting == "length":
        a, b = ratio(a, A + B), ratio(b, A + B)
    if q == 1:
        terms = xlogy(a + b, a + b) - xlogy(a, a) - xlogy(b, b)
    else:
        terms = ((a + b) ** q - a**q - b**q) / (q - 1)
    return np.where((a > 0) & (b > 0), terms, 0).sum(-1)


def at_order(name, a, b, fitted, parameters):
    """The values of histograms `a` and `b`, which broadcast. `fitted` is the columns' total."""
    A, B = a.sum(-1, keepdims=True), b.sum(-1, keepdims=True)
    p, q, cells = ratio(a, A), ratio(b, B), a.shape[-1]
    both_empty = (A + B)[..., 0] == 0
    alpha = parameters.get("smoothing", 0)
    if name == "Intersection":
        return np.minimum(a, b).sum(-1)
    if name == "Spectrum":
        return (a * b).sum(-1)
    if name == "Presence":
        return ((a > 0) & (b > 0)).sum(-1)
    if name in ("JensenShannon", "JensenTsallis"):
        return tsallis(a, b, parameters.get("q", 1), parameters["weighting"])
    if name == "JSDivergence":
        return np.where(both_empty, 0, np.log(2) - tsallis(a, b, 1, "uniform"))
    if name in ("Hellinger", "Heat"):
        gap = np.where((A * B)[..., 0] > 0, ((p**0.5 - q**0.5) ** 2).sum(-1) / 2, 1 - both_empty)
        angle = 2 * np.arcsin(np.sqrt(gap / 2))
        return np.sqrt(gap) if name == "Hellinger" else np.exp(-(angle**2) / parameters["t"])
    if name == "Fisher":
        theta = (fitted + alpha) / (fitted.sum() + alpha * cells)
        return ((p - theta) * (q - theta) / theta).sum(-1) * ((A * B)[..., 0] > 0)
    if parameters.get("posterior"):
        r = poch(a + alpha, 0.5) / poch(A + alpha * cells, 0.5)
        return (r * poch(b + alpha, 0.5) / poch(B + alpha * cells, 0.5)).sum(-1)
    p, q = ratio(a + alpha, A + alpha * cells), ratio(b + alpha, B + alpha * cells)
    if name == "Bhattacharyya":
        return np.sqrt(p * q).sum(-1)
    assert name == "KLDivergence"
    return (p * np.log(p / q)).sum(-1)


def matrix(measure, X, Y):
    name, parameters = type(measure).__name__, measure.get_params()
    n, unit = parameters["n"], parameters["unit"]
    low, high = (n, n) if isinstance(n, int) else n
    if high is None:
        high = max(len(run) for s in [*X, *Y] for run in ["", *stretches(s, unit)])
    K, row_own, column_own = np.zeros((len(X), len(Y))), np.zeros(len(X)), np.zeros(len(Y))
    for order in range(low, high + 1):
        rows, columns = ([count(s, order, unit) for s in strings] for strings in (X, Y))
        known = columns if parameters.get("smoothing") else rows + columns
        vocabulary = {g: i for i, g in enumerate({g: None for c in known for g in c})}
        a, b = histograms(rows, vocabulary), histograms(columns, vocabulary)
        weight, arguments = parameters["decay"] ** order, (b.sum(0), parameters)
        K += weight * np.array([at_order(name, row[None], b, *arguments) for row in a])
        row_own += weight * at_order(name, a, a, *arguments)
        column_own += weight * at_order(name, b, b, *arguments)
    return ratio(K, np.sqrt(np.outer(row_own, column_own))) if parameters.get("normalize") else K
