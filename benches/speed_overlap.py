"""Near-duplicates against MinHash, and shared passages against a dict and a suffix sort."""

import random
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import corpora
import minhash
import numpy as np
from harness import Row, measure

import gramian as gr


def near_duplicates(data: Path) -> Iterator[Row]:
    texts = corpora.documents(data)
    for threshold in 0.8, 0.5:
        # The rivals do not fold, so the answers are compared without it, and the time is with it.
        ours = measure(partial(gr.near_duplicates, texts, threshold=threshold), repeats=3)
        dropped = set(
            np.flatnonzero(~gr.near_duplicates(texts, threshold=threshold, fold=False).keep)
        )
        for library, search in minhash.LIBRARIES.items():
            peer = measure(partial(search, texts, 5, "word", threshold), repeats=1)
            theirs = _dropped(peer.answer)
            right = len(theirs & dropped)
            note = f"recall {right / len(dropped):.2f}, precision {right / len(theirs):.2f}"
            name = f"`near_duplicates` of 100,000 documents at {threshold}"
            yield Row(name, ours, library, peer, peer.seconds / ours.seconds, 3, note=note)


def _dropped(pairs: minhash.Pairs) -> set[int]:
    dropped: set[int] = set()
    for row, earlier in sorted(pairs):
        if earlier not in dropped:
            dropped.add(row)
    return dropped


def datasketch(data: Path) -> Iterator[Row]:
    from datasketch import MinHash, MinHashLSH

    texts = corpora.documents(data)[:20_000]

    def search() -> set[int]:
        index, dropped = MinHashLSH(0.8, minhash.PERMUTATIONS), set()
        shingles = ([s.encode() for s in minhash.shingles(text, 5, "word")] for text in texts)
        for row, sketch in enumerate(MinHash.generator(shingles, num_perm=minhash.PERMUTATIONS)):
            dropped.add(row) if index.query(sketch) else index.insert(row, sketch)
        return dropped

    ours, peer = measure(partial(gr.near_duplicates, texts), repeats=3), measure(search, repeats=1)
    dropped = set(np.flatnonzero(~gr.near_duplicates(texts, fold=False).keep))
    right = len(peer.answer & dropped)
    note = f"recall {right / len(dropped):.2f}, precision {right / len(peer.answer):.2f}"
    yield Row(
        "the first 20,000 at 0.8",
        ours,
        "datasketch",
        peer,
        peer.seconds / ours.seconds,
        3,
        note=note,
    )


def a_million(data: Path) -> Iterator[Row]:
    texts = corpora.documents(data)
    # Under nine other alphabets, the documents have the same statistics and no word in common.
    letters = "abcdefghijklmnopqrstuvwxyz"
    shifts = (str.maketrans(letters, letters[i:] + letters[:i]) for i in range(10))
    many = [text.translate(shift) for shift in shifts for text in texts]
    few, ours = (measure(partial(gr.near_duplicates, x), repeats=1) for x in (texts, many))
    assert (ours.answer.match[: len(texts)] == few.answer.match).all()
    yield Row(
        "a million at 0.8", ours, "gramian on 100,000", few, ours.seconds / few.seconds, 13, True
    )


def repeats(data: Path) -> Iterator[Row]:
    texts = corpora.documents(data)
    inputs = {
        "copies of one text": lambda count: [texts[0]] * count,
        "with one header": lambda count: [texts[0] + text[:200] for text in texts[: count // 2]],
        "one repeated word": lambda count: ["word " * (10 * count)] * 2,
    }
    for name, make in inputs.items():
        for search in gr.near_duplicates, gr.shared_passages:
            few, many = (
                measure(partial(search, make(n)), id, repeats=1) for n in (20_000, 200_000)
            )
            title = f"`{search.__name__}`, {name}"
            yield Row(title, many, "a tenth as much", few, many.seconds / few.seconds, 13, True)


def planted_passages(data: Path) -> Iterator[Row]:
    rng, texts = random.Random(0), corpora.documents(data)
    large, small, planted = texts[:50_000], texts[-1000:], {}
    for row in range(0, 1000, 5):
        words = large[column := rng.randrange(len(large))].split()[20:]
        passage = " ".join(words[: rng.randrange(20, 60)])
        small[row], planted[row, column] = f"{small[row]} | {passage} |", passage

    def by_dict() -> set[tuple[int, int]]:
        def grams(text: str) -> Iterator[tuple[str, ...]]:
            words = re.findall(r"\w+", text.lower())
            return zip(*(words[at:] for at in range(13)), strict=False)

        index = {gram: row for row, text in enumerate(small) for gram in grams(text)}
        return {(index[g], j) for j, text in enumerate(large) for g in grams(text) if g in index}

    ours, peer = (
        measure(partial(gr.shared_passages, small, large), repeats=3),
        measure(by_dict, repeats=1),
    )
    found = ours.answer
    spans = zip(found.row, found.column, found.start, found.stop, strict=True)
    # A passage runs from letter to letter.
    whole = {
        (i, j)
        for i, j, a, b in spans
        if re.sub(r"^[\W_]+|[\W_]+$", "", planted.get((i, j), "\0x")) in small[i][a:b]
    }
    note = f"{len(whole & planted.keys())} of {len(planted)} planted passages whole"
    yield Row(
        "passages of 1,000 texts in 50,000",
        ours,
        "a dict",
        peer,
        peer.seconds / ours.seconds,
        4,
        note=note,
    )


def novels(data: Path) -> Iterator[Row]:
    from pydivsufsort import divsufsort, kasai

    texts = corpora.books(data, "english-novels")[0]
    joined = "\0".join(texts).encode()
    ours = measure(partial(gr.shared_passages, texts), len, repeats=3)
    peer = measure(lambda: kasai(joined, divsufsort(joined)), len, repeats=1)
    name, note = "all passages among 90 novels", f"{ours.answer:,} passages"
    yield Row(name, ours, "pydivsufsort with LCP", peer, peer.seconds / ours.seconds, 1, note=note)


BENCHMARKS = [near_duplicates, datasketch, a_million, repeats, planted_passages, novels]
