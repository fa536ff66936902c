"""Flags and `--set` values, both derived from the option declarations."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer

from eliga_gui.core.declarations import OptionDeclaration, OptionSet
from eliga_gui.core.errors import InputError
from eliga_gui.io.costs_file import parse_feature_names

SettingsFlag = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Any option that `eliga options` lists."),
]
JsonResultsFlag = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]


def make_flag(flag: str, declaration: OptionDeclaration, metavar: str) -> Any:
    """Return the Typer option `flag`, whose help is the help and the choices of `declaration`."""
    choices = f" One of {', '.join(declaration.choices)}." if declaration.choices else ""
    return typer.Option(flag, metavar=metavar, help=declaration.help + choices, show_default=False)


def normalize_option_name(name: str) -> str:
    return name.strip().replace("-", "_")


def parse_settings(settings: Iterable[str] | None) -> dict[str, str]:
    """Return the text of each NAME=VALUE argument of `--set`, by option name."""
    values = {}
    for setting in settings or ():
        name, separator, value = setting.partition("=")
        if not separator:
            raise InputError(f"--set takes NAME=VALUE, not {setting}.")
        values[normalize_option_name(name)] = value
    return values


def split_list_values(
    values: Mapping[str, object], option_set: type[OptionSet]
) -> dict[str, object]:
    """Return `values` with the text of each list option of `option_set` split into its items."""
    declarations = option_set.get_declarations()
    list_names = {name for name, declaration in declarations.items() if declaration.kind == "array"}
    return {
        name: parse_feature_names(value) if name in list_names and isinstance(value, str) else value
        for name, value in values.items()
    }
