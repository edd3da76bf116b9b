"""The explorer in headless Chromium. Screenshots are left in pytest's temporary folder."""

import logging
import re
import shutil
import threading
from contextlib import contextmanager
from urllib.parse import urljoin

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import bayescrowd as bc
from bayescrowd.explorer import race
from bayescrowd.explorer.upload import MAX_BYTES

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


@pytest.fixture
def visit(browser, tmp_path, caplog):
    """Open an explorer. It fails on a request to anywhere else, a dialog or an error."""

    @contextmanager
    def opened(subject):
        explorer, faults, requests = bc.explore(subject), [], []
        home = urljoin(explorer.url, "/")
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
            assert not [each for each in caplog.records if each.levelno >= logging.ERROR]
        finally:
            page.screenshot(path=tmp_path / "explorer.png", full_page=True)
            page.close()
            explorer.close()
        assert len(requests) > 5
        assert [url for url in requests if not url.startswith((home, "data:", "blob:"))] == []
        assert faults == []

    return opened


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def experiments():
    return [each for each in threading.enumerate() if each.name == "experiment"]


def picture(page, description):
    return page.get_by_alt_text(description, exact=True)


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

        def upload(name, content):
            file = {"name": name, "mimeType": "text/csv", "buffer": content}
            page.locator("input[type=file]").set_input_files(file)

        upload(f"{MARKUP}.csv", b"item,annotator,label\ni1,a1,caf\xe9\ni1,a2,tea\n")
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
