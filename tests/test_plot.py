import io
from itertools import combinations

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gr
from gramian import plot

K = np.array([[4.0, 0, 3, 1], [0, 4, 1, 2], [3, 1, 4, 0], [1, 2, 0, 4]])


@pytest.fixture
def ax():
    return Figure(figsize=(9, 6.5), layout="constrained").subplots()


def ticks(axis):
    return [tick.get_text() for tick in axis.get_ticklabels()]


def visible_boxes(ax):
    ax.figure.draw_without_rendering()
    return [text.get_window_extent() for text in ax.texts if text.get_visible()]


def test_the_matrix_is_ordered_and_framed_by_label(ax):
    before = K.copy()
    assert plot.matrix(K, "baba", "wxyz", ax=ax) is ax
    assert_array_equal(ax.images[0].get_array(), K[np.ix_([1, 3, 0, 2], [1, 3, 0, 2])])
    assert (ticks(ax.yaxis), ticks(ax.xaxis)) == (list("xzwy"), ["a", "b"])
    assert [frame.get_bbox().bounds for frame in ax.patches] == [(0, 0, 2, 2), (2, 2, 2, 2)]
    assert ax.images[0].get_clim() == (0, 3)
    assert_array_equal(K, before)


def test_a_large_matrix_keeps_its_blocks_under_their_frames(ax):
    labels = np.random.default_rng(0).permutation([0] * 1500 + [1] * 1000)
    plot.matrix(labels[:, None] == labels, labels, ax=ax)
    side = np.arange(1000) >= 600
    assert_allclose(ax.images[0].get_array(), side[:, None] == side)
    assert ax.patches[1].get_bbox().bounds == (1500, 1500, 1000, 1000)


@pytest.mark.parametrize("values", [K, 4 - K, 1 - K])
def test_kernels_and_divergences_give_the_same_tree(ax, values):
    assert plot.dendrogram(values, names="wxyz", ax=ax) is ax
    leaves = ticks(ax.yaxis)
    assert {frozenset(leaves[:2]), frozenset(leaves[2:])} == {frozenset("wy"), frozenset("xz")}


def test_names_in_one_spot_do_not_overlap_at_any_size(ax):
    points = np.vstack([np.zeros((20, 2)), [[-1, -1], [1, 1]]])
    assert plot.embedding(points, names=[f"name {i}" for i in range(22)], ax=ax) is ax
    assert len(visible_boxes(ax)) == 22
    for size in ((9, 6.5), (3, 2)):
        ax.figure.set_size_inches(size)
        boxes = visible_boxes(ax)
        assert len(boxes) > 5
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_large_cloud_has_a_readable_share_of_names(ax):
    plot.embedding(np.random.default_rng(0).normal(size=(20_000, 2)), names=range(20_000), ax=ax)
    assert 50 < len(visible_boxes(ax)) <= 150


@pytest.mark.parametrize("draw", [plot.matrix, plot.embedding, plot.dendrogram])
def test_users_text_stays_text(ax, draw):
    # Read as mathematics, these would fail to draw.
    draw(K, [r"$\nope$", "_a", r"$\nope$", "_a"], [r"$\x$", "$5 or $_", "\0\n", "a" * 999], ax=ax)
    ax.figure.savefig(io.BytesIO(), format="svg")
    if legend := ax.get_legend():
        assert [text.get_text() for text in legend.get_texts()] == [r"$\nope$", "_a"]


@pytest.mark.parametrize("draw", [plot.matrix, plot.embedding, plot.dendrogram])
def test_equal_strings_can_be_drawn(ax, draw):
    draw(np.ones((3, 3)), names="abc", ax=ax)
    ax.figure.draw_without_rendering()
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()


@pytest.mark.parametrize("draw", [plot.matrix, plot.embedding, plot.dendrogram])
def test_wrong_input_is_named(draw):
    with pytest.raises(ValueError, match="labels has 2 entries, but needs 4"):
        draw(K, "ab")
    with pytest.raises(ValueError, match=r"pass m\(X\)"):
        draw(["some", "strings"])
    with pytest.raises(ValueError, match="NaN"):
        draw(K * np.nan)


def test_a_tree_puts_each_support_at_its_group():
    names = ("a", "$x^$", "c", "d")
    ax = plot.tree(gr.ConsensusTree(names, {(1, 3): 0.9, (0, 1, 3): 0.61}, gr.Delta()), "pqpq")
    ax.figure.canvas.draw()
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["a", "$x^$", "d", "c"]
    assert [(text.get_text(), text.xy) for text in ax.texts] == [
        ("90", (1, 1.5)),
        ("61", (2, 0.75)),
    ]


def test_a_rolling_picture_colours_every_segment_among_many_labels():
    labels = np.array(["$x^$", *"bcdefgh"])
    scores = np.tile(np.linspace(0, 1, 8), (3, 1))
    ax = plot.rolling(gr.Rolling(np.arange(3), 2, scores, labels, [(0, 1, "$x^$"), (1, 4, "h")]))
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$x^$", "f", "g", "h"]
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(0, 1), (1, 3)]


def test_no_two_labels_share_a_colour_and_many_are_marked():
    labels = [f"author {i}" for i in range(30)] + [""]
    ax = plot.dendrogram(np.random.default_rng(0).random((31, 31)), labels, is_kernel=False)
    colours = {tick.get_text(): tick.get_color() for tick in ax.get_yticklabels()}
    assert len(set(colours.values())) == 31
    assert len({(line.get_color(), line.get_marker()) for line in ax.lines}) == 30


def test_a_name_gets_a_font_that_has_its_letters(monkeypatch):
    from gramian.plot import _fonts

    own = _fonts._letters_of
    monkeypatch.setattr(_fonts, "_installed", lambda: [("Thai", "ก"), ("Han", "鲁迅")])
    monkeypatch.setattr(_fonts, "_letters_of", lambda f: set(map(ord, f)) if len(f) < 3 else own(f))
    ax = plot.dendrogram([[1, 0], [0, 1]], names=["鲁迅", "Толстой"])
    assert ax.get_yticklabels()[0].get_fontfamily() == ["sans-serif", "Han"]
