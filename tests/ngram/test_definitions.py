"""Every route through the core against the naive definitions."""

import json
import lzma
import string
from pathlib import Path

import naive_ngrams as naive
import numpy as np
import pytest
import sklearn
from samples import relatives, texts
from scipy.spatial.distance import cdist
from sklearn.base import clone

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore:n=:UserWarning")

GOLDEN = json.loads((Path(__file__).parents[1] / "golden.json").read_text(encoding="utf-8"))
COUNT_KERNELS = [gr.Intersection(), gr.Spectrum(), gr.Presence()]
MEASURES = [
    *COUNT_KERNELS,
    gr.JensenShannon(),
    gr.JensenShannon("length"),
    gr.JensenShannon("counts"),
    gr.JensenTsallis(q=0.0),
    gr.JensenTsallis(q=0.9, weighting="length"),
    gr.JensenTsallis(q=1.7, weighting="counts"),
    gr.JSDivergence(),
    gr.Bhattacharyya(),
    gr.Bhattacharyya(smoothing=0.3),
    gr.Bhattacharyya(smoothing=0.3, posterior=True),
    gr.Hellinger(),
    gr.Heat(t=0.4),
    gr.KLDivergence(),
    gr.Fisher(),
]


def changed(measure, **parameters):
    if not measure.is_kernel:
        parameters.pop("normalize", None)
    return clone(measure).set_params(**parameters)


def assert_close(measure, found, expected):
    if isinstance(measure, gr.Hellinger):
        np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-7)
    elif type(measure) in map(type, COUNT_KERNELS) and measure.decay == 1 and not measure.normalize:
        np.testing.assert_array_equal(found, expected)
    else:
        np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-12)


def check(measure, X, Y):
    """New rows, the square matrix, its diagonal and a pair."""
    assert_close(measure, measure(X, Y), naive.matrix(measure, X, Y))
    some = [*range(0, len(Y), 1 + len(Y) // 40), len(Y) - 1]
    K, expected = measure(Y), naive.matrix(measure, [Y[i] for i in some], Y)
    assert_close(measure, K[some], expected)
    assert not measure.is_symmetric or np.array_equal(K, K.T)
    fitted = clone(measure).fit(Y)
    assert_close(measure, fitted.diag(Y), K.diagonal())
    assert_close(measure, fitted.pair(Y[0], Y[-1]), expected[0, -1])


@pytest.mark.parametrize("case", GOLDEN["cases"], ids=lambda c: f"{c['measure']}{c['params']}")
def test_golden_values(case):
    parameters = {k: tuple(v) if isinstance(v, list) else v for k, v in case["params"].items()}
    measure = getattr(gr, case["measure"])(**parameters)
    found = measure(GOLDEN["X"], GOLDEN["Y"])
    np.testing.assert_allclose(found, case["matrix"], rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize("measure", MEASURES, ids=repr)
@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(("n", "decay"), [(1, 1), (3, 0.7), ((1, 4), 1), ((2, 5), 1.3), (40, 1)])
def test_orders(measure, n, decay, normalize):
    X, Y = texts(9, 30, "abcdé", seed=1), texts(14, 30, "abc😀", seed=2)
    check(changed(measure, n=n, decay=decay, normalize=normalize), [*X, "", Y[3]], [*Y, "", Y[3]])


@pytest.mark.parametrize("measure", MEASURES, ids=repr)
@pytest.mark.parametrize(
    ("count", "longest", "n"),
    [
        pytest.param(63, 60, 2, id="bits within one vector"),
        pytest.param(513, 60, 3, id="bits across a tile"),
        pytest.param(130, 3000, 2, id="dense columns"),
        pytest.param(600, 500, (1, 3), id="all tiers on two threads"),
    ],
)
def test_tiers(measure, count, longest, n):
    X, Y = texts(5, longest, "abcdefg", seed=3), texts(count, longest, "abcdef", seed=4)
    check(changed(measure, n=n, n_jobs=2), X, Y)


@pytest.mark.parametrize(
    "measure", [gr.Intersection(), gr.JensenShannon(), gr.KLDivergence()], ids=repr
)
def test_more_columns_than_one_slab(measure):
    X, Y = texts(3, 20, "abcde", seed=5), texts(8200, 12, "abcde", seed=6)
    measure = changed(measure, n=(2, 3), dtype=np.float32)
    np.testing.assert_allclose(measure(X, Y), naive.matrix(measure, X, Y), rtol=1e-6, atol=1e-12)
    some = [0, 4095, 4096, 8191, 8192, 8199]
    expected = naive.matrix(measure, [Y[i] for i in some], Y)
    np.testing.assert_allclose(measure(Y)[some], expected, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize(
    "measure", [*COUNT_KERNELS, gr.JensenShannon(), gr.Bhattacharyya()], ids=repr
)
@pytest.mark.parametrize("largest", [255, 256, 65_535, 65_536])
def test_counts_at_the_limit_of_a_narrow_integer(measure, largest):
    Y = ["a" * (largest - i) + "b" * (largest // (i + 1)) + "c" * i for i in range(20)]
    X = ["a" * (largest + 1) + "b" * 70_000, "ab"]
    check(changed(measure, n=1), X, Y)


@pytest.mark.parametrize("width", [32_767, 32_768])
@pytest.mark.parametrize("largest", [32_767, 32_768])
def test_counts_at_the_limit_of_a_packed_entry(width, largest):
    Y = ["b"] * (width - 2) + ["a" * (largest - 1) + "b", "a" * largest]
    K = gr.Intersection(n=1)(["a" * 70_000, "abb"], Y)
    assert K[:, -3:].tolist() == [[0, largest - 1, largest], [1, 2, 1]]
    assert (K[:, :-2].T == [0, 1]).all()


@pytest.mark.parametrize("measure", [gr.Intersection(n=3), gr.Fisher(n=3)], ids=repr)
def test_a_string_without_ngrams_is_named(measure):
    with pytest.warns(UserWarning, match=r"X\[1\] has length 2 .*One more string"):
        measure(["banana", "an", "", "ananas"])
    with pytest.warns(UserWarning, match="s has length 2 .*no evidence of likeness"):
        measure.explain("an", ["banana"])
    with pytest.warns(UserWarning, match=r"Y\[1\] has length 2"):
        measure.explain("ana", ["banana", "an"])


@pytest.mark.parametrize("measure", [gr.Spectrum(), gr.KLDivergence()], ids=repr)
@pytest.mark.parametrize(
    ("alphabet", "orders"),
    [("ab", [63, 64, 65, 129]), ("abc", [32, 33, 64, 65]), (string.printable, [9, 10, 18, 19, 37])],
    ids=["1 bit", "2 bits", "7 bits"],
)
def test_ngrams_longer_than_a_machine_word(measure, alphabet, orders):
    strings = relatives(14, 300, alphabet)
    X = [*strings[:4], strings[4][:150] + "é" + strings[4][150:]]
    for n in orders:
        check(changed(measure, n=n, normalize=True), X, strings[4:])


@pytest.mark.parametrize("size", [255, 256, 257])
def test_alphabets_at_the_limit_of_a_byte(size):
    symbols = "".join(map(chr, range(size)))
    for n in (2, 9, (1, None)):
        check(gr.Spectrum(n=n), [symbols[100:] + "😀" + symbols[:20]], [symbols, symbols[-30:]])


def test_long_ngrams_counted_by_several_threads():
    strings = relatives(24, 4000, "ACGT")
    for unit in ("char", "dna-canonical"):
        check(gr.Intersection(n=70, unit=unit, n_jobs=3), strings[:2], strings)


@pytest.mark.parametrize("measure", [*COUNT_KERNELS, gr.JensenShannon(), gr.Fisher()], ids=repr)
@pytest.mark.parametrize("n", [1, (2, 4), 32, 33, 70])
@pytest.mark.parametrize("unit", ["dna", "dna-canonical"])
def test_dna(measure, n, unit):
    strings = [*relatives(6, 200, "ACGT"), *texts(6, 60, "AtUgCNé-"), "AT" * 50, "ACGT" * 20]
    strings.append(strings[0].translate(naive.COMPLEMENT)[::-1])
    check(
        changed(measure, n=n, unit=unit, normalize=True), strings[::2], strings[1::2] + strings[:1]
    )


@pytest.mark.parametrize("measure", [gr.Intersection(), gr.Bhattacharyya(smoothing=0.5)], ids=repr)
@pytest.mark.parametrize("unit", ["char", "byte", "word", "dna"])
@pytest.mark.parametrize("kind", ["str", "bytes", "tokens"])
def test_units_and_kinds(measure, unit, kind):
    strings = texts(16, 40, "a c\tÉ\x00\x1c\x85\xa0\u2003\u200b\x0b\ud800😀g")
    if kind == "bytes":
        strings = [s.encode("utf-8", "surrogatepass") for s in strings]
    elif kind == "tokens":
        token = {"a": 1, " ": "1", "c": -(2**70), "\t": "", "É": "two words"}
        strings = [[token.get(c, c) for c in s] for s in strings]
    check(changed(measure, n=(1, 3), unit=unit), strings[:5], strings[5:])


@pytest.mark.parametrize("measure", COUNT_KERNELS, ids=repr)
@pytest.mark.parametrize("unit", ["char", "word", "dna", "dna-canonical"])
@pytest.mark.parametrize(
    "parameters",
    [
        {"n": (1, None)},
        {"n": (3, None), "decay": 0.5, "normalize": True},
        {"n": (2, 11)},
        {"n": (2, 12), "decay": 1.1},
    ],
    ids=str,
)
def test_wide_ranges(measure, unit, parameters):
    strings = [
        *relatives(8, 50, "ACGT"),
        *texts(30, 40, "ATCN"),
        "",
        "AT" * 20,
        "A" * 30,
        "TTAA" * 6,
    ]
    if unit == "word":
        strings = [" ".join(s) for s in strings]
    X = [*strings[::3], strings[1][5:30] + "G x" + strings[2], strings[-2] * 2]
    check(changed(measure, unit=unit, **parameters), X, strings[1:] + strings[1:3])


def test_a_wide_range_with_bit_columns_and_threads():
    Y = texts(700, 40, "ab", shortest=10)
    for measure in COUNT_KERNELS:
        check(changed(measure, n=(1, 12), decay=0.5, n_jobs=2), texts(4, 60, "abc"), Y)


def test_all_substrings_of_repetitive_text():
    length = 10**6
    strings = ["a" * length, "a" * length, "a" * (length // 2)]
    assert gr.Presence(n=(1, None))(strings)[0].tolist() == [length, length, length // 2]
    assert gr.Intersection(n=(1, None))(strings[:1], strings)[0, 1] == length * (length + 1) // 2
    expected = sum(0.5**n * (length - n + 1) ** 2 for n in range(1, 200))
    assert gr.Spectrum(n=(1, None), decay=0.5).pair(*strings[:2]) == pytest.approx(
        expected, rel=1e-12
    )


@pytest.mark.parametrize("measure", MEASURES, ids=repr)
def test_a_small_budget_changes_no_bit(measure):
    strings, measure = texts(300, 80, "abcdef"), changed(measure, n=(1, 3))
    with sklearn.config_context(working_memory=0.01):
        frugal = measure(strings)
    np.testing.assert_array_equal(frugal, measure(strings))


def test_jensen_shannon_agrees_with_scipy():
    strings = texts(40, 200, "abcdef", shortest=2)
    counts = gr.Spectrum(n=2).fit(strings).features(strings).toarray()
    expected = cdist(counts, counts, "jensenshannon") ** 2
    np.testing.assert_allclose(gr.JSDivergence(n=2)(strings), expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("weighting", ["uniform", "length", "counts"])
def test_tsallis_is_continuous_in_q(weighting):
    strings = texts(30, 200)
    for q in (1 - 1e-12, 1 + 1e-12):
        found = gr.JensenTsallis(q=q, weighting=weighting)(strings)
        np.testing.assert_allclose(found, gr.JensenShannon(weighting)(strings), rtol=1e-10)


def test_real_documents(data):
    lines = lzma.decompress((data / "dsl2015" / "train.tsv.xz").read_bytes()).decode().split("\n")
    strings = [line.partition("\t")[2] for line in lines[::20]]
    for measure in (gr.Intersection(n=(1, 2)), gr.JensenShannon(n=2)):
        assert_close(measure, measure(strings)[:6], naive.matrix(measure, strings[:6], strings))
