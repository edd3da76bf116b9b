"""One fit of several questions beside a fit of each, on every public set that has several."""

from dataclasses import replace

import corpus
import numpy as np
import pandas as pd
from common import AFFECT, load, publish

import bayescrowd as bc
from bayescrowd.kinds.categories.link.other_questions import OTHERS_WEIGHT

WEIGHTS, KNOWN_SHARE, REPEATS = (0.25, 0.5, 0.75), 0.2, 8
METRICS = {"categories": ["accuracy", "log_loss"], "ratings": ["mae", "rmse"]}


def together(parts: dict[str, bc.Annotations]) -> bc.Annotations:
    frame = pd.concat([data.frame.assign(question=name) for name, data in parts.items()])
    gold, classes, scale = (
        {name: getattr(data, field) for name, data in parts.items()}
        for field in ("gold", "classes", "scale")
    )
    declared = {"scale": scale} if next(iter(scale.values())) else {"classes": classes}
    return bc.Annotations(frame, gold=gold, repeats="keep", question="question", **declared)


def sets() -> dict[str, bc.Annotations]:
    rated = corpus.names("ratings")
    found = {
        name: corpus.questions(name, "ratings" if name in rated else "categories")
        for name in corpus.names("questions")
    }
    found["the six affect sets"] = {name: load(name) for name in AFFECT}
    return {name: together(parts) for name, parts in found.items()}


def known_items(data: bc.Annotations, seed: int) -> pd.Series:
    size = round(KNOWN_SHARE * len(data.items))
    return data.gold.loc[np.sort(np.random.default_rng(seed).choice(data.items, size, False))]


def linked_apart(fit: bc.Fit, known: pd.Series | None) -> bc.Fit:
    given = fit.data.split(known, "known")
    return fit.with_parts({q: bc.calibrate(part, given.get(q)) for q, part in fit.parts.items()})


def reweighted(fit: bc.Fit, weight: float) -> pd.Series:
    """The scores if the link gave the other questions this weight."""
    parts = {}
    for name, part in fit.crowd.parts.items():
        term = part.belief.other_questions * weight / OTHERS_WEIGHT
        parts[name] = part.with_belief(replace(part.belief, other_questions=term))
    return bc.evaluate(bc.calibrate(fit.with_parts(parts)))


def main() -> None:
    rows: dict[str, dict] = {kind: {} for kind in METRICS}
    by_weight, alone = {}, {}
    for name, data in sets().items():
        fit = bc.aggregate(data)
        apart = fit.with_parts({q: bc.aggregate(part) for q, part in data.parts.items()})
        samples = [known_items(data, seed) for seed in range(REPEATS)]
        fits = {
            "separate fits": [apart],
            "one fit": [fit],
            "separate, a fifth known": [linked_apart(apart, known) for known in samples],
            "one fit, a fifth known": [bc.calibrate(fit, known) for known in samples],
        }
        scores = {how: pd.DataFrame(map(bc.evaluate, each)).mean() for how, each in fits.items()}
        rows[data.kind][name] = {how: shown(at, data.kind) for how, at in scores.items()}
        print(name, rows[data.kind][name], fit.warnings, flush=True)
        if data.kind == "categories":
            by_weight[name] = {weight: reweighted(fit, weight) for weight in WEIGHTS}
            alone[name] = scores["separate fits"]["log_loss"]
    ratios = pd.DataFrame(
        {
            name: {w: at["log_loss"] / alone[name] for w, at in own.items()}
            for name, own in by_weight.items()
        }
    )
    for name, own in by_weight.items():
        weight = ratios.drop(columns=name).mean(axis=1).idxmin()
        chosen = f"{shown(own[weight], 'categories')} at {weight:g}"
        rows["categories"][name]["one fit, weight chosen without the set"] = chosen
    for kind, table in rows.items():
        publish(f"questions, {kind}", pd.DataFrame(table).T)


def shown(scores: pd.Series, kind: str) -> str:
    return " / ".join(f"{scores[metric]:#.4g}" for metric in METRICS[kind])


if __name__ == "__main__":
    main()
