"""Sequences that have evolved along a known tree."""

import numpy as np

_BASES = np.frombuffer(b"ACGT", np.uint8)


def spelt(codes):
    return _BASES[codes].tobytes().decode()


def mutated(codes, rate, rng):
    changed, places = codes.copy(), rng.random(len(codes)) < rate
    changed[places] = (codes[places] + rng.integers(1, 4, places.sum())) % 4
    return changed


def other_strand(text):
    return text.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def evolve(count, length, seed, branch=0.01):
    """Each leaf's contigs, on either strand and in any order, and the leaves below each branch."""
    rng = np.random.default_rng(seed)
    lineages, parents = {0: rng.integers(0, 4, length, np.uint8)}, {}
    while len(lineages) < count:
        codes = lineages.pop(parent := rng.choice(list(lineages)))
        for _ in range(2):
            rate = rng.exponential(branch)
            child = mutated(codes, rate, rng)
            # An insertion or a deletion for every twenty substitutions, and one long insertion.
            sizes = [*rng.integers(1, 10, rng.poisson(rate * length / 40)), length // 200]
            places = np.repeat(rng.integers(0, len(child), len(sizes)), sizes)
            child = np.insert(child, places, rng.integers(0, 4, len(places)))
            child = np.delete(child, rng.integers(0, len(child), len(sizes)))
            parents[node := len(parents) + 1], lineages[node] = parent, child
    below, genomes = {}, []
    for leaf, (node, codes) in enumerate(lineages.items()):
        while node:
            below.setdefault(node, set()).add(leaf)
            node = parents[node]
        contigs = list(map(spelt, np.split(codes, np.sort(rng.integers(1, len(codes), 7)))))
        contigs = [other_strand(x) if rng.random() < 0.5 else x for x in filter(None, contigs)]
        genomes.append([contigs[i] for i in rng.permutation(len(contigs))])
    return genomes, inner_branches(below.values(), count)


def inner_branches(groups, count):
    """Each by its side without leaf 0, so that the root does not matter."""
    sides = (set(range(count)) - set(group) if 0 in group else group for group in groups)
    return {frozenset(side) for side in sides if 1 < len(side) < count - 1}


def fasta(contigs, width=60):
    wrapped = ("\n".join(x[i : i + width] for i in range(0, len(x), width)) for x in contigs)
    return "".join(f">contig_{i} draft\n{lines}\n" for i, lines in enumerate(wrapped))
