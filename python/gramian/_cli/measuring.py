"""Naming a measure, its parameters and its wrappers on the command line."""

from __future__ import annotations

import ast
import inspect
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import click

import gramian
from gramian._cli.options import Maker, bundle, jobs_in_section, option
from gramian._runtime.errors import InputError

if TYPE_CHECKING:
    from gramian import Measure

# What an option such as -n is about, where no measure is named.
DEFAULT_MEASURE = "bhattacharyya"
# Click takes None for an option that was not given.
_NONE = "none"
_PREFIX = "measure_"
_COMMON = ("n", "unit", "decay", "normalize")
_UNITS = {
    "char": "characters",
    "byte": "bytes",
    "word": "words",
    "dna": "bases",
    "dna-canonical": "bases on both strands",
    "protein": "residues",
}
_WRAPPERS = {
    "Centered": "centred",
    "Exp": "exponentiated",
    "Definite": "as a definite kernel",
    "Distance": "as a distance",
}
_RUNNING = ("n_jobs", "dtype", "progress", "random_state")


NYSTROEM_HELP = (
    "Approximate the kernel with N landmarks, such as 1000, for more texts than a dense matrix "
    "can hold."
)


def _parameters(kind: type) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(kind).parameters.items()}


def flag(parameter: str) -> str:
    return "-n" if parameter == "n" else f"--{parameter.replace('_', '-')}"


def settable(name: str) -> dict[str, Any]:
    """The parameters that decide a measure's values, with their defaults."""
    return {k: v for k, v in _parameters(gramian.measures()[name]).items() if k not in _RUNNING}


@dataclass
class Measuring:
    measure: str | None
    n: int | tuple[int, int | None] | None
    unit: str | None
    decay: float | None
    normalize: bool | str | None
    centered: bool
    exp: Any
    definite: str | None
    distance: bool
    dtype: str | None
    jobs: int | None
    working_memory: float | None
    seed: int
    others: dict[str, Any] = field(default_factory=dict)

    @property
    def is_chosen(self) -> bool:
        """Whether any option speaks of the measure, so that a command may not choose its own."""
        values = (self.measure, self.n, self.unit, self.decay, self.normalize, self.exp)
        switches = (self.others, self.centered, self.definite, self.distance)
        return any(value is not None for value in values) or any(switches)

    def limit_memory(self) -> None:
        if self.working_memory is not None:
            import sklearn

            budget = sklearn.config_context(working_memory=self.working_memory)
            click.get_current_context().with_resource(budget)

    def chosen(self, default: str | None = None) -> Measure | None:
        """What the options ask for, or None to leave the choice to the library."""
        if self.is_chosen:
            return self.build(default=default)
        self.limit_memory()
        return None

    def suited_to(self, texts: list[str], default: str = DEFAULT_MEASURE) -> Measuring:
        """With the unit of DNA or proteins, if the texts are such and no other was asked for."""
        if self.unit is not None or (unit := gramian.sequence_unit(texts)) is None:
            return self
        suited = replace(self, unit=unit)
        try:
            suited.build(default=default)
        except InputError as error:
            if (error.parameter, unit) != ("unit", "dna-canonical"):
                raise
            # The measure compares positions, which only one strand has.
            return replace(self, unit="dna")
        return suited

    def chosen_for(self, texts: list[str], default: str = DEFAULT_MEASURE) -> Measure | None:
        return self.suited_to(texts, default).chosen(default) if self.is_chosen else None

    def build(self, *, plain: bool = False, default: str | None = None) -> Measure:
        """The measure with its wrappers. Unless `plain`, it starts from `Measure.suggested`."""
        of_sets = isinstance(self.normalize, str)
        if self.normalize in ("jaccard", "containment"):
            default = "intersection"
        name = self.measure or default or ("intersection" if plain or of_sets else DEFAULT_MEASURE)
        given = self._given(name)

        import numpy as np
        from sklearn.exceptions import NotFittedError

        self.limit_memory()
        kind = gramian.measures()[name]
        given |= {"n_jobs": self.jobs, "dtype": getattr(np, self.dtype or "float64")}
        if "random_state" in _parameters(kind):
            given["random_state"] = self.seed
        measure = kind(**given) if plain else kind.suggested(**given)
        if self.centered:
            measure = _wrapped(gramian.Centered, measure)
        if self.exp is not None:
            measure = _wrapped(gramian.Exp, measure, t=self.exp)
        if self.definite:
            measure = _wrapped(gramian.Definite, measure, repair=self.definite)
        if self.distance:
            measure = _wrapped(gramian.Distance, measure)
        # A wrong parameter should not wait for a large corpus to be read.
        with suppress(NotFittedError):
            measure.diag([])
        return measure

    def _given(self, name: str) -> dict[str, Any]:
        given = {key: getattr(self, key) for key in _COMMON if getattr(self, key) is not None}
        for key, value in self.others.items():
            given[key.removeprefix(_PREFIX)] = None if value == _NONE else value
        known = settable(name)
        if self.normalize is False and "normalize" not in known:
            del given["normalize"]
        if strange := [key for key in given if key not in known]:
            raise click.UsageError(
                f"{flag(strange[0])} does not apply to {name}, which takes "
                f"{', '.join(map(flag, known))}."
            )
        return given


def _wrapped(wrapper: Any, measure: Measure, **parameters: Any) -> Measure:
    outer: Measure = wrapper(measure, **parameters, n_jobs=measure.n_jobs, dtype=measure.dtype)
    return outer


def layers(measure: Measure) -> list[Measure]:
    """A measure's wrappers from the outside in, and then what they wrap."""
    inner = getattr(measure, "measure", None)
    return [measure, *(layers(inner) if inner is not None else ())]


def refuses_empty_texts(measure: Measure) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            layers(measure)[-1]([""], ["text"])
    except ValueError:
        return True
    return False


def describe(measure: Measure) -> str:
    """The Python that makes `measure`, without what does not change its meaning."""
    from sklearn import clone

    plain = clone(measure)
    for part in layers(plain):
        defaults = _parameters(type(part))
        part.set_params(n_jobs=defaults["n_jobs"], dtype=defaults["dtype"])
    return " ".join(repr(plain).split())


def in_words(measure: Measure) -> str:
    """For a picture's title."""
    *wrappers, inner = layers(measure)
    name = re.sub(r"(?<=.)([A-Z][a-z])", r" \1", type(inner).__name__)
    unit = _UNITS[getattr(inner, "unit", "char")]
    match getattr(inner, "n", None):
        case None | 1:
            words = f"{name} of {unit}"
        case (low, high):
            words = f"{name}, runs of {low} {f'to {high}' if high else 'or more'} {unit}"
        case n:
            words = f"{name}, runs of {n} {unit}"
    steps = (_WRAPPERS[type(wrapper).__name__] for wrapper in reversed(wrappers))
    return ", ".join([words, *steps])


def _measure_name(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    plain = {name.replace("-", ""): name for name in gramian.measures()}
    if value is None or (name := plain.get(re.sub("[-_ ]", "", value.lower()))):
        return value and name
    raise click.BadParameter(f"{value!r} is not one of {', '.join(gramian.measures())}.")


def _orders(_: click.Context, __: click.Parameter, value: str | None) -> Any:
    if value is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d+)\s*(?:([-–,:]|\.\.)\s*(\d*))?\s*", value)):
        raise click.BadParameter(
            f"{value!r} is not a length (5), a range (3-5) or an open one (3-)."
        )
    return (int(found[1]), int(found[3]) if found[3] else None) if found[2] else int(found[1])


def _normalization(_: click.Context, __: click.Parameter, value: str | None) -> Any:
    return value and {"cosine": True, _NONE: False}.get(value.lower(), value.lower())


def _literal(_: click.Context, __: click.Parameter, value: str | None) -> Any:
    if value is not None and value.lower() == _NONE:
        return _NONE
    try:
        return value and ast.literal_eval(value.strip().capitalize())
    except (ValueError, SyntaxError):
        return value


def _own_options(taken: Collection[str]) -> Iterator[Maker]:
    """An option for each parameter that only some measures have. `gramian measures` lists them.

    Each is --measure-NAME, and also --NAME unless the command has `taken` that for itself.
    """
    defaults = {k: v for name in gramian.measures() for k, v in settable(name).items()}
    for key in defaults.keys() - _COMMON:
        flags = [f for f in (flag(_PREFIX + key), flag(key)) if f not in taken]
        if isinstance(defaults[key], bool):
            switches = (f"{on}/--no-{on[2:]}" for on in flags)
            yield option(_PREFIX + key, *switches, default=None, hidden=True)
        else:
            yield option(_PREFIX + key, *flags, callback=_literal, hidden=True)


measure_options = bundle(
    "Measure",
    "measuring",
    Measuring,
    option(
        "-m",
        "--measure",
        callback=_measure_name,
        metavar="NAME",
        help="Such as spectrum or ziv-merhav. 'gramian measures' lists them all, with the "
        "further options of each.  "
        f"[default: intersection in gram; elsewhere {DEFAULT_MEASURE}]",
    ),
    option(
        "-n",
        callback=_orders,
        metavar="N",
        help="The n-grams' length (5), a range (3-5) or an open range (3-).  [default: the "
        "measure's own in gram; elsewhere what it suggests, such as 1-6]",
    ),
    option(
        "--unit",
        metavar="UNIT",
        help="char, byte, word, dna, dna-canonical or protein.  [default: that of DNA or "
        "proteins for such, and else the measure's own]",
    ),
    option("--decay", type=float, metavar="X", help="Weigh the n-grams of length n by X to the n."),
    option(
        "--normalize",
        type=click.Choice(["cosine", "jaccard", "containment", _NONE], case_sensitive=False),
        is_flag=False,
        flag_value="cosine",
        callback=_normalization,
        metavar="[HOW]",
        help="Scale a kernel so that a text scores 1 with itself: by cosine if nothing follows, "
        "or by jaccard or containment, which make intersection the default measure.  "
        "[default: cosine, but none in gram]",
    ),
    option(
        "--no-normalize",
        "normalize",
        flag_value=_NONE,
        callback=_normalization,
        help="The same as --normalize none.",
    ),
    option("--centered", is_flag=True, help="Take from a divergence each column's mean."),
    option(
        "--exp",
        callback=_literal,
        metavar="T",
        help="exp(-T·divergence), or exp(T·kernel). T may be 'median'.",
    ),
    option(
        "--definite", type=click.Choice(["clip", "shift"]), help="Repair into a definite kernel."
    ),
    option("--distance", is_flag=True, help="The distance that a kernel induces."),
    option(
        "--dtype", type=click.Choice(["float64", "float32"]), help="The precision of the values."
    ),
    jobs_in_section,
    option(
        "--working-memory",
        type=click.FloatRange(0, 2**40, min_open=True),
        metavar="MIB",
        help="The budget for temporary memory.  [default: 1024]",
    ),
    option(
        "--seed",
        type=click.IntRange(0, 2**32 - 1),
        default=0,
        metavar="N",
        help="For folds and samples.  [default: 0]",
    ),
    later=_own_options,
)
