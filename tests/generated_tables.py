"""Made-up people, households, firms, products and payments, with the truth about them."""

import datetime
import random
import string

LEGAL_FORMS = {"Ltd": "Limited", "Inc": "Incorporated", "Corp": "Corporation", "Co": "Company"}
STREETS = {"Road": "Rd", "Street": "St", "Avenue": "Ave", "Lane": "Ln"}
TRADES = ["Plumbing", "Logistics", "International", "Holdings", "Foods", "Motors", "Consulting"]
GOODS = [
    "Kettle",
    "Camera",
    "Monitor",
    "Drill",
    "Blender",
    "Router",
    "Speaker",
    "Printer",
    "Heater",
]
COLOURS = ["Black", "White", "Silver", "Red"]


class World:
    """Draws things of one kind, and spells each again as another source would."""

    columns = ()

    def __init__(self, seed=0):
        self.rng = random.Random(seed)
        self.given, self.surnames = self.words(300), self.words(3000)
        self.streets, self.cities, self.brands = self.words(400), self.words(40), self.words(25)

    def words(self, count):
        def syllable():
            return self.rng.choice("bcdfghklmnprstvwz") + self.rng.choice("aeiou")

        return [
            "".join(syllable() for _ in range(self.rng.randint(2, 4))).title() for _ in range(count)
        ]

    def popular(self, words):
        return words[int(len(words) * self.rng.random() ** 2)]

    def slip(self, text, chance=1.0):
        if self.rng.random() >= chance or len(text) < 3:
            return text
        at = self.rng.randrange(len(text) - 1)
        letter = self.rng.choice(string.digits if text[at].isdigit() else string.ascii_lowercase)
        middle = self.rng.choice([letter + text[at + 1], text[at + 1], text[at + 1] + text[at]])
        return text[:at] + middle + text[at + 2 :]

    def maybe(self, text, chance):
        return "" if self.rng.random() < chance else text

    def address(self):
        rng = self.rng
        return f"{rng.randint(1, 150)} {self.popular(self.streets)} {rng.choice(list(STREETS))}"

    def respelled(self, text, spellings):
        return " ".join(spellings.get(w, w) if self.rng.random() < 0.5 else w for w in text.split())

    def day(self, first_year, years):
        return datetime.date(first_year, 1, 1) + datetime.timedelta(self.rng.randrange(365 * years))

    def things(self, count):
        found = {}
        while len(found) < count:
            found |= dict.fromkeys(self.family())
        return self.rng.sample(list(found), count)

    def table(self, rows):
        return {name: [row[c] for row in rows] for c, name in enumerate(self.columns)}

    def two_tables(self, rows, share):
        """Left, right, and the pairs. That share of the left rows is in the right table."""
        things, shared = self.things(2 * rows), round(share * rows)
        left = [self.variant(thing) for thing in things[:shared] + things[rows + shared :]]
        return self.table(left), self.table(things[:rows]), {(i, i) for i in range(shared)}

    def one_table(self, things, share, copies=1):
        """A table in which that share of the things has copies, and each row's thing."""
        rows = self.things(things)
        again = [i for i in range(round(share * things)) for _ in range(copies)]
        return self.table(rows + [self.variant(rows[i]) for i in again]), [*range(things), *again]


class People(World):
    columns = ("given", "surname", "born", "street", "city")
    sizes = (1,)

    def family(self):
        shared = self.address(), self.popular(self.cities)
        surname = self.popular(self.surnames)
        names = dict.fromkeys(self.popular(self.given) for _ in range(self.rng.choice(self.sizes)))
        return [(given, surname, str(self.day(1940, 60)), *shared) for given in names]

    def variant(self, row):
        given, surname, born, street, city = row
        if self.rng.random() < 0.05:
            street, city = self.address(), self.popular(self.cities)
        return (
            given[0] if self.rng.random() < 0.05 else self.slip(given, 0.2),
            self.slip(surname, 0.2).upper(),
            self.maybe(f"{datetime.date.fromisoformat(born):%d/%m/%Y}", 0.1),
            self.slip(self.respelled(street, STREETS), 0.2),
            self.maybe(self.slip(city, 0.1), 0.1),
        )


class Households(People):
    sizes = (1, 2, 2, 3, 4)


class Firms(World):
    columns = ("name", "address", "city")

    def family(self):
        rng, owner = self.rng, self.popular(self.surnames)
        name = f"{owner} {rng.choice(TRADES)} {rng.choice(list(LEGAL_FORMS))}"
        return [(name, self.address(), self.popular(self.cities))]

    def variant(self, row):
        name, street, city = row
        if self.rng.random() < 0.2:
            name = name.rpartition(" ")[0]
        name = self.slip(self.respelled(name, LEGAL_FORMS), 0.3)
        return name, self.maybe(self.respelled(street, STREETS), 0.15), self.maybe(city, 0.1)


class FirmNames(Firms):
    columns = ("name",)

    def family(self):
        return [(f"{''.join(self.words(2)).title()} {super().family()[0][0].partition(' ')[2]}",)]

    def variant(self, row):
        return super().variant((*row, "", ""))[:1]


class Products(World):
    columns = ("title", "brand", "price")

    def family(self):
        rng, brand, good = self.rng, self.popular(self.brands), self.rng.choice(GOODS)
        series, price = "".join(rng.choices(string.ascii_uppercase, k=2)), rng.uniform(3, 6)
        return [
            (f"{brand} {good} {series}-{number} {rng.choice(COLOURS)}", brand, cost)
            for number in rng.sample(range(100, 999), rng.choice([1, 2, 4]))
            for cost in [f"{2.7 ** (price + rng.uniform(-0.3, 0.3)):.2f}"]
        ]

    def variant(self, row):
        rng, words = self.rng, row[0].split()
        words[2] = words[2].replace("-", rng.choice(["", "-", " "]))
        words = words[: rng.choice([3, 4, 4])] + rng.sample(
            ["New", "2-Pack", "Sale", "", "", ""], 1
        )
        if rng.random() < 0.5:
            words[1], words[2] = words[2], words[1]
        price = f"${float(row[2]) * rng.uniform(0.9, 1.1):,.2f}"
        return " ".join(words), self.maybe(row[1], 0.3), self.maybe(price, 0.2)


class Payments(World):
    columns = ("payee", "date", "amount")

    def family(self):
        rng, payee = self.rng, f"{self.popular(self.given)} {self.popular(self.surnames)}"
        day, amounts = self.day(2023, 1), [f"{10 ** rng.uniform(1, 3.5):.2f}" for _ in range(6)]
        if rng.random() < 0.3:
            amounts = amounts[:1] * 6
        months = range(rng.randint(1, 6))
        return [(payee, str(day + datetime.timedelta(30 * m)), amounts[m]) for m in months]

    def variant(self, row):
        rng, (given, surname) = self.rng, row[0].upper().split()
        payee = rng.choice([f"{given} {surname}", f"{given[0]} {surname}", f"{surname} {given} DD"])
        day = datetime.date.fromisoformat(row[1]) + datetime.timedelta(rng.choice([0, 0, 1, 2, 3]))
        amount = float(row[2]) * rng.choice([1, 1, 1, 1, 0.985])
        return payee, f"{day:%d %b %Y}", f"{amount:.2f}".replace(".", ",")


KINDS = (People, Households, Firms, FirmNames, Products, Payments)
