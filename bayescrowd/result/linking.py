"""A linked trace: the crowd model's, with the belief about the truth and the link's draws."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.draws import group, variables_of
from bayescrowd.core.link import Draws, Link
from bayescrowd.core.problem import Problem
from bayescrowd.result.tree import CrowdEstimate

if TYPE_CHECKING:
    import xarray as xr


class LinkArrays(NamedTuple):
    """The arrays that a link adds to a crowd model's trace."""

    belief: Belief
    draws: Draws
    coords: Mapping[str, Any]
    attrs: dict[str, list[str]]
    predictions: np.ndarray | None

    def added_to(self, crowd: "xr.DataTree", problem: Problem) -> "xr.DataTree":
        """The crowd's trace stays as it is, and shares its arrays."""
        groups, own = _groups(crowd), {**self.coords, **problem.coords}
        coords = {str(dim): names for dim, names in groups["belief"].indexes.items()}
        groups |= {
            "crowd_belief": groups["belief"],
            "belief": group(self.belief.variables(), coords | own),
            "link_posterior": group(self.draws, own).assign_attrs(self.attrs),
        }
        if self.predictions is not None:
            given = Variable(("item", *problem.kind.rate_dims), self.predictions)
            groups["link_data"] = group({"predictions": given}, problem.coords)
        return _tree(groups, problem.is_known, crowd.attrs)


class LinkedEstimate(NamedTuple):
    """A crowd model's arrays with the link's, while no trace has been asked for."""

    crowd: CrowdEstimate
    link: LinkArrays

    @property
    def belief(self) -> Belief:
        return self.link.belief

    def tree(self, problem: Problem) -> "xr.DataTree":
        return self.link.added_to(self.crowd.tree(problem), problem)


def crowd_tree(linked: "xr.DataTree") -> "xr.DataTree":
    """The inverse of `LinkArrays.added_to`."""
    groups = _groups(linked)
    groups["belief"] = groups.pop("crowd_belief")
    del groups["link_posterior"]
    groups.pop("link_data", None)
    return _tree(groups, np.zeros(groups["constant_data"].sizes["item"], bool), linked.attrs)


def link_tree(linked: "xr.DataTree", link: Link) -> "xr.DataTree":
    """The link's own trace."""
    import xarray as xr

    posterior, coords = linked["link_posterior"].to_dataset(), link.coords() | link.problem.coords
    others = link.groups(variables_of(posterior))
    groups = {name: group(each, coords) for name, each in others.items()}
    return xr.DataTree.from_dict({"posterior": posterior} | groups)


def _groups(tree: "xr.DataTree") -> dict[str, "xr.Dataset"]:
    return {name: node.to_dataset() for name, node in tree.children.items()}


def _tree(groups: dict[str, "xr.Dataset"], is_known: np.ndarray, attrs: Mapping[Any, Any]) -> Any:
    import xarray as xr

    design = groups["constant_data"].assign(is_known=("item", is_known))
    return xr.DataTree.from_dict(groups | {"constant_data": design, "/": xr.Dataset(attrs=attrs)})
