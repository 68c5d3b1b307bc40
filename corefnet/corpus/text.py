"""Plain text as a document."""

from collections.abc import Iterable, Sequence

from corefnet.document import Document
from corefnet.errors import InputError
from corefnet.language.tokens import sentence_ends, token_offsets

MAX_TOKENS = 5_000_000


def tokenise(text: str, document_id: str = "text", cuts: Iterable[int] = ()) -> Document:
    """Make an unannotated document whose `text` is the input untouched.

    ``cuts`` are character offsets that no token may straddle, such as the ends of known mentions.
    """
    offsets = token_offsets(text, cuts, MAX_TOKENS)
    if offsets is None:
        raise too_many_tokens(document_id)
    return from_offsets(text, offsets, document_id)


def from_offsets(text: str, offsets: Sequence[tuple[int, int]], document_id: str) -> Document:
    """Make a document from text that is already tokenised."""
    tokens = tuple(text[start:end] for start, end in offsets)
    return Document(document_id, tokens, sentence_ends(text, offsets), raw_text=text, raw_offsets=tuple(offsets))


def too_many_tokens(document_id: str) -> InputError:
    return InputError(f'document "{document_id}" has more than {MAX_TOKENS:,} tokens. Split it into several documents.')
