import json
from dataclasses import replace

import pytest

from corefnet import ConfigError, InputError, PartialLabels, Span
from corefnet.active.cost import Prices, totals
from corefnet.active.events import DocumentAnswer, Logged, MentionAnswer, PairAnswer, Undo, from_plain, to_plain
from corefnet.active.pool import Pool
from corefnet.active.scores import score_document
from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.active.tasks import DocumentTask
from corefnet.document.closure import UNKNOWN
from corefnet.simulation.annotator import ScriptedAnnotator, simulated_session
from tests.helpers import SAMPLE, small_model, story

MARA, HER, BOAT, SHE, IT = story().mentions
DOCUMENTS = SAMPLE.train[:4]


def scored_session(model, documents=DOCUMENTS, **settings):
    session, annotator = simulated_session(documents, ActiveSettings(**{"seed_pairs": 0} | settings), seed=0)
    session.rescore(
        {
            each.id: score_document(model, model.prepare(each), session.settings.mentions)
            for each in session.pool.unfinished()
        }
    )
    return session, annotator


def test_closure_saves_questions_and_can_be_turned_off():
    asked = {}
    for closure in (True, False):
        session, annotator = scored_session(
            small_model(), [story(), SAMPLE.train[0]], strategy="random", closure=closure, round_size=999, budget=None
        )
        session.ask_round(annotator)
        asked[closure] = sum(entry.answer.document == "story" for entry in session.pool.log)
    assert asked[True] < asked[False] == 10


def test_only_pairs_within_ten_sentences_are_asked():
    document = story().from_sentences("d", [["a"]] * 12, [[(0, 1), (10, 11), (11, 12)]])
    queries = scored_session(small_model(), [document])[0].query(9)
    assert {(query.antecedent.start, query.anaphor.start) for query in queries} == {(0, 10), (10, 11)}


def test_rounds_are_full_and_the_budget_is_exact():
    session, annotator = scored_session(small_model(), round_size=30, budget=70)
    sizes = []
    while not session.is_spent:
        session.ask_round(annotator)
        sizes.append(session.totals.answers)
    assert sizes == [30, 60, 70]


def test_all_strategies_share_a_seed():
    logs = [
        simulated_session(SAMPLE.train, ActiveSettings(name, seed_documents=2), seed)[0].pool.log
        for name, seed in (("random", 1), ("inertial", 1), ("random", 2))
    ]
    assert logs[0] == logs[1] != logs[2] and len(logs[0]) == 102


def test_replaying_part_of_the_log_undoes_the_rest():
    pool = Pool([story().unlabelled(keep_mentions=True)])
    pool.add(PairAnswer("story", HER, MARA, True), 1)
    pool.add(PairAnswer("story", SHE, HER, True), 1)
    assert pool.labels["story"].relation(MARA, SHE) == 1
    pool.replay(pool.log[:1])
    assert pool.labels["story"].relation(MARA, SHE) == UNKNOWN


@pytest.mark.parametrize("given_mentions", [True, False])
def test_an_undo_is_an_event_and_survives_a_replay(given_mentions):
    pool = Pool([story().unlabelled(given_mentions)])
    for event in (PairAnswer("story", HER, MARA, True), PairAnswer("story", SHE, HER, True), Undo("story", 1)):
        pool.add(event, 1)
    for _ in range(2):
        labels = pool.labels["story"]
        assert (labels.relation(MARA, SHE), labels.relation(HER, SHE), len(pool.log)) == (UNKNOWN, 1, 3)
        pool.replay(Logged(round, from_plain(to_plain(event))) for round, event in pool.log)
    with pytest.raises(InputError, match="cannot be undone"):
        pool.add(Undo("story", 1), 1)


def test_without_closure_only_the_same_pair_contradicts():
    pool = Pool([story().unlabelled(keep_mentions=True)], closure=False)
    for answer in ((HER, MARA, True), (SHE, HER, True), (SHE, MARA, False), (SHE, HER, False)):
        pool.add(PairAnswer("story", *answer), 1)
    assert pool.contradictions == 1 and pool.labels["story"].relation(MARA, SHE) == 0


def test_labels_that_contradict_themselves_do_not_block_other_answers():
    muddled = PartialLabels(story().mentions, links=((MARA, HER),), non_links=((MARA, HER), (BOAT, IT)))
    pool = Pool([replace(story().unlabelled(), partial=muddled)])
    pool.add(PairAnswer("story", IT, SHE, True), 1)
    assert not pool.contradictions and pool.labels["story"].relation(SHE, IT) == 1


def test_a_contradiction_is_counted_and_the_earlier_answers_stand():
    pool = Pool([story().unlabelled(keep_mentions=True)])
    for answer in ((HER, MARA, True), (SHE, HER, True), (SHE, MARA, False)):
        pool.add(PairAnswer("story", *answer), 1)
    assert pool.contradictions == 1 and pool.labels["story"].relation(MARA, SHE) == 1


@pytest.mark.parametrize(
    "answer",
    [
        PairAnswer("d", HER, MARA, True),
        MentionAnswer("d", IT, False),
        DocumentAnswer("d", story().cluster_spans, 4, 1, 10),
        DocumentAnswer("d", ()),
    ],
)
def test_answers_survive_json(answer):
    assert repr(from_plain(json.loads(json.dumps(to_plain(answer))))) == repr(answer)


def test_a_round_is_priced_document_by_document():
    log = [
        Logged(round, PairAnswer(name, HER, MARA, True))
        for round, names in enumerate(["z", "aba", "cb"])
        for name in names
    ]
    spent = totals(log, Prices())
    assert (spent.answers, spent.documents, spent.document_changes) == (5, 3, 3)
    assert spent.minutes == pytest.approx((5 * 15.96 + 3 * 40) / 60)


def test_a_whole_document_costs_a_move_and_a_question_for_each_later_mention():
    proposals = {MARA: None, HER: MARA, BOAT: None, SHE: BOAT, IT: None}
    log = [Logged(1, *ScriptedAnnotator([story()])(DocumentTask("story", proposals, pairs=10)))]
    questions = 4 * 15.96 + 2 * 15.57
    assert (totals(log, Prices()).answers, totals(log, Prices()).minutes) == (10, pytest.approx((40 + questions) / 60))
    assert totals(log, Prices(whole_document_share=0.5)).minutes == pytest.approx((40 + questions / 2) / 60)


def test_a_mistyped_strategy_lists_the_valid_ones():
    with pytest.raises(ConfigError, match=r'Did you mean "inertial".*positive_ratio'):
        Session([], ActiveSettings("inertia"))


def test_spans_name_queries():
    (query,) = scored_session(small_model(), [story()])[0].query(1)
    assert query.document == "story" and isinstance(query.anaphor, Span) and query.antecedent < query.anaphor
