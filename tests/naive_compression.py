"""The compression estimators straight from their definitions, for `str` or `bytes`."""

import zlib
from collections import Counter
from functools import cache
from itertools import accumulate
from math import isqrt, log2
from operator import eq


def common_prefix(a, b):
    return [*map(eq, a, b), False].index(False)


def lz78(z):
    phrases, start = [], 0
    for end in range(1, len(z) + 1):
        if z[start:end] not in phrases or end == len(z):
            phrases.append(z[start:end])
            start = end
    return phrases


@cache
def lz78_entropy(z):
    return len(lz78(z)) * log2(len(lz78(z))) / len(z)


def lz76_entropy(z):
    start = phrases = 0
    while start < len(z):
        start += 1 + max((common_prefix(z[i:], z[start:]) for i in range(start)), default=0)
        phrases += 1
    return phrases * log2(len(z)) / len(z)


@cache
def _match_lengths(z, x):
    """In `x`, or else elsewhere in `z`. Each resumes from the last, less its first symbol."""

    def occurs(block):
        return block in x if x else z.find(block, z.find(block) + 1) >= 0

    lengths, length = [], 0
    for start in range(len(z)):
        length = max(length - 1, 0)
        while start + length < len(z) and occurs(z[start : start + length + 1]):
            length += 1
        lengths.append(length)
    return lengths


def _rate(method, lengths, reference_length, lookahead):
    n, bits = len(lengths), log2(reference_length)
    lengths = [min(length, lookahead or n) for length in lengths]
    if method == "match-length":
        return bits / (1 + sum(lengths) / n)
    start = phrases = 0
    while start < n:
        start += max(lengths[start], 1) if method == "original" else lengths[start] + 1
        phrases += 1
    return phrases * bits / (n if method == "original" else max(n - phrases, 1))


def ziv_merhav(z, x, method="original", dictionary_size=None, lookahead=None):
    x = x[:dictionary_size]
    cross = _rate(method, _match_lengths(z, x), len(x), lookahead)
    if method == "original":
        return cross - lz78_entropy(z)
    return cross - _rate(method, _match_lengths(z, None), len(z), lookahead)


def cells(z, references, segment_length):
    """The (segment, symbol) of each position of `z`, by a joint sort with `z` first in ties."""
    total = sum(map(len, references))
    segments = max(1, total // segment_length if segment_length else isqrt(total))
    joint = [(x[:i][::-1], 1, i) for x in references for i in range(len(x))]
    joint += [(z[:i][::-1], 0, i) for i in range(len(z))]
    found, rank = [None] * len(z), 0
    for _, of_reference, i in sorted(joint):
        if not of_reference:
            found[i] = min(rank, total - 1) * segments // total, z[i]
        rank += of_reference
    return found


def predictions(z, x, segment_length, smoothing=0, alphabet_size=0):
    counts = Counter(cells(x, [x], segment_length))
    sizes = Counter(segment for segment, _ in counts.elements())
    return [
        (counts[cell] + smoothing) / (sizes[cell[0]] + smoothing * alphabet_size)
        for cell in cells(z, [x], segment_length)
    ]


@cache
def block_sorting_entropy(z, segment_length=None):
    return -sum(map(log2, predictions(z, z, segment_length))) / len(z)


def block_sorting(z, x, segment_length, smoothing, alphabet_size):
    cross = -sum(map(log2, predictions(z, x, segment_length, smoothing, alphabet_size))) / len(z)
    return cross - block_sorting_entropy(z, segment_length)


def block_sorting_js(strings, shares, segment_length):
    value = 0
    for own, z in enumerate(strings):
        for each in zip(*(predictions(z, x, segment_length) for x in strings), strict=True):
            mixture = sum(share * p for share, p in zip(shares, each, strict=True))
            value += shares[own] * log2(each[own] / mixture) / len(z)
    return max(value, 0)


def shared_segment_js(strings, shares, fitted, segment_length):
    def entropy(masses):
        return -sum(mass * log2(mass) for mass in masses)

    mixture, mean_entropy = Counter(), 0
    for z, share in zip(strings, shares, strict=True):
        counts = Counter(cells(z, fitted, segment_length))
        mean_entropy += share * entropy(count / len(z) for count in counts.values())
        mixture.update({cell: share * count / len(z) for cell, count in counts.items()})
    return entropy(mixture.values()) - mean_entropy


def _uniforms(state):
    while True:
        state = value = (state + 0x9E3779B97F4A7C15) & (2**64 - 1)
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
            value = (value ^ value >> shift) * factor & (2**64 - 1)
        yield (value >> 11) * 2.0**-53


def sample(strings, shares, length, order, seed):
    z, uniforms = strings[0][:0], _uniforms(seed)
    # For each position of each string, how far back its context agrees with the sample's.
    agreed = [[0] * len(x) for x in strings]
    for _ in range(length):
        depths = [max(row) for row in agreed]
        if order is not None:
            depths = [min(max(depths), order)] * len(strings)
        scores = Counter()
        for x, share, row, depth in zip(strings, shares, agreed, depths, strict=True):
            for i in range(len(x)):
                if row[i] >= depth:
                    scores[x[i : i + 1]] += share / len(x)
        symbols = sorted(scores)
        totals = list(accumulate(scores[symbol] for symbol in symbols))
        goal = next(uniforms) * totals[-1]
        z += symbols[sum(total <= goal for total in totals[:-1])]
        agreed = [
            [0] + [(row[i] + 1) * (x[i] == z[-1]) for i in range(len(x) - 1)]
            for x, row in zip(strings, agreed, strict=True)
        ]
    return z


def sampled_js(strings, shares, order, form, estimator, segment_length, seed):
    z = sample(strings, shares, sum(map(len, strings)) // len(strings), order, seed)
    alphabet_size = len(set().union(*strings))

    def term(x):
        if estimator == "lempel-ziv":
            return ziv_merhav(x, z) if form == "kl" else lz78_entropy(z) - lz78_entropy(x)
        if form == "kl":
            return block_sorting(x, z, segment_length, 0.5, alphabet_size)
        return block_sorting_entropy(z, segment_length) - block_sorting_entropy(x, segment_length)

    return sum(share * term(x) for x, share in zip(strings, shares, strict=True))


def zlib_size(data):
    stream = zlib.compressobj(level=9, wbits=-15, memLevel=9)
    return len(stream.compress(data)) + len(stream.flush())


def ncd(s, t, size):
    both = size(b"".join(sorted([s, t])))
    return 0 if s == t else max(both - min(size(s), size(t)), 0) / max(size(s), size(t))


def zipping(z, x, size, probe_length=None):
    cut = len(z) - (probe_length or min(max(len(z) // 10, 1), 4096))
    return 8 * (size(x + z[cut:]) - size(x) - size(z) + size(z[:cut])) / (len(z) - cut)
