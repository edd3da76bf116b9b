import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import annotations

import bayescrowd as bc

# The worked example of Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011).
CODERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
ROWS = [(u, c, int(x)) for c, row in enumerate(CODERS) for u, x in enumerate(row) if x != "."]


@pytest.mark.parametrize(
    ("level", "published"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)]
)
def test_alpha_matches_the_published_example(level, published):
    assert bc.krippendorff_alpha(annotations(*ROWS), level) == pytest.approx(published, abs=5e-4)


def test_ratings_are_interval_by_default_however_large():
    data = annotations(*[(u, c, 1e9 + x / 2) for u, c, x in ROWS])
    assert bc.krippendorff_alpha(data) == pytest.approx(0.849, abs=5e-4)


@given(st.permutations(ROWS), st.permutations("vwxyz"))
def test_row_order_and_names_do_not_matter(rows, names):
    data = annotations(*[(f"u{u}", -c, names[x - 1]) for u, c, x in rows])
    assert bc.krippendorff_alpha(data) == pytest.approx(bc.krippendorff_alpha(annotations(*ROWS)))


def test_repeating_oneself_is_not_agreement():
    rng = np.random.default_rng(0)
    rows = [(item, who, rng.integers(2)) for item in range(500) for who in "ab"]
    assert abs(bc.krippendorff_alpha(annotations(*rows * 3, repeats="keep"))) < 0.1


def test_alpha_says_when_it_cannot_be_found():
    assert np.isnan(bc.krippendorff_alpha(annotations((1, "a", "x"), (1, "b", "x"))))
    with pytest.raises(ValueError, match="labelled twice"):
        bc.krippendorff_alpha(annotations((1, "a", "x"), (2, "b", "y")))
    with pytest.raises(ValueError, match="classes="):
        bc.krippendorff_alpha(words(), "ordinal")
    with pytest.raises(TypeError, match="Annotations"):
        bc.krippendorff_alpha(pd.DataFrame())


def words():
    return annotations((1, "a", "low"), (1, "b", "high"), (1, "c", "medium"))
