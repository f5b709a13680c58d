"""Repeat the two experiments of "Compression Kernels" (Martins, Aguiar and Figueiredo, 2009).

python benches/paper.py DATA [--picture docs/images/kl-rates.png]

It prints the tables of docs/experiments.md.
"""

import argparse
import sys
import warnings
from collections import Counter
from pathlib import Path

import corpora
import numpy as np
from matplotlib.figure import Figure

import gramian as gr

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from markov import Chain, kl_rate

LENGTH, DRAWS = 10_000, 100
ESTIMATORS = {
    "`ZivMerhav()`": gr.ZivMerhav(),
    '`ZivMerhav("modified")`': gr.ZivMerhav("modified"),
    '`ZivMerhav("match-length")`': gr.ZivMerhav("match-length"),
    "`BlockSorting()`": gr.BlockSorting(),
}
B, M = Chain.memoryless, Chain.binary
SOURCES = {
    "B(0.5), B(0.5)": (B(0.5), B(0.5)),
    "B(0.3), B(0.5)": (B(0.3), B(0.5)),
    "B(0.1), B(0.5)": (B(0.1), B(0.5)),
    "B(0.5), B(0.2)": (B(0.5), B(0.2)),
    "B(0.5), B(0.1)": (B(0.5), B(0.1)),
    "M(0.2, 0.3), M(0.2, 0.3)": (M(0.2, 0.3), M(0.2, 0.3)),
    "M(0.2, 0.3), M(0.4, 0.4)": (M(0.2, 0.3), M(0.4, 0.4)),
    "M(0.2, 0.3), M(0.7, 0.6)": (M(0.2, 0.3), M(0.7, 0.6)),
    "order 2, four symbols": (Chain.sums(0.55, 0.25, 0.1, 0.1), Chain.sums(0.3, 0.3, 0.3, 0.1)),
}
SWEEPS = {
    "Memoryless: B(p) from B(0.5)": lambda p: (B(p), B(0.5)),
    "Markov: M(p, 0.3) from M(0.4, 0.3)": lambda p: (M(p, 0.3), M(0.4, 0.3)),
}
ATTRIBUTORS = {
    "Zipping": gr.Zipping("deflate"),
    "ZM": gr.ZivMerhav(),
    "modified ZM": gr.ZivMerhav("modified"),
    "block sorting": gr.BlockSorting(),
    "block sorting, 16": gr.BlockSorting(16),
}


def estimates(p: Chain, q: Chain) -> np.ndarray:
    """A row for each estimator, and a column for each draw."""
    pairs = [([p.draw(LENGTH, 2 * i)], [q.draw(LENGTH, 2 * i + 1)]) for i in range(DRAWS)]
    return np.array([[measure(*pair).item() for pair in pairs] for measure in ESTIMATORS.values()])


def table(header: list[str], rows: list[list[str]]) -> None:
    for cells in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def rates() -> None:
    rows = []
    for name, (p, q) in SOURCES.items():
        errors = estimates(p, q) - kl_rate(p, q)
        cells = [f"{e.mean():+.3f} / {np.sqrt(np.mean(e**2)):.3f}" for e in errors]
        rows.append([name, f"{kl_rate(p, q):.3f}", *cells])
    table(["P, Q", "true rate", *ESTIMATORS], rows)


def picture(path: Path) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    points, line = np.linspace(0.1, 0.9, 9), np.linspace(0.07, 0.93, 200)
    for axes, (title, sources) in zip(
        figure.subplots(1, 2, sharey=True), SWEEPS.items(), strict=True
    ):
        axes.axhline(0, color="0.85", linewidth=1)
        axes.plot(line, [kl_rate(*sources(p)) for p in line], "k", linewidth=1, label="true rate")
        found = np.array([estimates(*sources(p)) for p in points])
        for i, (name, marker) in enumerate(zip(ESTIMATORS, "os^D", strict=True)):
            means, spreads = found[:, i].mean(axis=1), found[:, i].std(axis=1)
            beside = points + (i - 1.5) * 0.005
            axes.errorbar(beside, means, spreads, fmt=marker, markersize=4, label=name.strip("`"))
        axes.set(title=title, xlabel="p")
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("bits per symbol")
    figure.axes[0].legend(loc="upper center", frameon=False, fontsize="small")
    figure.savefig(path, dpi=120)


def authorship(data: Path) -> None:
    books, authors = corpora.books(data, "italian-authors")
    columns, favourites = [], []
    for measure in ATTRIBUTORS.values():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*32 KiB window")
            raw = measure(books)
        # What Centered(measure) gives, without computing the matrix again.
        centred = raw - (raw.sum(axis=0) - raw.diagonal()) / (len(books) - 1)
        nearest = [(m + np.diag([np.inf] * len(books))).argmin(axis=1) for m in (raw, centred)]
        columns.append(np.array(authors)[nearest] == authors)
        favourites.append(" / ".join(str(np.bincount(found).max()) for found in nearest))

    def row(name: str, chosen: np.ndarray) -> list[str]:
        counts = [" / ".join(map(str, right[:, chosen].sum(axis=1))) for right in columns]
        return [name, str(chosen.sum()), *counts]

    rows = [row(author, np.array(authors) == author) for author in Counter(authors)]
    rows.append(row("**all**", np.ones(len(books), bool)))
    rows.append(["most books with one neighbour", "", *favourites])
    table(["author", "books", *ATTRIBUTORS], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("--picture", type=Path, help="where to draw the first experiment")
    arguments = parser.parse_args()
    rates()
    if arguments.picture:
        picture(arguments.picture)
    authorship(arguments.data)


if __name__ == "__main__":
    main()
