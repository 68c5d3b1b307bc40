"""What each person is asked."""

import pytest

from corefnet.active.strategies import STRATEGIES
from corefnet.annotation import learning
from corefnet.document import Span
from tests.annotation.helpers import BOAT, HER, IT, MARA, SHE, tale
from tests.helpers import SAMPLE, story

TEXTS = [document.unlabelled() for document in SAMPLE.train[:4]]


@pytest.mark.parametrize("given_mentions", [False, True])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_asks_until_nothing_is_left_and_never_twice(table, strategy, given_mentions):
    page, asked = table([story().unlabelled(given_mentions)], strategy=strategy).score(), []
    while question := page.score().question():
        assert question not in asked
        asked.append(question)
        page.accept(question)
    assert len(asked) > given_mentions and not page.get("question", author="ana")["waiting"]


def test_the_first_question_needs_one_scored_document(table):
    page = table(TEXTS)
    assert page.get("question", author="ana")["waiting"] and page.question() is None
    assert page.score(most=1).question() and len(page.team.shortlist.scored) == 1


def test_a_short_shortlist_comes_round_to_every_document(table):
    page, seen = table(TEXTS, shortlist=2), set()
    for _ in range(4):
        seen |= page.score().team.shortlist.scored.keys()
        assert len(page.team.shortlist.scored) == 2
        with page.team.lock:
            page.team.take_new_model()
    assert len(seen) == 4


def test_two_people_get_different_documents(table):
    page = table(TEXTS).score()
    assert page.question("ana")["document"] != page.question("ben")["document"]


def test_reading_goes_in_order_and_leaves_out_what_answers_imply(table):
    page = table([story().unlabelled(keep_mentions=True)]).score()
    page.do("pair", document="story", mention=SHE, other=HER, same=True)
    asked = []
    while question := page.question(document="story"):
        asked.append(tuple(question["mention"]))
        page.do("link", document="story", mention=question["mention"], antecedent=None)
    assert asked == [HER, BOAT, IT]  # The first mention has no choice.


def test_an_answer_changes_the_next_choices_at_once(table):
    page = table([story().unlabelled(keep_mentions=True)]).score()
    page.do("link", document="story", mention=HER, antecedent=MARA)
    page.do("link", document="story", mention=BOAT, antecedent=None)
    assert len(page.question(document="story")["candidates"]) == 2
    page.do("pair", document="story", mention=SHE, other=MARA, same=False)
    assert [each["span"] for each in page.question(document="story")["candidates"]] == [list(BOAT)]


def test_an_added_mention_and_an_undone_answer_are_asked_about_next(table):
    page = table([tale(), *TEXTS]).score()
    page.do("mention", mention=(9, 13), valid=True)
    question = page.question()
    assert (question["document"], question["mention"]) == ("tale", [9, 13])
    entry = page.accept(question)
    assert page.question() != question
    page.do("undo", entry=entry)
    assert page.question()["mention"] == question["mention"]
    assert Span(9, 13) in page.score().team.session.scored("tale").scores.spans


def test_texts_added_later_are_asked_about_and_finished_ones_are_not(table):
    page = table([story()]).score()
    assert page.question() is None
    table([tale()])
    page.project.load_new_texts()
    assert page.score().question()["document"] == "tale"


def test_retraining_raises_the_test_score_and_never_sees_the_test_set(table):
    page, names = table(SAMPLE.train[:16]), [document.id for document in SAMPLE.train[:16]]
    for name in names:
        page.do("set_aside", document=name, test=True)
    page.background.retrain()
    untrained = page.get("progress")
    assert untrained["test_conll_f1"] == untrained["start_conll_f1"] and untrained["test_documents"] == 16
    for name in names[4:]:
        page.do("set_aside", document=name, test=False)
    page.background.retrain()
    trained = page.get("progress")
    assert trained["test_conll_f1"] > trained["start_conll_f1"] + 10 and trained["test_documents"] == 4


def test_a_pair_is_still_asked_when_a_new_model_no_longer_proposes_its_spans(table, monkeypatch):
    page = table(TEXTS[:1], strategy="uncertainty").score()
    question = page.question()
    monkeypatch.setattr("corefnet.model.mentions._CANDIDATE_FLOOR", 1e9)
    page.background.retrain()
    assert not page.score().team.session.scored(question["document"]).scores.spans
    assert page.question() == question | {"same": False}


def test_an_undo_during_scoring_outdates_those_scores(table, monkeypatch):
    page = table([tale()])
    entry, score = page.do("mention", mention=(3, 12), valid=True), learning.score

    def score_and_meanwhile_undo(*arguments):
        page.do("undo", entry=entry)
        return score(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(learning, "score", score_and_meanwhile_undo)
        page.background.score_next()
    assert Span(3, 12) in page.team.session.scored("tale").scores.spans
    assert Span(3, 12) not in page.score().team.session.scored("tale").scores.spans
    assert [event.kind for _, event in page.project.pool.log] == ["mention", "undo"]


def test_an_undone_pair_and_an_undone_passage_are_asked_again_even_after_a_restart(table):
    page = table([tale()]).score()
    page.do("undo", entry=page.do("pair", mention=SHE, other=MARA, same=True))
    for each in (page, table().score()):
        assert [each.question()[key] for key in ("kind", "mention", "other")] == ["pair", list(SHE), list(MARA)]
    page.do("undo", entry=page.do("passage", passage=(0, 5)))
    assert page.question()["passage"] == table().score().question()["passage"] == [0, 5]
