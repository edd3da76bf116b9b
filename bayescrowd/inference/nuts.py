"""NUTS on any graph, through nutpie, from a safe start."""

from dataclasses import replace

import numpy as np
import nutpie
import xarray as xr

from bayescrowd.graphs.graph import Graph

TUNE = 1000
# Enough to set chains apart, and no gradient exactly at 0; too little to reach a mirrored mode.
START_NOISE = 0.1


def run_nuts(
    graph: Graph,
    position: np.ndarray,
    *,
    draws: int,
    tune: int,
    chains: int,
    seed: int,
    target_accept: float,
    progress: bool,
) -> xr.DataTree:
    """Sample a graph, with each chain starting near `position`."""
    names = [each.name for each in graph.model.free_RVs + graph.model.deterministics]
    compiled = nutpie.compile_pymc_model(graph.model, jitter_rvs=set(), var_names=names)

    def start(chain_seed: int) -> np.ndarray:
        return np.random.default_rng(chain_seed).normal(position, START_NOISE)

    sampler = nutpie.sample(
        replace(compiled, initial_point_func=start),
        draws=draws,
        tune=tune,
        chains=chains,
        seed=seed,
        target_accept=target_accept,
        save_warmup=False,
        progress_bar=progress,
        # Its own wait takes Ctrl-C for a request to return the draws so far.
        blocking=False,
    )
    try:
        tree = sampler.wait()
    except KeyboardInterrupt:
        sampler.cancel()
        raise
    tree["posterior"] = tree["posterior"].to_dataset()[names]
    return tree
