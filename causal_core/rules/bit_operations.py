"""Operations on 64 rows at once. Each is one or two instructions in compiled code, and works in plain Python too."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

WORD = 64


def popcount(word: Any) -> int:
    return int(word).bit_count()


def between(codes: np.ndarray, word: int, low: np.uint8, high: np.uint8) -> np.uint64:
    """A bit for each of a word's 64 codes, set if the code lies from `low` to `high`."""
    inside = codes[word * WORD : (word + 1) * WORD] - low <= high - low  # codes below `low` wrap around
    return np.packbits(inside, bitorder="little").view("<u8")[0]


@intrinsic
def _popcount_instruction(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def _between_instructions(_: Any, codes: Any, word: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, zeros = ir.VectorType(ir.IntType(8), WORD), ir.Constant(ir.VectorType(ir.IntType(32), WORD), None)
        data = context.make_array(codes)(context, builder, arguments[0]).data
        loaded = builder.load(builder.gep(builder.bitcast(data, vector.as_pointer()), [arguments[1]]), align=1)
        first, last = (
            builder.shuffle_vector(builder.insert_element(loaded, code, ir.IntType(32)(0)), loaded, zeros)
            for code in arguments[2:]
        )
        inside = builder.icmp_unsigned("<=", builder.sub(loaded, first), builder.sub(last, first))
        return builder.bitcast(inside, ir.IntType(WORD))

    return types.uint64(codes, types.int64, types.uint8, types.uint8), generate


@overload(popcount)
def _compiled_popcount(word):  # type: ignore[no-untyped-def]  # numba wants both signatures bare
    return lambda word: _popcount_instruction(word)


@overload(between)
def _compiled_between(codes, word, low, high):  # type: ignore[no-untyped-def]
    return lambda codes, word, low, high: _between_instructions(codes, word, low, high)
