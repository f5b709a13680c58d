"""Options that several commands share, shown in sections."""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click


class _SectionOption(click.Option):
    section = ""


class Command(click.Command):
    """A command whose help lists its own options first, and then each shared set."""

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


def option(*names: str, **settings: Any) -> Callable[[str], click.Option]:
    def in_section(section: str) -> click.Option:
        made = _SectionOption(names, **settings)
        made.section = section
        return made

    return in_section


def bundle(
    title: str, keyword: str, kind: Any, *options: Callable[[str], click.Option]
) -> Callable[[click.Command], click.Command]:
    """Add `options` to a command, which gets their values as one dataclass `kind` in `keyword`.

    Options that are not fields of `kind` go into its field `others`, if they were given.
    """

    def decorate(command: click.Command) -> click.Command:
        made = [make(title) for make in options]
        callback = command.callback
        assert callback is not None

        @wraps(callback)
        def gather(**values: Any) -> None:
            given = {str(option.name): values.pop(str(option.name)) for option in made}
            own = {
                field.name: given.pop(field.name) for field in fields(kind) if field.name in given
            }
            if others := {name: value for name, value in given.items() if value is not None}:
                own["others"] = others
            callback(**values, **{keyword: kind(**own)})

        command.params += made
        command.callback = gather
        return command

    return decorate
