"""`evaluate`, abstention, and what fitting must leave alone."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from languages import sentences
from numpy.testing import assert_array_equal
from sklearn import metrics
from threadpoolctl import threadpool_info

import gramian as gr
from gramian._learn.readable import telling
from gramian._runtime import job

TRAIN, TEST = sentences(60, overlap=0.8), sentences(60, seed=1, overlap=0.8)


def test_a_test_set():
    model = gr.Classifier()
    result = gr.evaluate(model, *TRAIN, test=TEST)
    assert not hasattr(model, "measure_")
    predicted = model.fit(*TRAIN).predict(TEST[0])
    assert result.accuracy == result.correct / result.total == np.mean(predicted == TEST[1]) < 1
    assert result.macro_f1 == pytest.approx(metrics.f1_score(TEST[1], predicted, average="macro"))
    assert (result.method, result.r2, result.test_near_training) == ("test set", None, 0)
    assert all(getattr(result, key) == value for key, value in result.to_dict().items())


def test_repeats_of_training_texts_are_counted():
    new = [TRAIN[0][0].upper(), TRAIN[0][1] + " too", *TEST[0][2:6]]
    result = gr.evaluate(gr.Vote(), *TRAIN, test=(new, TEST[1][:6]))
    assert (result.test_in_training, result.test_near_training) == (1, 2)


def test_the_folds():
    model = gr.Classifier(alpha=1, idf=False)
    result = gr.evaluate(model, *TRAIN)
    assert_array_equal(result.assessment.scores, model.held_out(*TRAIN, folds=None).scores)
    assert result.method == "leave-one-out"
    assert gr.evaluate(model, *sentences(201)).method == "5-fold cross-validation"
    assert gr.evaluate(model, *sentences(201), groups=np.arange(201) // 9).method == "leave-one-out"


def test_numbers_and_matrices():
    y = np.array([[text.count("k"), len(text)] for text in TRAIN[0]])
    result = gr.evaluate(gr.Regressor(gr.Spectrum(n=1)), TRAIN[0], y, folds=3)
    assert result.r2 == pytest.approx(metrics.r2_score(y, result.assessment.predicted))
    bits = (y > np.median(y, axis=0)).astype(int)
    result = gr.evaluate(gr.Classifier(gr.Spectrum(n=1)), TRAIN[0], bits, folds=3)
    assert result.micro_f1 == metrics.f1_score(bits, result.assessment.predicted, average="micro")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": TEST, "folds": 3}, "folds=3 splits X"),
        ({"test": TEST[0]}, "must be a pair"),
        ({"test": (["a", 1], ["L00"] * 2)}, r"test\[1\] is 1"),
        ({"test": (["a"], [1])}, "one type"),
        ({"groups": [0] * 60}, "all in one group"),
        ({"folds": "many"}, "folds='many'"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(gr.InputError, match=message):
        gr.evaluate(gr.Classifier(alpha=1), *TRAIN, **options)


@pytest.mark.parametrize("words", [6, 12, 60])
def test_a_language_that_it_never_saw_is_unfamiliar_at_any_length(words):
    texts, y = sentences(400, 8, overlap=0.2)
    model = gr.Classifier().fit(
        [t for t, x in zip(texts, y, strict=True) if x < "L04"], y[y < "L04"]
    )
    new, truth = sentences(320, 8, words=words, seed=1, overlap=0.2)
    found, is_known = model.assess(new), truth < "L04"
    assert metrics.roc_auc_score(is_known, found.familiarity) > 0.95
    assert found.familiarity[is_known].mean() > 0.95 > 0.6 > found.familiarity[~is_known].mean()
    assert np.mean(found.probabilities[~is_known].max(axis=1) > 0.9) < 0.1
    assert_array_equal(model.predict(new, unknown="?") == "?", found.familiarity < 0.1)
    assert model.assess(new[5:6]).familiarity == found.familiarity[5]


def test_a_hard_text_is_not_an_unfamiliar_one():
    model = gr.Classifier().fit(*sentences(300, 2, overlap=0.95))
    assert model.assess(sentences(300, 2, seed=1, overlap=0.95)[0]).familiarity.min() > 0.3


def test_many_labels_are_calibrated_on_a_sample_of_them():
    model = gr.Classifier().fit(*sentences(800, 100, words=6))
    new, truth = sentences(1000, 100, words=6, seed=1)
    found = model.assess(new)
    assert abs(found.probabilities.max(axis=1).mean() - np.mean(found.predicted == truth)) < 0.08


def test_readable_explanations_do_not_repeat_the_parts_of_an_ngram():
    shares = [("e", 6), ("he", 5), (" the", 4), ("the", 3), ("on", 2), ("by", 1), ("xx", -1)]
    assert telling(shares, "by the", 2, False) == [(" the", 4, None), ("on", 2, None)]
    assert telling(shares, "by the", None, False)[-1] == ("by", 1, None)


def test_words_divide_the_shares_of_the_ngrams_that_they_have():
    shares = [("he", 6.0), (" th", 1.0), ("n ", -2.0), (";", 0.5), (" ", 9.0)]
    found = telling(shares, "the hen; the end", None, True)
    assert found == [("the", 5.0, 2), (";", 0.5, 1), ("hen", 0.0, 1)]


def test_fits_in_threads_leave_the_process_as_it_was():
    def fit(measure):
        gr.Classifier(measure).fit(*TRAIN)

    fit(gr.JensenShannon())
    before = list(warnings.filters), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fit, [None, gr.JensenShannon()] * 6))
    assert (warnings.filters, threadpool_info()) == before


def test_a_failed_vote_keeps_the_earlier_fit():
    vote = gr.Vote(gr.ZivMerhav()).fit(["aaaa", "bbbb"], ["a", "b"])
    with pytest.raises(ValueError, match=r"\[1\]"):
        vote.fit(["xxxx", ""], ["x", "y"])
    assert vote.predict(["bbb"]).tolist() == ["b"]


def test_progress_leaves_the_measures_threads(monkeypatch):
    asked, count = set(), job.thread_count
    monkeypatch.setattr(job, "thread_count", lambda n: asked.add(n) or count(n))
    model = gr.Classifier(gr.Spectrum(n_jobs=3), progress=False).fit(*TRAIN)
    assert (model.measure_.n_jobs, asked) == (3, {3})
