"""Run Gibbs chains in parallel threads, keeping their draws and a running average of beliefs."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayescrowd.core.belief import Belief, BeliefAverage, Variable
from bayescrowd.core.draws import SAMPLE_DIMS, group
from bayescrowd.core.memory import require_draws_fit
from bayescrowd.errors import some
from bayescrowd.inference.convergence import MAX_RHAT, worst_rhat
from bayescrowd.progress import progress_bar

if TYPE_CHECKING:
    import xarray as xr

TUNE = 300
FEWEST_FOR_THREADS = 4000
"""Labels and entries of a draw. With fewer a step is mostly Python, and one thread is fastest."""

type Keep = Collection[str] | int | None


class Sample(NamedTuple):
    """The draws, each chain's belief, and each variable's worst R-hat if that has been found."""

    posterior: "xr.Dataset"
    beliefs: list[Belief]
    rhats: dict[str, float] | None


class Chain(ABC):
    """One Markov chain with its own generator. Its loops release the GIL."""

    at_once = 1
    """The most draws that `record` is asked for."""

    @abstractmethod
    def advance(self) -> None:
        """Move on by as many sweeps as one kept draw deserves."""

    @abstractmethod
    def parameters(self) -> dict[str, Variable]:
        """The current draw, under the names that the graph uses."""

    @abstractmethod
    def belief(self) -> Belief:
        """The belief given the current state. Its average over draws is the posterior's."""

    def record(self, stored: Mapping[str, np.ndarray], thin: int) -> Belief:
        """Fill arrays along their first axis, with `thin` steps a draw. Returns the mean belief.

        A chain whose steps cost less than naming their results does this for many draws at once.
        """
        for _ in range(thin):
            self.advance()
        current = self.parameters()
        for name, values in stored.items():
            values[0] = current[name].values
        return self.belief()

    def coords(self) -> dict[str, Any]:
        """The names along any dimension of its own. Unnamed ones count from 0."""
        return {}


def kept_sizes(sizes: Mapping[str, int], keep: Keep) -> dict[str, int]:
    """The variables whose draws are to be stored, with their numbers of entries."""
    if keep is None or isinstance(keep, int):
        wanted = {name for name, size in sizes.items() if keep is None or size <= keep}
    else:
        wanted = {keep} if isinstance(keep, str) else set(keep)
    if not wanted or wanted - set(sizes):
        raise ValueError(f"keep= takes one or more of {some(sizes, 20)}, not {keep!r}.")
    return {name: size for name, size in sizes.items() if name in wanted}


def run_chains(
    start: Callable[[np.random.Generator], Chain],
    coords: Mapping[str, Any],
    *,
    draws: int,
    tune: int,
    chains: int,
    seed: int,
    keep: Keep,
    progress: bool,
    max_thin: int = 1,
    labels: int = 0,
) -> Sample:
    """Sample, in threads if the `labels` or the variables are many. That changes no result.

    While an R-hat is high, the chains double in length, until they keep one step in `max_thin`.
    """
    streams = np.random.default_rng(seed).spawn(chains)
    first = start(streams[0])
    first.advance()
    point = first.parameters()
    sizes = kept_sizes({name: np.size(each.values) for name, each in point.items()}, keep)
    require_draws_fit(sizes, chains, draws)
    posterior = {
        name: Variable(dims, np.empty((chains, draws, *np.shape(values))))
        for name, (dims, values) in point.items()
        if name in sizes
    }
    started, beliefs, stopped = {0: first}, [BeliefAverage() for _ in range(chains)], Event()

    def run(index: int, begin: int, thin: int) -> None:
        """Fill the draws from `begin` on. Those before 0 are for tuning."""
        chain = started[index] = started.get(index) or start(streams[index])
        for _ in range(begin, 0):
            if stopped.is_set():
                return
            chain.advance()
            bar.update()
        for draw in range(max(begin, 0), draws, chain.at_once):
            if stopped.is_set():
                return
            count = min(chain.at_once, draws - draw)
            block = {name: at.values[index, draw : draw + count] for name, at in posterior.items()}
            beliefs[index].add(chain.record(block, thin), count)
            bar.update(count)

    begin, thin = -tune, 1
    is_heavy = labels + sum(np.size(each.values) for each in point.values()) >= FEWEST_FOR_THREADS
    threads = min(chains, os.cpu_count() or 1) if is_heavy else 1
    with ThreadPoolExecutor(threads) as pool:
        try:
            while True:
                title = "Sampling" if thin == 1 else "Sampling further"
                with progress_bar(title, chains * (draws - begin), progress) as bar:
                    list(pool.map(partial(run, begin=begin, thin=thin), range(chains)))
                begin, thin = draws // 2, 2 * thin
                if thin > max_thin:
                    rhats = None
                    break
                rhats = {name: worst_rhat(each.values) for name, each in posterior.items()}
                if max(rhats.values()) <= MAX_RHAT:
                    break
                for stored in posterior.values():
                    stored.values[:, :begin] = stored.values[:, draws % 2 + 1 :: 2]
        finally:
            # After an interrupt, the other chains must not run on to their end.
            stopped.set()
    draws_by_name = group(posterior, first.coords() | dict(coords), SAMPLE_DIMS)
    return Sample(draws_by_name, [each.result() for each in beliefs], rhats)
