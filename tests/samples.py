"""Seeded random strings."""

import random


def texts(count, longest, alphabet="abc", seed=0, shortest=0):
    """Strings whose symbols are far from equally common, as in real text."""
    rng = random.Random(seed)
    weights = [1 / rank for rank in range(1, len(alphabet) + 1)]
    lengths = [rng.randint(shortest, longest) for _ in range(count)]
    return ["".join(rng.choices(alphabet, weights, k=length)) for length in lengths]


def relatives(count, length, alphabet="abc", seed=0):
    """Pieces of one string with a few changes each, so that they share long n-grams."""
    rng = random.Random(seed)
    parent = rng.choices(alphabet, k=length)
    strings = []
    for _ in range(count):
        child = parent[rng.randrange(length // 4) : length - rng.randrange(length // 4)]
        for _ in range(rng.randrange(3)):
            child[rng.randrange(len(child))] = rng.choice(alphabet)
        strings.append("".join(child))
    return strings
