"""Draw the README's chart from the first table of docs/performance.md.

python benches/chart.py
"""

from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
PEERS = ("sparse_dot_topn", "SciPy", "dense BLAS")


def main() -> None:
    section = (DOCS / "performance.md").read_text("utf-8").split("## Whole matrices")[1]
    lines = section.split("\n## ")[0].replace("`", "").splitlines()
    rows = [line[2:].split(" | ") for line in lines if line.startswith("| ")]
    rows = sorted((row for row in rows if row[2] in PEERS), key=lambda row: float(row[4]))
    figure = Figure(figsize=(9, 3.9), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([row[0] for row in rows], [float(row[4]) for row in rows], color="#0072b2")
    times = [
        f"{float(ratio):.0f}×   {ours.split(',')[0]} against {peer.split(',')[0]}"
        for _, ours, _, peer, ratio, *_ in rows
    ]
    axes.bar_label(bars, times, padding=4, fontsize="small")
    axes.set(xticks=[], xlim=(0, 1.5 * float(rows[-1][4])))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.suptitle("Speed beside CountVectorizer and the fastest product, on two cores")
    figure.savefig(DOCS / "images" / "speed.png", dpi=120)


if __name__ == "__main__":
    main()
