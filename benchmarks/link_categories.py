"""Learn the prior of the link for categories from the 34 sets, and write it into the package.

Every set counts the same. The report scores each set under a prior learned without its family.
"""

import json
from functools import cache, partial

import corpus
import numpy as np
import pandas as pd
from common import publish
from scipy import optimize, special

import bayescrowd as bc
from bayescrowd.kinds.categories.belief import ClassBelief
from bayescrowd.kinds.categories.link import ClassLink, kernel
from bayescrowd.kinds.categories.link.model import BASE_TERMS, LEARNED, PRIOR_FILE, TERMS, Prior
from bayescrowd.modelling.base import Model
from bayescrowd.workflow.metrics import scored_items

SETS = corpus.tasks("categories")
TEACHERS = {"dependent": bc.Decoys(), "independent": bc.IBCC(), "votes": bc.VoteDistribution()}
OTHERS = (bc.HardItems(), bc.OneCoin(), bc.DawidSkene(), bc.MajorityVote())
SCALES = (*TERMS, "trust", "intercept", "matrix")
MOST_KNOWN, ROUNDS, FIRST_SCALE = 300, 4, 0.5


@cache
def crowd(model: Model, name: str) -> ClassBelief:
    return model.fit(SETS[name], progress=False).belief


@cache
def gold(name: str) -> tuple[np.ndarray, np.ndarray]:
    return scored_items(SETS[name], None)


def link(name: str, belief: ClassBelief, prior: Prior, known: np.ndarray) -> ClassLink:
    """`known` has positions among the gold items."""
    data, (at, truth) = SETS[name], gold(name)
    values = pd.Series(data.classes[truth[known]], data.items[at[known]])
    return ClassLink(data.problem(values if len(known) else None), belief, prior)


def scores(name: str, belief: ClassBelief, prior: Prior, known: np.ndarray) -> dict[str, float]:
    """On the other gold items."""
    rest = (np.delete(each, known) for each in gold(name))
    return link(name, belief, prior, known).belief({}).scores(*rest)


@cache
def _base(model: Model, name: str) -> np.ndarray:
    """By term, class and gold item."""
    problem, belief = SETS[name].problem(), crowd(model, name)
    predictors = ClassLink(problem, belief, LEARNED).predictors
    terms = predictors.base(problem.votes(), belief.probabilities)
    return np.array([each[gold(name)[0]].T for each in terms])


def log_loss(model: Model, names: list[str], weights: np.ndarray) -> tuple[float, np.ndarray]:
    """Summed over some sets, with its gradient in the weights."""
    value, gradient = 0.0, np.zeros(BASE_TERMS)
    for name in names:
        base, truth = _base(model, name), gold(name)[1]
        logs = special.log_softmax(np.tensordot(weights, base, 1), axis=0)
        errors, right = np.exp(logs), (truth, np.arange(len(truth)))
        errors[right] -= 1
        value -= logs[right].mean()
        gradient += np.tensordot(base, errors) / len(truth)
    return value, gradient


def learn_weights(model: Model, names: list[str], without: str | None = None) -> list[float]:
    """The non-negative weights with the least log loss. A vote's evidence is only its votes."""
    dropped = {without, None if model.has_graph else "evidence"}
    bounds = [(0, 0 if term in dropped else None) for term in TERMS[:BASE_TERMS]]
    found = optimize.minimize(
        partial(log_loss, model, names), [0.3, 0.5, 1], jac=True, bounds=bounds, tol=1e-6
    )
    return found.x.round(3).tolist()


def learn_scales(weights: dict[str, list[float]], names: list[str]) -> dict[str, float]:
    """MacKay's update towards the greatest evidence, pooled over the sets."""
    prior, plain = Prior(weights, dict.fromkeys(SCALES, 1.0)), []
    for name in names:
        some = np.random.default_rng(1).permutation(len(gold(name)[0]))[:MOST_KNOWN]
        plain.append(link(name, crowd(bc.Decoys(), name), prior, some).plain_regression())
    scales = pd.Series(FIRST_SCALE, SCALES)
    for _ in range(ROUNDS):
        sums = np.zeros((2, len(SCALES)))
        for each in (each for each in plain if len(each.truth)):
            by_name = dict(scales) | {"weight": scales[list(TERMS)].to_numpy()}
            scaled = {name: at * by_name[name] for name, at in each.scales.items()}
            found = kernel.Posterior(each._replace(scales=scaled)).scale_statistics()
            means = [found[name].reshape(2, -1).mean(axis=1) for name in SCALES[len(TERMS) :]]
            sums += np.column_stack([found["weight"], *means])
        scales *= np.sqrt(sums[0] / sums[1])
    return scales.round(3).to_dict()


@cache
def prior_without(family: str | None) -> Prior:
    names = [name for name in SETS if corpus.family(name) != family]
    weights = {kind: learn_weights(model, names) for kind, model in TEACHERS.items()}
    return Prior(weights, learn_scales(weights, names))


def held_out_prior(name: str) -> Prior:
    return prior_without(corpus.family(name))


def report() -> None:
    def flat(prior: Prior) -> dict[str, float]:
        means = {
            f"mean of {term}, {kind}": value
            for kind, weights in prior.weights.items()
            for term, value in zip(TERMS, weights, strict=False)
        }
        return means | {f"sd of {name}": value for name, value in prior.scales.items()}

    left_out = pd.DataFrame(flat(held_out_prior(name)) for name in SETS)
    ranges = {
        "all sets": flat(prior_without(None)),
        "least": left_out.min(),
        "most": left_out.max(),
    }
    publish("class link prior", pd.DataFrame(ranges), ".2f")
    rows, none = {}, np.arange(0)
    for model in (*TEACHERS.values(), *OTHERS):
        alone = pd.DataFrame(crowd(model, name).scores(*gold(name)) for name in SETS).mean()
        linked = pd.DataFrame(
            scores(n, crowd(model, n), held_out_prior(n), none) for n in SETS
        ).mean()
        rows[model.name] = {
            metric.replace("_", " ") + suffix: table[metric]
            for metric in ("accuracy", "log_loss")
            for suffix, table in (("", alone), (", linked", linked))
        }
    publish("class link by model", pd.DataFrame(rows).T)


def independence() -> None:
    """What the test of independence changes, with all labels and with a few for each item."""
    rows = {}
    for most in (None, 7, 5, 4):
        found = []
        for name, data in SETS.items():
            shuffled = data.frame.sample(frac=1, random_state=0)
            cut = data.subset(shuffled.groupby("item").head(most).index) if most else data
            given = cut.problem(), bc.Decoys().fit(cut, progress=False).belief, held_out_prior(name)
            links = ClassLink(*given), ClassLink(*given, independent=0.0)
            after, before = (each.belief({}).scores(*gold(name))["log_loss"] for each in links)
            found.append((links[0].independent, after - before))
        weight, change = np.transpose(found)
        rows[f"at most {most} an item" if most else "all labels"] = {
            "mean independence": weight.mean(),
            "largest": weight.max(),
            "log loss change": change.mean(),
            "on the best set": change.min(),
            "on the worst": change.max(),
        }
    publish("independence", pd.DataFrame(rows).T)


if __name__ == "__main__":
    PRIOR_FILE.write_text(json.dumps(prior_without(None)._asdict(), indent=2) + "\n", "utf-8")
    report()
    independence()
