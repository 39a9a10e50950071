"""64 Monte-Carlo trials side by side: arrays whose last axis holds them, added as single vectors."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 64


def aligned(rows: int, dtype: type) -> np.ndarray:
    """An empty rows × LANES array whose rows start on cache lines, which makes adding them a third faster."""
    size = rows * LANES * np.dtype(dtype).itemsize
    buffer = np.empty(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start + size].view(dtype).reshape(rows, LANES)


def _add_row(_: Any, totals: Any, total: Any, parts: Any, part: Any) -> Any:
    """`totals[total] += parts[part]` on the rows of contiguous integer arrays, in compiled code only.

    A loop over the lanes takes a third longer, because it must first check that the two rows do not overlap.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def row(position: int) -> tuple[Any, Any]:
            array, index = signature.args[position : position + 2]
            vector = ir.VectorType(context.get_data_type(array.dtype), LANES)
            data = context.make_array(array)(context, builder, arguments[position]).data
            offset = context.cast(builder, arguments[position + 1], index, types.int64)
            address = builder.gep(builder.bitcast(data, vector.as_pointer()), [offset])
            return address, builder.load(address, align=1)

        (address, before), (_, added) = row(0), row(2)
        widened = added if added.type == before.type else builder.sext(added, before.type)
        builder.store(builder.add(before, widened), address, align=1)

    return types.void(totals, total, parts, part), generate


add_row: Any = intrinsic(_add_row)
