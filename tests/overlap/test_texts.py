"""Folding, offsets, inputs that repeat without end, and the report."""

import random
import unicodedata
from html.parser import HTMLParser

import pytest

import gramian as gr

SENTENCE = "Zoë's café in the Straße serves crème brûlée, on Mondays at 10 o'clock"


def passages(X, Y=None, **options):
    found = gr.shared_passages(X, Y, **options)
    return [X[i][a:b] for i, a, b in zip(found.row, found.start, found.stop, strict=True)]


def words(count, seed):
    return " ".join(f"w{x}" for x in random.Random(seed).choices(range(10**6), k=count))


@pytest.mark.parametrize("unit", ["word", "char"])
@pytest.mark.parametrize(
    "variant",
    [
        SENTENCE.upper(),
        unicodedata.normalize("NFD", SENTENCE),
        SENTENCE.replace(" ", "\u00a0\n\t").replace("'", "’").replace("10", "１０"),
        SENTENCE.replace(",", " —").replace("Mon", "Mon\u00ad").replace("the", "(the)"),
    ],
)
def test_spelling_does_not_matter(variant, unit):
    assert gr.near_duplicates([SENTENCE, variant], unit=unit).score.tolist() == [0, 1]
    assert gr.near_duplicates([SENTENCE, variant], unit=unit, fold=False, threshold=1).keep.all()
    assert passages([f"😀 “{variant}!” Yes"], [f"xx {SENTENCE} q"], unit=unit) == [variant]


def test_a_passage_ends_after_the_accent_of_its_last_letter():
    text = unicodedata.normalize("NFD", "un café. 한국어 문장 が")
    assert passages([text], ["un cafe", "한국어 문장 が"], min_length=2) == [text[:8], text[10:]]


@pytest.mark.parametrize(
    "text",
    [
        "人人生而自由在尊严和权利上一律平等他们赋有理性和良心",
        "すべての人間は生まれながらにして自由でありかつ尊厳と権利とについて平等である",
        "เราทุกคนเกิดมาอย่างอิสระเราทุกคนมีความคิดและความเข้าใจ",
    ],
)
def test_scripts_without_blanks_need_no_option(text):
    assert passages([f"甲乙{text[3:20]}丙"], [text]) == [text[3:20]]
    assert gr.near_duplicates([text, f"{text}。丁", text[::-1]]).match.tolist() == [-1, 0, -1]


def test_a_passage_is_whole_though_very_many_columns_have_a_part_of_it():
    header, body = words(20, 0), words(20, 1)
    Y = [*(f"{header} {words(5, i)}" for i in range(2, 300)), f"{header} {body}"]
    found = gr.shared_passages([f"{header} {body}"], Y)
    assert (found.column.tolist(), found.length[-1]) == ([0, 1, 2, 3, 298], 40)
    assert gr.shared_passages([header], Y[:100]).column.tolist() == list(range(100))


def test_copies_headers_and_one_repeated_word():
    text = words(30, 0)
    assert gr.near_duplicates([text] * 20_000).match.tolist() == [-1] + [0] * 19_999
    found = gr.shared_passages([text] * 20_000)
    assert (len(found), found.coverage.min()) == (80_000 - 4, 1)
    headed = [f"{text} a{i} b{i} c{i} d{i}" for i in range(1, 20_000)]
    assert gr.near_duplicates(headed).keep.all()
    assert gr.near_duplicates(headed, by="containment").keep.sum() == 1
    assert gr.shared_passages(["a " * 100_000], ["a " * 200_000]).length.tolist() == [100_000]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gr.near_duplicates(["a"], threshold=0), "threshold=0 must be above 0"),
        (lambda: gr.near_duplicates(["a"], by="cosine"), "by='cosine' must be one of"),
        (lambda: gr.near_duplicates(["a", None]), r"X\[1\]"),
        (lambda: gr.near_duplicates(["a"], [b"a"]), "Pass one kind"),
        (lambda: gr.shared_passages("one text"), "is a single string"),
        (lambda: gr.shared_passages(["a"], min_length=0), "min_length=0 must be at least 1"),
    ],
)
def test_what_is_wrong_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_nothing_and_lengths_beyond_any_text():
    assert gr.near_duplicates([]).keep.tolist() == gr.shared_passages([]).coverage.tolist() == []
    assert gr.near_duplicates(["", "", "?!", "a b", "a b"], n=10**30).match.tolist() == [-1] * 4 + [
        3
    ]
    assert gr.shared_passages(["a b", "a b"], min_length=10**30).coverage.tolist() == [0, 0]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids.add(dict(attributes).get("id"))
        self.links += [link[1:] for name, link in attributes if name == "href"]

    def handle_data(self, data):
        self.text += data


def test_the_report_keeps_markup_as_text_and_joins_close_passages():
    first, second, third = (words(15, seed) for seed in range(3))
    X = [f"<script>alert(1)</script> {first} one {second} {words(30, 8)} {third}"]
    Y = [f"</div><img src=x> {first} other {second} {words(30, 9)} {third}"]
    page = Page(gr.shared_passages(X, Y).report(X, Y, names=["<b>"], column_names=['"><i>']))
    assert not page.tags & {"script", "img", "b", "i"}
    assert all(text in page.text for text in (*X, *Y, "<b>", '"><i>'))
    assert page.links == ["pair0", "p0-1-0", "p0-1-1", "p0-0-0", "p0-0-1"]
    assert page.ids.issuperset(page.links)
