"""The inexact kernels on lists of symbols, slowly and plainly. None is a symbol that breaks."""

from collections import Counter
from itertools import combinations, pairwise, product
from math import comb, exp, inf, log, prod

import numpy as np

LETTERS = {"dna": "ACGT", "dna-canonical": "ACGT", "protein": "ACDEFGHIKLMNPQRSTVWY"}


def symbols(string, unit):
    if not isinstance(string, str):
        return list(string)
    if unit in LETTERS:
        string = string.upper() if unit == "protein" else string.upper().replace("U", "T")
        return [symbol if symbol in LETTERS[unit] else None for symbol in string]
    return list({"char": string, "byte": string.encode(), "word": string.split()}[unit])


def matrix(kernel, rows, columns, unit="char", normalize=False, **parameters):
    def value(s, t):
        s, t = symbols(s, unit), symbols(t, unit)
        strands = [t]
        if unit == "dna-canonical":
            strands.append([base and "TGCA"["ACGT".index(base)] for base in reversed(t)])
        return float(sum(kernel(s, strand, **parameters) for strand in strands))

    values = np.array([[value(s, t) for t in columns] for s in rows])
    if not normalize:
        return values
    norms = np.outer(*(np.sqrt([value(s, s) for s in side]) for side in (rows, columns)))
    return np.divide(values, norms, out=np.zeros_like(values), where=norms > 0)


def windows(s, n):
    found = (tuple(s[i : i + n]) for i in range(len(s) - n + 1))
    return [window for window in found if None not in window]


def distances(s, t, n):
    """How many pairs of windows there are at each distance."""
    left, right = (np.array(windows(x, n)).reshape(-1, n) for x in (s, t))
    if not (left.size and right.size):
        return []
    return np.bincount((left[:, None] != right).sum(axis=2).ravel()).tolist()


def gapped_kmer(s, t, n=10, gaps=4, max_mismatches=inf):
    pairs = enumerate(distances(s, t, n))
    return sum(count * comb(n - d, n - gaps) for d, count in pairs if d <= max_mismatches)


def mismatch_by_words(s, t, alphabet, n, mismatches):
    def near(word, x):
        return sum(sum(map(str.__ne__, word, u)) <= mismatches for u in windows(x, n))

    return sum(near(word, s) * near(word, t) for word in product(alphabet, repeat=n))


def mismatch(s, t, alphabet_size, n=5, mismatches=1):
    def shared_words(distance):
        """Words are built place by place, by how far they are from each window so far."""
        agreeing = {(0, 0): 1, (1, 1): alphabet_size - 1}
        differing = {(0, 1): 1, (1, 0): 1, (1, 1): alphabet_size - 2}
        words = {(0, 0): 1}
        for choices in [differing] * distance + [agreeing] * (n - distance):
            longer = Counter()
            for ((a, b), count), ((da, db), ways) in product(words.items(), choices.items()):
                if max(a + da, b + db) <= mismatches:
                    longer[a + da, b + db] += count * ways
            words = longer
        return sum(words.values())

    return sum(count * shared_words(d) for d, count in enumerate(distances(s, t, n)) if count)


def gappy_pair(s, t, n=1, max_gap=3):
    def features(x):
        return Counter(
            (*x[i : i + n], gap, *x[i + n + gap : i + 2 * n + gap])
            for gap in range(min(max_gap, len(x)) + 1)
            for i in range(len(x) - 2 * n - gap + 1)
        )

    left, right = features(s), features(t)
    return sum(count * right[feature] for feature, count in left.items() if None not in feature)


def same(a, b):
    return a is not None and a == b


def weighted_degree(s, t, n=8, shift=0):
    total = 0.0
    for i in range(len(s)):
        for j in range(max(0, i - shift), min(len(t), i + shift + 1)):
            for m in range(min(n, len(s) - i, len(t) - j)):
                if not same(s[i + m], t[j + m]):
                    break
                total += 2 * (n - m) / (n * (n + 1)) * (1 if i == j else 0.5 / (abs(i - j) + 1))
    return total


def subsequence_by_places(s, t, n, gap_decay):
    def features(x):
        weights = Counter()
        for places in combinations(range(len(x)), n):
            weights[tuple(x[i] for i in places)] += gap_decay ** (places[-1] - places[0] + 1)
        return weights

    left, right = features(s), features(t)
    return sum(weight * right[word] for word, weight in left.items() if None not in word)


def subsequence(s, t, n=3, gap_decay=0.5, decay=1.0):
    """Each match extends every shorter subsequence that ends above it and to its left."""
    low, high = n if isinstance(n, tuple) else (n, n)
    matches = np.array([[same(a, b) for b in t] for a in s], float).reshape(len(s), len(t))
    down, across = (
        np.tril(gap_decay ** np.abs(np.subtract.outer(range(k), range(k))), -1)
        for k in matches.shape
    )
    total, ending = 0.0, gap_decay**2 * matches
    for length in range(1, (high or min(matches.shape)) + 1):
        total += (length >= low) * decay**length * ending.sum()
        ending = matches * (down @ ending @ across.T)
    return total


def scorer(substitution):
    if isinstance(substitution, tuple):
        return lambda a, b: substitution[not same(a, b)]
    return lambda a, b: substitution.get((a, b), substitution.get((b, a)))


def alignment_by_places(s, t, substitution, beta, gap_open, gap_extend):
    def gaps(places):
        return sum(gap_open + (b - a - 2) * gap_extend for a, b in pairwise(places) if b > a + 1)

    score, total = scorer(substitution), 0.0
    for length in range(min(len(s), len(t)) + 1):
        for left, right in product(*(combinations(range(len(x)), length) for x in (s, t))):
            pairs = prod(exp(beta * score(s[i], t[j])) for i, j in zip(left, right, strict=True))
            total += pairs * exp(-beta * (gaps(left) + gaps(right)))
    return log(total) / beta


def local_alignment(s, t, substitution, beta=0.5, gap_open=11, gap_extend=1):
    """In logarithms, a row at a time, so that nothing overflows."""
    score, add = scorer(substitution), np.logaddexp
    opening, extending = beta * gap_open, beta * gap_extend
    powers = {a: beta * np.array([score(a, b) for b in t], float) for a in set(s)}
    slope = extending * np.arange(len(t))
    total, above, skipping_row = 0.0, np.zeros(len(t) + 1), np.full(len(t), -inf)
    for a in s if t else ():
        ending = powers[a] + above[:-1]
        in_column = add(ending, skipping_row)
        skipping_column = np.r_[-inf, (add.accumulate(in_column + slope) - slope - opening)[:-1]]
        above[1:] = add(add(in_column, skipping_column), 0.0)
        skipping_row = add(ending - opening, skipping_row - extending)
        total = add(total, add.reduce(ending))
    return total / beta
