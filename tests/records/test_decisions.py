"""Probabilities, reviewed labels, `exact`, `types`, the tables of a result, and `Linker`."""

import pickle
import random
from pathlib import Path

import naive_records as naive
import numpy as np
import pytest
from generated_tables import KINDS, Firms, People, Products

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore::gramian.Notice")
STORED = Path(__file__).with_name("stored")


def pairs(links):
    return list(zip(links[0].tolist(), links[1].tolist(), strict=True))


def rows_of(table, rows):
    return {name: [cells[row] for row in rows] for name, cells in table.items()}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [1, 0.1, 0])
def test_link_suits_any_share_of_partners(kind, share):
    left, right, truth = kind(7).two_tables(300, share)
    assert len(set(pairs(gr.link(left, right))) ^ truth) <= 12


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [1, 0.1, 0])
def test_dedupe_suits_any_share_of_copies(kind, share):
    table, truth = kind(7).one_table(300, share)
    accuracy = gr.dedupe(table, details=True).evaluate(truth)
    assert accuracy.false + accuracy.missed <= 15


@pytest.mark.parametrize("kind", KINDS)
def test_tables_of_a_few_rows(kind):
    wrong = 0
    for seed, rows in enumerate([4, 6, 10, 20]):
        left, right, truth = kind(seed).two_tables(rows, 0.5)
        table, things = kind(seed).one_table(rows, 0.5)
        accuracy = gr.dedupe(table, details=True).evaluate(things)
        wrong += len(set(pairs(gr.link(left, right))) ^ truth) + accuracy.false + accuracy.missed
    assert wrong <= (8 if kind is Products else 5)


def test_order_case_and_threads_do_not_matter():
    left, right, _ = Products().two_tables(200, 0.5)
    found = gr.link(left, right, details=True, n_jobs=1)
    np.testing.assert_equal(vars(gr.link(left, right, details=True, n_jobs=3)), vars(found))
    back = range(199, -1, -1)
    shouted = {name: [cell.upper() for cell in left[name]] for name in reversed(left)}
    turned = gr.link(rows_of(shouted, back), rows_of(right, back))
    assert {(199 - i, 199 - j) for i, j in pairs(turned)} == set(pairs(gr.link(left, right)))


def test_several_rows_may_share_a_partner_on_either_side():
    world = People()
    things = world.things(200)
    many = world.table([world.variant(thing) for thing in things for _ in range(3)])
    truth = np.arange(200).repeat(3)
    assert gr.link(many, world.table(things), details=True).evaluate(truth, range(200)).f1 > 0.98
    assert gr.link(world.table(things), many, details=True).evaluate(range(200), truth).f1 > 0.98


def test_the_probabilities_tell_the_precision_and_the_errors():
    left, right, _ = People().two_tables(1500, 1 / 3)
    with pytest.warns(gr.Notice, match=r"Expected precision 0\.\d+"):
        found = gr.link(left, right, on=["given", "surname", "city"], details=True)
    accuracy = found.evaluate([*range(500), *[None] * 1000], range(1500))
    assert accuracy.wrong_rows >= 5
    assert found.expected_precision == pytest.approx(accuracy.precision, abs=0.02)
    assert accuracy.in_review >= accuracy.wrong_rows / 3
    assert found.score[found.matched].min() >= found.threshold


def test_types_change_the_comparison():
    def score(type):
        left, right = {"n": ["1999"], "m": ["a"]}, {"N": ["1989"], "m": ["a"]}
        found = gr.link(left, right, types={"n": type}, details=True)
        assert found.types == {"n": type, "m": "text"}
        return found.column_scores["n"][0]

    assert score("number") > score("code") == pytest.approx(0.7, abs=0.01)
    with pytest.warns(gr.Notice, match="Read 'born' as dates"):
        gr.dedupe({"born": ["2001-02-03", "3 Feb 2001"]})


def test_exact_columns_must_agree_where_both_have_a_value():
    left = {"name": ["ann lee"] * 3, "country": ["NO", "se", ""]}
    right = {"name": ["ann lee"] * 30 + ["anne lee"], "land": [f"x{i}" for i in range(30)] + ["no"]}
    options = {"on": {"name": 1, "country": 0}, "right_on": ["name", "land"], "threshold": 0.5}
    assert pairs(gr.link(left, right, exact="country", **options)) == [(0, 30), (2, 0)]
    assert gr.dedupe(left, on="name").tolist() == [0, 0, 0]
    # A row without a country does not join two countries.
    groups = gr.dedupe(left, on="name", exact=["country"])
    assert groups[0] != groups[1]
    assert groups[2] in groups[:2]


@pytest.mark.parametrize("options", [{}, {"one_to_one": True}, {"threshold": 0.7}])
def test_link_obeys_labels(options):
    left = ["ann lee", "john smith", "john smith", "bill", "cy young"]
    right = ["ann lee", "john smith", "john smith", "william", "cy young"]
    found = gr.link(
        left, right, labels=([0, 1, 3], [0, 2, 3], [False, True, 1]), details=True, **options
    )
    assert found.matched.tolist() == [False, True, True, True, True]
    assert found.best[1:].tolist() == [2, 1, 3, 4]
    assert found.probability[3] == pytest.approx(1)


def test_dedupe_obeys_labels():
    names = ["ann lee", "ann lee", "bill", "william", "williams", "jon smith", "john smith"]
    assert gr.dedupe(names).tolist() == [0, 0, 1, 2, 2, 3, 3]
    labels = [0, 2, 6], [1, 3, 5], ["no", "yes", "no"]
    assert gr.dedupe(names, labels=labels).tolist() == [0, 1, 2, 2, 2, 3, 4]
    groups = gr.dedupe(names, labels=([2, 2], [3, 4], [True, False]))
    assert groups[2] == groups[3] != groups[4]
    with pytest.raises(gr.InputError, match="chain"):
        gr.dedupe(names, labels=([2, 3, 2], [3, 4, 4], [True, True, False]))


def test_a_few_labels_teach_what_a_difference_means():
    people = naive.people(400)
    renamed = [(people[i + 100][0], *people[i][1:]) for i in range(100)]
    table, labels = naive.table(people + renamed), (range(20), range(400, 420), [True] * 20)
    assert gr.dedupe(table, details=True).matched[420:].mean() < 0.1
    assert gr.dedupe(table, labels=labels, details=True).matched[420:].mean() > 0.9
    tables, labels = (naive.table(renamed), naive.table(people)), (range(20), range(20), [1] * 20)
    assert len(gr.link(*tables)[0]) < 10 < 90 < len(gr.link(*tables, labels=labels)[0])


def test_a_review_with_one_more_column_is_labels():
    left, right, truth = Firms().two_tables(500, 0.5)
    left["row"] = left["match"] = [""] * 500
    before = gr.link(left, right, on="name", details=True)
    review = before.review(left, right)
    assert review["row_2"] == (np.flatnonzero(before.doubtful) + 1).tolist()
    asked = [(i - 1, j - 1) for i, j in zip(review["row_2"], review["match_2"], strict=True)]
    review["my verdict"] = ["Y" if pair in truth else "n" for pair in asked]
    review["my verdict"][0] = ""
    after = set(pairs(gr.link(left, right, on="name", labels=review)))
    assert after & set(asked[1:]) == truth & set(asked[1:])
    assert len(after ^ truth) < len(set(pairs(gr.link(left, right, on="name"))) ^ truth)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ([0], [2], [True])}, r"labels\[0\] names the row '2'"),
        ({"labels": ([0], [0], ["maybe"])}, "verdict 'maybe'"),
        ({"labels": ([0, 0], [1, 1], [True, False])}, r"labels\[1\] contradicts"),
        ({"labels": ([0], [0])}, "three sequences"),
        ({"labels": ([0], [0], [])}, "as many"),
        ({"labels": {"row": [1], "match": [1]}}, "one more"),
        ({"types": {"a": "float"}}, "The types are"),
        ({"types": {"b": "text"}}, "names 'b'"),
        ({"types": "number"}, "must be a dict"),
        ({"exact": "b"}, "no column 'b'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gr.InputError, match=message):
        gr.link({"a": ["x"]}, {"a": ["x", "y"]}, **options)


def test_evaluate_counts_pairs():
    found = gr.dedupe(["ann lee"] * 3 + ["bo li", "cy young"], details=True)
    assert found.evaluate(["a", "a", "b", "c", "c"])[:6] == (1 / 3, 1 / 2, 2 / 5, 2, 1, 3)
    found = gr.link(["ann lee", "bo li", "zed"], ["bo li", "ann lee", "cy"], details=True)
    assert found.evaluate([1, None, 3], [None, 1, 3])[:6] == (0.5, 0.5, 0.5, 1, 1, 2)
    with pytest.raises(gr.InputError, match="has 2 rows"):
        found.evaluate([1, 2], [1, 2, 3])
    with pytest.raises(gr.InputError, match="right is needed"):
        found.table(["a", "b", "c"])


def test_the_table_of_pairs_has_the_matches():
    left, right, _ = People().two_tables(50, 0.5)
    tables = rows_of(left, [*range(50), 0]), rows_of(right, [*range(50), 0])
    table = gr.link(*tables, one_to_one=True, details=True).pair_table()
    rows = zip(table["row"], table["match"], table["accepted"], strict=True)
    accepted = [(i - 1, j - 1) for i, j, word in rows if word == "yes"]
    assert accepted == pairs(gr.link(*tables, one_to_one=True))
    assert len(table["row"]) > 4 * 50


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"exact": "brand", "labels": ([0, 90], [0, 90], [False, True])},
        {"measure": gr.Spectrum(n=3)},
    ],
)
def test_a_linker_gives_what_link_does_in_any_batch(options):
    world = Products()
    left, right, _ = world.two_tables(100, 0.5)
    linker = gr.Linker(**options).fit(left, right)
    expected = gr.link(left, right, details=True, **options)
    np.testing.assert_equal(vars(linker.link(left, details=True)), vars(expected))
    assert (linker.threshold_, linker.types_) == (expected.threshold, expected.types)

    new = world.table([world.variant(row) for row in zip(*right.values(), strict=True)])
    whole = pickle.loads(pickle.dumps(linker)).link(new, details=True)
    assert whole.evaluate(range(100), range(100)).f1 > 0.9
    for row in random.Random(0).sample(range(100), 8):
        one = linker.link(rows_of(new, [row]), details=True)
        for name in ("matched", "best", "score", "probability"):
            np.testing.assert_equal(getattr(one, name)[0], getattr(whole, name)[row])


def test_a_linker_must_be_fitted_and_takes_no_rows():
    with pytest.raises(gr.InputError, match="not fitted"):
        gr.Linker().link(["a"])
    assert pairs(gr.Linker().fit(["ann"], ["ann"]).link([])) == []
    assert pairs(gr.Linker().fit([], ["bo li", "ann lee"]).link(["Anne Lee"])) == [(0, 1)]


def test_a_stored_linker_opens():
    linker, new, expected = pickle.loads((STORED / "linker-1.pickle").read_bytes())
    found = linker.link(new, details=True)
    assert found.best[found.matched].tolist() == expected["best"]
    np.testing.assert_allclose(found.probability[found.matched], expected["probability"], 1e-6)


def test_a_result_stored_without_probabilities_opens():
    found = pickle.loads((STORED / "linkage-1.pickle").read_bytes())
    assert (found.threshold, found.best.tolist(), found.score[0]) == (0.6, [1, 0], 1)
    assert found.pair_table()["match"] == [2, 1]
    assert "2 of 2 rows" in repr(found)
