"""The items or the annotators of a campaign: who has joined, and who has left."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NoReturn

import numpy as np
import pandas as pd

from bayescrowd.core.ids import as_index, code_ids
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

    @cached_property
    def index(self) -> pd.Index:
        """The ids, by number."""
        return as_index(self.names, f"{self.role}s").rename(self.role)

    @cached_property
    def sorted(self) -> pd.Index:
        """The ids, in the order in which data holds them."""
        return code_ids(pd.Series([], dtype=object), self.names, self.role)[1]

    @property
    def present(self) -> pd.Index:
        """Those who have not left, sorted."""
        return self.sorted[np.sort(self.positions[self.active])]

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

    @cached_property
    def positions(self) -> np.ndarray:
        """For each number, where its id stands in `sorted`."""
        return self.sorted.get_indexer(self.index)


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
