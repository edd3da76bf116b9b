"""Speed and memory, beside a peer in the same run. It needs two idle cores.

python benchmarks/speed.py [part ...]
"""

import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pandas as pd
from common import VENANZI, WITH_GOLD, for_crowd_kit, geometric_mean, load, publish, timed

import bayescrowd as bc
from bayescrowd.inference.convergence import worst_rhat


def consensus(frame: pd.DataFrame) -> pd.DataFrame:
    return bc.IBCC().fit(bc.Annotations(frame), progress=False).consensus


def peer_seconds(data: bc.Annotations, repeats: int) -> float:
    from crowdkit.aggregation import DawidSkene

    return timed(lambda f: DawidSkene().fit_predict(f), for_crowd_kit(data), repeats=repeats)[1]


def large(labels: int) -> bc.Annotations:
    return bc.datasets.simulate_categories(labels // 5, 2000, 5, 5).data


def with_peak(job: partial) -> tuple[object, float]:
    return job(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def alone(job: partial) -> tuple[object, float]:
    """Run a job in a new process. Also returns that process's peak memory in GB."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(with_peak, job).result()


def point_fits() -> None:
    """From a DataFrame to a consensus, and one step of a replay."""
    rows = {}
    for name in VENANZI:
        data = load(name)
        peer, ours = peer_seconds(data, 3), timed(consensus, data.frame, repeats=10)[1]
        bc.replay(data, runs=1, budget=len(data.items) + 200, progress=False)
        seconds = timed(partial(bc.replay, runs=2, progress=False), data)[1]
        step = seconds / 2 / (len(data) - len(data.items))
        rows[name] = [peer * 1e3, ours * 1e3, peer / ours, step * 1e6, peer / step]
    columns = ["Crowd-Kit, ms", "IBCC, ms", "ratio", "replay step, µs", "steps a Crowd-Kit fit"]
    table = pd.DataFrame(rows, columns).T
    table.loc["**geometric mean**"] = geometric_mean(table)
    publish("point-fits", table, dict.fromkeys(columns, ",.0f") | {"IBCC, ms": ".1f"})


def _time_consensus(labels: int) -> float:
    return timed(consensus, large(labels).frame, repeats=3)[1]


def _time_aggregate(kind: str, labels: int) -> float:
    data = (
        large(labels)
        if kind == "categories"
        else bc.datasets.simulate_ratings(labels // 5, 2000).data
    )
    return timed(partial(bc.aggregate, progress=False), data)[1]


def _sample(model: bc.IBCC, name: str) -> float:
    return timed(partial(model.sample, progress=False), load(name))[1]


def scale() -> None:
    """Millions of simulated labels, and the largest traces of the public sets."""
    jobs = {
        "IBCC, from a DataFrame, 1M labels": partial(_time_consensus, 10**6),
        "IBCC, from a DataFrame, 10M labels": partial(_time_consensus, 10**7),
        "aggregate, 1M labels": partial(_time_aggregate, "categories", 10**6),
        "aggregate, 250k labels (sampled)": partial(_time_aggregate, "categories", 250_000),
        "aggregate, 1M ratings": partial(_time_aggregate, "ratings", 10**6),
        "IBCC().sample, ws-cf": partial(_sample, bc.IBCC(), "ws-cf"),
        "CBCC().sample, ws-cf": partial(_sample, bc.CBCC(), "ws-cf"),
        "HardItems().sample, ws-cf": partial(_sample, bc.HardItems(), "ws-cf"),
        "MCBS().sample, movie-reviews": partial(_sample, bc.MCBS(), "movie-reviews"),
    }
    table = pd.DataFrame({name: alone(job) for name, job in jobs.items()}, ["seconds", "peak GB"]).T
    one, ten = table["seconds"].iloc[:2]
    peer = peer_seconds(large(10**6), 2)
    table["ratio"] = [
        f"{peer / one:.0f} times as fast as Crowd-Kit's {peer:.1f} s",
        f"{ten / one:.1f} times the time of 1M",
        *[""] * (len(table) - 2),
    ]
    publish("scale", table, ".2f")


def aggregate() -> None:
    rows = {}
    for name in WITH_GOLD:
        bc.calibrate(bc.Decoys().sample(load(name), draws=1, tune=1, chains=1))
        fit, seconds = timed(partial(bc.aggregate, progress=False), load(name))
        rhats = {each: worst_rhat(draws.values) for each, draws in fit.posterior.items()}
        rows[name] = [
            seconds,
            fit.posterior.sizes["draw"],
            max(rhats.values()),
            max(rhats, key=rhats.get),
        ]
    formats = {"seconds": ".1f", "draws a chain": "d", "largest R-hat": ".2f", "of": ""}
    publish("aggregate", pd.DataFrame(rows, list(formats)).T, formats)


def samplers() -> None:
    """IBCC's least bulk ESS a second. nutpie's time leaves out compiling; both use every core."""
    import arviz as az

    from bayescrowd.inference import nuts

    sample, spent = nuts.nutpie.sample, []

    def clocked(*arguments: object, **options: object) -> object:
        tree, seconds = timed(partial(sample, *arguments, **options))
        spent.append(seconds)
        return tree

    nuts.nutpie.sample = clocked
    rows = {}
    for name in ("ws-cf", "mg"):
        run = partial(bc.IBCC().sample, load(name), progress=False)
        run(draws=10, tune=1)
        row = []
        for fit, seconds in (timed(run), (run(sampler="nuts"), spent[-1])):
            ess = az.ess(fit.idata, var_names=["prevalence", "confusion"])
            least = min(float(each.min()) for each in ess.values())
            row += [least, seconds, least / seconds]
        rows[name] = [*row, row[2] / row[5]]
    columns = [f"{who} {what}" for who in ("Gibbs", "nutpie") for what in ("ESS", "s", "ESS/s")]
    publish("samplers", pd.DataFrame(rows, [*columns, "ratio"]).T, ",.1f")


def waits() -> None:
    """What a user waits for."""
    script = "import bayescrowd as bc; bc.IBCC().fit(bc.datasets.load('sp-2013')).consensus"
    start = partial(subprocess.run, [sys.executable, "-c", script], check=True)
    start()
    rows = {"a new process, from import to IBCC's consensus on sp-2013": timed(start, repeats=3)[1]}
    fit = bc.IBCC().fit(large(10**6))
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
