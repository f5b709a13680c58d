"""Invented authors, who use one vocabulary with habits of their own."""

import random

from samples import texts

WORDS = sorted(set(texts(160, 7, "etaoinshrdlu", shortest=2)))


def write(author, work, words=1200):
    habits = random.Random(author).choices([1, 2, 4], k=len(WORDS))
    return " ".join(random.Random(f"{author}/{work}").choices(WORDS, habits, k=words))


def library(authors="ABCDEFGH", works=3):
    """Texts and their authors."""
    labels = [author for author in authors for _ in range(works)]
    return [write(author, work) for author in authors for work in range(works)], labels
