"""`link` and `dedupe` as users meet them."""

import datetime
import random

import naive_records as naive
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore::gramian.Notice")
PEOPLE = naive.people(3000)


def pairs(*arguments, **options):
    left, right, _ = gr.link(*arguments, **options)
    return list(zip(left.tolist(), right.tolist(), strict=True))


@pytest.mark.parametrize("shared", [0, 5, 500, 1500])
def test_the_threshold_suits_any_share_of_matches(shared):
    rng = random.Random(0)
    left = [naive.mistyped(row, rng) for row in PEOPLE[:shared] + PEOPLE[1500 + shared :]]
    with pytest.warns(gr.Notice, match="chosen from the scores" if shared else "No pair"):
        found = set(pairs(naive.table(left), naive.table(PEOPLE[:1500])))
    assert len(found ^ {(i, i) for i in range(shared)}) <= 2 + shared // 200


@pytest.mark.parametrize(("entities", "copies"), [(2000, 1), (300, 3), (15, 60), (1, 40)])
def test_groups_of_any_size(entities, copies):
    rng = random.Random(0)
    rows = [naive.mistyped(row, rng) for row in PEOPLE[:entities] for _ in range(copies)]
    groups = gr.dedupe(naive.table(rows))
    assert (groups.reshape(entities, copies) == groups[::copies, None]).all()
    # Among thousands of these people, two share all but their street.
    assert len(set(groups)) >= entities - entities // 1000


def test_among_a_few_rows_a_shared_surname_is_not_enough():
    with pytest.warns(gr.Notice, match="a guess"):
        groups = gr.dedupe(["John Smith", "Jon Smith", "Jane Smith", "John Doe", "Jane Doe"])
    assert groups.tolist() == [0, 0, 1, 2, 3]


def test_a_threshold_amid_the_scores_is_announced_as_such():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcde", k=7)) for _ in range(600)]
    labels = range(200, 240), range(40), [False] * 40
    with pytest.warns(gr.Notice, match="matches and chance overlap"):
        gr.link(words[:300], [naive.mistyped((w,), rng)[0] for w in words[200:]], labels=labels)


def test_a_group_of_close_families_is_found_whole():
    stem = "international business machines corporation of new york"
    names = [f"{stem} {branch}{s}" for branch in ("north", "south", "east") for s in "abcdefghi"]
    others = [" ".join(row) for row in PEOPLE[:200]]
    assert set(gr.dedupe(names + others, threshold=0.6)[:27]) == {0}


def test_one_weak_link_does_not_chain_groups():
    one, other = "kestrel aviation", "bodmin plumbing"
    names = [one, f"{one}s", f"{one} 2", f"{one} {other}", other, f"{other}s", f"{other} 2"]
    assert all(pairs([names[3]], [name], threshold=0.55) for name in (one, other))
    groups = gr.dedupe(names, threshold=0.55)
    assert len(set(groups[:3])) == len(set(groups[4:])) == 1
    assert groups[0] != groups[4]


def test_many_equal_names_are_cheap():
    names = ["John Smith"] * 50_000 + ["Ann Lee"]
    assert np.bincount(gr.dedupe(names)).tolist() == [50_000, 1]
    left, right, _ = gr.link(names, names[10:], one_to_one=True)
    assert len(set(left)) == len(set(right)) == 49_991


def test_missing_cells_are_no_evidence():
    right = naive.table(PEOPLE[:200])
    given, surname, street, city = PEOPLE[7]
    left = [
        (given, surname, street, None),
        (given, surname, street, "xxxx"),
        (None, " ", "-", float("nan")),
        (None, None, None, city),
    ]
    found = gr.link(naive.table(left), right, threshold=0.6, details=True)
    assert found.matched.tolist() == [True, True, False, False]
    assert found.score[0] == 1 > found.score[1]
    assert np.isnan(found.column_scores["city"][0])
    assert pairs(["", None], ["", None, "a"], threshold=0) == []
    assert gr.dedupe(["", None, "", "a"], threshold=0).tolist() == [0, 1, 2, 3]
    thin = naive.table([left[3], left[3], *PEOPLE[:200]])
    assert gr.dedupe(thin, threshold=0.6)[:2].tolist() == [0, 1]


def test_an_empty_column_changes_nothing():
    table = naive.table([*PEOPLE[:5], naive.mistyped(PEOPLE[0], random.Random(0))])
    plain, padded = (gr.dedupe(t, details=True) for t in (table, {"note": [None] * 6, **table}))
    assert np.isnan(padded.column_scores.pop("note")).all()
    assert padded.types.pop("note") == "text"
    np.testing.assert_equal(vars(padded), vars(plain))


def test_swapped_columns_match():
    swapped = [(surname, given, *rest) for given, surname, *rest in PEOPLE[:50]]
    _, right, scores = gr.link(
        naive.table(swapped), naive.table(PEOPLE[:300]), on=["given", "surname"]
    )
    assert (right.tolist(), set(scores)) == (list(range(50)), {1})


def test_weights_and_rarity_decide():
    left = {"name": ["ann"], "city": ["oslo"]}
    right = {"name": ["ann", "bob"], "city": ["rome", "oslo"]}
    assert pairs(left, right, on={"name": 3, "city": 1}, threshold=0) == [(0, 0)]
    assert pairs(left, right, on={"name": 1, "city": 3}, threshold=0) == [(0, 1)]
    assert pairs(left, right, on={"name": 0, "city": 1}, threshold=1) == [(0, 1)]
    firms = [f"{row[0]} holdings limited" for row in PEOPLE[:80]] + ["qyx"]
    assert pairs(["qyx holdings"], firms, threshold=0) == [(0, 80)]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Zoë O’Brien", "zoe  OBRIEN", True),
        ("Łódź, Straße 5", "lodz strasse-5", True),
        ("Ｉ.B.M.", "ibm", True),
        ("1.5", "15", False),
        ("1000", "10000", False),
        ("कमल", "कमला", False),
        ("C++", "C", False),
    ],
)
def test_folding(one, other, same):
    assert bool(pairs([one], [other], threshold=1)) == same
    assert not pairs([one], [other], threshold=1, fold=False)


@pytest.mark.parametrize(
    "kind",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        lambda d: pd.DataFrame(d).convert_dtypes(),
        lambda d: pd.DataFrame(d, index=[9, 8, 7]).to_dict("records"),
        lambda d: pd.DataFrame(d, index=[9, 8, 7]),
    ],
)
def test_every_kind_of_table(kind):
    day = datetime.datetime(1990, 1, 2)
    left = {"name": ["Ann", None, "Bob"], "zip": [2119, 3165, None], "born": [None, day, day]}
    right = {"Name": ["bob", "ann", "cy"], "zip": ["1", "2119", "3165"], "born": ["1990-01-02"] * 3}
    found = gr.link(kind(left), right, threshold=0.5, details=True)
    assert found.best.tolist() == [1, 2, 0]
    expected = {"name": [1, np.nan, 1], "zip": [1, 1, np.nan], "born": [np.nan, 1, 1]}
    np.testing.assert_equal(found.column_scores, expected)


def test_columns_by_other_names_and_strings_against_a_table():
    table = {"who": ["ann", "bob"], "x": ["1", "2"]}
    assert pairs({"name": ["bob"]}, table, on="name", right_on="who") == [(0, 1)]
    assert pairs(pd.Series(["bob"]), table, on="who") == [(0, 1)]
    assert pairs(table, np.array(["bob"]), on="who") == [(1, 0)]


def test_row_ids_are_left_out_with_a_word():
    with pytest.warns(gr.Notice, match="Left out 'rec_id'"):
        groups = gr.dedupe({"rec_id": [1, 2], "name": ["ann", "ann"]}, threshold=1)
    assert groups.tolist() == [0, 0]


@pytest.mark.parametrize("options", [{}, {"one_to_one": True}, {"measure": gr.Spectrum(n=2)}])
@pytest.mark.parametrize(("left", "right"), [([], []), (["ann"], []), ([], ["ann"]), ([""], [""])])
def test_nothing_to_match(left, right, options):
    assert pairs(left, right, **options) == []
    assert gr.link(left, right, details=True, **options).best.tolist() == [-1] * len(left)
    assert gr.dedupe(left, details=True).groups.tolist() == list(range(len(left)))


def test_details_name_the_rivals():
    right = ["ann lee", "john smith", "John Smith", "ann leek"]
    left = ["john smith", "ann lee", "ann lee", "ann lee", "zzz"]
    found = gr.link(left, right, threshold=0.5, one_to_one=True, details=True)
    assert found.matched.tolist() == [True, True, True, False, False]
    assert found.best.tolist() == [1, 0, 3, 0, -1]
    assert found.runner_up.tolist() == [2, 3, 0, 3, -1]
    assert found.doubtful.tolist() == [True, True, True, True, False]

    found = gr.dedupe([*right, "ann smith"], threshold=0.7, details=True)
    assert found.groups.tolist() == [0, 1, 1, 0, 2]
    assert found.best[:4].tolist() == [3, 2, 1, 0]
    assert found.runner_up[:4].tolist() == [4] * 4
    assert {found.best[4], found.runner_up[4]} == {0, 1}


@pytest.mark.parametrize(
    ("left", "options", "message"),
    [
        ({"a": ["x"]}, {"on": "b"}, "left has no column 'b'. Its columns are 'a'"),
        ({"a": ["x"]}, {"on": []}, "on is empty"),
        ({"a": ["x"]}, {"on": ["a", "a"]}, "names 'a' twice"),
        ({"a": ["x"]}, {"on": {"a": -1}}, "must not be negative"),
        ({"a": ["x"]}, {"on": {"a": 0}}, "weight 0"),
        ({"a": ["x"]}, {"on": "a", "right_on": ["a", "c"]}, "one column for each"),
        ({"a": ["x"], "c": []}, {}, "from 0 to 1 cells"),
        ({"b": ["x"]}, {}, "no shared column"),
        ({"a": ["x", ["y"]]}, {}, r"left\['a'\]\[1\] is of type list"),
        (pd.DataFrame([["x", "y"]], columns=["a", "a"]), {"on": "a"}, "several columns"),
        ({"a": ["x" * 1_000_001]}, {}, "a cell may have 1,000,000"),
        ("people.csv", {}, "read_table"),
        (pl.DataFrame({"a": ["x"]}).lazy(), {}, "collect"),
        ({"a": ["x"]}, {"threshold": 80}, "from 0 to 1"),
        ({"a": ["x"]}, {"measure": gr.JSDivergence()}, "Exp"),
    ],
)
def test_bad_input(left, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gr.link(left, {"a": ["x"], "c": ["y"]}, **options)
