"""The items or the annotators of a campaign: who has joined, and who has left."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NoReturn

import numpy as np
import pandas as pd

from bayescrowd.core.ids import as_index
from bayescrowd.errors import plain, some
from bayescrowd.storage.tagged import tag

type Role = Literal["item", "annotator"]


@dataclass(frozen=True, eq=False)
class Members:
    """Ids in the order of joining. A member's number is its place here, and its key in the file."""

    role: Role
    names: list[Any]
    active: np.ndarray

    @cached_property
    def numbers(self) -> dict[Any, int]:
        """Each id's number."""
        return {name: number for number, name in enumerate(self.names)}

    def number(self, name: Any) -> int:
        """The number of an id, or an error if it has never joined."""
        try:
            return self.numbers[plain(name)]
        except (KeyError, TypeError):
            like = f"Its ids look like {some(self.names, 3)}. " if self.names else ""
            raise ValueError(
                f"The campaign has no {self.role} {some([name])}. {like}Check the spelling and "
                f"type, or add it with add_{self.role}s()."
            ) from None

    def newcomers(self, names: Iterable[Any]) -> list[Any]:
        """Those of some ids that have never joined."""
        new = [name for name in names if name not in self.numbers]
        texts = set(map(str, self.names)) if new else ()
        if retyped := [name for name in new if str(name) in texts]:
            raise ValueError(
                f"The {self.role} {some(retyped)} is in the campaign under another type: its ids "
                f"look like {some(self.names, 3)}. Pass them as they are there."
            )
        return new

    def positions(self, index: pd.Index) -> np.ndarray:
        """For each number, where its id stands in the data's sorted index."""
        return index.get_indexer(pd.Index(self.names, dtype=object, tupleize_cols=False))


def listed(names: Iterable[Any], role: Role) -> list[Any]:
    """Check a user's list of ids, and drop repeats."""
    try:
        return list(dict.fromkeys(map(plain, as_index(names, f"{role}s").tolist())))
    except TypeError:
        raise ValueError(f"Each {role} id must be one number or text, not a list.") from None


def written_id(name: Any) -> str:
    """An id or a class as JSON that keeps its type."""
    return json.dumps(tag(name, _refuse))


def _refuse(name: Any) -> NoReturn:
    raise ValueError(
        f"A campaign cannot store {name!r}, a {type(name).__name__}. Use text or numbers."
    )
