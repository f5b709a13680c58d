"""Naming a measure, its parameters and its wrappers on the command line."""

import ast
import inspect
import re
import warnings
from dataclasses import dataclass, field
from typing import Any

import click
import numpy as np
import sklearn

import gramian
from gramian._base.measure import Measure
from gramian._cli.options import bundle, option
from gramian._runtime.types import UNITS

# What `nearest`, `evaluate`, `classify` and `embed` start from; see docs/accuracy.md.
DEFAULT_MEASURE = "bhattacharyya"
DEFAULT_N = (1, 6)
DEFAULT_N_OF_UNIT = {"word": (1, 2), "dna": (6, 10), "dna-canonical": (6, 10)}
# Click takes None for an option that was not given.
_NONE = "none"
_SHARED = ("n", "unit", "decay", "normalize", "n_jobs", "dtype", "progress", "random_state")


def _parameters(kind: type) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(kind).parameters.items()}


def _flag(parameter: str) -> str:
    return "-n" if parameter == "n" else f"--{parameter.replace('_', '-')}"


MEASURES: dict[str, type[Measure]] = {
    re.sub(r"(?<=.)([A-Z][a-z])|(?<=[a-z])([A-Z])", r"-\1\2", name).lower(): kind
    for name, kind in inspect.getmembers(gramian)
    if inspect.isclass(kind) and issubclass(kind, Measure) and not inspect.isabstract(kind)
    if inspect.Parameter.empty not in _parameters(kind).values()
}


@dataclass
class Measuring:
    measure: str | None
    n: int | tuple[int, int | None] | None
    unit: str | None
    decay: float | None
    normalize: bool | None
    centered: bool
    exp: Any
    definite: str | None
    distance: bool
    dtype: str | None
    jobs: int | None
    working_memory: float | None
    seed: int
    others: dict[str, Any] = field(default_factory=dict)

    def build(self, *, plain: bool = False, dtype: str = "float64") -> Measure:
        """The measure with its wrappers. A `plain` one has the library's defaults, not ours."""
        if self.working_memory is not None:
            budget = sklearn.config_context(working_memory=self.working_memory)
            click.get_current_context().with_resource(budget)
        name = self.measure or ("intersection" if plain else DEFAULT_MEASURE)
        kind = MEASURES[name]
        known = _parameters(kind)
        shared = {key: getattr(self, key) for key in ("n", "unit", "decay", "normalize")}
        given = {key: value for key, value in (shared | self.others).items() if value is not None}
        given |= {key: None for key, value in self.others.items() if value == _NONE}
        if self.normalize is False and "normalize" not in known:
            del given["normalize"]
        if strange := [key for key in given if key not in known]:
            raise click.UsageError(
                f"{_flag(strange[0])} does not apply to {name}, which takes {_own_flags(kind)}."
            )
        ours: dict[str, Any] = {"random_state": self.seed}
        if not plain:
            ours["normalize"] = True
            if self.unit in DEFAULT_N_OF_UNIT:
                ours["n"] = DEFAULT_N_OF_UNIT[self.unit]
            elif kind().is_psd:
                ours["n"] = DEFAULT_N
        running = {"n_jobs": self.jobs, "dtype": getattr(np, self.dtype or dtype)}
        measure = kind(
            **{key: value for key, value in (ours | running).items() if key in known} | given
        )
        if self.centered:
            measure = wrapped(gramian.Centered, measure)
        if self.exp is not None:
            measure = wrapped(gramian.Exp, measure, t=self.exp)
        if self.definite:
            measure = wrapped(gramian.Definite, measure, repair=self.definite)
        if self.distance:
            measure = wrapped(gramian.Distance, measure)
        # A wrong parameter should not wait for a large corpus to be read.
        measure._running()
        return measure


def wrapped(wrapper: Any, measure: Measure, **parameters: Any) -> Measure:
    outer: Measure = wrapper(measure, **parameters, n_jobs=measure.n_jobs, dtype=measure.dtype)
    return outer


def _layers(measure: Measure) -> list[Measure]:
    """A measure's wrappers from the outside in, and then what they wrap."""
    inner = getattr(measure, "measure", None)
    return [measure, *(_layers(inner) if inner is not None else ())]


def refuses_empty_texts(measure: Measure) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            _layers(measure)[-1]([""], ["text"])
    except ValueError:
        return True
    return False


def describe(measure: Measure) -> str:
    """The Python that makes `measure`, without what does not change its meaning."""
    plain = sklearn.clone(measure)
    for part in _layers(plain):
        defaults = _parameters(type(part))
        part.set_params(n_jobs=defaults["n_jobs"], dtype=defaults["dtype"])
    return " ".join(repr(plain).split())


def _own_flags(kind: type[Measure]) -> str:
    return ", ".join(_flag(key) for key in _parameters(kind) if key not in _SHARED[4:])


def _measure_name(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    plain = {name.replace("-", ""): name for name in MEASURES}
    if value is None or (name := plain.get(re.sub("[-_ ]", "", value.lower()))):
        return value and name
    raise click.BadParameter(f"{value!r} is not one of {', '.join(MEASURES)}.")


def _orders(_: click.Context, __: click.Parameter, value: str | None) -> Any:
    if value is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d+)\s*(?:([-–,:]|\.\.)\s*(\d*))?\s*", value)):
        raise click.BadParameter(
            f"{value!r} is not a length (5), a range (3-5) or an open one (3-)."
        )
    return (int(found[1]), int(found[3]) if found[3] else None) if found[2] else int(found[1])


def _literal(_: click.Context, __: click.Parameter, value: str | None) -> Any:
    if value is not None and value.lower() == _NONE:
        return _NONE
    try:
        return value and ast.literal_eval(value.capitalize())
    except (ValueError, SyntaxError):
        return value


def _own_options() -> list[Any]:
    """An option for each parameter that only some measures have. `gramian measures` lists them."""
    defaults = {k: v for kind in MEASURES.values() for k, v in _parameters(kind).items()}
    return [
        option(f"{_flag(key)}/--no-{_flag(key)[2:]}", default=None, hidden=True)
        if isinstance(default, bool)
        else option(_flag(key), callback=_literal, hidden=True)
        for key, default in defaults.items()
        if key not in _SHARED
    ]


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
        help="The n-grams' length (5), a range (3-5) or an open range (3-).  [default: 3 in gram; "
        f"elsewhere {DEFAULT_N[0]}-{DEFAULT_N[1]} for kernels, 1-2 for words and 6-10 for DNA]",
    ),
    option(
        "--unit",
        type=click.Choice(UNITS),
        metavar="UNIT",
        help=f"{', '.join(UNITS)}.  [default: char]",
    ),
    option("--decay", type=float, metavar="X", help="Weigh the n-grams of length n by X to the n."),
    option(
        "--normalize/--no-normalize",
        default=None,
        help="Scale a kernel so that a text scores 1 with itself.  [default: on, but off in gram]",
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
    option("-j", "--jobs", type=int, metavar="N", help="Threads.  [default: all cores]"),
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
    *_own_options(),
)


@click.command()
def measures() -> None:
    """List the measures and their options.

    \b
    Example of their use:
      gramian nearest novels/ --measure ziv-merhav --method modified --centered
    """
    for name, kind in sorted(MEASURES.items(), key=lambda item: not item[1]().is_kernel):
        summary = (inspect.getdoc(kind) or "").partition("\n")[0].replace("`", "")
        own = [
            _flag(key)
            + ("" if isinstance(default, bool) else f" {'N' if default is None else default}")
            for key, default in _parameters(kind).items()
            if key not in _SHARED[4:]
        ]
        click.echo(f"{name} ({'kernel' if kind().is_kernel else 'divergence'})")
        click.echo(f"    {summary}\n    {'  '.join(own)}")
