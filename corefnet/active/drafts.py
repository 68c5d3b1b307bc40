"""The model's reading of the next passage, fitted to the entities that a person has confirmed before it."""

from bisect import bisect_left
from collections import Counter

import torch

from corefnet.active.completion import complete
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
    marking, document = scored.labels.marking, scored.labels.document
    numbered = {**marking.guessed, **marking.checked}
    last = marking.last
    entities: dict[Span, int] = {}
    for cluster in complete(scored, scored.scores.keeps_singletons).cluster_spans or ():
        visible = [span for span in cluster if span in numbered or marking.shown <= span.start < passage.end]
        # One whose partners are all still to come is shown too, since confirmed text is never guessed at again.
        if new := [span for span in visible if span not in numbered]:
            known = Counter(numbered[span] for span in visible if span in numbered)
            last += not known
            entities |= dict.fromkeys(new, known.most_common(1)[0][0] if known else last)
    # Whether a first mention is one at all hangs on the links to it, and those are judged where they start.
    linked = scored.outcomes[:, :-2]
    chances = torch.maximum(linked.amax(1), 1 - linked.sum(1)).tolist() if len(linked) else []
    sure = {span for span, chance in zip(scored.scores.spans, chances, strict=True) if chance > 1 - _DOUBT}
    return Draft(document.id, passage, by_number(entities), tuple(sorted(entities.keys() - sure)), suggests)
