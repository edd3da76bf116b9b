"""The text that an `Annotations` prints."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from bayescrowd.core.problem import Problem
from bayescrowd.core.side_data import KEYWORDS
from bayescrowd.errors import counted, some

QUESTIONS_SHOWN = 20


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
    return _with_notes(lines, problem, merged, left_out, credit)


def summary_by_question(
    problems: Mapping[Any, Problem], n_items: int, n_gold: int, *notes: Any
) -> str:
    """The same for several questions, with a line for each. `notes` are the last three above."""
    first = next(iter(problems.values()))
    counts = {name: len(problem.item) for name, problem in problems.items()}
    lines = [
        f"{counted(sum(counts.values()), 'label')} of {counted(n_items, 'item')} by "
        f"{counted(first.n_annotators, 'annotator')}, on {counted(len(problems), 'question')}"
    ]
    for name, problem in islice(problems.items(), QUESTIONS_SHOWN):
        sizes = f"{counted(counts[name], 'label')} of {counted(problem.n_items, 'item')}"
        lines.append("; ".join([f"{name!r}: {sizes}", *problem.kind.describe(problem.label)]))
    if len(problems) > QUESTIONS_SHOWN:
        lines.append(f"and {len(problems) - QUESTIONS_SHOWN:,} more")
    lines.append(f"gold: {counted(n_gold, 'answer')}" if n_gold else "gold: none")
    return _with_notes(lines, first, *notes)


def _with_notes(
    lines: list[str],
    problem: Problem,
    merged: Mapping[Any, list],
    left_out: Mapping[str, int],
    credit: str | None,
) -> str:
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
