"""A SIMD vector of float64 for kernels, which LLVM maps to the registers of any processor.

LLVM does not auto-vectorize register-tiled sums or argmax loops. Loads and stores are not
bounds-checked: use them on arrays from `allocate_aligned`, whose rows are padded.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol, cast

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, config
from numba.core.datamodel import models
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, register_model, type_callable

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Floats

_CPU_FEATURES = getattr(config, "CPU_FEATURES", None)
if _CPU_FEATURES is None:
    _CPU_FEATURES = binding.get_host_cpu_features().flatten()
SIMD_WIDTH = 8 if "+avx512f" in _CPU_FEATURES else 4
TILE_WIDTH = 2 * SIMD_WIDTH
MAX_EMBEDDED_INDICES = 1 << 20
CACHE_LINE_BYTES, _FLOAT_BYTES = 64, 8
_CACHE_LINE_FLOATS = CACHE_LINE_BYTES // _FLOAT_BYTES
# The arguments of llvm.prefetch: for reading, with maximum locality, into the data cache.
_PREFETCH_FLAGS = 0, 3, 1

_DOUBLE, _LONG, _INT = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
_VECTOR, _INT_VECTOR = ir.VectorType(_DOUBLE, SIMD_WIDTH), ir.VectorType(_LONG, SIMD_WIDTH)


class SimdVector(Protocol):
    """SIMD_WIDTH floats. In arithmetic, a scalar operand is broadcast to every lane."""

    def __add__(self, other: SimdVector | float) -> SimdVector: ...
    def __sub__(self, other: SimdVector | float) -> SimdVector: ...
    def __mul__(self, other: SimdVector | float) -> SimdVector: ...
    def __truediv__(self, other: SimdVector | float) -> SimdVector: ...
    def __radd__(self, other: float) -> SimdVector: ...
    def __rsub__(self, other: float) -> SimdVector: ...
    def __rmul__(self, other: float) -> SimdVector: ...
    def __rtruediv__(self, other: float) -> SimdVector: ...


class SimdVectorType(types.Type):
    """The numba type of `SimdVector`."""


_SIMD_TYPE = SimdVectorType("SimdVector")
register_model(SimdVectorType)(
    lambda manager, value_type: models.PrimitiveModel(manager, value_type, _VECTOR)
)


def _emit_broadcast(builder: Any, value: Any) -> Any:
    """Return `value` as a vector, repeating a scalar in every lane."""
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.VectorType(value.type, SIMD_WIDTH)(ir.Undefined)
    return _emit_shuffle(builder, builder.insert_element(empty, value, _INT(0)), [0] * SIMD_WIDTH)


def _make_shuffle_mask(lane_indices: Sequence[int]) -> Any:
    return ir.VectorType(_INT, len(lane_indices))(list(lane_indices))


def _emit_shuffle(builder: Any, vector: Any, lane_indices: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _make_shuffle_mask(lane_indices))


def _define_intrinsic(return_type: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM IR into an intrinsic that kernels can call.

    The function receives the IR builder, then the call's arguments: floats broadcast to vectors,
    integers as int64 and arrays as numba structures. Kernels omit the `builder` argument.
    """

    def define(emit: Callable[..., Any]) -> Any:
        class Typing(AbstractTemplate):
            """Accepts any argument types."""

            key = emit

            def generic(self, argument_types: Any, keywords: Any) -> Any:
                return return_type(*argument_types)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def convert(value_type: Any, value: Any) -> Any:
                if isinstance(value_type, types.Array):
                    return context.make_array(value_type)(context, builder, value)
                if isinstance(value_type, types.Integer):
                    return context.cast(builder, value, value_type, types.int64)
                return _emit_broadcast(builder, value)

            # Unrolling loops that are already vectorized doubles the compile time for no gain.
            builder.function.attributes.add("optsize")
            emitted = emit(builder, *map(convert, signature.args, values, strict=True))
            return context.get_dummy_value() if return_type is types.none else emitted

        infer_global(emit, types.Function(Typing))
        lower_builtin(emit, types.VarArg(types.Any))(lower)
        return emit

    return define


def _define_arithmetic(name: str, *operators: Any) -> None:
    """Implement `operators` on vectors with the LLVM instruction `name`."""

    def infer_type(left: Any, right: Any) -> Any:
        argument_types = {left, right}
        return (
            _SIMD_TYPE
            if _SIMD_TYPE in argument_types and argument_types <= {_SIMD_TYPE, types.float64}
            else None
        )

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, name)(
            *(_emit_broadcast(builder, v) for v in values), flags=["contract"]
        )

    for operation in operators:
        type_callable(operation)(lambda context: infer_type)
        for argument_types in (
            (SimdVectorType, SimdVectorType),
            (SimdVectorType, types.Float),
            (types.Float, SimdVectorType),
        ):
            lower_builtin(operation, *argument_types)(lower)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul, operator.imul)
_define_arithmetic("fdiv", operator.truediv)


def _emit_address(
    builder: Any, array: Any, index: tuple[Any, ...], value_type: Any = _VECTOR
) -> Any:
    """Return a `value_type` pointer to `array[index]`, for a C-contiguous 1-D or 2-D array."""
    offset = index[-1]
    if len(index) == 2:
        offset = builder.add(offset, builder.mul(index[0], builder.extract_value(array.shape, 1)))
    return builder.bitcast(builder.gep(array.data, [offset]), value_type.as_pointer())


def _emit_reduction(builder: Any, vector: Any, merge: Callable[[Any, Any], Any]) -> Any:
    """Reduce the lanes of `vector` to a scalar by applying `merge` pairwise."""
    for bit in reversed(range(SIMD_WIDTH.bit_length() - 1)):
        partner_lanes = [lane ^ (1 << bit) for lane in range(SIMD_WIDTH)]
        vector = merge(vector, _emit_shuffle(builder, vector, partner_lanes))
    return builder.extract_element(vector, _INT(0))


def _emit_select(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


@_define_intrinsic(types.none)
def disable_unrolling(builder: Any) -> None:
    """Disable loop unrolling in a kernel that uses SIMD intrinsics only through its callees."""


@_define_intrinsic(_SIMD_TYPE)
def broadcast_scalar(builder: Any, value: Any) -> Any:
    return value


@_define_intrinsic(_SIMD_TYPE)
def load_vector(builder: Any, array: Any, *index: Any) -> Any:
    """Load SIMD_WIDTH consecutive elements, starting at `array[index]`."""
    return builder.load(_emit_address(builder, array, index), align=_FLOAT_BYTES)


@_define_intrinsic(_SIMD_TYPE)
def load_broadcast(builder: Any, array: Any, *index: Any) -> Any:
    """Load `array[index]` into every lane."""
    return _emit_broadcast(builder, builder.load(_emit_address(builder, array, index, _DOUBLE)))


@_define_intrinsic(types.none)
def store_vector(builder: Any, value: Any, array: Any, *index: Any) -> None:
    """Store `value` in SIMD_WIDTH consecutive elements, starting at `array[index]`."""
    builder.store(value, _emit_address(builder, array, index), align=_FLOAT_BYTES)


@_define_intrinsic(types.none)
def prefetch_cache_line(builder: Any, array: Any, *index: Any) -> None:
    """Prefetch the cache line that contains `array[index]`."""
    address = _emit_address(builder, array, index, ir.IntType(8))
    value_type = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, value_type, "llvm.prefetch.p0")
    builder.call(function, [address, *map(_INT, _PREFETCH_FLAGS)])


@_define_intrinsic(_SIMD_TYPE)
def select_max(builder: Any, left: Any, right: Any) -> Any:
    return _emit_select(builder, ">", left, right)


@_define_intrinsic(_SIMD_TYPE)
def select_min(builder: Any, left: Any, right: Any) -> Any:
    return _emit_select(builder, "<", left, right)


@_define_intrinsic(_SIMD_TYPE)
def select_if_less(builder: Any, left: Any, right: Any, if_true: Any, if_false: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), if_true, if_false)


@_define_intrinsic(types.boolean)
def is_any_less(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(SIMD_WIDTH))
    return cgutils.is_not_null(builder, bits)


@_define_intrinsic(types.float64)
def reduce_sum(builder: Any, vector: Any) -> Any:
    return _emit_reduction(builder, vector, builder.fadd)


@_define_intrinsic(types.none)
def add_horizontal_sums(
    builder: Any, a: Any, b: Any, c: Any, d: Any, array: Any, *index: Any
) -> None:
    """Add the lane sums of `a`, `b`, `c` and `d` to four elements, starting at `array[index]`."""

    def add_adjacent_lanes(left: Any, right: Any) -> Any:
        count = left.type.count + right.type.count
        halves = [_make_shuffle_mask(range(first, count, 2)) for first in (0, 1)]
        return builder.fadd(*(builder.shuffle_vector(left, right, half) for half in halves))

    sums = add_adjacent_lanes(add_adjacent_lanes(a, b), add_adjacent_lanes(c, d))
    if SIMD_WIDTH == 8:
        sums = builder.shuffle_vector(
            add_adjacent_lanes(sums, sums), sums, _make_shuffle_mask(range(4))
        )
    address = _emit_address(builder, array, index, sums.type)
    builder.store(
        builder.fadd(builder.load(address, align=_FLOAT_BYTES), sums), address, align=_FLOAT_BYTES
    )


@_define_intrinsic(types.float64)
def reduce_max(builder: Any, vector: Any) -> Any:
    return _emit_reduction(
        builder, vector, lambda left, right: _emit_select(builder, ">", left, right)
    )


@_define_intrinsic(_SIMD_TYPE)
def embed_index(builder: Any, vector: Any, first_index: Any, step: Any) -> Any:
    """Replace the low mantissa bits of each lane with `first_index + step * lane`.

    The index must be below MAX_EMBEDDED_INDICES. `extract_index` recovers it from a minimum or
    maximum, which gives an argmin or argmax.
    """
    offsets = builder.mul(_INT_VECTOR(list(range(SIMD_WIDTH))), _emit_broadcast(builder, step))
    high_bits = builder.and_(
        builder.bitcast(vector, _INT_VECTOR), _INT_VECTOR([-MAX_EMBEDDED_INDICES] * SIMD_WIDTH)
    )
    indices = builder.add(_emit_broadcast(builder, first_index), offsets)
    return builder.bitcast(builder.or_(high_bits, indices), _VECTOR)


@_define_intrinsic(types.int64)
def extract_index(builder: Any, value: Any) -> Any:
    """Return the index that `embed_index` stored in `value`."""
    bits = builder.bitcast(builder.extract_element(value, _INT(0)), _LONG)
    return builder.and_(bits, _LONG(MAX_EMBEDDED_INDICES - 1))


def _disable_literal_specialization(dispatcher: Any) -> Any:
    """Prevent numba from compiling one specialization per literal argument value."""
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda argument_types, keywords: template(
        tuple(map(types.unliteral, argument_types)), keywords
    )
    return dispatcher


def inner_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a kernel that allocates nothing and is not called from Python, which is faster."""
    dispatcher: Any = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
    return cast(F, _disable_literal_specialization(dispatcher))


@inner_kernel
def pad_length(length: int, multiple: int) -> int:
    """Round `length` up to a multiple of `multiple`."""
    return (length + multiple - 1) // multiple * multiple


@inner_kernel
def fill_array(values: Floats, length: int, value: float) -> None:
    """Set `values[:length]` to `value`, with `length` rounded up to a multiple of SIMD_WIDTH."""
    for offset in range(0, length, SIMD_WIDTH):
        store_vector(broadcast_scalar(value), values, offset)


@_disable_literal_specialization
@kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def allocate_aligned(n_rows: int, n_columns: int) -> Floats:
    """Allocate an uninitialized matrix with padded rows that are aligned to cache lines.

    The row stride is an odd number of cache lines, which avoids cache set conflicts.
    """
    row_stride = pad_length(n_columns, 2 * _CACHE_LINE_FLOATS) + _CACHE_LINE_FLOATS
    memory = np.empty(n_rows * row_stride + _CACHE_LINE_FLOATS)
    offset = -np.int64(memory.ctypes.data) % CACHE_LINE_BYTES // _FLOAT_BYTES
    return memory[offset : offset + n_rows * row_stride].reshape(n_rows, row_stride)
