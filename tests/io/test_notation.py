"""Labels as classes or as numbers."""

import pytest

import bayescrowd as bc


@pytest.fixture
def labels(file):
    def read(*cells, separator=";", **keywords):
        lines = [("item", "annotator", "label")]
        lines += [(str(at), "a1", f'"{cell}"') for at, cell in enumerate(cells)]
        data = bc.read(file("\n".join(map(separator.join, lines))), **keywords)
        return data.frame["label"].tolist()

    return read


@pytest.mark.parametrize(
    ("cells", "keywords", "expected"),
    [
        (["1,5", "2", "-0,25"], {}, [1.5, 2.0, -0.25]),
        (["1", "2", "5", "1,5", "2,5"], {}, [1.0, 2.0, 5.0, 1.5, 2.5]),
        (["1.250,5", "1\xa0000", "2.000"], {}, [1250.5, 1000.0, 2000.0]),
        (["1,250", "2"], {"decimal": ","}, [1.25, 2.0]),
        (["1,250", "2.5"], {"decimal": "."}, [1250.0, 2.5]),
        (["1,5", "2"], {"separator": ",", "scale": (1, 5)}, [1.5, 2.0]),
        (["\N{MINUS SIGN}1.5", "2e-1"], {}, [-1.5, 0.2]),
        (["0.30000000000000004", "0.1"], {}, [0.1 + 0.2, 0.1]),
        (["1.5", "NA", "n/a", "-", "2"], {}, [1.5, 2.0]),
        (["1", "NA", "2"], {"scale": (1, 5)}, [1.0, 2.0]),
        (["1", "NA", "2"], {"missing": ["NA"]}, [1, 2]),
        (["1", "None", "2"], {"missing": ["None"]}, [1, 2]),
        (["Mild", "None"], {}, ["Mild", "None"]),
        (["1", "99", "2"], {"missing": [99]}, [1, 2]),
        (["1", "NA", "2"], {"missing": []}, ["1", "NA", "2"]),
        (["1", "NA"], {"classes": [1, "NA"]}, [1, "NA"]),
        (["EU", "NA"], {}, ["EU", "NA"]),
        (["1", "2", "unsure"], {}, ["1", "2", "unsure"]),
        (["1", "1.0", "2"], {}, [1, 1, 2]),
        (["1", "1.0"], {"classes": ["1", "1.0"]}, ["1", "1.0"]),
        (["01", "1"], {}, ["01", "1"]),
        (["TRUE", "FALSE"], {}, ["TRUE", "FALSE"]),
        (["0,5", "1"], {"classes": [0.5, 1]}, [0.5, 1.0]),
        (["yes, mostly", "no"], {}, ["yes, mostly", "no"]),
    ],
)
def test_reading(labels, cells, keywords, expected):
    assert repr(labels(*cells, **keywords)) == repr(expected)


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["1,250", "2"], ";", "'1,250' in rows 2 .* decimal="),
        (["1.250", "2"], ";", "decimal="),
        (["1,5", "2.5"], ";", "decimal="),
        (["1,5", "2"], ",", "decimal="),
        (["1", "2", "3", "1,3"], "\t", "several labels"),
        (["1", "NA", "2"], ",", "'NA' in rows 3 .* missing="),
        (["1", "None", "2"], ",", "'None' in rows 3 .* missing="),
        (["1", "2", "?"], ",", r"'\?' in rows 4 .* missing="),
        (["True", "None", "False"], ",", "'None' in rows 3 .* missing="),
        (["1.5", "about 2", "3"], ",", "'about 2' in rows 3"),
        (["1.5", "inf"], ",", "'inf' in rows 3"),
        (["cat", "#REF!"], ",", "'#REF!' in rows 3"),
        (['[""cat"", ""dog""]', "eel"], ",", "one yes/no question per class"),
    ],
)
def test_doubt_is_refused(labels, cells, separator, message):
    with pytest.raises(ValueError, match=message):
        labels(*cells, separator=separator)


def test_gold_follows_the_labels_decimal_mark(file):
    data = bc.read(file("item;rater;rating;gold\nx;a1;1,5;1,250\ny;a1;2;NA\n"))
    assert data.gold.to_dict() == {"x": 1.25}


def test_ids_are_joined_only_where_unicode_stores_one_name_in_two_ways(file):
    data = bc.read(file("item,rater,label\ne\u0301,n\u0303,x\n\xe9,n\u0303,y\n"))
    assert (data.items.tolist(), data.annotators.tolist()) == (["\xe9"], ["n\u0303"])
