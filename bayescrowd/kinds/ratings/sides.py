"""Whether a simulation takes adversaries from their prior or from their posterior.

Each annotator's side is summed out, so no trace holds it. Beside percepts from a posterior it must
follow the ratings, and beside percepts that are drawn afresh it must not. Which it is shows only
when PyMC compiles the simulation, so a rewrite decides it then.
"""

from typing import Any

from pytensor.compile import optdb
from pytensor.graph import Apply, Op, node_rewriter
from pytensor.graph.rewriting.basic import in2out
from pytensor.tensor.random.op import RNGConsumerOp

from bayescrowd.graphs.crowd import Tensor


class PriorIfDrawn(Op):
    """Called with (variable, prior, posterior): the first if the variable is being simulated."""

    __props__ = ()

    def make_node(self, variable: Tensor, prior: Tensor, posterior: Tensor) -> Apply:
        return Apply(self, [variable, prior, posterior], [posterior.type()])

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        raise RuntimeError("Simulating ratings needs PyTensor's rewrites. Use a mode with them.")


@node_rewriter([PriorIfDrawn])
def _decide(graph: Any, node: Apply) -> list[Tensor]:
    variable, prior, posterior = node.inputs
    is_drawn = variable.owner is not None and isinstance(variable.owner.op, RNGConsumerOp)
    return [node.outputs[0].type.filter_variable(prior if is_drawn else posterior)]


optdb.register("bayescrowd_sides", in2out(_decide), "fast_run", "fast_compile", position=-1)
