"""Asking for memory before it is needed. A model is far larger than the cache, and is read at random."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

AHEAD = 16  # turns of a loop that take about as long as a read from memory


@intrinsic
def prefetch(typing: Any, array: Any, item: Any) -> Any:
    """In a kernel, `prefetch(array, item)` starts to load an item of a contiguous array and does not wait."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        # For reading, into every level of the cache, as data.
        options = [ir.IntType(32)(option) for option in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(option.type for option in options)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *options])

    return numba.void(array, numba.uint64), generate
