"""The model file: an uncompressed zip archive of JSON, arrays and tables, with no pickle in it."""

import io
import json
import os
import zipfile
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from gramian import _core
from gramian._learn.answers import Predictor
from gramian._learn.model import Model
from gramian._runtime.errors import InputError, InputTypeError
from gramian._runtime.files import open_input, whole_file
from gramian._runtime.naming import public

FILE_FORMAT = 2
_INDEX = "gramian.json"
_ESTIMATORS = ("Classifier", "Regressor")


@public
@dataclass(frozen=True)
class Saved:
    """What `save` wrote.

    Attributes
    ----------
    size : int
        The file's bytes.
    full_score, pruned_score : float or None
        If weights were pruned: the accuracy, or R², on unseen strings before and after.
    """

    size: int
    full_score: float | None
    pruned_score: float | None


@public
def load(path: str | os.PathLike[str], *, light: bool = False) -> Any:
    """Return the `Classifier` or `Regressor` that was saved in a file.

    Nothing in the file is run as code. With `light`, the result is a `Predictor`, which gives the
    same answers and starts sooner.

    Examples
    --------
    >>> import gramian as gr, pathlib, tempfile
    >>> model = gr.Classifier().fit(["aaa", "aab", "xyz", "xyy"], [0, 0, 1, 1])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     saved = model.save(pathlib.Path(folder, "letters.gramian"))
    ...     gr.load(pathlib.Path(folder, "letters.gramian")).predict(["xxy"])
    array([1])
    """
    with open_input(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                index = json.loads(_entry(archive, _INDEX))
                if index["format"] <= FILE_FORMAT:
                    return _restored(archive, index, light)
        except MemoryError:
            raise
        # Whatever a damaged file sets off, its reader wants to hear one thing.
        except Exception as error:
            raise InputError(
                f"{os.fspath(path)} is damaged, or is not a gramian model ({error}). Copy it "
                f"again, or train the model anew."
            ) from None
    raise InputError(
        f"{os.fspath(path)} was saved in format {index['format']} by a newer gramian, and gramian "
        f"{_core.__version__} reads formats up to {FILE_FORMAT}. Upgrade gramian."
    )


def _restored(archive: zipfile.ZipFile, index: dict[str, Any], light: bool) -> Any:
    model = Model.restored(_decoded(index["model"], archive))
    if light:
        predictor = Predictor()
        predictor._model = model
        return predictor
    if index["kind"] not in _ESTIMATORS:
        raise ValueError(f"it holds a {index['kind']}")
    state = _decoded(index["estimator"], archive)
    estimator = getattr(import_module("gramian"), index["kind"])(**state.pop("parameters"))
    chosen = {name: state[name] for name in ("measure_", "loss_", "alpha_", "idf_")}
    vars(estimator).update(chosen, _model=model)
    return estimator


def encoded(kind: str, estimator: dict[str, Any], model: Model) -> dict[str, bytes]:
    """The entries of the archive, by name."""
    entries: dict[str, bytes] = {}
    index = {
        "format": FILE_FORMAT,
        "written by": f"gramian {_core.__version__}",
        "kind": kind,
        "estimator": _encoded(estimator, entries),
        "model": _encoded(model.state(), entries),
    }
    return {_INDEX: json.dumps(index).encode()} | entries


def size_of(entries: dict[str, bytes]) -> int:
    """At least the size of the archive."""
    return sum(len(content) + 2 * len(name) + 140 for name, content in entries.items()) + 100


def write(path: str | os.PathLike[str], entries: dict[str, bytes]) -> int:
    """Returns the size of the archive."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{os.fspath(path)} is not a regular file. Name a file for the model.")
    with whole_file(path) as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in entries.items():
                # Without today's date, equal models are equal files.
                archive.writestr(zipfile.ZipInfo(name), content)
        return file.tell()


def _entry(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError("it has been packed again")
    return archive.read(name)


def _encoded(value: Any, entries: dict[str, bytes]) -> Any:
    """JSON for `value`. All but scalars and lists become an object with one key, their kind."""

    def stored(suffix: str, content: bytes) -> str:
        entries[name := f"{len(entries)}.{suffix}"] = content
        return name

    def each(items: Any) -> list[Any]:
        return [_encoded(item, entries) for item in items]

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, dict):
        return {"dict": [each(pair) for pair in value.items()]}
    if isinstance(value, bytes):
        return {"file": stored("bin", value)} if len(value) > 200 else {"hex": value.hex()}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": each(value)}
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        return {"array": stored("npy", buffer.getvalue())}
    if isinstance(value, np.random.RandomState):
        return None
    if value in (np.float32, np.float64, float):
        return {"type": np.dtype(value).name}
    if isinstance(value, import_module("gramian").Measure):
        return {"measure": [type(value).__name__, _encoded(value.__getstate__(), entries)]}
    raise InputTypeError(
        f"{value!r:.60} cannot go into a model file, which holds no code. Use pickle for a model "
        f"that has a function or an object of your own."
    )


def _decoded(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decoded(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    content = _decoded(content, archive)
    readers: dict[str, Any] = {
        "tuple": tuple,
        "dict": dict,
        "hex": bytes.fromhex,
        "file": lambda name: _entry(archive, name),
        "objects": lambda items: np.array(items, object),
        "array": lambda name: np.load(io.BytesIO(_entry(archive, name)), allow_pickle=False),
        "type": {"float32": np.float32, "float64": np.float64}.__getitem__,
        "measure": lambda pair: _measure(*pair),
    }
    return readers[kind](content)


def _measure(name: str, state: dict[str, Any]) -> Any:
    package = import_module("gramian")
    kind = getattr(package, name) if name in package.__all__ else None
    if not isinstance(kind, type) or not issubclass(kind, package.Measure):
        raise ValueError(f"this release has no measure {name}")
    measure: Any = object.__new__(kind)
    measure.__setstate__(state)
    return measure
