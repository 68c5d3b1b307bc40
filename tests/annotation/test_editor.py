"""The editor's routes: what is on the screen is what is stored and exported."""

import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from corefnet.active.cost import Prices
from corefnet.active.marking import by_number
from corefnet.active.settings import PAGE
from corefnet.annotation.exporting import export
from corefnet.annotation.progress import measured_prices
from corefnet.annotation.project import Project
from corefnet.corpus import read_documents
from corefnet.document.closure import linked_clusters
from corefnet.simulation.annotator import ScriptedAnnotator
from scripts.benchmarks.annotator import Client
from tests.annotation.helpers import BOAT, HER, IT, MARA, SHE, marks, tale
from tests.helpers import SAMPLE

SHORT = replace(PAGE, passage_tokens=20, visit_tokens=20, steps_per_round=2, steps_per_mention=0)


def groups(entities):
    return {cluster for cluster in by_number(entities) if cluster}


def checked(screen):
    return {(start, end): entity for start, end, entity, state in screen["document"]["mentions"] if state == "checked"}


def random_action(chooser, screen):
    shown, size = marks(screen), screen["task"]["passage"][1]
    start, entities = chooser.randrange(size), [*set(shown.values()), screen["document"]["last"] + 1]
    words, entity = (start, min(start + chooser.randint(1, 3), size)), chooser.choice(entities)
    old = chooser.choice([*shown] or [words])
    options = [{"entity": entity, "mentions": [words]}, {"entity": entity, "mentions": [old]}, {"dropped": [old]}]
    options += (
        [{"entity": shown[old], "mentions": [words], "dropped": [old]}] if old in shown and words not in shown else []
    )
    if chooser.random() < 0.15 and old in shown:
        return "merge", {"entity": shown[old], "into": chooser.choice(entities[:-1])}
    return "edit", chooser.choice(options) | {"overrule": True}


@pytest.mark.parametrize("seed", range(4))
def test_screen_store_and_export_agree_whatever_happens(table, seed):
    chooser, text = random.Random(seed), SAMPLE.train[seed].unlabelled()
    page, name = table([text], settings=SHORT).score(), text.id
    before_action = {}
    for step in range(45):
        author, luck = chooser.choice(["ana", "ben"]), chooser.random()
        screen = page.screen(author, document=name)
        expected = checked(screen)
        if step in (15, 30):
            page.background.retrain()
            page = page.score() if step == 15 else table(settings=SHORT).score()
            assert page.screen(author, document=name)["document"] == screen["document"]
        elif luck < 0.15 and (undo := screen["undo"]):
            is_latest = undo["entry"] == page.project.answers(name)[-1].number
            if page.attempt("undo", document=name, author=author, entry=undo["entry"]).status_code == 200:
                expected = before_action[undo["entry"]] if is_latest else None
                before_action = before_action if is_latest else dict.fromkeys(before_action)
        elif luck < 0.3 and not screen["document"]["complete"]:
            before_action[page.confirm(screen, author).json()["entry"]] = expected
            expected = marks(screen)
        else:
            kind, action = random_action(chooser, screen)
            before_action[page.do(kind, document=name, author=author, **action)] = expected
            if kind == "merge":
                expected = {span: action["into"] if own == action["entity"] else own for span, own in expected.items()}
            else:
                expected = {span: own for span, own in expected.items() if span not in action.get("dropped", ())}
                expected |= dict.fromkeys(action.get("mentions", ()), action.get("entity"))
        screen = page.score().screen(author, document=name)
        assert expected in (None, checked(screen)), "nothing changed but what was named"
        with Project(page.project.folder) as stored:
            assert set(linked_clusters(stored.labels(name).document)) == groups(checked(screen))
        end = screen["task"]["passage"][1]
        (exported,) = export(page.project).documents
        on_screen = (tuple(span for span in cluster if span.start < end) for cluster in exported.cluster_spans)
        assert set(filter(None, on_screen)) == groups(marks(screen))


def test_people_get_different_documents_and_none_is_refused(table):
    page = table([tale(f"tale{number}") for number in range(9)], settings=SHORT).score()
    screens = {}
    while screens := {author: page.screen(author) for author in ("ana", "ben", "cy", "di")}:
        working = {author: screen for author, screen in screens.items() if screen["task"]}
        assert len({screen["document"]["name"] for screen in working.values()}) == len(working)
        assert all(page.confirm(screen, author).status_code == 200 for author, screen in working.items())
        if not working:
            break
    assert page.get("progress")["complete"] == 9


@pytest.mark.parametrize(
    ("theirs", "mine", "said"),
    [
        (("edit", {"dropped": [IT]}), ("edit", {"entity": 90, "mentions": [IT]}), "“it” is not a mention"),
        (
            ("edit", {"entity": 90, "mentions": [MARA, SHE]}),
            ("edit", {"dropped": [SHE]}),
            "“She” is the same as “Mara”",
        ),
        (("boundary", {"mention": BOAT, "to": (3, 4)}), ("boundary", {"mention": HER, "to": BOAT}), "is not a mention"),
    ],
)
def test_a_colleagues_word_is_not_replaced_unasked(table, theirs, mine, said):
    page = table([tale()])
    page.do(theirs[0], author="ben", **theirs[1])
    (fact,) = page.attempt(mine[0], **mine[1]).json()["conflict"]
    assert said in fact["text"] and fact["author"] == "ben" and fact["yours"] != fact["text"]
    assert "".join(fact["context"]).startswith("Mara sold")
    page.do(mine[0], **mine[1], overrule=True)


def test_a_second_reading_is_blind_changes_no_label_and_can_be_settled(table):
    page = table([tale(), tale("other")], double_share=1).score()
    screen = page.screen(document="tale")
    page.do("confirm", passage=screen["task"]["passage"], clusters=[[MARA, HER, SHE], [BOAT, IT]])
    second = page.screen("ben")
    assert second["task"]["kind"] == "second" and marks(second) == marks(screen)
    page.do("second", author="ben", passage=screen["task"]["passage"], clusters=[[MARA, HER, SHE, IT]], done=True)
    assert page.labels().cluster_spans == ((MARA, HER, SHE), (BOAT, IT)) and 40 < page.get("progress")["agreement"] < 90
    boat, it = page.get("differences")["differences"]
    assert [each["text"] for each in it["readings"]] == ["“it” is the same as “her boat”", "“it” is the same as “Mara”"]
    page.do(**boat["readings"][0]["action"])
    page.do(**it["readings"][1]["action"])
    assert page.labels().cluster_spans == ((MARA, HER, SHE, IT), (BOAT,)) and not page.get("differences")["total"]


def test_the_confirmed_start_of_a_text_is_exported_as_completed(table, cli, tmp_path):
    page = table([SAMPLE.train[0].unlabelled()], settings=SHORT).score()
    screen = page.screen()
    page.confirm(screen)
    assert "1 of the documents are the finished part" in cli("export", "project", "out.jsonl", "--completed-only").out
    (part,) = read_documents(tmp_path / "out.jsonl")
    assert len(part.tokens) == screen["task"]["passage"][1] and set(part.cluster_spans or ()) == groups(marks(screen))


def test_measured_times_give_back_a_teams_prices(table):
    gold, true = SAMPLE.train[:12], Prices(word=0.5, check=2, correction=8, drop=1)
    page = table([each.unlabelled() for each in gold], settings=SHORT).score()
    client, annotator = Client(page.client, editor=True), ScriptedAnnotator(gold)
    for _ in range(14):
        for event in annotator(client.task()):
            client.send(event, seconds=true.seconds(event))
    prices = measured_prices(page.project)
    assert prices["correction"] == pytest.approx(8, rel=0.25)
    fitted, log = replace(true, **prices), [event for _, event in page.project.pool.log]
    assert sum(map(fitted.seconds, log)) == pytest.approx(sum(map(true.seconds, log)), rel=0.05)


def bad_row(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("DROP TRIGGER no_update_in_log")
        connection.execute("""UPDATE log SET content = '{"kind": "edit", "mentions": 3}' WHERE number = 2""")


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-4096])


@pytest.mark.parametrize("damage", [bad_row, cut_short])
def test_a_damaged_project_says_so_and_gives_its_answers_back(table, cli, tmp_path, damage):
    page = table([tale()])
    for number in range(120):
        page.do("edit", entity=1 + number % 2, mentions=[MARA, SHE] if number else [IT], seconds=1.5)
    page.project.store.close()
    damage(tmp_path / "project/project.sqlite")
    outcome = cli("status", "project")
    assert outcome.status == 1 and "is damaged" in outcome.err and "corefnet recover" in outcome.err
    assert cli("recover", "project", "new").status == 0
    with Project(tmp_path / "new") as new:
        assert 60 < len(new.entries) <= 120 and new.labels("tale").document.mentions == (MARA, SHE, IT)
