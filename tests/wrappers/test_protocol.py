"""Wrappers as estimators: parameters, learned state, refusals and explanations."""

import _thread
import inspect
import pickle
import threading

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from wrapper_twins import words

import gramian as gr
from gramian import _core
from gramian._base import arithmetic
from gramian._base.core_measure import CoreMeasure
from gramian._wrappers import centered, definite, exp

K, D = gr.Spectrum(n=2), gr.JSDivergence(n=2)
Y = words(30, seed=1, shortest=3)


@pytest.mark.parametrize(
    ("make", "error", "reason"),
    [
        (lambda: K + D, ValueError, "is a kernel.*is a divergence"),
        (lambda: D * K, ValueError, "is a kernel.*is a divergence"),
        (lambda: D * D, ValueError, "are divergences"),
        (lambda: D + 1, ValueError, "adding a number"),
        (lambda: -1 * K, ValueError, "must not be negative"),
        (lambda: K + -0.5, ValueError, "must not be negative"),
        (lambda: K * np.nan, ValueError, "finite"),
        (lambda: K * True, TypeError, "must be a number"),
        (lambda: K + "a", TypeError, "unsupported operand"),
        (lambda: np.ones(2) * K, TypeError, "unsupported operand"),
        (lambda: (K + K).set_params(k2=D)(Y), ValueError, "is a divergence"),
        (lambda: (2 * K).set_params(k2=3)(Y), TypeError, "both numbers"),
        (lambda: gr.Centered(K)(Y), ValueError, "takes a divergence"),
        (lambda: gr.Centered(D)(Y, ["ab"]), ValueError, "at least two"),
        (lambda: gr.Definite(D)(["ab"]), ValueError, "at least two"),
        (lambda: gr.Distance(D)(Y), ValueError, "takes a kernel"),
        (lambda: gr.Definite(K, "flip")(Y), ValueError, "repair='flip'"),
        (lambda: gr.Exp(D, t=0)(Y), ValueError, "t=0"),
        (lambda: gr.Exp(D, t="mean")(Y), ValueError, "'median'"),
        (lambda: gr.Exp(K, t="median")(Y), ValueError, "is a kernel"),
        (lambda: gr.Exp(D, t="median")(["ab"]), ValueError, "at least two"),
        (lambda: gr.Exp(gr.Distance(K), t="median")(["ab"] * 3), ValueError, "duplicates"),
        (lambda: gr.Exp(gr.Spectrum)(Y), TypeError, r"as in Spectrum\(\)"),
        (lambda: gr.Exp(len)(Y), TypeError, "measure=.*must be one of"),
        (lambda: gr.Exp(gr.JensenTsallis(q=3))(Y), ValueError, "q=3"),
        (lambda: gr.Exp(gr.Spectrum(n_jobs=0))(Y), ValueError, "n_jobs=0"),
        (lambda: gr.Exp(K, dtype=int)(Y), ValueError, "dtype"),
        (lambda: gr.Distance(K)(Y, ["a", None]), TypeError, r"Y\[1\]"),
        (lambda: gr.Distance(K).pair("a", None), TypeError, "^t is None"),
    ],
)
def test_refusals_give_the_reason(make, error, reason):
    with pytest.raises(error, match=reason):
        make()


@pytest.mark.filterwarnings("ignore:.*not normalised")
@pytest.mark.parametrize(("dtype", "length"), [(np.float64, 30), (np.float32, 12)])
def test_overflow_is_refused_everywhere(dtype, length):
    strings = ["a" * length] * 20
    measure = gr.Exp(K, dtype=dtype).fit(strings)
    for call in (
        lambda: measure(strings),
        lambda: measure.pair(*strings[:2]),
        lambda: measure.diag(strings),
        lambda: measure.nearest(k=1),
        lambda: measure.nearest(k=19),
        lambda: measure.within(threshold=1),
    ):
        with pytest.raises(ValueError, match=r"overflows.*normalize=True"):
            call()


def test_definite_refuses_at_once_what_it_cannot_hold():
    with pytest.raises(MemoryError, match=r"whole training matrix.*Nystroem"):
        gr.Definite(K).fit(["ab"] * 10**6)


def test_definiteness_is_claimed_only_where_it_is_proved():
    sure = [gr.Exp(D), gr.Exp(gr.Distance(K) + 2 * gr.Hellinger()), gr.Exp(K) * K + 1]
    unsure = [gr.Exp(gr.KLDivergence()), gr.Exp(gr.Centered(D)), gr.Exp(gr.Distance(gr.Heat()))]
    assert all(measure.is_psd for measure in sure)
    assert not any(measure.is_psd for measure in [*unsure, K + gr.Heat(), gr.Distance(K), 2 * D])


def test_sum_and_numpy_scalars():
    total = sum([K, np.float32(2) * K, K * np.int64(3), np.float64(1) + K])
    assert_array_equal(total(Y), 7 * K(Y) + 1)
    assert_array_equal(clone(total)(Y), total(Y))


def test_repr_reads_as_the_formula():
    measure = 0.5 * (K + K) * K + (K + 1)
    assert repr(measure) == f"0.5 * ({K} + {K}) * {K} + ({K} + 1)"
    assert_array_equal(eval(repr(measure), dict(inspect.getmembers(gr)))(Y), measure(Y))


def test_the_inner_measure_is_left_alone_and_its_fit_ignored():
    unfitted, fitted = gr.KLDivergence(n=2), gr.KLDivergence(n=2).fit(["xyz"])
    before = dict(vars(unfitted))
    results = [gr.Exp(inner).fit(Y).pair("abc", "cab") for inner in (unfitted, fitted)]
    assert results[0] == results[1]
    assert vars(unfitted) == before
    assert fitted.strings_ == ("xyz",)


@pytest.mark.parametrize(
    "measure", [gr.Centered(D), gr.Exp(D, "median"), gr.Definite(K), K + gr.Fisher()], ids=repr
)
def test_learning_needs_a_fit_that_a_call_does_not_give(measure):
    measure(Y)
    for call in lambda: measure.pair("ab", "ba"), lambda: measure.diag(Y):
        with pytest.raises(NotFittedError):
            call()


def test_a_changed_part_is_noticed():
    measure = gr.Centered(gr.JSDivergence(n=1)).fit(Y)
    measure.set_params(measure__n=2)
    stale = pickle.dumps(measure)
    assert_array_equal(measure.transform(Y), gr.Centered(D)(Y, list(Y)))
    assert_array_equal(pickle.loads(stale).offsets_, measure.offsets_)
    product = 2 * gr.Spectrum(n=1)
    assert product.pair("abc", "abc") == 6
    product.k2.n = 3
    assert product.pair("abc", "abc") == 2


@pytest.mark.parametrize("measure", [2 * K, gr.Centered(D), gr.Nystroem(K + K, 5)], ids=repr)
def test_new_rows_do_not_read_the_fitted_strings_again(measure, monkeypatch):
    fitted = clone(measure).fit(Y)
    monkeypatch.setattr(CoreMeasure, "_index", None)
    assert_allclose(fitted.transform(Y[:2]), fitted.transform(Y)[:2], atol=1e-12)


def test_a_pickle_holds_what_was_learned(monkeypatch):
    measure = gr.Definite(gr.Exp(gr.Centered(D), t="median")).fit(Y)
    saved = pickle.dumps(measure)
    monkeypatch.delattr(exp, "_median")
    monkeypatch.delattr(centered, "column_sums")
    monkeypatch.delattr(definite, "positive_eigenpairs")
    assert_array_equal(
        pickle.loads(saved).transform(Y), pickle.loads(saved).transform(Y[::-1])[::-1]
    )
    assert b"Formula" not in saved


def test_job_parameters_follow_the_parts_unless_given(monkeypatch):
    threads, job = [], _core.Job
    monkeypatch.setattr(_core, "Job", lambda *given: threads.append(given[0]) or job(*given))
    single = gr.Spectrum(n=2, normalize=True, dtype=np.float32, n_jobs=5)
    double = clone(single).set_params(dtype=np.float64, n_jobs=7)
    expected = gr.Exp(2 * double)(Y)
    assert_array_equal(gr.Exp(2 * single)(Y), expected.astype(np.float32), strict=True)
    assert_array_equal(gr.Exp(single + double)(Y), expected, strict=True)
    assert_array_equal(gr.Exp(2 * single, dtype=np.float64, n_jobs=3)(Y), expected, strict=True)
    assert threads == [7, 5, 5, 3]


def test_the_bar_follows_the_parts_and_counts_blocks(capsys):
    measure = K + gr.Presence(progress=True)
    measure(Y)
    assert "%" in capsys.readouterr().err
    measure.set_params(progress=False)(Y)
    assert not capsys.readouterr().err
    with sklearn.config_context(working_memory=0):
        measure.set_params(progress=True)(words(3000, seed=2))
    assert "blocks" in capsys.readouterr().err


def test_grid_search_reaches_nested_parameters():
    texts, labels = ["abab" * i for i in range(1, 7)] + ["aabb" * i for i in range(1, 7)], [0] * 6
    labels += [1] * 6
    kernel = gr.Exp(gr.JSDivergence()) + 0.5 * gr.Spectrum(n=1, normalize=True)
    model = Pipeline([("k", kernel), ("svm", SVC(kernel="precomputed", C=100))])
    grid = {"k__k1__measure__n": [1, 2], "k__k1__t": [1, 3], "k__k2__k1": [0.1, 1]}
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(texts, labels)
    assert search.best_params_["k__k1__measure__n"] == 2
    assert search.predict(["ababab", "aabbaabbaa"]).tolist() == [0, 1]


def test_svc_calls_definite_for_the_training_matrix():
    measure, labels = gr.Definite(gr.KLDivergence(n=2), "shift"), [s.count("a") > 2 for s in Y]
    direct = SVC(kernel=measure).fit(Y, labels).decision_function(Y[:5])
    staged = SVC(kernel="precomputed").fit(measure(Y), labels).decision_function(measure(Y[:5], Y))
    assert_allclose(direct, staged)


def test_explain_sums_and_multiples():
    measure = 2 * gr.Intersection(n=(1, 2)) + gr.Presence(n=2) * 0.5 + 3
    shares = measure.explain("aab", iter(["aa", "ab"]), weights=[2, -1])
    assert shares == [("a", 6), ("aa", 5), ("", 3), ("b", -2), ("ab", -2.5)]


def test_explain_uses_what_was_learned():
    measure = (K + 2 * (gr.Fisher(n=2) + K)).fit(Y)
    total = sum(share for _, share in measure.explain("abcab", Y[:3]))
    assert total == pytest.approx(measure.transform(["abcab"])[0, :3].sum())


@pytest.mark.parametrize("measure", [K * K, K + gr.Exp(K), 2 * D], ids=repr)
def test_explain_refuses_what_is_no_sum_over_ngrams(measure):
    with pytest.raises(TypeError, match="not a sum over n-grams"):
        measure.explain("ab", Y)


def test_ctrl_c_leaves_linear_algebra_behind():
    release = threading.Event()

    def endless():
        _thread.interrupt_main()
        release.wait()

    with pytest.raises(KeyboardInterrupt):
        arithmetic.abandonable(endless, steps=10**12, size=0)
    release.set()
    with pytest.raises(ZeroDivisionError):
        arithmetic.abandonable(lambda: 1 / 0, steps=10**12, size=0)
