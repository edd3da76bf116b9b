"""Joint draws of every item's truth, from any fit."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bayescrowd.core.draws import each_draw, thinned
from bayescrowd.core.joint import Groups, blocks
from bayescrowd.errors import DataWarning, Message, Phrase, require_whole, warn
from bayescrowd.progress import progress_bar

MOST_EVALUATED = 200


def truth_blocks(
    fit: Any, groups: Groups, draws: int, seed: int, ignorable: bool, progress: bool
) -> Iterator[np.ndarray]:
    """Coded truth by item and draw, a few draws at a time."""
    require_whole("draws", draws, 1)
    require_whole("seed", seed, 0)
    rng = np.random.default_rng(seed)
    with progress_bar("Drawing the truth", draws, progress) as bar:
        if fit.linked:
            joint = fit.link_model.joint(groups, ignorable)
            if joint.picked:
                warn(
                    Message(
                        "The known items look as if they were picked {}, so they teach nothing "
                        "about the other items here. If their truth played no part in the choice, "
                        "say so with {}.",
                        joint.picked,
                        Phrase("ignorable=True", "--ignorable"),
                    ),
                    DataWarning,
                )
            found = joint.truths(draws, rng)
        else:
            found = _of_the_model(fit, draws, rng)
        for block in found:
            yield block
            bar.update(block.shape[1])


def _of_the_model(fit: Any, draws: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Items are independent given the parameters, which a point fit takes as certain."""
    if fit.sampled and "truth" in fit.posterior:
        kept = np.concatenate(fit.posterior["truth"].transpose("chain", "draw", ...).to_numpy())
        order = np.resize(rng.permutation(len(kept)), draws)
        yield from (kept[order[block]].T for block in blocks(draws, kept.shape[1]))
        return
    graph = fit.model.graph(fit.problem) if fit.sampled and fit.model.has_code else None
    if graph is None or graph.lacking(fit.posterior):
        for block in blocks(draws, fit.belief.estimates.size):
            yield fit.belief.draw(block.stop - block.start, rng)
        return
    points = each_draw(thinned(fit.posterior, min(draws, MOST_EVALUATED)))
    for point, share in zip(points, np.array_split(np.arange(draws), len(points)), strict=True):
        yield graph.belief(point).draw(len(share), rng)
