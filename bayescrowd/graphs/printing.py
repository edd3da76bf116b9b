"""Read the priors of a graph as text."""

from collections import defaultdict
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import ancestors
from pytensor.tensor.random.op import RandomVariable

from bayescrowd.errors import some
from bayescrowd.graphs.crowd import Tensor
from bayescrowd.graphs.graph import Graph

MOST_NUMBERS, MOST_EXCEPTIONS = 36, 10

_INFIX = {"Add": " + ", "Sub": " - ", "Mul": " * ", "TrueDiv": " / ", "Pow": " ** "}
_RESHAPING = ("DimShuffle", "Alloc", "SpecifyShape", "Cast", "Identity", "CheckParameterValue")


def prior_texts(graph: Graph) -> dict[str, str]:
    """Each free variable's distribution, by its name. Annotators who differ get their own line."""
    variables = {
        each.name: (graph.dims(each.name), getattr(each.tag, "shown_as", each))
        for each in graph.model.free_RVs
    }
    texts = {}
    for name, (dims, variable) in (variables | graph.summed_out).items():
        writer, people = _Writer(graph, variable.ndim), graph.crowd.annotators
        by_text = defaultdict(list)
        for who in range(len(people)) if dims[:1] == ("annotator",) else ():
            by_text[writer.distribution(variable, who)].append(who)
        if not 0 < len(by_text) <= MOST_EXCEPTIONS:
            texts[name] = writer.distribution(variable, None)
            continue
        *others, usual = sorted(by_text, key=lambda text: (len(by_text[text]), by_text[text][-1]))
        texts[name] = usual
        texts |= {f"{name}[{some(people[by_text[text]])}]": text for text in others}
    return texts


class _Writer:
    """Writes the tensors behind one variable, for one annotator or for all."""

    def __init__(self, graph: Graph, ndim: int) -> None:
        self._named = {each: name for name, each in graph.model.named_vars.items()}
        self._size, self._ndim = len(graph.crowd.annotators), ndim
        self._values: dict[Tensor, np.ndarray | None] = {}

    def distribution(self, variable: Tensor, who: int | None) -> str:
        op, node = variable.owner.op, variable.owner
        name = getattr(op, "_print_name", (type(op).__name__,))[0].removeprefix("CustomDist_")
        try:
            parameters = list(op.dist_params(node))
        except (AttributeError, ValueError):
            tensors = [each for each in node.inputs if isinstance(each.type, pt.TensorType)]
            parameters = [each for each in tensors if each.type.shape != (0,)]
        texts = [self._text(each, who) for each in parameters]
        # PyTensor holds these with a scale or a location that PyMC's users never give.
        if name == "Gamma" or name.endswith("Exponential"):
            texts[name == "Gamma"] = self._rate(parameters[name == "Gamma"], who)
        elif name == "HalfNormal":
            del texts[0]
        return f"{name}({', '.join(texts)})"

    def _rate(self, scale: Tensor, who: int | None) -> str:
        if (value := self._constant(scale, who)) is not None:
            return _numbers(1 / value)
        while _operation(scale) in _RESHAPING:
            scale = scale.owner.inputs[0]
        if _operation(scale) == "Reciprocal":
            return self._text(scale.owner.inputs[0], who)
        return f"1 / {self._text(scale, who, True)}"

    def _text(self, tensor: Tensor, who: int | None, nested: bool = False) -> str:
        if tensor in self._named:
            return self._named[tensor]
        if tensor.owner and isinstance(tensor.owner.op, RandomVariable):  # a mixture's components
            return self.distribution(tensor, who)
        if (value := self._constant(tensor, who)) is not None:
            return _numbers(value)
        operation, inputs = _operation(tensor), tensor.owner.inputs
        if operation in _RESHAPING:
            return self._text(inputs[0], who, nested)
        test = self._constant(inputs[0], who) if operation == "Switch" else None
        if test is not None and test.all() == test.any():
            return self._text(inputs[1 if test.all() else 2], who, nested)
        if operation in _INFIX:
            parts = [self._text(each, who, True) for each in inputs]
            if operation == "Mul" and "1" in parts:
                return self._text(inputs[1 - parts.index("1")], who, nested)
            return f"({_INFIX[operation].join(parts)})" if nested else _INFIX[operation].join(parts)
        if (
            len(inputs) == 1
            and hasattr(tensor.owner.op, "scalar_op")
            and inputs[0].ndim == tensor.ndim
        ):
            return f"{operation.lower()}({self._text(inputs[0], who)})"
        return f"f({', '.join(sorted(self._names_behind(tensor)))})"

    def _names_behind(self, tensor: Tensor) -> set[str]:
        behind = ancestors([tensor], blockers=self._named)
        return {self._named[each] for each in behind if each in self._named}

    def _constant(self, tensor: Tensor, who: int | None) -> np.ndarray | None:
        if tensor not in self._values:
            is_constant = not self._names_behind(tensor)
            self._values[tensor] = tensor.eval(mode="FAST_COMPILE") if is_constant else None
        value = self._values[tensor]
        if value is None or who is None or np.ndim(value) < max(self._ndim, 1):
            return value
        return value[who] if len(value) == self._size else value


def _operation(tensor: Tensor) -> str:
    op: Any = tensor.owner.op if tensor.owner else None
    return type(getattr(op, "scalar_op", op) if type(op).__name__ == "Elemwise" else op).__name__


def _numbers(value: np.ndarray) -> str:
    """An array without the axes along which it only repeats."""
    value = np.asarray(value, float)
    while value.ndim and len(value) and (value == value[:1]).all():
        value = value[0]
    if value.size > MOST_NUMBERS:
        return (
            f"<{' x '.join(map(str, value.shape))} numbers, {value.min():.6g} to {value.max():.6g}>"
        )
    return f"[{', '.join(map(_numbers, value))}]" if value.ndim else f"{value:.6g}"
