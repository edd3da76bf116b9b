"""The recommended model and inference for any labels."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.predictions import Predictions, coded_predictions
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.spellings import LOW_HIGH, as_numbers
from bayescrowd.errors import Message, Phrase, require_whole
from bayescrowd.modelling.base import Model
from bayescrowd.modelling.effort import fit_by_size
from bayescrowd.modelling.graph_model import GraphModel
from bayescrowd.modelling.linking import calibrate
from bayescrowd.models.decoys import Decoys
from bayescrowd.models.rating_factors import RatingFactors
from bayescrowd.result import Fit

RECOMMENDED: dict[str, GraphModel] = {"categories": Decoys(), "ratings": RatingFactors()}
"""The first stage of `aggregate`, and the default of replays and campaigns."""
MOST_WHOLE_NUMBER_CLASSES = 20

type FirstStage = Callable[[GraphModel, Annotations, Truth | None], Fit]


def recommended(data: Annotations) -> GraphModel:
    """The model that `aggregate` uses for these labels."""
    if not isinstance(data, Annotations):
        raise TypeError(
            f"This takes Annotations, not {type(data).__name__}. "
            "Use bc.Annotations(frame) or bc.read(path)."
        )
    for part in data.parts.values():
        _refuse_unclear_kind(part)
    return RECOMMENDED[data.kind]


def _refuse_unclear_kind(data: Annotations) -> None:
    if data.declared:
        return
    numbers = data.problem().label if data.classes is None else as_numbers(data.classes)
    if (numbers == numbers.round()).all():
        count = len(np.unique(numbers))
        if count > MOST_WHOLE_NUMBER_CLASSES:
            low, high = numbers.min(), numbers.max()
            raise ValueError(
                Message(
                    "The labels are {:,} different whole numbers, which could be ratings or "
                    "categories. Give {scale=}{}, such as {}, or {classes=[...]} when you read "
                    "them.",
                    count,
                    LOW_HIGH,
                    Phrase(f"({low:g}, {high:g})", f"{low:g} {high:g}"),
                )
            )


def model_for(data: Annotations, model: Model | None) -> Model:
    """The user's model, or else the recommended one."""
    if model is None:
        return recommended(data)
    if isinstance(model, type) or not hasattr(model, "solver_maker"):
        raise TypeError(
            f"model= takes a model such as bc.IBCC(), with its brackets, not {model!r}."
        )
    return model


def uses_link(model: Model | None, link: bool | None) -> bool:
    """By default only after the recommended models, which alone are far too sure to stop on."""
    if not isinstance(link, bool | None):
        raise TypeError(f"link= takes True, False or None, not {link!r}.")
    return isinstance(model, Decoys | RatingFactors) if link is None else link


def aggregate(
    data: Annotations,
    known: Truth | None = None,
    seed: int = 0,
    predictions: Predictions | None = None,
    *,
    progress: bool = True,
) -> Fit:
    """Estimate each item's true label with the default crowd model and the link.

    That is `Decoys` for categories and `RatingFactors` for ratings, sampled in four chains whose
    length follows the size of the data, and doubles while they have not mixed. Variables whose
    draws would be large are kept only as the running means behind the tables. Where even short
    chains would take minutes, it is the point fit.

    Parameters
    ----------
    data, progress
        As in a model's `fit`.
    known
        True values by item. They go to the link, as in `calibrate`, and not to the crowd model.
    seed
        Fixes the result.
    predictions
        A classifier's probabilities, or predicted values. They too go to the link.
    """
    first_stage = partial(fit_by_size, seed=seed, progress=progress)
    return in_two_stages(first_stage, data, known, seed, predictions)


def in_two_stages(
    first_stage: FirstStage,
    data: Annotations,
    known: Truth | None,
    seed: int,
    predictions: Predictions | None = None,
) -> Fit:
    """Fit the recommended model in some way, and give the known items to the link."""
    model = recommended(data)
    require_whole("seed", seed, 0)
    # First, so that a fault in `known` shows before the wait, and the model has all its classes.
    data, truth = data.with_known(known)
    if predictions is not None and data.questions is None:
        coded_predictions(data.problem(), predictions)
    return calibrate(first_stage(model, data, None), truth, seed, predictions)
