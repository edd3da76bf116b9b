"""`calibrate`: put the link from the crowd to the truth on any fit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayescrowd.annotations.predictions import Predictions, coded_predictions
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.belief import Belief
from bayescrowd.core.unanimity import overturned_findings
from bayescrowd.errors import ConvergenceWarning, DataWarning, require_whole, some, warn
from bayescrowd.inference.convergence import link_findings
from bayescrowd.modelling.questions import links_each_question
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.linking import LinkArrays, LinkedEstimate
from bayescrowd.result.tree import CrowdEstimate


@links_each_question
def calibrate(
    fit: Fit, known: Truth | None = None, seed: int = 0, predictions: Predictions | None = None
) -> Fit:
    """Add the link, a regression that corrects a fit for errors that the whole crowd shares.

    Its prior was learned on public data sets, and known items update it. Nothing flows back to the
    model, so a few known items are not outvoted by many labels.

    Parameters
    ----------
    fit
        Any fit whose model was given no known item. It is left as it is. If it has a link already,
        that link and its known items are replaced. Its predictions stay, unless others are given.
    known
        True values by item. Those items are held at them.
    seed
        Fixes the link's draws.
    predictions
        A classifier's probabilities by item and class, or a Series of predicted classes or values.
        They are evidence whose weight is learned, also for items with no label. If the model was
        trained on these labels, give its out-of-fold predictions.

    Returns
    -------
    Fit
        Its tables are about the truth. `crowd` is the first stage, and `link` the second's trace.
    """
    require_fit(fit, "calibrate")
    require_whole("seed", seed, 0)
    crowd = fit.crowd
    if crowd.problem.is_known.any():
        raise ValueError(
            f"{fit.model.name} was itself given known items and holds them at their truth, so they "
            "cannot show how far the crowd errs. Fit it without known=, and give them to calibrate."
        )
    data, truth = crowd.data.with_known(known)
    problem = data.problem(truth)
    if problem.classes is not None and len(new := problem.classes[crowd.problem.n_classes :]):
        raise ValueError(
            f"known= has the class {some(new)}, which the fit lacks. Fit again with every class "
            "in classes=."
        )
    given = fit.predictions if predictions is None else predictions
    coded = None if given is None else coded_predictions(problem, given)
    linked = with_link(crowd, truth, seed, predictions=coded)
    for message in linked.link_warnings("convergence"):
        warn(message, ConvergenceWarning)
    for message in linked.link_warnings("data"):
        warn(message, DataWarning)
    return linked


def with_link(
    crowd: Fit,
    truth: pd.Series | None,
    seed: int,
    running: Belief | None = None,
    predictions: np.ndarray | None = None,
) -> Fit:
    """`calibrate` on checked arguments, in silence. A `running` belief has its say on the items."""
    problem = crowd.data.problem(truth)
    link = problem.kind.link(problem, crowd.belief, predictions)
    draws = link.sample(np.random.default_rng(seed))
    belief = link.belief(draws)
    if running is not None:
        held = {name: at for name, at in running.variables().items() if "item" in at.dims}
        belief = belief.from_variables(belief.variables() | held)
    unmixed = [str(each) for each in link_findings(draws)]
    findings = *link.findings(), *overturned_findings(problem, belief, predictions, only_many=True)
    doubts = [str(each) for each in findings]
    attrs = {"convergence_warnings": unmixed, "data_warnings": doubts}
    added, arrays = LinkArrays(belief, draws, link.coords(), attrs, predictions), crowd.unbuilt
    source = (
        LinkedEstimate(arrays, added)
        if isinstance(arrays, CrowdEstimate)
        else added.added_to(crowd.idata, problem)
    )
    fit = replace(crowd, known=truth, source=source, warnings=(*crowd.warnings, *unmixed, *doubts))
    vars(fit)["link_model"] = link  # Later calls would otherwise work it all out again.
    return fit
