"""A study's settings, and the documents that each of its protocols gives a cell."""

import random
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from corefnet.active.settings import ActiveSettings
from corefnet.corpus.named import Corpus
from corefnet.document import Document, Span
from corefnet.errors import ConfigError
from corefnet.settings import bounded

FOLDS = 10
Protocol = Literal["splits", "documents", "instances"]


@dataclass(frozen=True)
class StudySettings:
    #: Strategies, or keys of ``variants``.
    strategies: tuple[str, ...] = ()
    #: Named changes to the ``active`` settings, each with the ``strategy`` it runs, and to those of ``optimiser``.
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    folds: tuple[int, ...] = (0,)
    seeds: tuple[int, ...] = (0,)
    #: "paper" is folds of instances for the pair strategies, and folds of documents for the others.
    protocol: Literal["splits", "documents", "instances", "paper"] = "splits"
    #: A fixed random subset of the training documents, each cut after this many mentions.
    documents: int | None = bounded(None, gt=0)
    cut_mentions: int | None = bounded(None, gt=1)
    full: bool = True
    dilute: bool = False
    #: The split that the report shows. Use dev while choosing settings. Without a test split, it is dev.
    split: Literal["dev", "test"] = "test"
    metric: Literal["pair_f1", "conll_f1"] = "pair_f1"
    #: Other prices for the same answers, each giving the report another table.
    reprice: dict[str, dict[str, float]] = field(default_factory=dict)
    #: The report has a table of the scores after so many minutes.
    at_minutes: tuple[float, ...] = ()


def cut_after(document: Document, mentions: int) -> Document:
    """The document up to the end of the sentence of its nth mention, with just those mentions."""
    kept = set(document.mentions[:mentions])
    if len(kept) == len(document.mentions):
        return document
    end = document.sentence_ends[document.sentence_of(max(span.end for span in kept) - 1)]
    clusters = [[span for span in cluster if span in kept] for cluster in document.cluster_spans or ()]
    return replace(document.with_clusters(clusters).excerpt(Span(0, end)), id=document.id)


def arrange(
    corpus: Corpus, study: StudySettings, protocol: Protocol, active: ActiveSettings, fold: int, seed: int
) -> tuple[Corpus, ActiveSettings]:
    """The cell's documents, with its seed documents first and only its pool after them."""
    documents = corpus.train
    if study.documents:
        if study.documents > len(documents):
            raise ConfigError(
                f"documents={study.documents} is more than the {len(documents)} of {corpus.name}. Lower it."
            )
        documents = random.Random(0).sample(documents, study.documents)
    if study.cut_mentions:
        documents = [cut_after(document, study.cut_mentions) for document in documents]
    documents = random.Random(f"study/{seed}").sample(documents, len(documents))
    if protocol == "splits":
        first, pool = documents[: active.seed_documents], documents[active.seed_documents :]
        return replace(corpus, train=first + pool[: active.pool_documents]), active
    if protocol == "instances":
        return replace(corpus, train=documents, dev=[], test=[]), active
    if len(documents) < FOLDS:
        raise ConfigError(
            f"ten folds need ten training documents, and {corpus.name} has {len(documents)}. Use protocol=splits."
        )
    first, validation = (documents[(fold + step) % FOLDS :: FOLDS] for step in (0, 1))
    pool = [document for index, document in enumerate(documents) if (index - fold) % FOLDS > 1]
    active = replace(active, seed_documents=len(first), seed_pairs=0)
    return replace(corpus, train=first + pool[: active.pool_documents], dev=validation, test=[]), active
