"""Answers through the API: stored, counted once, undone, and in conflict."""

import random
import sqlite3

import pytest

from corefnet.annotation.progress import measured_prices
from corefnet.annotation.store import FILE, Store
from corefnet.document.closure import DIFFERENT, SAME, UNKNOWN, linked_clusters
from corefnet.errors import InputError
from tests.annotation.helpers import BOAT, HER, HIM, IT, MARA, SHE, TOM, tale


@pytest.fixture
def page(table):
    page = table([tale()])
    page.do("link", mention=MARA, antecedent=None)
    page.do("link", mention=HER, antecedent=MARA)
    page.do("link", mention=SHE, antecedent=HER, author="ben")
    return page


def clusters(page):
    return [list(cluster) for cluster in linked_clusters(page.labels())]


def test_the_log_says_who_when_and_how_long_and_only_grows(page):
    connection = sqlite3.connect(page.project.folder / FILE)
    rows = connection.execute("SELECT author, seconds, time FROM log").fetchall()
    assert [row[:2] for row in rows] == [("ana", 2), ("ana", 2), ("ben", 2)] and rows[0][2].endswith("+00:00")
    for statement in ("DELETE FROM log", "UPDATE log SET author = 'x'", "DELETE FROM documents"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            connection.execute(statement)


def test_sending_twice_counts_once_even_after_a_restart(page, table):
    submission = page.submission("link", mention=IT, antecedent=BOAT)
    replies = [page.send(submission).json(), page.send(submission).json(), table().send(submission).json()]
    assert replies == [{"entry": 4}] * 3 and table().get("progress")["answers"] == 4
    assert page.send(submission | {"action": {"kind": "skip", "mention": IT}}).status_code == 409


def test_two_tabs_do_not_overwrite_each_other(page):
    first, rival = (page.submission("link", mention=HIM, antecedent=each) for each in (TOM, MARA))
    elsewhere = page.submission("link", mention=IT, antecedent=BOAT, author="ben")
    whole = page.submission("complete", clusters=[[MARA, HER, SHE]], author="ben")
    assert [page.send(each).status_code for each in (first, rival, elsewhere, whole)] == [200, 409, 200, 409]
    assert clusters(page) == [[MARA, HER, SHE], [BOAT, IT], [TOM, HIM]]


@pytest.mark.parametrize(
    ("action", "fact", "author", "result"),
    [
        ({"kind": "link", "mention": SHE, "antecedent": None}, "“She” refers to “her”", "ben", [[MARA, HER], [SHE]]),
        (
            {"kind": "link", "mention": SHE, "antecedent": BOAT},
            "“She” refers to “her”",
            "ben",
            [[MARA, HER], [BOAT, SHE]],
        ),
        ({"kind": "mention", "mention": HER, "valid": False}, "“her” is a mention", "ana", [[MARA, SHE]]),
        ({"kind": "group", "clusters": [[MARA], [HER, SHE]]}, "“her” refers to “Mara”", "ana", [[MARA], [HER, SHE]]),
        ({"kind": "complete", "clusters": [[MARA, HER], [SHE]]}, "“She” refers to “her”", "ben", [[MARA, HER], [SHE]]),
    ],
)
def test_a_contradiction_is_shown_and_the_person_chooses(page, table, action, fact, author, result):
    refused = page.attempt(**action)
    assert refused.status_code == 409 and clusters(page) == [[MARA, HER, SHE]]
    assert [(each["text"], each["author"]) for each in refused.json()["conflict"]] == [(fact, author)]
    entry = page.do(**action, overrule=True)
    assert clusters(page) == clusters(table()) == result
    page.do("undo", entry=entry)
    assert clusters(page) == clusters(table()) == [[MARA, HER, SHE]]


def test_merging_two_entities_overrules_the_answer_that_parted_them(page):
    page.do("link", mention=TOM, antecedent=None)
    merge = {"clusters": [[MARA, HER, SHE, TOM]]}
    assert page.attempt("group", **merge).json()["conflict"][0]["text"] == "“Tom” starts a new entity"
    page.do("group", **merge, overrule=True)
    assert clusters(page) == merge["clusters"]


def test_a_moved_boundary_keeps_its_links(page):
    page.do("boundary", mention=HER, to=BOAT)
    assert clusters(page) == [[MARA, BOAT, SHE]] and page.labels().partial.non_mentions == (HER,)
    assert page.attempt("boundary", mention=BOAT, to=SHE).status_code == 422


def test_people_undo_only_their_own_actions_latest_first(page):
    assert page.attempt("undo", entry=3).status_code == page.attempt("undo", entry=1).status_code == 409
    for entry in (2, 1):
        assert page.get("review", author="ana", document="tale")["undo"]["entry"] == entry
        page.do("undo", entry=entry)
    assert clusters(page) == [[HER, SHE]] and page.get("progress")["answers"] == 1


def test_whatever_is_done_the_latest_answer_holds_and_a_reopened_project_agrees(table):
    page, chance, spans = table([tale()]), random.Random(0), [MARA, HER, BOAT, SHE, IT, TOM, HIM]
    for _ in range(80):
        early, late = sorted(chance.sample(spans, 2))
        kind, action, expected = chance.choice(
            [
                ("link", {"mention": late, "antecedent": early}, SAME),
                ("link", {"mention": late, "antecedent": None}, DIFFERENT),
                ("pair", {"mention": late, "other": early, "same": False}, DIFFERENT),
                ("group", {"clusters": [[early, late]]}, SAME),
                ("mention", {"mention": late, "valid": False}, DIFFERENT),
            ]
        )
        page.do(kind, **action, overrule=True)
        known = page.project.labels("tale")
        assert known.relation(early, late) == expected
        assert all(known.relation(*pair) == DIFFERENT for pair in known.partial.non_links)
    assert table().labels() == page.labels()


def test_a_skipped_span_stays_unknown_in_a_finished_passage(page):
    page.do("skip", mention=BOAT)
    page.do("passage", passage=(0, 9))
    known = page.project.labels("tale")
    assert known.is_rejected(page.labels().sentences[1]) and known.is_settled(BOAT)
    assert known.relation(page.labels().sentences[0]._replace(start=2, end=4), MARA) == UNKNOWN


def test_a_test_document_must_be_complete_and_is_never_training_data(page):
    assert page.attempt("set_aside", test=True).status_code == 422
    page.do("complete", clusters=[[MARA, HER, SHE], [BOAT, IT]])
    assert page.attempt("link", mention=HIM, antecedent=TOM).status_code == 409 and page.project.pool.labelled()
    page.do("set_aside", test=True)
    assert not page.project.pool.labelled() and page.attempt("reopen").status_code == 422
    page.do("set_aside", test=False)
    page.do("reopen")
    page.do("link", mention=HIM, antecedent=TOM)
    assert clusters(page) == [[MARA, HER, SHE], [BOAT, IT], [TOM, HIM]]


def test_a_full_disk_changes_nothing_and_the_answer_can_be_sent_again(page, table):
    connection = page.project.store.connection
    connection.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size.
    for count in range(500):
        submission = page.submission("mention", mention=TOM, valid=count % 2 == 0, overrule=True)
        before, response = page.labels(), page.send(submission)
        if response.status_code != 200:
            break
    assert response.status_code == 507 and "disk is full" in response.json()["error"]
    assert page.labels() == before == table().labels()
    connection.execute("PRAGMA max_page_count = 100000")
    assert page.send(submission).status_code == 200 and page.labels() != before


def test_measured_times_become_prices(table, cli):
    page = table([tale("a"), tale("b")])
    for name in "ababa":
        for accepted, seconds in ((True, 34), (True, 4), (False, 10), (True, 9000)):
            page.do("link", document=name, mention=HER, antecedent=MARA, accepted=accepted, seconds=seconds)
    assert measured_prices(page.project) == {"question": 4, "correction": 6, "document_change": 30}
    progress = page.get("progress")
    assert (progress["seconds_an_answer"], progress["accepted_lately"], progress["hint"]) == (10, 0.75, None)
    options = cli("status", page.project.folder, "--prices").out.split()
    assert "document_change: 30.0" in cli("simulate", *options, "--cfg", "job").out


def test_a_model_that_is_always_right_brings_a_hint(table):
    page = table([tale()])
    for _ in range(100):
        page.do("link", mention=HER, antecedent=MARA, accepted=True)
    assert "may not help" in page.get("progress")["hint"]


@pytest.mark.parametrize(
    ("statement", "message"), [("PRAGMA user_version = 99", "newer"), ("PRAGMA application_id = 1", "another program")]
)
def test_a_newer_or_foreign_database_is_refused(tmp_path, statement, message):
    Store.create(tmp_path)
    sqlite3.connect(tmp_path / FILE).execute(statement)
    with pytest.raises(InputError, match=message):
        Store(tmp_path)
    (tmp_path / FILE).write_text("not a database at all" * 20)
    with pytest.raises(InputError, match="damaged"):
        Store(tmp_path)


@pytest.mark.parametrize(
    ("own", "later"),
    [
        (
            [("complete", {"clusters": [[MARA, HER, SHE]]}), ("reopen", {})],
            ("link", {"mention": HIM, "antecedent": TOM}),
        ),
        ([("link", {"mention": HER, "antecedent": None, "overrule": True})], ("group", {"clusters": [[MARA], [HER]]})),
        (
            [
                ("complete", {"clusters": [[MARA, HER, SHE]]}),
                *(("set_aside", {"test": test}) for test in (True, False)),
            ],
            ("reopen", {}),
        ),
    ],
)
def test_an_undo_never_discards_another_persons_later_work(page, own, later):
    entries = [page.do(kind, **options) for kind, options in own]
    page.do(later[0], author="ben", **later[1])
    before = page.labels()
    refusal = page.attempt("undo", entry=entries[-1])
    assert refusal.status_code == 409 and "ben has built on that" in refusal.text
    assert page.labels() == before and not page.project.pool.test_documents()
