"""The commands verify, rolling and tree, the linkage of gram and the variance of embed."""

import base64
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from writers import library, write

import gramian as gr

MARKUP = "<img src=x onerror=alert(1)> &amp; $x^$"


@pytest.fixture
def novels(gramian):
    for number, (text, author) in enumerate(zip(*library(works=2), strict=True)):
        Path("novels", author).mkdir(parents=True, exist_ok=True)
        Path("novels", author, f"{number}.txt").write_text(text)


def test_verify_leaves_out_the_texts_in_question(gramian, novels):
    Path("novels/open").mkdir()
    for name, author in ("1", "C"), ("2", "stranger"):
        Path(f"novels/open/{name}.txt").write_text(write(author, "new"))
    result = gramian("verify novels novels/open")
    assert [(row["name"], row["author"]) for row in result.rows] == [("1.txt", "C"), ("2.txt", "")]
    assert "Left out 2 known texts as in question" in result.err
    assert "Warning" not in result.err
    few = gramian("verify novels novels/open --exclude A --method burrows")
    assert few.err.count("too few rivals") == 1
    assert ".html" in gramian("verify novels novels/open --report x.pdf", fails=True).err


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_names_stay_text(gramian):
    texts, authors = library(works=2)
    rows = (f"{a.replace('C', MARKUP)}\t{text}\n" for a, text in zip(authors, texts, strict=True))
    Path("known.tsv").write_text("label\ttext\n" + "".join(rows))
    Path("new.tsv").write_text(f"name\ttext\n</td><script>1</script>\t{write('C', 'new')}\n")
    gramian("verify known.tsv new.tsv --report report.html --rounds 17")
    page = Page(Path("report.html").read_text("utf-8"))
    assert f"attributed to {MARKUP}" in page.text
    assert "</td><script>1</script>" in page.text
    assert "--rounds17" in page.text
    assert "script" not in dict(page.tags)
    (source,) = (found["src"] for _, found in page.tags if {"src", "href"} & set(found))
    picture = ElementTree.fromstring(base64.b64decode(source.split(";base64,")[1]))
    assert MARKUP[:30] in "".join(picture.itertext())


@pytest.mark.parametrize("options", ["", "--abstain"])
def test_rolling_gives_places_in_the_file(gramian, novels, options):
    first, second = (write(author, "new", 2000).replace(" ", "   \n") for author in "CF")
    Path("joint.txt").write_text(f"{first}\n{second}")
    left, right = gramian(f"rolling novels joint.txt --size 2000 --plot r.png {options}").rows
    assert (left["author"], left["start"], right["author"]) == ("C", "0", "F")
    assert int(right["stop"]) == len(first) + 1 + len(second)
    assert int(right["line"]) == pytest.approx(2001, abs=100)
    assert Path("r.png").stat().st_size


def test_tree_gives_newick_and_a_picture(gramian, novels):
    result = gramian("tree novels --rounds 10")
    assert "(A/0,A/1)100" in result.out
    assert "Of 8 labels with several texts, 8 form one branch" in result.err
    assert not gramian("tree novels --samples 2500 --per-text 2 --plot t.svg -o t.nwk").out
    assert "'A/1 #2'" in Path("t.nwk").read_text()
    assert "ward linkage" in Path("t.svg").read_text()


def test_gram_takes_a_linkage(gramian, novels):
    gramian("gram novels -m delta --dendrogram t.svg --linkage complete")
    assert "complete linkage" in Path("t.svg").read_text()
    assert "--dendrogram" in gramian("gram novels --linkage ward", fails=True).err


@pytest.mark.parametrize("options", ["", "--nystroem 16"])
def test_the_map_gives_its_explained_variance(gramian, novels, options):
    result = gramian(f"embed novels -m spectrum -n 2 --plot map.svg {options}")
    texts = library(works=2)[0]
    features = gr.Spectrum(n=2, normalize=True).fit(texts).features(texts).toarray()
    variances = np.linalg.svd(features - features.mean(axis=0), compute_uv=False) ** 2
    expected = [f"{share:.1%}" for share in variances[:2] / variances.sum()]
    assert re.findall(r"\((\S+) of the variance", Path("map.svg").read_text()) == expected
    assert ", ".join(expected) in result.err
