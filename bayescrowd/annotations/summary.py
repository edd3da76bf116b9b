"""The text that an `Annotations` prints."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import KEYWORDS
from bayescrowd.errors import counted, some


def summary(
    problem: Problem,
    n_gold: int,
    merged: Mapping[Any, list],
    left_out: Mapping[str, int],
    credit: str | None,
) -> str:
    """Counts, labels per item and per annotator, and what was merged or left out."""
    kind, *remarks = problem.kind.describe(problem.label)
    lines = [
        f"{counted(len(problem.item), 'label')} of {counted(problem.n_items, 'item')} "
        f"by {counted(problem.n_annotators, 'annotator')}",
        kind,
        f"labels per item: {_spread(problem.item, problem.n_items)}",
        f"labels per annotator: {_spread(problem.annotator, problem.n_annotators)}",
        f"gold: {counted(n_gold, 'item')}" if n_gold else "gold: none",
        *remarks,
    ]
    lines += [f"{KEYWORDS[dim]}: {some(table, 8)}" for dim, table in problem.side.tables.items()]
    lines += [f"merged into {name!r}: {some(others)}" for name, others in merged.items()]
    lines += [f"left out, {reason}: {count:,}" for reason, count in left_out.items()]
    if credit:
        lines.append(f"credit: {credit}")
    return "\n  ".join(lines)


def _spread(codes: np.ndarray, size: int) -> str:
    if not size:
        return "none"
    counts = np.bincount(codes, minlength=size)
    spread = f"{counts.min():,} to {counts.max():,}, median {np.median(counts):,g}"
    return spread if counts.all() else f"{spread}; {(counts == 0).sum():,} with none yet"
