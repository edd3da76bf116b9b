import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import bayescrowd as bc

LABELS = "item,annotator,label\n7,a1,x\n7,a2,y\n8,a1,x\n"
MTURK = """\
HITId,WorkerId,AssignmentStatus,WorkTimeInSeconds,SubmitTime,Answer.sure,Answer.pet
h1,w1,Approved,12,Sat Mar 07 10:00:00 PST 2020,1,cat
h1,w2,Rejected,1,Sat Mar 07 11:00:00 PST 2020,2,dog
h2,w1,Approved,30,Mon Mar 09 10:00:00 PDT 2020,3,dog
"""


@pytest.fixture
def column(file):
    """Read some cells as a covariate."""

    def read(*cells, separator=",", **keywords):
        lines = [f'{at}{separator}a1{separator}x{separator}"{c}"' for at, c in enumerate(cells)]
        text = "\n".join([separator.join(["item", "annotator", "label", "extra"]), *lines])
        return bc.read(file(text), covariates="extra", **keywords).frame["extra"]

    return read


@pytest.mark.parametrize(
    ("cells", "keywords", "expected"),
    [
        (["1", "20"], {}, [1, 20]),
        (["1.5", "", "NA", "-2e1"], {}, [1.5, np.nan, np.nan, -20]),
        (["1,3", "1", "3"], {"separator": ";"}, [1.3, 1, 3]),
        (["1.234,5", "2"], {"separator": ";"}, [1234.5, 2]),
        (["1,250", "2"], {"decimal": ","}, [1.25, 2]),
        (["1,250", "2"], {"decimal": "."}, [1250, 2]),
        (["NA", "DE", ""], {}, ["NA", "DE", np.nan]),
        (["1", "fast", "slow"], {}, ["1", "fast", "slow"]),
        (["01234", "99999"], {}, ["01234", "99999"]),
        (["1.2.10", "1.3.11"], {}, ["1.2.10", "1.3.11"]),
        (["May", "June"], {}, ["May", "June"]),
        (["May 2024", "June 2024"], {}, ["May 2024", "June 2024"]),
        (["10:30", "11:00"], {}, ["10:30", "11:00"]),
        (["2024-02-01", "soon"], {}, ["2024-02-01", "soon"]),
    ],
)
def test_cells_are_numbers_only_if_all_are(column, cells, keywords, expected):
    pd.testing.assert_series_equal(column(*cells, **keywords), pd.Series(expected, name="extra"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2024-02-01", "2024-02-03 10:30", ""], ["2024-02-01", "2024-02-03 10:30", None]),
        (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
        (["1/2/24 9:05 PM", "1/13/24 9:05 AM"], ["2024-01-02 21:05", "2024-01-13 09:05"]),
        (["01.02.2024", "13.02.2024", "2024-03-04"], ["2024-02-01", "2024-02-13", "2024-03-04"]),
        (["1 Feb 2024", "March 4, 2024", "NA"], ["2024-02-01", "2024-03-04", None]),
        (
            ["2024-02-01T10:00Z", "2024-02-01T10:00+02:00"],
            ["2024-02-01 10:00Z", "2024-02-01 08:00Z"],
        ),
    ],
)
def test_dates_are_times(column, cells, expected):
    assert column(*cells).tolist() == [pd.Timestamp(each) for each in expected]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2024", "03/02/2024"], "'extra'.*'01/02/2024'.*day or the month.*year first"),
        (["13/02/2024", "02/13/2024"], "day or the month"),
        (["1,250", "2"], "'extra'.*'1,250' in rows 2 .*decimal=','"),
    ],
)
def test_a_doubtful_spelling_is_refused(column, cells, cause):
    with pytest.raises(ValueError, match=cause):
        column(*cells)


def test_a_word_among_numbers_is_pointed_out(column):
    with pytest.warns(bc.DataWarning, match="'extra' is read as text.*'#DIV/0!'"):
        assert column("1", "2.5", "#DIV/0!").tolist() == ["1", "2.5", "#DIV/0!"]


def test_covariates_follow_their_rows_across_files(file):
    first = file("item,annotator,label,Seconds\n2,a1,x,5\n3,a1,,6\n", "a.csv")
    second = file('{"task": 1, "worker": "a2", "answer": "y", "SECONDS": 7}', "b.jsonl")
    frame = bc.read([first, second], covariates=["seconds"]).frame
    assert frame.values.tolist() == [[1, "a2", "y", 7], [2, "a1", "x", 5]]
    with pytest.raises(ValueError, match="c.csv: There is no column 'seconds'.*covariates="):
        bc.read([first, file(LABELS, "c.csv")], covariates=["seconds"])


def test_a_file_may_be_a_person_beside_a_covariate(file):
    files = [file(f"item,label,seconds\n1,x,{at}\n", f"p{at}.csv") for at in (1, 2)]
    frame = bc.read(files, covariates="seconds").frame
    assert frame[["annotator", "seconds"]].values.tolist() == [["p1", 1], ["p2", 2]]


def test_a_covariate_is_never_taken_for_a_role(file):
    path = file("id,text,judge,user,vote,score,gt\n1,p,a1,u,x,3,4\n1,q,a2,u,y,5,6\n")
    data = bc.read(path, covariates=["text", "user", "score", "gt"])
    assert data.frame.values.tolist()[0] == [1, "a1", "x", "p", "u", 3, 4]
    assert data.gold is None
    assert bc.read(file("a1,1,x,9\n"), header=False, covariates=3).gold is None


@pytest.mark.parametrize("load", [str, pd.read_csv])
@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        ("item,annotator,tag\n1,a1,x\n", {"label": "tag", "covariates": "TAG"}, "the label column"),
        (MTURK, {"label": "pet", "covariates": "workerid"}, "'WorkerId' is the annotator column"),
        (LABELS, {"covariates": "label"}, "cannot be called 'label'"),
        ("item,a1,a2,length\n1,x,y,4\n", {"covariates": "length"}, "wide table.*item_data="),
    ],
)
def test_what_cannot_be_a_covariate(file, load, text, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        bc.read(load(file(text)), **keywords)


@pytest.mark.parametrize("load", [str, pd.read_csv])
@pytest.mark.filterwarnings("ignore:All the labels")
def test_mturks_times(file, load, tmp_path):
    data = bc.read(load(file(MTURK)), covariates=["worktimeinseconds", "SubmitTime", "Answer.sure"])
    assert data.frame.values.tolist() == [
        ["h1", "w1", "cat", 12, pd.Timestamp("2020-03-07 18:00Z"), 1],
        ["h2", "w1", "dog", 30, pd.Timestamp("2020-03-09 17:00Z"), 3],
    ]
    bc.MajorityVote().fit(data).save(tmp_path / "fit.nc")
    assert_frame_equal(bc.load(tmp_path / "fit.nc").data.frame, data.frame)


def test_batches_may_differ_in_letter_case(file):
    other = MTURK.replace("WorkTimeInSeconds", "worktimeinseconds").replace("w1", "w3")
    files = [file(MTURK, "a.csv"), file(other, "b.csv")]
    data = bc.read(files, label="pet", covariates="WorkTimeInSeconds")
    assert data.frame["WorkTimeInSeconds"].tolist() == [12, 12, 30, 30]


def test_label_studios_lead_time(file):
    result = [{"from_name": "pet", "value": {"choices": ["cat"]}}]
    done = [{"completed_by": who, "result": result, "lead_time": who / 2} for who in (1, 3)]
    path = file(json.dumps([{"id": 1, "data": {"text": "t"}, "annotations": done}]), "ls.json")
    assert bc.read(path, covariates="lead_time").frame["lead_time"].tolist() == [0.5, 1.5]


@pytest.mark.parametrize("keywords", [{}, {"missing": ["?"], "decimal": ","}])
def test_a_frames_covariates_keep_their_types(keywords):
    frame = pd.DataFrame({"item": [2, 1], "annotator": "a1", "label": "x"}, index=[0, 0])
    extra = {
        "Spent": pd.to_timedelta([3, 4], unit="s"),
        "size": pd.Categorical(["big", "small"], ["small", "big"], ordered=True),
        "share": [1.125, np.nan],
    }
    given = frame.assign(**extra, count=["5", "6"])
    before = given.copy()
    data = bc.read(given, covariates=["spent", "size", "share", "count"], **keywords)
    expected = pd.DataFrame(extra).rename(columns=str.lower).assign(count=[5, 6])[::-1]
    assert_frame_equal(data.frame.iloc[:, 3:], expected.reset_index(drop=True))
    assert_frame_equal(given, before)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "json"])
def test_side_tables_in_every_format(file, tmp_path, suffix):
    items = pd.DataFrame({"Task": [8, 7, 9], "length": [1.125, 2.5, 3], "topic": ["p", "q", "r"]})
    path = tmp_path / f"items.{suffix}"
    write = getattr(items, {"xlsx": "to_excel"}.get(suffix, f"to_{suffix}"))
    write(path, **{"orient": "records"} if suffix == "json" else {})
    people = file("id;age\na2;30,5\na1;NA\n", "people.csv")
    data = bc.read(file(LABELS).parent, item_data=path, annotator_data=str(people), decimal=",")
    assert data.item_data.reset_index().values.tolist() == [[7, 2.5, "q"], [8, 1.125, "p"]]
    assert data.annotator_data["age"].dropna().to_dict() == {"a2": 30.5}


@pytest.mark.parametrize("load", [str, pd.read_csv, lambda path: pd.read_csv(path, dtype=str)])
@pytest.mark.parametrize(
    "items",
    [
        pd.DataFrame({"n": [2, 1, 3]}, index=[8, 7, 9]),
        pd.DataFrame({"n": [2, 1, 3]}, index=["8", "7", "9"]),
        pd.DataFrame({"n": [2, 1, 3], "Item ID": [8.0, 7.0, 9.0]}),
        "photo,n\n8,2\n7,1\n9,3\n007,4\n",
    ],
)
def test_ids_match_however_they_were_typed(file, load, items):
    items = file(items, "items.csv") if isinstance(items, str) else items
    frame = load(file(LABELS))
    more = "9" if isinstance(frame, pd.DataFrame) and frame["item"].dtype == "str" else 9
    data = bc.read(frame, item_data=items, items=iter([more]))
    assert data.item_data.to_dict("list") == {"n": [1, 2, 3]}


def test_items_that_several_columns_name(file):
    labels = file("doc,page,annotator,label\nd,1,a1,x\nd,2,a1,y\n")
    items = pd.DataFrame({"Page": [2, 1], "doc": "d", "words": [20, 10]})
    unnamed = items.set_index(["doc", "Page"]).rename_axis([None, None])
    for given in items, items.set_index(["Page", "doc"]), unnamed, file(items.to_csv(), "i.csv"):
        data = bc.read(labels, item=["doc", "page"], item_data=given)
        assert data.item_data.to_dict() == {"words": {"d | 1": 10, "d | 2": 20}}


def test_addresses_find_their_pseudonyms(file):
    labels = file(MTURK.replace("w1", "a1@example.org"))
    people = file("group,email\nexpert,A1@example.org\n", "people.csv")
    for given in people, pd.read_csv(people, index_col="email"):
        data = bc.read(labels, label="pet", annotator_data=given)
        assert data.annotators[0].startswith("annotator-")
        assert data.annotator_data.values.tolist() == [["expert"]]


@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        ("item,n,Ground Truth\n7,1,x\n", {}, "'Ground Truth'.*give it as gold=, or rename"),
        ("item,n,key\n7,1,x\n", {"gold": "key"}, "'key'.*would see the gold"),
        ("7,1\n8,2\n", {}, "The first row is data"),
        ("p,q\n7,8\n8,7\n", {}, "Name that column 'item'"),
        ("item,n\n1,1\n", {}, "names none of the items"),
        ("item,n\n7,1\n7,2\n", {}, "two rows for 7"),
        ("item,day\n7,01/02/2024\n", {}, "items.csv: The column 'day'"),
    ],
)
def test_doubtful_item_data_is_refused(file, text, keywords, cause):
    labels = file("item,annotator,label,key\n7,a1,x,x\n8,a1,y,y\n")
    with pytest.raises(ValueError, match=cause):
        bc.read(labels, item_data=file(text, "items.csv"), **keywords)


def test_gold_is_no_feature_under_any_name_or_in_a_frame(file):
    truth = file("item,class\n7,x\n", "items.csv")
    with pytest.raises(ValueError, match="name one file"):
        bc.read(file(LABELS), gold=truth, item_data=truth)
    with pytest.raises(ValueError, match="would see the gold"):
        bc.read(pd.read_csv(file(LABELS)), item_data=pd.DataFrame({"gold": ["x"]}, index=[7]))
