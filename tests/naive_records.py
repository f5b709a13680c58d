"""Record linkage by its definitions, and made-up people to try it on."""

import math
import random
from collections import Counter
from itertools import combinations


def grams(text, orders):
    padded = f" {text} " if text else ""
    found = Counter(padded[i : i + n] for n in orders for i in range(len(padded) - n + 1))
    return {(gram, i) for gram, count in found.items() if gram != " " for i in range(count)}


def scorer(rows, weights):
    """The score of two of `rows`, which are the distinct rows of each table, and its parts."""
    weights = [weight / max(weights) for weight in weights]
    counts = Counter(gram for row in rows for cell in row for gram in grams(cell, (1, 2, 3)))
    values = Counter((c, cell) for row in rows for c, cell in enumerate(row))

    def rarity(count):
        return math.log(1 + len(rows) / count)

    def mass(some):
        return sum(rarity(counts[gram]) for gram in some)

    def cosine(s, t):
        x, y = grams(s, (1, 2, 3)), grams(t, (1, 2, 3))
        return mass(x & y) / math.sqrt(mass(x) * mass(y)) if s and t else None

    def weight(row, c):
        return weights[c] * rarity(values[c, row[c]]) if row[c] else 0

    columns = range(len(weights))
    usual = sum(weight(row, c) for row in rows for c in columns) / len(rows)
    enough = min(usual, 2 * rarity(1) * sum(weights) / len(weights))

    def score(a, b):
        def total(*pairs):
            return sum(0.5 if (s := cosine(a[c], b[d])) is None else s for c, d in pairs)

        gains = {
            (c, d): total((c, d), (d, c)) - total((c, c), (d, d))
            for c, d in combinations(columns, 2)
            if max(cosine(a[c], b[d]) or 0, cosine(a[d], b[c]) or 0) > 0.5
        }
        partner = list(columns)
        for c, d in sorted(gains, key=lambda swap: (-gains[swap], swap[::-1])):
            if gains[c, d] > 0.3 and (partner[c], partner[d]) == (c, d):
                partner[c], partner[d] = d, c
        parts = [cosine(a[c], b[partner[c]]) for c in columns]
        known = [c for c in columns if parts[c] is not None]
        each = {c: (weight(a, c) + weight(b, partner[c])) / 2 for c in known}
        evidence = sum(each.values())
        trust = 1 if len(known) == len(parts) else math.sqrt(min(1, evidence / enough))
        return trust * sum(each[c] * parts[c] / evidence for c in known), parts

    return score


def people(count, seed=0):
    rng = random.Random(seed)

    def words(how_many):
        def syllable():
            return rng.choice("bcdfghklmnprstvwz") + rng.choice("aeiou")

        return ["".join(syllable() for _ in range(rng.randint(2, 4))) for _ in range(how_many)]

    given, surnames, streets, cities = words(200), words(1000), words(500), words(30)
    return [
        (
            rng.choice(given),
            rng.choice(surnames),
            f"{rng.randint(1, 200)} {rng.choice(streets)} road",
            rng.choice(cities),
        )
        for _ in range(count)
    ]


def mistyped(row, rng):
    c = rng.randrange(len(row))
    at = rng.randrange(len(row[c]) or 1)
    return (*row[:c], row[c][:at] + rng.choice("jqxy") + row[c][at + 1 :], *row[c + 1 :])


def table(rows, names=("given", "surname", "street", "city")):
    return {name: [row[c] for row in rows] for c, name in enumerate(names)}
