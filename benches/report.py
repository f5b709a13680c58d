"""Make the manual's speed tables, the README's headline and its chart from benches/results.json.

python benches/report.py

`python benches/run.py DATA --record` writes that file. Each piece of text replaces what stands
between `<!-- results: NAME -->` and `<!-- end -->`.
"""

import json
import re
import textwrap
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benches" / "results.json"
PAGES = [ROOT / "README.md", ROOT / "docs" / "performance.md"]
USUAL = "CountVectorizer"
HEADLINE = "10,000 passages, `Intersection(n=5)`"
QUERIES = ("nearest_words", "within_names", "one_sentence", "tiny")
Record: TypeAlias = dict[str, Any]


def rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


def duration(seconds: float) -> str:
    unit, factor = ("µs", 1e6) if seconds < 1e-4 else ("ms", 1e3) if seconds < 0.05 else ("s", 1)
    return f"{rounded(seconds * factor)} {unit}"


def cost(run: Record) -> str:
    memory = f", {run['megabytes']:,.0f} MB" if run["megabytes"] >= 1 else ""
    return duration(run["seconds"]) + memory


def speed(row: Record) -> float:
    return row["peer"]["seconds"] / row["ours"]["seconds"]


def table(header: str, lines: Iterable[Iterable[str]]) -> str:
    rule = "|---" * (header.count("|") + 1) + "|"
    return "\n".join([f"| {header} |", rule, *(f"| {' | '.join(line)} |" for line in lines)])


class Report:
    def __init__(self) -> None:
        self.results = json.loads(RESULTS.read_text("utf-8"))

    def rows(self, *prefixes: str) -> list[Record]:
        runs = self.results["benchmarks"]
        return [
            row
            for p in prefixes
            for name in runs
            if name.startswith(p)
            for row in runs[name]["rows"]
        ]

    def matrices(self) -> list[tuple[Record, Record]]:
        """For each workload, the rows of its strongest rival and of the usual one."""
        pairs = []
        for _, group in groupby(self.rows("speed_dense."), lambda row: row["workload"]):
            rivals = [row for row in group if not row["at_most"]]
            usual = next(row for row in rivals if row["peer_name"].startswith(USUAL))
            pairs.append((min(rivals, key=speed), usual))
        return sorted(pairs, key=lambda pair: -speed(pair[0]))

    def races(self, *prefixes: str, notes: bool = False) -> str:
        lines, last = [], None
        for row in self.rows(*prefixes):
            ours = ["", ""] if row["workload"] == last else [row["workload"], cost(row["ours"])]
            rival = [row["peer_name"], cost(row["peer"]), rounded(speed(row))]
            lines.append([*ours, *rival, *[row["note"]] * notes])
            last = row["workload"]
        return table("task | gramian | rival | its cost | times as fast" + " | note" * notes, lines)

    def headline(self) -> str:
        best, usual = next(p for p in self.matrices() if p[0]["workload"] == HEADLINE)
        genomes = self.rows("speed_long.genomes")[0]
        documents = min(self.rows("speed_long.near_duplicates")[:3], key=speed)
        text = (
            f"The exact `Intersection(n=5)` matrix of 10,000 texts of 1,000 characters takes "
            f"{duration(best['ours']['seconds'])}. That is {rounded(speed(best))} times the "
            f"speed of the strongest rival, {best['peer_name']}, and "
            f"{rounded(speed(usual))} times that of "
            f"`CountVectorizer` with a sparse product. The shared 21-mers of 20 bacteria take "
            f"{duration(genomes['ours']['seconds'])}, {rounded(speed(genomes))} times the speed of "
            f"kmer-db. All near-duplicates among 100,000 documents take "
            f"{duration(documents['ours']['seconds'])}: exact, and "
            f"{rounded(speed(documents))} times the speed of the fastest MinHash."
        )
        return textwrap.fill(text, 105, break_on_hyphens=False)

    def pieces(self) -> dict[str, str]:
        matrices = (
            [
                best["workload"],
                cost(best["ours"]),
                f"{best['peer_name']}: {cost(best['peer'])}",
                rounded(speed(best)),
                cost(usual["peer"]),
                rounded(speed(usual)),
            ]
            for best, usual in self.matrices()
        )
        multiples = (
            [row["workload"], cost(row["ours"]), rounded(1 / speed(row))]
            for row in self.rows("speed_distributions.multiples")
        )
        versions = ", ".join(f"{name} {at}" for name, at in self.results["versions"].items())
        rivals = f"strongest rival | times as fast | `{USUAL}` | times as fast"
        return {
            "headline": self.headline(),
            "matrices": table(f"workload | gramian | {rivals}", matrices),
            "distributions": table(
                "workload | gramian | in times of `Intersection(n=5)`", multiples
            ),
            "long": self.races("speed_long.", notes=True),
            "queries": self.races(*(f"speed_queries.{name}" for name in QUERIES)),
            "versions": textwrap.fill(f"{self.results['machine']}. {versions}.", 105),
        }

    def filled(self, page: Path) -> str:
        pieces = self.pieces()
        return re.sub(
            r"(<!-- results: (\w+) -->\n).*?(<!-- end -->)",
            lambda found: f"{found[1]}\n{pieces[found[2]]}\n\n{found[3]}",
            page.read_text("utf-8"),
            flags=re.DOTALL,
        )

    def draw(self) -> None:
        from matplotlib.figure import Figure

        rows = [best for best, _ in self.matrices()]
        others = self.rows("speed_long.", "speed_queries.nearest_words")
        for _, group in groupby(others, lambda row: row["workload"]):
            if rivals := [row for row in group if not row["at_most"]]:
                rows.append(min(rivals, key=speed))
        rows.sort(key=speed)
        figure = Figure(figsize=(11, 5), layout="constrained")
        axes = figure.subplots()
        names = [row["workload"].replace("`", "") for row in rows]
        bars = axes.barh(names, list(map(speed, rows)), color="#0072b2")
        times = [
            f"{rounded(speed(row))}×   {duration(row['ours']['seconds'])} against "
            f"{duration(row['peer']['seconds'])}, {row['peer_name']}"
            for row in rows
        ]
        axes.bar_label(bars, times, padding=4, fontsize="small")
        axes.set(xticks=[], xlim=(0, 2.1 * speed(rows[-1])))
        axes.tick_params(length=0, labelsize="small")
        axes.spines[:].set_visible(False)
        figure.suptitle("Speed beside the strongest rival, on two cores")
        figure.savefig(ROOT / "docs" / "images" / "speed.png", dpi=110)


if __name__ == "__main__":
    report = Report()
    for page in PAGES:
        page.write_text(report.filled(page), "utf-8")
    report.draw()
