"""The models whose pickles every release must open, and the script that stores them.

    python tests/stored_models.py

It adds the models that have no file yet. A stored file is never changed or removed: a new format
version gets a folder of its own beside the old.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
from sklearn.base import clone

import gramian as gr
from gramian._base.measure import FORMAT_VERSION

FOLDER = Path(__file__).parent / "robustness" / "pickles"
COLUMNS = [
    "the rain in spain stays mainly in the plain",
    "a plain train ran in the rain",
    "el niño come piñas en la mañana",
    "la niña camina por la montaña",
    "she sells sea shells on the sea shore",
]
LABELS = ["en", "en", "es", "es", "en"]
ROWS = ["the main shore of spain", "una mañana en españa"]

_COSINE = gr.Spectrum(n=2, normalize=True)
MODELS = {
    "intersection": gr.Intersection(n=(2, 4), decay=0.5, normalize=True),
    "spectrum": gr.Spectrum(n=(1, None), dtype=np.float32),
    "presence": gr.Presence(n=1, unit="word"),
    "jensen-shannon": gr.JensenShannon("length", n=2),
    "jensen-tsallis": gr.JensenTsallis(q=0.5, n=2, unit="byte"),
    "bhattacharyya": gr.Bhattacharyya(smoothing=0.5, posterior=True, n=2),
    "heat": gr.Heat(t=2, n=2),
    "fisher": gr.Fisher(n=2),
    "gapped-kmer": gr.GappedKmer(5, 2, 1, normalize=True),
    "mismatch": gr.Mismatch(3, 1),
    "gappy-pair": gr.GappyPair(2, 4, unit="protein"),
    "weighted-degree": gr.WeightedDegree(4, 2),
    "subsequence": gr.Subsequence((2, 3), 0.7, decay=2),
    "local-alignment": gr.LocalAlignment(0.4, 9, 2),
    "js-divergence": gr.JSDivergence(n=2),
    "hellinger": gr.Hellinger(n=2),
    "kl-divergence": gr.KLDivergence(n=2),
    "ziv-merhav": gr.ZivMerhav("modified"),
    "block-sorting": gr.BlockSorting(),
    "zipping": gr.Zipping("deflate", probe_length=10),
    "ncd": gr.NCD("deflate"),
    "ncd-auto": gr.NCD(),
    "mash": gr.MashDistance(2, unit="char"),
    "compression-js": gr.CompressionJS(),
    "compression-js-shared-segments": gr.CompressionJS("shared-segments"),
    "compression-js-sampled": gr.CompressionJS("sampled", random_state=3),
    "context-jensen-shannon": gr.ContextJensenShannon(segment_length=8),
    "delta": gr.Delta(20, "burrows"),
    "exp": gr.Exp(gr.KLDivergence(n=2), t="median"),
    "centered": gr.Centered(gr.ZivMerhav()),
    "distance": gr.Distance(_COSINE),
    "definite-clip": gr.Definite(gr.KLDivergence(n=2)),
    "definite-shift": gr.Definite(gr.KLDivergence(n=2), "shift"),
    "sum-and-product": 0.5 * _COSINE + gr.Presence(n=1) * gr.Exp(gr.Hellinger(), "median") + 1,
    "aligned": gr.Aligned([_COSINE, gr.Presence(n=3), gr.Exp(gr.Hellinger(n=1), "median")]),
    "nystroem": gr.Nystroem(gr.Exp(gr.JSDivergence(n=2), "median"), 3, random_state=0),
}


def main():
    folder = FOLDER / f"format-{FORMAT_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in MODELS.items():
        if not (file := folder / f"{name}.pickle").exists():
            fitted = clone(model).fit(COLUMNS, LABELS)
            file.write_bytes(pickle.dumps(fitted, protocol=5))
            file.with_suffix(".json").write_text(json.dumps(fitted.transform(ROWS).tolist()) + "\n")
            print("stored", file, file=sys.stderr)


if __name__ == "__main__":
    main()
