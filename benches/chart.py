"""Draw the README's chart from the first table of docs/performance.md.

python benches/chart.py
"""

from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"


def main() -> None:
    section = (DOCS / "performance.md").read_text("utf-8").split("## Whole matrices")[1]
    lines = section.split("\n#")[0].replace("`", "").splitlines()
    header, *cells = (line.strip("| ").split(" | ") for line in lines if line.startswith("| "))
    rows = [dict(zip(header, row, strict=True)) for row in cells]
    rows.sort(key=lambda row: float(row["times as fast"]))
    ratios = [float(row["times as fast"]) for row in rows]
    figure = Figure(figsize=(9, 3.9), layout="constrained")
    axes = figure.subplots()
    names = [f"{row['strings']}, {row['measure']}" for row in rows]
    bars = axes.barh(names, ratios, color="#0072b2")
    times = [
        f"{ratio:.0f}×   {row['gramian']} against {row['baseline']}"
        for ratio, row in zip(ratios, rows, strict=True)
    ]
    axes.bar_label(bars, times, padding=4, fontsize="small")
    axes.set(xticks=[], xlim=(0, 1.55 * ratios[-1]))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.suptitle("Speed beside CountVectorizer and the fastest product, on two cores")
    figure.savefig(DOCS / "images" / "speed.png", dpi=120)


if __name__ == "__main__":
    main()
