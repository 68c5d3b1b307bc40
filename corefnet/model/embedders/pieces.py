"""From tokens to subword pieces in windows that lose no token, and from the pieces' values back to tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from corefnet.document import Document
from corefnet.language import english

MAX_PIECES = 16
_MAX_CHARACTERS = 200


class Window(NamedTuple):
    """Tokens ``context`` to ``end`` are read, and those from ``start`` take their vectors from this window."""

    context: int
    start: int
    end: int


def spellings(document: Document) -> list[str]:
    """Each token as a subword tokeniser meets it in running text, with the space before it."""
    spaces = english.spaces_before(document.tokens)
    clean = (token[:_MAX_CHARACTERS].encode("utf-8", "replace").decode() for token in document.tokens)
    return [" " * (space or index == 0) + token for index, (space, token) in enumerate(zip(spaces, clean, strict=True))]


def pieces_of(document: Document, tokeniser: Any, natural: bool = False) -> list[list[int]]:
    """Each token's subword ids: at least one, and at most `MAX_PIECES`, so that every token fits a window.

    SentencePiece begins every text with a space, so ``natural`` cuts tokens that touch, as in "boat.", in one go.
    """
    spelled = spellings(document)
    distinct = list(dict.fromkeys(spelled))
    if isinstance(tokeniser, Tokenizer):
        encoded = [each.ids for each in tokeniser.encode_batch_fast(distinct, add_special_tokens=False)]
        ids = dict(zip(distinct, encoded, strict=True))
        return [ids[spelling][:MAX_PIECES] or [0] for spelling in spelled]
    unknown = tokeniser.unk_token_id or 0
    markers = set(tokeniser.all_special_ids) - {unknown}
    ids = dict(zip(distinct, _encoded(tokeniser, distinct)["input_ids"], strict=True))
    for spelling in [spelling for spelling, own in ids.items() if markers.intersection(own)]:
        # A token that reads "</s>" is the user's text, though a unigram vocabulary has it as one piece.
        ids[spelling] = [piece for own in _encoded(tokeniser, list(spelling.strip()))["input_ids"] for piece in own]
    found = [ids[spelling] for spelling in spelled]
    starts = [at for at, spelling in enumerate(spelled) if spelling[0] == " "] if natural else []
    for start, end in pairwise([*starts, len(spelled)]):
        if end - start > 1:
            for at, own in enumerate(_cut_together(tokeniser, spelled[start:end]), start=start):
                found[at] = own if own and not markers.intersection(own) else found[at]
    return [own[:MAX_PIECES] or [unknown] for own in found]


def _encoded(tokeniser: Any, texts: str | list[str], **options: bool) -> Any:
    return tokeniser(texts, add_special_tokens=False, split_special_tokens=True, verbose=False, **options)


def _cut_together(tokeniser: Any, spelled: Sequence[str]) -> list[list[int]]:
    """A piece goes to every token that it overlaps."""
    encoded = _encoded(tokeniser, "".join(spelled), return_offsets_mapping=True)
    pieces = list(zip(encoded["input_ids"], encoded["offset_mapping"], strict=True))
    bounds = pairwise(accumulate(map(len, spelled), initial=0))
    return [[piece for piece, (first, last) in pieces if first < end and start < last] for start, end in bounds]


def begins_with_a_space(tokeniser: Any) -> bool:
    """Whether this is a SentencePiece tokeniser."""
    return "Metaspace" in str(getattr(getattr(tokeniser, "backend_tokenizer", tokeniser), "pre_tokenizer", ""))


def plan_windows(lengths: Sequence[int], sentence_ends: Sequence[int], size: int, overlap: int) -> list[Window]:
    """Cover all tokens with windows of at most ``size`` pieces, ending at a sentence end where one is near."""
    before = list(accumulate(lengths, initial=0))
    windows = []
    start = 0
    while start < len(lengths):
        context = bisect_left(before, before[start] - overlap)
        end = bisect_right(before, before[context] + size) - 1
        finished = bisect_right(sentence_ends, end)
        if finished and sentence_ends[finished - 1] > (start + end) // 2:
            end = sentence_ends[finished - 1]
        windows.append(Window(context, start, end))
        start = end
    return windows


def markers(tokeniser: Any) -> tuple[list[int], list[int]]:
    """The special ids that the tokeniser puts before and after a text."""
    if isinstance(tokeniser, Tokenizer):
        marked = tokeniser.encode("a")
        ids, special = marked.ids, marked.special_tokens_mask
    else:
        marked = tokeniser("a", return_special_tokens_mask=True)
        ids, special = marked["input_ids"], marked["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def sum_pieces(values: Tensor, counts: Tensor) -> Tensor:
    """``[pieces, ...]`` to ``[tokens, ...]`` in float32, where each token has ``counts`` pieces."""
    owners = torch.repeat_interleave(counts, output_size=len(values))
    return values.new_zeros(len(counts), *values.shape[1:], dtype=torch.float).index_add(0, owners, values.float())


def attention_band(maps: Tensor, counts: Tensor, first: int, reach: int) -> Tensor:
    """``[heads, pieces, pieces]`` to bytes ``[tokens - first, reach, 2 * heads]``: looking back, then looked at."""
    # A token gives the mean of its pieces' attention, and receives the sum.
    given = sum_pieces(maps.permute(1, 2, 0).contiguous(), counts) / counts[:, None, None]
    received = sum_pieces(given.transpose(0, 1).contiguous(), counts).flatten(0, 1)  # [receiver * giver, heads]
    size = len(counts)
    later = torch.arange(first, size, device=maps.device)[:, None]
    before = later - torch.arange(reach, device=maps.device)
    exists, before = before >= 0, before.clamp(min=0)
    band = torch.cat(
        [F.embedding(before * size + later, received), F.embedding(later * size + before, received)], dim=-1
    )
    return (band.sqrt_().clamp_(max=1).mul_(255).round_() * exists[..., None]).to(torch.uint8)
