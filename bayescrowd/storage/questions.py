"""A fit of several questions as one file: its trace, with each question's whole fit inside."""

import json
import os
from dataclasses import astuple
from typing import Any

import xarray as xr

from bayescrowd.annotations import AnnotationsByQuestion
from bayescrowd.annotations.tags import Tags
from bayescrowd.storage.fits import fit_fields, fit_groups
from bayescrowd.storage.models import SavedModel, model_record, stored_model
from bayescrowd.storage.netcdf import ABOUT, Groups, refusing_damage, write_groups

CONTENT = "fit by question"


def write_by_question(fit: Any, path: str | os.PathLike[str]) -> None:
    """The fit of the first question is under /questions/0, as it would be in a file alone."""
    groups = {node.path: node.to_dataset(inherit=False) for node in fit.idata.subtree}
    for at, part in enumerate(fit.parts.values()):
        own = fit_groups(part).items()
        groups |= {f"/questions/{at}{name}".removesuffix("/"): group for name, group in own}
    about = {
        "model": json.dumps(model_record(fit.model)),
        "questions": list(fit.parts),
        "tags": [[name, *astuple(tags)] for name, tags in fit.data.tags.items()],
        "left_out": fit.data._left_out,
    }
    write_groups(groups | {ABOUT: xr.Dataset(attrs=about)}, CONTENT, path)


def fields_by_question(
    groups: Groups, version: int, model: Any, path: Any
) -> tuple[Any, AnnotationsByQuestion, dict[Any, dict[str, Any]]]:
    """The model, the data, and the fields of each question's fit."""
    with refusing_damage(path):
        about = groups[ABOUT].attrs
        saved, names = SavedModel(json.loads(about["model"])), about["questions"]
        tags = {name: Tags(*fields) for name, *fields in about["tags"]}
    whole = stored_model(saved, model, path)
    own: list[Groups] = [{} for _ in names]
    for name, group in groups.items():
        match name.split("/")[1:]:
            case ["questions", at, *inner]:
                own[int(at)]["/" + "/".join(inner)] = group
    # A built-in model may have other priors for each question, and is rebuilt with them.
    given = None if saved.record["built_in"] else model
    fields = [fit_fields(each, version, given, path) for each in own]
    parts = {name: each["data"] for name, each in zip(names, fields, strict=True)}
    data = AnnotationsByQuestion.of(parts, tags, about["left_out"])
    return whole, data, dict(zip(names, fields, strict=True))
