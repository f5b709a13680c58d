"""Long n-grams, on inputs so large that the engine does without a dictionary by itself."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.base import clone

import gramian as gr
from gramian import _core

JOB = _core.Job


def families(count, length, alphabet, size, separator=""):
    """Groups of `size` strings, each a step further from the first. All repeat their opening."""
    rng, strings = random.Random(0), []
    for number in range(count):
        if number % size == 0:
            symbols = rng.choices(alphabet, k=length - 40)
            symbols += symbols[:40]
        for _ in range(length // 100):
            symbols[rng.randrange(length)] = rng.choice(alphabet)
        strings.append(separator.join(symbols))
    return strings


GENOMES = families(8, 70_000, "ACGT" * 500 + "N", 4)
DOCUMENTS = families(2800, 200, [f"w{number}" for number in range(999)], 4, " ")
READS = families(2800, 200, "ACGT", 4)


class Jobs:
    """Sees the phases of the calls that follow, and can force their routes."""

    def __init__(self, monkeypatch):
        self.jobs, self.forced = [], ("", "")
        monkeypatch.setattr(_core, "Job", self._job)

    def _job(self, threads, budget, _):
        self.jobs.append(JOB.forcing(threads, budget, *self.forced))
        return self.jobs[-1]

    def phases(self):
        jobs, self.jobs = self.jobs, []
        return Counter(phase for job in jobs for phase, *_ in job.timings())

    def with_dictionary(self, call):
        self.forced = ("tables", "")
        result, self.forced = call(), ("", "")
        assert "partitioning" not in self.phases()
        return result


@pytest.fixture
def jobs(monkeypatch):
    return Jobs(monkeypatch)


def test_canonical_kmers_are_those_of_sets(jobs):
    def kmers(genome):
        other = genome[::-1].translate(str.maketrans("ACGT", "TGCA"))
        windows = [[s[at : at + 21] for at in range(len(s) - 20)] for s in (genome, other)]
        return {
            min(a, b) for a, b in zip(windows[0], windows[1][::-1], strict=True) if "N" not in a
        }

    sets = list(map(kmers, GENOMES))
    found = gr.Presence(n=21, unit="dna-canonical")(GENOMES)
    assert_array_equal(found, [[len(a & b) for b in sets] for a in sets])
    assert set(jobs.phases()) == {"symbols", "partitioning"}


@pytest.mark.parametrize(
    ("measure", "strings"),
    [
        (gr.Intersection(n=21, unit="dna-canonical", normalize="containment"), GENOMES),
        (gr.Spectrum(n=31, unit="dna", normalize=True), GENOMES),
        (gr.Presence(n=(40, 41), unit="dna-canonical", normalize="jaccard"), GENOMES),
        (gr.Spectrum(n=17, unit="dna-canonical"), READS),
        (gr.Intersection(n=7, unit="word", normalize="jaccard"), DOCUMENTS),
    ],
    ids=lambda value: repr(value) if isinstance(value, gr.Measure) else "",
)
def test_the_bits_are_the_dictionarys_at_any_budget_and_thread_count(measure, strings, jobs):
    expected = jobs.with_dictionary(lambda: measure(strings))
    for budget, n_jobs in [(1024, 1), (1, 3)]:
        with sklearn.config_context(working_memory=budget):
            kernel = clone(measure).set_params(n_jobs=n_jobs)
            assert_array_equal(kernel(strings), expected)
            assert_array_equal(kernel(strings[:1], strings), expected[:1])
            assert_array_equal(kernel(strings, strings[:1]), expected[:, :1])
            assert_array_equal(kernel(strings[::2], strings), expected[::2])
            assert_array_equal(kernel.diag(strings), expected.diagonal())
    assert jobs.phases()["collecting counts"] <= 2, "only the one short column got a dictionary"


@pytest.mark.parametrize("kind", [gr.Presence, gr.Intersection, gr.Spectrum])
@pytest.mark.parametrize("normalize", [True, "jaccard"])
def test_a_join_finds_the_cells_of_the_matrix(kind, normalize, jobs):
    measure = kind(n=5, unit="word", normalize=normalize, dtype=np.float32)
    K, fitted = measure(DOCUMENTS), clone(measure).fit(DOCUMENTS)
    threshold = float(K[0, 2])
    K[threshold > K] = 0
    assert_array_equal(fitted.within(DOCUMENTS[::3], threshold).toarray(), K[::3])
    np.fill_diagonal(K, 0)
    assert_array_equal(fitted.within(threshold=threshold).toarray(), K)
    assert jobs.phases()["joining"] == 2


def test_a_join_gives_way_where_most_pairs_are_alike(jobs):
    strings = DOCUMENTS + [DOCUMENTS[0]] * 1200
    found = gr.Presence(n=5, unit="word", normalize="jaccard").fit(strings).within(threshold=1)
    assert found.nnz == 1201 * 1200
    assert "joining" not in jobs.phases()


def test_rows_that_keep_coming_one_by_one_get_a_dictionary(jobs):
    fitted = gr.Presence(n=5, unit="word", normalize="jaccard").fit(DOCUMENTS)
    rows = [f"unseen {text}" for text in DOCUMENTS[:12]]
    expected = pickle.loads(pickle.dumps(fitted)).transform(rows)
    for row, values in zip(rows, expected, strict=True):
        jobs.phases()
        assert_array_equal(fitted.transform([row])[0], values)
    assert "partitioning" not in jobs.phases()


def test_one_ngram_repeated_without_end_overfills_no_pass():
    strings = [*GENOMES * 2, "A" * 40_000, "T" * 30_000]
    with sklearn.config_context(working_memory=1):
        K = gr.Spectrum(n=21, unit="dna-canonical")(strings)
    assert K[-2:, -2:].tolist() == np.outer(*[[39_980, 29_980]] * 2).tolist()


def test_short_ngrams_are_joined_too_if_the_threshold_is_high(jobs):
    strings = families(9000, 100, "abcdefghijkl", 3)
    fitted = gr.Presence(n=3, normalize="jaccard").fit(strings)
    found = fitted.within(threshold=0.93)
    assert "joining" in jobs.phases()
    jobs.forced = ("", "cells")
    assert found.nnz > 1000
    assert (found != fitted.within(threshold=0.93)).nnz == 0
