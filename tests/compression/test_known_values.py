"""Worked examples, and estimates of rates that are known in closed form."""

import numpy as np
import pytest
from markov import Chain, js_of_mixture, js_of_order, kl_rate

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore:.*very short reference")

Z, X = "01111000110", "10010100110"
PAIRS = [(Z, X), (Z, Z), ("abab", "cdcd"), ("a", "a"), ("a", "b")]


def test_the_papers_parses():
    assert gr.lz78_phrases(Z) == ["0", "1", "11", "10", "00", "110"]
    assert gr.cross_phrases(Z, X) == ["011", "110", "00110"]
    assert gr.ZivMerhav(lookahead=2).pair(Z, X) == pytest.approx(6 * np.log2(11 / 6) / 11)


def test_the_samples_of_seed_0():
    assert gr.mixture_sample([Z, X], 24, order=1) == "100100010101011011011110"
    assert gr.mixture_sample([Z, X], 24, order=None) == "100100010111100110011010"


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("lz78", [1.409980, 1.188722, 0]),
        ("lz76", [1.572469, 1.5, 0]),
        ("block-sorting", [0.909091, 1, 0]),
    ],
)
def test_worked_entropies(method, expected):
    assert [gr.entropy_rate(s, method) for s in (Z, "abab", "a")] == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (gr.ZivMerhav(), [-0.466498, -1.095486, 0.811278, 0, 0]),
        (gr.ZivMerhav("modified"), [0, -0.951344, 6, 0, 0]),
        (gr.ZivMerhav("match-length"), [-0.073274, -0.507210, 1.2, 0, 0]),
        (gr.BlockSorting(), [0.243436, 0.004715, 2, 0, 2]),
        (gr.CompressionJS(), [0.100443, 0, 1, 0, 1]),
        (gr.CompressionJS("shared-segments"), [0.347067, 0, 1, 0, 1]),
    ],
    ids=repr,
)
def test_worked_divergences(measure, expected):
    assert [measure.fit(pair).pair(*pair) for pair in PAIRS] == pytest.approx(expected, abs=1e-6)


B, M = Chain.memoryless, Chain.binary
# P, Q, the true rate, and the bias of the original estimator. Then the root mean square errors of
# the modified, match-length and block-sorting estimators, all at 10,000 symbols.
KL_RATES = [
    (B(0.5), B(0.5), 0.0, -0.224, 0.007, 0.004, 0.015),
    (B(0.3), B(0.5), 0.1187, -0.216, 0.019, 0.011, 0.021),
    (B(0.1), B(0.5), 0.5310, None, 0.079, 0.055, 0.066),
    (B(0.5), B(0.2), 0.3219, None, 0.038, 0.076, 0.031),
    (B(0.5), B(0.1), 0.7370, None, 0.087, 0.186, 0.080),
    (M(0.2, 0.3), M(0.2, 0.3), 0.0, -0.237, 0.007, 0.004, 0.015),
    (M(0.2, 0.3), M(0.4, 0.4), 0.0917, -0.225, 0.019, 0.012, 0.020),
    (M(0.2, 0.3), M(0.7, 0.6), 0.5684, None, 0.050, 0.101, 0.053),
    (
        Chain.sums(0.55, 0.25, 0.1, 0.1),
        Chain.sums(0.3, 0.3, 0.3, 0.1),
        0.2567,
        -0.201,
        0.022,
        0.071,
        0.033,
    ),
]


@pytest.mark.parametrize("row", KL_RATES, ids=range(len(KL_RATES)))
def test_kl_rates(row):
    p, q, true, bias, *errors = row
    assert kl_rate(p, q) == pytest.approx(true, abs=1e-4)
    z, x = p.draw(10_000, seed=1), q.draw(10_000, seed=2)
    measures = [gr.ZivMerhav("modified"), gr.ZivMerhav("match-length"), gr.BlockSorting()]
    for measure, error in zip(measures, errors, strict=True):
        assert measure([z], [x]).item() == pytest.approx(true, abs=4 * error)
    if bias:
        assert gr.ZivMerhav().pair(z, x) == pytest.approx(true + bias, abs=0.05)


# The sources, their order, and for the per-symbol mixture, the mutual source of their own order
# and that of order 4, the true rate with the root mean square error at 10,000 symbols.
JS_RATES = [
    ([M(0.2, 0.3), M(0.2, 0.3)], 1, (0, 0.003), (0, 0.008), (0, 0.008)),
    ([B(0.1), B(0.5)], 0, (0.1468, 0.012), (0.1468, 0.007), (0.0724, 0.013)),
    ([M(0.2, 0.3), M(0.4, 0.4)], 1, (0.0228, 0.005), (0.0226, 0.006), (0.0203, 0.006)),
    ([M(0.2, 0.3), M(0.7, 0.6)], 1, (0.1331, 0.007), (0.1308, 0.004), (0.0780, 0.007)),
    ([M(0.1, 0.6), M(0.6, 0.1)], 1, (0.2339, 0.019), (0.1203, 0.009), (0.0571, 0.013)),
    ([M(0.2, 0.3), M(0.7, 0.6), M(0.1, 0.6)], 1, (0.1588, 0.008), (0.1516, 0.006), (0.0878, 0.009)),
]


@pytest.mark.parametrize("row", JS_RATES, ids=range(len(JS_RATES)))
def test_js_rates(row):
    sources, order, *expected = row
    strings = [source.draw(10_000, seed) for seed, source in enumerate(sources)]
    cases = [(gr.CompressionJS(), js_of_mixture(sources))]
    cases += [(gr.CompressionJS("sampled", order=k), js_of_order(sources, k)) for k in (order, 4)]
    for (measure, computed), (true, error) in zip(cases, expected, strict=True):
        assert computed == pytest.approx(true, abs=1e-4)
        assert measure.among(strings) == pytest.approx(true, abs=4 * error)


@pytest.mark.parametrize(
    ("method", "bias"), [("lz78", 0.21), ("lz76", 0.021), ("block-sorting", -0.006)]
)
def test_entropy_rates(method, bias):
    assert gr.entropy_rate(M(0.2, 0.3).draw(10_000, 0), method) == pytest.approx(
        0.7857 + bias, abs=0.03
    )


def test_the_authors_of_fifty_books(data):
    corpus = gr.read(data / "italian-authors" / "texts.tar.xz")
    books, authors = [" ".join(text.split()) for text in corpus.texts], np.array(corpus.labels)
    for measure, correct in (gr.ZivMerhav(), 44), (gr.Centered(gr.ZivMerhav("modified")), 47):
        nearest = (measure(books) + np.diag([np.inf] * len(books))).argmin(axis=1)
        assert (authors[nearest] == authors).sum() == correct
