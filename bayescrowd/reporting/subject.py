"""What several sections say of a fit, worked out once."""

import warnings
from collections.abc import Callable

from bayescrowd.annotations.groups import By
from bayescrowd.result import Fit
from bayescrowd.workflow import joins
from bayescrowd.workflow.dependence import unasked_dependence
from bayescrowd.workflow.diagnostics import diagnosis_of
from bayescrowd.workflow.metrics import evaluate_if_possible
from bayescrowd.workflow.reports import annotator_report, item_report


class Subject:
    """A fit with its tables. `worded` puts a message in the reader's terms."""

    def __init__(self, fit: Fit, by: By | None, worded: Callable[[object], str]) -> None:
        self.fit, self.by, self.worded = fit, by, worded
        self.is_one_question, self.scores = fit.questions is None, evaluate_if_possible(fit)
        pairs = {name: unasked_dependence(part) for name, part in fit.parts.items()}
        diagnoses = {name: diagnosis_of(part, pairs[name]) for name, part in fit.parts.items()}
        if self.is_one_question:
            self.pairs, self.diagnosis = pairs[None], diagnoses[None]
        else:
            judged = {name: table for name, table in pairs.items() if table is not None}
            self.pairs = joins.pairs(fit, judged) if judged else None
            self.diagnosis = joins.diagnoses(fit, diagnoses)
        self.items = item_report(fit)
        self.disputed = self.items[self.items.get("disputed", [False] * len(self.items))]
        with warnings.catch_warnings():
            # The empty columns are left out instead.
            warnings.filterwarnings("ignore", "This fit has no draws")
            self.people = annotator_report(fit).dropna(axis="columns", how="all")
