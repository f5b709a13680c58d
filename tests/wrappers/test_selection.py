"""`nearest` and `within` of wrappers against the sorted matrix, ties included."""

import tracemalloc

import numpy as np
import pytest
import sklearn
from featureless import unmatched
from numpy.testing import assert_array_equal
from sklearn.base import clone
from wrapper_twins import best, words

import gramian as gr
from gramian._base.formula import Formula

pytestmark = pytest.mark.filterwarnings("ignore:.*not normalised", "ignore:.*no n-grams")

COSINE = gr.Spectrum(n=2, normalize=True)
MEASURES = [
    gr.Exp(COSINE),
    gr.Exp(COSINE, t=1e-7),  # most values tie in float32
    gr.Exp(COSINE, t=1e-16),  # and in float64
    gr.Exp(gr.Distance(COSINE), t=3000),  # most underflow
    0.1 * gr.Intersection(n=2),
    0 * COSINE,
    COSINE + 1e15,
    gr.Distance(COSINE),
    gr.Distance(gr.Presence(n=4, normalize=True)),
    gr.Distance(gr.Spectrum(n=2)),
    gr.Distance(gr.Exp(gr.Distance(COSINE))),
    3 * gr.Exp(gr.Distance(COSINE), t="median"),
    gr.Centered(gr.Distance(gr.Spectrum(n=1))),
    COSINE + gr.Presence(n=1),
]
CORPORA = {
    "dense": lambda count, seed: words(count, seed, "abc", 0, 9),
    "sparse": lambda count, seed: words(count, seed, "abcdefghijklmnopqrstuvwxyz", 0, 5),
    "duplicates": lambda count, seed: words(count, seed, "ab", 1, 3),
}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("measure", MEASURES, ids=repr)
def test_selection_is_that_of_the_matrix(measure, corpus, dtype):
    Y, X = CORPORA[corpus](260, 1), CORPORA[corpus](30, 2)
    measure = clone(measure).set_params(dtype=dtype)
    for query, matrix in (None, measure.fit_transform(Y)), (X, measure.transform(X)):
        rows, columns = unmatched(measure, query or Y), unmatched(measure, Y)
        for k in (1, 4, 259):
            values, indices = best(matrix, k, measure.is_kernel, query is None)
            values[rows], indices[rows] = np.nan, -1
            found = measure.nearest(query, k=k)
            assert_array_equal(found[1], indices)
            assert_array_equal(found[0], values, strict=True)
        for threshold in np.quantile(np.unique(matrix), [0, 0.2, 0.8, 1], method="lower"):
            kept = matrix >= threshold if measure.is_kernel else matrix <= threshold
            kept[rows] = kept[:, columns] = False
            if query is None:
                np.fill_diagonal(kept, False)
            cells = measure.within(query, threshold).tocoo()
            assert_array_equal(cells.coords, np.nonzero(kept))
            assert_array_equal(cells.data, matrix[kept], strict=True)


@pytest.mark.parametrize("measure", MEASURES[-2:], ids=repr)
def test_ties_across_tiles_go_to_the_lower_index(measure):
    Y = CORPORA["duplicates"](200, 3)
    with sklearn.config_context(working_memory=0):
        indices = clone(measure).fit(Y).nearest(k=20)[1]
    assert_array_equal(indices, best(measure(Y), 20, measure.is_kernel, True)[1])


@pytest.mark.parametrize("measure", [gr.Exp(COSINE), 2 * COSINE, gr.Distance(COSINE)], ids=repr)
def test_monotone_wrappers_compute_few_whole_rows(measure, monkeypatch):
    Y = [*words(3000, 4, "abcdefghijklmnopqrstuvwxyz", 3, 9), "", "a"]
    tiles, rows_computed = Formula.tiles, []

    def counted(self, rows, *arguments, **options):
        rows_computed.append(len(rows))
        return tiles(self, rows, *arguments, **options)

    monkeypatch.setattr(Formula, "tiles", counted)
    fitted = clone(measure).fit(Y)
    fitted.nearest(k=5)
    fitted.within(threshold=fitted.pair("abcd", "abce"))
    assert sum(rows_computed) < 30


@pytest.mark.parametrize(
    "measure", [gr.Centered(gr.JSDivergence(n=2)), gr.Exp(gr.KLDivergence(n=2)), COSINE * COSINE]
)
def test_blocks_keep_to_the_working_memory(measure):
    Y = words(2000, 5)
    with sklearn.config_context(working_memory=4):
        tracemalloc.start()
        clone(measure).fit(Y).nearest(k=2)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 4 << 20  # the matrix takes 32 MB


def test_the_warning_about_long_strings_reaches_through_wrappers():
    with pytest.warns(UserWarning, match="Spectrum is not normalised"):
        (COSINE + 2 * gr.Spectrum(n=1)).fit(["ab", "abc"]).nearest(k=1)
