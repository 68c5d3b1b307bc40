"""Plain text as a document."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from corefnet.document import Document
from corefnet.errors import InputError
from corefnet.language.speakers import turns_of
from corefnet.language.tokens import sentence_ends, tokens_of

MAX_TOKENS = 5_000_000
_WORD = re.compile(r"\S+")


def tokenise(text: str, document_id: str = "text", cuts: Iterable[int] = (), language: str = "en") -> Document:
    """Make an unannotated document whose `text` is the input untouched.

    ``cuts`` are character offsets that no token may straddle, such as the ends of known mentions.
    """
    found = tokens_of(text, cuts, MAX_TOKENS, language)
    if found is None:
        raise too_many_tokens(document_id)
    return _document(text, *found, document_id)


def from_offsets(text: str, offsets: Sequence[tuple[int, int]], document_id: str) -> Document:
    """Make a document from text that is already tokenised."""
    return _document(text, offsets, sentence_ends(text, offsets), document_id)


def split_at_spaces(text: str, document_id: str, cuts: Iterable[int] = ()) -> Document:
    """A text that is tokenised already, with a sentence on each line."""
    offsets, ends, forced = list[tuple[int, int]](), list[int](), sorted(set(cuts))
    for line in re.finditer(r"[^\r\n]+", text):
        for word in _WORD.finditer(text, *line.span()):
            inner = forced[bisect_right(forced, word.start()) : bisect_left(forced, word.end())]
            offsets += pairwise([word.start(), *inner, word.end()])
        ends.append(len(offsets))
    tokens = tuple(text[start:end] for start, end in offsets)
    return Document(document_id, tokens, tuple(sorted(set(ends) - {0})), raw_text=text, raw_offsets=tuple(offsets))


def _document(text: str, offsets: Sequence[tuple[int, int]], ends: tuple[int, ...], document_id: str) -> Document:
    tokens = tuple(text[start:end] for start, end in offsets)
    document = Document(document_id, tokens, ends, raw_text=text, raw_offsets=tuple(offsets))
    speakers = [""] * len(tokens)
    for turn in turns_of(text):
        start, end = document.span_of_characters(turn.start, turn.end)
        speakers[start:end] = [text[slice(*turn.speaker)]] * max(end - start, 0)
    return replace(document, speakers=tuple(speakers)) if any(speakers) else document


def too_many_tokens(document_id: str) -> InputError:
    return InputError(f'document "{document_id}" has more than {MAX_TOKENS:,} tokens. Split it into several documents.')
