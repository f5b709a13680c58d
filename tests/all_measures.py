"""One table of every measure and wrapper, for the tests that all of them must pass."""

import zlib

from sklearn.base import clone

import gramian as gr


def deflated_size(data):
    return len(zlib.compress(data, 1, wbits=-10))


_COSINE = gr.Spectrum(n=2, normalize=True)

# Their values are whole numbers, so every route must give the very same.
COUNTS = [
    gr.Intersection(),
    gr.Intersection(n=(2, None)),
    gr.Spectrum(n=(1, 3)),
    gr.Spectrum(n=(1, 2), unit="word"),
    gr.Presence(n=4, unit="byte"),
    gr.Spectrum(n=3, unit="dna-canonical"),
    gr.Intersection(n=(1, 2), unit="protein"),
    gr.GappedKmer(n=4, gaps=1),
    gr.Mismatch(n=3),
    gr.GappyPair(unit="dna-canonical"),
    2 * gr.Intersection(n=2) + gr.Presence(n=1) * gr.Spectrum(n=3) + 1,
]
MEASURES = [
    *COUNTS,
    gr.Intersection(n=(2, 4), normalize=True),
    gr.Spectrum(n=(1, None), decay=0.5, normalize=True),
    *(gr.JensenShannon(weighting, n=(1, 3)) for weighting in ("uniform", "length", "counts")),
    gr.JensenTsallis(q=0.5, n=2),
    gr.JensenTsallis(q=1.5, weighting="length", normalize=True),
    gr.Bhattacharyya(),
    gr.Bhattacharyya(smoothing=0.1, n=(1, 2)),
    gr.Bhattacharyya(smoothing=0.5, posterior=True, normalize=True),
    gr.Heat(n=2),
    gr.Fisher(),
    gr.GappedKmer(n=5, gaps=2, max_mismatches=1, normalize=True),
    gr.Mismatch(n=3, unit="dna-canonical", normalize=True),
    gr.GappyPair(n=2, normalize=True),
    gr.WeightedDegree(n=4, shift=3, normalize=True),
    gr.Subsequence(n=(2, 3), normalize=True),
    gr.LocalAlignment(substitution=(2, -3), normalize=True),
    gr.JSDivergence(n=(2, 3)),
    gr.Hellinger(),
    gr.KLDivergence(n=2),
    *(gr.ZivMerhav(method) for method in ("original", "modified", "match-length")),
    gr.ZivMerhav(dictionary_size=200, lookahead=4),
    gr.BlockSorting(),
    gr.BlockSorting(segment_length=16, alphabet_size=256, unit="byte"),
    gr.Zipping(),
    gr.NCD("xz"),
    gr.MashDistance(2, unit="char"),
    gr.NCD(),
    gr.NCD(deflated_size),
    gr.CompressionJS(),
    gr.CompressionJS("shared-segments"),
    gr.CompressionJS("sampled", order=1),
    gr.CompressionJS("sampled", form="kl", estimator="lempel-ziv"),
    gr.ContextJensenShannon(segment_length=32),
    gr.ContextJensenShannon(weighting="counts", normalize=True),
    gr.Exp(gr.CompressionJS("shared-segments")),
    gr.Exp(gr.ZivMerhav("modified"), t=0.2),
    gr.Centered(gr.BlockSorting(segment_length=16)),
    gr.Definite(gr.ZivMerhav()),
    gr.Exp(_COSINE),
    gr.Exp(gr.JSDivergence(n=2), t=3),
    gr.Exp(gr.KLDivergence(n=2), t="median"),
    gr.Centered(gr.KLDivergence(n=2)),
    gr.Distance(_COSINE),
    gr.Distance(gr.Fisher(n=2)),
    gr.Definite(gr.Heat(n=1, t=9)),
    gr.Definite(gr.Heat(n=1, t=9), "shift"),
    gr.Definite(gr.KLDivergence(n=2)),
    gr.Definite(gr.KLDivergence(n=2), "shift"),
    0.5 * gr.Hellinger(n=2) + gr.KLDivergence(n=1),
    gr.Delta(20, n=2, unit="char"),
    gr.Delta(30, "eder", n=(1, 2), unit="char"),
    gr.Exp(gr.Delta(20, "burrows", n=2, unit="char")),
    gr.Aligned([_COSINE, gr.Fisher(n=1), gr.Presence(n=3)]),
]

# One measure for each body of code that can be interrupted or run out of memory.
FAMILIES = {
    "counts": gr.Intersection(n=(3, 5), normalize=True),
    "all substrings": gr.Spectrum(n=(1, None), decay=0.5, normalize=True),
    "words": gr.Presence(n=(1, 2), unit="word", normalize=True),
    "distributions": gr.JensenShannon(n=4),
    "with a prior": gr.KLDivergence(n=4),
    "lanes": gr.GappedKmer(n=6, gaps=2, normalize=True),
    "gappy pairs": gr.GappyPair(normalize=True),
    "parsing": gr.ZivMerhav("modified"),
    "block sorting": gr.BlockSorting(),
    "deflate": gr.NCD("deflate"),
    "a library's compressor": gr.Zipping("zstd"),
    "mixture": gr.CompressionJS(),
    "sampled": gr.CompressionJS("sampled"),
    "shared segments": gr.ContextJensenShannon(),
    "z-scores": gr.Delta(200, n=3, unit="char"),
    "cellwise": gr.Exp(gr.Distance(_COSINE), t="median") + _COSINE,
    "centred": gr.Centered(gr.JSDivergence()),
    "repaired": gr.Definite(gr.Hellinger()),
}


def affordable(measure, strings):
    """Fewer of `strings` for a measure that goes over both strings for each pair."""
    slow = isinstance(measure, gr.BlockSorting | gr.NCD | gr.Zipping | gr.CompressionJS)
    slow |= isinstance(measure, gr.GappedKmer)
    return strings[: max(24, len(strings) // 12)] if slow else strings


def changed(measure, **parameters):
    return clone(measure).set_params(**parameters)


def has_own_training_matrix(measure):
    """Whether it is the exception to the rule that ``m(X)`` is what `X` would get as new rows."""
    return isinstance(measure, gr.Definite) and (
        measure.repair == "shift" or not measure.measure.is_kernel
    )
