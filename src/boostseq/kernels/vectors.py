"""Eight float64 or sixteen float32 as one value in kernels, where numba would not vectorise.

The values are LLVM vectors, which compile to whatever registers the CPU has. Nothing is fused
or reordered, so every CPU gives the same bits. `+ - * /` take lanes, or lanes and a float.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from boostseq.arrays import Array
from boostseq.kernels.compilation import kernel

WIDTH = 8
_CACHE_LINE = 64
_INDEX = ir.IntType(32)
# Callers omit an intrinsic's first parameter, which numba's annotations do not allow for.
intrinsic: Any = extending.intrinsic


def padded(count: int) -> int:
    """Round `count` up to whole lanes."""
    return -(-count // WIDTH) * WIDTH


def aligned_zeros(*shape: int, dtype: type = np.float64) -> Array:
    """Return zeros that start on a cache line, so that no lanes straddle two lines."""
    size = math.prod(shape)
    room: Array = np.zeros(size + _CACHE_LINE, dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + size].reshape(shape)


class _LanesType(types.Type):
    def __init__(self, element: Any) -> None:
        super().__init__(f"boostseq.kernels.vectors[{element}]")
        self.element = element


_DOUBLES, _SINGLES = _LanesType(types.float64), _LanesType(types.float32)
_LANES_OF = {lanes.element: lanes for lanes in (_DOUBLES, _SINGLES)}
_VECTORS = {
    _DOUBLES: ir.VectorType(ir.DoubleType(), WIDTH),
    _SINGLES: ir.VectorType(ir.FloatType(), 2 * WIDTH),
}


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTORS[numba_type])


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(order))


def _as_vectors(builder: Any, signature: Any, values: Any) -> list[Any]:
    """Repeat the scalars among `values` in every lane."""
    kind = _VECTORS[signature.return_type]
    return [
        value
        if value.type == kind
        else _shuffled(
            builder, builder.insert_element(kind(None), value, _INDEX(0)), [0] * kind.count
        )
        for value in values
    ]


def _lanewise(*kinds: Any) -> Any:
    """The signature of an operation on one type of lanes, to which scalars are converted."""
    found = {kind for kind in kinds if isinstance(kind, _LanesType)}
    if len(found) != 1:
        return None
    lanes = found.pop()
    return lanes(*(lanes if kind == lanes else lanes.element for kind in kinds))


def _define_arithmetic(function: Callable[..., Any], instruction: str) -> None:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_as_vectors(builder, signature, values))

    type_callable(function)(lambda context: lambda left, right: _lanewise(left, right))
    for kinds in [(_LanesType, _LanesType), (_LanesType, types.Float), (types.Float, _LanesType)]:
        lower_builtin(function, *kinds)(generate)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.iadd, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    array_type, index_type = signature.args[:2]
    index = [(values[1], index_type)]
    if isinstance(index_type, types.BaseTuple):
        index = list(zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True))
    positions = [context.cast(builder, value, given, types.intp) for value, given in index]
    array = context.make_array(array_type)(context, builder, values[0])
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, positions)
    return builder.bitcast(pointer, kind.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The lanes from `array[index]` on. The caller pads the array: no bounds are checked."""
    lanes = _LANES_OF[array.dtype]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, _VECTORS[lanes])
        return builder.load(address, align=4, typ=_VECTORS[lanes])

    return (lanes(array, index), generate) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write where `load` reads. Into a float32 array, float64 lanes go as eight rounded values."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.VectorType(context.get_value_type(array.dtype), _VECTORS[lanes].count)
        vector = values[2] if values[2].type == kind else builder.fptrunc(values[2], kind)
        builder.store(vector, _address(context, builder, signature, values, kind), align=4)
        return context.get_dummy_value()

    is_writable = array.layout == "C" and array.mutable
    return (types.none(array, index, lanes), generate) if is_writable else None


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """The float `number` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vectors(builder, signature, values)[0]

    return _LANES_OF[number](number), generate


@intrinsic
def where_less(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, then, otherwise = _as_vectors(builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _lanewise(left, right, then, otherwise), generate


def _llvm_function(name: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, bits = values[0].type, signature.return_type.element.bitwidth
        kind, full_name = ir.FunctionType(vector, [vector]), f"llvm.{name}.v{vector.count}f{bits}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), values)

    return intrinsic(lambda typing, lanes: (_lanewise(lanes), generate))


sqrt = _llvm_function("sqrt")
absolute = _llvm_function("fabs")


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        while (half := sums.type.count // 2) > 0:
            low, high = list(range(half)), list(range(half, 2 * half))
            sums = builder.fadd(_shuffled(builder, sums, low), _shuffled(builder, sums, high))
        return builder.extract_element(sums, _INDEX(0))

    return lanes.element(lanes), generate


@intrinsic
def _low_bits_as_exponent(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(ir.IntType(64), WIDTH)
        shifted = builder.shl(builder.bitcast(values[0], integers), integers([52] * WIDTH))
        return builder.bitcast(shifted, _VECTORS[_DOUBLES])

    return _DOUBLES(_DOUBLES), generate


# Adding this rounds a float to a whole k, and leaves the exponent field of 2**k in its low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023
# ln 2 in two parts, the first short enough for its product with k to be exact.
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@kernel(forceinline=True)
def exp(x: Any) -> Any:
    """exp(x) to rounding error, for |x| < 700."""
    rounded = x * (1 / _LN2_HIGH) + _ROUNDER
    twos = rounded - _ROUNDER
    rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
    square = rest * rest
    odd, even = splat(_TAYLOR[0]), splat(_TAYLOR[1])
    for term in range(2, len(_TAYLOR), 2):
        odd, even = odd * square + _TAYLOR[term], even * square + _TAYLOR[term + 1]
    return (odd * rest + even) * _low_bits_as_exponent(rounded)


@kernel(forceinline=True)
def tanh(x: Any) -> Any:
    """tanh(x) to an absolute error of a few 1e-16."""
    size = absolute(x)
    result = 1.0 - 2.0 / (exp(2.0 * where_less(size, 20.0, size, 20.0)) + 1.0)
    return where_less(x, 0.0, 0.0 - result, result)
