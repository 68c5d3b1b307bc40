"""Raw text to tokens and sentences, with spaCy's rule-based tokeniser, which needs no model."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Any

from corefnet.language import english

# spaCy's affix patterns take quadratic time or worse on one long word.
_LONGEST_SPLIT_WORD = 120

# Scripts written without spaces get a token for each character.
_UNSPACED = "\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff\uff01\uff0c\uff1a\uff1b\uff1f"
_INVISIBLE = "\\s\x00-\x1f\x7f\u200b\u2060\ufeff"
_WORD = re.compile(f"[{_UNSPACED}]|[^{_INVISIBLE}{_UNSPACED}]+")
_EMOJI = "[\U0001f300-\U0001faff\u2600-\u27bf][\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_ALWAYS_APART = re.compile(f"``|''|-{{2,}}|[—–]|[\U0001f1e6-\U0001f1ff]{{2}}|{_EMOJI}(?:\u200d(?:{_EMOJI}|.\ufe0f))*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|\r\r|[\f\u2029]")
_FULL_STOP = re.compile(r"[.!?…。！？]+")
_CLOSERS = frozenset([*"\"'”’)]»」", "''"])
_SENTENCE_OPENERS = english.PRONOUN_GROUP.keys() | english.DETERMINERS | {"then", "but", "and", "there"}


@cache
def _tokeniser() -> Any:
    import spacy

    return spacy.blank("en").tokenizer


@lru_cache(maxsize=200_000)
def _cuts_in(word: str) -> tuple[int, ...]:
    """The token boundaries of one run of non-space characters, both ends included."""
    word = _SURROGATE.sub("\ufffd", word)
    cuts = {0, len(word)} | {cut for match in _ALWAYS_APART.finditer(word) for cut in match.span()}
    for start, end in pairwise(sorted(cuts)):
        piece = word[start:end]
        if len(piece) <= _LONGEST_SPLIT_WORD and not _ALWAYS_APART.fullmatch(piece):
            cuts.update(start + token.idx for token in _tokeniser()(piece))
    return tuple(sorted(cuts))


def _token_offsets(text: str, forced_cuts: Sequence[int]) -> Iterator[tuple[int, int]]:
    for match in _WORD.finditer(text):
        start, end = match.span()
        cuts = [start + cut for cut in _cuts_in(match[0])]
        if forced_cuts:
            cuts = sorted({*cuts, *forced_cuts[bisect_right(forced_cuts, start) : bisect_left(forced_cuts, end)]})
        yield from pairwise(cuts)


def _free_full_stops(text: str, offsets: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Split "B." in "plan B. He", which the tokeniser takes for an initial."""
    for (start, end), following in zip(offsets, [*offsets[1:], (0, 0)], strict=False):
        if end - start == 2 and text[end - 1] == "." and text[start].isupper():
            word = text[following[0] : following[1]]
            if word[:1].isupper() and word.lower() in _SENTENCE_OPENERS:
                yield start, start + 1
                start += 1
        yield start, end


def sentence_ends(text: str, offsets: Sequence[tuple[int, int]]) -> tuple[int, ...]:
    """Sentences end at a blank line, and at a full stop that no lower-case word follows."""
    ends = []
    stopped = False
    for index, ((start, end), (next_start, next_end)) in enumerate(pairwise(offsets), start=1):
        token, following = text[start:end], text[next_start:next_end]
        stopped = bool(_FULL_STOP.fullmatch(token)) or (stopped and token in _CLOSERS)
        still_closing = end == next_start and (following in _CLOSERS or bool(_FULL_STOP.fullmatch(following)))
        runs_on = following in ",;:" or (following[0].islower() and token != ".")
        if (stopped and not still_closing and not runs_on) or _PARAGRAPH_BREAK.search(text, end, next_start):
            ends.append(index)
            stopped = False
    return (*ends, len(offsets)) if offsets else ()


def token_offsets(text: str, cuts: Iterable[int], most: int) -> list[tuple[int, int]] | None:
    """Each token's start and end, with none straddling a cut. None if there are more than ``most``."""
    # Counting words is far quicker than tokenising them, so an oversized text is refused at once.
    if len(text) > most and next(islice(_WORD.finditer(text), most, None), None):
        return None
    offsets = list(islice(_token_offsets(text, sorted(set(cuts))), most + 1))
    return None if len(offsets) > most else list(_free_full_stops(text, offsets))
