"""A vector of 64 floats that kernels can keep in registers, a transpose and a quick `exp`.

LLVM splits the vector into whatever registers the CPU has, so no instruction set is assumed.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

from boostseq.arrays import Array
from boostseq.kernels.compilation import kernel

# numba's own annotations do not know that callers leave out an intrinsic's first argument.
intrinsic: Any = extending.intrinsic

LANES = 64
_SIDE = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="boostseq.linear.Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


_lanes = _LanesType()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def zeros(typing: Any) -> Any:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The floats of a C-ordered float32 array from the flat position `offset` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _lanes), generate


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, values: Any) -> Any:
    """total + factor * values."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), arguments[1], ir.IntType(32)(0))
        lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        factors = builder.shuffle_vector(first, first, lane_zero)
        product = builder.fmul(factors, arguments[2], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _lanes(_lanes, types.float32, _lanes), generate


@intrinsic
def _transpose_square(
    typing: Any, source: Any, start: Any, stride: Any, target: Any, to: Any, to_stride: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def lines(first: int) -> Iterator[Any]:
            array, offset, step = arguments[first : first + 3]
            data = context.make_array(signature.args[first])(context, builder, array).data
            for line in range(_SIDE):
                position = builder.add(offset, builder.mul(step, step.type(line)))
                pointer = ir.VectorType(ir.FloatType(), _SIDE).as_pointer()
                yield builder.bitcast(builder.gep(data, [position]), pointer)

        half, mask = _SIDE // 2, ir.VectorType(ir.IntType(32), _SIDE)
        zips = [mask([at + i // 2 + i % 2 * _SIDE for i in range(_SIDE)]) for at in (0, half)]
        square = [builder.load(line, align=4) for line in lines(0)]
        # Each perfect shuffle moves one bit from the row number to the column number.
        for _ in range(_SIDE.bit_length() - 1):
            pairs = zip(square[:half], square[half:], strict=True)
            square = [builder.shuffle_vector(a, b, order) for a, b in pairs for order in zips]
        for values, line in zip(square, lines(3), strict=True):
            builder.store(values, line, align=4)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), generate


@kernel
def transpose(source: Array, start: int, target: Array, to: int, height: int, width: int) -> None:
    """Copy a rectangle of `source`, turned, into `target`. Corners are flat positions."""
    stride, to_stride = source.shape[1], target.shape[1]
    flat, flat_target = source.reshape(-1), target.reshape(-1)
    whole_height, whole_width = height - height % _SIDE, width - width % _SIDE
    for i in range(0, whole_height, _SIDE):
        for j in range(0, whole_width, _SIDE):
            corner, to_corner = start + i * stride + j, to + j * to_stride + i
            _transpose_square(source, corner, stride, target, to_corner, to_stride)
    for i in range(0 if whole_width < width else whole_height, height):
        for j in range(whole_width if i < whole_height else 0, width):
            flat_target[np.uint64(to + j * to_stride + i)] = flat[np.uint64(start + i * stride + j)]


@intrinsic
def _power_of_two(typing: Any, exponent: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = ir.IntType(32)
        biased = builder.add(builder.fptosi(arguments[0], integer), integer(127))
        return builder.bitcast(builder.shl(biased, integer(23)), ir.FloatType())

    return types.float32(types.float32), generate


@kernel(fastmath=True)
def exp_of_negative(x: np.float32) -> np.float32:
    """exp(x) for x <= 0 in float32. It levels off at exp(-40), well clear of slow denormals."""
    twos = max(x, np.float32(-40)) * np.float32(1.4426950408889634)
    whole = np.floor(twos + np.float32(0.5))
    rest = (twos - whole) * np.float32(0.6931471805599453)
    series = np.float32(1 / 120) + rest * np.float32(1 / 720)
    series = np.float32(1 / 24) + rest * series
    series = np.float32(1 / 6) + rest * series
    series = np.float32(1 / 2) + rest * series
    series = np.float32(1) + rest * series
    return (np.float32(1) + rest * series) * _power_of_two(whole)


def aligned_empty(*shape: int) -> Array:
    """A float32 array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    memory = np.empty(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)
