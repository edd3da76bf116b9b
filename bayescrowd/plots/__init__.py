"""Pictures of fits, checks and replays. Each function returns a Matplotlib figure."""

from bayescrowd.plots.annotators import forest, workload
from bayescrowd.plots.checks import check
from bayescrowd.plots.curves import learning_curves
from bayescrowd.plots.dependence import dependence
from bayescrowd.plots.items import item
from bayescrowd.plots.matrices import communities, confusion
from bayescrowd.plots.plans import plan
from bayescrowd.plots.rates import rates
from bayescrowd.plots.reliability import calibration
from bayescrowd.plots.responses import response

__all__ = [
    "calibration",
    "check",
    "communities",
    "confusion",
    "dependence",
    "forest",
    "item",
    "learning_curves",
    "plan",
    "rates",
    "response",
    "workload",
]
