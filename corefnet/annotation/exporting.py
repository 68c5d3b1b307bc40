"""A project's documents on their way out: completed by the model, or with the answers alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tqdm import tqdm

from corefnet.active.labels import Labels
from corefnet.active.suggestions import confirmation
from corefnet.annotation.project import Project
from corefnet.annotation.texts import Text
from corefnet.document import Document
from corefnet.document.closure import linked_clusters
from corefnet.document.joining import Entities
from corefnet.document.windows import opening


@dataclass
class Export:
    documents: list[Document] = field(default_factory=list)
    #: Of those documents, how many a person finished; and of their mentions, how many a person decided.
    completed: int = 0
    decided: int = 0
    #: How many of the documents are only the finished part of a text.
    parts: int = 0


def answers_only(project: Project, without_test: bool = False) -> list[Document]:
    """A long text that was answered about comes in its parts, since "no antecedent" was only said of a part."""
    documents = []
    for text in project.texts.values():
        names = [part.id for part in text.parts]
        if not any(project.history[name] for name in names):
            documents.append(text.document)
        else:
            documents += [each.document for each in map(project.labels, names) if not (without_test and each.is_test)]
    return documents


def export(project: Project, completed_only: bool = False, with_model: bool = True) -> Export:
    if not with_model and not completed_only:
        documents = answers_only(project)
        decided = sum(sum(map(Labels(each).is_answered, each.mentions)) for each in documents)
        return Export(documents, sum(each.is_annotated for each in documents), decided)
    result = Export()
    for text in tqdm(project.texts.values(), unit="doc", delay=2, disable=None):
        known = [project.labels(part.id) for part in text.parts]
        is_completed = all(each.document.is_annotated for each in known)
        if completed_only and not is_completed:
            finished = list(filter(None, map(_confirmed_part, known)))
            result.documents += finished
            result.completed += len(finished)
            result.decided += sum(len(each.mentions) for each in finished)
            result.parts += len(finished)
        else:
            parts = [each.document if each.document.is_annotated else _finished(project, each) for each in known]
            result.documents.append(joined(text, parts))
            result.completed += is_completed
            for each, part in zip(known, parts, strict=True):
                result.decided += sum(map(each.is_answered, part.mentions))
    return result


def _confirmed_part(labels: Labels) -> Document | None:
    document, read = labels.document, labels.edited.read
    if document.is_annotated or not read:
        return document if document.is_annotated else None
    confirmed = opening(document.with_clusters(linked_clusters(document)), read)
    return replace(confirmed, id=f"{document.id} (first {read} tokens)")


def _finished(project: Project, labels: Labels) -> Document:
    """A passage that is open in the editor comes out as it is shown there."""
    if labels.marking.passage:
        labels = labels.after(confirmation(labels.document, labels.marking))
    if labels.document.is_annotated:
        return labels.document

    from corefnet.annotation import learning  # Nothing loads torch unless some document needs the model.

    return learning.finished(project, labels)


def joined(text: Text, parts: Sequence[Document]) -> Document:
    """The parts' clusters in the whole text. Across parts, they join by the imported labels, else by a proper name."""
    whole = text.document
    given = [cluster for cluster in linked_clusters(whole) if cluster[1:] or whole.is_annotated]
    entities = Entities(whole, {span: number for number, cluster in enumerate(given) for span in cluster})
    for window, part in zip(text.windows, parts, strict=True):
        taken: set[int] = set()  # Two clusters of one part were kept apart there, and stay apart.
        for local in sorted(part.cluster_spans or (), key=len, reverse=True):
            cluster = tuple(span.shifted(window.start) for span in local)
            taken.add(entities.add(cluster, cluster, apart_from=taken))
    for span in entities.known:  # One that lies across a cut is in no part.
        if not any(window.contains(span) for window in text.windows):
            entities.add((span,), (span,))
    return whole.with_clusters(entities.clusters())
