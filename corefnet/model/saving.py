"""Model folders (safetensors and JSON) and the model inside a checkpoint. Loading runs no code from either."""

import hashlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from corefnet.errors import ConfigError, CorefnetError, InputError, ModelError
from corefnet.files import is_scratch, read_text, replacing, write_text
from corefnet.language.tokens import known_language
from corefnet.locations import CHECKPOINTS, FIRST_EN, PROJECT_FILE, released_names
from corefnet.model import matrix, ranking  # noqa: F401 (importing them makes their kinds known)
from corefnet.model.base import CorefModel, Scheme
from corefnet.model.embedders import subwords, words  # noqa: F401
from corefnet.model.embedders.base import Embedder
from corefnet.model.embedders.transformer import TransformerEmbedder, TransformerSettings
from corefnet.model.kinds import EMBEDDERS, MODELS, class_of
from corefnet.remote import fetched
from corefnet.settings import parse_settings

FORMAT, FORMAT_VERSION = "corefnet-model", 2
DESCRIPTION, WEIGHTS, ENCODER = "model.json", "weights.safetensors", "encoder"
#: Where a Lightning checkpoint keeps the model that its run would save.
CHECKPOINT_KEY = "corefnet"

#: The model settings that trained weights depend on.
SHAPE_SETTINGS = frozenset({"hidden_size", "lstm_layers", "pair_size", "string_match", "use_tags"})
# A copy of the first release's en-literary holds no weights, and stands for those of that release's en.
_FIRST_WEIGHTS = CHECKPOINTS / FIRST_EN / WEIGHTS
_SIZES = ("hidden_size", "pair_size", "trainable", "width", "rows", "dimensions")

Description = dict[str, Any]


def plain(value: Any) -> Any:
    """Only what JSON holds, which is also what weights-only loading accepts."""
    return json.loads(json.dumps(value))


def describe(model: CorefModel) -> Description:
    """Everything about a model but its weights."""
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "model": plain({"kind": model.kind, **asdict(model.settings)}),
        "schemes": describe_schemes(model),
        "default_scheme": model.schemes[model.default_scheme].name,
        "embedder": model.embedder.describe(),
        "language": model.language,
    }


def describe_schemes(model: CorefModel) -> list[Description]:
    return [asdict(scheme) for scheme in model.schemes]


def parse_schemes(described: list[Description]) -> list[Scheme]:
    return [parse_settings(Scheme, scheme, "schemes") for scheme in described]


def build(description: Description, folder: Path | None = None) -> CorefModel:
    """A described model with fresh weights. ``folder`` may hold a copy of its encoder."""
    settings = dict(description["model"])
    model_class = class_of(settings.pop("kind"), MODELS)
    embedder = _build_embedder(dict(description["embedder"]), folder)
    model: CorefModel = model_class(
        parse_settings(model_class.settings_class, settings, "model"), embedder, parse_schemes(description["schemes"])
    )
    model.default_scheme = [scheme.name for scheme in model.schemes].index(description["default_scheme"])
    model.language = known_language(description.get("language", "en"))
    return model


def _build_embedder(settings: Description, folder: Path | None) -> Embedder:
    kind = settings.pop("kind")
    if kind == "transformer":
        copy = folder / ENCODER if folder and (folder / ENCODER).is_dir() else None
        return TransformerEmbedder(parse_settings(TransformerSettings, settings, "embedder"), copy)
    embedder: Embedder = class_of(kind, EMBEDDERS)(**settings)
    return embedder


def weights_file(model: CorefModel) -> bytes:
    return safetensors.torch.save({name: each.detach().cpu().contiguous() for name, each in model.state_dict().items()})


def save_model(model: CorefModel, folder: str | Path, with_encoder: bool = False, overwrite: bool = False) -> None:
    """Write a model folder. ``with_encoder`` adds the encoder, for a machine without a network.

    ``overwrite`` replaces an earlier model, but never a folder that holds anything else.
    """
    folder = Path(folder)
    replaceable = {DESCRIPTION, WEIGHTS, ENCODER} if overwrite else set()
    if folder.is_file() or (
        folder.is_dir() and {path.name for path in folder.iterdir() if not is_scratch(path)} - replaceable
    ):
        raise InputError(f"{folder}: it already holds something, so it was left alone. Choose a new or empty folder.")
    with replacing(folder.resolve()) as scratch:
        scratch.mkdir()
        _write(model, scratch, [])
        # A model that came with its encoder is probably on a machine that cannot fetch one.
        if isinstance(model.embedder, TransformerEmbedder) and (with_encoder or model.embedder.folder):
            model.embedder.save_encoder(scratch / ENCODER)


def update_model(model: CorefModel, folder: Path) -> None:
    """Replace a folder's weights and thresholds in place. It holds a model that loads, wherever this is cut short."""
    _write(model, folder, [hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()])


def _write(model: CorefModel, folder: Path, earlier_checksums: list[str]) -> None:
    weights = weights_file(model)
    checksums = [hashlib.sha256(weights).hexdigest(), *earlier_checksums]
    write_text(folder / DESCRIPTION, json.dumps(describe(model) | {"weights_sha256": checksums}, indent=1) + "\n")
    with replacing(folder / WEIGHTS) as scratch:
        scratch.write_bytes(weights)


def locate(name: str | Path) -> Path:
    """The folder or checkpoint that a released name, a path or a run's folder stands for."""
    path = Path(name).expanduser()
    if path.is_file():
        return path
    for folder in (path, path / "model"):
        if (folder / DESCRIPTION).is_file():
            return folder
    if name in (*released_names(), FIRST_EN):
        return CHECKPOINTS / name
    if (path / PROJECT_FILE).is_file():
        raise ModelError(f'{name}: the project has no model yet. Open it once with "corefnet annotate {name}".')
    if isinstance(name, str) and (remote := fetched(name)):
        return remote
    problem = f"this folder holds no {DESCRIPTION}, so it is no corefnet model" if path.is_dir() else "no such model"
    raise ModelError(f"{name}: {problem}. Give a model folder, a .ckpt file, or one of: {', '.join(released_names())}.")


@contextmanager
def _explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Damaged settings fail in many ways, in torch and in the tokenisers.
        if isinstance(error, CorefnetError) and not isinstance(error, ConfigError):
            raise
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise ModelError(
            f"{path}: the model is damaged; its parts do not fit together ({reason}). Copy it again."
        ) from None


def load_model(name: str | Path) -> CorefModel:
    """Load a released model, a model folder or a Lightning checkpoint, on the CPU and ready to predict."""
    path = locate(name)
    with _explaining_damage(path):
        description, weights = _read(path)
        _check_sizes(description, weights)
        with torch.random.fork_rng(devices=[]):
            model = build(description, path if path.is_dir() else path.with_name("model"))
        model.load_state_dict(weights)
    if not all(values.isfinite().all() for values in model.parameters()):
        raise ModelError(f"{path}: the model is damaged; some weights are not numbers. Copy it again.")
    if not any(values.any() for values in model.parameters()):  # Version 1 has no checksum to tell.
        raise ModelError(f"{path}: the model is damaged; all its weights are zero. Copy it again.")
    return model.eval()


def _check_sizes(description: Description, weights: Mapping[str, Tensor]) -> None:
    """Before building, since one wrong digit could ask for more memory than the machine has."""
    sizes = {size for values in weights.values() for size in values.shape}
    for key, value in (description["model"] | description["embedder"]).items():
        if key in _SIZES and value not in sizes:
            raise ValueError(f"no weight has the size {key}={value}")


def read_description(name: str | Path) -> Description:
    """What a model is, without building it."""
    path = locate(name)
    with _explaining_damage(path):
        return _read(path)[0]


def _read(path: Path) -> tuple[Description, Mapping[str, Tensor]]:
    description, weights = _read_folder(path) if path.is_dir() else _read_checkpoint(path)
    class_of(description["model"]["kind"], MODELS, path)
    class_of(description["embedder"]["kind"], EMBEDDERS, path)
    return description, weights


def weights_digest(name: str | Path) -> str:
    path = locate(name)
    files = [path] if path.is_file() else [file for file in (path / DESCRIPTION, path / WEIGHTS) if file.is_file()]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def check_format(description: Any, where: object) -> None:
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        raise ModelError(
            f"{where}: this is not a corefnet model; another program wrote it. Give one that corefnet trained."
        )
    if description["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"{where}: the model has format version {description['format_version']}, which is newer than this "
            f"corefnet reads ({FORMAT_VERSION}). Upgrade corefnet."
        )


def _read_folder(folder: Path) -> tuple[Description, Mapping[str, Tensor]]:
    try:
        description = json.loads(read_text(folder / DESCRIPTION))
    except ValueError:
        raise ModelError(f"{folder / DESCRIPTION}: the file is truncated or damaged. Copy the model again.") from None
    check_format(description, folder)
    path = _FIRST_WEIGHTS if description.get("weights_of") == "en" else folder / WEIGHTS
    if not path.is_file():
        raise ModelError(f"{path}: the file is missing. Copy the whole model folder.")
    content = path.read_bytes()
    try:
        weights = safetensors.torch.load(content)
    except safetensors.SafetensorError:
        raise ModelError(f"{path}: the file is truncated or damaged. Copy the model again.") from None
    if description["format_version"] > 1 and hashlib.sha256(content).hexdigest() not in description.pop(
        "weights_sha256"
    ):
        raise ModelError(
            f"{path}: the file is damaged or belongs to another model; its checksum is not the one in {DESCRIPTION}. "
            "Copy the whole model folder again."
        )
    return description, weights


def _is_whole_archive(path: Path) -> bool:
    """torch checks no checksum. It never compresses, so content larger than the file is not its work."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
            return size <= path.stat().st_size and archive.testzip() is None
    except Exception:  # zipfile too fails in many ways on damaged headers.
        return False


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint that corefnet wrote, read without running anything in it."""
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    if path.stat().st_size == 0 or (is_archive and not _is_whole_archive(path)):
        raise ModelError(f"{path}: the checkpoint is truncated or damaged. Copy it again.")
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True) if is_archive else None
    except Exception:  # The unpickler fails in many ways on what it does not know.
        checkpoint = None
    kept = checkpoint.get(CHECKPOINT_KEY) if isinstance(checkpoint, dict) else None
    check_format(kept, path)
    return dict(checkpoint or {})


def _read_checkpoint(path: Path) -> tuple[Description, Mapping[str, Tensor]]:
    checkpoint = read_checkpoint(path)
    kept = checkpoint[CHECKPOINT_KEY]
    weights = {name.removeprefix("model."): values for name, values in checkpoint["state_dict"].items()}
    return checkpoint["hyper_parameters"]["description"] | {"schemes": kept["schemes"]}, weights | kept["weights"]
