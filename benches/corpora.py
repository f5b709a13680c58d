"""The benchmarks' data, as fresh lists of `str` read without gramian."""

import lzma
import random
import tarfile
from pathlib import Path


def rows(data: Path, name: str, *parts: str) -> tuple[list[str], list[str]]:
    """Texts and labels of a set of `label TAB text` files."""
    text = "".join(
        lzma.decompress((data / name / f"{p}.tsv.xz").read_bytes()).decode() for p in parts
    )
    cells = [line.split("\t", 1) for line in text.split("\n") if line]
    return [text for _, text in cells], [label for label, _ in cells]


def reuters(data: Path) -> list[str]:
    return rows(data, "reuters-r8", "train", "test")[0]


def books(data: Path, name: str) -> tuple[list[str], list[str]]:
    """Texts, with white space collapsed, and authors."""
    texts = {}
    with tarfile.open(data / name / "texts.tar.xz") as archive:
        for member in archive:
            if file := archive.extractfile(member):
                texts[member.name] = " ".join(file.read().decode().split())
    return [texts[path] for path in sorted(texts)], [Path(p).parent.name for p in sorted(texts)]


def passages(data: Path, count: int, length: int) -> list[str]:
    """Passages of the English novels that do not overlap, in a seeded random order."""
    novels, _ = books(data, "english-novels")
    pieces = [t[i : i + length] for t in novels for i in range(0, len(t) - length + 1, length)]
    return sample(pieces, count)


def dna(data: Path, task: str) -> list[str]:
    files = [data / "dna-tfbs" / f"{task}.{part}.fasta.xz" for part in ("train", "test")]
    lines = [line for file in files for line in lzma.decompress(file.read_bytes()).decode().split()]
    return [line for line in lines if not line.startswith(">")]


def words(name: str = "american-english-large") -> list[str]:
    """A word list of Debian's wamerican-large or wngerman."""
    return (Path("/usr/share/dict") / name).read_text(encoding="utf-8").split()


def sample(strings: list[str], count: int) -> list[str]:
    return random.Random(0).sample(strings, count)
