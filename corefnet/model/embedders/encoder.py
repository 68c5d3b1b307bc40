"""Loading a Hugging Face encoder, and running it over a document in windows that lose no token."""

import hashlib
import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from corefnet.document import Document
from corefnet.errors import ConfigError, DownloadError, ModelError
from corefnet.language import english

HUB_TIMEOUT_SECONDS = 8
MAX_PIECES = 16
_MAX_CHARACTERS = 200
_ROBERTA_BASE = "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
#: The hub commits of the encoders that the released models and the recipes use.
PINNED = {
    "roberta-base": _ROBERTA_BASE,
    "FacebookAI/roberta-base": _ROBERTA_BASE,
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
}


@dataclass
class Encoder:
    network: Any
    tokeniser: Any
    checksum: str


class Window(NamedTuple):
    """Tokens ``context`` to ``end`` are read, and those from ``start`` take their vectors from this window."""

    context: int
    start: int
    end: int


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    # Loading reports every weight of the language-model head as unused, which is expected here.
    from transformers import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _load(loader: Any, name: str, **options: Any) -> Any:
    with _quiet_transformers():
        loaded = loader.from_pretrained(name, trust_remote_code=False, **options)
    # Given a config.json and no vocabulary, transformers builds a tokeniser that knows no word, and says nothing.
    if hasattr(loaded, "get_vocab") and loaded.get_vocab().keys() <= set(loaded.all_special_tokens):
        raise ValueError("its tokeniser files are missing")
    return loaded


def from_pretrained(loader: Any, name: str, revision: str | None = None, **options: Any) -> Any:
    """Load from a folder or the hub's cache, and ask the hub only if that fails."""
    import huggingface_hub as hub

    options["revision"] = revision = revision or PINNED.get(name, "main")
    try:
        return _load(loader, name, local_files_only=True, **options)
    except Exception as error:  # transformers raises many unrelated types for missing and damaged files.
        if Path(name).exists():
            raise ModelError(
                f'{name}: this is no usable encoder folder ({_first_line(error)}). Save one with "save_pretrained".'
            ) from None
    try:
        # The client's own retries take minutes, so one short request goes first.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json", revision=revision), timeout=HUB_TIMEOUT_SECONDS)
        return _load(loader, name, **options)
    except Exception as error:
        raise DownloadError(
            f'the encoder "{name}" is not on this machine and could not be fetched from the Hugging Face hub '
            f'({_first_line(error)}). Check its name and the network, use the model "en-fast", which needs no '
            "download, "
            'or run "corefnet download en DIR" on another machine and copy DIR here.'
        ) from None


def commit_of(name: str, revision: str | None) -> str | None:
    """The hub commit that a fetched encoder's tag or branch stands for. A folder has none."""
    import huggingface_hub as hub

    if Path(name).exists():
        return revision
    cached = hub.try_to_load_from_cache(name, "config.json", revision=revision or PINNED.get(name, "main"))
    return Path(cached).parent.name if isinstance(cached, str) else revision


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


def load_encoder(name: str, depth: int, attention: bool, revision: str | None = None) -> Encoder:
    """Load an encoder's first ``depth`` layers, frozen."""
    from transformers import AutoModel, AutoTokenizer

    options = {"attn_implementation": "eager"} if attention else {}
    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        network, loading = from_pretrained(
            AutoModel, name, revision, dtype=torch.float32, output_loading_info=True, **options
        )
    unfilled = {weight: key for key, weight in network.named_parameters() if key in loading["missing_keys"]}
    if network.config.is_encoder_decoder:
        network = network.get_encoder()
    layers = network.config.num_hidden_layers
    if depth > layers:
        raise ConfigError(f'the encoder "{name}" has {layers} layers, not {depth}. Correct embeddings.layers or heads.')
    stack = next((part for part in network.modules() if isinstance(part, nn.ModuleList) and len(part) == layers), None)
    if stack is not None:
        del stack[depth:]
    if getattr(network, "pooler", None) is not None:
        network.pooler = None  # Unused, and often randomly initialised.
    if missing := [unfilled[weight] for weight in network.parameters() if weight in unfilled]:
        raise ModelError(
            f'the encoder "{name}" does not fit its class, {type(network).__name__}: its file lacks {len(missing)} of '
            f'the weights, such as "{missing[0]}". Check "model_type" in its config.json, or choose another encoder.'
        )
    if not any(weight.any() for weight in network.parameters()):
        raise ModelError(f'the encoder "{name}" is damaged; all its weights are zero. Copy or download it again.')
    tokeniser = from_pretrained(AutoTokenizer, name, revision)
    return Encoder(network.eval().requires_grad_(False), tokeniser, _checksum(network, tokeniser))


def copy_encoder(name: str, folder: Path, revision: str | None = None) -> None:
    from transformers import AutoModel, AutoTokenizer

    with _quiet_transformers():
        from_pretrained(AutoModel, name, revision, dtype=torch.float32).save_pretrained(folder)
        from_pretrained(AutoTokenizer, name, revision).save_pretrained(folder)


def _checksum(network: nn.Module, tokeniser: Any) -> str:
    # Values only: parameter names and file layouts change between library versions.
    digests = sorted(
        hashlib.sha256(weight.detach().contiguous().numpy().data).hexdigest() for weight in network.parameters()
    )
    vocabulary = json.dumps(sorted(tokeniser.get_vocab().items()))
    return hashlib.sha256("".join([*digests, vocabulary]).encode()).hexdigest()


def spellings(document: Document) -> list[str]:
    """Each token as a subword tokeniser meets it in running text, with the space before it."""
    spaces = english.spaces_before(document.tokens)
    clean = (token[:_MAX_CHARACTERS].encode("utf-8", "replace").decode() for token in document.tokens)
    return [" " * (space or index == 0) + token for index, (space, token) in enumerate(zip(spaces, clean, strict=True))]


def pieces_of(document: Document, tokeniser: Any) -> list[list[int]]:
    """Each token's subword ids: at least one, and at most `MAX_PIECES`, so that every token fits a window."""
    spelled = spellings(document)
    distinct = list(dict.fromkeys(spelled))
    # A token that reads "<s>" is the user's text, not a marker.
    encoded = tokeniser(distinct, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
    unknown = [tokeniser.unk_token_id or 0]
    ids = {spelling: pieces[:MAX_PIECES] or unknown for spelling, pieces in zip(distinct, encoded, strict=True)}
    return [ids[spelling] for spelling in spelled]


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
