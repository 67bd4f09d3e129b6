"""Products of the small matrices of one sentence, inside a kernel.

Their rows are too short for Numba to vectorise well, and a matrix library spends longer on each
call than on its arithmetic. So the innermost loop is written in LLVM's vectors, which become
whatever instructions the processor has.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from longtail.kernels.compiled import Array, f32, helper

LANES = 16  # columns that are computed together
_ROWS = 4  # likewise rows, so that each vector that is loaded serves several


def padded(size: int) -> int:
    return -(-size // LANES) * LANES


register_jitable(padded)  # kernels can now call it too, and Python need not compile it


@helper
def padded_zeros(rows: int, columns: int) -> Array:
    """Return an fp32 matrix that is at least this large, in a size that `multiply` takes."""
    return np.zeros((padded(rows), padded(columns)), f32)


@helper
def multiply(out: Array, left: Array, right: Array, rows: int, inner: int) -> None:
    """Set out[:rows] to left[:rows, :inner] @ right[:inner]. A few more rows may be written.

    All three are parts of matrices from `padded_zeros`, and `left` may be transposed.
    """
    for row in range(0, rows, _ROWS):
        for column in range(0, out.shape[1], LANES):
            _multiply_tile(out, left, right, row, column, inner)


def _define_tile(
    typing: Any, out: Any, left: Any, right: Any, row: Any, column: Any, inner: Any
) -> Any:
    """Define the product for the tile of `out` at `row` and `column`, summed in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        row, column, inner = arguments[3:]

        def address(matrix: int, *indices: Any) -> Any:
            kind = signature.args[matrix]
            array = context.make_array(kind)(context, builder, arguments[matrix])
            return cgutils.get_item_pointer(context, builder, kind, array, indices)

        def lanes(matrix: int, row: Any) -> Any:
            return builder.bitcast(address(matrix, row, column), vector.as_pointer())

        def repeated(value: Any) -> Any:
            first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        rows = [builder.add(row, row.type(offset)) for offset in range(_ROWS)]
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, inner) as loop:
            values = builder.load(lanes(2, loop.index), align=4)
            for i, total in zip(rows, totals, strict=True):
                weight = repeated(builder.load(address(1, i, loop.index)))
                term = builder.fmul(weight, values, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for i, total in zip(rows, totals, strict=True):
            builder.store(builder.load(total), lanes(0, i), align=4)

    return numba.void(out, left, right, numba.intp, numba.intp, numba.intp), generate


_multiply_tile: Any = intrinsic(_define_tile)
