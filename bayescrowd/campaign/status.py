"""`Status`: how far a campaign has got."""

from dataclasses import dataclass

from bayescrowd.errors import counted


@dataclass(frozen=True, kw_only=True)
class Status:
    """Spend and progress at one moment.

    Attributes
    ----------
    labels, open_requests
        The labels that stand, and the requests that are neither answered nor expired.
    spent, reserved, budget
        What the labels cost, what the open requests will, and the limit on both together.
    items, settled
        The items that labels are collected for, and how many of them meet the stopping rule.
        `settled` is None if there is no rule.
    given_up
        How many others are no longer asked about, since more labels are unlikely to settle them.
    reason
        Why the campaign is done, or None if it is not.
    """

    labels: int
    open_requests: int
    spent: float
    reserved: float
    budget: float | None
    items: int
    settled: int | None
    given_up: int = 0
    reason: str | None

    @property
    def done(self) -> bool:
        """Whether there is nothing left to ask for or to wait for."""
        return self.reason is not None

    @property
    def progress(self) -> float | None:
        """The share of the items that meet the stopping rule."""
        if self.settled is None:
            return None
        return self.settled / self.items if self.items else 1.0

    def __repr__(self) -> str:
        limit = "" if self.budget is None else f" of {self.budget:,.10g}"
        lines = [
            f"{counted(self.labels, 'label')}, {counted(self.open_requests, 'open request')}",
            f"Spent {self.spent:,.10g}{limit}, with {self.reserved:,.10g} reserved",
        ]
        if self.settled is not None:
            lines.append(f"Stopping rule met by {self.settled:,} of {counted(self.items, 'item')}")
        if self.given_up:
            lines.append(
                f"Given up on {counted(self.given_up, 'item')} that more labels are unlikely to "
                "settle: see campaign.given_up"
            )
        return "\n".join([*lines, f"Done: {self.reason}" if self.done else "Not done"])
