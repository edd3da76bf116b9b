"""`read`: from files as people have them to `Annotations`."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.annotations.cells import cell_text, text_column
from bayescrowd.annotations.joined_ids import by_joined_id, flat_index
from bayescrowd.annotations.side_tables import covariate_names
from bayescrowd.annotations.truth import Truth
from bayescrowd.core.ids import as_index
from bayescrowd.errors import Message, require_whole
from bayescrowd.io.formats import SUFFIXES, open_table
from bayescrowd.io.formats.frames import read_frame, with_index_as_columns
from bayescrowd.io.formats.non_tables import naming_non_tables
from bayescrowd.io.gold import read_gold, read_gold_by_question
from bayescrowd.io.ids import Ids, refuse_rounded
from bayescrowd.io.notation import Notation
from bayescrowd.io.own_types import own_columns, own_covariates, own_types_of, typed_covariate
from bayescrowd.io.platforms import platform_of
from bayescrowd.io.questions import answers_by_question, end_to_end
from bayescrowd.io.request import COVARIATE, Answers, Request
from bayescrowd.io.side_tables import as_side_file, side_table
from bayescrowd.io.typed import Declared, given_gold, gold_of

type File = str | os.PathLike[str]
type Columns = Hashable | Sequence[Hashable] | None


def read(
    path: File | Iterable[File] | pd.DataFrame,
    item: Columns = None,
    annotator: Columns = None,
    label: Columns = None,
    gold: Hashable | File | Truth | None = None,
    classes: Iterable[Any] | None = None,
    scale: tuple[float, float] | Mapping[Any, tuple[float, float]] | None = None,
    items: Iterable[Any] | None = None,
    annotators: Iterable[Any] | None = None,
    repeats: Literal["distinct", "keep"] = "distinct",
    *,
    question: Hashable | None = None,
    separator: str | Mapping[Any, str] | None = None,
    covariates: Columns = None,
    item_data: File | pd.DataFrame | None = None,
    annotator_data: File | pd.DataFrame | None = None,
    layout: Literal["long", "wide"] | None = None,
    header: bool | int | Sequence[str] | None = True,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    missing: Iterable[Any] | None = None,
    credit: str | None = None,
) -> Annotations:
    """Read labels from CSV, TSV, xlsx, Parquet, JSON or JSON Lines, or a platform's export.

    Nothing doubtful is guessed: the error then names the keyword that settles it.

    Parameters
    ----------
    path
        A file, several files, a folder of them, or a DataFrame.
    item, annotator, label
        The columns that hold them, where their names do not say. Several columns may name the
        item together. In a wide table, `annotator` lists the annotators' columns.
        ``annotator="file"`` makes each file one person's. ``item=[]`` takes a DataFrame's index,
        and numbers a file's rows from 1. In a long table or an export, `label` may list the
        columns of several questions, or option columns of which one is true in each row.
    gold
        A column, a file, or a Series by item. By default it is the platform's gold or a column
        such as "gold" or "truth". False reads none.
    classes, scale, items, annotators, repeats, separator, credit
        As in `Annotations`.
    question
        The column that tells apart several questions about each item. ``question="file"`` makes
        each file one question.
    covariates
        Further columns of a long table or an export that describe each label, such as the seconds
        spent. Text becomes numbers or times where every cell is one.
    item_data, annotator_data
        A file with a column of ids, or a DataFrame indexed by id, whose other columns describe the
        items or the annotators.
    layout
        ``"long"`` has one row a label; ``"wide"`` has one column an annotator.
    header
        True finds the header. False or None says that there is none: columns then go by position
        from 0, and by default are annotator, item, label and gold, as the ActiveCrowdToolkit has
        them. A number says how many lines stand above the header. A list names the columns of a
        file that has no header.
    sheet
        A workbook's sheet, by name or by position from 0.
    encoding
        For text that is not UTF-8, UTF-16 or UTF-32, such as ``"cp1252"``.
    decimal
        The decimal mark, where a number such as 1,250 leaves it in doubt.
    missing
        Labels that mean no answer, such as ``["NA"]``. An empty cell always does.

    Examples
    --------
    >>> data = read("labels.csv", gold="truth.csv")  # doctest: +SKIP
    """
    _check_keywords(layout, header, decimal)
    gold_file = _as_gold_file(gold)
    is_gold_column = gold is not None and gold is not False and isinstance(gold, Hashable)
    side = {"item": item_data, "annotator": annotator_data}
    side_files = [as_side_file(given, role) for role, given in side.items()]
    if gold_file and side_files[0] and gold_file.resolve() == side_files[0].resolve():
        raise ValueError(
            Message(
                "{gold=} and {item_data=} name one file, so a model would see the gold. Give each "
                "a file of its own."
            )
        )
    names = {cell_text(name): name for name in covariate_names(covariates)}
    request = Request(
        item=_names(item),
        annotator=_names(annotator),
        label=_names(label),
        gold=None if gold is None else _names(gold) if is_gold_column and not gold_file else [],
        question=None if question is None else cell_text(question),
        separator=next(iter(separator.values())) if isinstance(separator, Mapping) else separator,
        covariates=list(names),
        repeats=repeats,
        layout=layout,
        header=False if header is None else header,
        sheet=sheet,
        encoding=encoding,
    )
    if not (classes is None or isinstance(classes, Mapping)):
        classes = as_index(classes, "classes")
    passed_on: dict[str, Any] = {
        "classes": classes,
        "scale": scale,
        "repeats": repeats,
        "credit": credit,
        "separator": separator,
        "covariates": list(names.values()),
    }
    truth: Any = gold if gold is not False and not is_gold_column else None
    if request.item and len(request.item) > 1 and question is None and len(request.label or ()) < 2:
        truth = by_joined_id(truth, request.item)

    def build(frame: pd.DataFrame, **keywords: Any) -> Annotations:
        """Add the side tables, whose ids have to be typed as this frame's are."""
        for role, given in side.items():
            if given is not None:
                more = keywords[f"{role}s"]
                more = keywords[f"{role}s"] = None if more is None else as_index(more, f"{role}s")
                ids = [
                    *frame[keywords.get(role, role)].dropna().unique(),
                    *(() if more is None else more),
                ]
                keywords[f"{role}_data"] = side_table(given, role, ids, request, decimal)
        return Annotations(frame, **keywords, **passed_on)

    own: dict[str, pd.Series] = {}
    files: dict[str, Path] = {}
    if isinstance(path, pd.DataFrame):
        frame = with_index_as_columns(path) if request.item != [] else path
        frame = frame.set_axis(flat_index(frame.index))
        tables = [replace(read_frame("The frame", frame), has_own_index=True)]
        own = own_covariates(frame, tables[0], request)
        is_plain = not (gold_file or missing or decimal or platform_of(tables[0]))
        if is_plain and (columns := own_columns(frame, tables[0], request)):
            # A long frame's values have their types already.
            frame = frame.copy(deep=False)
            for name, values in own.items():
                text = text_column(values).set_axis(frame.index)
                frame[names[name]] = typed_covariate(name, text, values, Notation()).array
            return build(frame, items=items, annotators=annotators, **{"gold": truth} | columns)
    else:
        files = _files(path, [gold_file, *side_files])
        with naming_non_tables(files):
            tables = [open_table(file, source, request) for source, file in files.items()]

    with naming_non_tables(files):
        parts = answers_by_question(tables, request)
    own_types: dict[str, pd.Index] = {}
    if isinstance(path, pd.DataFrame) and (None not in parts or separator):
        own_types, ordered = own_types_of(frame, tables[0], request, list(parts))
        if classes is None and scale is None and ordered:
            classes = passed_on["classes"] = ordered
    commas = any(table.decimal_commas for table in tables)
    notation = Notation(decimal=decimal, decimal_commas=commas)
    declared = Declared(classes, scale, separator, _names(missing), notation)
    answers, golds = end_to_end(parts), _gold_rows(parts, gold_file, request)
    typed = {name: declared.typed(name, part) for name, part in parts.items()}
    given = np.concatenate([each.given for each in typed.values()])
    rows = answers.frame
    labels = pd.concat([each.labels for each in typed.values()]).set_axis(rows.index)
    if not given.all():
        rows, labels = rows[given], labels[given]
    notation = next(iter(typed.values())).notation or notation
    if answers.is_by_index:
        own_types["item"] = frame.index
        items = [*frame.index, *(() if items is None else as_index(items, "items"))]
    unlabelled = () if answers.is_by_index else answers.unlabelled["item"].tolist()
    item_ids = Ids.of(rows["item"], items, "items", own_types.get("item"), unlabelled)
    people = Ids.of(rows["annotator"], annotators, "annotators", own_types.get("annotator"))
    cells = {"item": item_ids.cells, "annotator": people.cells, "label": labels}
    cells |= {} if None in parts else {"question": rows["question"]}
    cells |= {
        names[name]: typed_covariate(name, rows[COVARIATE + name], own.get(name), notation)
        for name in names
    }
    is_one = None in parts and separator is None
    data = build(
        pd.DataFrame(cells, copy=False),
        question=None if None in parts else "question",
        gold=gold_of(golds, typed, item_ids) if golds else given_gold(truth, item_ids, is_one),
        items=item_ids.further,
        annotators=people.further,
        left_out={**answers.left_out, "empty label": len(given) - len(labels)},
    )
    refuse_rounded(data.items, "item")
    refuse_rounded(data.annotators, "annotator")
    return data


def _check_keywords(layout: Any, header: Any, decimal: Any) -> None:
    if layout not in (None, "long", "wide"):
        raise ValueError(f"layout= takes 'long' or 'wide', not {layout!r}.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal= takes '.' or ',', not {decimal!r}.")
    if isinstance(header, list | tuple):
        if not all(isinstance(name, str) for name in header):
            raise ValueError(f"A list for header= holds the columns' names, not {header!r}.")
    elif header is not None and not isinstance(header, bool):
        require_whole("header=, unless it is True, False or a list of names,", header, 0)


def _names(given: Any) -> list[str] | None:
    if given is None:
        return None
    return [cell_text(name) for name in (given if pd.api.types.is_list_like(given) else [given])]


def _as_gold_file(gold: Any) -> Path | None:
    """Text names a file if it ends as one does, or has a suffix and is one. Else it is a column."""
    if not isinstance(gold, str):
        return Path(gold).expanduser() if isinstance(gold, os.PathLike) else None
    is_there = Path(gold).suffix and Path(gold).expanduser().is_file()
    return (
        Path(gold).expanduser() if is_there or gold.lower().endswith((*SUFFIXES, ".txt")) else None
    )


def _files(path: File | Iterable[File], others: list[Path | None]) -> dict[str, Path]:
    """Each file once, under the shortest name that tells it from the rest.

    `others` hold gold and side data, and are passed over in a folder.
    """
    given = path if isinstance(path, Iterable) and not isinstance(path, str) else [path]
    found: dict[Path, Path] = {}
    for each in given:
        if not isinstance(each, str | os.PathLike):
            raise TypeError(f"read takes paths or one DataFrame, not {type(each).__name__}.")
        file = Path(each).expanduser()
        if not file.exists():
            raise FileNotFoundError(f"There is no file {file}. Check the path.")
        for inner in _in_folder(file, others) if file.is_dir() else [file]:
            found.setdefault(inner.resolve(), inner)
    if not found:
        raise ValueError(f"There is no file to read. Give files that end in {', '.join(SUFFIXES)}.")
    names = Counter(file.name for file in found.values())
    return {file.name if names[file.name] == 1 else str(file): file for file in found.values()}


def _in_folder(folder: Path, others: list[Path | None]) -> list[Path]:
    # Excel and macOS leave hidden companions beside a file, with the same suffix.
    return [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in SUFFIXES
        and not file.name.startswith((".", "~$"))
        and file.resolve() not in [other.resolve() for other in others if other]
    ]


def _gold_rows(
    parts: dict[object, Answers], file: Path | None, request: Request
) -> dict[object, pd.DataFrame]:
    """By question, the columns item and gold as text: from a file, or from beside the labels."""
    if file and (None not in parts or request.separator):
        return read_gold_by_question(file, request)
    if file:
        return {None: read_gold(file, request, parts[None].frame["item"], parts[None].row_items)}
    return {
        name: pd.concat([part.frame[["item", "gold"]], part.unlabelled])
        for name, part in parts.items()
        if "gold" in part.frame
    }
