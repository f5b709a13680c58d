"""The names under which classes and functions are pickled."""

from typing import TypeVar

Named = TypeVar("Named")

# Format 1 named these private modules. Each now stands for the package, which has all they had.
FORMAT_1_MODULES = [
    f"gramian.{package}._{module}"
    for package, modules in {
        "_compression": ["compressors", "estimators", "functions", "jensen_shannon"],
        "_ngram": ["counts", "distributions", "divergences", "functions"],
        "_reading": ["corpus"],
        "_wrappers": ["algebra", "centered", "definite", "distance", "exp", "nystroem"],
    }.items()
    for module in modules
] + ["gramian._compression", "gramian._measure", "gramian._ngram"]


def public(named: Named) -> Named:
    """Make pickles say ``gramian.Name``, so that the file that defines it is free to move."""
    named.__module__ = "gramian"
    return named
