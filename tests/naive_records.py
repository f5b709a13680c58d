"""Record linkage by its definitions, and made-up people to try it on."""

import math
import random
from collections import Counter
from functools import cache


def terms(text):
    trigrams = {f" {word} "[i : i + 3] for word in text.split() for i in range(len(word))}
    return trigrams | {(word,) for word in text.split()}


def vectors(rows):
    """The tf-idf vector of each of the distinct rows of text, with length 1."""
    counts = Counter(term for row in rows for cell in row for term in terms(cell))

    def vector(cell):
        return {term: math.log1p(len(rows) / counts[term]) for term in terms(cell)}

    def scaled(weights, length):
        return {term: w * length / math.hypot(*weights.values()) for term, w in weights.items()}

    norms = sorted(math.hypot(*vector(cell).values()) for row in rows for cell in row if cell)
    found = []
    for row in rows:
        total = Counter()
        for weights in map(vector, row):
            total.update(
                scaled(weights, min(math.hypot(*weights.values()), norms[len(norms) // 2]))
            )
        found.append(scaled(total, 1))
    return found


@cache
def edits(a, b):
    """The optimal string alignment distance."""
    if not a or not b:
        return len(a + b)
    ways = [edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0])]
    if len(a) > 1 and a[:2] == b[:2][::-1]:
        ways.append(edits(a[2:], b[2:]) + 1)
    return min(ways)


def average_linkage(scores, threshold):
    groups = [[i] for i in range(len(scores))]
    while len(groups) > 1:
        means = {
            (i, j): sum(scores[a][b] for a in x for b in y) / (len(x) * len(y))
            for i, x in enumerate(groups)
            for j, y in enumerate(groups[:i])
        }
        i, j = max(means, key=means.get)
        if means[i, j] < threshold:
            break
        groups[j] += groups.pop(i)
    return [next(g for g, own in enumerate(groups) if row in own) for row in range(len(scores))]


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
