"""Scoring a pool of a million pairs and selecting from it."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, count

import torch

from benchmarks.common import corpus, in_turns, matrix_model, ratio, repeated
from corefnet import Document
from corefnet.active.scores import score_document
from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import STRATEGIES
from corefnet.corpus import named
from corefnet.simulation.annotator import instances_of


def pool_of(documents: Sequence[Document], pairs: int) -> list[Document]:
    sizes = [len(instances_of(document)) for document in documents]
    totals = accumulate(sizes[number % len(sizes)] for number in count())
    needed = next(number for number, total in enumerate(totals, start=1) if total >= pairs)
    return [document.unlabelled(keep_mentions=True) for document in repeated(documents, needed)]


def selection(options: Namespace) -> Iterator[str]:
    data = corpus(options, named.litbank)
    pool = pool_of(data.train, 1_000_000)
    model = matrix_model(data, options).to(options.device).eval()
    examples, scores = [model.prepare(document) for document in pool], {}

    @torch.no_grad()
    def forward() -> None:
        for example in examples:
            model(example)

    def score() -> None:
        scores.update({example.document.id: score_document(model, example, "gold") for example in examples})

    def select(session: Session) -> None:
        # Copies, so that nothing is kept from an earlier turn.
        session.rescore({name: replace(each, instances=each.instances[:]) for name, each in scores.items()})
        assert session.query(100)

    sessions = [Session(pool, ActiveSettings(strategy)) for strategy in STRATEGIES]
    bare, scoring, *selecting = in_turns(forward, score, *(partial(select, session) for session in sessions), turns=5)
    yield ratio(f"scoring {len(pool)} documents, against the forward pass alone", scoring, bare)
    for strategy, spent in zip(STRATEGIES, selecting, strict=True):
        yield ratio(f"{strategy}: scoring and selecting, against scoring", scoring + spent, scoring, "at most 1.2")
