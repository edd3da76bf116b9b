from base64 import b64encode

import pytest
from crowds_by_question import categories

import bayescrowd as bc
from bayescrowd.explorer.background import Background
from bayescrowd.explorer.page import Page
from bayescrowd.explorer.reading_options import read_keywords
from bayescrowd.explorer.upload import read_upload


def sent(text, name="labels.csv"):
    return {"name": name, "content": b64encode(text.encode()).decode()}


@pytest.fixture
def settle(wait_until):
    def until_idle(page):
        def is_idle():
            running = page.race.experiment and page.race.experiment.state == "running"
            return not (running or page.source.loading.busy or page.inspector.drawing.busy)

        for _ in range(2):
            wait_until(is_idle, page.tick)
            page.tick()

    return until_idle


def test_a_set_that_cannot_be_downloaded_is_reported(monkeypatch, settle):
    def offline(name):
        raise OSError(f"Could not download {name}")

    monkeypatch.setattr(bc.datasets, "load", offline)
    page = Page(None, {})
    page.source.menu.value = next(x for x in page.source.menu.options if x.startswith("rte"))
    settle(page)
    assert page.source.message.visible
    assert "Could not download rte" in page.source.message.object
    assert page.source.menu.value == "Simulated categories"


def test_one_of_several_questions_is_shown_at_a_time(settle):
    page = Page(bc.IBCC().fit(categories(items=20)), {})
    settle(page)
    assert page.inspector.menu.options[0] == "Your IBCC fit of clear"
    assert page.source.question.visible
    page.source.question.value = page.source.question.options["true"]
    settle(page)
    assert "60 labels of 20 items" in page.source.summary.object
    page.source.menu.value = "Simulated ratings"
    settle(page)
    assert not page.source.question.visible
    assert page.source.kind.value == "ratings"


def test_ratings_get_their_own_models_and_views(settle):
    page = Page(None, {})
    page.source.menu.value = "Simulated ratings"
    settle(page)
    page.plan.item.value = "O-CBS+"
    assert page.plan.annotator.disabled
    page.plan.add.clicks += 1
    names = [
        "RatingFactors, discounted-variance + least-loaded",
        "Mean, random + random",
        "RatingFactors, O-CBS+",
    ]
    assert [each.name for each in page.plan.entries] == names
    page.plan.start.value, page.plan.budget.value, page.race.hurry.value = 0, 6, True
    page.race.start.clicks += 1
    settle(page)
    assert list(page.race.experiment.standings) == page.inspector.menu.options == names
    assert page.race.metric.value == "mae"
    page.plan.start.value = 1
    page.race.start.clicks += 1
    page.race.metric.value = "rmse"
    page.tick()
    assert "The budget counts every label" in page.race.message.object
    page.inspector.tabs.active = 1
    settle(page)
    assert "Response curve of" in page.inspector.pictures[1].object


def test_too_small_a_budget_is_reported(small, settle):
    page = Page(small, {})
    page.plan.budget.value = 5
    page.race.start.clicks += 1
    settle(page)
    assert "this replay starts with 20" in page.race.message.object
    assert not page.race.start.disabled


def test_a_fit_opens_on_its_items_and_offers_its_model(small, settle):
    fit = bc.CBCC(communities=4).fit(small)
    page = Page(fit, {"mine": bc.OneCoin(), "for ratings": bc.Mean()})
    settle(page)
    assert f'alt="Item {small.items[0]}"' in page.inspector.pictures[0].object
    assert page.plan.entries[0].model is fit.model
    assert "mine" in page.plan.model.options
    assert "for ratings" not in page.plan.model.options


def test_many_whole_numbers_are_first_read_as_ratings(settle):
    rows = "".join(f"i{n // 2},a{n % 2},{n}\n" for n in range(30))
    page = Page(None, {})
    page.source.chooser.file = sent(f"item,annotator,label\n{rows}")
    settle(page)
    assert page.source.kind.visible
    assert page.plan.model.value == "RatingFactors"
    page.source.kind.value = "categories"
    assert "IBCC" in page.plan.model.options


def test_typed_keywords_reach_the_reader():
    typed = {"item": "x", "annotator": "y", "label": "z", "gold": "g", "scale": "0, 9", "sheet": ""}
    data = read_upload(sent("x,y,z,g\ni1,a1,3,4\ni1,a2,5,4\n"), typed)
    assert (data.scale, data.gold.to_dict()) == ((0, 9), {"i1": 4})
    with pytest.raises(ValueError, match="two numbers"):
        read_upload(sent("x"), {"scale": "high"})


@pytest.mark.parametrize(
    ("typed", "keywords"),
    [
        ({"item": "''", "missing": '""'}, {"item": [], "missing": []}),
        ({"header": "none", "gold": "none"}, {"header": False, "gold": False}),
        ({"header": "2", "label": " "}, {"header": 2}),
        ({"header": 'a, "b, c"'}, {"header": ["a", "b, c"]}),
    ],
)
def test_what_is_typed_becomes_keywords(typed, keywords):
    assert read_keywords(typed) == keywords


def test_an_upload_touches_no_other_file(tmp_path):
    labels = "item,annotator,label\ni1,a1,cat\ni1,a2,dog\n"
    (gold := tmp_path / "gold.csv").write_text("item,gold\ni1,cat\n")
    assert len(read_upload(sent(labels, name=str(gold)), {})) == 2
    assert gold.read_text() == "item,gold\ni1,cat\n"
    with pytest.raises(ValueError, match="column"):
        read_upload(sent(labels), {"gold": str(gold)})


def test_only_the_newest_job_is_heard(wait_until):
    heard = []
    jobs = Background(heard.append)
    jobs.submit(lambda: wait_until(lambda: heard), heard.append)
    jobs.submit(lambda: "replaced", heard.append)
    jobs.submit(lambda: "newest", heard.append)
    heard.append("released")
    wait_until(lambda: not jobs.busy, jobs.poll)
    assert heard == ["released", "newest"]
