"""`Finding`: one fault of a fit, as data."""

from dataclasses import dataclass

from bayescrowd.errors import Message


@dataclass(frozen=True)
class Finding:
    """One fault of a fit.

    Attributes
    ----------
    kind
        A fixed name for it; `diagnose` lists them.
    message, remedy
        What is wrong, and what to do.
    names
        All the variables, chains, annotators or items that it concerns.
    """

    kind: str
    message: str
    remedy: str
    names: tuple = ()

    def __str__(self) -> str:
        return Message("{} {}", self.message, self.remedy)
