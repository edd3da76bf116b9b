"""The workflow on labels that leave almost nothing to learn."""

import numpy as np
import pytest
from support import annotations

import bayescrowd as bc

CASES = {
    "no labels": ([], {"items": [1, 2], "annotators": ["a"]}),
    "one label": ([(1, "a", 1)], {}),
    "all the same": ([(item, who, 1) for item in ("x", 2) for who in ("a", 7)], {}),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    "model", [bc.IBCC(), bc.MajorityVote(), bc.MCBS(), bc.Mean()], ids=lambda m: m.name
)
def test_reports_and_diagnosis_are_finite(model, case):
    rows, names = CASES[case]
    kind = {"classes": [0, 1]} if model.kind == "categories" else {"scale": (0, 5)}
    data = annotations(*rows, **names, **kind, gold={2 if len(rows) != 1 else 1: 1})
    fit = model.fit(data)
    assert np.isfinite(bc.annotator_report(fit)[["spammer", "workload"]]).all(axis=None)
    items = bc.item_report(fit)
    assert np.isfinite(items["doubt"]).all()
    assert not items["disputed"].any()
    assert "unanimous_overturned" not in bc.diagnose(fit).findings
    predicted = bc.predict(fit, data, draws=3).consensus
    assert np.isfinite(predicted.select_dtypes(float)).all(axis=None)
