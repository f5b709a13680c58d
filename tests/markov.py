"""Markov sources, and their true rates in bits per symbol. The benchmarks use them too."""

import random
from bisect import bisect

import numpy as np
from scipy.special import entr, rel_entr


class Chain:
    """`table[state, symbol]` is a probability, and a state is the last symbols as a number."""

    def __init__(self, table):
        self.table = np.array(table, dtype=float)
        states, symbols = self.table.shape
        steps = np.zeros((states, states))
        for state, symbol in np.ndindex(states, symbols):
            steps[state, (state * symbols + symbol) % states] += self.table[state, symbol]
        self.stationary = np.linalg.matrix_power(steps, 1024)[0]

    @classmethod
    def binary(cls, one_after_zero, zero_after_one):
        return cls([[1 - one_after_zero, one_after_zero], [zero_after_one, 1 - zero_after_one]])

    @classmethod
    def memoryless(cls, one):
        return cls.binary(one, 1 - one)

    @classmethod
    def sums(cls, *noise):
        """Each symbol is the sum of the last two and some noise, modulo the number of symbols."""
        return cls([np.roll(noise, a + b) for a, b in np.ndindex(len(noise), len(noise))])

    def draw(self, length, seed):
        rng, (states, symbols) = random.Random(seed), self.table.shape
        bounds = self.table.cumsum(axis=1)[:, :-1].tolist()
        state, drawn = rng.choices(range(states), self.stationary)[0], bytearray()
        for _ in range(length):
            drawn.append(bisect(bounds[state], rng.random()))
            state = (state * symbols + drawn[-1]) % states
        return bytes(drawn)


def kl_rate(p, q):
    return float(p.stationary @ rel_entr(p.table, q.table).sum(axis=1) / np.log(2))


def js_of_mixture(chains):
    """Against a source that picks one of the chains afresh for each symbol."""
    mixture = Chain(np.mean([chain.table for chain in chains], axis=0))
    return np.mean([kl_rate(chain, mixture) for chain in chains])


def js_of_order(chains, order):
    """Against the mutual source of that order, for binary chains of order 1."""

    def of_blocks(length):
        blocks = np.array([chain.stationary for chain in chains])
        for _ in range(length - 1):
            tables = np.array([chain.table for chain in chains])[:, None]
            blocks = (blocks.reshape(len(chains), -1, 2, 1) * tables).reshape(len(chains), -1)
        return (entr(blocks.mean(axis=0)).sum() - entr(blocks).sum(axis=1).mean()) / np.log(2)

    return of_blocks(order + 1) - (of_blocks(order) if order else 0)
