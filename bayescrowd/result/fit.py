"""`Fit`: the one result type of every model and method."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from bayescrowd import html
from bayescrowd.annotations import Annotations
from bayescrowd.annotations.groups import By, groups_of
from bayescrowd.core.belief import Variable
from bayescrowd.core.draws import Unit, group
from bayescrowd.core.link import Link
from bayescrowd.core.memory import require_memory
from bayescrowd.core.problem import Problem
from bayescrowd.errors import counted, require_whole, some
from bayescrowd.result.linking import LinkedEstimate, crowd_tree, link_tree
from bayescrowd.result.points import Points
from bayescrowd.result.tree import CrowdEstimate, belief_of
from bayescrowd.result.truth import truth_blocks

if TYPE_CHECKING:
    import xarray as xr

EXTENSIONS = ("log_likelihood", "posterior_predictive", "prior")

type Method = Literal["map", "gibbs", "nuts"]
Unbuilt = CrowdEstimate | LinkedEstimate


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit:
    """A model fitted to labels. Its result is `idata`, which every table and score reads.

    Attributes
    ----------
    model, data, known
        What was fitted, to what, and the truth that it was given. In a linked fit, only the link
        saw `known`.
    method
        ``"map"`` for a point fit; ``"gibbs"`` or ``"nuts"`` for a sampled one.
    source
        `idata`, or the arrays that it is built from on first use.
    warnings
        Why the fit should not be trusted as it is: that it has not converged, or that the labels
        cannot support its answer.
    """

    model: Any
    data: Annotations
    known: pd.Series | None = None
    method: Method
    source: "xr.DataTree | CrowdEstimate | LinkedEstimate"
    warnings: tuple[str, ...] = ()

    @cached_property
    def problem(self) -> Problem:
        """The coded labels and known truth."""
        return self.data.problem(self.known)

    @cached_property
    def idata(self) -> "xr.DataTree":
        """The DataTree that ArviZ takes. Its `belief` group holds the items' probabilities."""
        source = self.source
        return source.tree(self.problem) if isinstance(source, Unbuilt) else source

    @property
    def unbuilt(self) -> CrowdEstimate | LinkedEstimate | None:
        """The arrays that stand in for `idata` until it is first used."""
        is_unbuilt = isinstance(self.source, Unbuilt) and "idata" not in vars(self)
        return self.source if is_unbuilt else None  # type: ignore[return-value]

    @property
    def belief(self) -> Any:
        """The `belief` group of `idata`, as plain arrays."""
        arrays = self.unbuilt
        return arrays.belief if arrays else belief_of(self.idata, self.problem.kind)

    @property
    def questions(self) -> pd.Index | None:
        """The questions, or None if there is just the one."""
        return self.data.questions

    @property
    def parts(self) -> "dict[Any, Fit]":
        """The fit of each question. That of a single question is under None."""
        return {None: self}

    def question(self, name: Any) -> "Fit":
        """The fit of one of several questions, with what the others taught it."""
        raise ValueError("This is the fit of one question. Read several with question=.")

    @property
    def posterior(self) -> "xr.Dataset":
        """The `posterior` group of `idata`. It is the crowd model's, even in a linked fit."""
        return self.idata["posterior"].to_dataset()

    @property
    def linked(self) -> bool:
        """Whether a link takes the model's belief on to the truth, as `calibrate` adds one."""
        if arrays := self.unbuilt:
            return isinstance(arrays, LinkedEstimate)
        return "link_posterior" in self.idata.children

    @property
    def crowd(self) -> "Fit":
        """The first stage alone: what the crowd perceives. A fit with no link is its own crowd."""
        return self._crowd if self.linked else self

    @cached_property
    def _crowd(self) -> "Fit":
        of_link = self.link_warnings("convergence") + self.link_warnings("data")
        warnings = tuple(each for each in self.warnings if each not in of_link)
        arrays = self.unbuilt
        source = arrays.crowd if isinstance(arrays, LinkedEstimate) else crowd_tree(self.idata)
        return replace(self, known=None, source=source, warnings=warnings)

    @cached_property
    def link_model(self) -> Link:
        """The link's model. Its ``build()`` gives the PyMC graph."""
        if not self.linked:
            raise AttributeError("This fit has no link. Add one with bc.calibrate(fit).")
        given = None if self.predictions is None else self.predictions.to_numpy()
        return self.problem.kind.link(self.problem, self.crowd.belief, given)

    @property
    def predictions(self) -> pd.DataFrame | pd.Series | None:
        """What the link was given as `predictions=`, with NaN for an item that had none."""
        if isinstance(arrays := self.unbuilt, LinkedEstimate) and arrays.link.predictions is None:
            return None
        if not self.linked or "link_data" not in self.idata.children:
            return None
        return self.idata["link_data"]["predictions"].to_pandas()

    @cached_property
    def link(self) -> "xr.DataTree":
        """The link's own trace, which ArviZ takes."""
        return link_tree(self.idata, self.link_model)

    def with_belief(self, belief: Any) -> Self:
        """With more arrays in its belief. The new trace shares all the rest with this one."""
        if isinstance(arrays := self.unbuilt, CrowdEstimate):
            return replace(self, source=arrays._replace(belief=belief))
        tree = self.idata.copy()
        tree["belief"] = tree["belief"].to_dataset().assign(belief.variables())
        return replace(self, source=tree)

    def link_warnings(self, about: Literal["convergence", "data"]) -> list[str]:
        """Those of `warnings` that the link gave, about its own chains or about the labels."""
        if isinstance(arrays := self.unbuilt, LinkedEstimate):
            return arrays.link.attrs[f"{about}_warnings"]
        attrs = self.idata["link_posterior"].attrs if self.linked else {}
        return list(attrs.get(f"{about}_warnings", ()))

    @property
    def sampled(self) -> bool:
        """Whether the posterior holds draws, and not one point."""
        return self.method != "map"

    @property
    def converged(self) -> bool:
        """False if inference stopped short; `warnings` says how."""
        return not set(self.warnings) - set(self.link_warnings("data"))

    @property
    def consensus(self) -> pd.DataFrame:
        """By item: label, confidence, entropy and tied, or mean, sd, lower and upper (90%)."""
        return self.belief.consensus(self.problem)

    @property
    def probabilities(self) -> pd.DataFrame:
        """The probability of each class, by item."""
        if self.data.classes is None:
            raise AttributeError("A fit of ratings has no classes. Make some with fit.cut(edges).")
        return pd.DataFrame(self.belief.probabilities, self.data.items, self.data.classes)

    @property
    def annotators(self) -> pd.DataFrame:
        """By annotator: count, and accuracy or scale, bias, precision, adversary and competence.

        For a vote, which has no model of annotators, accuracy is agreement with the consensus.
        """
        return self.belief.annotators(self.problem)

    def cut(
        self, edges: float | Sequence[float], labels: Sequence[Any] | None = None
    ) -> pd.DataFrame:
        """Cut ratings into ordinal or binary classes: the probability of each, by item.

        Parameters
        ----------
        edges
            Where each class after the first begins, in the truth's units.
        labels
            Names for the classes, one more than there are edges.
        """
        if self.data.classes is not None:
            raise ValueError("Only a fit of ratings can be cut. This one has fit.probabilities.")
        draws = self.posterior.get("truth") if self.sampled and not self.linked else None
        pooled = None if draws is None else draws.to_numpy().reshape(-1, self.problem.n_items)
        return self.belief.cut(self.data.items, pooled, edges, labels)

    def draw_truth(
        self,
        draws: int = 200,
        seed: int = 0,
        *,
        by: By | None = None,
        ignorable: bool = False,
        progress: bool = True,
    ) -> "xr.DataArray":
        """Joint draws of every item's class or rating, by `draw` and `item`.

        With a link, each draw has its own error that all items share, so an analysis that is run
        on each draw carries that doubt. With none, they are the model's own posterior draws.

        Parameters
        ----------
        draws, seed
            The number of draws, and the random seed.
        by
            Groups that the crowd may favour: a Series by item, or a column of `item_data`. The link
            gives each a partly pooled effect. Name any groups that you go on to compare.
        ignorable
            Says that the known items' truth played no part in choosing them. Otherwise they teach
            nothing if they look clearly picked, and a warning says so.
        progress
            Whether to show a progress bar for long work.
        """
        require_whole("draws", draws, 1)
        problem, groups = self.problem, groups_of(self.problem, by)
        remedy = "Lower draws=, or use bc.draw_rates, which holds only the rates."
        require_memory(24 * draws * problem.n_items, f"{draws:,} draws of every item", remedy)
        codes = np.vstack(
            [at.T for at in truth_blocks(self, groups, draws, seed, ignorable, progress)]
        )
        truth = np.asarray(problem.kind.decode(codes.ravel())).reshape(codes.shape)
        return group({"truth": Variable(("draw", "item"), truth)}, problem.coords)["truth"]

    def extend(
        self,
        *groups: str,
        by: Unit = "annotation",
        seed: int = 0,
        progress: bool = True,
    ) -> Self:
        """Add to `idata` the groups that ArviZ's checks and comparisons need, and return the fit.

        Parameters
        ----------
        groups
            Any of ``"log_likelihood"``, ``"posterior_predictive"`` and ``"prior"``; by default all.
            The last also adds `prior_predictive`, and the `log_prior` that ``az.psense`` needs.
        by
            ``"annotation"`` scores and replicates each label given its item's other labels.
            ``"item"`` scores and replicates all of an item's labels together, as a new item's.
        seed
            Fixes the simulated groups.
        """
        from bayescrowd.result.extension import Extension

        parts = {"log_prior": "prior", "prior_predictive": "prior"}
        wanted = dict.fromkeys(parts.get(str(name), str(name)) for name in groups or EXTENSIONS)
        if others := [name for name in wanted if name not in EXTENSIONS]:
            raise ValueError(f"extend takes any of {some(EXTENSIONS)}, not {some(others)}.")
        require_whole("seed", seed, 0)
        crowd = self.crowd
        points, graph = Points(crowd.problem, by), self.model.graph(crowd.problem)
        extension = Extension(graph, self.posterior, points, seed, progress)
        for name in wanted:
            for key, found in getattr(extension, name)().items():
                self.idata[key] = crowd.idata[key] = found
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit, its data and all of `idata` as netCDF. `bc.load` opens it again."""
        from bayescrowd.storage.fits import write_fit

        write_fit(self, path)

    def __getstate__(self) -> dict[str, Any]:
        """The link's model is large, and can be built again."""
        return {name: at for name, at in vars(self).items() if name != "link_model"}

    def _headline(self) -> list[str]:
        how = "point estimate"
        if self.sampled:
            chains, draws = (counted(self.posterior.sizes[dim], dim) for dim in ("chain", "draw"))
            how = f"{'NUTS' if self.method == 'nuts' else 'Gibbs'}, {chains} of {draws}"
        sizes = repr(self.data).splitlines()[0]
        known = "" if self.known is None else f"; {counted(len(self.known), 'item')} known"
        lines = [f"{self.model.name} fit ({how}){', with a link' * self.linked}", sizes + known]
        return lines + [f"Warning: {warning}" for warning in self.warnings]

    def __repr__(self) -> str:
        table = self.consensus.to_string(max_rows=6, float_format="{:.4g}".format)
        return "\n".join([*self._headline(), table])

    def _repr_html_(self) -> str:
        tables = {"consensus": self.consensus, "annotators": self.annotators}
        return html.render("fit", self._headline(), tables)


def require_fit(fit: object, call: str) -> None:
    """Refuse anything but a `Fit`."""
    if not isinstance(fit, Fit):
        raise TypeError(
            f"{call} takes a Fit, not {type(fit).__name__}. Make one with bc.aggregate(data) or "
            "model.sample(data), or from a trace of your own with model.wrap(idata, data)."
        )
