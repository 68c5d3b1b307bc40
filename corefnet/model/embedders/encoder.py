"""Loading a Hugging Face encoder, exactly or not at all, and running it over windows of subwords."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from corefnet.errors import ConfigError, DownloadError, ModelError
from corefnet.model.embedders import roberta
from corefnet.model.embedders.pieces import MAX_PIECES as MAX_PIECES
from corefnet.model.embedders.pieces import markers as markers
from corefnet.model.embedders.pieces import pieces_of as pieces_of
from corefnet.model.embedders.pieces import plan_windows as plan_windows
from corefnet.model.embedders.pieces import spellings as spellings
from corefnet.model.embedders.roberta import PackedRoberta

HUB_TIMEOUT_SECONDS = 8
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

    @property
    def width(self) -> int:
        return int(self.network.width if isinstance(self.network, PackedRoberta) else self.network.config.hidden_size)

    def run(
        self, windows: Sequence[Tensor], layers: Sequence[int], heads: Sequence[tuple[int, int]]
    ) -> list[tuple[Tensor, list[Tensor]]]:
        """For each window of ids, ``[pieces, layers, width]`` and a ``[pieces, pieces]`` map for each head."""
        if isinstance(self.network, PackedRoberta):
            return self.network.forward(windows, layers, heads)
        device = self.network.device
        ids = pad_sequence(list(windows), batch_first=True, padding_value=self.tokeniser.pad_token_id or 0)
        mask = pad_sequence(list(map(torch.ones_like, windows)), batch_first=True)
        with torch.device(device):
            output = self.network(
                input_ids=ids.to(device),
                attention_mask=None if mask.all() else mask.to(device),
                output_hidden_states=True,
                output_attentions=bool(heads),
            )
        hidden = torch.stack([output.hidden_states[layer] for layer in layers], dim=2)
        return [
            (
                hidden[row, :size],
                [output.attentions[layer - 1][row, head, :size, :size].detach() for layer, head in heads],
            )
            for row, size in enumerate(map(len, windows))
        ]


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
    if hasattr(loaded, "get_vocab") and len(loaded.get_vocab().keys() - set(loaded.all_special_tokens)) <= 1:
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


def load_encoder(
    name: str, depth: int, attention: bool, revision: str | None = None, final_norm: bool = True
) -> Encoder:
    """Load an encoder's first ``depth`` layers, frozen.

    ModernBERT and T5 end in a norm that was trained for their last layer. ``final_norm`` keeps it after any other too.
    """
    from transformers import AutoModel, AutoTokenizer

    options: dict[str, Any] = {"attn_implementation": "eager"} if attention else {}
    options["use_kernels"] = False  # On CUDA it would fetch code from the hub.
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
    for norm in ("final_norm", "final_layer_norm") if depth < layers and not final_norm else ():
        if hasattr(network, norm):
            setattr(network, norm, nn.Identity())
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


def pinned_folder(name: str, revision: str | None, copy: Path | None) -> Path | None:
    """Where the files of a pinned RoBERTa lie, if they are on this machine."""
    import huggingface_hub as hub

    if name not in PINNED or revision not in (None, PINNED[name]) or Path(name).exists():
        return None
    cached = copy / "config.json" if copy else hub.try_to_load_from_cache(name, "config.json", revision=PINNED[name])
    folder = Path(cached).parent if isinstance(cached, str | Path) else None
    return folder if folder and all((folder / file).is_file() for file in roberta.FILES) else None


def load_packed(folder: Path, depth: int) -> Encoder:
    from tokenizers import Tokenizer

    try:
        network, tokeniser = PackedRoberta(folder, depth), Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # Neither safetensors nor tokenizers has one type for a damaged file.
        raise ModelError(
            f"{folder}: the encoder's files are damaged ({_first_line(error)}). Remove the folder, and fetch it again."
        ) from None
    tokeniser.no_truncation()
    tokeniser.no_padding()
    tokeniser.encode_special_tokens = True
    return Encoder(network, tokeniser, _checksum(network, tokeniser))


def copy_encoder(name: str, folder: Path, revision: str | None = None) -> None:
    from transformers import AutoModel, AutoTokenizer

    with _quiet_transformers():
        from_pretrained(AutoModel, name, revision, dtype=torch.float32).save_pretrained(folder)
        from_pretrained(AutoTokenizer, name, revision).save_pretrained(folder)


def _checksum(network: nn.Module, tokeniser: Any) -> str:
    # Values only: parameter names and file layouts change between library versions.
    arrays = [weight.detach().contiguous().numpy() for weight in network.parameters()]
    with ThreadPoolExecutor() as threads:
        digests = sorted(threads.map(lambda values: hashlib.sha256(values.data).hexdigest(), arrays))
    vocabulary = json.dumps(sorted(tokeniser.get_vocab().items()))
    return hashlib.sha256("".join([*digests, vocabulary]).encode()).hexdigest()
