"""The decorator for compiled kernels."""

from collections.abc import Callable
from typing import Any, cast

import numba

from eliga_gui.core.jit.cache import KernelCache


def kernel[F: Callable[..., Any]](**settings: Any) -> Callable[[F], F]:
    """Compile on first use, cache the machine code on disk and release the GIL while running.

    `settings` are passed to `numba.njit`. Import kernels of other modules by name (`from module
    import kernel_name`), so that a change to them invalidates the cache.
    """

    def decorate(function: F) -> F:
        dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **settings)(function)
        # `cache=True` would assign numba's own FunctionCache to this attribute.
        dispatcher._cache = KernelCache(function)
        return cast(F, dispatcher)

    return decorate
