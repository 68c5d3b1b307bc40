"""What can be read off the tokens without a model, as tensors for tokens and for mentions."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from corefnet.document import Document
from corefnet.language import english
from corefnet.model.embedders.base import Inputs

CODE_BITS = 40
_NOT_CONTENT = english.DETERMINERS | english.POSSESSIVE_MARKS | english.PREPOSITIONS | {"and"}
_OPENING_QUOTES, _CLOSING_QUOTES = {"“", "``", "«", "‘"}, {"”", "''", "»"}


@lru_cache(maxsize=200_000)
def _word_facts(word: str) -> tuple[int, bool, int, bool, bool]:
    digest = hashlib.blake2b(word.encode("utf-8", "replace"), digest_size=CODE_BITS // 8).digest()
    content = word not in _NOT_CONTENT and any(map(str.isalnum, word))
    return (
        int.from_bytes(digest),
        content,
        english.PRONOUN_GROUP.get(word, 0),
        english.ends_head_phrase(word),
        english.may_be_head(word),
    )


def quotation_turns(document: Document) -> Iterator[int]:
    """For each token, a count that is odd inside a quotation and rises at each quotation mark."""
    turn = 0
    for start, end in document.sentences:
        for position in range(start, end):
            token, inside = document.tokens[position], turn % 2 == 1
            # A straight mark's place in the sentence says more than the marks before it, which may be unbalanced.
            straight_opens = position == start or (position < end - 1 and not inside)
            after_punctuation = position > start and not document.tokens[position - 1][-1].isalnum()
            if token in _OPENING_QUOTES or (token == '"' and straight_opens):
                turn += 2 if inside else 1
            elif token in _CLOSING_QUOTES or token == '"' or (token == "’" and after_punctuation):
                turn += inside
            yield turn


def token_features(document: Document) -> Inputs:
    """One integer a token for each feature."""
    size = len(document.tokens)
    facts = torch.tensor([_word_facts(token.lower()) for token in document.tokens], device="cpu")
    code, content, pronoun, ends_phrase, may_be_head = facts.unbind(1)
    positions = torch.arange(size, device="cpu")
    sentence_ends = torch.tensor(document.sentence_ends, device="cpu")
    speakers = {"": 0}  # Speaker numbers are local to the document; 0 is "none".
    listed = {
        "speaker": [speakers.setdefault(name, len(speakers)) for name in document.speakers or [""] * size],
        "quotation": list(quotation_turns(document)),
        "capitalised": [int(token[0].isupper()) for token in document.tokens],
    }
    breaks = torch.where(ends_phrase > 0, positions, size)
    return {name: torch.tensor(values, device="cpu") for name, values in listed.items()} | {
        "code": code,
        "content": content,
        "pronoun": pronoun,
        "sentence": torch.bucketize(positions, sentence_ends, right=True),
        "ends_sentence": torch.isin(positions + 1, sentence_ends).long(),
        "next_break": F.pad(breaks.flip(0).cummin(0).values.flip(0)[1:], (0, 1), value=size),
        "last_head": torch.where(may_be_head > 0, positions, 0).cummax(0).values,
    }


class MentionStrings(NamedTuple):
    """Each ``[mentions]``. Equal codes mean equal lower-cased words."""

    head: Tensor
    code: Tensor
    content_code: Tensor
    head_code: Tensor


def mention_strings(inputs: Inputs, mentions: Tensor) -> MentionStrings:
    """The head token (as `english.head_offset` finds it) and the string codes of each mention."""
    start, end = mentions.unbind(1)
    head = inputs["last_head"][torch.minimum(end, inputs["next_break"][start]) - 1].maximum(start)

    def summed(codes: Tensor) -> Tensor:
        totals = F.pad(codes.cumsum(0), (1, 0))
        return totals[end] - totals[start]

    code = summed(inputs["code"])
    content_code = summed(inputs["code"] * inputs["content"])
    return MentionStrings(head, code, torch.where(content_code > 0, content_code, code), inputs["code"][head])
