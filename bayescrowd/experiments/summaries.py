"""Sum up replays: means with standard errors, labels to reach a target, and a test of two."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from bayescrowd.errors import Message, some

LOWER_IS_BETTER = ("log_loss", "ece", "mae", "rmse")
AT_MOST_ONE = ("accuracy", "average_recall", "ece", "correlation", "coverage")


def summarise(result: xr.Dataset | Mapping[str, xr.Dataset], at: int | None = None) -> pd.DataFrame:
    """Each metric's mean over the runs, and its standard error.

    Parameters
    ----------
    result
        What `replay` or `replay_grid` returned, or several of them by name.
    at
        A number of labels; by default the end, where the totals are given too. For a grid it may
        go by data set, as in ``2 * grid["items"]``; a replay that does not span it gives NaN.
    """
    if not isinstance(result, xr.Dataset):
        tables = {name: summarise(each, at) for name, each in result.items()}
        return pd.concat(tables, names=["replay"])
    values = _at(result, at).to_dataarray("metric")
    runs = values.count("run")
    error = values.std("run") / np.sqrt((runs - 1).where(runs > 1))
    table = xr.Dataset({"mean": values.mean("run"), "se": error})
    others = [dim for dim in table.dims if dim != "metric"]
    return table.to_dataframe(dim_order=[*others, "metric"])[["mean", "se"]]


def labels_to_reach(result: xr.Dataset, target: float, metric: str | None = None) -> pd.Series:
    """How many labels it takes for a metric to reach a target.

    Parameters
    ----------
    result
        What `replay` returned.
    target, metric
        By default the metric is accuracy or MAE. Errors reach a target by falling to it.

    Returns
    -------
    pandas.Series
        `labels` is the first point at which the mean curve is there, or NaN if it never is, and
        `share` is that as a part of all the recorded labels. `runs_reaching` counts the runs that
        got there themselves; `run_mean` and `run_se` are over those.
    """
    curves = metric_of(result, metric)
    if curves.name in AT_MOST_ONE and target > 1:
        raise ValueError(f"{curves.name} is at most 1, so it is never {target}. For 80%, give 0.8.")
    sign = -1 if curves.name in LOWER_IS_BETTER else 1
    axis = curves["annotations"].to_numpy()

    def first(curve: np.ndarray) -> float:
        there = sign * curve >= sign * target
        return axis[there.argmax()] if there.any() else np.nan

    by_run = pd.Series([first(curve) for curve in curves.to_numpy()], dtype=float)
    labels = first(curves.mean("run").to_numpy())
    return pd.Series(
        {
            "labels": labels,
            "share": labels / result.attrs.get("recorded", np.nan),
            "runs_reaching": by_run.count(),
            "run_mean": by_run.mean(),
            "run_se": by_run.sem(),
        },
        name=curves.name,
    )


def compare_replays(
    first: xr.Dataset, second: xr.Dataset, metric: str | None = None, at: int | None = None
) -> pd.Series:
    """Welch's t-test of the difference between two replays, first minus second.

    It speaks of this recording alone: the runs share its labels and differ only by chance.

    Parameters
    ----------
    first, second
        What `replay` returned, each with at least two runs.
    metric
        By default accuracy or MAE. It may also be `labels` or `cost`.
    at
        A number of labels; by default each one's end.

    Returns
    -------
    pandas.Series
        The `difference`, its `se`, its 95% interval from `lower` to `upper`, and the `p_value`.
    """
    name = str(metric_of(first, metric).name)
    a, b = (metric_of(_at(each, at), name).to_numpy() for each in (first, second))
    if min(len(a), len(b)) < 2:
        raise ValueError(Message("A test needs at least two runs of each. Raise {runs=}."))
    difference = a.mean() - b.mean()
    # Every run ends alike once all the labels are used, and then there is nothing to test.
    error, ends, p_value = 0.0, (difference, difference), float(abs(difference) < 1e-12)
    if max(np.ptp(a), np.ptp(b)) > 1e-12:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            test = stats.ttest_ind(a, b, equal_var=False)
            error, ends, p_value = (
                np.hypot(stats.sem(a), stats.sem(b)),
                test.confidence_interval(),
                test.pvalue,
            )
    found = {"difference": difference, "se": error, "lower": ends[0], "upper": ends[1]}
    return pd.Series(found | {"p_value": p_value}, name=name)


def metric_of(result: xr.Dataset, metric: str | None) -> xr.DataArray:
    """One replay's values of a metric; by default accuracy or MAE."""
    name = metric or ("accuracy" if "accuracy" in result else "mae")
    if name not in result:
        raise ValueError(f"This replay has no {name!r}. It has {some(result.data_vars, 10)}.")
    if others := set(result[name].dims) - {"run", "annotations"}:
        along = f".sel() along {some(sorted(map(str, others)))}"
        how = "bc.replay_of(grid, dataset, strategy)" if "point" in others else along
        raise ValueError(f"Choose one replay first, with {how}.")
    return result[name].transpose("run", ...)


def _at(result: xr.Dataset, at: int | None) -> xr.Dataset:
    """The values at the last point not past `at`."""
    if "point" in result.dims:
        return _grid_at(result, at)
    if at is None:
        return result.isel(annotations=-1, drop=True)
    axis = result["annotations"].to_numpy()
    if not axis[0] <= at <= axis[-1]:
        raise ValueError(
            Message("{at=} must lie from {:,} to {:,}, where the curves run.", axis[0], axis[-1])
        )
    curves = [name for name in result.data_vars if "annotations" in result[name].dims]
    return result[curves].sel(annotations=at, method="ffill", drop=True)


def _grid_at(grid: xr.Dataset, at: int | None) -> xr.Dataset:
    if at is None:
        return grid.isel(point=-1)
    axis = grid["annotations"]
    passed = (axis <= at).sum("point")
    curves = [name for name in grid.data_vars if "point" in grid[name].dims]
    return grid[curves].isel(point=passed - 1).where((passed > 0) & (at <= axis.max("point")))
