"""The learners whose files and pickles every release must open, and the script that stores them.

    python tests/stored_learners.py

It adds what has no file yet. A stored file is never changed or removed.
"""

import json
import pickle
from pathlib import Path

from languages import sentences
from sklearn.base import clone
from writers import write

import gramian as gr
from gramian._base.measure import FORMAT_VERSION
from gramian._learn.files import FILE_FORMAT
from gramian.gp import StringKernel

FOLDER = Path(__file__).parent / "robustness" / "learners"
OTHERS_FOLDER = FOLDER.with_name("others")
AUTHORS = list("ABCDEFGH") * 2
TEXTS = [
    *("the rain in spain", "a plain train ran", "she sells sea shells", "on the sea shore"),
    *("el niño come piñas", "la niña camina", "por la montaña", "en la mañana"),
]
LABELS = ["en"] * 4 + ["es"] * 4
MANY = sentences(60)
NEW = ["the main shore of spain", "una mañana en españa", "gattaca", ""]
_SUM = gr.Intersection(n=2) + gr.Presence(n=1, unit="word") + gr.Spectrum(n=2, unit="dna-canonical")
LEARNERS = {
    "table": (gr.Classifier(gr.Bhattacharyya(n=(1, 3)), idf=True, lowercase=True), LABELS),
    "pruned": (gr.Classifier(gr.Intersection(n=(1, 6), normalize=True)), LABELS),
    "many-labels": (gr.Classifier(_SUM), [{i, i + 1} for i in range(8)]),
    "matrix": (gr.Classifier(gr.KLDivergence(n=2), loss="hinge"), [3, 3, 3, 4, 4, 5, 5, 5]),
    "landmarks": (gr.Regressor(gr.JensenShannon(n=2), n_components=4), range(8)),
    "default": (gr.Classifier(), LABELS),
    "calibrated": (gr.Classifier(gr.Bhattacharyya(n=(1, 2), normalize=True)), MANY[1]),
}
VOTE = gr.Vote(gr.Hellinger(n=2), 3)


def fitted(name, **options):
    learner, y = (VOTE, LABELS) if name == "vote" else LEARNERS[name]
    return clone(learner).set_params(**options).fit(TEXTS if len(y) == len(TEXTS) else MANY[0], y)


def answers(model):
    assessed = model.assess(NEW)
    probabilities = assessed.probabilities
    return [assessed.scores.tolist(), [] if probabilities is None else probabilities.tolist()]


def verdicts(verifier):
    return verifier.decision_function([write("B", "new", 300), write("Z", "new", 300)])


# What makes each, and what to ask of it.
OTHERS = {
    "verifier": (
        lambda: gr.Verifier().fit([write(a, i, 300) for i, a in enumerate(AUTHORS)], AUTHORS),
        verdicts,
    ),
    "string-kernel": (lambda: StringKernel(gr.Subsequence(n=2)), lambda kernel: kernel(TEXTS)),
}


def main():
    for name, (make, ask) in OTHERS.items():
        file = OTHERS_FOLDER / f"pickle-{FORMAT_VERSION}" / f"{name}.pickle"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(pickle.dumps(made := make(), protocol=5))
            file.with_suffix(".json").write_text(json.dumps(ask(made).tolist()) + "\n")
    files, pickles = FOLDER / f"file-{FILE_FORMAT}", FOLDER / f"pickle-{FORMAT_VERSION}"
    for name in *LEARNERS, "vote":
        model = fitted(name)
        for file in files / f"{name}.gramian", pickles / f"{name}.pickle":
            is_pickle = file.suffix == ".pickle"
            if file.exists() or name == ("pruned" if is_pickle else "vote"):
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            if is_pickle:
                file.write_bytes(pickle.dumps(model, protocol=5))
            else:
                model.save(file, 7000 if name == "pruned" else None, with_strings=True)
            stored = model if is_pickle else gr.load(file)
            file.with_suffix(".json").write_text(json.dumps(answers(stored)) + "\n")


if __name__ == "__main__":
    main()
