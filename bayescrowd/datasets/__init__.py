"""Public crowd data sets, small simulated examples, and seeded simulators."""

from bayescrowd.datasets.public import catalogue, example, folder, load, names
from bayescrowd.datasets.simulate import Simulation, simulate_categories, simulate_ratings

__all__ = [
    "Simulation",
    "catalogue",
    "example",
    "folder",
    "load",
    "names",
    "simulate_categories",
    "simulate_ratings",
]
