"""Crowd-Kit's models at their defaults, on the 34 sets. They are slow, so their results are kept.

They go to the folder that BAYESCROWD_PEERS names, by default in the user's cache. A run that
passes the time limit leaves an empty table there; delete it to try again. Wawa needs an older
scikit-learn, with which `make peers` runs this.
"""

import os
import signal
from pathlib import Path

import corpus
import numpy as np
from common import for_crowd_kit

from bayescrowd.kinds.categories.belief import shares

PEERS = ("Wawa", "DawidSkene", "MACE", "GLAD")
CPU_SECONDS = float(os.environ.get("BAYESCROWD_PEER_SECONDS", "20"))
FOLDER = Path(os.environ.get("BAYESCROWD_PEERS") or Path.home() / ".cache/bayescrowd-peers")


def _give_up(*_: object) -> None:
    raise TimeoutError


def _run(peer: str, name: str) -> np.ndarray:
    from crowdkit import aggregation

    data, model = corpus.tasks("categories")[name], getattr(aggregation, peer)()
    signal.signal(signal.SIGPROF, _give_up)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        found = model.fit_predict_proba(for_crowd_kit(data)[["task", "worker", "label"]])
    except TimeoutError:
        return np.empty(0)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    table = found.reindex(index=data.items, columns=data.classes).fillna(0).to_numpy(dtype=float)
    return shares(table + 1e-300)


def probabilities(peer: str, name: str) -> np.ndarray | None:
    """By item and class, or None if it has not been run or the time ran out."""
    path = FOLDER / f"{peer}-{name}.npy"
    return table if path.exists() and (table := np.load(path)).size else None


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    sets = corpus.tasks("categories")
    for title in sorted(sets, key=lambda title: len(sets[title].frame)):
        for each in PEERS:
            if not (file := FOLDER / f"{each}-{title}.npy").exists():
                np.save(file, _run(each, title))
                print(each, title, "out of time" * (probabilities(each, title) is None), flush=True)
