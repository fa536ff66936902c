"""The input that all readers share, and the record of the layout decisions of one reading."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.core.name_index import NameIndex
from eliga_gui.io.cell_matrix import ProgressCallback
from eliga_gui.io.id_matching import IdMatcher
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.profiles import GENERIC_PROFILE, ExportProfile
from eliga_gui.io.table import ReadMetadata, SourceTable

_MAX_LISTED_CHOICES = 12


@dataclass(frozen=True)
class LayoutHints:
    """Facts from another file that determine the layout of this one."""

    # Normalized with `normalize_id`.
    sample_ids: Collection[str] = ()
    feature_names: Collection[str] = ()
    n_samples: int | None = None
    # The values of REPEATED_OPTIONS with which the training file was read.
    preferred_options: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def id_matcher(self) -> IdMatcher:
        """A matcher for `sample_ids` without the numbers, which occur in any name by chance."""
        return IdMatcher([text for text in self.sample_ids if any(map(str.isalpha, text))])


NO_LAYOUT_HINTS = LayoutHints()


@dataclass(frozen=True)
class ReadRequest:
    """The arguments that all readers share."""

    options: ReadOptions
    progress: ProgressCallback
    layout_hints: LayoutHints = NO_LAYOUT_HINTS
    # Whether the file only describes samples or features, as a labels file does.
    is_metadata: bool = False
    # The profile that the file's first lines identify, if any.
    profile: ExportProfile | None = None
    # Texts from outside the table, by attribute name and sample id.
    sample_attributes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


class ChoiceRequiredError(InputError):
    """The file has several readings. `choices` has the values on offer, by option name."""

    def __init__(self, message: str, option: str, choices: Mapping[str, tuple[str, ...]]) -> None:
        super().__init__(message, option)
        self.choices = dict(choices)


@dataclass
class LayoutContext:
    """The evidence for the layout rules, and the decisions that they have made so far."""

    request: ReadRequest
    decimal: str
    profile: ExportProfile = GENERIC_PROFILE
    # The non-empty cells of each row directly above the header, by 1-based column number.
    upper_rows: Sequence[Mapping[int, str]] = ()
    resolved_options: dict[str, str] = field(default_factory=dict)
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    annotation_columns: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def options(self) -> ReadOptions:
        return self.request.options

    @property
    def hints(self) -> LayoutHints:
        return self.request.layout_hints

    @property
    def keeps_technical(self) -> bool:
        return "keep" in (self.options.technical, self.hints.preferred_options.get("technical"))

    def find_requested_index(self, option: str, names: Sequence[str]) -> int | None:
        """Return the index in `names` of the value of `option`, else of its preferred value.

        Raise a ChoiceRequiredError if the option is set and `names` lack its value.
        """
        requested = getattr(self.options, option)
        name = self.hints.preferred_options.get(option) if requested is None else requested
        index = NameIndex(names).find_index(name) if name else None
        if requested and index is None:
            title = ReadOptions.get_declarations()[option].title
            raise self.make_choice_error(
                f"{title}: it has no {quote_text(requested)}.", option, names
            )
        return index

    def record_choice(self, option: str, value: str, choices: Sequence[str] = ()) -> None:
        """Record the effective `value` of `option`, and its `choices` if the file defines them."""
        self.resolved_options[option] = value
        if choices:
            self.choices[option] = tuple(dict.fromkeys(filter(None, choices)))

    def annotate_table(self, table: SourceTable, metadata: ReadMetadata) -> SourceTable:
        """Return `table` with `metadata`, and with the decisions and the notes so far."""
        if self.profile.name:
            self.record_choice("profile", self.profile.name)
        if self.keeps_technical:
            self.record_choice("technical", "keep")
        metadata = metadata.add_options(self.resolved_options, self.choices)
        metadata = replace(metadata, annotation_columns=self.annotation_columns)
        return replace(table, read_metadata=metadata, notes=(*self.notes, *table.notes))

    def make_choice_error(
        self, cause: str, option: str, choices: Sequence[str]
    ) -> ChoiceRequiredError:
        """Return an error that states `cause` and asks for one of the `choices` of `option`."""
        offered = tuple(dict.fromkeys(filter(None, choices)))
        listed = format_quoted_list(offered, _MAX_LISTED_CHOICES)
        message = f"{cause} Set {option} to one of {listed}." if offered else cause
        return ChoiceRequiredError(message, option, self.choices | {option: offered})
