"""Ask the processor early for memory that a loop will soon read. It changes no result.

With thousands of annotators, their tables outgrow the nearest caches, and a loop over the labels
spends most of its time waiting for them.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

AHEAD = 12
"""How many labels early to ask."""


@intrinsic
def prefetch(_: Any, array: Any, first: Any, count: Any) -> tuple[Any, Any]:
    """Both ends of `count` entries of a contiguous array, from its flat position `first`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        whole, address = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [address, whole, whole, whole])
        ask = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        last = builder.sub(builder.add(values[1], values[2]), values[2].type(1))
        for at in (values[1], last):
            # To read, to keep near, and as data.
            options = whole(0), whole(3), whole(1)
            builder.call(ask, [builder.bitcast(builder.gep(data, [at]), address), *options])

    return types.void(array, types.intp, types.intp), generate
