import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayescrowd as bc
from bayescrowd.experiments import cells, workers

DATA = {
    "small": bc.datasets.simulate_categories(12, 5, 3, classes=2).data,
    "large": bc.datasets.simulate_categories(25, 6, 3, classes=2, seed=1).data,
    "ratings": bc.datasets.simulate_ratings(10, 5, 3).data,
}
STRATEGIES = {
    "default": (None, None),
    "random": bc.Strategy("random", "random"),
    "from none": {"strategy": bc.InformationGain(), "start": 0},
}
SMALL, VOTES = DATA["small"], {"votes": bc.MajorityVote()}


@pytest.fixture(scope="module")
def grid():
    return bc.replay_grid(DATA, STRATEGIES, runs=2, budget={"large": 60}, seed=3, workers=1)


@pytest.fixture
def played(monkeypatch):
    """The runs that are really made."""
    runs = []

    def play(data, cell, run):
        runs.append(run)
        return cells.play(data, cell, run)

    monkeypatch.setattr(workers, "play", play)
    return runs


@pytest.mark.parametrize("dataset", DATA)
def test_each_cell_is_the_replay(grid, dataset):
    keywords = {"runs": 2, "seed": 3, "budget": 60 if dataset == "large" else None}
    for name, own in {
        "default": {},
        "random": {"strategy": STRATEGIES["random"]},
        "from none": STRATEGIES["from none"],
    }.items():
        expected = bc.replay(DATA[dataset], **keywords, **own)
        xr.testing.assert_identical(bc.replay_of(grid, dataset, name), expected)


def test_every_keyword_reaches_the_replay():
    keywords = {"stop": bc.MinConfidence(0.8), "start": 2, "every": 5, "runs": 2}
    cost = pd.Series(np.arange(1.0, 6), SMALL.annotators)
    known = SMALL.gold[:2]
    by_set = {"cost": {"data": cost}, "known": {"data": known}}
    grid = bc.replay_grid(SMALL, {"x": bc.OneCoin()}, workers=1, **by_set, **keywords)
    expected = bc.replay(SMALL, bc.OneCoin(), cost=cost, known=known, **keywords)
    xr.testing.assert_identical(bc.replay_of(grid), expected)


def test_a_name_is_looked_up_in_the_catalogue(monkeypatch):
    monkeypatch.setattr(bc.datasets, "load", DATA.get)
    grid = bc.replay_grid(["small", "large"], VOTES, runs=1, every=50, workers=1)
    assert grid["recorded"].to_series().to_dict() == {"small": 36, "large": 75}


def test_a_grid_is_as_long_as_its_longest_replay(grid):
    assert grid.sizes["point"] == 61


def test_a_grid_is_saved_and_loaded(grid, tmp_path):
    bc.save(grid, tmp_path / "grid.nc")
    loaded = bc.load(tmp_path / "grid.nc")
    xr.testing.assert_identical(loaded, grid)
    one = bc.replay_of(loaded.sel(dataset="ratings"), strategy="random")
    xr.testing.assert_identical(one, bc.replay_of(grid, "ratings", "random"))


def test_a_grids_summary_is_that_of_its_replays(grid):
    for dataset, strategy in [("small", "random"), ("large", "from none"), ("ratings", "default")]:
        one = bc.replay_of(grid, dataset, strategy)
        for at, own in [(None, None), (27, 27), (2 * grid["items"], 2 * one.attrs["items"])]:
            expected = bc.summarise(one, own)
            rows = bc.summarise(grid, at).xs((dataset, strategy)).loc[expected.index]
            pd.testing.assert_frame_equal(rows, expected)
    for at, spanning in [(20, "small"), (50, "large")]:
        rows = bc.summarise(grid, at).xs(("random", "accuracy"), level=[1, 2])
        assert rows.dropna().index.tolist() == [spanning]
    with pytest.raises(ValueError, match="replay_of"):
        bc.labels_to_reach(grid, 0.9)
    with pytest.raises(ValueError, match="dataset= takes one of 'small'"):
        bc.replay_of(grid, strategy="random")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"datasets": [SMALL]}, "dict of Annotations"),
        ({"datasets": {"x": SMALL.frame}}, "is a DataFrame"),
        ({"datasets": "no such"}, "no data set"),
        ({"datasets": {"a": SMALL, "b": bc.Annotations(SMALL.frame)}}, "(?s)no gold.*set 'b'"),
        ({"strategies": [bc.Strategy()]}, "by name"),
        ({"strategies": {"x": {"runs": 2}}}, "must be a"),
        ({"strategies": VOTES | {"x": (bc.MajorityVote(), bc.Strategy())}}, "(?s)ranks.*'x'"),
        ({"budget": {"other": 20}}, "goes by data set"),
        ({"cost": {"a1": 2}}, "goes by data set"),
        ({"every": 0}, "every must"),
        ({"workers": 0}, "workers must"),
        ({"workers": 2, "client": object()}, "not both"),
        ({"workers": None, "client": 4}, "client= takes"),
    ],
)
def test_bad_input_is_refused_before_any_run(played, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bc.replay_grid(**{"datasets": SMALL, "strategies": VOTES, "workers": 1} | keywords)
    assert not played


def stored(folder, datasets=SMALL, strategies=VOTES, runs=1, every=12, **keywords):
    keywords |= {"every": every, "workers": 1, "store": folder}
    return bc.replay_grid(datasets, strategies, runs, **keywords)


def test_an_interrupted_grid_resumes(tmp_path, played, monkeypatch):
    play = workers.play

    def interrupted(data, cell, run):
        if run == 2:
            raise KeyboardInterrupt
        return play(data, cell, run)

    with monkeypatch.context() as patch:
        patch.setattr(workers, "play", interrupted)
        with pytest.raises(KeyboardInterrupt):
            stored(tmp_path, runs=4)
    resumed = stored(tmp_path, runs=4)
    assert played == [0, 1, 2, 3]
    xr.testing.assert_identical(resumed, stored(None, runs=4))


def test_a_damaged_run_is_made_again(tmp_path, played):
    whole = stored(tmp_path, runs=5)
    files = sorted(tmp_path.iterdir())
    files[0].write_bytes(b"")
    files[1].write_bytes(files[1].read_bytes()[:-20])
    files[2].write_bytes(files[2].read_bytes().replace(b"[[12,", b"[[13,"))
    files[3].write_bytes(files[4].read_bytes())
    played.clear()
    for _ in range(2):
        xr.testing.assert_identical(stored(tmp_path, runs=5), whole)
        assert played == [0, 1, 2, 3]


def test_a_changed_setting_is_never_taken_for_a_stored_run(tmp_path, played):
    frame, gold = SMALL.frame, SMALL.gold
    other_label, other_gold = frame.copy(), gold.copy()
    other_label.loc[0, "label"] = next(c for c in SMALL.classes if c != frame.loc[0, "label"])
    other_gold.iloc[0] = next(c for c in SMALL.classes if c != gold.iloc[0])
    changes = [
        {},
        {"datasets": bc.Annotations(other_label, gold=gold)},
        {"datasets": bc.Annotations(frame, gold=other_gold)},
        {"strategies": {"votes": bc.IBCC()}},
        {"strategies": {"votes": bc.IBCC(prevalence=2)}},
        {"strategies": {"votes": (bc.IBCC(), bc.Strategy("fewest"))}},
        {"budget": 30},
        {"stop": bc.MinConfidence(0.9)},
        {"stop": bc.MinConfidence(0.8)},
        {"seed": 1},
        {"start": 2},
        {"cost": 2},
        {"known": {"data": gold[:1]}},
        {"every": 6},
    ]
    for _ in range(2):
        for change in changes:
            stored(tmp_path, **change)
        assert len(played) == len(changes)
    shuffled = bc.Annotations(frame[::-1], gold=gold[::-1], classes=SMALL.classes)
    stored(tmp_path, {"renamed": shuffled}, {"also renamed": bc.MajorityVote()})
    assert len(played) == len(changes)


def test_another_release_has_other_runs():
    ours, other = (cells.Cell("x", "y", {}, None, release) for release in (cells.RELEASE, "0.0.1"))
    assert len(set(cells.cell_keys([ours, other], {"x": SMALL}).values())) == 2
    with pytest.raises(RuntimeError, match="same release"):
        cells.play(SMALL, other, 0)
