"""Ziv-Merhav against pydivsufsort, NCD against zlib, and how the time grows with the length."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import comb, log2
from pathlib import Path

import corpora
import numpy as np
from harness import Row, measure
from pydivsufsort import divsufsort, kasai

import gramian as gr


def ziv_merhav(z: str, x: str) -> float:
    """The definition, on Python's substring search."""
    start = cross = 0
    while start < len(z):
        end, found = start + 1, 0
        while end < len(z) and (found := x.find(z[start : end + 1], found)) >= 0:
            end += 1
        start, cross = end, cross + 1
    phrases, phrase = set(), ""
    for symbol in z:
        phrase += symbol
        if phrase not in phrases:
            phrases.add(phrase)
            phrase = ""
    own = len(phrases) + bool(phrase)
    return (cross * log2(len(x)) - own * log2(own)) / len(z)


def check(matrix: np.ndarray, rows: list[str], columns: list[str]) -> None:
    """The cells of the shortest rows, with short columns and one of middling length."""
    by_length = np.argsort([len(column) for column in columns])
    for i in np.argsort([len(row) for row in rows])[:3]:
        for j in [*by_length[:3], by_length[len(columns) // 2]]:
            np.testing.assert_allclose(matrix[i, j], ziv_merhav(rows[i], columns[j]), atol=1e-12)


def joined(strings: list[str] | tuple[str, ...]) -> np.ndarray:
    return np.frombuffer("\0".join(strings).encode(), np.uint8).copy()


def books(data: Path) -> Iterator[Row]:
    texts, _ = corpora.books(data, "italian-authors")
    ours = measure(lambda: gr.ZivMerhav()(texts))
    check(ours.answer, texts, texts)
    text = joined(texts)
    peer = measure(lambda: kasai(text, divsufsort(text)), len)
    name = "italian-authors, `ZivMerhav()`"
    yield Row(
        name, ours, "pydivsufsort: one sort with LCP", peer, ours.seconds / peer.seconds, 0.55, True
    )
    yield Row(
        name, ours, "bytes a symbol", None, ours.megabytes * 1e6 / sum(map(len, texts)), 48, True
    )


def passages(data: Path) -> Iterator[Row]:
    texts = corpora.passages(data, 2_000, 5_000)
    ours = measure(lambda: gr.ZivMerhav()(texts))
    check(ours.answer, texts, texts)
    some = [joined(pair) for pair in combinations(texts[:30], 2)]
    peer = measure(lambda: [divsufsort(pair) for pair in some], len)
    peer = replace(peer, seconds=peer.seconds / len(some) * comb(len(texts), 2), megabytes=0)
    name, note = (
        "2,000 passages of 5,000, `ZivMerhav()`",
        "one sort for both orders, scaled up from 435",
    )
    yield Row(
        name, ours, "pydivsufsort for each pair", peer, peer.seconds / ours.seconds, 100, note=note
    )


def query(data: Path) -> Iterator[Row]:
    texts, _ = corpora.books(data, "italian-authors")
    longest = max(texts, key=len)
    new = [longest[-10_000:]]
    texts[texts.index(longest)] = longest[:-10_000]
    fit = measure(lambda: gr.ZivMerhav().fit(texts), lambda _: None)
    fitted = gr.ZivMerhav().fit(texts)
    ours = measure(lambda: fitted.transform(new))
    check(ours.answer, new, texts)
    name = "one new text of 10 kB against italian-authors, `ZivMerhav()`"
    yield Row(name, ours, "its `fit`", fit, ours.seconds / fit.seconds, 0.05, True)


def zlib_ncd(texts: list[bytes]) -> np.ndarray:
    def size(data: bytes) -> int:
        stream = zlib.compressobj(level=9, wbits=-15, memLevel=9)
        return len(stream.compress(data)) + len(stream.flush())

    sizes, matrix = [size(text) for text in texts], np.zeros((len(texts), len(texts)))
    for (i, s), (j, t) in combinations(enumerate(texts), 2):
        if s != t:
            a, b = sizes[i], sizes[j]
            matrix[i, j] = matrix[j, i] = (size(s + t if s < t else t + s) - min(a, b)) / max(a, b)
    return matrix


def ncd(data: Path) -> Iterator[Row]:
    texts = corpora.sample(corpora.reuters(data), 1_000)
    ours = measure(lambda: gr.NCD()(texts))
    peer = measure(lambda: zlib_ncd([text.encode() for text in texts]))
    np.testing.assert_allclose(
        ours.answer, peer.answer, atol=0.05 * ("ng" in zlib.ZLIB_RUNTIME_VERSION)
    )
    yield Row(
        "1,000 of reuters-r8, `NCD()`", ours, "zlib in a loop", peer, peer.seconds / ours.seconds, 4
    )


def growth(data: Path) -> Iterator[Row]:
    short, long = (corpora.passages(data, 100, length) for length in (20_000, 200_000))
    small, large = measure(lambda: gr.ZivMerhav()(short)), measure(lambda: gr.ZivMerhav()(long))
    check(small.answer, short, short)
    check(large.answer[:1], long[:1], long)
    name = "100 passages of 200,000, `ZivMerhav()`"
    yield Row(name, large, "of 20,000: time", small, large.seconds / small.seconds, 15, True)
    yield Row(name, large, "of 20,000: memory", small, large.megabytes / small.megabytes, 11, True)


BENCHMARKS = [books, passages, query, ncd, growth]
