"""The recommended model and inference for any labels."""

import numpy as np

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.labels import as_numbers
from bayescrowd.annotations.truth import Truth
from bayescrowd.models.base import GraphModel, Model
from bayescrowd.models.ibcc import IBCC
from bayescrowd.models.mcbs import MCBS
from bayescrowd.result import Fit

MOST_WHOLE_NUMBER_CLASSES = 20


def recommended(data: Annotations) -> GraphModel:
    """The model that `aggregate` uses for these labels."""
    if not isinstance(data, Annotations):
        raise TypeError(
            f"This takes Annotations, not a {type(data).__name__}. "
            "Use bc.Annotations(frame) or bc.read(path)."
        )
    _refuse_unclear_kind(data)
    return IBCC() if data.kind == "categories" else MCBS()


def _refuse_unclear_kind(data: Annotations) -> None:
    if data.declared:
        return
    numbers = data.problem().label if data.classes is None else as_numbers(data.classes)
    if (numbers == numbers.round()).all():
        count = len(np.unique(numbers))
        if count > MOST_WHOLE_NUMBER_CLASSES:
            raise ValueError(
                f"The labels are {count:,} different whole numbers, which could be ratings or "
                f"categories. Give scale=(low, high), such as ({numbers.min():g}, "
                f"{numbers.max():g}), or classes=[...] when you read them."
            )


def model_for(data: Annotations, model: Model | None) -> Model:
    """The user's model, or else the recommended one."""
    if model is None:
        return recommended(data)
    if not isinstance(model, Model):
        raise TypeError(
            f"model= takes a model such as bc.IBCC(), with its brackets, not {model!r}."
        )
    return model


def aggregate(
    data: Annotations, known: Truth | None = None, seed: int = 0, *, progress: bool = True
) -> Fit:
    """Reach a consensus with the recommended model and inference."""
    return recommended(data).sample(data, known, seed=seed, progress=progress)
