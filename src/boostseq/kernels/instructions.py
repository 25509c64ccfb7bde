"""Operations that numba lacks, in plain LLVM IR, which compiles for any CPU."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from boostseq.kernels.compilation import kernel

LANES = 16
WORD_BITS = 64
# Callers omit an intrinsic's first argument, which type checkers cannot know.
intrinsic: Any = extending.intrinsic

# Without reference counting, handing arrays from kernel to kernel is free, but none can allocate.
lean_kernel = kernel(_nrt=False)
# The same, and sums may be regrouped for vector lanes, in an order fixed at compilation.
vector_kernel = kernel(_nrt=False, fastmath={"reassoc", "contract", "nsz"})


def _data(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    array = context.make_array(signature.args[position])
    return array(context, builder, arguments[position]).data


def _repeated(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(
        ir.VectorType(value.type, count)(None), value, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), count)(None))


@intrinsic
def add_where_set(typing: Any, sums: Any, word: Any, amount: Any) -> Any:
    """`sums[k] += amount` for each bit k that is set in `word`. `sums` holds at least 64 int32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        integers = ir.VectorType(ir.IntType(32), WORD_BITS)
        data = _data(context, builder, signature, arguments, 0)
        cells = builder.bitcast(data, integers.as_pointer())
        is_set = builder.bitcast(arguments[1], ir.VectorType(ir.IntType(1), WORD_BITS))
        added = builder.select(is_set, _repeated(builder, arguments[2], WORD_BITS), integers(None))
        builder.store(builder.add(builder.load(cells, align=4), added), cells, align=4)

    return types.void(sums, types.uint64, types.int32), generate


@intrinsic
def power_of_two(typing: Any, exponent: Any) -> Any:
    """2.0 ** exponent, for an integer from -1022 to 1023."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = ir.IntType(64)
        bits = builder.shl(builder.add(arguments[0], integer(1023)), integer(52))
        return builder.bitcast(bits, ir.DoubleType())

    return types.float64(types.int64), generate


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Hint that `array.flat[offset]` will soon be read. An offset out of range does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cell = builder.gep(_data(context, builder, signature, arguments, 0), [arguments[1]])
        integer = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, integer, integer, integer])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into the nearest cache, as data.
        options = [integer(0), integer(3), integer(1)]
        builder.call(function, [builder.bitcast(cell, cgutils.voidptr_t), *options])

    return types.void(array, types.intp), generate


@intrinsic
def publish(typing: Any, cells: Any, value: Any) -> Any:
    """`cells[0] = value`, seen by other threads only after every earlier write."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cell = _data(context, builder, signature, arguments, 0)
        builder.store_atomic(arguments[1], cell, "release", 8)

    return types.void(cells, types.float64), generate


@intrinsic
def observe(typing: Any, cells: Any) -> Any:
    """`cells[0]`, read afresh, along with what its publisher wrote before."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_data(context, builder, signature, arguments, 0), "acquire", 8)

    return types.float64(cells), generate


@intrinsic
def scan_lanes(
    typing: Any, first: Any, second: Any, first_unit: Any, second_unit: Any, extremes: Any
) -> Any:
    """For two contiguous int32 arrays, flat but read as (bins, LANES), do this in float32:

    sums = first.cumsum(axis=0) * first_unit + second.cumsum(axis=0) * second_unit
    extremes[:] = minimum(extremes[0], sums.min(axis=0)), maximum(extremes[1], sums.max(axis=0))
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        integers, floats = (ir.VectorType(kind, LANES) for kind in (ir.IntType(32), ir.FloatType()))

        def row(position: int, kind: Any, index: Any) -> Any:
            data = _data(context, builder, signature, arguments, position)
            return builder.gep(builder.bitcast(data, kind.as_pointer()), [index])

        outputs = [row(4, floats, cgutils.intp_t(index)) for index in range(2)]
        bests = [cgutils.alloca_once_value(builder, builder.load(out, align=4)) for out in outputs]
        totals = [cgutils.alloca_once_value(builder, integers(None)) for _ in range(2)]
        size = context.make_array(signature.args[0])(context, builder, arguments[0]).nitems
        with cgutils.for_range(builder, builder.udiv(size, size.type(LANES))) as loop:
            terms = []
            for position, total in enumerate(totals):
                cells = builder.load(row(position, integers, loop.index), align=4)
                builder.store(builder.add(builder.load(total), cells), total)
                as_floats = builder.sitofp(builder.load(total), floats)
                terms.append(
                    builder.fmul(as_floats, _repeated(builder, arguments[2 + position], LANES))
                )
            sums = builder.fadd(*terms)
            for comparison, best in zip("<>", bests, strict=True):
                is_better = builder.fcmp_ordered(comparison, sums, builder.load(best))
                builder.store(builder.select(is_better, sums, builder.load(best)), best)
        for best, out in zip(bests, outputs, strict=True):
            builder.store(builder.load(best), out, align=4)

    return types.void(first, second, types.float32, types.float32, extremes), generate
