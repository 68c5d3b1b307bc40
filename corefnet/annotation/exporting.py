"""A project's documents on their way out: completed by the model, or with the answers alone."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from tqdm import tqdm

from corefnet.active.pool import Knowledge
from corefnet.annotation.project import Project
from corefnet.annotation.texts import Text
from corefnet.closure import linked_clusters
from corefnet.document import Document, Span
from corefnet.english import common_words, name_of

if TYPE_CHECKING:
    from corefnet.model.base import CorefModel


@dataclass
class Export:
    documents: list[Document] = field(default_factory=list)
    #: Of those documents, how many a person finished; and of their mentions, how many a person decided.
    completed: int = 0
    decided: int = 0


def answers_only(project: Project, without_test: bool = False) -> list[Document]:
    """A long text that was answered about comes in its parts, since "no antecedent" was only said of a part."""
    documents = []
    for text in project.texts.values():
        names = [part.id for part in text.parts]
        if not any(project.history[name] for name in names):
            documents.append(text.document)
        else:
            documents += [
                project.knowledge(name).document for name in names if not (without_test and name in project.test)
            ]
    return documents


def export(project: Project, completed_only: bool = False, with_model: bool = True) -> Export:
    result = Export()
    if not with_model and not completed_only:
        result.documents = answers_only(project)
        for document in result.documents:
            result.completed += document.is_annotated
            result.decided += sum(map(Knowledge(document).is_answered, document.mentions))
        return result
    finish = _finisher(project)
    for text in tqdm(project.texts.values(), unit="doc", delay=2, disable=None):
        known = [project.knowledge(part.id) for part in text.parts]
        is_completed = all(each.document.is_annotated for each in known)
        if is_completed or not completed_only:
            parts = [each.document if each.document.is_annotated else finish(each) for each in known]
            result.documents.append(joined(text, parts))
            result.completed += is_completed
            for each, part in zip(known, parts, strict=True):
                result.decided += sum(map(each.is_answered, part.mentions))
    return result


def _finisher(project: Project) -> Callable[[Knowledge], Document]:
    """Nothing loads torch unless some document needs the model."""

    @cache
    def model() -> "CorefModel":
        from corefnet.annotation.learning import latest_model

        return latest_model(project.folder, cache=False)

    def finish(known: Knowledge) -> Document:
        from corefnet.active.assessment import Prospect
        from corefnet.active.completion import complete
        from corefnet.annotation.learning import assessment_of

        prospect = Prospect(assessment_of(model(), model().prepare(known.document)), known)
        return complete(prospect, model().schemes[model().default_scheme].keeps_singletons)

    return finish


def joined(text: Text, parts: Sequence[Document]) -> Document:
    """The parts' clusters in the whole text. Across parts, they join by the imported labels, else by a proper name."""
    whole = text.document
    imported = _imported_entities(whole)
    common = common_words(whole.tokens)

    def marks(cluster: Sequence[Span]) -> list[object]:
        names = Counter(filter(None, (name_of(whole.words(span)) for span in cluster)))
        usable = [name for name, _ in names.most_common() if not common.issuperset(name.split())]
        return [*dict.fromkeys(imported[span] for span in cluster if span in imported)] or [*usable]

    entities: list[list[Span]] = []
    bearers: dict[object, int] = {}
    for window, part in zip(text.windows, parts, strict=True):
        taken = set()  # Two clusters of one part were kept apart there, and stay apart.
        for local in sorted(part.cluster_spans or (), key=len, reverse=True):
            cluster = [span.shifted(window.start) for span in local]
            found = marks(cluster)
            number = next((bearers[each] for each in found if each in bearers and bearers[each] not in taken), None)
            if number is None:
                number = len(entities)
                entities.append([])
            entities[number] += cluster
            taken.add(number)
            for mark in found:
                bearers.setdefault(mark, number)
    for span in imported:  # One that lies across a cut is in no part.
        if not any(window.contains(span) for window in text.windows):
            if bearers.setdefault(imported[span], len(entities)) == len(entities):
                entities.append([])
            entities[bearers[imported[span]]].append(span)
    return whole.with_clusters(entities)


def _imported_entities(document: Document) -> dict[Span, int]:
    clusters = [cluster for cluster in linked_clusters(document) if cluster[1:] or document.is_annotated]
    return {span: number for number, cluster in enumerate(clusters) for span in cluster}
