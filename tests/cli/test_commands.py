"""Each command gives what the library gives."""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import public

import bayescrowd as bc
import bayescrowd.explorer

QUICK = "--model ibcc --map"


def test_aggregate_pipes_the_consensus_and_tells_the_rest_on_stderr(data, run, piped):
    expected = bc.IBCC().fit(data).consensus
    assert_frame_equal(piped(f"aggregate labels.csv {QUICK}", index_col="item"), expected)
    assert "150 labels of 30 items" in run(f"aggregate labels.csv {QUICK}").stderr
    assert run(f"aggregate labels.csv {QUICK} -q").stderr == ""


def test_aggregate_is_the_librarys_by_default(data, piped, monkeypatch):
    seeds = []

    def aggregate(data, known, seed, progress):
        seeds.append(seed)
        return bc.OneCoin().fit(data)

    monkeypatch.setattr(bc, "aggregate", aggregate)
    table = piped("aggregate labels.csv --seed 7", index_col="item")
    assert_frame_equal(table, bc.OneCoin().fit(data).consensus)
    assert seeds == [7]


def test_aggregate_writes_its_files(data, run):
    line = f"aggregate labels.csv {QUICK} -o c.csv --out-annotators a.xlsx --save fit.nc"
    assert run(line).stdout == ""
    fit = bc.IBCC().fit(data)
    assert_frame_equal(pd.read_csv("c.csv", index_col="item"), fit.consensus)
    assert_frame_equal(pd.read_excel("a.xlsx", index_col="annotator"), fit.annotators)
    assert_frame_equal(bc.load("fit.nc").consensus, fit.consensus)


def test_sampling_options_reach_the_sampler_and_its_warning_is_one_line(run):
    result = run("aggregate labels.csv --model ibcc --draws 8 --tune 1 --chains 3 --save f.nc -q")
    assert bc.load("f.nc").posterior["prevalence"].shape[:2] == (3, 8)
    (line,) = result.stderr.splitlines()
    assert line.startswith("Warning: ")
    assert "Raise --draws and --tune" in line


def test_suggest_is_the_same_from_labels_and_from_a_saved_fit(data, piped):
    fit = bc.IBCC().fit(data)
    fit.save("fit")
    expected = bc.suggest(fit, 6, bc.Strategy("random", "best"), seed=3, max_per_annotator=2)
    options = "-n 6 --strategy random+best --seed 3 --max-per-annotator 2"
    assert_frame_equal(piped(f"suggest labels.csv {QUICK} {options}"), expected)
    assert_frame_equal(piped(f"suggest fit {options}"), expected)


def test_compare_ranks_point_fits_by_kfold(data, piped):
    fits = {"ibcc": bc.IBCC().fit(data), "ibcc:paper": bc.IBCC.paper().fit(data)}
    expected = bc.compare(fits, method="kfold", folds=2)
    line = "compare labels.csv --model ibcc --model ibcc:paper --map --folds 2"
    assert_frame_equal(piped(line, index_col="model"), expected)
    for name, fit in zip("ab", fits.values(), strict=True):
        fit.save(f"{name}.nc")
    saved = piped("compare a.nc b.nc --folds 2")
    assert saved["elpd"].tolist() == pytest.approx(expected["elpd"].tolist())


REPLAY = "replay labels.csv --model majority-vote --runs 2 --budget 45"


def test_replay_runs_the_grid(data, piped):
    rules = "--strategy random+random --strategy entropy+random"
    table = piped(
        f"{REPLAY} example {rules} --budget 160 --workers 1 --save g.nc --out-curves c.csv"
    )
    assert len(table.groupby(["dataset", "strategy"])) == 4
    alone = bc.replay(data, bc.MajorityVote(), bc.Strategy("entropy", "random"), 2, 160)
    cell = ("labels.csv", "majority-vote entropy+random")
    assert bc.replay_of(bc.load("g.nc"), *cell).equals(alone)
    assert_frame_equal(
        table.groupby(["dataset", "strategy"]).get_group(cell).set_index("metric")[["mean", "se"]],
        bc.summarise(alone),
    )
    curves = pd.read_csv("c.csv").groupby(["dataset", "strategy"]).get_group(cell)
    assert curves["accuracy"].tolist() == pytest.approx(alone["accuracy"].values.ravel().tolist())


def test_replay_resumes_from_its_store(run):
    run(f"{REPLAY} --workers 1 --store runs --runs 1")
    (first,) = Path("runs").iterdir()
    written = first.stat().st_ino, first.stat().st_mtime_ns
    assert run(f"{REPLAY} --workers 1 --store runs").stdout == run(f"{REPLAY} --workers 1").stdout
    assert len(list(Path("runs").iterdir())) == 2
    assert (first.stat().st_ino, first.stat().st_mtime_ns) == written


def test_replay_on_a_scheduler_gives_the_same(run):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, **local
    ) as cluster:
        spread = run(f"{REPLAY} --scheduler {cluster.scheduler_address}")
        assert cluster.workers[0].state.executed_count >= 2
    assert spread.stdout == run(f"{REPLAY} --workers 1").stdout


def test_replay_warns_of_a_point_outside_the_curves(run):
    assert "--at 99 lies outside" in run(f"{REPLAY} --workers 1 --at 99").stderr
    assert "Warning" not in run(f"{REPLAY} --workers 1 --at 40").stderr


def test_datasets_lists_the_catalogue_and_gives_labels_that_read_back(run, piped):
    assert piped("datasets")["dataset"].tolist() == bc.datasets.names()
    run("datasets example -o example.csv")
    again, example = bc.read("example.csv"), bc.datasets.example()
    assert_frame_equal(again.frame, example.frame)
    assert again.gold.equals(example.gold)


def test_a_catalogue_name_is_a_source(piped):
    expected = bc.MajorityVote().fit(public("ws-cf")).consensus
    assert (
        piped("aggregate ws-cf --model majority-vote")["label"].tolist()
        == expected["label"].tolist()
    )


def test_explore_serves_labels_or_a_fit_on_loopback(data, run, monkeypatch):
    calls = []
    monkeypatch.setattr(bayescrowd.explorer, "serve", lambda *given: calls.append(given))
    bc.MajorityVote().fit(data).save("fit.nc")
    for line in ("explore", "explore labels.csv --port 0 --no-browser", "explore fit.nc"):
        assert run(line).stderr == ""
    assert calls[0] == (None, 5006, "127.0.0.1", True)
    assert_frame_equal(calls[1][0].frame, data.frame)
    assert calls[1][1:] == (0, "127.0.0.1", False)
    assert isinstance(calls[2][0], bc.Fit)
    assert "no login" in run("explore --address 0.0.0.0").stderr


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("agregate labels.csv", "aggregate"),
        ("aggregate", "Missing argument"),
        ("aggregate labels.csv --draws 0", "--draws"),
        ("aggregate nothing.csv", "no file or data set 'nothing.csv'"),
        ("aggregate ''", "no file or data set"),
        ("aggregate labels.csv example", "alone"),
        ("aggregate example --label x", "Leave out --label"),
        ("aggregate fit.nc", "suggest or explore"),
        ("aggregate labels.csv --model ibc", "one-coin"),
        ("aggregate labels.csv --model cbcc:groups=2", "communities"),
        ("aggregate labels.csv --model cbcc:communities=two", "a number"),
        ("aggregate labels.csv -q --model mean", "--model ibcc"),
        ("aggregate labels.csv -q --map --draws 5", "Leave out --draws"),
        ("aggregate labels.csv --gold gold --no-gold", "not both"),
        ("aggregate labels.csv --gold nothing.csv", "nothing.csv"),
        ("aggregate labels.csv --known nothing.csv", "--known"),
        ("aggregate labels.csv --classes cat,dog", "--classes"),
        ("suggest fit.nc --model ibcc", "Leave out --model"),
        ("suggest fit.nc -q --map", "Leave out --map"),
        ("suggest fit.nc --annotator 3", "--for"),
        ("suggest fit.nc --for 1 --available 2", "not both"),
        ("suggest fit.nc -q --strategy entropy+best", "+least-loaded"),
        ("suggest fit.nc --strategy best+entropy", "entropy+best"),
        ("compare labels.csv --model ibcc --model majority-vote", "Leave it out"),
        ("compare labels.csv --model ibcc --model mcbs", "ratings"),
        ("compare labels.csv --map --method loo", "--method kfold"),
        (f"{REPLAY} -q --no-gold", "--gold"),
        (f"{REPLAY} -q --workers 1 --budget 5", "--start 0"),
        (f"{REPLAY} -q --workers 1 --min-precision 5", "--min-confidence"),
        (f"{REPLAY} --start some", "subset"),
        ("datasets nothing", "ws-amt"),
        ("explore --label x", "Leave out --label"),
    ],
)
def test_a_mistake_gets_one_line_with_its_remedy(data, refused, line, remedy):
    if "fit.nc" in line:
        bc.MajorityVote().fit(data).save("fit.nc")
    assert remedy in refused(line.replace("--model ibcc", "--model ibcc -q"))


def test_the_default_for_ratings_has_its_link_however_it_is_fitted(run):
    data = bc.datasets.simulate_ratings(40, 6, 3).data
    data.frame.to_csv("ratings.csv", index=False)
    data.gold[:10].rename("gold").to_csv("known.csv")
    line = "aggregate ratings.csv --scale 0 100 --known known.csv --map"
    assert "with a link" in run(f"{line} --save fit.nc --report fit.html").stderr
    expected = bc.calibrate(bc.RatingFactors().fit(data), data.gold[:10]).consensus
    assert_frame_equal(bc.load("fit.nc").consensus, expected, check_index_type=False)
    assert "with a link" in run("suggest fit.nc").stderr
    assert "with a link" not in run(f"{line} --model mcbs").stderr


@pytest.mark.parametrize("name", ["next.csv", "next.tsv", "next.xlsx"])
def test_requests_come_back_with_the_same_ids_and_hold_no_formula(run, name):
    Path("first.csv").write_text("item,annotator,label\n-x,@bob,no\n=y,+al,yes\n")
    run(f"suggest first.csv --model majority-vote -n 2 -o {name}")
    if name.endswith("xlsx"):
        pd.read_excel(name).assign(label="yes").to_parquet(name := "next.parquet")
    else:
        mark = "," if name.endswith("csv") else "\t"
        requests = pd.read_csv(name, sep=mark)
        assert set(requests["item"]) | set(requests["annotator"]) == {"'-x", "'=y", "'@bob", "'+al"}
        requests.assign(label="yes").to_csv(name, sep=mark, index=False)
    both = bc.read(["first.csv", name])
    assert (len(both), {*both.items}, {*both.annotators}) == (4, {"-x", "=y"}, {"@bob", "+al"})
