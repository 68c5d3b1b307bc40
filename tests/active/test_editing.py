"""The editor's labels, its suggestions, and the scripted annotator who works in it."""

from dataclasses import replace

import pytest

from corefnet import Document, Span
from corefnet.active.cost import Prices, totals
from corefnet.active.estimate import corrected_passages, estimate, has_levelled
from corefnet.active.events import Confirm, CopiesAnswer, Draft, Edit, Logged, Merge, PairAnswer, Undo
from corefnet.active.learner import Learner
from corefnet.active.pool import Pool
from corefnet.active.scores import score_document
from corefnet.active.settings import PAGE
from corefnet.active.suggestions import confirmation, shown
from corefnet.active.tasks import EditTask
from corefnet.document.closure import DIFFERENT, UNKNOWN, linked_clusters
from corefnet.metrics import score_documents
from corefnet.model.openings import labelled_part
from corefnet.model.saving import load_model
from corefnet.model.targets import span_tensor
from corefnet.simulation.annotator import ScriptedAnnotator, simulated_session
from corefnet.training.data import CorefDataModule
from corefnet.training.module import CorefModule, OptimiserSettings
from tests.helpers import SAMPLE, small_model

TEXT = Document.from_sentences(
    "d", [each.split() for each in ("Shh binds Ptc .", "Shh is lost , and it fails .", "The mutant Shh and Ptc stay .")]
)
SHH, PTC, SHH_2, IT, SHH_3, PTC_2 = (Span(at, at + 1) for at in (0, 2, 4, 9, 14, 16))
MUTANT, WHOLE = Span(12, 15), Span(0, 19)


def after(*events):
    pool = Pool([TEXT])
    for event in events:
        pool.add(event, 1)
    return pool.labels["d"]


def screen(*events):
    labels = after(*events)
    return shown(labels.document, labels.marking)


def test_a_guess_is_no_label_and_an_edit_checks_only_what_it_names():
    draft = Draft("d", WHOLE, ((SHH, SHH_2), (PTC, IT)))
    assert not after(draft).document.has_labels
    labels = after(draft, Edit("d", 1, (IT,)))
    assert labels.document.mentions == (IT,) and labels.relation(SHH, IT) == UNKNOWN


def test_a_confirmed_passage_says_where_there_is_no_mention():
    labels = after(Confirm("d", Span(0, 12), ((SHH, SHH_2), (PTC,))))
    assert labels.is_rejected(IT) and not labels.is_rejected(PTC_2) and labels.relation(SHH, PTC) == DIFFERENT


def test_moving_the_middle_of_a_chain_leaves_both_entities_whole():
    labels = after(Confirm("d", WHOLE, ((SHH, SHH_2, SHH_3), (PTC, PTC_2))), Edit("d", 2, (SHH_2,)))
    assert labels.document.cluster_spans == ((SHH, SHH_3), (PTC, SHH_2, PTC_2))
    assert after(Confirm("d", WHOLE, ((SHH,), (PTC,))), Merge("d", 2, 1)).document.cluster_spans == ((SHH, PTC),)


def test_answers_to_questions_and_edits_share_one_set_of_labels():
    labels = after(PairAnswer("d", SHH_2, SHH, True), PairAnswer("d", PTC_2, SHH, False), Edit("d", 1, (IT,)))
    assert (SHH, SHH_2, IT) in linked_clusters(labels.document) and labels.relation(IT, PTC_2) == DIFFERENT


def test_a_correction_is_carried_to_later_copies_in_unconfirmed_text_only():
    draft = Draft("d", WHOLE, ((MUTANT,),))
    assert screen(draft, Edit("d", 2, (SHH,))).suggested == {SHH_2}, "not the end of a longer mention"
    assert screen(draft, Edit("d", 2, (PTC_2,))).suggested == set(), "never backward"
    assert screen(replace(draft, suggests=False), Edit("d", 2, (SHH,))).suggested == set()
    confirmed = (Confirm("d", Span(0, 12), ()), Draft("d", Span(12, 19)), Edit("d", 1, (SHH,)))
    assert SHH_2 not in screen(*confirmed).entities


def test_a_drop_withdraws_later_guesses_and_the_confirmation_is_what_is_shown():
    labels = after(Draft("d", WHOLE, ((SHH, SHH_2), (PTC, PTC_2))), Edit("d", dropped=(PTC,)))
    assert shown(TEXT, labels.marking).withdrawn == {PTC_2}
    assert confirmation(TEXT, labels.marking).clusters == ((SHH, SHH_2),)


def test_undoing_a_confirmation_brings_back_its_passage_and_not_the_next():
    first = Span(0, 4)
    labels = after(
        Draft("d", first, ((SHH,),)), Confirm("d", first, ((SHH,),)), Draft("d", Span(4, 12), ((IT,),)), Undo("d", 2)
    )
    assert (labels.marking.passage, dict(labels.marking.guessed)) == (first, {SHH: 1})


def test_the_prices_of_a_passage():
    events = [
        Draft("d", WHOLE, ((SHH, IT),)),
        Edit("d", dropped=(IT,)),
        Edit("d", 1, (SHH_2,)),
        Confirm("d", WHOLE, ((SHH, SHH_2),)),
        CopiesAnswer("d", 1, (SHH_3,), (PTC,), words=34),
    ]
    seconds = 40 + 3 + 15.57 + 19 * 0.25 + 2 * 3 + (34 * 0.25 + 3 + 3)
    assert totals([Logged(1, event) for event in events], Prices()).minutes == pytest.approx(seconds / 60)


def worked_through(strategy, keeps_singletons=True, **options):
    documents = SAMPLE.train[:4]
    settings = replace(PAGE, strategy=strategy, passage_tokens=8, visit_tokens=16, **options)
    session, annotator = simulated_session(documents, settings, seed=0, keeps_singletons=keeps_singletons)
    model = small_model("ranking", keeps_singletons=keeps_singletons)
    session.rescore(
        {each.id: score_document(model, model.prepare(each), "predicted") for each in session.pool.unfinished()}
    )
    while session.ask_round(annotator):
        assert session.round < 200
    return session, score_documents(documents, session.pool.labelled(), keeps_singletons)["conll_f1"]


@pytest.mark.parametrize("keeps_singletons", [True, False])
@pytest.mark.parametrize(
    ("strategy", "options"), [("auto", {}), ("auto", {"copies_tasks": 2}), ("random_document", {}), ("by_hand", {})]
)
def test_the_scripted_annotator_ends_with_the_gold_labels(strategy, options, keeps_singletons):
    session, score = worked_through(strategy, keeps_singletons, **options)
    assert score == pytest.approx(100)
    drafts = [event for _, event in session.pool.log if isinstance(event, Draft)]
    assert any(each.clusters or each.suggests for each in drafts) == (strategy != "by_hand")
    assert (session.totals.document_changes > 4) == (strategy == "auto"), "the baselines finish each document"


def test_overlooked_errors_stay_in_the_labels():
    assert 40 < worked_through("auto", overlook_rate=0.2)[1] < 97


def test_the_annotator_does_not_know_of_partners_that_it_has_not_read():
    annotator = ScriptedAnnotator([TEXT.with_clusters([[PTC, PTC_2]])], keeps_singletons=False)
    first = annotator(EditTask("d", Span(0, 12), draft=Draft("d", Span(0, 12))))
    assert not first[-1].spans
    second = annotator(EditTask("d", Span(12, 19), after(*first).marking, Draft("d", Span(12, 19))))
    assert after(*first, *second).document.cluster_spans == ((PTC, PTC_2),)


def test_no_partner_so_far_is_not_learned_as_no_mention():
    model = small_model("ranking", keeps_singletons=False)
    document = after(Confirm("d", Span(0, 12), ((SHH, SHH_2), (IT,)))).document
    part = labelled_part(model, model.prepare(document))
    assert len(part.document.tokens) == 12 and model.loss(part, partial=True).isfinite()
    assert part.targets.validity(span_tensor([SHH, PTC, IT, Span(1, 2)])).tolist() == [1, -1, -1, 0]


def test_the_estimate_scores_proposals_against_their_corrections():
    def passages(*proposals):
        texts = [Document.from_sentences(str(at), [["word"] * 1000]) for at in range(len(proposals))]
        pool = Pool(texts)
        for text, proposal in zip(texts, proposals, strict=True):
            pool.add(Draft(text.id, Span(0, 1000), (proposal,)), 1)
            pool.add(Confirm(text.id, Span(0, 1000), ((SHH, SHH_2),)), 1)
        return corrected_passages(pool)

    right, wrong = (SHH, SHH_2), (PTC, IT)
    assert estimate(passages(wrong, wrong, right, wrong), False) == pytest.approx(50)
    assert estimate(passages(*[wrong] * 3, *[right] * 5), False) == pytest.approx(100)
    assert not has_levelled(passages(*[wrong] * 10, *[right] * 5), False)
    assert has_levelled(passages(*[right] * 15), False) and not has_levelled(passages(*[right] * 9), False)


@pytest.mark.parametrize(("learning_rate", "is_kept"), [(1e-4, True), (1.0, False)])
def test_a_model_that_reads_the_newest_passages_worse_is_not_used(learning_rate, is_kept):
    model, pool = load_model("en-fast"), Pool([each.unlabelled() for each in SAMPLE.train[:12]])
    for gold in SAMPLE.train[:12]:
        pool.add(Confirm(gold.id, Span(0, len(gold.tokens)), gold.cluster_spans), 1)
    before = model.fine.weight.clone()
    module = CorefModule.of(model, OptimiserSettings(learning_rate), keep_latest=True)
    learner = Learner(module, CorefDataModule(model, []), replace(PAGE, steps_per_round=6, steps_per_mention=0))
    learner.learn(pool)
    assert learner.is_kept == is_kept != model.fine.weight.equal(before)
