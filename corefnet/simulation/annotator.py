"""The scripted annotator: the only holder of the pool's gold labels."""

import random
from collections import namedtuple
from collections.abc import Sequence
from functools import partial

from corefnet.active.events import (
    Answer,
    AntecedentAnswer,
    DocumentAnswer,
    Event,
    MentionAnswer,
    PairAnswer,
    PassageAnswer,
)
from corefnet.active.loop import ActiveLoop
from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.active.tasks import (
    CopiesTask,
    DocumentTask,
    EditTask,
    MentionTask,
    PairTask,
    PassageTask,
    Proposals,
    Task,
)
from corefnet.document import Cluster, Document, Span
from corefnet.document.closure import components
from corefnet.errors import ConfigError, InputError
from corefnet.model.base import MAX_SENTENCE_GAP
from corefnet.model.decoding import clusters_of
from corefnet.simulation.editing import ScriptedEditor

# A mistaken antecedent is one of this many mentions before the anaphor, or "new entity".
_CONFUSABLE = 10
_PairQuery = namedtuple("PairQuery", "document anaphor antecedent")  # type: ignore[name-match]


class ScriptedAnnotator:
    """Reveals what a person's answer would, and no more. It errs in a share ``mistake_rate`` of its decisions."""

    def __init__(
        self,
        documents: Sequence[Document],
        mistake_rate: float = 0.0,
        seed: int = 0,
        overlook_rate: float = 0.0,
        keeps_singletons: bool = True,
    ) -> None:
        self.mistake_rate, self.seed, self.overlook_rate = mistake_rate, seed, overlook_rate
        self._editors = {
            document.id: ScriptedEditor(document, keeps_singletons, partial(self._overlooks, document.id))
            for document in documents
        }
        self._documents = {document.id: document for document in documents}
        self._cluster_of: dict[str, dict[Span, Cluster]] = {
            document.id: {span: cluster for cluster in document.cluster_spans or () for span in cluster}
            for document in documents
        }

    def __call__(self, task: Task) -> list[Event]:
        match task:
            case PairTask():
                return [self._pair(task)]
            case MentionTask():
                return [self._antecedent(task.document, task.mention, {task.mention: task.proposal})]
            case PassageTask():
                present = filter(task.passage.contains, self._documents[task.document].mentions)
                asked = sorted({*present, *task.proposals} - task.settled)
                answers = [self._antecedent(task.document, span, task.proposals) for span in asked]
                return [*answers, PassageAnswer(task.document, task.passage)]
            case DocumentTask():
                return [self._document(task)]
            case EditTask():
                return self._editors[task.document].passage(task)
            case CopiesTask():
                return [self._editors[task.document].copies(task)]

    def _overlooks(self, document: str, span: Span) -> bool:
        return random.Random(f"{self.seed}/{document}/{span}").random() < self.overlook_rate

    def _slip(self, *question: object) -> random.Random | None:
        """Randomness for a wrong answer, if this question gets one. The same question always does or never does."""
        if not self.mistake_rate:
            return None
        chance = random.Random(f"{self.seed}/{question}")
        return chance if chance.random() < self.mistake_rate else None

    def _pair(self, task: PairTask) -> Answer:
        cluster_of = self._cluster_of[task.document]
        for span in (task.anaphor, task.antecedent):
            if span not in cluster_of:
                return MentionAnswer(task.document, span, valid=False)
        same = task.antecedent in cluster_of[task.anaphor]
        # Seeded as it was released, so that a seed still gives the same mistakes.
        slips = bool(self._slip(_PairQuery(task.document, task.anaphor, task.antecedent)))
        return PairAnswer(task.document, task.anaphor, task.antecedent, same != slips)

    def _antecedent(self, document: str, mention: Span, proposals: Proposals) -> AntecedentAnswer | MentionAnswer:
        cluster = self._cluster_of[document].get(mention)
        if cluster is None:
            return MentionAnswer(document, mention, valid=False)
        # After a "no", a person names the nearest antecedent.
        right: list[Span | None] = [*reversed(cluster[: cluster.index(mention)])] or [None]
        if chance := self._slip(document, mention):
            nearby = [span for span in self._documents[document].mentions if span < mention][-_CONFUSABLE:]
            right = [chance.choice([span for span in (None, *nearby) if span not in right] or right)]
        if mention in proposals and proposals[mention] in right:
            return AntecedentAnswer(document, mention, proposals[mention])
        return AntecedentAnswer(document, mention, right[0], corrected=True, rejected=proposals.get(mention))

    def _document(self, task: DocumentTask) -> DocumentAnswer:
        document = self._documents[task.document]
        answers = [
            self._antecedent(document.id, span, task.proposals)
            for span in sorted({*document.mentions, *task.proposals})
        ]
        corrections = sum(isinstance(answer, MentionAnswer) or answer.corrected for answer in answers[1:])
        position = {span: index for index, span in enumerate(document.mentions)}
        links = (
            (position[answer.mention], position[answer.antecedent])
            for answer in answers
            if isinstance(answer, AntecedentAnswer) and answer.antecedent is not None
        )
        clusters = clusters_of(document.mentions, components(len(position), links))
        return DocumentAnswer(document.id, clusters, len(answers[1:]), corrections, task.pairs)


def simulated_session(
    documents: Sequence[Document],
    settings: ActiveSettings,
    seed: int,
    shuffle: bool = True,
    kind: type[Session] = Session,
    keeps_singletons: bool = True,
) -> tuple[Session, ScriptedAnnotator]:
    """Hide the documents' labels behind a scripted annotator, and answer the seed, which no strategy affects.

    Without ``shuffle``, the seed documents are the first ones given.
    """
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
    shuffled = chooser.sample(documents, len(documents)) if shuffle else list(documents)
    whole, rest = shuffled[: settings.seed_documents], shuffled[settings.seed_documents :][: settings.pool_documents]
    annotator = ScriptedAnnotator(whole + rest, settings.mistake_rate, seed, settings.overlook_rate, keeps_singletons)
    session = kind([document.unlabelled(settings.mentions == "gold") for document in whole + rest], settings, seed)
    for document in whole:
        session.record(annotator(DocumentTask(document.id)))
    if settings.seed_pairs:
        pairs = [(document.id, *pair) for document in rest for pair in instances_of(document)]
        for pair in chooser.sample(pairs, min(settings.seed_pairs, len(pairs))):
            session.record(annotator(PairTask(*pair)))
    return session, annotator


#: The released name, with the released class.
simulation = partial(simulated_session, kind=ActiveLoop)


def instances_of(document: Document) -> list[tuple[Span, Span]]:
    spans = document.mentions
    sentences = [document.sentence_of(span.start) for span in spans]
    pairs, first = [], 0
    for position, anaphor in enumerate(spans):
        while sentences[position] - sentences[first] > MAX_SENTENCE_GAP:
            first += 1
        pairs += [(anaphor, antecedent) for antecedent in spans[first:position]]
    return pairs
