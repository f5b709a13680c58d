"""What `Classifier` and `Regressor` tell their users."""

import numpy as np
import pandas as pd
import pytest
from languages import sentences
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gr

TRAIN, TEST = sentences(900, 4, overlap=0.75), sentences(1000, 4, seed=1, overlap=0.75)


@pytest.fixture(scope="module")
def model():
    return gr.Classifier().fit(*TRAIN)


@pytest.mark.parametrize("length", [None, 20, 6])
def test_probabilities_mean_what_they_say_at_any_length(model, length):
    texts = [text[:length] for text in TEST[0]]
    probabilities, predicted = model.predict_proba(texts), model.predict(texts)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], predicted)
    assert_array_equal(model.classes_[model.decision_function(texts).argmax(axis=1)], predicted)
    assert abs(probabilities.max(axis=1).mean() - np.mean(predicted == TEST[1])) < 0.06


@pytest.mark.parametrize("measure", [None, gr.JensenShannon(), gr.ZivMerhav()], ids=repr)
@pytest.mark.filterwarnings("ignore:.*(short reference|no n-grams)")
def test_no_evidence_gives_the_prior(measure):
    texts, y = sentences(40, 4)
    model = gr.Classifier(measure).fit(texts, np.where(y == "L00", "rare", "usual"))
    assert_allclose(model.predict_proba(["", "漢字"]), [[0.25, 0.75]] * 2)
    assert model.predict([""], min_probability=0.8).tolist() == [None]
    found = model.assess(["漢字", "漢字" * 99 + " ", texts[0]])
    assert found.familiarity.round(1).tolist() == [0, 0, 1]
    assert found.probabilities[1].max() <= 0.75
    assert gr.Regressor(measure).fit(texts, np.arange(40)).predict([""]) == pytest.approx(19.5)


def test_only_unusually_short_strings_get_other_intercepts(model):
    plain = gr.Classifier(loss=model.loss_, alpha=model.alpha_, idf=model.idf_, class_weight=None)
    texts = [max(TEST[0], key=len), "tora"]
    usual, short = model.decision_function(texts) - plain.fit(*TRAIN).decision_function(texts)
    assert not usual.any()
    assert short.all()


def test_the_intercepts_do_not_overrule_the_first_words_of_an_article(data):
    train, test = (gr.read(data / "reuters-r8" / f"{part}.tsv.xz") for part in ("train", "test"))
    plain, auto = (
        gr.Classifier(alpha=0.3, idf=False, loss="squared", class_weight=weight)
        .fit(train.texts[::3], train.labels[::3])
        .score([text[:20] for text in test.texts], test.labels)
        for weight in (None, "auto")
    )
    assert auto > plain + 0.03


def test_abstaining(model):
    texts = [text[:15] for text in TEST[0]]
    answers = model.predict(texts, min_probability=0.7, unknown="no answer")
    assert_array_equal(answers == "no answer", model.predict_proba(texts).max(axis=1) < 0.7)
    numbered = gr.Classifier().fit(["aa", "aab", "xy", "xyy"], [1, 1, 2, 2])
    assert numbered.predict(["aa", ""], min_probability=0.55, unknown="?").tolist() == [1, "?"]


def test_a_handful_of_strings_never_makes_it_certain():
    model = gr.Classifier().fit(["aaa", "aab", "aba", "xyz", "xyy", "xzz"], list("aaaxxx"))
    assert 0.6 < model.predict_proba(["aaa"])[0, 0] < 0.99
    with pytest.warns(UserWarning, match="cautious guesses"):
        assert gr.Classifier().fit(["aaa", "xyz"], [0, 1]).predict(["ab"]) == [0]


def test_a_rare_label_gets_its_due():
    texts, y = sentences(1000, 2, overlap=0.7)
    kept = np.flatnonzero((y == "L00") | (np.arange(1000) < 40))
    train, test = ([texts[i] for i in kept], y[kept]), sentences(400, 2, seed=1, overlap=0.7)
    plain, auto, balanced, favoured = (
        np.mean(gr.Classifier(class_weight=weight).fit(*train).predict(test[0]) == "L01")
        for weight in (None, "auto", "balanced", {"L01": 1000})
    )
    assert plain + 0.05 < auto < balanced < favoured


def test_a_label_with_one_string_fewer_is_not_outvoted():
    texts, y = sentences(60, 20, words=60, overlap=0.85)
    plain, auto = (
        np.mean(
            gr.Classifier(class_weight=weight, private=False)
            .held_out(texts, y, folds=None)
            .predicted
            == y
        )
        for weight in (None, "auto")
    )
    assert auto > plain + 0.05
    # Favouring the label that lacks a string must not itself give the answer away.
    noise = sentences(60, 20, words=60, overlap=1)[0]
    assert np.mean(gr.Classifier().held_out(noise, y, folds=None).predicted == y) < 0.2


def test_a_weight_for_a_label_that_a_fold_lacks_is_pointed_out():
    with pytest.warns(gr.InputWarning, match="labels that y does not: 'rare'"):
        model = gr.Classifier(class_weight={"rare": 9}).fit(*sentences(30))
    assert_array_equal(
        *(
            m.predict_proba(TEST[0][:9])
            for m in (model, gr.Classifier(class_weight={}).fit(*sentences(30)))
        )
    )


def test_a_weight_counts_as_copies_and_zero_as_absence():
    texts, y = sentences(30)
    weights, model = np.arange(30) % 4, gr.Classifier(alpha=1, idf=False, class_weight=None)
    weighted = model.fit(texts, y, weights).decision_function(TEST[0][:5])
    model.fit(np.repeat(texts, weights), np.repeat(y, weights))
    assert_allclose(weighted, model.decision_function(TEST[0][:5]), atol=1e-5)


def test_several_labels_a_string():
    (texts, y), random = sentences(300, 4, overlap=0.2), np.random.default_rng(0)
    picks = [random.choice(300, random.integers(1, 3)) for _ in range(400)]
    mixed, sets = [" ".join(texts[i] for i in p) for p in picks], [set(y[p]) for p in picks]
    model = gr.Classifier().fit(mixed[:300], sets[:300])
    assert model.score(mixed[300:], sets[300:]) > 0.9
    matrix = [[int(label in own) for label in model.classes_] for own in sets]
    twin = gr.Classifier().fit(mixed[:300], matrix[:300])
    assert_array_equal(twin.predict(mixed), model.predict_proba(mixed) >= 0.5)
    assert model.predict(mixed[:1], min_probability=0) == [set(y)]


@pytest.mark.parametrize(
    "measure",
    [None, gr.Intersection(n=2) + gr.Presence(n=1, unit="word"), gr.JensenShannon()],
    ids=repr,
)
@pytest.mark.parametrize("languages", [2, 7])
def test_shares_add_up_to_the_score(measure, languages):
    model, new = (
        gr.Classifier(measure).fit(*sentences(70, languages)),
        [*TEST[0][:3], TEST[0][3][:9], ""],
    )
    scores = model.assess(new).scores

    def totals(**which):
        return [sum(share for _, share in shares) for shares in model.explain(new, None, **which)]

    assert_allclose(totals(), scores.max(axis=1), atol=1e-5)
    assert_allclose(totals(label="L00"), scores[:, 0], atol=1e-5)
    assert_allclose(totals(label="L01", against="L00"), scores[:, 1] - scores[:, 0], atol=1e-5)
    top = model.explain(new[0], top=3)
    assert top == [pair for pair in model.explain(new[0], None) if pair[0]][:3]
    assert all("".join(ngram) in new[0] for ngram, _ in top)


def test_regression_finds_what_counts():
    texts = sentences(300)[0]
    y = np.array([100 + 10 * text.count("k") for text in texts])
    model = gr.Regressor(gr.Spectrum(n=(1, 2))).fit(texts[:250], y[:250])
    assert model.score(texts[250:], y[250:]) > 0.95
    assert model.explain("tikkas", top=1)[0][0] == "k"
    total = sum(share for _, share in model.explain(texts[-1], None))
    assert total == pytest.approx(model.predict(texts[-1:])[0])


def test_the_model_evens_new_texts_as_it_did_its_own():
    model = gr.Classifier(lowercase=True, collapse_whitespace=True).fit(*sentences(30))
    assert_array_equal(*model.predict_proba(["tor  MÉ\n", "tor mé"]))


def test_held_out_answers_never_saw_their_labels():
    texts, y = sentences(120)
    copies, groups = np.repeat(texts[:40], 3), np.repeat(np.arange(40), 3)
    noise = np.repeat(np.random.default_rng(0).permutation(y[:40]), 3)
    for learner in gr.Classifier(), gr.Vote(gr.Hellinger()):
        assert np.mean(learner.held_out(texts, y).predicted == y) > 0.75
        assert np.mean(learner.held_out(copies, noise, groups=range(120)).predicted == noise) > 0.7
        assert np.mean(learner.held_out(copies, noise).predicted == noise) < 0.6
        assert np.mean(learner.held_out(copies, noise, groups=groups).predicted == noise) < 0.6


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["a", None, "b", "b"], {}, r"y\[1\] is None"),
        (pd.Series(["a", "a", None, "b"]), {}, r"y\[2\] is (nan|None)"),
        (["a", "a", 1, 1], {}, r"y\[2\] is 1"),
        ([0.5, 1, 2, 3], {}, "use Regressor"),
        (["a"] * 4, {}, "only the label 'a'"),
        (["a", "b"], {}, "4 strings and y has 2"),
        ([[0, 2]] * 4 * np.ones(2), {}, r"y\[0\] has .*2.* in column 1"),
        ([0, 0, 1, 1], {"alpha": 0}, "alpha=0 must be greater"),
        ([0, 0, 1, 1], {"loss": "log"}, "loss='log' must be one of"),
        ([0, 0, 1, 1], {"measure": gr.Heat(), "idf": True}, "idf=True needs"),
    ],
)
def test_bad_input_is_named_and_the_fit_survives(y, options, message):
    texts = ["aaa", "aab", "xyz", "xyy"]
    model = gr.Classifier().fit(texts, [0, 0, 1, 1])
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(texts, y)
    assert model.predict(["xy"]) == [1]


def test_doubtful_labels_are_pointed_out():
    with pytest.warns(UserWarning, match="'[Pp]os' and '[Pp]os'"):
        gr.Classifier().fit(list("aabbcc"), ["pos", "pos", "Pos", "Pos", "neg", "neg"])
    with pytest.warns(UserWarning, match="use Regressor"):
        gr.Classifier(alpha=1).fit(sentences(50)[0], np.arange(50) % 40)
