"""Simulated crowds that answer several questions about each item."""

import numpy as np
import pandas as pd

import bayescrowd as bc

QUESTIONS = ["clear", "kind", "true"]


def _design(rng, items, annotators, labels, questions):
    people = np.argsort(rng.random((items, annotators)), axis=1)[:, :labels].ravel()
    item, question = np.divmod(np.arange(items * labels * questions), questions)
    return item // labels, people[item], question


def _truths(rng, items, questions, correlation):
    shared, own = rng.normal(size=(items, 1)), rng.normal(size=(items, questions))
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * own


def _annotations(item, who, question, label, truth, names, **keywords):
    frame = pd.DataFrame(
        {"item": item, "annotator": who, "aspect": np.take(names, question), "label": label}
    )
    gold = pd.DataFrame(truth, columns=names)
    return bc.Annotations(frame, question="aspect", gold=gold, **keywords)


def categories(seed=0, items=60, annotators=8, labels=3, names=QUESTIONS, correlation=0.5):
    """The first 30% of the annotators guess on every question, and the rest are right 90%."""
    rng = np.random.default_rng(seed)
    item, who, question = _design(rng, items, annotators, labels, len(names))
    truth = _truths(rng, items, len(names), correlation) > 0
    right = rng.random(len(item)) < np.where(who < 0.3 * annotators, 0.5, 0.9)
    label, truth = (np.where(at, "yes", "no") for at in (truth[item, question] == right, truth))
    return _annotations(item, who, question, label, truth, names)


def ratings(seed=0, items=60, annotators=8, labels=3, names=QUESTIONS, correlation=0.5):
    """Each annotator has one bias and one noise on every question."""
    rng = np.random.default_rng(seed)
    item, who, question = _design(rng, items, annotators, labels, len(names))
    truth = _truths(rng, items, len(names), correlation)
    bias, noise = rng.normal(0, 0.5, annotators), rng.lognormal(-0.3, 0.5, annotators)
    label = truth[item, question] + rng.normal(bias[who], noise[who])
    return _annotations(item, who, question, label, truth, names)


def linked_one_by_one(fit, known=None):
    """Each question's link alone, with nothing from the other questions."""
    given = fit.data.split(known, "known")
    return fit.with_parts({q: bc.calibrate(part, given.get(q)) for q, part in fit.parts.items()})


def fitted_one_by_one(model, data):
    return model.fit(data).with_parts({q: model.fit(part) for q, part in data.parts.items()})
