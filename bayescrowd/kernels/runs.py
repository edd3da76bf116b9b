"""Arithmetic on a run of entries, such as one for each class, in vector instructions.

Numba leaves an unrolled loop as scalar steps, which take up to twice as long. Each function takes
something as long as the run, which is fastest as a tuple, and two arrays with a flat position each.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _on_runs(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """A function that sets a run of `target` to `combine` of it and `source`: a run or a number."""

    @intrinsic
    def apply(_: Any, like: Any, target: Any, to: Any, source: Any, of: Any) -> tuple[Any, Any]:
        arrays = [each for each in (target, source) if isinstance(each, types.Array)]
        if any(each.layout != "C" or each.dtype != types.float64 for each in arrays):
            raise TypeError("A run lies in a contiguous array of float64.")

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            def array(argument: int) -> Any:
                return context.make_array(signature.args[argument])(
                    context, builder, values[argument]
                )

            def address(argument: int, kind: Any, offset: Any) -> Any:
                at = builder.gep(array(argument).data, [builder.add(values[argument + 1], offset)])
                return builder.bitcast(at, kind.as_pointer())

            def step(width: int, offset: Any) -> None:
                kind = ir.VectorType(ir.DoubleType(), width)
                if isinstance(source, types.Array):
                    other = builder.load(address(3, kind, offset), align=8, typ=kind)
                else:
                    other = kind(None)
                    for lane in range(width):
                        other = builder.insert_element(other, values[3], cgutils.int32_t(lane))
                own = address(1, kind, offset)
                builder.store(combine(builder, builder.load(own, align=8, typ=kind), other), own, 8)

            if isinstance(like, types.BaseTuple):
                step(len(like), cgutils.intp_t(0))
            else:
                size = array(0).nitems
                fours = builder.and_(size, size.type(-4))
                for start, stop, width in (size.type(0), fours, 4), (fours, size, 1):
                    with cgutils.for_range_slice(builder, start, stop, size.type(width)) as (at, _):
                        step(width, at)

        return types.void(like, target, types.intp, source, types.intp), generate

    return apply


copy_run = _on_runs(lambda _, target, source: source)
add_run = _on_runs(ir.IRBuilder.fadd)
multiply_run = _on_runs(ir.IRBuilder.fmul)
