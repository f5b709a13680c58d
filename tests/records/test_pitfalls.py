"""Kinds of tables that linkers get wrong, with default options."""

import random

import naive_records as naive
import numpy as np
import pandas as pd
import pytest
from generated_tables import Households, People, World

import gramian as gr
from gramian._runtime.folding import folded

pytestmark = pytest.mark.filterwarnings("ignore::gramian.Notice")
PEOPLE = naive.people(1000)


def pairs(*arguments, **options):
    left, right, _ = gr.link(*arguments, **options)
    return list(zip(left.tolist(), right.tolist(), strict=True))


def diagonal(count):
    return [(i, i) for i in range(count)]


@pytest.mark.parametrize("spelling", ["{:.2f}", "${:,.2f}", "{:.0f}"])
@pytest.mark.parametrize("count", [4, 100])
def test_prices_that_differ_a_little(spelling, count):
    world = World()
    names = [
        f"{one} {other}" for one, other in zip(*(world.words(count) for _ in "ab"), strict=True)
    ]
    prices = [world.rng.uniform(50, 5000) for _ in names]
    left = {"name": names, "price": [f"{price:.2f}" for price in prices]}
    right = {"name": names, "price": [spelling.format(1.03 * price) for price in prices]}
    assert pairs(left, right) == diagonal(count)


@pytest.mark.parametrize(
    ("cell", "among", "type"),
    [
        ("100.00", ["1000.00", "100"], "number"),
        ("1.200,50 €", ["1.20", "1,200.50"], "number"),
        ("(250)", ["250", "-250.00"], "number"),
        ("USD 1 250", ["125", "1250"], "number"),
        ("7030.0", ["70300", "07030"], "code"),
        ("020 7946-0000", ["(020) 7946 0001", "02079460000"], "code"),
        ("3rd March 2021", ["2021-03-04", "2021-03-03"], "date"),
        ("12/31/20", ["2020-12-30", "31.12.2020"], "date"),
        ("2. Mär 1999", ["19990203", "19990302"], "date"),
        ("Tue, 5 Jan 2021 1:30 PM", ["2021-01-05 01:30", "2021-01-05T13:30:00Z"], "date"),
    ],
)
def test_values_are_read_in_their_usual_spellings(cell, among, type):
    found = gr.link([cell], among, details=True)
    assert (found.matched[0], found.best[0], found.score[0]) == (True, 1, 1)
    assert found.types == {"text": type}


def test_a_date_that_could_be_either_is_read_as_the_other_cells_suggest():
    right = ["2020-03-04", "2020-04-03", "2020-05-30", "2020-01-02"]
    assert pairs(["03/04/2020", "30/05/2020"], right)[0] == (0, 1)
    assert pairs(["03/04/2020", "05/30/2020"], right)[0] == (0, 0)
    assert pairs(["03/04/2020", "01/02/2020"], right)[0] == (0, 0)


@pytest.mark.parametrize(
    "two",
    [
        ["-250", "250"],
        ["C#", "C"],
        ["F# developer", "F developer"],
        ["1.5", "1/5"],
        ["Pipe 1.5 inch", "Pipe 1/5 inch"],
        ["Flat 3A, 12 Larch Road", "Flat 3C, 12 Larch Road"],
        ["Unit 7, Riverside Business Park", "Unit 9, Riverside Business Park"],
    ],
)
def test_a_sign_or_a_number_makes_another_thing(two):
    assert gr.dedupe(two).tolist() == [0, 1]
    assert pairs(two[:1], two[1:]) == []


def test_flats_stay_apart_among_copies():
    rng, streets = random.Random(0), [row[2] for row in PEOPLE[:100]]
    flats = [f"Flat 3{door}, {street}" for street in dict.fromkeys(streets) for door in "AC"]
    copies = [flat.replace("road", rng.choice(["rd", "raod"])) for flat in flats[:40]]
    assert gr.dedupe(flats + copies).tolist() == [*range(len(flats)), *range(40)]


@pytest.mark.parametrize("pattern", ["Customer {}", "INV-{:05}", "store no. {}", "{}"])
def test_serial_names_do_not_match(pattern):
    names = [pattern.format(number) for number in range(1, 401)]
    assert pairs(names[:200], names[200:]) == []
    assert pairs(names[::2], names[1::2]) == []
    assert pairs(names[:200], names[100:]) == [(100 + i, i) for i in range(100)]
    assert len(set(gr.dedupe(names))) == 400


@pytest.mark.parametrize("words", [["unknown"], ["NA"], ["unbekannt", "NULL", "k.A."]])
def test_placeholders_are_empty_cells(words):
    rng = random.Random(0)

    def found(filler):
        rows = [(*row[:2], filler(), filler()) for row in PEOPLE[:50]] + PEOPLE[50:]
        return gr.dedupe(naive.table(rows), details=True)

    filled, empty = found(lambda: rng.choice(words)), found(str)
    assert len(set(filled.groups)) >= 999
    np.testing.assert_array_equal(filled.groups, empty.groups)
    np.testing.assert_array_equal(filled.score, empty.score)


def test_half_of_a_column_may_be_a_placeholder_that_is_a_value_elsewhere():
    rng = random.Random(0)
    rows = [(*row[:2], rng.choice([row[2], "NA"]), row[3]) for row in PEOPLE]
    table = naive.table([*rows, ("na", "li", "1 elm way", "na"), ("na", "li", "1 elm wy", "na")])
    table["country"] = [rng.choice(["NA", "ZA", "BW"]) for _ in rows] + ["NA", "NA"]
    del table["city"]
    found = gr.dedupe(table, details=True)
    assert np.isnan(found.column_scores["street"][np.equal(table["street"], "NA")]).all()
    assert (found.column_scores["given"][-1], found.column_scores["country"][-1]) == (1, 1)
    assert found.groups[-1] == found.groups[-2]


@pytest.mark.parametrize("headings", [("given", "surname", "street", "city"), "abcd", None])
def test_copies_merge_and_spouses_do_not(headings):
    rng = random.Random(0)
    copies = [naive.mistyped(row, rng) for row in PEOPLE[:100]]
    spouses = [(PEOPLE[i + 100][0], *PEOPLE[i][1:]) for i in range(100, 200)]
    rows = PEOPLE + copies + [row for row in spouses if row not in PEOPLE]
    if headings is None:
        rows, headings = [(f"{a} {b}", *rest) for a, b, *rest in rows], ("who", "street", "city")
    found = gr.dedupe(naive.table(rows, headings), details=True)
    assert (found.groups[1000:1100] == found.groups[:100]).sum() >= 97
    # A few of these made-up names are one slip apart.
    assert found.matched[1100:].sum() <= 3
    assert found.doubtful[1100:].mean() > 0.9
    linked = gr.link(naive.table(rows[1000:], headings), naive.table(rows[:1000], headings))[0]
    assert (linked < 100).sum() >= 97
    assert (linked >= 100).sum() <= 3


def test_people_who_moved_are_no_relatives():
    world = People()
    rows = world.things(600)
    moved = [(*row[:3], world.address(), world.popular(world.cities)) for row in rows[:100]]
    left = world.table(moved + [world.variant(row) for row in rows[100:300]])
    assert len(set(pairs(left, world.table(rows))) & set(diagonal(100))) >= 95


def test_households_without_any_copy_stay_apart():
    assert len(set(gr.dedupe(Households().one_table(600, 0)[0]))) >= 597


def test_firms_are_told_by_their_own_words():
    firms = ["Brisk International Corporation", "Nolan International Corporation"]
    assert gr.dedupe([*firms, "Quill Inc", "Quill Incorporated"]).tolist() == [0, 1, 2, 2]
    firms = ["Ash Holdings Limited", "Elm Holdings Limited", "Oak Ltd", "Oak Limited"]
    assert gr.dedupe(firms).tolist() == [0, 1, 2, 2]


def test_payer_and_payee_are_not_read_crosswise():
    columns = ("payer", "payee", "amount")
    rows = [("Ann Lee", "Bo Li", "250"), ("Bo Li", "Ann Lee", "-250")]
    assert gr.dedupe(naive.table(rows, columns)).tolist() == [0, 1]
    rng, names = random.Random(0), [" ".join(row[:2]) for row in PEOPLE[:60]]
    rows = [(*rng.sample(names, 2), f"{rng.uniform(1, 900):.2f}") for _ in range(300)]
    refunds = [(payee, payer, amount) for payer, payee, amount in rows[:50]]
    found = gr.dedupe(naive.table(rows + refunds, columns), details=True)
    assert (found.groups[300:] != found.groups[:50]).all()
    assert not found.swapped


def test_a_swap_that_is_used_shows():
    left = [(b, a, *rest) for a, b, *rest in PEOPLE[:20]] + PEOPLE[20:100]
    tables = naive.table(left), naive.table(PEOPLE)
    found = gr.link(*tables, details=True)
    assert (found.best.tolist(), set(found.score)) == (list(range(100)), {1})
    assert found.table(*tables)["swapped"] == ["given, surname"] * 20 + [""] * 80


@pytest.mark.parametrize(
    ("answers", "columns"), [(["yes", "no", "maybe"], 12), (["y", "n"], 20), ("12345", 8)]
)
def test_a_survey_has_no_duplicates_but_equal_rows(answers, columns):
    rng = random.Random(0)
    table = {f"q{c}": rng.choices(answers, k=2000) for c in range(columns)}
    assert len(set(gr.dedupe(table))) >= 1950


def test_long_unrelated_notes_do_not_hide_equal_people():
    world = World()
    words = world.words(3000)

    def noted():
        notes = [" ".join(world.rng.choices(words, k=60)) for _ in range(400)]
        return {**naive.table(PEOPLE[:400]), "notes": notes}

    left, right = noted(), noted()
    assert pairs(left, right) == diagonal(400)
    assert pairs(left, right, on=["given", "surname", "notes"]) == diagonal(400)
    assert (
        gr.dedupe({name: left[name] + right[name] for name in left}).tolist() == [*range(400)] * 2
    )


def test_a_timestamp_does_not_keep_copies_apart():
    world = World()
    table = naive.table(PEOPLE[:300] + PEOPLE[:60])
    table["added"] = [str(world.day(2015, 8)) for _ in range(360)]
    assert gr.dedupe(table).tolist() == [*range(300), *range(60)]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("علي كريمي", "علی کریمی", True),
        ("مُحَمَّد أحمد", "محمـــد احمد", True),
        ("فاطمة", "فاطمه", True),
        ("שָׁלוֹם", "שלום", True),
        ("٠٥٥٥", "0555", True),
        ("۰۵۵۵ ०५ ๐๕", "0555 05 05", True),
        ("कमल", "कमला", False),
        ("कुल", "कल", False),
        ("กิน", "กน", False),
    ],
)
def test_scripts_fold_as_their_writers_vary(one, other, same):
    assert (folded(one) == folded(other)) == same
    assert bool(pairs([one], [other], threshold=1)) == same


def test_the_work_is_linear_in_the_columns(monkeypatch):
    """No column is read crosswise unless the rows show it, so each is compared once."""
    from gramian._records import columns

    world, scorings = World(), []
    learned = columns.learned
    monkeypatch.setattr(columns, "learned", lambda *a: scorings.append(learned(*a)) or scorings[0])
    words = world.words(500)
    table = {f"c{c}": world.rng.choices(words, k=290) for c in range(200)}
    groups = gr.dedupe({name: cells + cells[:10] for name, cells in table.items()})
    assert groups.tolist() == [*range(290), *range(10)]
    assert scorings[0].scoring.swaps == []


@pytest.mark.parametrize("kind", ["pandas", "polars", "numpy"])
def test_a_frame_gives_what_it_shows(kind):
    columns = {
        "day": np.array(["2020-01-02", "NaT"], "datetime64[ns]"),
        "price": np.array([19.99, 0.1], np.float32),
        "compute": np.array(["fast", "slow"]),
    }
    frame = pd.DataFrame(columns) if kind == "pandas" else columns
    if kind == "polars":
        frame = pytest.importorskip("polars").DataFrame(columns)
    typed = {"day": ["2020-01-02", ""], "price": ["19.99", "0.1"], "compute": ["fast", "slow"]}
    found = gr.link(frame, typed, fold=False, threshold=0.5, details=True)
    assert {name: found.table(frame, typed)[name] for name in typed} == typed
    assert found.score[0] == 1
