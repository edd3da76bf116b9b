"""The validated table of labels."""

from bayescrowd.annotations.by_question import AnnotationsByQuestion
from bayescrowd.annotations.table import Annotations

__all__ = ["Annotations", "AnnotationsByQuestion"]
