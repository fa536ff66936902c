"""numba's on-disk cache of machine code, changed so that no state of its files is an error.

A damaged entry is a cache miss and is written again. Code that cannot be written stays in memory.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, override

import numba
import platformdirs
from numba.core import caching, serialize
from numba.extending import is_jitted

from eliga_gui.core.atomic_write import write_atomically
from eliga_gui.core.errors import describe_os_error, log_warning_once
from eliga_gui.core.jit.compile_lock import COMPILE_LOCK
from eliga_gui.core.version import VERSION

# numba.config defines its attributes at import time, so they have no declared types.
_CONFIG: Any = numba.config

CACHE_DIRECTORY = Path(_CONFIG.CACHE_DIR or platformdirs.user_cache_path("eliga") / "kernels")
# Hexadecimal digits in the name of a module's cache directory.
_FINGERPRINT_LENGTH = 16
_CHECKSUM_BYTES = hashlib.sha256().digest_size


@cache
def _compute_fingerprint(module_name: str) -> str:
    """Hash a module and those whose kernels it imports; numba tracks only the module itself."""
    module = sys.modules[module_name]
    callees = {item.__module__ for item in vars(module).values() if is_jitted(item)}
    # The version and the path cover constants and intrinsics of modules with no kernel in use.
    parts = [
        VERSION,
        numba.__version__,
        ascii(inspect.getfile(module)),
        inspect.getsource(module),
        *map(_compute_fingerprint, sorted(callees - {module_name})),
    ]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:_FINGERPRINT_LENGTH]


def _read_entry(path: Path) -> Any:
    """Return the object that `_write_entry` stored at `path`, or None if that is not possible."""
    try:
        content = path.read_bytes()
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        # Damaged machine code can be a valid pickle, and would crash the process.
        return pickle.loads(payload) if hashlib.sha256(payload).digest() == checksum else None
    except OSError, ImportError, AttributeError:
        return None


def _write_entry(path: Path, entry: object) -> None:
    """Replace `path` with the checksum and the pickle of `entry`."""
    payload = serialize.dumps(entry)
    with write_atomically(path, is_durable=False) as file:
        file.write(hashlib.sha256(payload).digest() + payload)


class _VerifiedCacheFiles:
    """The index and the data files of one kernel. Replaces numba's `IndexDataCacheFile`."""

    def __init__(self, directory: Path, filename_base: str) -> None:
        self._directory, self._filename_base = directory, filename_base
        self._index_path = directory / f"{filename_base}.nbi"

    def load(self, key: object) -> Any:
        """Return the data that was saved under `key`, or None."""
        if (number := self._read_index().get(key)) is None:
            return None
        # Without a lock, two processes can assign the same number to different keys.
        stored_key, data = _read_entry(self._get_data_path(number)) or (None, None)
        return data if stored_key == key else None

    def save(self, key: object, data: object) -> None:
        index = self._read_index()
        _write_entry(self._get_data_path(index.setdefault(key, len(index) + 1)), (key, data))
        _write_entry(self._index_path, index)

    def flush(self) -> None:
        self._index_path.unlink(missing_ok=True)

    def _read_index(self) -> dict[object, int]:
        """Return the number of the data file of each key."""
        return _read_entry(self._index_path) or {}

    def _get_data_path(self, number: int) -> Path:
        return self._directory / f"{self._filename_base}.{number}.nbc"


class _FingerprintLocator(caching.UserProvidedCacheLocator):
    """Locates a kernel's files in CACHE_DIRECTORY, whether or not that is writable.

    numba's locators would fall back to the installation directory, which has no fingerprint.
    """

    @classmethod
    @override
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> Any:
        locator = cls(py_func, py_file)
        locator._cache_path = str(CACHE_DIRECTORY / _compute_fingerprint(py_func.__module__))
        return locator

    @override
    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)

    @override
    def get_source_stamp(self) -> None:
        """Return no stamp: the fingerprint in the path covers the source."""


class _KernelCacheImpl(caching.CompileResultCacheImpl):
    """numba's serialization of compiled functions, with `_FingerprintLocator`."""

    _locator_classes = [_FingerprintLocator]


class KernelCache(caching.FunctionCache):
    """The cache of the compiled signatures of `function`."""

    _impl_class = _KernelCacheImpl

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _VerifiedCacheFiles(Path(self.cache_path), self._impl.filename_base)

    @override
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load from the cache; after a miss, wait for any process that is compiling, and retry."""
        if (compiled := super().load_overload(sig, target_context)) is not None:
            return compiled
        COMPILE_LOCK.acquire_lock(Path(self.cache_path))
        return super().load_overload(sig, target_context)

    @override
    def save_overload(self, sig: Any, data: Any) -> None:
        """Write `data` to the cache, or log a warning."""
        try:
            self._save_overload(sig, data)
        except OSError as error:
            COMPILE_LOCK.disable_locking()
            log_warning_once(
                f"Warning: Compiled code cannot be kept in {CACHE_DIRECTORY}: "
                f"{describe_os_error(error)}. Results are not affected, but every start compiles "
                "it again. The environment variable NUMBA_CACHE_DIR selects another directory."
            )
