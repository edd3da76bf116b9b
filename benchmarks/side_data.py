"""What the three models with side data gain, each beside its like without it."""

import corpus
import pandas as pd
from common import publish

import bayescrowd as bc

NO_COVARIATES = bc.DriftingSkill(time=None, seconds=None)


def sets() -> dict[str, list[bc.Annotations]]:
    """A set with several questions is fitted a question at a time."""
    found = {
        name: list(corpus.questions(name, "categories", side_data=True).values())
        for name in corpus.names("side-data")
    }
    # The other findings have no features of their own.
    first = found["chexpert"][0].item_data.columns
    findings = {"chexpert-" + column.partition(":")[2] for column in first}
    chexpert = corpus.questions("chexpert", "categories", side_data=True)
    found["chexpert"] = [data for name, data in chexpert.items() if name in findings]
    return found | {"ws-amt": [bc.datasets.load("ws-amt", covariates=["seconds"])]}


def one_label_an_item(data: bc.Annotations) -> bc.Annotations:
    return data.subset(data.frame.sample(frac=1, random_state=0).drop_duplicates("item").index)


def scores(model: bc.CategoricalModel, questions: list[bc.Annotations]) -> str:
    found = sum(bc.evaluate(model.fit(data)) for data in questions) / len(questions)
    return "{accuracy:.3f} / {log_loss:.2f}".format(**found)


def main() -> None:
    pooled, timed = {}, {}
    for name, questions in sets().items():
        thinned = list(map(one_label_an_item, questions))
        for row, each in {name: questions, f"{name}, one label an item": thinned}.items():
            models = [bc.IBCC(), bc.HierarchicalDawidSkene()]
            models += [bc.Raykar()] * (each[0].item_data is not None)
            pooled[row] = {model.name: scores(model, each) for model in models}
        if questions[0].covariates:
            timed[f"{name}: {', '.join(questions[0].covariates)}"] = {
                "without them": scores(NO_COVARIATES, questions),
                "DriftingSkill": scores(bc.DriftingSkill(), questions),
                "effect of seconds": ", ".join(
                    f"{bc.DriftingSkill().fit(data).posterior['seconds_effect'].item():+.2f}"
                    for data in questions
                ),
            }
    publish("side-data", pd.DataFrame(pooled).T)
    publish("drift", pd.DataFrame(timed).T)


if __name__ == "__main__":
    main()
