"""Time a large campaign's `ask` and `tell` against a fit of the same simulated labels.

python benchmarks/campaign.py
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import bayescrowd as bc


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--items", type=int, default=200_000)
    parser.add_argument("--cpu", action="store_true", help="leave out waits, the disk's too")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    seconds: dict[str, list[float]] = {}

    def timed[T](name: str, work: Callable[..., T], *arguments: object) -> T:
        started = clock()
        result = work(*arguments)
        seconds.setdefault(name, []).append(clock() - started)
        return result

    data = bc.datasets.simulate_categories(options.items, 2000, 3).data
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
    print(repr(data).splitlines()[0])
    for name, each in seconds.items():
        share = median(each) / seconds["model.fit"][0]
        print(f"{name:22} {median(each):8.4f} s  {share:8.4f} fits")


if __name__ == "__main__":
    main()
