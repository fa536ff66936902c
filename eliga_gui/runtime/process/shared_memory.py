"""One read-only copy of a data set for all workers, in anonymous shared memory.

The operating system frees the memory when the last process that holds it exits or is killed.
"""

import ctypes
import io
import mmap
import os
import pickle
import sys
import tempfile
import uuid
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, override

import numpy as np

from eliga_gui.data.dataset import Dataset
from eliga_gui.io.cell_matrix import iter_block_slices

_MFD_CLOEXEC = 1


@dataclass(frozen=True)
class SharedDatasetHandle:
    """The location and layout of a shared data set: its float64 matrix, then pickled metadata."""

    # Unique to this copy. On Windows, also the tag name of the memory mapping.
    tag: str
    # The inherited file descriptor of the memory; -1 on Windows.
    descriptor: int
    n_bytes: int
    shape: tuple[int, ...]
    order: Literal["C", "F"]

    def attach_dataset(self) -> Dataset:
        """Return the data set, whose `values` is a read-only view of the shared memory."""
        if sys.platform == "win32":
            memory = mmap.mmap(-1, self.n_bytes, self.tag, mmap.ACCESS_READ)
        else:
            memory = mmap.mmap(self.descriptor, self.n_bytes, access=mmap.ACCESS_READ)
        values = np.ndarray(self.shape, np.float64, memory, order=self.order)
        metadata: Dataset = pickle.loads(memoryview(memory)[values.nbytes :])
        return metadata.model_copy(update={"values": values})


def _create_anonymous_file() -> int:
    """Return the descriptor of a new file without a path, in memory where possible."""
    # Many builds of Python lack os.memfd_create although the C library has it.
    memfd_create = getattr(ctypes.CDLL(None), "memfd_create", None)
    if memfd_create and (descriptor := memfd_create(b"eliga", _MFD_CLOEXEC)) >= 0:
        return int(descriptor)
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


class _GilYieldingBuffer(io.BytesIO):
    """A BytesIO whose `write` is Python code, so that a long pickle call can yield the GIL."""

    @override
    def write(self, data: Buffer, /) -> int:
        return super().write(data)


def _pickle_metadata(dataset: Dataset) -> memoryview:
    """Return the pickle of `dataset` without `values`, while letting the UI thread run."""
    buffer = _GilYieldingBuffer()
    pickler = pickle.Pickler(buffer)
    # Disable the memo table: resizing it for a million strings would block the UI thread.
    pickler.fast = True
    pickler.dump(dataset.model_copy(update={"values": None}))
    return buffer.getbuffer()


class SharedDatasetMemory:
    """Shared memory for one data set at a time. Workers must inherit `descriptors`."""

    def __init__(self) -> None:
        self._windows_mapping: mmap.mmap | None = None
        self.descriptors: tuple[int, ...] = (
            () if sys.platform == "win32" else (_create_anonymous_file(),)
        )

    def share_dataset(self, dataset: Dataset) -> SharedDatasetHandle:
        """Replace the content with `dataset`. No worker may be using the previous content."""
        values, metadata = dataset.values, _pickle_metadata(dataset)
        handle = SharedDatasetHandle(
            tag=uuid.uuid4().hex,
            descriptor=self.descriptors[0] if self.descriptors else -1,
            n_bytes=values.size * np.dtype(np.float64).itemsize + metadata.nbytes,
            shape=values.shape,
            # The order in which iter_block_slices traverses `values`.
            order="C" if values.strides[0] >= values.strides[1] else "F",
        )
        with self._open_for_writing(handle) as output:
            # `values` is often a non-contiguous view, of which only one block at a time is copied.
            for block in iter_block_slices(values):
                output.write(np.asarray(values[block], np.float64).ravel(handle.order).data)
            output.write(metadata)
        return handle

    def close(self) -> None:
        """Release this process's reference to the memory."""
        for descriptor in self.descriptors:
            os.close(descriptor)
        self._windows_mapping, self.descriptors = None, ()

    @contextmanager
    def _open_for_writing(
        self, handle: SharedDatasetHandle
    ) -> Iterator[mmap.mmap | io.BufferedWriter]:
        """Resize the memory to `handle.n_bytes` and yield a writer positioned at its start."""
        if sys.platform == "win32":
            self._windows_mapping = mmap.mmap(-1, handle.n_bytes, handle.tag)
            yield self._windows_mapping
        else:
            with open(handle.descriptor, "wb", closefd=False) as file:
                file.truncate(handle.n_bytes)
                file.seek(0)
                yield file
