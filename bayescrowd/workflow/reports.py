"""Tables for deciding whom to keep, and which items and gold labels to look at again."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from bayescrowd.errors import require_whole, warn
from bayescrowd.result import ClassBelief, Fit
from bayescrowd.result.tables import INTERVAL
from bayescrowd.workflow.conduct import conduct
from bayescrowd.workflow.draws import each_draw, graph_with_draws, require_fit, thinned

REPORT_DRAWS = 400
DISPUTED_CLASS, LEAST_LEAD = 0.05, 2
DISPUTED_RATING, GOLD_FOR_A_LINE = 0.001, 10


def annotator_report(fit: Fit, *, seed: int = 0) -> pd.DataFrame:
    """One row an annotator, the best first.

    Returns
    -------
    pandas.DataFrame
        `count` and `workload`, the number and the share of the labels. `accuracy`, or for ratings
        `competence`, with its 90% interval `lower` to `upper`, which needs a sampled fit.
        `spammer` and `adversary`: the probabilities that the labels ignore the truth, and that
        they run against it, from 10% and 5% before any label. Then the rest of `fit.annotators`,
        and for a model with communities, `community_probability`.
    """
    require_fit(fit, "annotator_report")
    require_whole("seed", seed, 0)
    table = fit.annotators
    skill = "accuracy" if isinstance(fit.belief, ClassBelief) else "competence"
    columns = {"count": table["count"], "workload": table["count"] / max(len(fit.data), 1)}
    if skill in table:
        lower, upper = _interval(fit, skill)
        columns |= {skill: table[skill], "lower": lower, "upper": upper}
    _, columns["spammer"], columns["adversary"] = conduct(fit.problem, fit.belief, seed).T
    columns |= {name: column for name, column in table.items() if name not in columns}
    for dims, values in fit.belief.extras.values():
        if len(dims) == 2 and dims[0] == "annotator":
            columns[f"{dims[1]}_probability"] = values.max(axis=1)
    report = pd.DataFrame(columns, table.index)
    if skill not in table:
        return report.sort_values("spammer", kind="stable")
    return report.sort_values(skill, ascending=False, kind="stable")


def _interval(fit: Fit, skill: str) -> np.ndarray:
    if fit.sampled and skill in fit.trace.posterior:
        return np.quantile(fit.trace.posterior[skill].values, INTERVAL, axis=(0, 1))
    if graph := graph_with_draws(fit):
        draws = each_draw(thinned(fit.trace, REPORT_DRAWS))
        return np.quantile([getattr(graph.belief(at), skill) for at in draws], INTERVAL, axis=0)
    warn(
        f"This fit has no draws of {skill}, so lower and upper are empty. For intervals, use a "
        "model's sample(data) without keep=, or give bc.load your model=.",
        UserWarning,
    )
    return np.full((2, fit.problem.n_annotators), np.nan)


def item_report(fit: Fit) -> pd.DataFrame:
    """One row an item, the most doubtful first.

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
    report, problem, gold = fit.consensus, fit.problem, fit.data.gold
    if problem.classes is None:
        report["doubt"] = report["sd"]
    else:
        votes, chosen = problem.votes(), problem.classes.get_indexer(report["label"])
        report["doubt"] = 1 - report["confidence"]
        report["support"] = votes[np.arange(problem.n_items), chosen]
    if gold is not None:
        at = problem.items.get_indexer(gold.index)
        judged = ~problem.is_known[at] & (np.diff(problem.starts)[at] > 0)
        if isinstance(fit.belief, ClassBelief):
            # Gold in a class that nobody chose has the code -1, and so the column of zeros.
            assert problem.classes is not None
            cells, zeros = (at, problem.classes.get_indexer(gold)), ((0, 0), (0, 1))
            chance = np.pad(fit.belief.probabilities, zeros)[cells]
            lead = votes[at, chosen[at]] - np.pad(votes, zeros)[cells]
            disputed = (chance < DISPUTED_CLASS) & (lead >= LEAST_LEAD)
        else:
            mean, sd = fit.belief.mean[at], np.sqrt(fit.belief.variance[at])
            chance = _tail_probability(gold.to_numpy(dtype=float), mean, sd, judged)
            disputed = chance < DISPUTED_RATING
        # Whole-number classes must not turn into floats beside the items that have no gold.
        report["gold"] = gold if problem.classes is None else gold.astype(object)
        report["gold_probability"] = pd.Series(chance, gold.index)
        report["disputed"] = report.index.isin(gold.index[disputed & judged])
    return report.sort_values("doubt", ascending=False, kind="stable")


def _tail_probability(
    gold: np.ndarray, mean: np.ndarray, sd: np.ndarray, judged: np.ndarray
) -> np.ndarray:
    """Measure gold against a robust line on the consensus, no more finely than its scatter."""
    error = gold - mean
    if judged.sum() >= GOLD_FOR_A_LINE:
        design, near = np.column_stack([np.ones(len(gold)), mean - mean.mean()]), judged
        for _ in range(4):
            line = np.linalg.lstsq(design[near], gold[near])[0]
            error = gold - design @ line
            scatter = np.quantile(np.abs(error[judged]), 0.8) / 1.2816
            near = judged & (np.abs(error) <= 2.5 * scatter)
        sd = np.maximum(sd * abs(line[1]), scatter)
    return 2 * ndtr(-np.abs(error) / np.maximum(sd, 1e-9 * np.abs(gold).max() + 1e-300))
