import csv
import random
import unicodedata

import pytest
from files.samples import table

import gramian as gr

LABELS = ["en", "en", "de", "de", "fr", "fr"]
TEXTS = [
    "The cat sat, and did not move",
    "It was a dark; stormy night",
    'Er sagte "guten Tag" und ging',
    "Der Hund schläft im Garten",
    "Le café est très chaud",
    "Bonjour, comment allez-vous",
]
ROWS = [list(row) for row in zip(LABELS, TEXTS, strict=True)]
HEADED = [["label", "text"], *ROWS]


def plain_tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


SAME = {
    "clean.csv": table(HEADED),
    "no-header.csv": table(ROWS),
    "no-header-text-first.csv": table([row[::-1] for row in ROWS]),
    "no-header-semicolons.csv": table(ROWS, ";"),
    "semicolons.csv": table(HEADED, ";"),
    "tabs.csv": table(HEADED, "\t"),
    "bars.csv": table(HEADED, "|"),
    "commas.tsv": table(HEADED),
    "sep-line.csv": "sep=;\n" + table(HEADED, ";"),
    "bom.csv": "\ufeff" + table(HEADED),
    "crlf.csv": table(HEADED, lineterminator="\r\n"),
    "cr.csv": table(HEADED, lineterminator="\r"),
    "nfd.csv": unicodedata.normalize("NFD", table(HEADED)),
    "quote-all.csv": table(HEADED, quoting=csv.QUOTE_ALL),
    "CAPITALS.CSV": table([[" Label", "TEXT "], *ROWS]),
    "other-names.csv": table([["Language", "Sentence"], *ROWS]),
    "reversed.csv": table([row[::-1] for row in HEADED]),
    "empty-rows.csv": table([[], *HEADED[:3], [], ["", ""], ["  "], *HEADED[3:], ["", ""]]),
    "title.csv": table([["Sentences of 2024"], [], *HEADED]),
    "title-with-commas.csv": "Sentences, all of them\n" + table(HEADED, ";"),
    "padded-title.csv": table([["Text", ""], ["", ""], *HEADED]),
    "comments.csv": "# Exported: today, at noon\n# Source: us\n" + table(HEADED),
    "trailing-separator.csv": table([[*row, ""] for row in HEADED]),
    "extra-column.csv": table([[*HEADED[0], "Remarks"], *([*row, "ok"] for row in ROWS)]),
    "no-header-extra-column.csv": table([[*row, "ok"] for row in ROWS]),
    "padded-labels.csv": table([HEADED[0], *([f" {a} ", b] for a, b in ROWS)]),
    "joined.csv": table(HEADED[:3]) + "\ufeff" + table([HEADED[0], *HEADED[3:]]),
    "plain.tsv": plain_tsv(ROWS),
    "plain-header.tsv": plain_tsv(HEADED),
    "spreadsheet.tsv": table(HEADED, "\t"),
    "r.tsv": table(HEADED, "\t", quoting=csv.QUOTE_ALL),
    "tab-delimited.txt": plain_tsv(ROWS),
    "no-suffix": table(HEADED),
}


@pytest.mark.parametrize("name", SAME)
def test_a_table_as_people_save_it_gives_the_clean_result(save, name):
    corpus = gr.read(save(name, SAME[name]))
    assert (corpus.texts, corpus.labels, corpus.names) == (TEXTS, LABELS, list("123456"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table([["Sprache", "Satz"], *ROWS], ";"), "took 'Sprache', 'Satz' for a header"),
        (table([["My sentences"], *ROWS]), "took 'My sentences' above line 2 for a title"),
    ],
)
def test_a_guess_that_drops_a_row_is_announced(save, content, message):
    with pytest.warns(UserWarning, match=message):
        corpus = gr.read(save("a.csv", content))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_header_can_be_stated(save):
    path = save("a.csv", table([["Sprache", "Satz"], *ROWS]))
    assert gr.read(path, header=True).texts == TEXTS
    assert gr.read(path, text="satz").labels == LABELS
    assert gr.read(path, header=False).texts == ["Satz", *TEXTS]


def test_a_label_that_is_also_a_column_name_is_data(save):
    rows = [["review", "Loved it"], ["news", "Rain today"], ["review", "Hated it"]]
    assert gr.read(save("a.tsv", plain_tsv(rows))).labels == ["review", "news", "review"]
    rows = [["verb", "run"], ["noun", "word"], ["noun", "cat"], ["verb", "eat"]]
    assert gr.read(save("b.tsv", plain_tsv(rows))).texts == ["run", "word", "cat", "eat"]


@pytest.mark.parametrize(
    "texts",
    [
        ['"opens here', 'closes "there"', "plain"],
        ['"Wholly quoted."', "plain", "other"],
        ['"Yes," he said', 'a "b" c', '"'],
    ],
)
def test_quote_marks_in_tsv_are_text(save, texts):
    path = save("a.tsv", plain_tsv(zip("aab", texts, strict=True)))
    assert gr.read(path).texts == texts


@pytest.mark.parametrize("delimiter", ",;\t")
def test_whatever_a_spreadsheet_writes_comes_back(save, delimiter):
    rng = random.Random(0)
    for _ in range(200):
        texts = ["x" + "".join(rng.choices('ab ,;|"\t\n', k=rng.randrange(6))) for _ in range(4)]
        rows = [["label", "text"], *zip("aabb", texts, strict=True)]
        name = "a.tsv" if delimiter == "\t" else "a.csv"
        path = save(name, table(rows, delimiter))
        try:
            found = gr.read(path).texts
        except gr.InputError as error:
            if (delimiter, error.parameter) != ("\t", "quoted"):
                raise
            found = gr.read(path, quoted=True).texts
        assert found == texts


def test_quote_marks_that_could_join_two_tsv_rows_are_asked_about(save):
    path = save("a.tsv", 'a\t"opens here\nb\tcloses there"\n')
    with pytest.raises(ValueError, match="1 row if quote marks enclose cells, and 2 if"):
        gr.read(path)
    assert gr.read(path, quoted=False).texts == ['"opens here', 'closes there"']
    assert gr.read(path, quoted=True).texts == ["opens here\nb\tcloses there"]


def test_columns_by_name_or_number(save):
    path = save("a.csv", "ID,Author,Genre,Full Text\nx,Ann,poem,Roses\ny,Bob,play,Enter\n")
    by_name = gr.read(path, text="full_text", label="genre")
    assert by_name == gr.read(path, text=4, label=3, name=1)
    assert by_name == gr.Corpus(["Roses", "Enter"], ["poem", "play"], ["x", "y"])
    with pytest.warns(UserWarning, match="'Author', 'Genre' could each hold them"):
        assert gr.read(path).labels is None


def test_one_column_keeps_its_commas(save):
    corpus = gr.read(save("a.csv", 'text\nyes, sir\n"no, sir"\nmaybe\n'))
    assert (corpus.texts, corpus.labels) == (["yes, sir", "no, sir", "maybe"], None)


def test_empty_cells_keep_their_rows(save):
    with pytest.warns(UserWarning, match="1 text.* empty: '1'"):
        corpus = gr.read(save("a.csv", "label,text\na,\n,NA\nb,null\n"))
    assert (corpus.texts, corpus.labels) == (["", "NA", "null"], ["a", "", "b"])


def test_a_very_long_cell(save):
    book = "All work, and no play.\n" * 50_000
    assert gr.read(save("a.csv", table([*HEADED, ["en", book]]))).texts[-1] == book


@pytest.mark.parametrize("labels", [("en", "EN"), ("yes", "yes."), ("1", "1.0")])
def test_labels_that_are_spelt_in_two_ways_are_pointed_out(save, labels):
    with pytest.warns(UserWarning, match="{!r}, {!r}, which count as two".format(*labels)):
        gr.read(save("a.csv", "label,text\n{},Hello\n{},Hi\n".format(*labels)))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (table(HEADED) + "en,one, two\n", {}, "line 8: .* has 3 cell.*quote marks around"),
        (table(HEADED) + "just text\n", {}, "line 8: .* has 1 cell"),
        ('label,text\na,"open\nb,next\n', {}, "line 2: a cell opens with a quote mark"),
        ("a;b,c\nd;e,f\n", {}, "could be separated by commas or by semicolons"),
        ("label,text\n", {}, "has a header but no rows"),
        ("id,label\n1,a\n", {}, "no column of texts"),
        ("text,Text\na,b\n", {}, "several columns named 'text'"),
        (table(HEADED), {"text": "body"}, "text='body'"),
        (table(HEADED), {"text": "text", "label": "who"}, "its columns are 'label', 'text'"),
        (table(HEADED), {"text": 3}, "has only 2 column"),
        (table(HEADED), {"text": 0}, "numbered from 1"),
        (table(HEADED), {"separator": ",,"}, "must be one character"),
        ("\n\n", {}, "holds no texts"),
    ],
)
def test_what_is_wrong_is_named(save, content, options, message):
    with pytest.raises(ValueError, match=message):
        gr.read(save("a.csv", content), **options)


def test_a_last_column_that_is_first_filled_far_down_is_kept(save):
    found = gr.read_table(save("a.csv", "a,one,\n" * 6000 + "b,two,late\n"))
    assert (len(found), found.rows[-1]) == (6001, ["b", "two", "late"])
