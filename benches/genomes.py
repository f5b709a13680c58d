"""Trees of genomes beside Mash's, and what the compression measures see.

python benches/genomes.py [bacteria] [evolved] [compressed] [reach]

It needs Mash, DendroPy, and the genomes of `corpora.bacteria`.
"""

import io
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import corpora
import dendropy
import numpy as np
from speed_long import commands

import gramian as gr

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from evolution import evolve, fasta, inner_branches, mutated, spelt

LEAVES = 40


def mash(files: list[Path], *options: str) -> np.ndarray:
    command = ["mash", "triangle", "-p", "2", *options, *files]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    matrix = np.zeros((len(files), len(files)))
    for row, line in enumerate(lines[1:]):
        matrix[row, :row] = line.split("\t")[1:]
    return matrix + matrix.T


def joined_by_dendropy(matrix: np.ndarray) -> set[frozenset[int]]:
    rows = (",".join(map(str, [i, *row])) for i, row in enumerate(matrix.tolist()))
    table = "\n".join([",".join(["", *map(str, range(len(matrix)))]), *rows])
    tree = dendropy.PhylogeneticDistanceMatrix.from_csv(io.StringIO(table)).nj_tree()
    groups = ({int(leaf.taxon.label) for leaf in node.leaf_iter()} for node in tree)
    return inner_branches(groups, len(matrix))


def bacteria(folder: Path) -> None:
    for file in corpora.bacteria_files():
        species = file.parts[-3] if file.parent.name == "references" else "K.Pneumoniae"
        (folder / "genomes" / species).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / "genomes" / species)
    run = commands(folder, f"{sys.executable} -m gramian tree genomes")
    tree = dendropy.Tree.get(data=run.answer, schema="newick", rooting="force-rooted")
    below = ([leaf.taxon.label.split("/")[0] for leaf in node.leaf_iter()] for node in tree)
    corpus = gr.read(folder / "genomes", per_file=True)
    whole = {x[0] for x in below if x == [x[0]] * corpus.labels.count(x[0])}
    print(f"gramian tree: {run.seconds:.1f} s, {run.megabytes:.0f} MB, {len(whole)} of 5 species")

    files = [folder / f"{i}.fa" for i in range(len(corpus))]
    for file, text in zip(files, corpus.texts, strict=True):
        file.write_text(f">genome\n{text}\n")
    exact = gr.MashDistance()(corpus.texts)
    for size in "1000", "100000":
        estimate = mash(files, "-s", size)
        print(
            f"sketches of {size}: off by {np.abs(estimate - exact)[exact < 0.1].max():.4f} at most"
        )


def evolved(folder: Path) -> None:
    for length, seeds in (16_000, range(5)), (10**6, range(2)):
        for branch in 0.002, 0.02:
            counts, sure = np.zeros(4, int), [0, 0]
            for seed in seeds:
                genomes, truth = evolve(LEAVES, length, 100 + seed, branch)
                files = [folder / f"{i}.fa" for i in range(LEAVES)]
                for file, contigs in zip(files, genomes, strict=True):
                    file.write_text(fasta(contigs))
                tree = gr.consensus_tree(list(map("N".join, genomes)))
                trees = [inner_branches(tree.support, LEAVES), joined_by_dendropy(mash(files))]
                trees.append(joined_by_dendropy(mash(files, "-s", "100000")))
                counts += [len(truth), *(len(found & truth) for found in trees)]
                shares = ((inner_branches([g], LEAVES), s) for g, s in tree.support.items())
                for side in {side for sides, share in shares for side in sides if share >= 0.95}:
                    sure[side not in truth] += 1
            print(
                f"{length:,} bases, branches of {branch}: true, ours, Mash, with -s 100000", counts
            )
            print(
                f"  with a support of 95% or more: {sure[0]} true and {sure[1]} false", flush=True
            )


def compressed(_: Path) -> None:
    strands = {"unit": "dna-canonical"}
    for branch in 0.002, 0.02:
        genomes, truth = evolve(LEAVES, 16_000, 100, branch)
        X = list(map("N".join, genomes))
        measures = [
            gr.MashDistance(gr.kmer_length(X)),
            gr.NCD(**strands),
            gr.NCD("zstd", **strands),
        ]
        for measure in [*measures, gr.ZivMerhav(**strands), gr.Zipping(**strands)]:
            found = inner_branches(gr.consensus_tree(X, measure=measure, rounds=1).support, LEAVES)
            print(f"branches of {branch}, {measure!r}: {len(found & truth)} of {len(truth)}")


def reach(_: Path) -> None:
    rng = np.random.default_rng(1)
    for length in 1000, 4000, 16_000, 33_000, 100_000, 500_000, 10**6, 5 * 10**6:
        one, stranger = rng.integers(0, 4, (2, length))
        near, far = gr.NCD()([spelt(one)], [spelt(mutated(one, 0.01, rng)), spelt(stranger)])[0]
        print(f"{length:,} bases: {near:.2f} for a near copy, {far:.2f} for a stranger", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", gr.Notice)
    for part in bacteria, evolved, compressed, reach:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as name:
                part(Path(name))
