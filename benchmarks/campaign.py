"""Time a large campaign's `ask` and `tell` against a fit of the same simulated labels.

python benchmarks/campaign.py
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import common
import pandas as pd

import bayescrowd as bc


def first_label(campaign: bc.Campaign, newcomer: str) -> None:
    campaign.add_annotators([newcomer])
    (item,) = campaign.ask(1, newcomer)["item"]
    campaign.tell(item, newcomer, campaign.settings.classes[0])


def main() -> None:
    seconds: dict[str, list[float]] = {}

    def timed[T](name: str, work: Callable[..., T], *arguments: object) -> T:
        result, spent = common.timed(work, *arguments)
        seconds.setdefault(name, []).append(spent)
        return result

    data = bc.datasets.simulate_categories(200_000, 2000, 3).data
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "job.db"
        started = bc.Campaign(path, data.items, data.annotators, data.classes)
        timed("tell_many, all labels", started.tell_many, data)
        timed("model.fit", started.settings.model.fit, data)
        campaign = timed("reopen", bc.Campaign, path)
        timed("first ask", campaign.ask, 10)
        for _ in range(10):
            for row in timed("ask(10)", campaign.ask, 10).itertuples():
                timed("tell", campaign.tell, row.item, row.annotator, data.classes[0])
            timed("status", getattr, campaign, "status")
        for newcomer in range(10):
            timed("a newcomer joins, is asked and answers", first_label, campaign, f"new{newcomer}")
    table = pd.DataFrame({"seconds": {name: median(each) for name, each in seconds.items()}})
    common.publish("campaign", table.assign(fits=table["seconds"] / seconds["model.fit"][0]))


if __name__ == "__main__":
    main()
