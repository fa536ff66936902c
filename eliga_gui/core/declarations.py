"""Option declarations, shared by the form, the command line, the project file and the docs."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from eliga_gui.core.errors import InputError

type OptionKind = Literal["boolean", "integer", "number", "string", "choice", "array", "object"]


def declare_option[T](
    default: T,
    title: str,
    help: str,
    *,
    section: str,
    minimum: float | None = None,
    maximum: float | None = None,
) -> T:
    """Declare an option. Its type is the annotation; `None` in it stands for automatic."""
    extra: dict[str, Any] = {"section": section}
    return Field(
        default, title=title, description=help, ge=minimum, le=maximum, json_schema_extra=extra
    )


@dataclass(frozen=True)
class OptionDeclaration:
    """The metadata of one option, read from its pydantic field."""

    name: str
    title: str
    help: str
    section: str
    kind: OptionKind
    default: Any
    is_optional: bool
    choices: tuple[str, ...]
    minimum: float | None
    maximum: float | None

    @property
    def allowed_values_text(self) -> str:
        """The allowed values in words, such as 'a whole number from 1 to 10'."""
        if self.kind == "choice":
            return "one of " + ", ".join(self.choices)
        type_text = {
            "boolean": "true or false",
            "integer": "a whole number",
            "number": "a number",
            "string": "text",
            "array": "a list",
            "object": "a table of names and values",
        }[self.kind]
        if self.minimum is not None and self.maximum is not None:
            return f"{type_text} from {self.minimum:,.10g} to {self.maximum:,.10g}"
        return (
            type_text if self.minimum is None else f"{type_text} of at least {self.minimum:,.10g}"
        )


class OptionSet(BaseModel):
    """A group of options, each declared with `declare_option`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def get_declarations(cls) -> Mapping[str, OptionDeclaration]:
        """Return the declaration of each option, by name."""
        return _read_declarations(cls)

    @classmethod
    def from_values(cls, **values: object) -> Self:
        """Validate `values`, which may be strings. Raises an InputError that names the option."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first_error = error.errors()[0]
        if isinstance(cause := first_error.get("ctx", {}).get("error"), InputError):
            raise cause
        name = str(first_error["loc"][0])
        if (declaration := cls.get_declarations().get(name)) is None:
            matches = difflib.get_close_matches(name, cls.get_declarations(), n=1)
            hint = f" Did you mean {matches[0]}?" if matches else ""
            raise InputError(f"There is no option named {name}.{hint}")
        requirement = f"{declaration.title} ({name}) must be {declaration.allowed_values_text}"
        raise InputError(f"{requirement}, not {values[name]}.", name)

    def replace_values(self, **values: object) -> Self:
        """Return a validated copy in which `values` replace the current ones."""
        return self.from_values(**{**dict(self), **values})


@cache
def _read_declarations(model: type[OptionSet]) -> Mapping[str, OptionDeclaration]:
    """Return the declarations of `model`, read from its JSON schema."""
    schema = model.model_json_schema()
    declarations = {}
    for name, field_schema in schema["properties"].items():
        type_schemas = field_schema.get("anyOf", [field_schema])
        type_schema = type_schemas[0]
        if "$ref" in type_schema:
            type_schema = schema["$defs"][type_schema["$ref"].rpartition("/")[2]]
        declarations[name] = OptionDeclaration(
            name=name,
            title=field_schema["title"],
            help=field_schema["description"],
            section=field_schema["section"],
            kind="choice" if "enum" in type_schema else type_schema["type"],
            default=model.model_fields[name].default,
            is_optional={"type": "null"} in type_schemas,
            choices=tuple(type_schema.get("enum", ())),
            minimum=type_schema.get("minimum"),
            maximum=type_schema.get("maximum"),
        )
    return declarations
