"""Questions about the whole: class shares or mean ratings, by group, and their differences."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayescrowd.annotations.groups import By, groups_of
from bayescrowd.core.belief import INTERVAL
from bayescrowd.core.draws import as_coordinate
from bayescrowd.errors import DataWarning, Message, Phrase, warn
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.each_question import each_question, stacked
from bayescrowd.result.truth import truth_blocks
from bayescrowd.workflow import joins

MOST_COMPARED = 300


@each_question(joins.by_question)
def draw_rates(
    fit: Fit,
    by: By | None = None,
    *,
    draws: int = 1000,
    seed: int = 0,
    ignorable: bool = False,
    progress: bool = True,
) -> xr.DataArray:
    """Posterior draws of each class's share of the items, or of their mean rating.

    They are the rates of `fit.draw_truth`, whose parameters these are, but it is never held whole.

    Returns
    -------
    xarray.DataArray
        By `draw`; by `group` if there is a `by`; and by `class` for categories.
    """
    require_fit(fit, "A rate")
    kind, groups = fit.problem.kind, groups_of(fit.problem, by)
    if not fit.linked:
        warn(
            Message(
                "This fit has no link, so its rates leave out the error that a crowd shares, and "
                "their intervals are too narrow. {}.",
                Phrase("Use bc.aggregate, or bc.calibrate(fit)", "Fit without --model"),
            ),
            DataWarning,
        )
    truths = truth_blocks(fit, groups, draws, seed, ignorable, progress)
    totals = np.concatenate([kind.totals(block, groups) for block in truths])
    coords = {"draw": range(draws), "group": groups.names}
    coords |= {dim: kind.coords[dim] for dim in kind.rate_dims}
    rates = xr.DataArray(
        totals, [(dim, as_coordinate(at)) for dim, at in coords.items()], name="rate"
    )
    rates = rates / xr.DataArray(np.bincount(groups.codes), dims="group")
    return rates.squeeze("group", drop=True) if by is None else rates


@each_question(stacked)
def rate(fit: Fit, by: By | None = None, **options: Any) -> pd.DataFrame:
    """Each class's true share of the fit's items, or their true mean rating.

    Parameters
    ----------
    fit
        Any fit. One with a link allows for the error that the crowd shares.
    by
        The items' groups: a Series by item, or a column of `item_data`.
    options
        `draws`, `seed`, `ignorable` and `progress`, as in `fit.draw_truth`.

    Returns
    -------
    pandas.DataFrame
        By class, or by (group, class); for ratings by group, which without `by` is "all". It has
        the posterior `mean`, and the 90% interval `lower` to `upper`. With `by`, `highest` is the
        probability that the group's rate is the highest.
    """
    rates = draw_rates(fit, by, **options)
    if by is None:
        return _summary(rates if rates.ndim > 1 else rates.expand_dims(group=["all"]))
    leads = rates == rates.max("group")
    return _summary(rates, highest=leads / leads.sum("group"))


@each_question(stacked)
def rate_differences(fit: Fit, by: By, **options: Any) -> pd.DataFrame:
    """Estimate the difference in rate between every ordered pair of groups.

    The arguments are those of `rate`.

    Returns
    -------
    pandas.DataFrame
        By (first, second), and by class for categories: `mean`, `lower` and `upper` (90%), and the
        `probability` that the first has the higher rate. A tie counts as a half.
    """
    require_fit(fit, "rate_differences")
    if not 2 <= (count := len(groups_of(fit.problem, by).names)) <= MOST_COMPARED:
        raise ValueError(
            Message(
                "{by=} must make from 2 to {} groups to compare in pairs, not {:,}. To compare "
                "some of many, use bc.draw_rates.",
                MOST_COMPARED,
                count,
            )
        )
    rates, tables = draw_rates(fit, by, **options), []
    for at in range(count):
        first = rates.isel(group=[at]).rename(group="first")
        gaps = first - rates.drop_isel(group=at).rename(group="second")
        tables.append(_summary(gaps, probability=(np.sign(gaps) + 1) / 2))
    return pd.concat(tables)


def _summary(draws: xr.DataArray, **events: xr.DataArray) -> pd.DataFrame:
    ends = draws.quantile(INTERVAL, "draw", skipna=False).drop_vars("quantile")
    columns = {"mean": draws.mean("draw"), "lower": ends[0], "upper": ends[1]}
    columns |= {name: each.mean("draw") for name, each in events.items()}
    order = [dim for dim in ("group", "first", "second", "class") if dim in draws.dims]
    return xr.Dataset(columns).to_dataframe(order)
