"""The `eliga` command: its subcommands, and how errors become messages and exit statuses."""

import io
import pkgutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Annotated, TextIO, cast

import typer

from eliga_gui.cli.streams import GuardedStream
from eliga_gui.core.errors import InputError, describe_os_error
from eliga_gui.core.version import VERSION
from eliga_gui.runtime.process.worker import run_worker_if_requested
lazy from eliga_gui.ui.app import launch_app

# The import path of each subcommand's function, whose docstring is the subcommand's help.
COMMANDS = {
    "window": "eliga_gui.cli.main:open_window",
    "inspect": "eliga_gui.cli.inspect:inspect_data",
    "run": "eliga_gui.cli.run:run_search",
    "resume": "eliga_gui.cli.resume:resume_project",
    "export": "eliga_gui.cli.export:export_results",
    "apply": "eliga_gui.cli.apply:predict_samples",
    "options": "eliga_gui.cli.options:print_options",
}
BROKEN_PIPE_EXIT_STATUS = 1
INPUT_ERROR_EXIT_STATUS = 2

HELP = """Find the few features that tell your classes apart.

`eliga` alone opens the window; `eliga FILE` opens it with a data or project file."""


def open_window(
    file: Annotated[Path | None, typer.Argument(help="A data or project file.")] = None,
) -> None:
    """Open the window (the default)."""
    raise typer.Exit(launch_app(file))


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"ELIGA {VERSION}")
        raise typer.Exit


def _declare_global_flags(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Declare to Typer the flags that precede a subcommand."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command line `arguments`, by default `sys.argv[1:]`, and raise `SystemExit`."""
    run_worker_if_requested()
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or not (arguments[0] in COMMANDS or arguments[0].startswith("-")):
        arguments = ["window", *arguments]
    # The output can contain characters that the system's code page cannot encode.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    stdout, stderr = GuardedStream(sys.stdout), GuardedStream(sys.stderr)
    with redirect_stdout(cast(TextIO, stdout)), redirect_stderr(cast(TextIO, stderr)):
        exit_status = _run_command(arguments)
        stdout.flush()
        if isinstance(stdout.error, BrokenPipeError):
            # The reader, such as `head`, has closed the pipe on purpose.
            exit_status = exit_status or BROKEN_PIPE_EXIT_STATUS
        elif stdout.error:
            cause = describe_os_error(stdout.error)
            print(f"Error: The standard output could not be written: {cause}.", file=sys.stderr)
            exit_status = exit_status or INPUT_ERROR_EXIT_STATUS
    sys.exit(exit_status)


def _run_command(arguments: list[str]) -> int | str | None:
    """Run the subcommand in `arguments`, print any `InputError`, and return the exit status."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(help=HELP)(_declare_global_flags)
    # Import only the requested subcommand, to reduce the startup time.
    for name, import_path in COMMANDS.items():
        if name == arguments[0] or arguments[0].startswith("-"):
            app.command(name)(pkgutil.resolve_name(import_path))
    try:
        app(arguments, prog_name="eliga")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return INPUT_ERROR_EXIT_STATUS
    except SystemExit as exit_request:
        return exit_request.code
    return 0
