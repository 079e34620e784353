"""Eight float32 numbers as one value inside numba kernels.

numba vectorises long flat loops, but not the eight-pixel rows of a patch. These are LLVM's generic
vectors, so they become AVX on x86 and NEON on Arm. `+ - * /` work lane by lane, also with a scalar.
`load` and `store` take a flat index into a C-ordered float32 array, and check no bounds.
`load_wide` and `splat_wide` make sixteen lanes, which suit long rows; arithmetic, `store` and the
comparisons take them.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from .jit import inlined

intrinsic: Any = extending.intrinsic  # callers omit the first argument, which its type does not say

LANES = 8
WIDE = 16
_FUSE = ("contract",)


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes{count}")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType(), self.count)


_lanes, _wide = _Lanes(LANES), _Lanes(WIDE)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _Lanes)), None)


def _order(lanes: list[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(lanes))(lanes)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _order(order))


def _turned(builder: Any, rows: list[Any]) -> list[Any]:
    """Eight or sixteen vectors, with each of their square blocks transposed."""
    count = rows[0].type.count
    for stage in range(len(rows).bit_length() - 1):
        bit = 1 << stage  # each stage swaps one bit of the row's number with that of the lane's
        rows = [
            builder.shuffle_vector(
                rows[r & ~bit],
                rows[r | bit],
                _order([lane & ~bit | r & bit | count * bool(lane & bit) for lane in range(count)]),
            )
            for r in range(len(rows))
        ]
    return rows


def _vectors(context: Any, builder: Any, signature: Any, args: Any) -> Iterator[Any]:
    """The arguments as vectors of the result's width."""
    lanes = signature.return_type
    for value, kind in zip(args, signature.args):
        if kind != lanes:
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(lanes.vector(None), number, ir.IntType(32)(0))
            value = _shuffle(builder, first, [0] * lanes.count)
        yield value


def _address(context: Any, builder: Any, signature: Any, args: Any, lanes: _Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), lanes.vector.as_pointer())


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _sources(lanes: _Lanes) -> tuple[Any, Any]:
    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        """array.flat[index : index + the number of lanes]"""

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, signature, args, lanes), align=4)

        return (lanes(array, index), emit) if _is_flat(array) else None

    @intrinsic
    def splat(_: Any, number: Any) -> Any:
        """The number in every lane."""
        return lanes(number), lambda *call: next(_vectors(*call))

    return load, splat


load, splat = _sources(_lanes)
load_wide, splat_wide = _sources(_wide)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """array.flat[index : index + the number of lanes] = value"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, value), align=4)

    return (types.none(array, index, value), emit) if _is_flat(array) and _lanes_among(value) else None


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        for step in (4, 2, 1):
            vector = builder.fadd(vector, _shuffle(builder, vector, [lane ^ step for lane in range(LANES)]))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(_lanes), emit


@intrinsic
def transposed(_: Any, array: Any, index: Any) -> Any:
    """The eight columns of the 8x8 matrix at array.flat[index : index + 64]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = _address(context, builder, signature, args, _lanes)
        rows = [builder.load(builder.gep(start, [ir.IntType(64)(r)]), align=4) for r in range(LANES)]
        return context.make_tuple(builder, signature.return_type, _turned(builder, rows))

    return (types.UniTuple(_lanes, LANES)(array, index), emit) if _is_flat(array) else None


@intrinsic
def turn(_: Any, source: Any, top: Any, left: Any, target: Any) -> Any:
    """target[left : left + 16, top : top + 16] = source[top : top + 16, left : left + 16].T"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def rows(which: int, y: Any, x: Any) -> Iterator[Any]:
            array = context.make_array(signature.args[which])(context, builder, args[which])
            width = builder.extract_value(array.shape, 1)
            for r in range(WIDE):
                at = builder.add(builder.mul(builder.add(y, y.type(r)), width), x)
                yield builder.bitcast(builder.gep(array.data, [at]), _wide.vector.as_pointer())

        columns = _turned(builder, [builder.load(row, align=4) for row in rows(0, args[1], args[2])])
        for column, row in zip(columns, rows(3, args[2], args[1])):
            builder.store(column, row, align=4)

    is_typed = _is_flat(source) and _is_flat(target)
    return (types.none(source, types.intp, types.intp, target), emit) if is_typed else None


@inlined
def totals(array: Any, index: int) -> Any:
    """The sums of the rows of that matrix: eight times `total` for the price of three."""
    a, b, c, d, e, f, g, h = transposed(array, index)
    return a + b + (c + d) + (e + f + (g + h))


@intrinsic
def pairs(_: Any, value: Any) -> Any:
    """The four pairs of neighbouring lanes, each repeated to fill sixteen."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = [_shuffle(builder, args[0], [lane, lane + 1] * LANES) for lane in range(0, LANES, 2)]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(_wide, LANES // 2)(_lanes), emit


@intrinsic
def folded(_: Any, value: Any) -> Any:
    """The sum of the two halves of sixteen lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*(_shuffle(builder, args[0], list(range(at, at + LANES))) for at in (0, LANES)))

    return _lanes(_wide), emit


@intrinsic
def shifted(_: Any, before: Any, value: Any) -> Any:
    """The lanes moved up by one, with the last lane of `before` entering first."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.shuffle_vector(*args, _order(list(range(LANES - 1, 2 * LANES - 1))))

    return _lanes(_lanes, _lanes), emit


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, name = ir.FunctionType(value.vector, [value.vector]), f"llvm.sqrt.v{value.count}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return (value(value), emit) if _lanes_among(value) else None


@intrinsic
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """np.where(left < right, then, otherwise); any of the four may be a scalar."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b, c, d = _vectors(context, builder, signature, args)
        return builder.select(builder.fcmp_ordered("<", a, b), c, d)

    return (_lanes_among(left, right, then, otherwise) or _lanes)(left, right, then, otherwise), emit


@intrinsic
def bits_less(_: Any, left: Any, right: Any) -> Any:
    """An integer whose bit i says whether left[i] < right[i]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(left.count))
        return builder.zext(bits, ir.IntType(64))

    return (types.int64(left, right), emit) if left == right and _lanes_among(left) else None


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            vectors = _vectors(context, builder, signature, args)
            return getattr(builder, instruction)(*vectors, flags=_FUSE if context.fastmath else ())

        return _lanes_among(left, right)(left, right), emit

    for function in operators:
        overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if _lanes_among(a, b) else None)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv, operator.itruediv)
