"""Raw text to tokens and sentences, with spaCy's rule-based tokeniser, which needs no model."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Any

from corefnet.errors import ConfigError
from corefnet.language import english
from corefnet.language.markup import Layout, layout_of

# spaCy's affix patterns take quadratic time or worse on one long word.
_LONGEST_SPLIT_WORD = 120

# Scripts written without spaces get a token for each character.
_UNSPACED = "\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff\uff01\uff0c\uff1a\uff1b\uff1f"
_INVISIBLE = "\\s\x00-\x1f\x7f\u200b\u2060\ufeff"
_WORD = re.compile(f"[{_UNSPACED}]|[^{_INVISIBLE}{_UNSPACED}]+")
# Languages whose spaCy tokeniser finds words without spaces.
_SEGMENTED = ("ja", "th")
_ANY_WORD = re.compile(f"[^{_INVISIBLE}]{{1,{_LONGEST_SPLIT_WORD}}}")
_EMOJI = "[\U0001f300-\U0001faff\u2600-\u27bf][\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_ALWAYS_APART = re.compile(f"``|''|-{{2,}}|[—–]|[\U0001f1e6-\U0001f1ff]{{2}}|{_EMOJI}(?:\u200d(?:{_EMOJI}|.\ufe0f))*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|\r\r|[\f\u2029]")
_FULL_STOP = re.compile(r"[.!?…。！？]+")
_CLOSERS = frozenset([*"\"'”’)]»」", "''"])
_ABBREVIATIONS = frozenset("pt pts hx dx rx tx sx fig figs al approx ref refs dept sec vol eq cf ca".split())
_SENTENCE_OPENERS = english.PRONOUN_GROUP.keys() | english.DETERMINERS | {"then", "but", "and", "there"}


def known_language(code: object) -> str:
    if not (isinstance(code, str) and re.fullmatch("[a-z]{2,3}", code)):
        raise ConfigError(f'the language "{code}" is no code of two or three letters. Give one such as "de", or "xx".')
    return code


@cache
def _pipeline(language: str) -> Any:
    import spacy

    try:
        return spacy.blank(language)
    except ImportError as error:
        raise ConfigError(
            f'spaCy cannot cut "{language}" text into tokens ({str(error).splitlines()[0][:200]}). Install what it '
            "names, or train with language=xx for its rules that fit any language."
        ) from None


@lru_cache(maxsize=50_000)
def _cuts_in(word: str, language: str) -> tuple[int, ...]:
    """The token boundaries of one run of non-space characters, both ends included."""
    word = _SURROGATE.sub("\ufffd", word)
    cuts = {0, len(word)} | {cut for match in _ALWAYS_APART.finditer(word) for cut in match.span()}
    for start, end in pairwise(sorted(cuts)):
        piece, pipeline = word[start:end], _pipeline(language)
        if len(piece) <= _LONGEST_SPLIT_WORD and not _ALWAYS_APART.fullmatch(piece):
            with pipeline.memory_zone():  # Or spaCy would remember every word that it has ever met.
                cuts.update(start + token.idx for token in pipeline.tokenizer(piece))
    return tuple(sorted(cuts))


def _stretches(text: str, layout: Layout, forced_cuts: Sequence[int]) -> Iterator[tuple[int, int, bool]]:
    """The text without its markup, and whether each stretch is one token. Markup that a mention ends in is text."""
    hidden = (each for each in layout.hidden if bisect_right(forced_cuts, each[0]) == bisect_left(forced_cuts, each[1]))
    marked = [*((*each, False) for each in hidden), *((*each, True) for each in layout.whole)]
    done = 0
    for start, end, is_token in sorted(marked, key=lambda each: (each[0], -each[1])):
        if start >= done:
            yield done, start, False
            if is_token:
                yield start, end, True
        if start >= done or not is_token:
            done = max(done, end)
    yield done, len(text), False


def _token_offsets(text: str, layout: Layout, forced_cuts: Sequence[int], language: str) -> Iterator[tuple[int, int]]:
    words = _WORD if language not in _SEGMENTED else _ANY_WORD
    for first, last, is_token in _stretches(text, layout, forced_cuts):
        if is_token and bisect_right(forced_cuts, first) == bisect_left(forced_cuts, last):
            yield first, last
            continue
        for match in words.finditer(text, first, last):
            start, end = match.span()
            cuts = [start + cut for cut in _cuts_in(match[0], language)]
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


def sentence_ends(text: str, offsets: Sequence[tuple[int, int]], layout: Layout | None = None) -> tuple[int, ...]:
    """Sentences end where the layout says, at a blank line, and at a full stop that no lower-case word follows."""
    breaks = (layout or layout_of(text)).breaks
    laid_out, ends = {bisect_left(offsets, at, key=lambda token: token[0]) for at in breaks}, []
    stopped = False
    for index, ((start, end), (next_start, next_end)) in enumerate(pairwise(offsets), start=1):
        token, following = text[start:end], text[next_start:next_end]
        stopped = bool(_FULL_STOP.fullmatch(token)) or (stopped and token in _CLOSERS)
        still_closing = end == next_start and (following in _CLOSERS or bool(_FULL_STOP.fullmatch(following)))
        runs_on = following in ",;:" or (following[0].islower() and token != ".")
        if token == "." and index > 1 and text[slice(*offsets[index - 2])].lower() in _ABBREVIATIONS:
            stopped = following[0].isupper() and (following[1:].islower() or following.lower() in _SENTENCE_OPENERS)
        is_apart = index in laid_out or _PARAGRAPH_BREAK.search(text, end, next_start)
        if (stopped and not still_closing and not runs_on) or is_apart:
            ends.append(index)
            stopped = False
    return (*ends, len(offsets)) if offsets else ()


def tokens_of(
    text: str, cuts: Iterable[int], most: int, language: str = "en"
) -> tuple[list[tuple[int, int]], tuple[int, ...]] | None:
    """Each token's start and end, with none straddling a cut, and the sentence ends. None for more than ``most``."""
    # Counting words is far quicker than tokenising them, so an oversized text is refused at once.
    if len(text) > most and next(islice(_WORD.finditer(text), most, None), None):
        return None
    layout = layout_of(text)
    offsets = list(islice(_token_offsets(text, layout, sorted(set(cuts)), language), most + 1))
    if len(offsets) > most:
        return None
    offsets = list(_free_full_stops(text, offsets))
    return offsets, sentence_ends(text, offsets, layout)
