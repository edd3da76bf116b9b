"""A linked trace: the crowd model's, with the belief about the truth and the link's draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from bayescrowd.core.belief import Belief, Variable
from bayescrowd.core.draws import group, variables_of
from bayescrowd.core.link import Link


def linked_tree(
    crowd: xr.DataTree,
    link: Link,
    posterior: xr.Dataset,
    belief: Belief,
    predictions: np.ndarray | None,
) -> xr.DataTree:
    """Put a link on a crowd model's trace, which stays as it is and shares its arrays."""
    groups = _groups(crowd)
    coords = {str(dim): names for dim, names in groups["belief"].indexes.items()}
    groups |= {
        "crowd_belief": groups["belief"],
        "belief": group(belief.variables(), coords | link.coords() | link.problem.coords),
        "link_posterior": posterior,
    }
    if predictions is not None:
        given = Variable(("item", *link.problem.kind.rate_dims), predictions)
        groups["link_data"] = group({"predictions": given}, link.problem.coords)
    return _tree(groups, link.problem.is_known, crowd.attrs)


def crowd_tree(linked: xr.DataTree) -> xr.DataTree:
    """The inverse of `linked_tree`."""
    groups = _groups(linked)
    groups["belief"] = groups.pop("crowd_belief")
    del groups["link_posterior"]
    groups.pop("link_data", None)
    return _tree(groups, np.zeros(groups["constant_data"].sizes["item"], bool), linked.attrs)


def link_tree(linked: xr.DataTree, link: Link) -> xr.DataTree:
    """The link's own trace."""
    posterior, coords = linked["link_posterior"].to_dataset(), link.coords() | link.problem.coords
    others = link.groups(variables_of(posterior))
    groups = {name: group(each, coords) for name, each in others.items()}
    return xr.DataTree.from_dict({"posterior": posterior} | groups)


def _groups(tree: xr.DataTree) -> dict[str, xr.Dataset]:
    return {name: node.to_dataset() for name, node in tree.children.items()}


def _tree(groups: dict[str, xr.Dataset], is_known: np.ndarray, attrs: Mapping[Any, Any]) -> Any:
    design = groups["constant_data"].assign(is_known=("item", is_known))
    return xr.DataTree.from_dict(groups | {"constant_data": design, "/": xr.Dataset(attrs=attrs)})
