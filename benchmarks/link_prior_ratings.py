"""Learn the prior of the link for ratings from the public tasks, and rewrite the package's copy."""

import json
from functools import cache

import corpus
import numpy as np
import pandas as pd
from common import publish

import bayescrowd as bc
from bayescrowd.kinds.ratings.link import RatingLink, kernel
from bayescrowd.kinds.ratings.link.model import LINE_TAILS, PRIOR_FILE, Prior

WEAK = Prior(error=0.6, shift=2.0, stretch=2.0, detail=1.0)


@cache
def own_values() -> pd.DataFrame:
    """Each task's error and squared weights, from all its gold under a weak prior. By family."""
    rows = []
    for data in (tasks := corpus.tasks("ratings")).values():
        belief = bc.RatingFactors().fit(data, progress=False).belief
        link = RatingLink(data.problem(data.gold), belief, WEAK, fairness=1.0)
        fitted = kernel.approximate(link.regression)
        shift, stretch, *details = fitted.mean**2
        rows.append(((fitted.rate / fitted.shape) ** 0.5, shift, stretch, np.mean(details)))
    return pd.DataFrame(rows, list(map(corpus.family, tasks)), Prior._fields)


def learn(without: str | None = None) -> Prior:
    """Each family of tasks counts once."""
    values = own_values()[own_values().index != without]
    weights = 1 / values.index.value_counts()[values.index].to_numpy()

    def average(each: pd.Series) -> float:
        return float(np.average(each, weights=weights))

    def student_scale(squares: pd.Series) -> float:
        """By maximum likelihood, through EM."""
        variance = average(squares)
        for _ in range(100):
            variance = average(squares * (LINE_TAILS + 1) / (LINE_TAILS + squares / variance))
        return variance**0.5

    return Prior(
        error=float(np.exp(average(np.log(values["error"])))),
        shift=student_scale(values["shift"]),
        stretch=student_scale(values["stretch"]),
        detail=average(values["detail"]) ** 0.5,
    )


def main() -> None:
    priors = {f"without {name}": learn(name) for name in own_values().index.unique()}
    priors["**all**"] = learn()
    publish("link-prior-ratings", pd.DataFrame(priors.values(), priors.keys()))
    rounded = {name: round(value, 3) for name, value in learn()._asdict().items()}
    PRIOR_FILE.write_text(json.dumps(rounded, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
