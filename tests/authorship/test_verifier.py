"""Verification, on invented authors and against regressions that are really fitted again."""

import pickle
import pickletools
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from writers import library, write

import gramian as gr
from gramian._authorship import ridge, verifier

TEXTS, AUTHORS = library()
PRESENT = [write(author, "new") for author in "ABCDEFGH"]
STRANGERS = [write(f"stranger {i}", 0) for i in range(40)]


@cache
def fitted():
    return gr.Verifier().fit(TEXTS, AUTHORS)


@pytest.mark.filterwarnings("error")
def test_it_names_candidates_and_seldom_strangers():
    model = gr.Verifier().fit(TEXTS, AUTHORS)
    assert model.predict(PRESENT).tolist() == model.classes_.tolist() == list("ABCDEFGH")
    assert sum(author is not None for author in model.predict(STRANGERS)) <= 6
    scores = model.decision_function(PRESENT + STRANGERS)
    assert scores.shape == (48, 8)
    assert scores.min() >= 0
    assert scores[8:].max() < scores.diagonal().min() < 1
    named = np.not_equal(model.predict(PRESENT + STRANGERS), None)
    assert_array_equal(named, scores.max(axis=1) >= model.threshold_)
    assert model.stranger_scores_.max() < model.own_scores_.min()


@pytest.mark.filterwarnings("ignore:.*too short")
@pytest.mark.parametrize("words", [120, 400, 6000])
def test_strangers_of_another_length_pass_no_more_often(words):
    strangers = [write(f"stranger {i}", 0, words) for i in range(40)]
    assert sum(author is not None for author in fitted().predict(strangers)) <= 6
    if words > 120:
        assert fitted().predict([write("C", "new", words)]) == ["C"]


@pytest.mark.parametrize(
    "measure",
    [
        gr.Delta(100),
        gr.Delta(100, "burrows"),
        gr.Delta(100) + 2 * gr.Delta(300, n=3, unit="char"),
        gr.Spectrum(n=4),
        gr.KLDivergence(n=1, unit="word"),
        gr.Centered(gr.ZivMerhav()),
    ],
    ids=repr,
)
def test_any_measure_serves(measure):
    model = gr.Verifier(measure).fit(TEXTS, AUTHORS)
    verdicts = model.verify(PRESENT[:3] + STRANGERS[:5])
    assert [verdict.author for verdict in verdicts[:3]] == list("ABC")
    assert min(v.score for v in verdicts[:3]) > max(v.score for v in verdicts[3:])
    assert not measure.__sklearn_is_fitted__()
    assert pickle.loads(pickle.dumps(model)).verify(PRESENT[:3] + STRANGERS[:5]) == verdicts


@pytest.mark.parametrize("groups", [np.arange(12), np.arange(12) // 3, np.arange(12) % 5])
def test_holding_out_is_fitting_again(groups):
    draw = np.random.default_rng(0)
    X, new, authors = draw.normal(2, size=(12, 20)), draw.normal(size=(30, 20)), np.arange(12) // 3
    sources = draw.integers(12, size=30)
    model = ridge.AuthorRidge(X @ X.T, authors, is_psd=True)
    twin = linear_model.Ridge(ridge._PENALTY * X.var(axis=0).sum())
    targets = np.eye(4)[authors]
    assert_allclose(new @ X.T @ model.duals + model.intercepts, twin.fit(X, targets).predict(new))
    for row, source, scores in zip(
        new, sources, model.held_out(new @ X.T, sources, groups), strict=True
    ):
        kept = groups != groups[source]
        assert_allclose(scores, twin.fit(X[kept], targets[kept]).predict([row])[0], atol=1e-9)


@pytest.mark.parametrize("candidates", [2, 3, 8])
def test_rounds_against_a_plain_loop(candidates):
    estimates = np.random.default_rng(1).integers(3, size=(5, 6, candidates)).astype(float)
    draw, wins = np.random.default_rng(7), np.zeros((5, candidates))
    for _ in range(20):
        totals = estimates[:, draw.permutation(6)[:3]].sum(axis=1)
        order = draw.permutation(candidates)
        for c in range(candidates):
            rivals = order[order != c][: candidates // 2]
            wins[:, c] += totals[:, c] > totals[:, rivals].max(axis=1)
    assert_array_equal(verifier._wins(estimates, 20, 7), wins / 20)


def test_a_verdict_depends_only_on_its_text_and_the_seed(monkeypatch):
    asked = [PRESENT[0] + " " + PRESENT[1] * 3, "", *STRANGERS[:4]]
    with warnings.catch_warnings(action="ignore"):
        scores = fitted().decision_function(asked)
        threaded = gr.Verifier(n_jobs=3).fit(pd.Series(TEXTS), pd.Series(AUTHORS))
        assert_array_equal(threaded.decision_function(iter(asked)), scores)
        assert not np.allclose(threaded.set_params(random_state=1).decision_function(asked), scores)
        monkeypatch.setattr(verifier, "_TEXTS_AT_ONCE", 2)
        assert_allclose(fitted().decision_function(asked[::-1])[::-1], scores)
    assert fitted().decision_function([]).shape == (0, 8)


def test_samples_of_one_work_leave_together():
    # Every work has its own habits, so the labels are meaningless.
    samples, works = gr.equal_samples([write(i, 0, 3000) for i in range(16)], 5000)
    leaky, grouped = (gr.Verifier().fit(samples, works // 2, g) for g in (None, works))
    assert np.median(grouped.own_scores_) < grouped.threshold_ < np.median(leaky.own_scores_)


def test_thin_evidence_is_said():
    with pytest.warns(UserWarning, match=r"too short.*X\[1\] has 300 characters"):
        assert fitted().predict([PRESENT[0], PRESENT[0][:300], " "])[2] is None
    assert "known works" in fitted().verify(TEXTS[:1])[0].warnings[0]
    assert fitted().verify(PRESENT[:1])[0].warnings == ()
    brief = gr.Verifier().fit([write("Z", 0, 500), *TEXTS], ["Z", *AUTHORS])
    assert "too little known text by 'Z'" in brief.verify([write("Z", 1)])[0].warnings[0]


@pytest.mark.parametrize(("authors", "works"), [("AB", 1), ("AB", 3), ("ABC", 1), ("ABCD", 2)])
def test_few_rivals_give_a_warning_and_still_a_verdict(authors, works):
    with pytest.warns(UserWarning, match="too few rivals"):
        model = gr.Verifier().fit(*library(authors, works))
    present, *strangers = model.verify([PRESENT[1], *STRANGERS[:20]])
    assert present.closest == "B"
    assert present.author == "B" or len(authors) * works == 2
    assert "too few rivals" in present.warnings[0]
    assert sum(verdict.author is not None for verdict in strangers) <= 4


@pytest.mark.parametrize("measure", [None, gr.Spectrum(n=3)], ids=repr)
def test_a_text_in_another_script_is_no_evidence(measure):
    model = gr.Verifier(measure).fit(TEXTS, AUTHORS)
    (alone,) = model.verify(["中文" * 4000])
    assert (alone.closest, alone.score) == (None, 0)
    assert "too little in common" in alone.warnings[0]
    assert model.predict(["中文" * 4000, PRESENT[2]]).tolist() == [None, "C"]


def test_the_explanation_accounts_for_the_standing():
    model, other = fitted(), write("A", "other")[: len(PRESENT[0]) - 100]
    asked = [PRESENT[0][: len(other)], other]
    first, second = (sum(share for _, share, _ in model.explain(s, 10**6)) for s in asked)
    assert first - second == pytest.approx(np.subtract(*(v.standing for v in model.verify(asked))))
    assert len(model.explain(other, 3, label="B")) == 3


def test_tokens_bytes_and_numbered_authors():
    numbers = [ord(author) - 65 for author in AUTHORS]
    for convert in str.split, str.encode:
        model = gr.Verifier().fit(map(convert, TEXTS), numbers)
        assert model.predict(map(convert, PRESENT[:2])).tolist() == [0, 1]
        assert "known works" in model.verify([convert(TEXTS[0])])[0].warnings[0]


def test_pickles_name_only_what_is_public():
    names = {str(value) for _, value, _ in pickletools.genops(pickle.dumps(fitted()))}
    assert not [name for name in names if name.startswith("gramian.")]
    with pytest.raises(NotFittedError):
        clone(fitted()).predict(PRESENT)


@pytest.mark.parametrize(
    ("texts", "authors", "message"),
    [
        (["a b", "c d"], ["A", "A"], "1 author"),
        (["a b", "c d"], ["A"], "y has 1 entries"),
        (["a b", "c d"], ["A", None], r"y\[1\] is None"),
        (["a b", "c d"], [1, float("nan")], r"y\[1\] is nan"),
        (["a b", "a b"], ["A", "B"], "all alike"),
        (["a", "b"], ["A", "B"], "all alike"),
        (["a"] * 5002, ["A", "B"] * 2501, "up to 5,000"),
    ],
)
def test_bad_input_is_named(texts, authors, message):
    with pytest.raises(ValueError, match=message):
        gr.Verifier().fit(texts, authors)


def test_blank_and_questioned_works_are_left_out():
    texts, authors = library(works=2)
    asked = write("C", "new")
    with pytest.warns(UserWarning, match="Left out 1 known text") as caught:
        model = gr.Verifier().fit([" ", *texts, asked], ["Y", *authors, "Z"], questioned=[asked])
    found = [(warning.category, warning.message.row) for warning in caught]
    assert found == [(gr.InputWarning, 0), (gr.Notice, 17)]
    assert model.verify([asked]) == gr.Verifier().fit(texts, authors).verify([asked])


@pytest.mark.parametrize("measure", [None, gr.JSDivergence(2), gr.ZivMerhav()], ids=repr)
def test_another_script_has_no_closest_candidate_under_any_measure(measure):
    (verdict,) = gr.Verifier(measure).fit(*library(works=2)).verify(["人人 生而 自由 " * 999])
    assert (verdict.closest, verdict.score) == (None, 0)


def test_labels_stay_as_they_are():
    labels = [-1, *range(2**63, 2**63 + 7)]
    model = gr.Verifier().fit(library(works=2)[0], [x for x in labels for _ in range(2)])
    assert model.predict([write("C", "new")]).tolist() == [labels[2]]


def test_madison_left_out_is_not_hamilton(data):
    papers = gr.read(data / "federalist" / "texts.tar.xz", collapse_whitespace=True)
    texts, labels = np.array(papers.texts, dtype=object), np.array(papers.labels)
    known = np.isin(labels, ["Hamilton", "Jay"])
    with pytest.warns(UserWarning, match="too few rivals"):
        model = gr.Verifier().fit(texts[known], labels[known])
    assert {verdict.author for verdict in model.verify(texts[labels == "Madison"])} == {None}
