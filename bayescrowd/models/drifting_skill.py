"""Skill that changes from one label to the next, written with the public hooks alone."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from bayescrowd.errors import DataWarning, Message, warn
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.modelling.categorical import CategoricalModel


@dataclass(frozen=True, kw_only=True)
class DriftingSkill(CategoricalModel):
    """An annotator's skill drifts with time, and depends on the seconds spent on a label.

    ::

        skill[annotator] ~ Normal(mean_skill, skill_sd)
        drift[annotator] ~ Normal(mean_drift, drift_sd)
        log odds of being right = skill + drift * time + seconds_effect * log(1 + seconds)

        mean_skill ~ Normal(1, 1)       skill_sd ~ HalfNormal(1)
        mean_drift ~ Normal(0, 0.5)     drift_sd ~ HalfNormal(0.5)
        seconds_effect ~ Normal(0, 0.5)

    Both covariates are standardised, so an effect is per sd. Errors fall evenly on the other
    classes. Kara et al. (2018) propose such a model as future work.

    Parameters
    ----------
    time, seconds
        The covariates that hold when each label was given, and how long it took. A term is left
        out if its name is None, or if the data has no column of the default name.
    """

    time: Hashable | None = "time"
    seconds: Hashable | None = "seconds"

    needs_side_data = True

    def log_response(self, crowd: Crowd) -> Tensor:
        import pymc as pm

        def pooled(name: str, centre: float, width: float) -> Tensor:
            mean, sd = pm.Normal(f"mean_{name}", centre, width), pm.HalfNormal(f"{name}_sd", width)
            standard = pm.Normal(f"standard_{name}", dims="annotator")
            return pm.Deterministic(name, mean + sd * standard, dims="annotator")[crowd.annotator]

        has_time, has_seconds = (
            name is not None and (name != default or name in crowd.columns["annotation"])
            for name, default in ((self.time, "time"), (self.seconds, "seconds"))
        )
        log_odds = pooled("skill", 1, 1)
        if has_time:
            time = crowd.covariate(self.time, along="annotation", standardise=True)
            log_odds += pooled("drift", 0, 0.5) * time
        if has_seconds:
            spent = crowd.covariate(
                self.seconds, along="annotation", transform=np.log1p, standardise=True
            )
            log_odds += pm.Normal("seconds_effect", 0, 0.5) * spent
        if not (has_time or has_seconds or self.time is self.seconds is None):
            advice = Message(
                "DriftingSkill has no time and no seconds. Give them with {covariates=}."
            )
            warn(advice, DataWarning)
        log_odds, right = log_odds[:, None, None], np.eye(crowd.n_classes)
        return right * log_odds - (1 - right) * np.log(len(right) - 1) - pm.math.log1pexp(log_odds)
