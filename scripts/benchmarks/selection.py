"""Scoring a pool of a million pairs and selecting from it, against the model's forward pass."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import accumulate, count

import torch

from benchmarks.common import corpus, in_turns, matrix_model, ratio, repeated
from corefnet import Document
from corefnet.active.scores import score_document
from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import STRATEGIES
from corefnet.corpus import named
from corefnet.model.base import CorefModel, Example
from corefnet.simulation.annotator import instances_of


def pool_of(documents: Sequence[Document], pairs: int) -> list[Document]:
    sizes = [len(instances_of(document)) for document in documents]
    totals = accumulate(sizes[number % len(sizes)] for number in count())
    needed = next(number for number, total in enumerate(totals, start=1) if total >= pairs)
    return [document.unlabelled(keep_mentions=True) for document in repeated(documents, needed)]


def selecting(model: CorefModel, examples: Sequence[Example], session: Session) -> None:
    session.rescore({example.document.id: score_document(model, example, "gold") for example in examples})
    assert session.query(100)


def selection(options: Namespace) -> Iterator[str]:
    data = corpus(options, named.litbank)
    pool = pool_of(data.train, 1_000_000)
    model = matrix_model(data, options).to(options.device).eval()
    examples = [model.prepare(document) for document in pool]

    @torch.no_grad()
    def forward() -> None:
        for example in examples:
            model(example)

    for strategy in STRATEGIES:
        session = Session(pool, ActiveSettings(strategy))
        times = in_turns(lambda: selecting(model, examples, session), forward)  # noqa: B023
        yield ratio(f"{strategy}, over {len(pool)} documents", *times, "at most 1.3")
