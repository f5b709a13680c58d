import bz2
import lzma
import random
import threading
import zlib
from functools import cache

import naive_compression as naive
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import relatives, texts

import gramian as gr

NAMES = ["deflate", "zstd", "bzip2", "xz"]
SHORT = [s.encode() for s in texts(9, 300, "etaoin é", shortest=12) + relatives(3, 400)]
past_the_window = pytest.mark.filterwarnings("ignore:Two strings together")
plain_zlib = pytest.mark.skipif(
    "ng" in zlib.ZLIB_RUNTIME_VERSION, reason="zlib-ng makes other choices than zlib"
)


def prose(length, seed):
    words = texts(3000, 9, "etaoinshrdlucmfw", shortest=1)
    weights = [1 / rank for rank in range(1, 3001)]
    return " ".join(random.Random(seed).choices(words, weights, k=length // 3)).encode()[:length]


def toy(data):
    return 1 + len({data[i : i + 3] for i in range(len(data))}) / 2


def check(strings, compressor, size, probe_length=None, **tolerance):
    size = cache(size)
    for measure, value in [
        (gr.NCD(compressor), lambda z, x: naive.ncd(z, x, size)),
        (
            gr.Zipping(compressor, probe_length),
            lambda z, x: naive.zipping(z, x, size, probe_length),
        ),
    ]:
        found = measure(strings)
        expected = [[value(z, x) for x in strings] for z in strings]
        assert_allclose(found, expected, **tolerance or {"atol": 1e-12})
        assert_array_equal(measure(strings[1:], strings[:-1]), found[1:, :-1])
        assert_array_equal(measure.diag(strings), found.diagonal())


@pytest.mark.parametrize("probe_length", [None, 1, 11])
def test_the_formulas(probe_length):
    check(SHORT + SHORT[:1], toy, toy, probe_length)


@plain_zlib
@pytest.mark.parametrize("alphabet", ["a", "ab", "abcdefgh", [chr(i) for i in range(400)]], ids=len)
def test_deflate_has_the_sizes_of_zlib(alphabet):
    strings = texts(40, 12, alphabet, shortest=2) + texts(30, 700, alphabet, shortest=2)
    check([s.encode() for s in strings + relatives(4, 900, alphabet)], "deflate", naive.zlib_size)


@plain_zlib
@past_the_window
def test_deflate_over_several_windows_and_kinds_of_block():
    rng = random.Random(0)
    far = rng.randbytes(300)
    strings = [
        prose(150_000, 0),
        rng.randbytes(70_000),
        # Counts like these make a Huffman code too deep.
        bytes(rng.choices(range(256), [1.05**-i for i in range(256)], k=34_000)),
        b"a" * 100_000,
        # Matches just within and beyond reach.
        b"".join(far + bytes(gap - 300) for gap in (32_505, 32_506, 32_507, 32_768)) + far,
        prose(2047, 1),
        b"ab",
    ]
    check(strings, "deflate", naive.zlib_size)


def test_bzip2_and_xz_have_the_sizes_of_their_libraries():
    def xz(data):
        options = {"id": lzma.FILTER_LZMA2, "dict_size": 4096}
        return len(lzma.compress(data, lzma.FORMAT_RAW, filters=[options])) - 4

    check(SHORT[-5:], "bzip2", lambda data: len(bz2.compress(data)) - 24)
    check(SHORT[-5:], "xz", xz)


@pytest.mark.parametrize("compressor", NAMES)
def test_short_strings(compressor):
    found = gr.NCD(compressor)(["banana", "ananas", "banana", "q"])
    assert found[0, 2] == found[0, 0] == 0
    assert found[0, 1] > 0.3
    assert_array_equal(found, found.T)


@pytest.mark.parametrize(("compressor", "length"), [("zstd", 3_000_000), ("xz", 100_000)])
def test_a_long_window_finds_a_distant_copy(compressor, length):
    s, t = random.Random(0).randbytes(length), random.Random(1).randbytes(length)
    assert_allclose(gr.NCD(compressor)([s], [s + b"!", t]), [[0, 1]], atol=0.02)


def test_a_warning_names_a_compressor_with_a_longer_reach(recwarn):
    s = prose(16_384, 0)
    ncd, zipping = gr.NCD("deflate"), gr.Zipping("deflate")
    ncd([s, s[::-1]])
    ncd([s + s])
    zipping([s, s + s[:9000]])
    assert not recwarn
    for call in lambda: ncd.pair(s, s + b"!"), lambda: zipping([s], [s + s]):
        with pytest.warns(UserWarning, match="32 KiB window.*'zstd'"):
            call()


@pytest.mark.parametrize("compressor", NAMES)
def test_threads_do_not_change_a_bit(compressor):
    strings = [prose(3000, 0)[i:] for i in range(0, 2900, 200)]
    for kind in gr.NCD, gr.Zipping:
        assert_array_equal(kind(compressor, n_jobs=1)(strings), kind(compressor, n_jobs=3)(strings))


@pytest.mark.parametrize(
    ("strings", "unit", "expected"),
    [
        (["é  a", "b"], "char", {"é  a".encode(), b"b"}),
        (["é \t a\n", "b"], "word", {"é a".encode(), b"b"}),
        (["acgu-", "T"], "dna", {b"ACGTN", b"T"}),
        ([["a b", 12], ["a", "12", ""]], "char", {b"a\xffb \xfe12", b"a 12 \xfd"}),
    ],
)
def test_what_is_compressed(strings, unit, expected):
    seen = set()
    gr.NCD(lambda data: seen.add(data) or 1, unit=unit).fit(strings)
    assert seen == expected


@pytest.mark.parametrize("kind", [gr.NCD, gr.Zipping])
def test_a_function_stays_on_the_calling_thread(kind):
    threads = set()
    measure = kind(lambda data: threads.add(threading.get_ident()) or len(data), n_jobs=3)
    strings = [bytes([i]) * 5000 for i in range(30)]
    measure(strings), measure(strings[:20], strings), measure.diag(strings)
    assert threads == {threading.get_ident()}


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda data: 1 / 0, ZeroDivisionError, "division"),
        (zlib.compress, TypeError, r"not a size.*len\(\)"),
        (lambda data: 0, ValueError, "greater than 0"),
        (lambda data: np.nan, ValueError, "finite"),
    ],
)
def test_a_failing_function(function, error, message):
    measure = gr.NCD(function)
    for call in [lambda: measure(SHORT), *[lambda: measure.pair("ab", "cd")] * 2]:
        with pytest.raises(error, match=message):
            call()


def test_a_row_must_be_longer_than_its_probe():
    measure = gr.Zipping(probe_length=3).fit(["abcd", "abc"])
    assert measure.transform(["abcd"]).shape == (1, 2)
    with pytest.raises(ValueError, match=r"X\[1\] has length 3 .*probe_length=3.*shorten"):
        measure(["abcd", "abc"])
    with pytest.raises(ValueError, match="s has length 1 "):
        gr.Zipping().pair("a", "abc")
