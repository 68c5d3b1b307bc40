"""What every strategy must do, the documented example included."""

import runpy

import pytest
import torch

from corefnet.active.scores import score_document
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import STRATEGIES
from corefnet.document.closure import UNKNOWN, relations
from corefnet.simulation.annotator import simulated_session
from tests.helpers import MODELS, ROOT, SAMPLE, small_model

ALL = STRATEGIES | {"example": runpy.run_path(ROOT / "docs/examples/own_strategy.py")["select"]}
DOCUMENTS = SAMPLE.train[:3]


def started(strategy, model, mentions, documents=DOCUMENTS):
    settings = ActiveSettings(mentions=mentions, seed_pairs=0, budget=None, round_size=25)
    session, annotator = simulated_session(documents, settings, seed=0)
    session.strategy = strategy
    session.rescore(
        {each.id: score_document(model, model.prepare(each), mentions) for each in session.pool.unfinished()}
    )
    return session, annotator


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(("kind", "mentions"), MODELS)
def test_the_contract(name, kind, mentions):
    options = {"string_match": True, "head_weight": 0.3} if kind == "matrix" else {}
    strategy, model = ALL[name], small_model(kind, mentions=mentions, **options)
    session, annotator = started(strategy, model, mentions)
    first = session.query(20)
    assert first and first == session.query(20), "the same state gives the same tasks"
    shuffled = [document.with_clusters([document.mentions[::2], document.mentions[1::2]]) for document in DOCUMENTS]
    assert first == started(strategy, model, mentions, shuffled)[0].query(20), "hidden labels change nothing"
    # A tensor made without naming its device lands on "meta" here, and fails as it would beside a GPU's.
    with torch.device("meta"):
        assert first == started(strategy, model, mentions)[0].query(20)

    while session.ask_round(annotator):
        tasks = session.query(20)
        assert all(task.kind in strategy.kinds and session.is_open(task) for task in tasks)
        assert session.round < 100, "the tasks run out"
        for completed in session.completed() if session.round == 1 else ():
            labels = session.pool.labels[completed.id]
            places = [completed.mentions.index(span) for span in labels.document.mentions]
            kept = (relations(completed)[places][:, places] == labels.relations) | (labels.relations == UNKNOWN)
            assert kept.all() and not any(map(labels.is_rejected, completed.mentions)), "answers win over the model"
    assert not session.pool.contradictions
    for document in DOCUMENTS:
        labels = session.pool.labels[document.id]
        assert set(labels.document.mentions) <= set(document.mentions)
        assert mentions == "predicted" or (labels.relations == relations(document)).all(), "nothing is left unasked"
    with torch.device("meta"):
        assert model.losses(list(map(model.prepare, session.pool.labelled())), partial=True).isfinite().all()
