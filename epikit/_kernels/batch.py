"""Vectors as wide as this processor's registers, for solving BATCH small problems at once.

Each lane holds one problem. An entry of a matrix is then BATCH floats, a matrix of any size fills every
lane, and the loops are those of a textbook. A strip is STRIP entries side by side: four rows of strips take
half the registers of AVX-512, AVX2 or NEON.
"""

from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from .lanes import LANES, _Lanes, _order, _shuffle, _sources, _turned, intrinsic

_features = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
_features = binding.get_host_cpu_features().flatten() if _features is None else _features
BATCH, STRIP = (16, 4) if "+avx512f" in _features else (8, 2)

_entry, _strip, _run = _Lanes(BATCH), _Lanes(STRIP * BATCH), _Lanes(LANES)
load_entry, splat_entry = _sources(_entry)
load_strip, splat_strip = _sources(_strip)


@intrinsic
def repeated(_: Any, entry: Any) -> Any:
    """A strip of copies of one entry."""
    return _strip(_entry), lambda _, builder, __, args: _shuffle(builder, args[0], [*range(BATCH)] * STRIP)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def least(_: Any, entry: Any) -> Any:
    """The least of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        for step in range(BATCH.bit_length() - 1):
            other = _shuffle(builder, vector, [lane ^ 1 << step for lane in range(BATCH)])
            vector = builder.select(builder.fcmp_ordered("<", vector, other), vector, other)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(_entry), emit


@intrinsic
def cut(_: Any, image: Any, corners: Any, matrix: Any, places: Any) -> Any:
    """With `places` = (first, offset, at, step, count), for each lane and each x below count <= 8:

    matrix.flat[at + x * step + lane] = image.flat[corners.flat[first + lane] + offset + x]
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        runs, entries, wanted = _pointers(context, builder, signature, args)
        rows = [builder.load(run, align=4) for run in runs]
        if BATCH > LANES:
            rows = [builder.shuffle_vector(*rows[r::LANES], _order([*range(BATCH)])) for r in range(LANES)]
        for column, entry, is_wanted in zip(_turned(builder, rows), entries, wanted):
            with builder.if_then(is_wanted):
                builder.store(column, entry, align=4)

    return types.none(image, corners, matrix, types.UniTuple(types.intp, 5)), emit


@intrinsic
def paste(_: Any, image: Any, corners: Any, matrix: Any, places: Any, weights: Any, taper: Any) -> Any:
    """The reverse of `cut`, which adds to the image each number times weights[lane] * taper[x].

    It takes all 8 columns, so `taper` must be zero past the count, and the matrix finite there.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        runs, entries, _ = _pointers(context, builder, signature, args)
        rows = _turned(builder, [builder.fmul(builder.load(entry, align=4), args[4]) for entry in entries])
        for lane, run in enumerate(runs):
            half = lane - lane % LANES
            row = _shuffle(builder, rows[lane % LANES], [*range(half, half + LANES)])
            row = builder.fmul(row, args[5], flags=["contract"])
            builder.store(builder.fadd(builder.load(run, align=4), row, flags=["contract"]), run, align=4)

    return types.none(image, corners, matrix, types.UniTuple(types.intp, 5), _entry, _run), emit


def _pointers(context: Any, builder: Any, signature: Any, args: Any) -> tuple[list[Any], ...]:
    """Each lane's run of 8 pixels, each column's entry, and whether that column is within the count."""
    image, corners, matrix = (
        context.make_array(kind)(context, builder, array).data
        for kind, array in zip(signature.args, args[:3])
    )
    first, offset, at, step, count = cgutils.unpack_tuple(builder, args[3])
    number = first.type

    def moved(pointer: Any, *steps: Any) -> Any:
        return moved(builder.gep(pointer, steps[:1]), *steps[1:]) if steps else pointer

    runs = [moved(image, offset, builder.load(moved(corners, first, number(lane)))) for lane in range(BATCH)]
    entries = [moved(matrix, at, builder.mul(step, number(x))) for x in range(LANES)]
    return (
        [builder.bitcast(run, _run.vector.as_pointer()) for run in runs],
        [builder.bitcast(entry, _entry.vector.as_pointer()) for entry in entries],
        [builder.icmp_signed(">", count, number(x)) for x in range(LANES)],
    )
