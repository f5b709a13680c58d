"""All substrings of strings that share long stretches, where the suffix tree's paths are chains."""

import random
import subprocess
import sys

import naive_ngrams as naive
import numpy as np
import pytest
import sklearn

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore:n=:UserWarning")

KERNELS = [gr.Intersection, gr.Spectrum, gr.Presence]


def bases(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def variants(rng, string, count):
    places = [rng.randrange(len(string)) for _ in range(count)]
    return [string[:at] + rng.choice(["A", "C", "GT", "N", ""]) + string[at + 1 :] for at in places]


def panel(shape):
    rng = random.Random(shape)
    string = bases(rng, 60)
    match shape:
        case "variants":
            return variants(rng, string, 40)
        case "prefixes":
            return [string[:length] for length in range(0, 61, 2)]
        case "families":  # each too small a share of the strings for dense layers
            strings = [v for _ in range(4) for v in variants(rng, bases(rng, 40), 24)]
            return rng.sample(strings, len(strings))
        case "twice":
            return [v + "N" + rng.choice([v, string, ""]) for v in variants(rng, string[:40], 40)]
        case "repeats":  # many suffixes of one string on each chain
            many = "".join(s + "N" for s in variants(rng, string[:24], 16))
            return [many, *variants(rng, string[:24], 60), many[::-1], many[7:]]


@pytest.mark.parametrize("shape", ["variants", "prefixes", "families", "twice", "repeats"])
@pytest.mark.parametrize(
    "parameters",
    [
        {"n": (1, None), "unit": "dna"},
        {"n": (7, 19), "decay": 1.2, "normalize": True},
        {"n": (2, None), "decay": 0.8, "unit": "dna-canonical"},
    ],
    ids=["plain", "bounded", "canonical"],
)
def test_values_are_those_of_the_definition(shape, parameters):
    Y = panel(shape)
    X = [Y[0], Y[-1], Y[5][3:] + Y[9], Y[7][:20] + "T" + Y[7][20:], "TTTT"]
    for kernel in (kernel(**parameters) for kernel in KERNELS):
        expected = naive.matrix(kernel, X, Y)
        tolerance = 1e-12 if "decay" in parameters else 0
        np.testing.assert_allclose(kernel(X, Y), expected, rtol=tolerance)
        np.testing.assert_allclose(kernel(Y)[[0, -1]], expected[:2], rtol=tolerance)


@pytest.mark.parametrize("kernel", KERNELS)
def test_more_columns_than_one_slab(kernel):
    rng = random.Random(0)
    large, small = variants(rng, bases(rng, 24), 60), variants(rng, bases(rng, 24), 30)
    distinct = [*large, *small]
    chosen = rng.choices(range(90), k=1500)
    kernel = kernel(n=(1, None))
    expected = naive.matrix(kernel, distinct[::11], distinct)[:, chosen]
    with sklearn.config_context(working_memory=0.0001):
        found = kernel(distinct[::11], [distinct[i] for i in chosen])
    np.testing.assert_array_equal(found, expected)


def test_neighbours_count_the_chains():
    Y = panel("families")
    kernel = gr.Spectrum(n=(1, None), normalize=True).fit(Y)
    K = kernel(Y[:9], Y)
    found = kernel.nearest(Y[:9], k=3)
    np.testing.assert_allclose(found[0], -np.sort(-K)[:, :3], rtol=1e-12)


def test_the_bits_do_not_depend_on_the_threads():
    rng = random.Random(1)
    Y = variants(rng, bases(rng, 300), 200)
    one, two = (gr.Spectrum(n=(1, None), decay=0.97, n_jobs=jobs)(Y) for jobs in (1, 2))
    assert np.array_equal(one, two)


GROWTH = """
import random, re, sys, gramian as gr
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
rng = random.Random(0)
bases = lambda: "".join(rng.choices("ACGT", k=1000))
base = bases()
strings = {
    "unrelated": lambda: [bases() for _ in range(250)],
    "variants": lambda: [base[:i] + "N" + base[i + 1 :] for i in range(0, 1000, 4)],
    "prefixes": lambda: [base[:i] for i in range(750, 1000)],
}[sys.argv[1]]()
kernel = gr.Spectrum(n=(1, None), n_jobs=1)
kernel(["ab"])
before = peak()
kernel(strings), kernel(strings[:100], strings)
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's record of peak memory")
def test_they_take_at_most_twice_the_memory_of_unrelated_strings():
    unrelated, *related = (
        int(subprocess.check_output([sys.executable, "-c", GROWTH, shape]))
        for shape in ("unrelated", "variants", "prefixes")
    )
    assert max(related) <= 2 * unrelated
