"""What every measure promises, held against the table of all of them."""

import copy
import inspect
import pickle
import random
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sklearn
from all_measures import COUNTS, FAMILIES, MEASURES, affordable, changed, has_own_training_matrix
from numpy.testing import assert_allclose, assert_array_equal
from samples import texts
from sklearn.base import clone
from sklearn.cluster import DBSCAN
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import NotFittedError
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

import gramian as gr
from gramian._base import formula

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(not normalised|no n-grams|blank between|short reference|no targets)"
)
# Without addresses, so that parallel test processes agree on the names.
NAMES = [re.sub(r" at 0x\w+", "", repr(measure)) for measure in MEASURES]
every_measure = pytest.mark.parametrize("measure", MEASURES, ids=NAMES)

# With a copy among the columns, a row that is also a column, and symbols that no column has.
Y = texts(24, 90, "acg té", seed=1, shortest=12)
Y.append(Y[2])
X = [*texts(7, 120, "gat cxy", seed=2, shortest=12), Y[5]]


def same(measure, actual, expected):
    if any(measure is counts for counts in COUNTS):
        assert_array_equal(actual, expected)
    else:
        assert_allclose(actual, expected, rtol=1e-9, atol=1e-11, equal_nan=False)


@cache
def fitted(measure):
    return clone(measure).fit(Y)


def test_the_table_has_every_measure():
    public = {kind for _, kind in inspect.getmembers(gr) if isinstance(kind, type)}
    measures = {kind for kind in public if issubclass(kind, gr.Measure)} - {gr.Measure, gr.Product}
    assert measures <= set(map(type, MEASURES))


@every_measure
def test_a_call_is_a_fit_and_a_transform(measure):
    rows = measure(X, Y)
    assert (rows.shape, rows.dtype, np.isfinite(rows).all()) == ((8, 25), np.float64, True)
    same(measure, fitted(measure).transform(X), rows)
    square = measure(Y)
    same(measure, clone(measure).fit_transform(Y), square)
    as_new_rows = measure(list(Y), Y)
    same(measure, fitted(measure).transform(Y), as_new_rows)
    # Only the very same object stands for the training strings.
    assert np.allclose(as_new_rows, square) != has_own_training_matrix(measure)
    same(measure, measure(Y, Y) if has_own_training_matrix(measure) else as_new_rows, square)


@every_measure
def test_a_call_neither_uses_nor_changes_the_fit(measure):
    other = clone(measure).fit(X)
    before = other.transform(Y)
    same(measure, other(X, Y), measure(X, Y))
    assert_array_equal(other.transform(Y), before)
    same(measure, other.fit(Y).transform(X), measure(X, Y))
    with pytest.raises(NotFittedError):
        measure.transform(X)


@every_measure
def test_a_row_does_not_depend_on_the_other_rows(measure):
    rows = fitted(measure).transform(X)
    same(measure, np.vstack([fitted(measure).transform([s]) for s in X]), rows)
    same(measure, fitted(measure).transform(Y + X[::-1])[: len(Y) - 1 : -1], rows)


@every_measure
def test_the_order_of_the_columns_does_not_matter(measure):
    same(measure, measure(X, Y[::-1])[:, ::-1], measure(X, Y))


@every_measure
def test_pair_and_diag_are_cells_of_the_matrix(measure):
    model = fitted(measure)
    same(measure, model.diag(Y), np.diag(model.transform(Y)))
    same(measure, model.diag(X), [model.pair(s, s) for s in X])
    same(measure, [[model.pair(s, t) for t in Y[:6]] for s in X], model.transform(X)[:, :6])
    if measure._needs_fit:
        for call in lambda: measure.pair(X[0], Y[0]), lambda: measure.diag(X):
            with pytest.raises(NotFittedError):
                call()
    else:
        same(measure, measure.pair(X[0], Y[0]), model.pair(X[0], Y[0]))
        same(measure, measure.diag(X), model.diag(X))


@every_measure
def test_it_is_what_it_says(measure):
    matrix = measure(X + Y)
    assert measure.is_symmetric == np.allclose(matrix, matrix.T, rtol=1e-12, atol=1e-12)
    if measure.is_psd:
        assert measure.is_kernel
        assert np.linalg.eigvalsh(matrix).min() > -1e-10 * np.abs(matrix).max()
    # Two strings from one source are more alike than two with no symbol in common.
    ours, theirs = texts(4, 400, "ac t", shortest=400), texts(4, 400, "gxyz", shortest=400)
    matrix = measure(ours + theirs)
    assert (matrix[0, 1] > matrix[0, 4]) == measure.is_kernel


@every_measure
def test_the_thread_count_changes_no_bit(measure):
    strings = affordable(measure, texts(150, 150, "acg té", seed=3, shortest=12))
    one, three = (changed(measure, n_jobs=n) for n in (1, 3))
    assert_array_equal(one.fit_transform(strings), three.fit_transform(strings))
    assert_array_equal(one.transform(Y), three.transform(Y))


@pytest.mark.parametrize("measure", FAMILIES.values(), ids=FAMILIES)
def test_nor_does_it_where_every_phase_is_shared_out(measure):
    strings = affordable(measure, texts(300, 1500, "etaoin shrdlu", seed=4, shortest=12))
    one, three = (changed(measure, n_jobs=n) for n in (1, 3))
    assert_array_equal(one.fit_transform(strings), three.fit_transform(strings))
    assert_array_equal(one.nearest(strings[:70]), three.nearest(strings[:70]))


@every_measure
def test_the_working_memory_changes_nothing(measure, monkeypatch):
    strings = affordable(measure, texts(70, 60, "acg té", seed=5, shortest=12))
    calls = [lambda: measure(strings), lambda: measure(strings[::-1], strings)]
    expected = [call() for call in calls]
    monkeypatch.setattr(formula, "_LEAST_CELLS", 500)
    tiles, tile = [], formula.Tile
    monkeypatch.setattr(formula, "Tile", lambda *given: tiles.append(given) or tile(*given))
    with sklearn.config_context(working_memory=0):
        for call, matrix in zip(calls, expected, strict=True):
            same(measure, call(), matrix)
    # These hold a second matrix unless they work in tiles.
    assert len(tiles) > 2 or not isinstance(measure, gr.Sum | gr.Definite)


@every_measure
def test_a_frame_has_a_named_column_for_each_fitted_string(measure):
    model = clone(measure).set_output(transform="pandas")
    assert model.fit_transform(Y).columns.tolist() == model.get_feature_names_out().tolist()
    frame = model.transform(pd.Series(X, index=list("abcdefgh")))
    # scikit-learn 1.6 keeps the index of a frame only, and not that of a series.
    assert frame.index[2] == (2 if sklearn.__version__.startswith("1.6.") else "c")
    assert frame.columns[-1] == f"{type(measure).__name__.lower()}{len(Y) - 1}"
    assert_array_equal(frame, fitted(measure).transform(X))


@pytest.mark.parametrize("model", [gr.Spectrum(), gr.Exp(gr.Heat()), gr.Nystroem(gr.Spectrum())])
def test_out_is_not_metadata_to_route(model):
    assert model.get_metadata_routing().transform.requests == {}
    assert not hasattr(model, "set_transform_request")


@pytest.mark.parametrize("wrap", [lambda k: k, lambda k: 2 * k, gr.Distance])
def test_a_list_changed_in_place_is_noticed(wrap):
    orders = [1, 2]
    model = wrap(gr.Spectrum(n=orders)).fit(Y)
    for _ in range(2):
        model.pair("cat", "tact"), model.transform(X)
    orders[1] = 3
    expected = wrap(gr.Spectrum(n=(1, 3)))
    assert model.pair("cat", "cats") == expected.pair("cat", "cats")
    assert_array_equal(model.transform(X), expected(X, Y))
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(X), expected(X, Y))


def test_only_a_parameter_that_decides_values_drops_the_index(monkeypatch):
    model = gr.Spectrum(n=2).fit(Y)
    expected = model.transform(X).astype(np.float32)
    monkeypatch.setattr(gr.Spectrum, "_index", None)
    model.set_params(n_jobs=1, dtype=np.float32, progress=False)
    assert_array_equal(model.transform(X), expected, strict=True)


@every_measure
def test_pickles_copies_and_clones(measure):
    model = fitted(measure)
    for twin in pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        check_is_fitted(twin)
        assert_array_equal(twin.transform(X), model.transform(X))
        assert twin.pair(X[0], X[1]) == model.pair(X[0], X[1])
    for twin in pickle.loads(pickle.dumps(measure)), clone(model):
        assert repr(twin) == repr(measure)
        assert_array_equal(twin(X, Y), measure(X, Y))
        with pytest.raises(NotFittedError):
            check_is_fitted(twin)


@every_measure
def test_float32_is_float64_rounded_once(measure):
    single, double = changed(measure, dtype=np.float32).fit(Y), fitted(measure)
    for call in (lambda m: m(Y), lambda m: m.transform(X), lambda m: m.diag(X)):
        assert_array_equal(call(single), call(double).astype(np.float32), strict=True)
    assert single.pair(X[0], Y[0]) == float(np.float32(double.pair(X[0], Y[0])))


@every_measure
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_out_is_filled_and_returned(measure, dtype, tmp_path):
    calls = [
        lambda **out: measure(Y, **out),
        lambda **out: measure(X, Y, **out),
        lambda **out: clone(measure).fit_transform(Y, **out),
        lambda **out: fitted(measure).transform(X, **out),
    ]
    for number, call in enumerate(calls):
        expected = call()
        on_disk = np.memmap(tmp_path / str(number), dtype, "w+", shape=expected.shape)
        # A file larger than the working memory is written in whole rows.
        for out, budget in (np.empty(expected.shape, dtype), 1024), (on_disk, 0):
            out[:] = np.nan
            with sklearn.config_context(working_memory=budget):
                assert call(out=out) is out
            assert_allclose(out, expected, rtol=np.finfo(dtype).eps + 1e-9, atol=1e-11)


@every_measure
@pytest.mark.parametrize("rows", [None, X], ids=["the fitted strings", "new rows"])
def test_nearest_and_within_select_from_the_matrix(measure, rows):
    matrix = measure(Y) if rows is None else measure(rows, Y)
    sign = -1 if measure.is_kernel else 1
    costs = sign * matrix
    if rows is None:
        np.fill_diagonal(costs, np.inf)
    for k in (1, 5, len(Y) - 1):
        values, indices = fitted(measure).nearest(rows, k=k)
        same(measure, sign * values, np.sort(costs)[:, :k])
        same(measure, sign * values, np.take_along_axis(costs, indices, axis=1))
        assert np.all((sign * np.diff(values) > 0) | (np.diff(indices) > 0))
    # Halfway across a gap, where rounding cannot decide.
    levels = np.unique(costs[np.isfinite(costs)].round(6))
    limit = levels[(len(levels) - 1) // 4 :][:2].mean()
    found = fitted(measure).within(rows, sign * limit)
    assert found.shape == matrix.shape
    assert_array_equal(found.tocoo().coords, np.nonzero(costs <= limit))
    same(measure, found.data, matrix[costs <= limit])


@every_measure
def test_no_rows(measure):
    model = fitted(measure)
    assert model.transform([]).shape == model.within([], 1).shape == (0, len(Y))
    assert model.nearest([], k=2)[0].shape == (0, 2)
    assert model.diag([]).shape == (0,)


@every_measure
def test_bytes_give_what_ascii_text_does(measure):
    rows, columns = ([s.replace("é", "e") for s in strings] for strings in (X, Y))
    same(measure, measure(map(str.encode, rows), map(str.encode, columns)), measure(rows, columns))


@every_measure
def test_a_missing_value_is_named_and_the_fit_survives(measure):
    model = clone(measure).fit(Y)
    for call in model, model.fit, model.fit_transform, model.transform, model.diag, model.nearest:
        with pytest.raises(TypeError, match=r"X\[2\] is None"):
            call([*X[:2], None])
    assert_array_equal(model.transform(X), fitted(measure).transform(X))


def two_sources(count, seed):
    """Sentences from two small vocabularies."""
    draw = random.Random(seed)
    vocabularies = [texts(6, 12, letters, shortest=8) for letters in ("atcg", "gcat")]
    strings = [" ".join(draw.choices(words, k=25)) for words in vocabularies for _ in range(count)]
    return strings, [-1] * count + [1] * count


TRAIN, TEST = two_sources(10, seed=5), two_sources(3, seed=7)


@every_measure
def test_scikit_learn_learns_with_it(measure):
    kernel = measure if measure.is_kernel else gr.Definite(measure)
    # SVC shows its kernel no targets, so one that learns from them has to be fitted first.
    direct = SVC(kernel=clone(kernel).fit(*TRAIN), C=100).fit(*TRAIN)
    staged = make_pipeline(clone(kernel), SVC(kernel="precomputed", C=100)).fit(*TRAIN)
    restored = pickle.loads(pickle.dumps(staged))
    assert restored.score(*TEST) > 0.8
    assert_allclose(direct.decision_function(TEST[0]), restored.decision_function(TEST[0]), 1e-6)
    ridge = make_pipeline(clone(kernel), KernelRidge(kernel="precomputed", alpha=0.1)).fit(*TRAIN)
    assert np.mean(np.sign(ridge.predict(TEST[0])) == TEST[1]) > 0.8
    pca = make_pipeline(clone(kernel), KernelPCA(2, kernel="precomputed"))
    coordinates = pca.fit_transform(TRAIN[0])
    if not has_own_training_matrix(kernel):
        assert_allclose(pca.transform(TRAIN[0]), coordinates, atol=1e-6 * np.ptp(coordinates))


def test_distances_suit_the_estimators_that_want_them():
    distance = gr.Distance(gr.Spectrum(n=1, normalize=True))
    assert make_pipeline(distance, KNeighborsClassifier(3, metric="precomputed")).fit(*TRAIN).score(
        *TEST
    ) == pytest.approx(1)
    close_pairs = distance.within(TRAIN[0], 0.3)
    clusters = DBSCAN(eps=0.3, min_samples=3, metric="precomputed").fit_predict(close_pairs)
    assert clusters.tolist() == [0] * 10 + [1] * 10


def test_a_grid_search_over_all_families_in_processes():
    kernels = [m if m.is_kernel else gr.Definite(m) for m in FAMILIES.values()]
    model = Pipeline([("kernel", None), ("svm", SVC(kernel="precomputed"))])
    serial, parallel = (
        GridSearchCV(model, {"kernel": kernels}, cv=2, scoring="neg_mean_squared_error", n_jobs=n)
        for n in (1, 2)
    )
    for search in serial, parallel:
        search.set_params(error_score="raise").fit(*TRAIN)
    assert_array_equal(*(s.cv_results_["mean_test_score"] for s in (serial, parallel)))
    assert_array_equal(*(s.decision_function(TEST[0]) for s in (serial, parallel)))
