"""The flags that set `ReadOptions`, shared by every command that takes a data file."""

from collections.abc import Mapping
from typing import Annotated

import typer

from eliga_gui.cli.flags import make_flag, split_list_values
from eliga_gui.io.options import ReadOptions

_OPTIONS = ReadOptions.get_declarations()

DataFileArgument = Annotated[
    str, typer.Argument(metavar="DATA", help="A data file, or example:NAME.")
]
TargetFlag = Annotated[str | None, make_flag("--target", _OPTIONS["target"], "NAME")]
GroupFlag = Annotated[str | None, make_flag("--group", _OPTIONS["group"], "NAME")]
SampleIdFlag = Annotated[str | None, make_flag("--sample-id", _OPTIONS["sample_id"], "NAME")]
SplitColumnFlag = Annotated[
    str | None, make_flag("--split-column", _OPTIONS["split_column"], "NAME")
]
BatchFlag = Annotated[list[str] | None, make_flag("--batch", _OPTIONS["batch"], "NAME")]
CovariateFlag = Annotated[
    list[str] | None, make_flag("--covariate", _OPTIONS["covariates"], "NAME")
]
IgnoreFlag = Annotated[list[str] | None, make_flag("--ignore", _OPTIONS["ignore"], "NAME")]
DropClassFlag = Annotated[
    list[str] | None, make_flag("--drop-class", _OPTIONS["drop_classes"], "NAME")
]
LabelsFlag = Annotated[str | None, make_flag("--labels", _OPTIONS["labels"], "FILE")]
AnnotationsFlag = Annotated[str | None, make_flag("--annotations", _OPTIONS["annotations"], "FILE")]
SamplesInFlag = Annotated[
    str | None, make_flag("--samples-in", _OPTIONS["samples_in"], "rows|columns|long")
]
SheetFlag = Annotated[str | None, make_flag("--sheet", _OPTIONS["sheet"], "NAME")]


def make_read_options(settings: Mapping[str, object], **flag_values: object) -> ReadOptions:
    """Return `settings` overridden by `flag_values`, in which None or an empty list is unset."""
    overrides = {name: value for name, value in flag_values.items() if value not in (None, [], ())}
    options = ReadOptions.from_values(**split_list_values(settings, ReadOptions) | overrides)
    # `--batch ""` means that there is none.
    return options.replace_values(batch=options.batch and tuple(filter(None, options.batch)))
