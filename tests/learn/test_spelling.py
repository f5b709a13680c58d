"""Case, Unicode form and white space change nothing, unless they are what the labels are about."""

import random
import unicodedata

import numpy as np
import pytest
from languages import sentences
from numpy.testing import assert_array_equal

import gramian as gr
from gramian import _core

SCRIPTS = ["straße ǆ ŉ", "ıslak iğne", "οδός ΐ ᾳ", "한국어 문장", "हिन्दी क़", "ﬁn… x² ｶﾞ", "it's ёж"]
CHANGES = {
    "capitals": str.upper,
    "title": str.title,
    "NFD": lambda text: unicodedata.normalize("NFD", text),
    "NFKD": lambda text: unicodedata.normalize("NFKD", text),
    "no-break spaces": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
    "line breaks": lambda text: f" {text.replace(' ', chr(10) * 2)}\t",
}


def folded(texts, aspects=(True, True, True)):
    return _core.folded_texts(_core.Strings(tuple(texts), "X"), aspects, False, None).items


def naively_folded(text):
    text = unicodedata.normalize("NFKD", text)
    for change in str.lower, str.upper, str.lower:
        text = "".join(map(change, text))
    return " ".join(unicodedata.normalize("NFC", text.replace("i\u0307", "i")).split())


def test_folding_is_its_definition():
    rng, letters = (
        random.Random(0),
        "".join(SCRIPTS) + "İIẞΣ¨\u0307\u0301\u0345\u1161\x1f\0\ud800😀",
    )
    texts = ["".join(rng.choices(letters, k=rng.randrange(9))) for _ in range(5000)]
    assert folded(texts) == tuple(map(naively_folded, texts))
    assert folded([b" A\xc9  b\n"]) == (b"a\xc9 b",)
    assert folded(["É  b"], (False, True, False)) == ("É  b",)


@pytest.mark.parametrize("learner", [gr.Classifier(), gr.Regressor(), gr.Vote()], ids=repr)
def test_spelling_changes_no_score(learner):
    texts, y = sentences(42)
    texts = [f"{text.capitalize()} {SCRIPTS[i % 7]}" for i, text in enumerate(texts)]
    expected = learner.fit(texts[7:], np.unique(y, return_inverse=True)[1][7:]).assess(texts[:7])
    for change in CHANGES.values():
        assert_array_equal(learner.assess(list(map(change, texts[:7]))).scores, expected.scores)


@pytest.mark.parametrize("count", [12, 300])
@pytest.mark.parametrize(
    ("change", "ignored"),
    [
        (str.upper, ["form", "white_space"]),
        (lambda text: text.replace(" ", "\t"), ["case", "form"]),
        (CHANGES["NFD"], ["case", "white_space"]),
    ],
)
def test_spelling_that_carries_the_label_is_learned(count, change, ignored):
    texts, y = [f"é {text}" for text in sentences(count + 40, 1)[0]], np.arange(count + 40) % 2
    texts[1::2] = map(change, texts[1::2])
    model = gr.Classifier().fit(texts[40:], y[40:])
    assert (model.ignored_, model.score(texts[:40], y[:40])) == (ignored, 1)


def test_one_shouting_label_among_many_is_learned():
    texts, y = sentences(400, 8, overlap=0.3)
    texts[::9], y[::9] = map(str.upper, texts[::9]), "!!!"
    assert gr.Classifier().fit(texts[:300], y[:300]).score(texts[300::3], y[300::3]) > 0.95


def test_case_that_the_words_make_needless_is_ignored():
    texts, y = sentences(100, 2, overlap=0.2)
    texts[::2] = map(str.title, texts[::2])
    assert "case" in gr.Classifier().fit(texts, y).ignored_


@pytest.mark.parametrize("options", [{"measure": gr.Spectrum()}, {"lowercase": False}])
def test_a_given_measure_or_option_keeps_case(options):
    model = gr.Classifier(**options).fit(*sentences(30))
    assert "case" not in model.ignored_
    assert model.assess(["TOR"]).familiarity == 0
