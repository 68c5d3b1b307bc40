import json

import pytest
import torch

from corefnet import ConfigError, Span
from corefnet.active.answers import (
    DocumentAnswer,
    DocumentQuery,
    Logged,
    MentionAnswer,
    PairAnswer,
    from_plain,
    to_plain,
)
from corefnet.active.assessment import assess
from corefnet.active.cost import Prices, totals
from corefnet.active.loop import ActiveLoop
from corefnet.active.oracle import Oracle, simulation
from corefnet.active.pool import Pool
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import STRATEGIES
from corefnet.closure import UNKNOWN
from tests.helpers import MODELS, SAMPLE, small_model, story

MARA, HER, BOAT, SHE, IT = story().mentions
DOCUMENTS = SAMPLE.train[:4]


def scored_loop(model, documents=DOCUMENTS, **settings):
    loop, oracle = simulation(documents, ActiveSettings(**{"seed_pairs": 0} | settings), seed=0)
    loop.rescore(
        {each.id: assess(model, model.prepare(each), loop.settings.mentions) for each in loop.pool.unfinished()}
    )
    return loop, oracle


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("kind", ["matrix", "ranking"])
def test_every_strategy_asks_only_open_questions_until_none_is_left(strategy, kind):
    loop, oracle = scored_loop(small_model(kind), strategy=strategy, budget=None)
    assert loop.query(5) == loop.query(5)

    def answer(query):
        assert loop.is_open(query)
        return oracle(query)

    while loop.ask_round(answer):
        assert loop.round < 50
    for document in DOCUMENTS:
        known = loop.pool.knowledge[document.id]
        assert (known.relations == Pool([document]).knowledge[document.id].relations).all()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_hidden_labels_do_not_change_a_rounds_selection(strategy):
    shuffled = [document.with_clusters([document.mentions[::2], document.mentions[1::2]]) for document in DOCUMENTS]
    model = small_model()
    first, second = (
        scored_loop(model, documents, strategy=strategy)[0].query(20) for documents in (DOCUMENTS, shuffled)
    )
    assert first and first == second


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_works_on_predicted_mentions(strategy):
    loop, oracle = scored_loop(small_model("ranking"), strategy=strategy, mentions="predicted")
    assert loop.ask_round(oracle) and not loop.pool.contradictions
    for document in DOCUMENTS:
        assert set(loop.pool.knowledge[document.id].document.mentions) <= set(document.mentions)


def test_closure_saves_questions_and_can_be_turned_off():
    asked = {}
    for closure in (True, False):
        loop, oracle = scored_loop(
            small_model(), [story(), SAMPLE.train[0]], strategy="random", closure=closure, round_size=999, budget=None
        )
        loop.ask_round(oracle)
        asked[closure] = sum(entry.answer.document == "story" for entry in loop.pool.log)
    assert asked[True] < asked[False] == 10


def test_only_pairs_within_ten_sentences_are_asked():
    document = story().from_sentences("d", [["a"]] * 12, [[(0, 1), (10, 11), (11, 12)]])
    queries = scored_loop(small_model(), [document])[0].query(9)
    assert {(query.antecedent.start, query.anaphor.start) for query in queries} == {(0, 10), (10, 11)}


def test_rounds_are_full_and_the_budget_is_exact():
    loop, oracle = scored_loop(small_model(), round_size=30, budget=70)
    sizes = []
    while not loop.is_spent:
        loop.ask_round(oracle)
        sizes.append(loop.totals.answers)
    assert sizes == [30, 60, 70]


def test_all_strategies_share_a_seed():
    logs = [
        simulation(SAMPLE.train, ActiveSettings(name, seed_documents=2), seed)[0].pool.log
        for name, seed in (("random", 1), ("inertial", 1), ("random", 2))
    ]
    assert logs[0] == logs[1] != logs[2] and len(logs[0]) == 102


def test_replaying_part_of_the_log_undoes_the_rest():
    pool = Pool([story().unlabelled(keep_mentions=True)])
    pool.add(PairAnswer("story", HER, MARA, True), 1)
    pool.add(PairAnswer("story", SHE, HER, True), 1)
    assert pool.knowledge["story"].relation(MARA, SHE) == 1
    pool.replay(pool.log[:1])
    assert pool.knowledge["story"].relation(MARA, SHE) == UNKNOWN


def test_a_contradiction_is_counted_and_the_earlier_answers_stand():
    pool = Pool([story().unlabelled(keep_mentions=True)])
    for answer in ((HER, MARA, True), (SHE, HER, True), (SHE, MARA, False)):
        pool.add(PairAnswer("story", *answer), 1)
    assert pool.contradictions == 1 and pool.knowledge["story"].relation(MARA, SHE) == 1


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
    log = [Logged(1, *Oracle([story()])(DocumentQuery("story", proposals, pairs=10)))]
    questions = 4 * 15.96 + 2 * 15.57
    assert (totals(log, Prices()).answers, totals(log, Prices()).minutes) == (10, pytest.approx((40 + questions) / 60))
    assert totals(log, Prices(whole_document_share=0.5)).minutes == pytest.approx((40 + questions / 2) / 60)


def test_a_mistyped_strategy_lists_the_valid_ones():
    with pytest.raises(ConfigError, match=r'Did you mean "inertial".*positive_ratio'):
        ActiveLoop([], ActiveSettings("inertia"))


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(("kind", "mentions"), MODELS)
def test_nothing_is_made_on_the_default_device(strategy, kind, mentions):
    """A tensor made without naming its device lands on "meta" here, and fails as it would beside a GPU's."""
    options = {"string_match": True, "head_weight": 0.3} if kind == "matrix" else {}
    model = small_model(kind, mentions=mentions, **options)

    def run():
        loop, oracle = scored_loop(model, strategy=strategy, mentions=mentions, round_size=5)
        loop.ask_round(oracle)
        example = model.prepare(loop.pool.labelled()[0])
        losses = model.losses([example, model.prepare(SAMPLE.train[0])], partial=True)
        return loop.pool.log, losses.tolist(), model.decode(model(example, mentions))

    expected = run()
    with torch.device("meta"):
        assert run() == expected


def test_spans_name_queries():
    (query,) = scored_loop(small_model(), [story()])[0].query(1)
    assert query.document == "story" and isinstance(query.anaphor, Span) and query.antecedent < query.anaphor
