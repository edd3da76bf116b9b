"""Tables for deciding whom to keep, and which items and gold labels to look at again."""

import numpy as np
import pandas as pd

from bayescrowd.core.belief import INTERVAL
from bayescrowd.core.draws import SAMPLE_DIMS, thinned
from bayescrowd.core.kind import SCREENING_PRIOR
from bayescrowd.core.peers import checkable
from bayescrowd.errors import Message, Phrase, warn
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.each_question import each_question
from bayescrowd.workflow import joins
from bayescrowd.workflow.draws import predictive_kernel

REPORT_DRAWS = 400


@each_question(joins.annotator_reports)
def annotator_report(fit: Fit) -> pd.DataFrame:
    """Tabulate each annotator's quality and their chance of being a spammer, the best first.

    Returns
    -------
    pandas.DataFrame
        `count` and `workload`, the number and the share of the labels. `accuracy`, or for ratings
        `competence`, with its 90% interval `lower` to `upper`, which needs a sampled fit or,
        for categories, a link.
        `spammer` and `adversary`: the probabilities that the labels ignore the truth, and that
        they run against it, from 10% and 5% before any label. Then the rest of `fit.annotators`,
        and for a model with communities, `community_probability`.
    """
    require_fit(fit, "annotator_report")
    table, skill = fit.annotators, fit.belief.skill_name
    columns = {"count": table["count"], "workload": table["count"] / max(len(fit.data), 1)}
    if skill in table:
        has_own = {"lower", "upper"} <= set(table)
        lower, upper = (table["lower"], table["upper"]) if has_own else _interval(fit, skill)
        columns |= {skill: table[skill], "lower": lower, "upper": upper}
    _, columns["spammer"], columns["adversary"] = screen_annotators(fit).T
    # Where the model has a column of the same name, such as `adversary`, it is the model's.
    columns |= dict(table.items())
    for dims, values in fit.belief.extras.values():
        if len(dims) == 2 and dims[0] == "annotator":
            columns[f"{dims[1]}_probability"] = values.max(axis=1)
    report = pd.DataFrame(columns, table.index)
    if skill not in table:
        return report.sort_values("spammer", kind="stable")
    return report.sort_values(skill, ascending=False, kind="stable")


def screen_annotators(fit: Fit) -> np.ndarray:
    """By annotator, the probabilities of being honest, a spammer and an adversary.

    The fitted model's prior is not used, since most such priors all but rule the last two out.
    """
    problem, rows = fit.problem, checkable(fit.problem)
    if not rows.any() or np.ptp(problem.label) == 0:
        return np.tile(SCREENING_PRIOR, (problem.n_annotators, 1))
    return problem.kind.screen(problem, fit.belief, rows)


def _interval(fit: Fit, skill: str) -> np.ndarray:
    if fit.sampled and skill in fit.posterior:
        return fit.posterior[skill].quantile(INTERVAL, SAMPLE_DIMS).to_numpy()
    if fit.sampled and fit.model.has_code:
        posterior, problem = thinned(fit.posterior, REPORT_DRAWS), fit.crowd.problem
        kernel = predictive_kernel(fit.model, problem)
        draws = None if kernel is None else kernel.skill_draws(posterior)
        if draws is None:
            draws = fit.model.graph(problem).skill_draws(posterior)
        if draws is not None:
            return np.quantile(draws, INTERVAL, axis=0)
    warn(
        Message(
            "This fit has no draws of {}, so lower and upper are empty. For intervals, {}.",
            skill,
            Phrase(
                "use a model's sample(data) without keep=, or give bc.load your model=",
                "fit again without --map",
            ),
        ),
        UserWarning,
    )
    return np.full((2, fit.problem.n_annotators), np.nan)


@each_question(joins.item_reports)
def item_report(fit: Fit) -> pd.DataFrame:
    """Tabulate the items, the most uncertain first, and flag any gold that the crowd disputes.

    Returns
    -------
    pandas.DataFrame
        `fit.consensus`, with `doubt`: the probability that the label is wrong, or a rating's sd.
        For categories, `support` counts the votes for the consensus. If there is gold:

        - `gold`;
        - `gold_probability`: that of the gold class, or of a gold rating at least this far off,
          once the error that the crowd makes on most gold is allowed for;
        - `disputed`: a class below 5% that trails the consensus by two votes, or a rating below
          0.1%. An item that the fit was given as `known` is never disputed.
    """
    require_fit(fit, "item_report")
    report = fit.problem.kind.item_report(fit.problem, fit.belief, fit.data.gold)
    return report.sort_values("doubt", ascending=False, kind="stable")
