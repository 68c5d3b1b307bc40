"""Choosing what to read in the editor."""

from collections import Counter

import torch
import torch.nn.functional as F
from torch import Tensor

from corefnet.active.drafts import next_passage
from corefnet.active.labels import Labels
from corefnet.active.strategies import rules
from corefnet.active.strategies.base import ScoredPool
from corefnet.active.suggestions import copies, term_of
from corefnet.active.tasks import CopiesTask, EditTask, Task
from corefnet.document import Span

_MOST_COPIES, _LEAST_COPIES = 40, 3


def added_coverage(vectors: Tensor, chosen: Tensor) -> Tensor:
    """For each document, how much choosing it would raise all documents' likeness to their nearest chosen one."""
    unit = F.normalize(vectors - vectors.mean(0), dim=1)
    likeness = (unit @ unit.T).clamp(min=0)
    return (likeness - (likeness * chosen).amax(1, keepdim=True)).clamp(min=0).sum(0)


def most_typical(pool: ScoredPool, allowed: Tensor) -> int:
    """Not the document with the most doubt: those are odd ones, and teach less than a random one does."""
    means = torch.stack([each.scores.mean_vector for each in pool.scored]).nan_to_num()
    started = allowed.new_tensor([each.labels.document.has_labels for each in pool.scored])
    ties = 1e-3 * rules.noise(len(means), pool.generator, means.device)
    return int(((added_coverage(means, started) + ties + 1e-6) * allowed).argmax())


def unread_copies(labels: Labels, entity: int) -> list[Span]:
    """The copies of an entity's terms that nobody has judged yet."""
    document, marking = labels.document, labels.marking
    terms = {term_of(document, span) for span, number in marking.checked.items() if number == entity}
    words = [token.lower() for token in document.tokens]
    spans: list[Span] = []
    for _, span in copies(words, set(filter(None, terms)), Span(marking.read, len(words))):
        if not (spans and span.start < spans[-1].end):
            spans.append(span)
    return [span for span in spans if span not in marking.checked and span not in marking.dropped]


def _copies_task(labels: Labels, most: int) -> CopiesTask | None:
    """For the entity that is mentioned most often so far."""
    marking = labels.marking
    done = {entity for span, entity in marking.checked.items() if span.start >= marking.read}
    for entity, _ in Counter(marking.checked.values()).most_common(most):
        if entity not in done and len(spans := unread_copies(labels, entity)) >= _LEAST_COPIES:
            example = min(span for span, number in marking.checked.items() if number == entity)
            return CopiesTask(labels.document.id, entity, example, tuple(spans[:_MOST_COPIES]))
    return None


def read_openings(pool: ScoredPool) -> list[Task]:
    """The start of one document after another, and further into each once all have had their turn."""
    settings, raw = pool.settings, [not each.labels.document.knows_all_mentions for each in pool.scored]
    if not any(raw):
        return []
    turns = [each.labels.edited.read // settings.visit_tokens for each in pool.scored]
    least = min(turn for turn, is_raw in zip(turns, raw, strict=True) if is_raw)
    due = [is_raw and turn == least for turn, is_raw in zip(turns, raw, strict=True)]
    chosen = pool.visit.document
    if pool.visited is None or not (due[chosen] or pool.visited.labels.edited.passage):
        if pool.visited and (task := _copies_task(pool.visited.labels, settings.copies_tasks)):
            return [task]
        chosen = most_typical(pool, torch.tensor(due, device=pool.scored[0].scores.vectors.device))
    labels = pool.scored[chosen].labels
    return [EditTask(labels.document.id, next_passage(labels, settings.passage_tokens))]
