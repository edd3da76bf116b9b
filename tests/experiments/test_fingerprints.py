import sys
import threading
from types import ModuleType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayescrowd.experiments.fingerprints import fingerprint

HEAD = """
import functools, dataclasses, numba, numpy as np, pandas as pd, bayescrowd as bc
"""
# Each makes `it`, with X as 1 or as 2.
SOURCES = {
    "constant": "it = lambda state: X * state.unrelated",
    "operator": "it = eval('lambda a: a ' + ' +-'[X] + ' a')",
    "default": "def it(state, weight=X): return weight",
    "keyword": "def it(state, *, weight=X): return weight",
    "global": "weight = X\ndef it(state): return [lambda: weight]",
    "closure": "it = (lambda weight: lambda state: weight)(X)",
    "helper": "def helper(): return X, it\ndef it(state): return helper()",
    "array": "w = np.zeros(5000); w[2500] = X\nit = lambda state: w",
    "series": "w = pd.Series([1], index=[X])\nit = lambda state: w",
    "frame": "w = pd.DataFrame({'a': ['x'], 'b': [X]})\nit = lambda state: w",
    "set": "w = {'a', 'b', X}\nit = lambda state: w",
    "generator": "w = np.random.default_rng(X)\nit = lambda state: w",
    "library": "f = [0, np.sin, np.cos][X]\nit = lambda state: f",
    "partial": "it = functools.partial(lambda a, b: a, X)",
    "cached": "@functools.cache\ndef helper(): return X\nit = lambda state: helper()",
    "compiled": "@numba.njit\ndef helper(): return X\nit = lambda state: helper()",
    "vectorised": "it = np.vectorize(lambda a: X)",
    "attribute": "def it(state): return it.weight\nit.weight = X",
    "method": "class A:\n def score(self): return self.w\na = A(); a.w = X; it = a.score",
    "property": "class A:\n @property\n def w(self): return X\nit = A()",
    "base": "class A(bc.IBCC):\n w = X\nclass B(A): pass\nit = B()",
    "field": "@dataclasses.dataclass(frozen=True)\nclass A(bc.MajorityVote):\n w: int\nit = A(X)",
    "strategy": "it = bc.Strategy(lambda state: X)",
    "module": "import own_helpers\nown_helpers.w = X\nit = lambda state: own_helpers.w",
    "import": "import own_helpers as h\nh.w = X\ndef it():\n from own_helpers import w",
}


@pytest.mark.parametrize("name", SOURCES)
def test_code_counts_by_what_it_does_and_not_where_it_stands(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "own_helpers", ModuleType("own_helpers"))

    def made(value, cell):
        scope = {"__name__": "__main__", "unrelated": cell}
        source = HEAD + "\n" * cell + SOURCES[name].replace("X", value)
        exec(compile(source, f"cell {cell}", "exec"), scope)
        return fingerprint(scope["it"])

    assert made("1", cell=1) == made("1", cell=2) != made("2", cell=1)


def test_what_cannot_be_compared_is_refused():
    lock = threading.Lock()
    with pytest.raises(ValueError, match="leave out store="):
        fingerprint(lambda state: lock)


values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text("a,'1", max_size=2),
    lambda inner: st.lists(inner, max_size=2) | st.tuples(inner, inner),
    max_leaves=4,
)


@given(values, values)
def test_only_equal_values_share_a_fingerprint(first, second):
    assert (fingerprint(first) == fingerprint(second)) == (repr(first) == repr(second))
