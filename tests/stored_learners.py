"""The learners whose files and pickles every release must open, and the script that stores them.

    python tests/stored_learners.py

It adds what has no file yet. A stored file is never changed or removed.
"""

import json
import pickle
from pathlib import Path

from sklearn.base import clone

import gramian as gr
from gramian._base.measure import FORMAT_VERSION
from gramian._learn.files import FILE_FORMAT

FOLDER = Path(__file__).parent / "trust" / "learners"
TEXTS = [
    *("the rain in spain", "a plain train ran", "she sells sea shells", "on the sea shore"),
    *("el niño come piñas", "la niña camina", "por la montaña", "en la mañana"),
]
LABELS = ["en"] * 4 + ["es"] * 4
NEW = ["the main shore of spain", "una mañana en españa", "gattaca", ""]
_SUM = gr.Intersection(n=2) + gr.Presence(n=1, unit="word") + gr.Spectrum(n=2, unit="dna-canonical")
LEARNERS = {
    "table": (gr.Classifier(gr.Bhattacharyya(n=(1, 3)), idf=True, lowercase=True), LABELS),
    "pruned": (gr.Classifier(gr.Intersection(n=(1, 6), normalize=True)), LABELS),
    "many-labels": (gr.Classifier(_SUM), [{i, i + 1} for i in range(8)]),
    "matrix": (gr.Classifier(gr.KLDivergence(n=2), loss="hinge"), [3, 3, 3, 4, 4, 5, 5, 5]),
    "landmarks": (gr.Regressor(gr.JensenShannon(n=2), n_components=4), range(8)),
}
VOTE = gr.Vote(gr.Hellinger(n=2), 3)


def answers(model):
    assessed = model.assess(NEW)
    probabilities = assessed.probabilities
    return [assessed.scores.tolist(), [] if probabilities is None else probabilities.tolist()]


def main():
    files, pickles = FOLDER / f"file-{FILE_FORMAT}", FOLDER / f"pickle-{FORMAT_VERSION}"
    for name, (learner, y) in (LEARNERS | {"vote": (VOTE, LABELS)}).items():
        model = clone(learner).fit(TEXTS, y)
        for file in files / f"{name}.gramian", pickles / f"{name}.pickle":
            is_pickle = file.suffix == ".pickle"
            if file.exists() or name == ("pruned" if is_pickle else "vote"):
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            if is_pickle:
                file.write_bytes(pickle.dumps(model, protocol=5))
            else:
                model.save(file, 9000 if name == "pruned" else None)
            stored = model if is_pickle else gr.load(file)
            file.with_suffix(".json").write_text(json.dumps(answers(stored)) + "\n")


if __name__ == "__main__":
    main()
