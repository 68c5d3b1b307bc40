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
    desk, asked = table([story().unlabelled(given_mentions)], strategy=strategy).score(), []
    while question := desk.score().question():
        assert question not in asked
        asked.append(question)
        desk.accept(question)
    assert len(asked) > given_mentions and not desk.get("question", author="ana")["waiting"]


def test_the_first_question_needs_one_scored_document(table):
    desk = table(TEXTS)
    assert desk.get("question", author="ana")["waiting"] and desk.question() is None
    assert desk.score(most=1).question() and len(desk.desk.shortlist.scored) == 1


def test_a_short_shortlist_comes_round_to_every_document(table):
    desk, seen = table(TEXTS, shortlist=2), set()
    for _ in range(4):
        seen |= desk.score().desk.shortlist.scored.keys()
        assert len(desk.desk.shortlist.scored) == 2
        with desk.desk.lock:
            desk.desk.take_new_model()
    assert len(seen) == 4


def test_two_people_get_different_documents(table):
    desk = table(TEXTS).score()
    assert desk.question("ana")["document"] != desk.question("ben")["document"]


def test_reading_goes_in_order_and_leaves_out_what_answers_imply(table):
    desk = table([story().unlabelled(keep_mentions=True)]).score()
    desk.do("pair", document="story", mention=SHE, other=HER, same=True)
    asked = []
    while question := desk.question(document="story"):
        asked.append(tuple(question["mention"]))
        desk.do("link", document="story", mention=question["mention"], antecedent=None)
    assert asked == [HER, BOAT, IT]  # The first mention has no choice.


def test_an_answer_changes_the_next_choices_at_once(table):
    desk = table([story().unlabelled(keep_mentions=True)]).score()
    desk.do("link", document="story", mention=HER, antecedent=MARA)
    desk.do("link", document="story", mention=BOAT, antecedent=None)
    assert len(desk.question(document="story")["candidates"]) == 2
    desk.do("pair", document="story", mention=SHE, other=MARA, same=False)
    assert [each["span"] for each in desk.question(document="story")["candidates"]] == [list(BOAT)]


def test_an_added_mention_and_an_undone_answer_are_asked_about_next(table):
    desk = table([tale(), *TEXTS]).score()
    desk.do("mention", mention=(9, 13), valid=True)
    question = desk.question()
    assert (question["document"], question["mention"]) == ("tale", [9, 13])
    entry = desk.accept(question)
    assert desk.question() != question
    desk.do("undo", entry=entry)
    assert desk.question()["mention"] == question["mention"]
    assert Span(9, 13) in desk.score().desk.shortlist.prospect("tale").assessment.spans


def test_texts_added_later_are_asked_about_and_finished_ones_are_not(table):
    desk = table([story()]).score()
    assert desk.question() is None
    table([tale()])
    desk.project.load_new_texts()
    assert desk.score().question()["document"] == "tale"


def test_retraining_learns_the_answers_and_never_sees_the_test_set(table):
    desk = table(SAMPLE.train[:6])
    folder, names = desk.project.folder, [document.id for document in SAMPLE.train[:6]]
    weights = folder / "model/weights.safetensors"
    for name in names:
        desk.do("set_aside", document=name, test=True)
    untrained = learning.retrain(folder, desk.desk.settings)
    assert untrained["conll_f1"] == untrained["start_conll_f1"]
    assert weights.read_bytes() == (folder / learning.START).read_bytes()
    for name in names[1:]:
        desk.do("set_aside", document=name, test=False)
    assert learning.retrain(folder, desk.desk.settings)["test"] == names[:1]
    assert weights.read_bytes() != (folder / learning.START).read_bytes()
