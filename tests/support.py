"""Small builders that many tests share."""

import warnings
from functools import cache

import pandas as pd
import pytest

import bayescrowd as bc


def table(*rows):
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


def annotations(*rows, **keywords):
    return bc.Annotations(table(*rows), **keywords)


@cache
def public(name, repeats="distinct"):
    """A public data set, or a skip if it is not on disk. Tests never download one."""
    if not bc.datasets.catalogue().loc[name, "downloaded"]:
        pytest.skip(f"{name} is not on disk: run bc.datasets.load({name!r}) or set BAYESCROWD_DATA")
    with warnings.catch_warnings(action="ignore", category=bc.DataWarning):
        return bc.datasets.load(name, repeats)
