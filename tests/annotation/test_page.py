"""The page in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from corefnet.corpus import read_documents

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page():
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_page()
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url))
        expect.set_options(timeout=15_000)
        yield page
        assert not problems


def press(page, key, then):
    page.keyboard.press(key)
    expect(page.locator("#prompt")).to_have_text(then)
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def drag(page, first, last):
    start, end = (page.locator(f'[data-token="{at}"]').bounding_box() for at in (first, last))
    page.mouse.move(start["x"] + 1, start["y"] + start["height"] / 2)
    page.mouse.down()
    page.mouse.move(end["x"] + end["width"] - 1, end["y"] + end["height"] / 2, steps=3)
    page.mouse.up()
    expect(page.locator("#prompt")).to_contain_text("Selected")


def test_a_person_annotates_by_keyboard_and_exports_what_was_entered(page, serve, cli, tmp_path):
    (tmp_path / f"{MARKUP}.txt").write_text(f"Mara sold her boat. She misses it.\n\n{MARKUP}")
    server = serve("--texts", f"{MARKUP}.txt", "--model", "en-fast", "--retrain-every", 0)
    page.goto(server.address)
    page.fill("#name", "Ana")
    page.keyboard.press("Enter")
    expect(page.locator("#prompt")).to_have_text("Does Mara start a new entity?", timeout=120_000)
    assert (
        page.inner_text("#title") == MARKUP and MARKUP in page.inner_text("#text") and not page.locator("img").count()
    )
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_contain_text("1 answer")
    expect(page.locator("mark.asked")).to_have_text("sold")
    page.keyboard.press("x")
    expect(page.locator("mark.asked")).to_have_text("her")
    page.keyboard.press("n")
    expect(page.locator("#progress")).to_contain_text("3 answers")
    page.keyboard.press("u")
    expect(page.locator("#progress")).to_contain_text("2 answers")
    expect(page.locator("mark.asked")).to_have_text("her")
    page.keyboard.press("1")
    expect(page.locator("mark.asked")).to_have_text("her boat")

    drag(page, 3, 3)
    page.keyboard.press("b")
    expect(page.locator("mark.asked")).to_have_text("boat")
    page.reload()
    expect(page.locator("mark.asked")).to_have_text("boat")
    expect(page.locator("#progress")).to_contain_text("4 answers")
    page.keyboard.press("n")
    expect(page.locator("mark.asked")).to_have_text("She")
    page.click('[data-token="0"]')
    expect(page.locator("mark.asked")).to_have_text("it")
    page.click('[data-token="3"]')
    expect(page.locator("#progress")).to_contain_text("7 answers")

    page.keyboard.press("r")
    expect(page.locator("#commands")).to_contain_text("Mark complete")
    page.click('[data-token="5"]')
    page.keyboard.press("n")
    expect(page.locator("#facts")).to_contain_text("“She” refers to “Mara” Ana")
    page.keyboard.press("o")
    expect(page.locator("#progress")).to_contain_text("8 answers")
    press(page, "g", "Merge the entity of She into which entity?")
    page.click('[data-token="2"]')
    expect(page.locator("#conflict")).to_be_visible()
    page.keyboard.press("o")
    expect(page.locator("#progress")).to_contain_text("9 answers")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press(page, "c", "This document is complete.")

    assert cli("export", "project", "out.jsonl", "--completed-only").status == 0
    (document,) = read_documents("out.jsonl")
    clusters = [[mention.text for mention in cluster] for cluster in document.clusters]
    assert clusters[:2] == [["Mara", "her", "She"], ["boat", "it"]]


def test_a_review_edit_stores_none_of_the_models_other_guesses(page, serve, tmp_path):
    (tmp_path / "tom.txt").write_text("Tom said he lost his key. He looked, and he found his key.")
    server = serve("--texts", "tom.txt", "--model", "en-fast", "--retrain-every", 0)
    page.goto(server.address)
    page.fill("#name", "Ana")
    page.keyboard.press("Enter")
    expect(page.locator("#prompt")).to_contain_text("Does Tom", timeout=120_000)
    press(page, "r", "Tom")
    assert len(server.review("tom")["clusters"][0]) > 4
    page.click('[data-token="11"]')
    page.keyboard.press("k")
    expect(page.locator("#progress")).to_contain_text("1 answer")
    assert server.review("tom")["linked"] == [[[0, 1]], [[11, 12]]]
