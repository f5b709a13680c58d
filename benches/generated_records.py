"""Two tables of made-up people, with Faker's American names at their real frequencies."""

import random
import string

import numpy as np
from faker.providers.address.en_US import Provider as Addresses
from faker.providers.person.en_US import Provider as Persons

Table = dict[str, list[str]]
COLUMNS = ["given_name", "surname", "street", "city"]


def people(rows: int, seed: int = 0) -> tuple[Table, np.ndarray, Table, np.ndarray]:
    """The left table, who its rows are, the right table, and who those are.

    Half of the left rows are in the right table too, with one to three mistakes.
    """
    rng = random.Random(seed)
    count = rows + rows // 2

    def names(frequencies: dict[str, float], k: int) -> list[str]:
        return rng.choices(list(frequencies), list(frequencies.values()), k=k)

    towns = [name + rng.choice(Addresses.city_suffixes) for name in names(Persons.last_names, 5000)]
    streets = [
        f"{rng.randint(1, 9999)} {name} {rng.choice(Addresses.street_suffixes)}"
        for name in names(Persons.last_names, count)
    ]
    cities = rng.choices(towns, [1 / rank for rank in range(10, 10 + len(towns))], k=count)
    given, surnames = names(Persons.first_names, count), names(Persons.last_names, count)
    everyone = list(zip(given, surnames, streets, cities, strict=True))
    left, right = rng.sample(range(count - rows, count), rows), rng.sample(range(rows), rows)
    return (
        _table([_mistyped(everyone[person], rng) for person in left]),
        np.array(left),
        _table([list(everyone[person]) for person in right]),
        np.array(right),
    )


def _mistyped(person: tuple[str, ...], rng: random.Random) -> list[str]:
    cells = list(person)
    for column in rng.sample(range(len(cells)), rng.randint(1, 3)):
        text, kind = cells[column], rng.random()
        at = rng.randrange(max(len(text), 1))
        if kind < 0.05:
            cells[column] = ""
        elif kind < 0.1:
            cells[0], cells[1] = cells[1], cells[0]
        else:
            wrong = rng.choice(["", rng.choice(string.ascii_lowercase)])
            cells[column] = text[:at] + wrong + text[at + (rng.random() < 0.7 or not wrong) :]
    return cells


def _table(rows: list[list[str]]) -> Table:
    return {name: [row[c] for row in rows] for c, name in enumerate(COLUMNS)}
