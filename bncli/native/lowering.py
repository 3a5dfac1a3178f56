"""The machine instructions behind each function of `intrinsics`."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from bncli.native.intrinsics import LANES

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def call(builder: Any, name: str, result: Any, args: Any) -> Any:
    shape = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(word), build


@intrinsic
def common_bits(typing: Any, left: Any, right: Any, shifts: Any) -> Any:
    """Left to itself, LLVM takes vectors half as wide, and spends as long again on the tail."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        vector = ir.VectorType(word, LANES)
        given = zip(signature.args, args, strict=True)
        rows = [context.make_array(t)(context, builder, a) for t, a in given if t != types.none]
        totals = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        with cgutils.for_range(builder, builder.udiv(rows[1].nitems, word(LANES))) as loop:
            starts = [builder.bitcast(row.data, vector.as_pointer()) for row in rows]
            a, b, *by = (builder.load(builder.gep(at, [loop.index]), align=8) for at in starts)
            bits = call(builder, f"llvm.ctpop.v{LANES}i64", vector, [builder.and_(a, b)])
            bits = builder.shl(bits, by[0]) if by else bits
            builder.store(builder.add(builder.load(totals), bits), totals)
        return call(builder, f"llvm.vector.reduce.add.v{LANES}i64", word, [builder.load(totals)])

    return types.int64(left, right, shifts), build


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(word), build


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _pointer(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    """The address of `array.flat[at]`, where those are the first two arguments."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    at = context.cast(builder, args[1], signature.args[1], types.int64)
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


@intrinsic
def load_lanes(typing: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(array.dtype), LANES)
        pointer = _pointer(context, builder, signature, args, vector)
        loaded = builder.load(pointer, align=array.dtype.bitwidth // 8, typ=vector)
        return loaded if vector == _VECTOR else builder.sitofp(loaded, _VECTOR)

    return _lanes(array, at), build


@intrinsic
def store_lanes(typing: Any, array: Any, at: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _pointer(context, builder, signature, args, _VECTOR), align=8)

    return types.void(array, at, value), build


@intrinsic
def broadcast(typing: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, zeros)

    return _lanes(types.float64), build


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, total: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, f"llvm.fmuladd.v{LANES}f64", _VECTOR, args)

    return _lanes(left, right, total), build


@intrinsic
def if_less(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], args[1]), args[2], args[3])

    return _lanes(left, right, then, otherwise), build


@intrinsic
def common_bit_lanes(typing: Any, left: Any, right: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, words = ir.VectorType(ir.IntType(64), LANES), []
        for side in range(2):
            place = types.void(signature.args[side], at), (args[side], args[2])
            words.append(builder.load(_pointer(context, builder, *place, vector), align=8))
        bits = call(builder, f"llvm.ctpop.v{LANES}i64", vector, [builder.and_(*words)])
        return builder.sitofp(bits, _VECTOR)

    return _lanes(left, right, at), build


@intrinsic
def sum_lanes(typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = ir.DoubleType()(-0.0)
        total = call(builder, f"llvm.vector.reduce.fadd.v{LANES}f64", zero.type, [zero, args[0]])
        total.fastmath.add("reassoc")
        return total

    return types.float64(value), build


@intrinsic
def accumulate(typing: Any, total: Any, term: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*args, flags=["reassoc"])

    return types.float64(types.float64, types.float64), build


@intrinsic
def fused(typing: Any, left: Any, right: Any, total: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, "llvm.fmuladd.f64", args[0].type, args)

    return types.float64(types.float64, types.float64, types.float64), build
