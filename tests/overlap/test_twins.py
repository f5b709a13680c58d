"""Both searches against their naive definitions."""

import random

import naive_overlap as naive
import numpy as np
import pytest
import sklearn

import gramian as gr


def edited_texts(rng, count, longest, words):
    """Lists of tokens, most of them made from pieces of earlier ones."""
    texts = []
    for _ in range(count):
        text = rng.choices(range(words), k=rng.randrange(longest))
        if texts and rng.random() < 0.7:
            source = rng.choice(texts)
            cut = rng.randrange(len(source) // 4 + 1)
            text = text[: rng.randrange(3)] + source[cut:] + text[: rng.randrange(3)]
            for _ in range(rng.randrange(3) if text else 0):
                text[rng.randrange(len(text))] = rng.randrange(words)
        texts.append(text)
    return texts


def as_kind(texts, kind):
    """The same units as tokens, as words of a str or of bytes, or as characters."""
    if kind == "tokens":
        return texts, {}
    if kind == "char":
        return ["".join(chr(0x400 + x) for x in t) for t in texts], {"unit": "char", "fold": False}
    spelt = [" ".join(f"w{x}" for x in text) for text in texts]
    return ([text.encode() for text in spelt] if kind == "bytes" else spelt), {}


KINDS = ["tokens", "word", "bytes", "char"]


@pytest.mark.parametrize("by", ["jaccard", "containment"])
@pytest.mark.parametrize("kind", KINDS)
def test_near_duplicates(by, kind):
    rng = random.Random(by + kind)
    for _ in range(60):
        texts = edited_texts(rng, rng.randrange(60), rng.choice([4, 30]), rng.choice([2, 6, 400]))
        n, threshold = rng.choice([1, 2, 3, 5, 9]), rng.choice([0.1, 1 / 3, 0.5, 0.8, 1])
        cut = rng.choice([None, len(texts) // 2])
        given, options = as_kind(texts, kind)
        options |= {"n": n, "threshold": threshold, "by": by}
        found = gr.near_duplicates(given[:cut], None if cut is None else given[cut:], **options)
        X, Y = texts[:cut], None if cut is None else texts[cut:]
        assert found.match.tolist() == naive.near_duplicates(X, Y, threshold, n, by)
        for x, match, score in zip(X, found.match, found.score, strict=True):
            other = naive.shingles((X if Y is None else Y)[match], n) if match >= 0 else set()
            assert score == naive.similarity(naive.shingles(x, n), other, by)


@pytest.mark.parametrize("kind", KINDS)
def test_shared_passages(kind):
    rng = random.Random(kind)
    for _ in range(50):
        texts = edited_texts(rng, rng.randrange(9), 25, rng.choice([1, 2, 4, 400]))
        least, cut = rng.choice([1, 2, 3, 6]), rng.choice([None, len(texts) // 2])
        given, options = as_kind(texts, kind)
        rows, columns = given[:cut], None if cut is None else given[cut:]
        found = gr.shared_passages(rows, columns, min_length=least, **options)
        X, Y = texts[:cut], texts[cut:]
        expected = sorted(
            (i, start, j, stop, first)
            for i, x in enumerate(X)
            for j, y in enumerate(Y)
            if cut is not None or i != j
            for start, stop, first in naive.shared_passages(x, y, least)
        )
        in_units = found.row, found.first_unit, found.column, found.first_unit + found.length
        assert list(zip(*in_units, strict=True)) == [each[:4] for each in expected]
        for at, (i, start, j, stop, first) in enumerate(expected):
            (passage, before, its_before), _ = as_kind(
                [X[i][start:stop], X[i][:start], Y[j][:first]], kind
            )
            gap = kind in ("word", "bytes")
            assert rows[i][found.start[at] : found.stop[at]] == passage
            assert found.start[at] == len(before) + (gap and start > 0)
            assert found.column_start[at] == len(its_before) + (gap and first > 0)
            assert found.column_stop[at] - found.column_start[at] == len(passage)
        covered = [
            {u for i, a, _, b, _ in expected if i == row for u in range(a, b)}
            for row in range(len(X))
        ]
        shares = [len(units) / max(len(x), 1) for units, x in zip(covered, X, strict=True)]
        assert found.coverage.tolist() == pytest.approx(shares)


def test_threads_and_passes_change_nothing():
    texts, _ = as_kind(edited_texts(random.Random(0), 4000, 300, 5000), "word")

    def answers(n_jobs):
        found = gr.shared_passages(texts[:300], texts[300:], n_jobs=n_jobs)
        return [gr.near_duplicates(texts, n_jobs=n_jobs).match, found.stop, found.column_start]

    with sklearn.config_context(working_memory=0.5):
        in_passes = answers(3)
    assert all(map(np.array_equal, in_passes, answers(1)))
    assert 500 < (in_passes[0] >= 0).sum() < 3500
