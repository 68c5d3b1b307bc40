"""Antecedent questions: what an answer reveals, what it costs, and how each strategy picks."""

import math

import pytest
import torch

from corefnet import Span
from corefnet.active.completion import Stability, with_sure_labels
from corefnet.active.events import AntecedentAnswer, MentionAnswer, PairAnswer, PassageAnswer
from corefnet.active.scores import DocumentScores, score_document
from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import gives
from corefnet.active.strategies import mentions as questions
from corefnet.active.tasks import MentionTask, PairTask, PassageTask
from corefnet.document.closure import DIFFERENT, SAME, UNKNOWN, relations
from corefnet.model.base import instances
from corefnet.model.targets import span_tensor
from corefnet.simulation.annotator import ScriptedAnnotator, simulated_session
from tests.helpers import SAMPLE, active_run, small_model, story

MARA, HER, BOAT, SHE, IT = story().mentions
# "She" is torn between two mentions of one entity; "it" between two entities.
ANTECEDENTS = [
    [1.0, 0, 0, 0, 0],
    [0.99, 0.01, 0, 0, 0],
    [0.1, 0.1, 0.8, 0, 0],
    [0.5, 0.49, 0, 0.01, 0],
    [0.3, 0, 0.4, 0.3, 0],
]


def story_session(**settings):
    session = Session([story().unlabelled(keep_mentions=True)], ActiveSettings(**settings))
    antecedents = torch.tensor(ANTECEDENTS)
    pairs = instances(torch.zeros(5))
    groups = torch.tensor([0, 0, 2, 0, 0])
    session.rescore(
        {
            "story": DocumentScores(
                span_tensor(story().mentions), pairs, antecedents, antecedents, torch.ones(5), torch.eye(5), groups
            )
        }
    )
    return session


def test_entropy_is_over_entities_not_antecedents():
    session = story_session(strategy="entropy")
    assert session.query(9) == [
        MentionTask("story", *each) for each in ((IT, MARA), (BOAT, None), (HER, MARA), (SHE, MARA))
    ]
    assert session.scored("story").entropies[4] == pytest.approx(-0.6 * math.log(0.6) - 0.4 * math.log(0.4))


def test_an_answer_changes_the_next_proposal_at_once():
    session = story_session(strategy="entropy")
    session.record(
        [PairAnswer("story", HER, MARA, True), PairAnswer("story", SHE, HER, True), PairAnswer("story", IT, SHE, False)]
    )
    assert session.scored("story").proposal(IT) == BOAT and {query.mention for query in session.query(9)} == {BOAT, IT}


def test_auto_skips_what_the_model_is_sure_of_and_reads_in_order():
    assert [query.mention for query in story_session(strategy="auto", doubt=0.05, confident_share=0).query(9)] == [
        BOAT,
        IT,
    ]
    assert [query.mention for query in story_session(strategy="auto", confident_share=1).query(9)] == [
        HER,
        BOAT,
        SHE,
        IT,
    ]


def test_coverage_prefers_the_typical_document_and_then_another_kind():
    vectors = torch.tensor([[1.0, 0.2], [1, 0], [1, -0.2], [-1.5, 0.1], [-1.5, -0.1]])
    none = torch.zeros(5, dtype=torch.bool)
    assert questions.added_coverage(vectors, none).argmax() == 1
    assert questions.added_coverage(vectors, torch.arange(5) == 1).argmax() in (3, 4)


def test_the_most_uncertain_passage_comes_first():
    (query,) = story_session(strategy="passage", passage_mentions=3).query()
    assert (query.passage, dict(query.proposals)) == (Span(5, 9), {SHE: MARA, IT: MARA})


def test_descendants_count_the_whole_subtree():
    assert questions.descendants(torch.tensor([0, 0, 1, 1, 4])).tolist() == [4, 3, 1, 1, 1]


def test_near_duplicates_are_discounted_unless_they_propose_another_entity():
    vectors = torch.tensor([[1.0, 0], [1, 0.01], [0, 1], [1, 0]])
    gains = questions.discount_duplicates(torch.tensor([1.0, 2, 1, 1]), vectors, torch.tensor([0, 0, 0, 3]))
    assert gains.tolist() == pytest.approx([0.3, 2, 1, 1])


@pytest.mark.parametrize(("opening", "expected"), [(0.0, [0, 1]), (60.0, [1, 2])])
def test_a_document_is_opened_only_if_its_questions_repay_the_reading(opening, expected):
    gains, documents = torch.tensor([1.0, 0.9, 0.8, 0.7]), torch.tensor([0, 1, 1, 1])
    assert (
        questions.worth_asking(gains, torch.full((4,), 16.0), documents, torch.full((2,), opening), 2).tolist()
        == expected
    )


@pytest.mark.parametrize(
    ("mention", "proposal", "expected", "seconds"),
    [
        (SHE, MARA, AntecedentAnswer("story", SHE, MARA), 15.96),
        (BOAT, None, AntecedentAnswer("story", BOAT, None), 15.96),
        (SHE, BOAT, AntecedentAnswer("story", SHE, HER, True, BOAT), 31.53),
        (BOAT, HER, AntecedentAnswer("story", BOAT, None, True, HER), 31.53),
        (Span(1, 2), None, MentionAnswer("story", Span(1, 2), False), 31.53),
    ],
)
def test_the_oracle_names_one_antecedent_at_the_stated_price(mention, proposal, expected, seconds):
    assert ScriptedAnnotator([story()])(MentionTask("story", mention, proposal)) == [expected]
    assert ActiveSettings().prices.seconds(expected) == pytest.approx(seconds)


def test_an_answer_reveals_its_link_and_the_rejected_proposal_only():
    session = story_session()
    session.record([AntecedentAnswer("story", SHE, HER, True, BOAT)])
    known = session.pool.labels["story"]
    assert [known.relation(SHE, other) for other in (MARA, HER, BOAT, IT)] == [UNKNOWN, SAME, DIFFERENT, UNKNOWN]


def test_reading_a_passage_finds_missed_mentions_and_rules_out_the_rest():
    session = Session([story().unlabelled()], ActiveSettings())
    answers = ScriptedAnnotator([story()])(PassageTask("story", Span(5, 9), {SHE: MARA}))
    assert answers[1:] == [AntecedentAnswer("story", IT, BOAT, corrected=True), PassageAnswer("story", Span(5, 9))]
    session.record(answers)
    assert [session.pool.labels["story"].is_rejected(Span(start, start + 1)) for start in (1, 6, 7)] == [
        False,
        True,
        False,
    ]


def test_mistakes_come_at_their_rate_and_repeat():
    queries = [PairTask(each.id, later, each.mentions[0]) for each in SAMPLE.train for later in each.mentions[1:]]
    honest, sloppy = ScriptedAnnotator(SAMPLE.train), ScriptedAnnotator(SAMPLE.train, mistake_rate=0.2)
    assert 0.14 < sum(honest(query) != sloppy(query) for query in queries) / len(queries) < 0.26
    assert list(map(sloppy, queries)) == list(map(sloppy, queries))


def scored(model, **settings):
    session, annotator = simulated_session(
        SAMPLE.train[:6], ActiveSettings(**{"seed_pairs": 30, "budget": None} | settings), seed=0
    )
    session.rescore(
        {
            each.id: score_document(model, model.prepare(each), session.settings.mentions)
            for each in session.pool.unfinished()
        }
    )
    return session, annotator


@pytest.mark.parametrize("strategy", ["random_mention", "entropy", "passage", "cost_aware", "auto"])
def test_contradictions_are_counted_and_the_questions_still_run_out(strategy):
    session, annotator = scored(small_model("ranking"), strategy=strategy, mistake_rate=0.4)
    while session.ask_round(annotator):
        assert session.round < 10
    assert session.pool.contradictions > 0


def test_completion_follows_the_model_until_an_answer_forbids_it():
    session = story_session()
    assert session.completed()[0].cluster_spans == ((MARA, HER, SHE, IT), (BOAT,))
    session.record([PairAnswer("story", IT, MARA, False)])
    assert session.completed()[0].cluster_spans == story().cluster_spans


@pytest.mark.parametrize("strategy", ["random", "entropy", "auto"])
def test_rounds_of_minutes_keep_to_their_schedule(strategy):
    session, annotator = scored(
        small_model("ranking"), strategy=strategy, round_minutes=4, round_growth=2, budget_minutes=20
    )
    ends = []
    while not session.is_spent:
        session.ask_round(annotator)
        ends.append(session.totals.minutes)
    assert [due <= end < due + 1.2 for end, due in zip(ends, (4, 12, 20), strict=True)] == [True] * 3


def test_stability_counts_unchanged_rounds_in_a_row():
    stability, counts = Stability(), []
    for document in (story(), story(), story(), story().with_clusters([story().mentions])):
        stability.add([document], 97)
        counts.append(stability.rounds)
    assert counts == [0, 1, 2, 0]


def test_a_run_stops_when_predictions_stop_changing(caplog):
    assert active_run(small_model(), budget=None, stable_rounds=2, stable_f1=10).loop.round == 2
    assert "stopped changing" in caplog.text


def test_auto_chooses_again_once_a_correction_is_likely():
    session = story_session(strategy="auto", confident_share=1)
    assessment = session.scored("story").scores
    assessment.antecedents[2] = torch.tensor([0.25, 0.2, 0.55, 0, 0])
    assert [query.mention for query in session.query(9)] == [HER, BOAT]


def test_trusted_decisions_join_the_answers_and_never_override_them():
    for trust, her_and_mara in ((0.0, UNKNOWN), (0.1, SAME)):
        session = story_session()
        session.record([AntecedentAnswer("story", IT, BOAT)])
        known = relations(with_sure_labels(session.scored("story"), trust))
        assert (known[1, 0], known[4, 2]) == (her_and_mara, SAME) and known[4, 0] != SAME
        assert session.pool.labels["story"].relation(HER, MARA) == UNKNOWN


def test_trust_is_what_the_strategy_declares_whatever_it_is_called():
    declared = gives("mention", trust=0.3)(lambda pool, count: [])
    assert Session([], ActiveSettings("auto"), strategy=declared).trust == 0.3
    assert Session([], ActiveSettings("auto", trust=0.1)).trust == 0.1
    assert [Session([], ActiveSettings("auto", each)).trust for each in ("gold", "predicted")] == [1, 0]
