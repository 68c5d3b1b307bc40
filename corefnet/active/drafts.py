"""The model's reading of the next passage, fitted to the entities that a person has confirmed before it."""

from bisect import bisect_left

import numpy as np

from corefnet.active.events import Draft
from corefnet.active.labels import Labels
from corefnet.active.marking import by_number
from corefnet.active.scores import ScoredDocument
from corefnet.document import Span

#: A guess stands out if its chance of being wrong is above this.
_DOUBT = 0.3


def next_passage(labels: Labels, tokens: int) -> Span:
    """Whole sentences from where the confirmed text ends. A short rest of the document is taken along."""
    ends, start = labels.document.sentence_ends, labels.marking.read
    end = ends[min(bisect_left(ends, start + tokens), len(ends) - 1)]
    return Span(start, ends[-1] if ends[-1] - end < tokens // 3 else end)


def draft(scored: ScoredDocument, passage: Span, suggests: bool = True) -> Draft:
    """Only the passage's own rows of the scores are read, since a person is waiting."""
    labels, scores, marking = scored.labels, scored.scores, scored.labels.marking
    numbered, last, spans = {**marking.guessed, **marking.checked}, marking.last, scores.spans
    first, end = bisect_left(spans, (marking.shown, 0)), bisect_left(spans, (passage.end, 0))
    links, groups, likely = (
        each.cpu().numpy()
        for each in (scores.antecedents[first:end, :end], scores.groups, scores.mention_probabilities)
    )
    entity_of, apart = np.array([numbered.get(span, 0) for span in spans], dtype=np.int64), labels.partial.non_links
    entities, doubtful = dict[Span, int](), list[Span]()
    for row, span in enumerate(spans[first:end], start=first):
        if span in numbered or labels.is_rejected(span):
            continue
        forbidden = [0, *(numbered.get(min(pair), entities.get(min(pair), 0)) for pair in apart if max(pair) == span)]
        chances = np.bincount(entity_of[:row], links[row - first, :row], minlength=last + 1)
        chances[forbidden] = 0
        best, has_mate = int(chances.argmax()), (groups[:row] == groups[row]) & ~np.isin(entity_of[:row], forbidden)
        # If the model's own choice is no mention or is ruled out, its next one must beat "new entity".
        if best and groups[row] != row and (has_mate.any() or chances[best] > links[row - first, row]):
            entities[span], sureness = best, chances[best]
        # One whose partners are all still to come is shown too, since confirmed text is never guessed at again.
        elif (
            (groups[row + 1 :] == groups[row]).any()
            or span in labels.positions
            or (scores.keeps_singletons and likely[row] > 0.5)
        ):
            entities[span], sureness = (last := last + 1), 1 - chances.sum()
        else:
            continue
        entity_of[row] = entities[span]
        doubtful += [span] * bool(sureness < 1 - _DOUBT)
    for span in labels.positions.keys() - numbered.keys() - entities.keys():  # Marked since the scoring.
        if marking.shown <= span.start < passage.end:
            entities[span] = last = last + 1
    return Draft(labels.document.id, passage, by_number(entities), tuple(doubtful), suggests)
