"""Where a Gram matrix is the wrong tool: a kernel machine beside a linear model on tf-idf."""

from collections.abc import Iterator
from pathlib import Path

import corpora
import numpy as np
from harness import Row, Run, measure
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC, LinearSVC

import gramian as gr


def linear_model(data: Path) -> Iterator[Row]:
    texts, labels = corpora.rows(data, "laroseda", "train")
    new, truth = corpora.rows(data, "laroseda", "test")

    def scored(model: Pipeline) -> Run:
        return measure(lambda: model.fit(texts, labels).score(new, truth))

    kernel = gr.Intersection(n=(1, 2), unit="word", normalize=True)
    ours = scored(make_pipeline(kernel, SVC(kernel="precomputed")))
    peer = scored(make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC()))
    np.testing.assert_allclose(ours.answer, peer.answer, atol=0.03)
    yield Row(
        "laroseda, learning and predicting from words and word pairs, with `SVC`",
        ours,
        "tf-idf, `LinearSVC`",
        peer,
        peer.seconds / ours.seconds,
        None,
        note=f"accuracy {ours.answer:.3f} against {peer.answer:.3f}",
    )


BENCHMARKS = [linear_model]
