import pytest

import bayescrowd as bc


def has_docstring(thing):
    """A dataclass or named tuple that has none is given its signature as one."""
    text = (thing.__doc__ or "").strip()
    return bool(text) and not text.startswith(f"{thing.__name__}(")


@pytest.mark.parametrize(
    "module", [bc, bc.datasets, bc.plots, bc.testing], ids=lambda m: m.__name__
)
def test_every_public_name_has_a_docstring(module):
    assert [name for name in module.__all__ if not has_docstring(getattr(module, name))] == []
