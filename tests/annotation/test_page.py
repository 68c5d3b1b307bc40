"""The page in a real browser."""

import threading
from dataclasses import replace

import pytest
import uvicorn
from playwright.sync_api import expect

from corefnet import Document
from corefnet.active.settings import PAGE
from corefnet.annotation.exporting import export
from corefnet.annotation.server import listen
from corefnet.corpus import named, tokenise
from corefnet.document.windows import opening
from tests.annotation.browser import CHROMIUM, Tab, chromium
from tests.annotation.helpers import BOAT, HER, HIM, IT, MARA, SHE, TOM, Table, tale
from tests.helpers import ROOT

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")
AXE = ROOT / "node_modules/axe-core/axe.min.js"
DRAFT = [[MARA, HER, SHE], [BOAT, IT], [TOM, HIM]]


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Serves a table on a real port, and opens a tab on it."""
    servers, tabs = [], []

    def open_tab(table, *author, **options):
        listener = listen("127.0.0.1", 0)
        servers.append(uvicorn.Server(uvicorn.Config(table.score().client.app, log_level="error", lifespan="off")))
        threading.Thread(target=servers[-1].run, args=([listener],), daemon=True).start()
        tabs.append(Tab(browser, f"http://127.0.0.1:{listener.getsockname()[1]}/", *author, **options))
        return tabs[-1]

    yield open_tab
    for tab, server in zip(tabs, servers, strict=True):
        tab.page.context.close()
        server.should_exit = True
    assert not [problem for tab in tabs for problem in tab.problems]


def drafted(table, clusters=DRAFT, documents=(), **options):
    page = table([tale(), *documents], **options)
    page.do("draft", author="Ana", passage=(0, 14), clusters=clusters, doubtful=[IT])
    return page


def stored(page):
    return [entry.action.kind for entry in page.project.standing() if entry.action.kind != "draft"]


@pytest.mark.parametrize("corpus", ["craft", "ontogum"])
def test_five_passages_are_corrected_to_gold_with_few_inputs(reference, tmp_path, visit, corpus):
    gold = {each.id: opening(each, 130) for each in getattr(named, corpus)(reference / "corpora").dev[:5]}
    page = Table(tmp_path / "project", "en-fast", [each.unlabelled() for each in gold.values()])
    tab, corrections = visit(page), 0
    for _ in gold:
        corrections += tab.correct_to(gold[tab.text("#title")])
        tab.confirm()
    exported = {each.id: each.cluster_spans for each in export(page.project, completed_only=True).documents}
    assert exported == {name: each.cluster_spans for name, each in gold.items()}
    print(f"{corpus}: {tab.inputs} inputs for {corrections} corrections")
    assert corrections > 20 and tab.inputs <= 4 * corrections + 2 * len(gold)


def test_the_first_minute_teaches_and_stores_nothing(table, visit):
    markup = "<img src=x onerror=alert(1)>"
    page = table([tokenise(f"{markup} A family 👨‍👩‍👧 came.", markup)])
    tab = visit(page, None)
    tab.page.fill("#name", "Ana")
    tab.press("Enter")
    tab.click('[data-token="7"]')
    tab.press("3", "j", "x")
    tab.select((20, 22))
    tab.press("2", "Enter")
    expect(tab.page.locator("#title")).to_have_text(markup)
    assert not stored(page) and markup in tab.text("#text") and not tab.page.locator("img").count()
    assert "👨‍👩‍👧" in tab.page.locator("[data-token]").all_inner_texts()
    (page.project.folder / "guidelines.txt").write_text("Mark <b>ships</b>.")
    tab.press("g")
    expect(tab.page.locator("#sheet")).to_contain_text("Mark <b>ships</b>.")
    tab.press("Escape", "?")
    expect(tab.page.locator("#sheet")).to_contain_text("Undo your latest action")


def test_every_edit_by_keyboard_alone(table, visit):
    page = drafted(table)
    tab = visit(page)
    tab.press("j", "x")
    assert IT not in tab.marks() and BOAT in tab.marks(), "the other of the pair stays"
    tab.press("ArrowLeft", "ArrowLeft", "Shift+ArrowDown", "b")
    tab.press(".", ".", ".", ".", "2")
    tab.press("ArrowRight", "m", "1")
    assert tab.marks() == dict.fromkeys((MARA, HER, SHE, TOM, HIM), 1) | {(3, 4): 2, IT: 2}
    tab.press("p", "r", *"Thomas", "Enter")
    expect(tab.page.locator('#entities [data-entity="4"]')).to_contain_text("Thomas")
    tab.press("e", "l", *"mar", "Enter")
    tab.confirm()
    assert page.labels().cluster_spans == ((MARA, HER, SHE, HIM), ((3, 4), IT), (TOM,))


def test_every_edit_by_mouse_alone_and_no_click_stores_more(table, visit):
    page = drafted(table)
    tab = visit(page)
    for word in (5, 5, 0, 9, 1):
        tab.click(f'[data-token="{word}"]')
    tab.click('#entities [data-entity="2"] button')
    tab.page.dblclick('[data-token="12"]')
    assert not stored(page), "looking, selecting and deselecting store nothing"
    tab.page.dblclick("button:has-text('New entity')")
    tab.saved()
    tab.click('#entities [data-entity="1"] .put')
    tab.click('[data-token="3"]')
    tab.select((1, 4))
    tab.button("Resize “her boat”")
    tab.click('[data-token="9"]')
    tab.button("Not a mention")
    assert page.labels().mentions == ((1, 4), HIM), "the guesses that they were put with are not confirmed"
    tab.page.dblclick("button:has-text('Confirm')")
    expect(tab.page.locator("#prompt")).to_contain_text("Nothing is left")
    assert stored(page) == ["edit"] * 4 + ["confirm"]
    assert page.labels().cluster_spans == ((MARA, HER, SHE, HIM), ((1, 4), IT))


def test_undo_says_what_it_undid_and_stays_in_its_document(table, visit):
    page = drafted(table, documents=[tale("next")])
    tab = visit(page)
    tab.press("j", "x")
    tab.confirm()
    expect(tab.page.locator("#title")).to_have_text("next")
    tab.press("u")
    assert stored(page) == ["edit", "confirm"]
    tab.button("Back to tale")
    tab.ready()
    tab.press("u")
    expect(tab.page.locator("#notice")).to_have_text("Undid confirming the passage.")
    tab.ready()
    tab.press("u")
    expect(tab.page.locator("#notice")).to_have_text("Undid dropping “it”.")
    assert not stored(page) and tab.marks()[IT] == 2


def test_the_screen_is_the_same_after_a_retraining_and_a_restart(table, visit):
    page = drafted(table, settings=replace(PAGE, steps_per_round=2))
    tab = visit(page)
    tab.select(HIM)
    tab.press("1")
    before = tab.marks()
    page.background.retrain()
    expect(tab.page.locator("#notice")).to_contain_text("A new model is in use")
    assert tab.marks() == before == visit(table()).marks()


def test_tabs_see_each_others_edits_and_a_conflict_shows_both_readings(table, visit):
    page = drafted(table)
    tab = visit(page, viewport={"width": 390, "height": 700})
    page.do("edit", author="Ben", dropped=[IT])
    expect(tab.page.locator(f'[data-span="{IT[0]},{IT[1]}"]')).to_have_count(0)
    tab.select(IT)
    tab.page.evaluate("document.getElementById('panel').scrollTop = 999")
    tab.page.keyboard.press("2")
    expect(tab.page.locator("#sheet")).to_contain_text("“it” is not a mentionYou: “it” stands alone")
    tab.press("Escape")
    expect(tab.page.locator("#problem")).to_contain_text("Not saved")
    expect(tab.page.locator("#problem")).to_be_in_viewport(ratio=1)
    expect(tab.page.locator("#prompt")).to_be_in_viewport(ratio=1)
    assert IT not in tab.marks() and tab.page.evaluate("document.documentElement.scrollWidth") == 390


def test_keys_work_on_a_cyrillic_layout(table, visit):
    tab = visit(drafted(table))
    for key, code in (("о", "KeyJ"), ("ч", "KeyX")):
        tab.page.dispatch_event("body", "keydown", {"key": key, "code": code, "bubbles": True})
    assert IT not in tab.marks()


def test_copies_are_settled_at_once_and_a_far_antecedent_is_shown(table, visit):
    sentences = [
        ["Shh", "acts", "."],
        *[["Then", "nothing", "happens", "here", "."]] * 150,
        *[["So", "Shh", "ends", "."]] * 3,
    ]
    page = table([Document.from_sentences("tale", sentences)])
    page.do("draft", author="Ana", passage=(0, 765))
    tab = visit(page)
    tab.select((0, 1))
    tab.press("n")
    expect(tab.page.locator("mark.suggested")).to_have_count(3)
    tab.press("j")
    expect(tab.page.locator("#antecedent")).to_contain_text("Shh acts")
    tab.press("a")
    expect(tab.page.locator('[data-token="0"]')).to_be_in_viewport()
    tab.press("c")
    expect(tab.page.locator("#copies li")).to_have_count(3)
    tab.press("ArrowRight", "x", "Enter")
    assert page.labels().mentions == ((0, 1), (754, 755), (762, 763))


def test_a_skip_never_brings_its_passage_back(table, visit):
    tab = visit(drafted(table))
    tab.press("s")
    expect(tab.page.locator("#prompt")).to_contain_text("Nothing is left")


def test_questions_use_the_editors_keys_and_ask_again_what_was_undone(tmp_path, visit):
    page = Table(tmp_path / "project", "en-fast", [tale()], strategy="passage")
    tab, prompts = visit(page), []
    while "Nothing is left" not in (prompt := tab.text("#prompt")):
        assert len(prompts) < 60, "a skipped span must not bring its passage back"
        prompts.append(prompt)
        if len(prompts) == 3:
            tab.press("u")
            tab.ready()
            assert tab.text("#prompt") == prompts[1]
        tab.press("s" if len(prompts) == 1 else "Enter")
        page.score()
        tab.page.wait_for_timeout(300)
    assert "passage" in stored(page) and "link" in stored(page)


def test_the_list_of_documents_pages_sorts_and_filters(table, visit):
    page = drafted(table, documents=[tale(f"note {number:03}") for number in range(230)], shortlist=2)
    page.do("complete", document="note 229", clusters=[])
    tab = visit(page)
    tab.press("d")
    for _ in range(4):
        tab.button("Next page")
    expect(tab.page.locator("#sheet")).to_contain_text("201 to 231 of 231")
    tab.page.select_option("[aria-label=Order]", "name")
    expect(tab.page.locator("tbody tr").first).to_contain_text("note 000")
    tab.page.select_option("[aria-label=State]", "complete")
    expect(tab.page.locator("tbody tr")).to_have_count(1)
    tab.button("note 229")
    expect(tab.page.locator("#prompt")).to_have_text("This document is complete.")


def test_a_second_reader_and_settling_a_difference(table, visit):
    page = drafted(table, double_share=1)
    page.do("confirm", author="Ana", passage=(0, 14), clusters=DRAFT)
    tab = visit(page, "Ben")
    tab.select(HIM)
    tab.press("x")
    tab.confirm()
    tab.button("Agreement")
    tab.button("Ben: “him” is not a mention")
    expect(tab.page.locator("#sheet")).to_contain_text("Nothing is left to settle")
    assert HIM not in page.labels().mentions


@pytest.mark.skipif(not AXE.is_file(), reason='axe-core is not installed; run "npm ci"')
@pytest.mark.parametrize(("width", "height", "scheme"), [(390, 700, "dark"), (640, 360, "light"), (1280, 720, "dark")])
def test_it_fits_and_axe_finds_nothing_serious(table, visit, width, height, scheme):
    """640 by 360 is a laptop at 200% zoom."""
    tab = visit(drafted(table), viewport={"width": width, "height": height}, color_scheme=scheme)
    tab.page.evaluate(AXE.read_text(encoding="utf-8"))
    for keys in (["j"], ["d"], ["Escape", "?"]):
        tab.press(*keys)
        found = tab.page.evaluate("axe.run()")["violations"]
        assert not [
            (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
        ]
        assert tab.page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [
            width,
            height,
        ]


def test_a_click_pins_an_entity_in_the_view_of_a_result(browser):
    page = browser.new_page()
    page.set_content(tale().with_clusters(DRAFT)._repr_html_())
    page.click("mark:has-text('Tom')")
    page.mouse.move(0, 0)
    expect(page.get_by_role("checkbox", name="Tom × 2")).to_be_checked()
    expect(page.locator("mark:has-text('him')")).to_have_css("outline-style", "solid")
    expect(page.locator("mark:has-text('She')")).to_have_css("outline-style", "none")
