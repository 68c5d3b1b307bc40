"""The simulated annotator: the only holder of the pool's gold labels."""

import random
from collections.abc import Sequence

from corefnet.active.answers import Answer, DocumentAnswer, DocumentQuery, MentionAnswer, PairAnswer, PairQuery, Query
from corefnet.active.loop import ActiveLoop
from corefnet.active.settings import ActiveSettings
from corefnet.document import Cluster, Document, Span
from corefnet.errors import ConfigError, InputError
from corefnet.model.base import MAX_SENTENCE_GAP


class Oracle:
    """Reveals what a person's answer would, and no more."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = {document.id: document for document in documents}
        self._cluster_of: dict[str, dict[Span, Cluster]] = {
            document.id: {span: cluster for cluster in document.cluster_spans or () for span in cluster}
            for document in documents
        }

    def __call__(self, query: Query) -> list[Answer]:
        match query:
            case PairQuery():
                return [self._pair(query)]
            case DocumentQuery():
                return [self._document(query)]

    def _pair(self, query: PairQuery) -> Answer:
        cluster_of = self._cluster_of[query.document]
        for span in (query.anaphor, query.antecedent):
            if span not in cluster_of:
                return MentionAnswer(query.document, span, valid=False)
        return PairAnswer(
            query.document, query.anaphor, query.antecedent, query.antecedent in cluster_of[query.anaphor]
        )

    def _is_right(self, document: str, mention: Span, proposal: Span | None) -> bool:
        cluster = self._cluster_of[document].get(mention)
        return cluster is not None and (cluster[0] == mention if proposal is None else proposal in cluster)

    def _document(self, query: DocumentQuery) -> DocumentAnswer:
        document = self._documents[query.document]
        asked = sorted({*document.mentions, *query.proposals})[1:]
        right = sum(
            span in query.proposals and self._is_right(document.id, span, query.proposals[span]) for span in asked
        )
        return DocumentAnswer(document.id, document.cluster_spans or (), len(asked), len(asked) - right, query.pairs)


def simulation(documents: Sequence[Document], settings: ActiveSettings, seed: int) -> tuple[ActiveLoop, Oracle]:
    """Hide the labels of annotated documents behind an oracle, and answer the seed, which no strategy affects."""
    if hidden := [document.id for document in documents if not document.is_annotated]:
        raise InputError(
            f'document "{hidden[0]}" has no complete labels for the simulated annotator. Use annotated documents.'
        )
    if settings.seed_documents >= len(documents):
        raise ConfigError(
            f"active.seed_documents={settings.seed_documents} leaves no pool among {len(documents)} training "
            "documents. Lower it."
        )
    chooser = random.Random(f"seed/{seed}")
    shuffled = chooser.sample(documents, len(documents))
    whole, rest = shuffled[: settings.seed_documents], shuffled[settings.seed_documents :][: settings.pool_documents]
    oracle = Oracle(whole + rest)
    loop = ActiveLoop([document.unlabelled(settings.mentions == "gold") for document in whole + rest], settings, seed)
    for document in whole:
        loop.update(oracle(DocumentQuery(document.id)))
    if settings.seed_pairs:
        pairs = [(document.id, *pair) for document in rest for pair in _instances(document)]
        for pair in chooser.sample(pairs, min(settings.seed_pairs, len(pairs))):
            loop.update(oracle(PairQuery(*pair)))
    return loop, oracle


def _instances(document: Document) -> list[tuple[Span, Span]]:
    spans = document.mentions
    sentences = [document.sentence_of(span.start) for span in spans]
    pairs, first = [], 0
    for position, anaphor in enumerate(spans):
        while sentences[position] - sentences[first] > MAX_SENTENCE_GAP:
            first += 1
        pairs += [(anaphor, antecedent) for antecedent in spans[first:position]]
    return pairs
