"""Exports of labelling platforms. Each module knows its own by the columns, and reads it."""

from types import ModuleType

from bayescrowd.io.platforms import (
    argilla,
    crowdflower,
    label_studio,
    mturk,
    prodigy,
    toloka,
    zooniverse,
)
from bayescrowd.io.table import Table

PLATFORMS = (mturk, toloka, crowdflower, label_studio, prodigy, zooniverse, argilla)


def platform_of(table: Table) -> ModuleType | None:
    """The module that reads this export, or None for a plain table."""
    return next((platform for platform in PLATFORMS if platform.matches(table)), None)
