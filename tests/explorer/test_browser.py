"""The explorer in headless Chromium. Screenshots are left in pytest's temporary folder."""

import logging
import re
import shutil
import threading
from base64 import b64decode
from contextlib import contextmanager
from urllib.parse import urljoin

import pandas as pd
import pytest
from flaky_server import FAULTS, flaky_catalogue
from playwright.sync_api import expect, sync_playwright

import bayescrowd as bc
from bayescrowd.datasets import download
from bayescrowd.explorer import race
from bayescrowd.explorer.heartbeat import Heartbeat
from bayescrowd.explorer.upload import MAX_BYTES

pytestmark = pytest.mark.slow
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
MARKUP = "<img src=x onerror=alert(1)>"
PATIENCE = 120_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@contextmanager
def opened(browser, explorer, folder):
    """An explorer's page. It fails on a request to anywhere else, a dialog or an error."""
    home, faults, requests = urljoin(explorer.url, "/"), [], []
    page = browser.new_page(viewport={"width": 1300, "height": 1000})
    page.set_default_timeout(PATIENCE)
    page.route(lambda url: not url.startswith(home), lambda route: route.abort())
    page.on("request", lambda request: requests.append(request.url))
    page.on("websocket", lambda socket: requests.append(socket.url.replace("ws", "http", 1)))
    page.on("response", lambda reply: reply.status < 400 or faults.append(reply.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    try:
        page.goto(explorer.url)
        yield page
    finally:
        page.screenshot(path=folder / "explorer.png", full_page=True)
        page.close()
        explorer.close()
    assert len(requests) > 5
    assert [url for url in requests if not url.startswith((home, "data:", "blob:"))] == []
    assert faults == []


@pytest.fixture(autouse=True)
def no_error_is_logged(caplog):
    yield
    assert not [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]


@pytest.fixture
def visit(browser, tmp_path):
    return lambda subject: opened(browser, bc.explore(subject), tmp_path)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def experiments():
    return [each for each in threading.enumerate() if each.name == "experiment"]


def picture(page, description):
    return page.get_by_alt_text(description, exact=True)


def upload(page, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def test_an_experiment_from_start_to_download(visit, small, monkeypatch, wait_until):
    monkeypatch.setattr(race, "WATCHABLE_SECONDS", 120)
    with visit(small) as page:
        page.get_by_label("Model").select_option("CBCC")
        press(page, "Add strategy")
        page.get_by_label("Budget").fill("70")
        press(page, "Start")
        expect(page.get_by_text(re.compile("Running: (2[1-9]|[3-6].) of 70"))).to_be_visible()
        page.locator(".items .tabulator-row").nth(4).click()
        expect(picture(page, f"Item {small.items[4]}")).to_be_visible()
        expect(page.get_by_text("How the belief moved")).to_be_visible()
        press(page, "Pause")
        expect(page.get_by_text("Paused:")).to_be_visible()
        press(page, "Resume")
        press(page, "Stop")
        expect(page.get_by_text("Stopped:")).to_be_visible()

        page.get_by_role("checkbox").check()
        press(page, "Start")
        expect(page.get_by_text("Finished: 70 of 70")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_text("Download curves").click()
        curves = pd.read_csv(download.value.path())
        assert curves.groupby("strategy")["labels"].max().tolist() == [70, 70, 70]

        page.get_by_label("Look into").select_option("CBCC, discounted-entropy + informative")
        page.get_by_text("Communities", exact=True).click()
        expect(picture(page, "Communities")).to_be_visible()

        page.get_by_role("checkbox").uncheck()
        press(page, "Start")
        press(page, "Pause")
        expect(page.get_by_text("Paused:")).to_be_visible()
        assert experiments()
    # Closing the explorer ends what it was running.
    wait_until(lambda: not experiments())


def test_a_fit_with_awkward_names_and_bad_uploads(visit, small, tmp_path):
    frame = small.frame
    frame["item"] = MARKUP + frame["item"].astype(str)
    frame["annotator"] = "$$<b>" + frame["annotator"].astype(str) + "</b>$$"
    frame["label"] = MARKUP + frame["label"].astype(str)
    fit = bc.IBCC().fit(bc.Annotations(frame))
    with visit(fit) as page:
        item = fit.data.items[-1]
        page.get_by_placeholder("Search").press_sequentially(item.removeprefix(MARKUP[:-1]))
        expect(page.locator(".items .tabulator-row").first).to_contain_text(item)
        page.locator(".items .tabulator-row").first.click()
        expect(picture(page, f"Item {item}")).to_be_visible()
        who = frame.loc[frame["item"] == item, "annotator"].iloc[0]
        expect(page.get_by_role("cell", name=who, exact=True)).to_be_visible()

        page.get_by_text("Annotators", exact=True).click()
        worst = fit.annotators["accuracy"].idxmin()
        page.locator(".annotators .tabulator-col-title", has_text="accuracy").click()
        expect(page.locator(".annotators .tabulator-row").first).to_contain_text(worst)
        page.locator(".annotators .tabulator-row").first.click()
        expect(picture(page, f"Confusion matrix of {worst}")).to_be_visible()

        upload(page, f"{MARKUP}.csv", b"item,annotator,label\ni1,a1,caf\xe9\ni1,a2,tea\n")
        expect(page.get_by_role("alert")).to_contain_text(f"{MARKUP}.csv: Line 2 is not")
        page.get_by_label("encoding").fill("cp1252")
        page.keyboard.press("Enter")
        expect(page.get_by_text("2 labels of 1 item")).to_be_visible()
        expect(page.get_by_role("alert")).to_be_hidden()

        with (large := tmp_path / "large.csv").open("wb") as file:
            file.truncate(MAX_BYTES + 1)
        page.locator("input[type=file]").set_input_files(large)
        expect(page.get_by_role("alert")).to_contain_text("over the upload limit")
        large.unlink()
        expect(page.locator("img[src=x]")).to_have_count(0)


# The tests below share one tab. Each leaves it fit for those after it.

URL = "https://example.org/" + "folder/" * 9 + "{}.jpg?size=large&format=original&view=1"
MODELS = "[...Bokeh.documents[0].all_models]"
CHART = f"{MODELS}.find(each => each.type == 'Figure' && each.height == 280)"
DEFAULT, VOTES = "Your CBCC, discounted-entropy + informative", "MajorityVote, random + random"


@pytest.fixture(scope="module")
def fit(small):
    frame = small.frame
    frame["item"] = frame["item"].map(URL.format)
    frame["label"] = "猫" + frame["label"].astype(str)
    gold = ("猫" + small.gold.astype(str)).rename(URL.format)
    return bc.CBCC().fit(bc.Annotations(frame, gold=gold))


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        flaky_catalogue(patch, tmp_path_factory.mktemp("downloads")) as server,
    ):
        yield server


@pytest.fixture(scope="module")
def explorer(fit, downloads):
    return bc.explore(fit)


@pytest.fixture(scope="module")
def tab(browser, explorer, tmp_path_factory):
    with opened(browser, explorer, tmp_path_factory.mktemp("tab")) as page:
        yield page


def fill(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Tab")


def says(page, text):
    expect(page.get_by_text(text)).to_be_visible()


def choose(page, name="Your data", summary="of 20 items"):
    page.get_by_label("Data set").select_option(name)
    says(page, summary)


def run(page, budget):
    choose(page)
    fill(page, "Budget", str(budget))
    page.get_by_label("Full speed").check()
    press(page, "Start")
    says(page, f"Finished: {budget} of {budget}")


def have_results(page):
    choose(page)
    if not (status := page.get_by_text("Finished:")).count():
        run(page, 21)
    return status.inner_text()


def look_into(page, view):
    page.get_by_label("Look into").select_option("Your CBCC fit")
    page.get_by_text(view, exact=True).press("Enter")


def test_the_page_offers_every_rule_and_starts_on_the_default(tab):
    expect(tab.locator(".key", has_text=DEFAULT)).to_be_visible()
    rules = tab.get_by_label("Annotator rule").locator("option")
    expect(rules).to_have_text(bc.built_in_rules(bc.CBCC())["annotator"])


def test_reading_options_are_for_one_file(tab):
    upload(tab, "first.csv", b"item,annotator,p,q\n1,a,0,0\n1,b,1,1\n2,a,1,1\n")
    expect(tab.get_by_role("alert")).to_contain_text("Choose with “Label columns”")
    fill(tab, "Label columns", "p")
    fill(tab, "Missing", "0")
    says(tab, "2 labels of 2 items")
    upload(tab, "second.csv", b"item,annotator,label\n1,a,0\n1,b,1\n2,a,0\n2,b,1\n")
    says(tab, "4 labels of 2 items")
    expect(tab.get_by_label("Missing")).to_have_value("")


def test_the_fields_take_what_the_errors_ask_for(tab):
    wide = b'text,source,a1,a2,"a3, late"\np,web,x,y,x\nq,tv,y,y,x\nr,web,x,x,x\n'
    upload(tab, "wide.csv", wide)
    expect(tab.get_by_role("alert")).to_contain_text("columns with “Annotator columns”")
    expect(tab.get_by_role("alert")).not_to_contain_text("=")
    fill(tab, "Annotator columns", 'a1, a2, "a3, late"')
    says(tab, "9 labels of 3 items by 3 annotators")

    upload(tab, "long.csv", b"item,question,annotator,label\n1,p,a,x\n1,q,a,y\n1,r,a,y\n")
    expect(tab.get_by_role("alert")).to_contain_text("“Item columns: item,question”")
    fill(tab, "Item columns", "item,question")
    says(tab, "3 labels of 3 items")
    fill(tab, "Item columns", "item")
    tab.get_by_label("Repeats").select_option("keep")
    says(tab, "3 labels of 1 item")


@pytest.mark.parametrize(
    ("name", "content"), [("a.png", b"\x89PNG\r\n\x1a\n\0\r"), ("a.txt", b"It was late that day.")]
)
def test_a_picture_or_prose_is_not_a_table(tab, name, content):
    upload(tab, name, content)
    expect(tab.get_by_role("alert")).to_contain_text(f"{name}: This is not a table of labels")


def test_a_failed_download_is_explained_and_a_hung_one_holds_nothing_up(tab, monkeypatch):
    choose(tab)
    for fault in ("missing", "short", "stalled"):
        with monkeypatch.context() as hasty:
            if fault == "stalled":
                hasty.setattr(download, "SILENCE_SECONDS", 0.2)
            tab.get_by_label("Data set").select_option(f"{fault}: simulated")
            expect(tab.get_by_role("alert")).to_contain_text(f"{fault}: {FAULTS[fault]}")
        expect(tab.get_by_label("Data set")).to_have_value("Your data")
    assert list(bc.datasets.folder().iterdir()) == []
    monkeypatch.setattr(download, "SILENCE_SECONDS", 3600)
    choose(tab, "silent: simulated", "Loading")
    choose(tab, "Simulated categories", "of 150 items")


def test_a_drag_does_not_outlast_its_metric_or_its_run(tab):
    shows_all = f"""() => {{
        const chart = {CHART}, {{start, end}} = chart.y_range
        const values = chart.renderers.flatMap(each => [...each.data_source.data.value])
        return values.length && values.every(each => start <= each && each <= end)
    }}"""
    run(tab, 22)
    tab.wait_for_function(f"{CHART}.x_range.end == 22 && {CHART}.tags.length", polling=100)
    metric = tab.locator("select", has_text="log loss")
    for change in (lambda: metric.select_option("log loss"), lambda: run(tab, 23)):
        (chart := tab.locator(".bk-Figure").first).hover(position={"x": 300, "y": 20})
        box = chart.bounding_box()
        tab.mouse.down()
        tab.mouse.move(box["x"] + 300, box["y"] + 220, steps=3)
        tab.mouse.up()
        tab.wait_for_function(f"!({shows_all})()", polling=100)
        change()
        tab.wait_for_function(shows_all, polling=100)


def test_a_strategy_keeps_the_colour_of_its_curve(tab):
    def colours(name):
        chips = tab.locator(".key", has_text=name).locator(".chip")
        return chips.evaluate_all("all => all.map(each => each.style.background)")

    have_results(tab)
    before = colours(DEFAULT), colours(VOTES)
    tab.get_by_role("button", name="\N{MULTIPLICATION SIGN}").first.click()
    expect(tab.locator(".key", has_text=DEFAULT)).to_have_count(1)
    assert colours(VOTES) == before[1] == before[1][:1] * 2
    tab.get_by_label("Item rule").select_option("fewest")
    press(tab, "Add strategy")
    says(tab, "Your CBCC, fewest + informative")
    assert colours("Your CBCC, fewest")[0] not in before[0] + before[1]


def test_too_small_a_budget_keeps_the_results_and_a_typed_one_stays(tab):
    status = have_results(tab)
    expect(tab.locator(".items .tabulator-selected")).to_have_count(1)
    fill(tab, "Budget", "5")
    press(tab, "Start")
    says(tab, "starts with 20. Raise “Budget, in labels”")
    says(tab, status)
    expect(tab.get_by_role("cell", name=VOTES)).to_be_visible()
    choose(tab, "Simulated categories", "of 150 items")
    expect(tab.get_by_label("Budget")).to_have_value("5")


def test_the_words_tick_their_box(tab):
    tab.get_by_role("checkbox").uncheck()
    tab.get_by_text("Full speed").click()
    expect(tab.get_by_role("checkbox")).to_be_checked()


def test_long_ids_differ_and_rows_open_from_the_keyboard(tab, fit, small):
    look_into(tab, "Items")
    rows = tab.locator(".items .tabulator-row")
    expect(rows.nth(1).get_by_role("button")).to_contain_text(f"…{small.items[1]}…")
    expect(rows.first.locator("[tabulator-field=confidence]")).to_be_in_viewport(ratio=1)
    tab.get_by_placeholder("Search").first.focus()
    for _ in range(10):
        if not rows.first.locator("button:focus").count():
            tab.keyboard.press("Tab")
    for key in ("ArrowDown", "Tab", "Enter"):
        tab.keyboard.press(key)
    expect(picture(tab, f"Item {fit.data.items[2]}")).to_be_visible()


def test_communities_name_their_members_and_classes(tab, fit):
    look_into(tab, "Communities")
    drawn = picture(tab, "Communities")
    expect(drawn).to_be_visible()
    assert drawn.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    svg = b64decode(drawn.get_attribute("src").partition(",")[2]).decode()
    assert f">{fit.data.classes[0]}</text>" in svg
    for group, members in fit.annotators.groupby("community"):
        listed = tab.locator(f".key:has-text('Community {group}') + p").inner_text()
        assert set(listed.split(", ")) == set(members.index)


# This ends the shared explorer, so it stays last.
def test_a_run_outlives_hasty_clicks_but_not_its_server(tab, explorer, monkeypatch):
    monkeypatch.setattr(race, "WATCHABLE_SECONDS", 3600)
    choose(tab)
    fill(tab, "Budget", "100")
    tab.get_by_label("Full speed").uncheck()
    press(tab, "Start")
    says(tab, "Running:")
    # So each click reaches the server while the heartbeat's request still waits there.
    monkeypatch.setattr(Heartbeat, "_debounce", 1000)
    tick = race.Race.tick

    def redraw(card):
        # The run is too slow to change the chart at every tick.
        card._plot.name = f"{card._plot.name} again"
        tick(card)

    monkeypatch.setattr(race.Race, "tick", redraw)
    tab.evaluate(f"""() => {{
        const beat = {MODELS}.find(each => "asked" in each.properties)
        const add = {MODELS}.find(each => each.label == "Add strategy")
        let left = 3
        beat.properties.asked.change.connect(() => {{
            if (left-- > 0) setTimeout(() => Bokeh.index.find_one(add).click(), 100)
            window.hasClicked = left < 0
        }})
    }}""")
    tab.wait_for_function("window.hasClicked", polling=100)
    says(tab, "Running:")

    explorer.close()
    says(tab, "The explorer has ended")
    expect(tab.get_by_text("Running:")).to_be_hidden()
