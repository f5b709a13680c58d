"""Linking half a million generated people with half a million, and tables full of one name."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import peers
from generated_records import Table, people
from harness import Row, Run, measure, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

import gramian as gr

ROWS, PEER_QUERIES = 500_000, 2_000
warnings.simplefilter("ignore", gr.Notice)


def tf_idf(left: Table, right: Table) -> Run:
    """The best right row for a slice of the left ones, and the time that all would take."""

    def run() -> tuple[float, np.ndarray]:
        queries, targets = (
            list(map(" ".join, zip(*t.values(), strict=True))) for t in (left, right)
        )
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
        fitting, index = timed(lambda: vectorizer.fit_transform(targets).T.tocsr())

        def search() -> np.ndarray:
            rows = vectorizer.transform(queries[:PEER_QUERIES])
            # One neighbour above a floor is the least that the peer can be asked for.
            found = sp_matmul_topn(rows, index, 1, threshold=0.5, n_threads=peers.CORES)
            best = np.full(PEER_QUERIES, -1)
            best[np.diff(found.indptr) > 0] = found.indices
            return best

        searching, best = timed(search)
        return fitting + searching * len(queries) / PEER_QUERIES, best

    measured = measure(run, repeats=1)
    return Run(measured.answer[0], measured.megabytes, measured.answer[1])


def half_a_million(_: Path) -> Iterator[Row]:
    left, who, right, whom = people(ROWS)
    ours = measure(lambda: gr.link(left, right), repeats=1)
    i, j, _scores = ours.answer
    f1 = 2 * (who[i] == whom[j]).sum() / (len(i) + np.isin(who, whom).sum())
    peer = tf_idf(left, right)
    agreement = (peer.answer[i[i < PEER_QUERIES]] == j[i < PEER_QUERIES]).mean()
    assert agreement > 0.95
    assert ours.megabytes < 4000
    note = f"F1 {f1:.4f}; peer on {PEER_QUERIES:,} queries, with {agreement:.1%} of our matches"
    name = "tf-idf with sparse_dot_topn"
    yield Row(
        "link 500,000 by 500,000", ours, name, peer, peer.seconds / ours.seconds, 10, note=note
    )


def equal_names(_: Path) -> Iterator[Row]:
    def table(rows: int) -> Table:
        return {"name": ["John Smith"] * rows, "street": people(rows)[2]["street"]}

    half, whole = (measure(partial(gr.dedupe, table(n)), repeats=1) for n in (25_000, 50_000))
    ratio = whole.megabytes / half.megabytes
    yield Row("dedupe 50,000 equal names: memory", whole, "25,000", half, ratio, 2.2, at_most=True)


BENCHMARKS = [half_a_million, equal_names]
