"""The labelled start of a document as an example of its own, which trains many times quicker than the whole."""

from dataclasses import replace

import torch
from torch import Tensor

from corefnet.document import Span
from corefnet.document.closure import linked_clusters
from corefnet.model.base import CorefModel, Example
from corefnet.model.mentions import copy_counts
from corefnet.model.targets import span_list, span_tensor


def labelled_part(model: CorefModel, example: Example) -> Example:
    document, labels = example.document, example.document.partial
    if labels is None or not labels.passages or document.knows_all_mentions:
        return example
    last = max(span.end for span in (*labels.mentions, *labels.non_mentions, *labels.passages))
    end = document.sentence_ends[document.sentence_of(last - 1)]
    part = document.excerpt(Span(0, end))
    if all(len(values) == len(document.tokens) for values in example.inputs.values()):
        inputs = {name: values[:end] for name, values in example.inputs.items()}
        short = Example(part, inputs | {"next_break": inputs["next_break"].clamp(max=end)}, example.scheme)
    else:
        short = model.prepare(part)
    if not model.schemes[example.scheme].keeps_singletons:
        short = _with_lone_spans_open(
            short, example.inputs["code"].cpu(), max(passage.end for passage in labels.passages)
        )
    return short


def _with_lone_spans_open(example: Example, codes: Tensor, read: int) -> Example:
    """With no partner so far, a span may or may not be a mention: if it is marked, or its words come again later."""
    document, labels = example.document, example.document.partial
    assert labels is not None
    lone = {each[0] for each in linked_clusters(document) if not each[1:] and each[0].start < read} - {
        span for pair in labels.non_links for span in pair
    }
    mentions, firsts = (
        tuple(span for span in each if span not in lone) for each in (labels.mentions, labels.first_mentions)
    )
    example = example.relabelled(replace(document, partial=replace(labels, mentions=mentions, first_mentions=firsts)))
    lasts, widths = ((copy_counts(codes[:read]) == 1) & (copy_counts(codes)[:read] > 1)).nonzero().unbind(1)
    recurring = torch.stack([lasts - widths, lasts + 1], dim=1)[lasts >= widths]
    example.targets = replace(example.targets, unsure=span_tensor(sorted({*span_list(recurring), *lone})))
    return example
