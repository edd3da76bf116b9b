"""The text that an `Annotations` prints."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayescrowd.annotations.problem import Problem
from bayescrowd.errors import counted, some


def summary(
    problem: Problem,
    n_gold: int,
    merged: Mapping[Any, list],
    left_out: Mapping[str, int],
    credit: str | None,
) -> str:
    """Counts, labels per item and per annotator, and what was merged or left out."""
    lines = [
        f"{counted(len(problem.item), 'label')} of {counted(problem.n_items, 'item')} "
        f"by {counted(problem.n_annotators, 'annotator')}",
        _kind(problem),
        f"labels per item: {_spread(problem.item, problem.n_items)}",
        f"labels per annotator: {_spread(problem.annotator, problem.n_annotators)}",
        f"gold: {counted(n_gold, 'item')}" if n_gold else "gold: none",
    ]
    if rare := _rare_classes(problem):
        lines.append(f"chosen only once or twice: {some(rare)}")
    lines += [f"merged into {name!r}: {some(others)}" for name, others in merged.items()]
    lines += [f"left out, {reason}: {count:,}" for reason, count in left_out.items()]
    if credit:
        lines.append(f"credit: {credit}")
    return "\n  ".join(lines)


def _kind(problem: Problem) -> str:
    if problem.classes is not None:
        return f"{counted(problem.n_classes, 'class')}: {some(problem.classes, 12)}"
    if problem.scale is not None:
        return "ratings on a scale of {:g} to {:g}".format(*problem.scale)
    if not len(problem.label):
        return "ratings"
    return f"ratings from {problem.label.min():g} to {problem.label.max():g}"


def _rare_classes(problem: Problem) -> list[Any]:
    """Among many labels, these are often slips of the keyboard."""
    if problem.classes is None or len(problem.label) < 20 * problem.n_classes:
        return []
    counts = np.bincount(problem.label, minlength=problem.n_classes)
    return problem.classes[(counts > 0) & (counts <= 2)].tolist()


def _spread(codes: np.ndarray, size: int) -> str:
    if not size:
        return "none"
    counts = np.bincount(codes, minlength=size)
    spread = f"{counts.min():,} to {counts.max():,}, median {np.median(counts):,g}"
    return spread if counts.all() else f"{spread}; {(counts == 0).sum():,} with none yet"
