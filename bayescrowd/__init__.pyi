from . import datasets as datasets
from .annotations import Annotations as Annotations
from .errors import ConvergenceWarning as ConvergenceWarning
from .errors import DataWarning as DataWarning
