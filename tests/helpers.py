"""Small documents and models. Needs only torch, so that the GPU tests can use it."""

from pathlib import Path
from typing import NamedTuple

import torch

from corefnet import Document
from corefnet.active.callback import AcquisitionCallback
from corefnet.active.settings import ActiveSettings
from corefnet.corpus.sample import sample
from corefnet.model.base import Scheme
from corefnet.model.embedders.words import WordEmbedder
from corefnet.model.matrix import MatrixModel, MatrixSettings
from corefnet.model.ranking import RankingModel, RankingSettings
from corefnet.simulation.annotator import simulated_session
from corefnet.training.data import CorefDataModule
from corefnet.training.fitting import fit, make_trainer
from corefnet.training.module import CorefModule

ROOT = Path(__file__).parent.parent
SAMPLE = sample()
MODELS = [("matrix", "gold"), ("matrix", "predicted"), ("ranking", "gold"), ("ranking", "predicted")]
QUICK = ("trainer.accelerator=cpu", "trainer.enable_progress_bar=false", "model.hidden_size=16")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def story():
    sentences = ["Mara sold her boat .".split(), "She misses it .".split()]
    return Document.from_sentences("story", sentences, [[(0, 1), (2, 3), (5, 6)], [(2, 4), (7, 8)]])


def word_embedder(documents, width=12):
    words = sorted({token.lower() for document in documents for token in document.tokens})
    return WordEmbedder.from_vectors(words, torch.randn(len(words), width), documents)


def small_model(kind="matrix", embedder=None, keeps_singletons=False, **settings):
    torch.manual_seed(0)
    embedder = embedder or word_embedder(SAMPLE.train)
    schemes = [Scheme("ontonotes", keeps_singletons)]
    if kind == "matrix":
        return MatrixModel(MatrixSettings(hidden_size=16, **settings), embedder, schemes).eval()
    return RankingModel(RankingSettings(hidden_size=16, pair_size=8, **settings), embedder, schemes).eval()


def active_run(model, documents=None, callbacks=(), trainer=None, resume_from=None, **settings):
    """A short simulated run; returns its callback."""
    defaults = {"seed_pairs": 20, "round_size": 10, "budget": 30, "seed_steps": 4, "steps_per_round": 3}
    documents = documents or SAMPLE.train[:8]
    session, annotator = simulated_session(documents, ActiveSettings(**defaults | settings), seed=0)
    callback = AcquisitionCallback(session, annotator, SAMPLE.test[:2])
    module = CorefModule.of(model, partial=True, keep_latest=True)
    runner = make_trainer([callback, *callbacks], max_epochs=-1, **{"accelerator": "cpu"} | (trainer or {}))
    fit(runner, module, CorefDataModule(model, [], SAMPLE.dev[:3]), resume_from)
    return callback
