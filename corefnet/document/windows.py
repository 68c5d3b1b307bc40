"""Cutting a long document into stretches that end where sentences end."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace

from corefnet.document import Document, PartialLabels, Span

#: Scores grow with the square of a document's mentions, so a model reads at most this many tokens at once.
WHOLE_TOKENS = 4000
#: And fewer where that many would hold more than this many given mentions.
WHOLE_MENTIONS = 2000


def whole_tokens(document: Document) -> int:
    """The most tokens of this document that a model reads at once with its given mentions."""
    ends = sorted(span.end for span in document.mentions)
    return min([WHOLE_TOKENS, *(last - first for first, last in zip(ends, ends[WHOLE_MENTIONS:], strict=False))])


def pieces(document: Document) -> list[Document]:
    """The document itself if a model can read it at once, else its parts."""
    windows = piece_windows(document)
    return [document] if len(windows) == 1 else [document.excerpt(window) for window in windows]


def piece_windows(document: Document) -> list[Span]:
    size, most = len(document.tokens), whole_tokens(document)
    return [Span(0, size)] if size <= most else cut(document, most * 3 // 4)


def opening(document: Document, tokens: int | None) -> Document:
    """The whole sentences within the first ``tokens``, under the same id and with the same text."""
    if tokens is None or len(document.tokens) <= tokens:
        return document
    window = cut(document, tokens)[0]
    offsets = document.raw_offsets and document.raw_offsets[: window.end]
    text = document.text[: offsets[-1][1]] if offsets else None
    return replace(document.excerpt(window), id=document.id, raw_text=text, raw_offsets=offsets)


def cut(document: Document, size: int, overlap: int = 0) -> list[Span]:
    """Stretches of at most ``size`` tokens that cover the document, each starting up to ``overlap`` tokens early.

    A sentence is cut only if it is longer than half of ``size``.
    """
    ends, total = document.sentence_ends, len(document.tokens)
    windows: list[Span] = []
    done = 0
    while done < total:
        start = min(ends[bisect_left(ends, done - overlap)], done) if done else 0
        if overlap and start == done and done:
            start = done - overlap
        end = min(start + size, total)
        finished = bisect_right(ends, end)
        if finished and ends[finished - 1] > start + size // 2:
            end = ends[finished - 1]
        windows.append(Span(start, end))
        done = end
    return windows


def overlapping(document: Document, size: int, overlap: int, with_mentions: bool) -> Iterator[tuple[int, Document]]:
    """Each window's start and its text, with no labels but the document's mentions, if asked for."""
    bare = replace(document, cluster_spans=None, partial=None)
    given = iter(sorted(document.mentions, key=lambda span: span.end) if with_mentions else ())
    pending, recent = next(given, None), list[Span]()
    for window in cut(document, size, overlap):
        recent = [span for span in recent if span.start >= window.start]
        while pending is not None and pending.end <= window.end:
            recent.append(pending)
            pending = next(given, None)
        # A given mention may reach back past the overlap, and is never dropped for that.
        start = min([window.start, *(span.start for span in recent)])
        labels = PartialLabels(mentions=tuple(span.shifted(-start) for span in recent))
        yield start, replace(bare.excerpt(Span(start, window.end)), partial=labels)
