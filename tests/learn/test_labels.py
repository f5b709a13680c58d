"""Labels come back just as they were given."""

import numpy as np
import pytest

import gramian as gr
from gramian._runtime.labels import encode_labels

TEXTS = ["aaa", "aab", "xyz", "xyy", "mno", "mnn"]
KINDS = {
    "large numbers": lambda: [-1, 2**63 + 1, 2**63 + 2],
    "closing NULs": lambda: ["a", "a\0", "b"],
    "bytes": lambda: [b"a", b"a\0", b"b"],
    "small numbers": lambda: np.array([1, 2, 3], np.uint8),
    "objects": lambda: np.array(["a", "b", "c"], object),
    "StringDType": lambda: np.array(["a", "b", "c"], np.dtypes.StringDType()),
}


@pytest.mark.parametrize("kind", KINDS)
def test_labels_survive_fitting_and_saving(kind, tmp_path):
    if kind == "StringDType" and not hasattr(np.dtypes, "StringDType"):
        pytest.skip("NumPy 1 has no StringDType")
    labels = KINDS[kind]()
    y = np.repeat(labels, 2) if isinstance(labels, np.ndarray) else sorted(labels * 2)
    model = gr.Classifier().fit(TEXTS, y)
    model.save(tmp_path / "model")
    for each in (model, gr.load(tmp_path / "model"), gr.Vote(gr.Hellinger(n=1)).fit(TEXTS, y)):
        assert each.predict(TEXTS).tolist() == list(y)


@pytest.mark.parametrize(
    ("labels", "row"),
    [(["a", 1], 1), ([None, "a"], 0), (["a", np.nan], 1), ([1.0, np.inf], 1), (["a", b"a"], 1)],
)
def test_an_unusable_label_is_named(labels, row):
    with pytest.raises(gr.InputError) as caught:
        encode_labels(labels, 2, "groups")
    assert (caught.value.parameter, caught.value.row) == ("groups", row)
