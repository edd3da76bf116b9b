import ast
import copy
import pickle
import re
import warnings
from pathlib import Path

import pytest

import bayescrowd as bc
from bayescrowd.built_in import MODEL_NAMES
from bayescrowd.errors import Keyword, Message, ModelName, Phrase, joined, warn
from bayescrowd.inference.convergence import Finding

ADVICE = Message(
    "{!r} has {:,}. Give {header=False}, {missing=[...]} or {}, or use {bc.IBCC()}{}.",
    "{label=}",
    1200,
    Keyword("item", ["a", "b"]),
    Phrase(" here", ""),
)


def marked(message):
    return [part for part in Message("{}", message).parts if not isinstance(part, str)]


def test_a_message_is_pythons_wording():
    assert ADVICE == (
        "'{label=}' has 1,200. Give header=False, missing=[...] or item=['a', 'b'], or use "
        "bc.IBCC() here."
    )
    assert marked(ADVICE) == [
        Keyword("header", False),
        Keyword("missing", [...]),
        Keyword("item", ["a", "b"]),
        ModelName("IBCC"),
        Phrase(" here", ""),
    ]


@pytest.mark.parametrize(
    "carry",
    [
        lambda message: Message("{}: {}", "{gold=}.csv", OSError(message)),
        lambda message: joined("\n", ["{}", ValueError(message)]),
        lambda message: pickle.loads(pickle.dumps(ValueError(message))),
        lambda message: Finding("kind", "Wrong.", message),
        copy.deepcopy,
    ],
)
def test_the_parts_survive(carry):
    assert marked(carry(ADVICE)) == marked(ADVICE)
    assert str(carry(ADVICE)).endswith(ADVICE)


def test_warnings_keep_the_parts():
    with warnings.catch_warnings(record=True, action="always") as caught:
        warn(ADVICE, bc.DataWarning)
        fit = bc.IBCC().sample(bc.datasets.example(), draws=8, tune=1, progress=False)
    assert marked(caught[0].message) == marked(ADVICE)
    assert type(caught[0].message.args[0]) is str
    assert Keyword("draws") in marked(fit.warnings[0])


def test_every_template_in_the_package_is_literal_and_fits_its_values():
    """Most are reached only by a rare fault, where a slip would hide the real error."""
    checked = 0
    for path in Path(bc.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if not (isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message"):
                continue
            template, *values = node.args
            assert not isinstance(template, ast.JoinedStr), (path, node.lineno)
            if isinstance(template, ast.Constant):
                fields = re.findall(r"\{(?:[!:].*?)?\}", template.value)
                assert len(fields) == len(values), (path, node.lineno)
                parts = Message(template.value, *range(len(values))).parts
                models = {part.name for part in parts if isinstance(part, ModelName)}
                assert models <= set(MODEL_NAMES.values()), (path, node.lineno)
                checked += 1
    assert checked > 50
