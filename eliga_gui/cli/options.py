"""`eliga options`: the reference of every option, generated from the declarations."""

from eliga_gui.core.declarations import OptionDeclaration
from eliga_gui.io.options import ReadOptions
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.study.options import PRESETS, StudyOptions, from_preset

INTRODUCTION = """# Options

Set any of these with `--set NAME=VALUE`, or in the window. A list has commas between its items.
The default is that of the preset `recommended`; a paper's preset is named where it differs.
`eliga options > docs/options.md` writes this page."""


def print_options() -> None:
    """List every option, with its range and its default in each preset."""
    print(format_option_reference())


def format_option_reference() -> str:
    """Return the content of docs/options.md: a Markdown table for each section of options."""
    presets = {name: from_preset(name) for name in PRESETS}
    sections: dict[str, list[str]] = {}
    for option_set in (ReadOptions, StudyOptions, RuntimeOptions):
        for declaration in option_set.get_declarations().values():
            row = _format_row(declaration, _format_defaults(declaration, presets))
            sections.setdefault(declaration.section, []).append(row)
    header = "| Option | Meaning | Values | Default |\n|---|---|---|---|"
    tables = ["\n".join([f"## {title}\n", header, *rows]) for title, rows in sections.items()]
    return "\n\n".join([INTRODUCTION, *tables])


def _format_defaults(declaration: OptionDeclaration, presets: dict[str, StudyOptions]) -> str:
    """Return the option's value in the preset `recommended`, then in the `presets` that differ."""
    values = {
        preset: getattr(options, declaration.name, declaration.default)
        for preset, options in presets.items()
    }
    default = values["recommended"]
    overrides = [
        f"{preset}: {_format_value(value)}"
        for preset, value in values.items()
        if value != default and declaration.name != "preset"
    ]
    return "; ".join([_format_value(default), *overrides])


def _format_row(declaration: OptionDeclaration, defaults: str) -> str:
    """Return the Markdown table row of `declaration`."""
    cells = (
        f"`{declaration.name}`",
        f"{declaration.title}. {declaration.help}",
        declaration.allowed_values_text,
        defaults,
    )
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _format_value(value: object) -> str:
    """Return an option's default `value` as text."""
    match value:
        case None:
            return "not set"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.4g}"
        case tuple() | dict():
            return ", ".join(value) or "none"
        case _:
            return str(value)
