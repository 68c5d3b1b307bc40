"""A model's opinion of one pair of spans, however far apart they are."""

from dataclasses import replace

import torch

from corefnet.document import Document, PartialLabels, Span
from corefnet.document.windows import whole_tokens
from corefnet.model.base import CorefModel

_CONTEXT_TOKENS = 400


@torch.no_grad()
def pair_probability(model: CorefModel, document: Document, first: Span, second: Span) -> float:
    """The pair is scored as given mentions, among the document's own."""
    if first == second:
        return 1.0
    pair = sorted((first, second))
    mentions = tuple({*document.mentions, *pair})
    document = replace(document, cluster_spans=None, partial=PartialLabels(mentions=mentions), scheme=None)
    if len(document.tokens) > (most := whole_tokens(document)):
        document, pair = _surroundings(document, pair[0], pair[1], min(_CONTEXT_TOKENS, most // 4))
    antecedent, anaphor = map(document.mentions.index, pair)
    return float(model.distances(model(model.prepare(document), "gold"))[anaphor, antecedent].sigmoid())


def _surroundings(document: Document, first: Span, second: Span, context: int) -> tuple[Document, list[Span]]:
    """The text around both spans as one short document, and the spans' places in it."""
    size = len(document.tokens)
    before, after = (Span(max(start - context, 0), min(end + context, size)) for start, end in (first, second))
    if after.start <= before.end:
        return document.excerpt(Span(before.start, max(before.end, after.end))), [
            span.shifted(-before.start) for span in (first, second)
        ]
    head, tail = document.excerpt(before), document.excerpt(after)
    shift = len(head.tokens)
    joined = Document(
        document.id,
        head.tokens + tail.tokens,
        head.sentence_ends + tuple(end + shift for end in tail.sentence_ends),
        partial=PartialLabels(mentions=head.mentions + tuple(span.shifted(shift) for span in tail.mentions)),
        tags=head.tags + tail.tags if head.tags and tail.tags else None,
        speakers=head.speakers + tail.speakers if head.speakers and tail.speakers else None,
    )
    return joined, [first.shifted(-before.start), second.shifted(shift - after.start)]
