"""Reword the library's messages, which name Python keywords and calls, to name options."""

import re

from bayescrowd.built_in import MODEL_NAMES

_OPTIONS = (
    *("item", "annotator", "label", "gold", "classes", "scale", "items", "annotators", "repeats"),
    *("layout", "header", "sheet", "encoding", "decimal", "missing", "known", "draws", "chains"),
    *("tune", "seed", "available", "method", "by", "folds", "runs", "budget", "start", "every"),
    *("workers", "store"),
)
_PHRASES = {
    "header=False": "--no-header",
    "missing=[]": "--missing ''",
    "item=, which is []": "--item, which is ''",
    "annotator='random' or 'least-loaded'": "a --strategy that ends in +random or +least-loaded",
    "item='variance', annotator='best'": "--strategy variance+best",
    "item='entropy', annotator='best'": "--strategy entropy+best",
    "bc.MinPrecision": "--min-precision",
    "bc.MinConfidence": "--min-confidence",
    "Use model.sample(data)": "Leave out --map",
    "Use sample()": "Leave out --map",
    "Run model.sample with more": "Raise",
    "bc.compare(fits, method='kfold')": "--method kfold",
    "bc.aggregate(data) or model.fit(data)": "--map",
    "bc.evaluate(fit)": "`bayescrowd aggregate`",
    "use bc.read(path)": "give a file that does not end in .nc",
    "Start from model.initial_values(data), give": "Give",
    "Raise target_accept=": "In Python, raise target_accept=",
    "with keep=[...]": "with keep=[...] in Python",
    **{f"bc.{name}()": f"--model {short}" for short, name in MODEL_NAMES.items()},
}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"{_QUOTED}|\[(?:{_QUOTED}|[^\]])*\]|\([^)]*\)|\d+(?!\.?\w)"
_PARTS = re.compile(
    rf"(?P<phrase>{'|'.join(map(re.escape, _PHRASES))})"
    rf"|(?<![\w/:.-])(?P<keyword>{'|'.join(_OPTIONS)})=(?:(?P<value>{_VALUE})|(?!\w))"
    r"|such as \((?P<low>[-+.\de]+), (?P<high>[-+.\de]+)\)"
    # Users' text is quoted in messages, and is passed over whole.
    rf"|(?<!\w)(?:{_QUOTED})"
)


def for_command_line(message: str) -> str:
    """The same advice, in what can be typed at a shell."""
    return _PARTS.sub(_reworded, message)


def _reworded(found: re.Match[str]) -> str:
    if found["phrase"]:
        return _PHRASES[found["phrase"]]
    if found["low"]:
        return f"such as {found['low']} {found['high']}"
    if not found["keyword"]:
        return found[0]
    option, value = f"--{found['keyword']}", found["value"] or ""
    if value.startswith("("):
        return f"{option} {value[1:-1].replace(',', '').upper()}"
    if value.startswith("["):
        return " ".join(f"{option} {name}" for name in re.findall(_QUOTED, value)) or option
    return f"{option} {value}".rstrip()
