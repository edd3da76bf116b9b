"""The usual names of columns, in any letter case and with any punctuation."""

import re
from collections.abc import Iterable


def _words(words: str, endings: tuple[str, ...] = ("",)) -> frozenset[str]:
    return frozenset(word + ending for word in words.split() for ending in endings)


_OR_ID = ("", "id", "name")
USUAL = {
    "item": _words("item task", _OR_ID),
    "annotator": _words("annotator worker rater coder labeler labeller performer", _OR_ID),
    "label": _words("label rating answer response annotation"),
    "gold": _words(
        "gold golden goldlabel goldanswer goldstandard truth truelabel trueclass truevalue "
        "groundtruth gt correctanswer correctlabel"
    ),
}
# These also mean other things, so they count only where no usual name does.
POSSIBLE = {
    "item": _words("id")
    | _words(
        "question unit subject example instance sample case object document doc image file "
        "stimulus text sentence tweet patient",
        _OR_ID,
    ),
    "annotator": _words(
        "user judge reviewer observer grader assessor evaluator contributor participant respondent",
        _OR_ID,
    ),
    "label": _words("class category score vote grade code value choice judgment judgement"),
    "gold": frozenset(),
}
_ASIDE = re.compile(
    r"(?<![^\W_])(mean|avg|average|median|sd|std|stdev|variance|sum|total|count|majority|"
    r"consensus|agreement|final|adjudicated|notes?|comments?|remarks?)(?![^\W_])",
    re.IGNORECASE,
)


def is_aside(name: str) -> bool:
    """Whether a column holds a summary of the answers, or notes on them."""
    return bool(_ASIDE.search(name))


def bare(name: str) -> str:
    """A name without letter case, spaces or punctuation: "Worker ID" is "workerid"."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_name_for(role: str, name: str) -> bool:
    """Whether a column of this name may hold that role."""
    return bare(name) in USUAL[role] or bare(name) in POSSIBLE[role]


def named_for(role: str, columns: Iterable[str]) -> list[str]:
    """The columns with a usual name for the role or, failing that, with a possible one."""
    possible = [name for name in columns if is_name_for(role, name)]
    return [name for name in possible if bare(name) in USUAL[role]] or possible
