"""The kernel decorator, its cache and SIMD types: the only users of numba and llvmlite."""
