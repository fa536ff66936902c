"""Records in a zip: one JSON line each, and all their arrays concatenated in one .npy member.

One member per array would make saving ten thousand results slow.
"""

import hashlib
import io
import json
import math
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray

from eliga_gui.core.records import Record

_ALIGNMENT_BYTES = 8
_BLOCK_BYTES = 1 << 20
_DIGEST_LENGTH = 32
# Little-endian numeric types only, so that no array can hold objects.
_ALLOWED_DTYPES = {np.dtype(code).newbyteorder("<").str for code in "?bBhHiIqQefd"}


def _get_memory_order(array: NDArray[Any]) -> Literal["C", "F"]:
    return "F" if np.isfortran(array) else "C"


def _align_size(n_bytes: int) -> int:
    """Return `n_bytes` rounded up to a multiple of _ALIGNMENT_BYTES."""
    return n_bytes + -n_bytes % _ALIGNMENT_BYTES


@dataclass(frozen=True)
class _EncodedRecord:
    """The JSON of a record, and the arrays to which it refers by index."""

    json_line: bytes
    arrays: list[NDArray[Any]]

    def iter_buffers(self) -> Iterator[memoryview]:
        """Yield the bytes of each array, followed by its alignment padding."""
        for array in self.arrays:
            yield array.ravel(_get_memory_order(array)).view(np.uint8).data
            yield memoryview(bytes(_align_size(array.nbytes) - array.nbytes))

    @cached_property
    def digest(self) -> str:
        hasher = hashlib.sha256(self.json_line)
        for buffer in self.iter_buffers():
            hasher.update(buffer)
        return hasher.hexdigest()[:_DIGEST_LENGTH]


# Records are immutable, so each is encoded once. An entry lives as long as its record.
_encoded_records_by_id: dict[int, _EncodedRecord] = {}


def _encode_record(record: Record) -> _EncodedRecord:
    """Return the cached encoding of `record`, computing it on first use."""
    if id(record) not in _encoded_records_by_id:
        arrays: dict[str, NDArray[Any]] = {}
        record_json = record.__pydantic_serializer__.to_json(record, context=arrays)
        layouts = [
            [array.dtype.str, array.shape, _get_memory_order(array)] for array in arrays.values()
        ]
        json_line = b'{"arrays":%b,"record":%b}\n' % (json.dumps(layouts).encode(), record_json)
        _encoded_records_by_id[id(record)] = _EncodedRecord(json_line, list(arrays.values()))
        weakref.finalize(record, _encoded_records_by_id.pop, id(record), None).atexit = False
    return _encoded_records_by_id[id(record)]


def compute_digest(record: Record) -> str:
    """Return a hash of the content of `record`, as _DIGEST_LENGTH hexadecimal digits."""
    return _encode_record(record).digest


def write_records(archive: ZipFile, name: str, records: Iterable[Record]) -> None:
    """Write `records` to the members `name`.jsonl and `name`.npy of `archive`."""
    encoded_records = [_encode_record(record) for record in records]
    json_lines = b"".join(encoded.json_line for encoded in encoded_records)
    archive.writestr(f"{name}.jsonl", json_lines, ZIP_DEFLATED, compresslevel=1)
    n_bytes = sum(
        _align_size(array.nbytes) for encoded in encoded_records for array in encoded.arrays
    )
    with (
        archive.open(f"{name}.npy", "w", force_zip64=True) as member,
        io.BufferedWriter(member, _BLOCK_BYTES) as writer,
    ):
        header = {"descr": "|u1", "fortran_order": False, "shape": (n_bytes,)}
        np.lib.format.write_array_header_1_0(writer, header)
        for encoded in encoded_records:
            for buffer in encoded.iter_buffers():
                for start in range(0, len(buffer), _BLOCK_BYTES):
                    writer.write(buffer[start : start + _BLOCK_BYTES])


def read_records(archive: ZipFile, name: str) -> Iterator[tuple[Any, dict[str, NDArray[Any]]]]:
    """Yield the parsed JSON of each record in `name`, with its arrays as a validation context."""
    array_bytes, offset = _read_byte_array(archive, f"{name}.npy"), 0
    for json_line in archive.read(f"{name}.jsonl").splitlines():
        entry, arrays = json.loads(json_line), {}
        for index, (dtype, shape, order) in enumerate(entry["arrays"]):
            if dtype not in _ALLOWED_DTYPES or min(shape, default=0) < 0:
                raise ValueError(
                    f"Array {index} in {name}.jsonl must have a little-endian numeric dtype and "
                    f"a non-negative shape; got dtype {dtype!r} and shape {shape}."
                )
            n_bytes = math.prod(map(int, shape)) * np.dtype(dtype).itemsize
            flat_array = array_bytes[offset : offset + n_bytes].view(dtype)
            arrays[str(index)] = flat_array.reshape(shape, order=order)
            offset += _align_size(n_bytes)
        yield entry["record"], arrays


def _read_byte_array(archive: ZipFile, member_name: str) -> NDArray[np.uint8]:
    """Return the content of the .npy member `member_name` as bytes, shape (n_bytes,)."""
    with archive.open(member_name) as member:
        np.lib.format.read_magic(member)
        shape, _, _ = np.lib.format.read_array_header_1_0(member)
        n_bytes = archive.getinfo(member_name).file_size - member.tell()
        if shape != (n_bytes,):
            raise ValueError(f"{member_name} must declare the shape ({n_bytes},); got {shape}.")
        array = np.empty(n_bytes, np.uint8)
        # Reading the last byte makes zipfile verify the checksum.
        for start in range(0, n_bytes, _BLOCK_BYTES):
            array[start : start + _BLOCK_BYTES].data[:] = member.read(_BLOCK_BYTES)
        return array
