"""Speed and memory, beside a peer in the same run. Ratios to the peer are of CPU time.

python benchmarks/speed.py [part ...]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from common import VENANZI, WITH_GOLD, for_crowd_kit, geometric_mean, load, publish, timed

import bayescrowd as bc
from bayescrowd.inference.convergence import worst_rhats

MILLION = 10**6


# CPU time counts every thread.
cpu_timed = partial(timed, clock=time.process_time)


CALLS = {
    "IBCC": partial(bc.IBCC().fit, progress=False),
    "Decoys, linked": lambda data: bc.calibrate(bc.Decoys().fit(data, progress=False)),
    "aggregate": partial(bc.aggregate, progress=False),
}


def consensus(call: str, data: bc.Annotations) -> pd.DataFrame:
    return CALLS[call](data).consensus


def from_a_frame(frame: pd.DataFrame) -> pd.DataFrame:
    return consensus("IBCC", bc.Annotations(frame))


def peer_seconds(data: bc.Annotations, repeats: int) -> float:
    from crowdkit.aggregation import DawidSkene

    return cpu_timed(lambda f: DawidSkene().fit_predict(f), for_crowd_kit(data), repeats=repeats)[1]


def large(labels: int) -> bc.Annotations:
    return bc.datasets.simulate_categories(labels // 5, 2000, 5, 5).data


def with_peak(job: partial) -> tuple[object, float]:
    return job(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def alone(job: partial) -> tuple[object, float]:
    """Run a job in a new process. Also returns that process's peak memory in GB."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(with_peak, job).result()


def _beside_the_peer(data: bc.Annotations, repeats: int) -> dict[str, float]:
    """The peer's time, and how many times as fast each call is."""
    row = {"Crowd-Kit, ms": 1e3 * (peer := peer_seconds(data, repeats))}
    row["IBCC, from a DataFrame"] = peer / cpu_timed(from_a_frame, data.frame, repeats=9)[1]
    for call in CALLS:
        times = 2 if call == "aggregate" else 3 * repeats
        row[call] = peer / cpu_timed(consensus, call, data, repeats=times)[1]
    return row


def point_fits() -> None:
    """Each default call from `Annotations` to a consensus, and one step of a replay."""
    rows = {}
    for name in VENANZI:
        data = load(name)
        rows[name] = row = _beside_the_peer(data, 3)
        bc.replay(data, runs=1, budget=len(data.items) + 200, progress=False)
        seconds = cpu_timed(partial(bc.replay, runs=2, progress=False), data)[1]
        step = seconds / 2 / (len(data) - len(data.items))
        row["replay step"] = row["Crowd-Kit, ms"] / 1e3 / step
    table = pd.DataFrame(rows).T
    table.loc["**geometric mean**"] = geometric_mean(table)
    table.loc["**a million labels**"] = pd.Series(_beside_the_peer(large(MILLION), 2))
    formats = dict.fromkeys(table, ",.0f") | {"Decoys, linked": ".1f", "aggregate": ".2f"}
    publish("point-fits", table, formats)


def _time_consensus(labels: int) -> float:
    return cpu_timed(from_a_frame, large(labels).frame, repeats=3)[1]


def _time_classes(call: Callable[..., bc.Fit], classes: int) -> float:
    """3,000 labels, three an item, by 50 annotators who know the class three times in four."""
    rng, item = np.random.default_rng(0), np.arange(3000) // 3
    who = rng.random((1000, 50)).argsort(axis=1)[:, :3].ravel()
    truth, guess = rng.integers(classes, size=1000)[item], rng.integers(classes, size=3000)
    label = np.where(rng.random(3000) < 0.75, truth, guess)
    frame = pd.DataFrame({"item": item, "annotator": who, "label": label})
    data = bc.Annotations(frame, classes=range(classes))
    return cpu_timed(partial(call, progress=False), data, repeats=2)[1]


def _time_aggregate(kind: str, labels: int) -> float:
    data = (
        large(labels)
        if kind == "categories"
        else bc.datasets.simulate_ratings(labels // 5, 2000).data
    )
    return cpu_timed(partial(bc.aggregate, progress=False), data)[1]


def _sample(model: bc.IBCC, name: str) -> float:
    return cpu_timed(partial(model.sample, progress=False), load(name))[1]


def scale() -> None:
    """Millions of simulated labels, many classes, and the largest traces of the public sets."""
    jobs = {
        "IBCC, from a DataFrame, 1M labels": partial(_time_consensus, MILLION),
        "IBCC, from a DataFrame, 10M labels": partial(_time_consensus, 10 * MILLION),
        "aggregate, 1M labels": partial(_time_aggregate, "categories", MILLION),
        "aggregate, 250k labels (sampled)": partial(_time_aggregate, "categories", MILLION // 4),
        "aggregate, 1M ratings": partial(_time_aggregate, "ratings", MILLION),
        "aggregate, 3,000 labels of 10 classes": partial(_time_classes, bc.aggregate, 10),
        "aggregate, 3,000 labels of 1,000 classes": partial(_time_classes, bc.aggregate, 1000),
        "OneCoin().fit, the same": partial(_time_classes, bc.OneCoin().fit, 1000),
        "IBCC().sample, ws-cf": partial(_sample, bc.IBCC(), "ws-cf"),
        "CBCC().sample, ws-cf": partial(_sample, bc.CBCC(), "ws-cf"),
        "HardItems().sample, ws-cf": partial(_sample, bc.HardItems(), "ws-cf"),
        "MCBS().sample, movie-reviews": partial(_sample, bc.MCBS(), "movie-reviews"),
    }
    table = pd.DataFrame({name: alone(job) for name, job in jobs.items()}, ["seconds", "peak GB"]).T
    times, table["ratio"] = table["seconds"].tolist(), ""
    table.iloc[1, -1] = f"{times[1] / times[0]:.1f} times the time of 1M"
    table.iloc[6, -1] = f"{times[6] / times[5]:.1f} times the time of 10"
    publish("scale", table, ".2f")


def aggregate() -> None:
    rows = {}
    for name in WITH_GOLD:
        bc.calibrate(bc.Decoys().sample(load(name), draws=1, tune=1, chains=1))
        fit, seconds = cpu_timed(partial(bc.aggregate, progress=False), load(name))
        rhats = worst_rhats(fit.idata)
        rows[name] = [
            seconds,
            fit.posterior.sizes["draw"],
            max(rhats.values()),
            max(rhats, key=rhats.get),
        ]
    formats = {"seconds": ".2f", "draws a chain": "d", "largest R-hat": ".2f", "of": ""}
    publish("aggregate", pd.DataFrame(rows, list(formats)).T, formats)


def samplers() -> None:
    """IBCC's least bulk ESS a second. nutpie's time leaves out compiling; both use every core."""
    import arviz as az

    from bayescrowd.inference import nuts

    compile_model, compiling = nuts.nutpie.compile_pymc_model, []

    def clocked(*arguments: object, **options: object) -> object:
        compiled, seconds = timed(partial(compile_model, *arguments, **options))
        compiling.append(seconds)
        return compiled

    nuts.nutpie.compile_pymc_model = clocked
    rows = {}
    for name in ("ws-cf", "mg"):
        run = partial(bc.IBCC().sample, load(name), progress=False)
        run(draws=10, tune=1)
        row = []
        by_nuts, whole = timed(partial(run, sampler="nuts"))
        for fit, seconds in (timed(run), (by_nuts, whole - compiling[-1])):
            ess = az.ess(fit.idata, var_names=["prevalence", "confusion"])
            least = min(float(each.min()) for each in ess.values())
            row += [least, seconds, least / seconds]
        rows[name] = [*row, row[2] / row[5]]
    columns = [f"{who} {what}" for who in ("Gibbs", "nutpie") for what in ("ESS", "s", "ESS/s")]
    publish("samplers", pd.DataFrame(rows, [*columns, "ratio"]).T, ",.1f")


def _first_calls() -> list[float]:
    sets = [bc.datasets.simulate_categories(200, 10, 4, classes).data for classes in (3, 4)]
    sets.append(bc.datasets.simulate_ratings(200, 10, 4).data)
    return [cpu_timed(CALLS["aggregate"], data)[1] for data in sets]


def _with_nothing_compiled() -> list[float]:
    with tempfile.TemporaryDirectory() as empty:
        script = "import speed; print(*speed._first_calls())"
        options = {"env": os.environ | {"NUMBA_CACHE_DIR": empty}, "cwd": Path(__file__).parent}
        printed = subprocess.check_output([sys.executable, "-c", script], **options)
    return [float(each) for each in printed.split()]


def waits() -> None:
    """What a user waits for."""
    script = "import bayescrowd as bc; bc.IBCC().fit(bc.datasets.load('sp-2013')).consensus"
    start = partial(subprocess.run, [sys.executable, "-c", script], check=True)
    start()
    rows = {"a new process, from import to IBCC's consensus on sp-2013": timed(start, repeats=3)[1]}
    first, second, ratings = _with_nothing_compiled()
    rows["the first aggregate after installing, in CPU time"] = first
    rows["the next, with another number of classes"] = second
    rows["the next, with ratings"] = ratings
    fit = bc.IBCC().fit(large(MILLION))
    for name, options in {
        "the default": {},
        "information gain": {"strategy": bc.InformationGain()},
        "one annotator": {"annotator": "a0007"},
    }.items():
        job = partial(bc.suggest, fit, 100, **options)
        rows[f"suggest 100 of 200k items x 2k annotators, {name}"] = timed(job, repeats=3)[1]
    publish("waits", pd.Series(rows).to_frame("seconds"), ".2f")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (scale, point_fits, aggregate, waits, samplers)}
    for part in sys.argv[1:] or parts:
        parts[part]()
