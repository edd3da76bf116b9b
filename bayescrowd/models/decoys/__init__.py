"""The default crowd model for categories."""

from bayescrowd.models.decoys import kernel
from bayescrowd.models.decoys.model import Decoys

__all__ = ["Decoys", "kernel"]
