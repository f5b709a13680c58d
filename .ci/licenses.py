"""Write THIRD-PARTY-LICENSES.txt from Cargo.lock, or with --check say whether it is current."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOTICES = ROOT / "THIRD-PARTY-LICENSES.txt"
TARGETS = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]
# Of the licences that a crate offers, the first of these is taken. Any other needs a decision.
ACCEPTED = [
    "MIT",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSD-3-Clause AND BSD-2-Clause",
    "Zlib",
    "bzip2-1.0.6",
]
# How a crate with Unicode's data says so. That licence is given beside the crate's own.
WITH_TABLES = " AND Unicode-3.0"
# The C libraries inside crates: the name, the licence and the file with its text.
BUNDLED = {
    "liblzma-sys": ("liblzma of XZ Utils", "0BSD", "xz/COPYING.0BSD"),
    "libsais-sys": ("libsais, Copyright (c) Ilya Grebnov", "Apache-2.0", "libsais/LICENSE"),
    "zstd-sys": ("Zstandard", "BSD-3-Clause", "zstd/LICENSE"),
}
HEADER = """\
gramian's extension module is linked statically with the software below. Each group of names is
followed by its licence. Where a crate offers a choice, the licence named is the one taken. Some
crates are linked on one operating system only. Written by `make licenses`.
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def linked() -> set[str]:
    """The name and version of each crate in some wheel: not macros, nor build tools."""
    tree = cargo(
        *("tree", "--package=gramian-bindings", "--edges=normal,no-proc-macro", "--prefix=none"),
        *(f"--target={target}" for target in TARGETS),
    )
    return {" ".join(line.split()[:2]) for line in tree.splitlines()}


def chosen(crate: dict) -> str:
    terms = (crate["license"] or "").removesuffix(WITH_TABLES).strip("()")
    offered = terms.replace("/", " OR ").split(" OR ")
    for name in ACCEPTED:
        if name in offered:
            return name
    sys.exit(f"{crate['name']} is under {crate['license']!r}, which is not in ACCEPTED.")


def notices() -> str:
    crates = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    folders = {crate["name"]: Path(crate["manifest_path"]).parent for crate in crates}
    apache = folders["libsais-sys"] / "libsais/LICENSE"
    users = defaultdict(list)

    def add(name: str, license: str, *files: Path) -> None:
        texts = (file.read_text("utf-8").strip("\n") for file in files)
        users["\n\n".join(texts)].append(f"{name} ({license})")

    add("The Rust standard library, with the crates inside it", "Apache-2.0", apache)
    unicode = folders["unicode-ident"] / "LICENSE-UNICODE"
    add("The Unicode tables of the Rust standard library", "Unicode-3.0", unicode)
    wanted = linked()
    for crate in sorted(crates, key=lambda crate: (crate["name"], crate["version"])):
        name, folder = f"{crate['name']} v{crate['version']}", Path(crate["manifest_path"]).parent
        if name not in wanted or crate["source"] is None:
            continue
        license = chosen(crate)
        files = [file for file in sorted(folder.iterdir()) if file.name.upper().startswith("LICEN")]
        if license == "MIT":
            files = [file for file in files if "MIT" in file.name.upper()] or files
        if not files and "Apache-2.0" in crate["license"]:
            license, files = "Apache-2.0", [apache]  # this text names no holder, so it serves any
        if not files:
            sys.exit(f"{name} has no licence file.")
        add(name, license, *files, *sorted(folder.glob("NOTICE*")))
        if crate["license"].endswith(WITH_TABLES):
            add(f"The Unicode tables of {name}", "Unicode-3.0", unicode)
        if crate["name"] in BUNDLED:
            library, license, file = BUNDLED[crate["name"]]
            add(f"{library}, in {name}", license, folder / file)
        elif crate["links"] and any(folder.rglob("*.c")):
            sys.exit(f"{name} has a C library inside it. Add that to BUNDLED.")
    rule = "=" * 100
    groups = ("\n".join([rule, *names, rule, "", text, ""]) for text, names in users.items())
    return "\n".join([HEADER, *groups])


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        NOTICES.write_text(notices(), "utf-8", newline="\n")
    elif NOTICES.read_text("utf-8") != notices():
        sys.exit(f"{NOTICES.name} does not match Cargo.lock. Run `make licenses`.")
