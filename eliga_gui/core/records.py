"""Immutable plain data, arrays included, that can be written to a file without pickle."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)


def _fetch_array(value: object, info: ValidationInfo) -> NDArray[Any]:
    """Return `value` if it is an array, else the array under that key in `info.context`."""
    key = value
    if isinstance(value, str) and info.context is not None:
        value = info.context.get(value)
    if not isinstance(value, np.ndarray):
        raise ValueError(f"expected an array or the key of a stored array; got {key!r:.60}")
    return value


def _store_array(array: NDArray[Any], info: SerializationInfo[dict[str, NDArray[Any]]]) -> str:
    """Add `array` to `info.context` and return its key."""
    key = str(len(info.context))
    info.context[key] = array
    return key


_ARRAY_VALIDATOR = PlainValidator(_fetch_array)
_ARRAY_SERIALIZER = PlainSerializer(_store_array, when_used="json")

type Array = Annotated[NDArray[Any], _ARRAY_VALIDATOR, _ARRAY_SERIALIZER]
type Floats = Annotated[NDArray[np.float64], _ARRAY_VALIDATOR, _ARRAY_SERIALIZER]
type Floats32 = Annotated[NDArray[np.float32], _ARRAY_VALIDATOR, _ARRAY_SERIALIZER]
type Bools = Annotated[NDArray[np.bool], _ARRAY_VALIDATOR, _ARRAY_SERIALIZER]
type Ints = Annotated[NDArray[np.int64], _ARRAY_VALIDATOR, _ARRAY_SERIALIZER]


class Record(BaseModel):
    """Plain data.

    `model_dump_json(context=arrays)` puts each array in the dict `arrays` and writes its key;
    `model_validate_json(text, context=arrays)` reads that back.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants"
    )
