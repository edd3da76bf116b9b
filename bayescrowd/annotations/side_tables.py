"""Check the side data that a user gives, and put it in step with the labels."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from bayescrowd.errors import Message, Phrase, some

STANDARD_COLUMNS = ("item", "annotator", "label")


def _listed(names: Any) -> list[Any]:
    if isinstance(names, pd.DataFrame | pd.Series):
        raise ValueError("covariates= takes the names of columns. Add them to the table of labels.")
    if names is None:
        return []
    return list(dict.fromkeys(names if pd.api.types.is_list_like(names) else [names]))


def covariate_names(names: Hashable | Iterable[Hashable] | None) -> list[Any]:
    """The names in `covariates=`, each once."""
    listed = _listed(names)
    if clashing := [name for name in listed if name in STANDARD_COLUMNS]:
        raise ValueError(f"A covariate cannot be called {some(clashing)}. Rename that column.")
    return listed


def covariate_columns(
    frame: pd.DataFrame, names: Hashable | Iterable[Hashable] | None, roles: Mapping[str, Any]
) -> pd.DataFrame:
    """The columns that `covariates=` names. `roles` gives the columns that are taken."""
    if not (listed := _listed(names)):
        return pd.DataFrame(index=frame.index)
    if absent := [name for name in listed if name not in frame]:
        raise ValueError(
            Message(
                "The table has no column {}. Its columns are {}: choose with {covariates=}.",
                some(absent),
                some(frame, 30),
            )
        )
    for role, column in roles.items():
        if column in listed:
            raise ValueError(
                Message("{!r} is the {} column. Take it out of {covariates=}.", column, role)
            )
    return frame[covariate_names(listed)].infer_objects()


def aligned(table: pd.DataFrame | None, ids: pd.Index) -> pd.DataFrame | None:
    """A row for each id, which is empty if the table lacks it. Other rows are not used."""
    if table is None:
        return None
    role = ids.name
    keyword = Phrase(f"{role}_data", f"--{role}-data")
    if isinstance(table, pd.Series) and table.name is not None:
        table = table.to_frame()
    if not isinstance(table, pd.DataFrame):
        raise ValueError(
            f"{role}_data= takes a DataFrame indexed by {role}, not {type(table).__name__}."
        )
    if role in table.columns:
        table = table.set_index(role)
    table = table[table.index.astype(object).isin(ids.astype(object))]
    if len(ids) and not len(table):
        raise ValueError(
            Message(
                "{} names none of the {}s, which look like {}. {}.",
                keyword,
                role,
                some(ids, 3),
                Phrase(f"Index it by {role}, with ids of the same type", "Check its ids"),
            )
        )
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()].unique()
        raise ValueError(
            Message("{} has two rows for {}. Keep one row an {}.", keyword, some(twice), role)
        )
    return table.infer_objects().reindex(ids)
