"""Options that several commands share, shown in sections."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import fields
from functools import wraps
from itertools import zip_longest
from typing import Any, TypeAlias

import click

# Makes an option, given the title of its section.
Maker: TypeAlias = Callable[[str], click.Option]


class _SectionOption(click.Option):
    section = ""


def _keep_title(context: click.Context, _: click.Parameter, title: str | None) -> None:
    if title is not None:
        context.meta["title"] = title


# Every command that draws has it, and `save_picture` looks it up.
_TITLE = click.Option(
    ["--title"], callback=_keep_title, expose_value=False, help="The picture's title; '' for none."
)


class Command(click.Command):
    """A command whose help lists its own options first, and then each shared set."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.late_additions: list[Callable[[], None]] = []

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Help lists none of them, and need not wait for the imports that they take.
        while self.late_additions and not (args and {*args} <= {*ctx.help_option_names}):
            self.late_additions.pop()()
        names = [parameter.name for parameter in self.params]
        if "plot" in names and "title" not in names:
            self.params.insert(names.index("plot") + 1, _TITLE)
        return super().parse_args(ctx, list(self._spelt_out(args)))

    def _spelt_out(self, args: list[str]) -> Iterator[str]:
        """An option whose choice may be left out must not take a file's name for it."""
        optional = {
            flag: (option.type.choices, option.flag_value)
            for option in self.params
            if isinstance(option, click.Option) and isinstance(option.type, click.Choice)
            for flag in option.opts
            if not option.is_flag and option.flag_value in option.type.choices
        }
        for word, following in zip_longest(args, args[1:], fillvalue=""):
            is_bare = word in optional and following.lower() not in optional[word][0]
            yield f"{word}={optional[word][1]}" if is_bare else word

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                # Click adds each number's range, which only the error needs to tell.
                words = re.sub(r"  \[[^][]*x[<>][^][]*\]$", "", record[1])
                section = getattr(parameter, "section", "Options")
                sections.setdefault(section, []).append((record[0], words))
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def overlap_options(function: Callable[..., None]) -> Callable[..., None]:
    """What `near-duplicates` and `passages` compare."""
    unit = click.option(
        "--unit", type=click.Choice(["word", "char"]), default="word", help="[default: word]"
    )
    fold = click.option(
        "--fold/--no-fold",
        default=True,
        help="Ignore case, accents, punctuation and white space.  [default: on]",
    )
    return unit(fold(jobs_option(function)))


def option(*names: str, **settings: Any) -> Maker:
    def in_section(section: str) -> click.Option:
        made = _SectionOption(names, **settings)
        made.section = section
        return made

    return in_section


_JOBS: dict[str, Any] = {"type": int, "metavar": "N", "help": "Threads.  [default: all cores]"}
jobs_option = click.option("-j", "--jobs", **_JOBS)
jobs_in_section = option("-j", "--jobs", **_JOBS)


def bundle(
    title: str,
    keyword: str,
    kind: Any,
    *options: Maker,
    later: Callable[[Collection[str]], Iterable[Maker]] = lambda _: (),
) -> Callable[[Command], Command]:
    """Add `options` to a command, which gets their values as one dataclass `kind` in `keyword`.

    Options that are not fields of `kind` go into its field `others`, if they were given. `later`
    gives more of them once the command is complete, knowing the flags that it has taken.
    """

    def decorate(command: Command) -> Command:
        made = [make(title) for make in options]
        callback = command.callback
        assert callback is not None

        @wraps(callback)
        def gather(**values: Any) -> None:
            given = {name: values.pop(name) for name in dict.fromkeys(str(o.name) for o in made)}
            own = {
                field.name: given.pop(field.name) for field in fields(kind) if field.name in given
            }
            if others := {name: value for name, value in given.items() if value is not None}:
                own["others"] = others
            callback(**values, **{keyword: kind(**own)})

        def add_the_rest() -> None:
            taken = {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)}
            more = [make(title) for make in later(taken)]
            made.extend(more)
            command.params += more

        command.params += made
        command.late_additions.append(add_the_rest)
        command.callback = gather
        return command

    return decorate
