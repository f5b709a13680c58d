"""Install each wheel or source distribution in a new environment, and use it there."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

USE = """
import importlib.metadata, pathlib, sys
import gramian as gr

assert pathlib.Path(gr.__file__).resolve().is_relative_to(pathlib.Path(sys.prefix).resolve())
files = {file.name for file in importlib.metadata.files("gramian")}
assert {"LICENSE", "THIRD-PARTY-LICENSES.txt", "py.typed", "_core.pyi"} <= files
for name in gr.__all__:
    getattr(gr, name)
assert gr.Spectrum(n=2)(["abab", "bab"]).tolist() == [[5, 3], [3, 2]]
assert gr.suffix_array("banana").tolist() == [5, 3, 1, 0, 4, 2]
for compressor in "deflate", "bzip2", "xz", "zstd":
    texts = [" ".join(str(i**power) for i in range(300)) for power in (2, 3)]
    same, other = gr.NCD(compressor)(texts[:1], texts)[0]
    assert same < other, compressor
"""


def try_package(package: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment.pop("PYO3_PYTHON", None)
    with tempfile.TemporaryDirectory() as folder:
        venv.create(Path(folder, "venv"), with_pip=True)
        programs = Path(folder, "venv", "Scripts" if os.name == "nt" else "bin")
        for command in (
            [programs / "python", "-m", "pip", "install", "--quiet", "--no-compile", package],
            [programs / "python", "-c", USE],
            [programs / "gramian", "demo"],
        ):
            subprocess.run(command, cwd=folder, env=environment, check=True)
    print(f"{package.name} installs and runs.")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        try_package(Path(name).resolve())
