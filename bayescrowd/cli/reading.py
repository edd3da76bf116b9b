"""The keywords of `read` as options."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import bayescrowd as bc
from bayescrowd.cli.ids import listed, typed

if TYPE_CHECKING:
    import pandas as pd

_option = partial(typer.Option, rich_help_panel="Reading files")
_column = partial(_option, metavar="COLUMN")
_file = partial(_option, metavar="FILE")
_list = partial(_option, metavar="A,B,...")


@dataclass(frozen=True)
class Reading:
    """Where things are in the files, and what they mean."""

    item: Annotated[list[str] | None, _column(help="The items. Repeat to join columns.")] = None
    annotator: Annotated[
        list[str] | None,
        _column(help="The annotators; repeat for a wide table. 'file' makes each file a person."),
    ] = None
    label: Annotated[
        list[str] | None, _column(help="The labels. Repeat for several questions or options.")
    ] = None
    question: Annotated[
        str | None, _column(help="Tells an item's questions apart. 'file' makes each file one.")
    ] = None
    separator: Annotated[
        str | None,
        _option(metavar="MARK", help="Joins an answer's several labels."),
    ] = None
    gold: Annotated[
        str | None, _option(metavar="COLUMN|FILE", help="True values, which only score.")
    ] = None
    no_gold: Annotated[bool, _option("--no-gold", help="Read no gold.")] = False
    classes: Annotated[list[str] | None, _list(help="The labels are these categories.")] = None
    scale: Annotated[
        tuple[float, float] | None, _option(metavar="LOW HIGH", help="The labels are ratings.")
    ] = None
    items: Annotated[list[str] | None, _list(help="More items, with no label yet.")] = None
    annotators: Annotated[list[str] | None, _list(help="More annotators, likewise.")] = None
    repeats: Annotated[
        Literal["distinct", "keep"], _option(help="Count a repeated row once, or each time.")
    ] = "distinct"
    covariates: Annotated[
        list[str] | None,
        _column("--covariate", "--covariates", help="Describes each label. May be repeated."),
    ] = None
    item_data: Annotated[Path | None, _file(help="A table that describes the items.")] = None
    annotator_data: Annotated[Path | None, _file(help="Likewise for the annotators.")] = None
    layout: Annotated[
        Literal["long", "wide"] | None, _option(help="A row a label, or a column an annotator.")
    ] = None
    header: Annotated[
        str | None,
        _option(metavar="N|A,B,...", help="Lines above the header, or names for a file with none."),
    ] = None
    no_header: Annotated[
        bool, _option("--no-header", help="The columns are annotator, item, label and gold.")
    ] = False
    sheet: Annotated[str | None, _option(metavar="NAME", help="A workbook's sheet.")] = None
    encoding: Annotated[str | None, _option(metavar="NAME", help="Such as cp1252.")] = None
    decimal: Annotated[Literal[".", ","] | None, _option(help="The decimal mark.")] = None
    missing: Annotated[list[str] | None, _list(help="Labels that mean no answer.")] = None
    credit: Annotated[str | None, _option(metavar="TEXT", help="Who made the labels.")] = None

    def __post_init__(self) -> None:
        for name in ("gold", "header"):
            if getattr(self, name) is not None and getattr(self, f"no_{name}"):
                raise ValueError(f"Give --{name} or --no-{name}, not both.")

    def read(self, paths: list[Path]) -> "bc.Annotations":
        """The labels in some files and folders, as one table."""
        return bc.read(
            paths,
            item=[] if self.item == [""] else self.item,
            annotator=self.annotator,
            label=self.label,
            gold=False if self.no_gold else self.gold,
            classes=typed(listed(self.classes)),
            scale=self.scale,
            items=typed(listed(self.items)),
            annotators=typed(listed(self.annotators)),
            repeats=self.repeats,
            question=self.question,
            separator=self.separator,
            covariates=self.covariates,
            item_data=self.item_data,
            annotator_data=self.annotator_data,
            layout=self.layout,
            header=self._header(),
            sheet=self.sheet,
            encoding=self.encoding,
            decimal=self.decimal,
            missing=listed(self.missing),
            credit=self.credit,
        )

    def _header(self) -> Any:
        if self.header is None:
            return not self.no_header
        return int(self.header) if self.header.isdecimal() else listed([self.header])

    def truth(self, path: Path | None, data: "bc.Annotations") -> Any:
        """The values in a file of items and their truth, read as a file of gold is."""
        from bayescrowd.annotations.cells import text_column
        from bayescrowd.io.gold import read_gold, read_gold_by_question
        from bayescrowd.io.request import Request

        if path is None:
            return None
        if not path.expanduser().exists():
            raise FileNotFoundError(f"There is no file {path}. Check --known.")
        request = Request(item=self.item, label=self.label, encoding=self.encoding)
        if data.questions is None:
            items = text_column(data.items.to_series())
            return self._typed(read_gold(path.expanduser(), request, items), data, data)
        lists = next(iter(getattr(data, "tags", {}).values()), None)
        request = replace(request, question=self.question, separator=lists and lists.separator)
        found = read_gold_by_question(path.expanduser(), request)
        truth = {name: self._typed(at, data, data.parts.get(name)) for name, at in found.items()}
        return truth.get(None, truth)

    def _typed(self, rows: "pd.DataFrame", data: "bc.Annotations", asked: Any) -> "pd.Series":
        """As the labels of the question that was `asked` are. Lists of labels have none."""
        from bayescrowd.annotations.cells import text_column
        from bayescrowd.io.ids import matched
        from bayescrowd.io.notation import Notation
        from bayescrowd.io.typed import as_lists

        rows = rows[rows["gold"] != ""].drop_duplicates()
        if asked is None:
            values = as_lists(rows["gold"])
        else:
            is_named = asked.classes is not None and asked.classes.dtype.kind not in "iuf"
            notation = Notation(
                classes=text_column(asked.classes).tolist() if is_named else None,
                is_ratings=asked.kind == "ratings",
                decimal=self.decimal,
                missing=listed(self.missing),
            )
            values = notation.gold(rows["gold"], asked.frame["label"])
        return values.set_axis(matched(rows["item"], data.items))
