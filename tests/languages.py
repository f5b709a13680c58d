"""Sentences of made-up languages, which overlap as real ones do."""

import numpy as np


def sentences(count, languages=3, words=12, seed=0, overlap=0.5):
    """Texts and their labels. `overlap` is the share of words from the common stock."""
    letters, stock = np.array(list("aeiostnrlkmé")), np.random.default_rng(99)
    vocabularies = [
        ["".join(stock.choice(letters, stock.integers(2, 7))) for _ in range(60)]
        for _ in range(languages + 1)
    ]
    random, labels = np.random.default_rng(seed), np.arange(count) % languages
    sources = np.where(random.random((count, words)) < overlap, languages, labels[:, None])
    picks = random.integers(60, size=(count, words))
    texts = [
        " ".join(vocabularies[source][pick] for source, pick in zip(*row, strict=True))
        for row in zip(sources, picks, strict=True)
    ]
    return texts, np.array([f"L{label:02}" for label in labels])
