"""Versioned netCDF files that plain xarray opens, and that give values back with their types."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any, NoReturn

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from bayescrowd.errors import Message, Phrase, plain
from bayescrowd.storage.atomic import replacing
from bayescrowd.storage.tagged import tag, untag

FORMAT_VERSION = 2
ABOUT = "/bayescrowd_fit"

_FORMAT, _CONTENT, _RELEASE = "bayescrowd_format", "bayescrowd_content", "bayescrowd_version"
_VALUES, _DTYPE, _JSON_ATTRS = "bayescrowd_values", "bayescrowd_dtype", "bayescrowd_json"
_NOT_IN_HDF5 = re.compile("[\0\ud800-\udfff]")

type Groups = dict[str, xr.Dataset]


def write_groups(groups: Groups, content: str, path: str | os.PathLike[str]) -> None:
    """Write datasets by their paths in the file, such as "/" and "/posterior"."""
    stored = {name: _each_variable(group, _store, _store_attrs) for name, group in groups.items()}
    stored["/"].attrs |= {
        _FORMAT: FORMAT_VERSION,
        _CONTENT: content,
        _RELEASE: version("bayescrowd"),
    }
    tree = xr.DataTree.from_dict(stored)
    with replacing(path) as scratch:
        # Through memory, since HDF5 crashes the process if a write to its file fails.
        # So does Python 3.12 on collecting xarray's own buffer, if a traceback still views it.
        tree.to_netcdf(buffer := BytesIO(), engine="h5netcdf")
        scratch.write_bytes(buffer.getvalue())


def read_groups(path: str | os.PathLike[str]) -> tuple[Groups, str, int]:
    """Read all of a file into memory. Also gives what kind of result it holds, and its format."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"There is no file {file}. Check the path.")
    content, number = _check_header(file)
    # Given a path that ArviZ holds open, xarray would read the file that was there before.
    with refusing_damage(path), file.open("rb") as stream:
        # Decoding comes later, or xarray would pad every id to the length of the longest.
        opened = xr.open_groups(stream, engine="h5netcdf", decode_cf=False)
        try:
            groups = {name: _restored(group.load()) for name, group in opened.items()}
        finally:
            for group in opened.values():
                group.close()
    for name in (_FORMAT, _CONTENT, _RELEASE):
        groups["/"].attrs.pop(name, None)
    return groups, content, number


def opened_groups(tree: xr.DataTree) -> tuple[Groups, int | None]:
    """The groups without draws of a file that xarray opened, and its format if it is ours."""
    if _FORMAT not in tree.attrs:
        return {}, None
    number = _checked_format(tree.attrs[_FORMAT], tree.attrs.get(_RELEASE), "This trace")
    small = {node.path: node.to_dataset() for node in tree.subtree if "draw" not in node.dims}
    return {
        name: _each_variable(at, _restore, _restore_attrs) for name, at in small.items()
    }, number


@contextmanager
def refusing_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever a broken file raises into one plain error."""
    try:
        yield
    except PermissionError:
        raise
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise ValueError(
            f"{path} is cut short or damaged ({error}). Copy it again, or save the result anew."
        ) from error


def _check_header(file: Path) -> tuple[str, int]:
    foreign = f"{file} was not saved by bayescrowd."
    if not h5py.is_hdf5(file):
        raise ValueError(
            Message(
                "{} Or it is cut short. To read labels, {}.",
                foreign,
                Phrase("use bc.read(path)", "give a file that does not end in .nc"),
            )
        )
    with refusing_damage(file), h5py.File(file) as opened:
        found, content, release = (opened.attrs.get(key) for key in (_FORMAT, _CONTENT, _RELEASE))
    if found is None:
        raise ValueError(
            f"{foreign} Open it with xarray.open_datatree; model.wrap(idata, data) makes a fit of "
            "a trace."
        )
    return str(content), _checked_format(found, release, file)


def _checked_format(found: Any, release: Any, file: object) -> int:
    if (number := int(np.asarray(found).item())) > FORMAT_VERSION:
        raise ValueError(
            f"{file} has format {number}, from the newer bayescrowd {release}, and this release "
            f"reads up to format {FORMAT_VERSION}. Upgrade bayescrowd."
        )
    return number


def _each_variable(
    group: xr.Dataset,
    change: Callable[[xr.Variable], xr.Variable],
    change_attrs: Callable[[Mapping], dict],
) -> xr.Dataset:
    changed = {name: change(variable) for name, variable in group.variables.items()}
    return xr.Dataset(
        {name: changed[name] for name in group.data_vars},
        {name: changed[name] for name in group.coords},
        change_attrs(group.attrs),
    )


def _store(variable: xr.Variable) -> xr.Variable:
    values, attrs = variable.to_numpy(), _store_attrs(variable.attrs)
    if values.dtype.kind in "OUMm":
        attrs[_DTYPE] = values.dtype.str
    if values.dtype.kind in "OU":
        values, originals = _as_text(values.astype(object))
        if originals:
            attrs[_VALUES] = json.dumps(originals)
        return xr.Variable(variable.dims, values, attrs, {"dtype": str})
    # With a checksum, a damaged array is refused and not taken for other numbers.
    checked = {"fletcher32": True} if values.size and values.ndim else {}
    return xr.Variable(variable.dims, values, attrs, checked)


def _as_text(values: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    """netCDF has no array of mixed types. Give one text a value, and what the texts stand for."""
    cells = values.ravel().tolist()
    # With the type in the key, 1, 1.0 and True stay apart.
    distinct = dict.fromkeys(zip(map(type, cells), cells, strict=True))
    if all(_is_storable_text(value) for _, value in distinct):
        return values, {}
    shown = {key: _NOT_IN_HDF5.sub("?", str(key[1])) for key in distinct}
    uses = Counter(shown.values())
    for at, (key, text) in enumerate(shown.items()):
        while uses[text] > 1 or (text != shown[key] and uses[text]):
            text += f" ({at})"
        shown[key] = text
    texts = np.array([shown[type(cell), cell] for cell in cells], dtype=object)
    originals = {text: tag(value, _refuse) for (_, value), text in shown.items()}
    return texts.reshape(values.shape), originals


def _is_storable_text(value: Any) -> bool:
    return type(value) is str and not _NOT_IN_HDF5.search(value)


def _refuse(value: Any) -> NoReturn:
    raise ValueError(
        f"{value!r} is a {type(value).__name__}, which a file cannot hold. "
        "Use text or numbers for ids and classes."
    )


def _store_attrs(attrs: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
    """netCDF attributes hold text and numbers. Anything else is written as JSON."""
    stored = {name: plain(value) for name, value in attrs.items()}
    others = [
        name
        for name, value in stored.items()
        if not (_is_storable_text(value) or type(value) is float)
        and not (type(value) is int and abs(value) < 2**63)
    ]
    stored |= {name: json.dumps(tag(stored[name], repr)) for name in others}
    return stored | ({_JSON_ATTRS: json.dumps(others)} if others else {})


def _restored(group: xr.Dataset) -> xr.Dataset:
    for variable in group.variables.values():
        if variable.dtype.kind in "OU":
            variable.encoding.pop("dtype", None)
    decoded = xr.decode_cf(group, concat_characters=False)
    return _each_variable(decoded, _restore, _restore_attrs)


def _restore(variable: xr.Variable) -> xr.Variable:
    values, attrs = variable.to_numpy(), _restore_attrs(variable.attrs)
    if _VALUES in attrs:
        originals = {text: untag(value) for text, value in json.loads(attrs.pop(_VALUES)).items()}
        cells = (originals[text] for text in values.ravel().tolist())
        values = np.fromiter(cells, object, values.size).reshape(values.shape)
    if _DTYPE in attrs:
        values = values.astype(attrs.pop(_DTYPE))
    return xr.Variable(variable.dims, values, attrs)


def _restore_attrs(stored: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
    attrs = {name: plain(value) for name, value in stored.items()}
    others = json.loads(str(attrs.pop(_JSON_ATTRS, "[]")))
    return attrs | {name: untag(json.loads(str(attrs[name]))) for name in others}


def index_variable(dim: str, names: pd.Index | pd.Series) -> xr.Variable:
    """Ids or classes as a variable that remembers their pandas type."""
    return xr.Variable(dim, np.asarray(names), {"pandas_dtype": str(names.dtype)})


def variable_index(variable: xr.DataArray, name: str | None) -> pd.Index:
    """The inverse of `index_variable`."""
    values = pd.Index(variable.to_numpy(), dtype=variable.dtype, name=name, tupleize_cols=False)
    return values.astype(variable.attrs["pandas_dtype"])
