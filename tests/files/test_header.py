"""The one rule for a header, through every reader."""

import warnings

import pytest
from files.samples import table, workbook

import gramian as gr


@pytest.fixture(autouse=True)
def no_unexpected_warning():
    with warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", gr.Notice)
        yield


OPINIONS = [
    "I loved all of it",
    "Far too long for me",
    "Best film of the year",
    "Not my kind of thing",
]
FORM = [[f"2024/03/0{i + 1} 9:15:0{i}", x, ["Yes", "No"][i % 2]] for i, x in enumerate(OPINIONS)]
PAIRS = [row[1:] for row in FORM]
QUESTIONS = ["What did you think of the film?", "Would you recommend it?"]
LONG = "In your own words, what did you make of the film, of its cast and of the music?"


def views(path):
    """The rows that each reader finds."""
    batches = gr.read_batches(path, text=1, size=3)
    return [len(gr.read(path, text=1)), sum(map(len, batches)), len(gr.read_table(path))]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        (["Timestamp", *QUESTIONS], FORM),
        (["Zeitstempel", "Wie fanden Sie den Film", "Empfehlung"], FORM),
        (QUESTIONS, PAIRS),
        ([LONG, QUESTIONS[1]], PAIRS),
        (["评论", "推荐"], PAIRS),
        (["0", "1"], PAIRS),
        (["V1", "V2"], PAIRS),
        (["Name", "2020", "2021"], [["Ada", "1", "4"], ["Ugo", "2", "5"], ["Eva", "3", "6"]]),
        (["Nome", "CAP"], [["Ada", "00184"], ["Ugo", "70121"]]),
        (["Meinung"], [[x] for x in OPINIONS]),
        (None, FORM),
        (None, PAIRS),
        (None, [["Great", "Yes"], *PAIRS * 50]),
        (None, [PAIRS[0]] * 3),
        (None, [["Who wrote it?", "person"], ["Where is it?", "place"], ["Who is he?", "person"]]),
        (None, [["Ada", "00184"], ["Ugo", "70121"]]),
        (None, [["Ada", "Roma"], ["Ugo", "Roma"]]),
        (None, [["good morning", "en"], ["guten Morgen", "de"], ["buon giorno", "it"]]),
        (None, [["apple"], ["pear"], ["plum"]]),
    ],
)
def test_every_reader_finds_the_same_header(save, header, rows):
    path = save("a.csv", table([header, *rows] if header else rows))
    assert views(path) == [len(rows)] * 3
    found = gr.read_table(path)
    assert (found.columns if found.has_header else None, found.rows) == (header, rows)


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.xlsx"])
def test_a_forms_questions_are_no_text_and_no_label(save, name):
    rows = [["Timestamp", *QUESTIONS], *FORM]
    corpus = gr.read(save(name, workbook(a=rows) if name == "a.xlsx" else table(rows)))
    assert (corpus.texts, corpus.labels) == (OPINIONS, ["Yes", "No"] * 2)


@pytest.mark.parametrize("read", [gr.read, gr.read_table, lambda path: [*gr.read_batches(path)]])
def test_a_first_row_that_could_be_either_is_asked_about(save, read):
    path = save("a.csv", "Nome,Città\nAda,Roma\nUgo,Bari\n")
    with pytest.raises(gr.InputError, match=r"line 1: 'Nome', 'Città' could be") as raised:
        read(path)
    assert str(raised.value).endswith("with header=True or header=False.")
    assert [len(gr.read_table(path, header=said)) for said in (True, False)] == [2, 3]


@pytest.mark.parametrize("separator", "\t, ")
@pytest.mark.parametrize("count", [1, 3])
def test_what_r_writes(save, separator, count):
    rows = ['"1" "a \\"good\\" day" "pos"', '"2" "in C:\\new" "neg"', '"3" "\\"so\\"" "pos"']
    text = "\n".join(['"text" "label"', *rows[:count], ""])
    path = save("a.txt", text.replace('" "', f'"{separator}"'))
    texts = ['a "good" day', "in C:\\new", '"so"'][:count]
    assert gr.read(path) == gr.Corpus(texts, ["pos", "neg", "pos"][:count], [*"123"][:count])
    assert gr.read_table(path).columns == ["", "text", "label"]


def test_a_backslash_before_a_closing_quote_mark_is_no_escape(save):
    assert gr.read(save("a.csv", 'text,label\n"C:\\",a\n"D:\\",b\n')).texts == ["C:\\", "D:\\"]


def test_a_comma_too_many_in_every_row_makes_no_row_names(save):
    with pytest.raises(ValueError, match=r"line 2: .* has 3 cell"):
        gr.read(save("a.csv", "id,text\n1,yes,sir\n2,no,sir\n"))


@pytest.mark.parametrize(
    ("at", "row", "what"), [(1, ",,$", "units"), (3, "Total,,12.5", "a total")]
)
def test_a_row_of_units_or_of_totals_is_pointed_out(save, at, row, what):
    lines = ["name,city,price", "Ann,York,5", "Total,Paris,7.5"]
    assert len(gr.read_table(save("a.csv", "\n".join(lines)))) == 2
    lines.insert(at, row)
    with pytest.warns(gr.InputWarning, match=f"line {at + 1}: read .* looks like {what}"):
        assert len(gr.read_table(save("a.csv", "\n".join(lines)))) == 3
