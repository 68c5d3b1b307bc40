"""Models that are kept elsewhere: as a wandb artifact, or on the Hugging Face hub."""

import hashlib
import os
import re
from pathlib import Path

from corefnet.errors import DownloadError
from corefnet.locations import cache_folder

_ARTIFACT = re.compile(r"(?:wandb:)?((?:[\w.-]+/){1,2}[\w.-]+:[\w.-]+)")
_HUB_NAME = re.compile(r"(?:hf:)?(\w[\w.-]*/\w[\w.-]*)(?:@([\w.-]+))?")
_HUB_TIMEOUT_SECONDS = 8


def fetched(name: str) -> Path | None:
    """The folder of "entity/project/artifact:alias" or "owner/name[@revision]". None for a name that may be a path."""
    if Path(name.partition("/")[0]).exists() or name.endswith(".ckpt"):
        return None
    if artifact := _ARTIFACT.fullmatch(name):
        return _from_wandb(artifact[1])
    return _from_hub(*match.groups()) if (match := _HUB_NAME.fullmatch(name)) else None


def _from_wandb(name: str) -> Path:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    try:
        artifact = wandb.Api().artifact(name, type="model")
        folder = cache_folder() / "artifacts" / hashlib.sha256(artifact.digest.encode()).hexdigest()[:16]
        return Path(artifact.download(root=str(folder)))
    except (wandb.Error, ValueError, OSError) as error:
        raise DownloadError(
            f'{name}: no such model here, and wandb gave no such artifact ({error}). Check the name, and "wandb login".'
        ) from None


def _from_hub(name: str, revision: str | None) -> Path:
    import huggingface_hub as hub

    wanted = ["model.json", "weights.safetensors", "encoder/*"]
    try:
        # The client's own retries take minutes, so one short request goes first.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, wanted[0], revision=revision), timeout=_HUB_TIMEOUT_SECONDS)
        return Path(hub.snapshot_download(name, revision=revision, allow_patterns=wanted))
    except Exception as error:  # The client raises its own types, and those of its HTTP library.
        if isinstance(cached := hub.try_to_load_from_cache(name, wanted[1], revision=revision), str):
            return Path(cached).parent
        raise DownloadError(
            f"{name}: no such model here, and the Hugging Face hub gave no corefnet model of that name "
            f"({type(error).__name__}). Check the path or the name."
        ) from None
