"""A study and the page are one system: the same annotator and seed give the same log, labels and model."""

from dataclasses import replace
from itertools import product

import pytest
import torch
from hydra import compose, initialize_config_dir

from corefnet import Resolver
from corefnet.active.callback import AcquisitionCallback
from corefnet.active.events import AntecedentAnswer, MentionAnswer, PairAnswer, Undo
from corefnet.active.learner import PAGE_OPTIMISER
from corefnet.active.session import Session
from corefnet.active.settings import PAGE
from corefnet.locations import CONF
from corefnet.metrics import score_documents
from corefnet.model.saving import load_model, save_model
from corefnet.runs.config import run_settings, to_plain
from corefnet.simulation.annotator import ScriptedAnnotator
from corefnet.training.data import CorefDataModule
from corefnet.training.fitting import fit, make_trainer
from corefnet.training.module import CorefModule
from scripts.benchmarks.annotator import Client
from tests.annotation.helpers import Table
from tests.helpers import SAMPLE, small_model

GOLD, ROUNDS = SAMPLE.train[:6], 2


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """A model that has begun to find mentions, and has much left to learn."""
    model, folder = small_model("ranking"), tmp_path_factory.mktemp("start") / "model"
    fit(
        make_trainer(max_epochs=15, accelerator="cpu"), CorefModule.of(model), CorefDataModule(model, SAMPLE.train[-3:])
    )
    save_model(model, folder)
    return folder


def wavering():
    """The scripted annotator, who also takes back an answer, and later contradicts one."""
    honest, said = ScriptedAnnotator(GOLD), []

    def annotate(task):
        events = honest(task)
        kinds = [event.kind for event in said]
        if "undo" not in kinds:
            events.append(Undo(task.document, len(said) + len(events)))
        elif not any(isinstance(event, MentionAnswer) and event.author for event in said):
            named = [each.spans[0] for each in events if isinstance(each, PairAnswer | AntecedentAnswer)]
            events += [MentionAnswer(task.document, span, False, author="slip") for span in named[:1]]
        said.extend(events)
        return [replace(event, author="") for event in events]

    return annotate


@pytest.mark.parametrize(
    ("strategy", "mentions"),
    [*product(["uncertainty", "entropy", "passage"], ["predicted", "gold"]), ("auto", "predicted")],
)
def test_in_process_and_over_http(start, tmp_path, strategy, mentions):
    texts = [document.unlabelled(keep_mentions=mentions == "gold") for document in GOLD]
    settings = replace(PAGE, strategy=strategy, mentions=mentions, round_size=20, rounds=ROUNDS)
    model, session = load_model(start), Session(texts, settings)
    model.count_copies()  # As active=page does.
    module = CorefModule.of(model, PAGE_OPTIMISER, keep_latest=True)
    callback = AcquisitionCallback(session, wavering(), SAMPLE.test, pretrained=True)
    fit(make_trainer([callback], max_epochs=-1, accelerator="cpu"), module, CorefDataModule(model, []))

    page = Table(tmp_path / "project", start, texts, strategy, settings=settings)
    client, annotate = Client(page.client, editor=True), wavering()
    for _ in range(ROUNDS):
        page.score()
        while not page.team.session.is_round_over:
            task = client.task()
            for event in annotate(task):
                client.send(event)
        page.background.retrain()

    pool = page.project.pool
    assert [(round, replace(event, author="")) for round, event in pool.log] == session.pool.log
    assert pool.contradictions == session.pool.contradictions == (strategy != "auto"), "edits cannot contradict"
    assert sum(isinstance(event, Undo) for _, event in pool.log) == 1
    assert pool.labelled() == session.pool.labelled()
    resolver = Resolver.load(page.project.folder, "cpu")
    torch.testing.assert_close(resolver.model.state_dict(), module.kept_model().state_dict(), atol=0, rtol=0)
    response = resolver.resolve(SAMPLE.test, gold_mentions=mentions == "gold")
    assert score_documents(SAMPLE.test, response, False)["conll_f1"] == pytest.approx(callback.curve[-1]["conll_f1"])


@pytest.mark.parametrize("strategy", ["uncertainty", "entropy", "passage"])
def test_the_pages_question_is_a_step_of_the_sessions_task(start, tmp_path, strategy):
    page = Table(tmp_path / "project", start, [document.unlabelled() for document in GOLD], strategy).score()
    for _ in range(10):
        question, task = page.question(), page.get("task", author="ana")["task"]
        subject = {"pair": "anaphor", "mention": "mention", "passage": "passage"}[task["kind"]]
        assert (task["document"], task[subject]) == (question["document"], question["passage"] or question["mention"])
        page.accept(question)


def test_the_option_active_page_is_what_the_page_does():
    with initialize_config_dir(str(CONF), version_base="1.3"):
        settings = run_settings(to_plain(compose("train", ["model=ranking", "active=page"])))
    assert (replace(settings.active, budget=None), settings.optimiser) == (PAGE, PAGE_OPTIMISER)
