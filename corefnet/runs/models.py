"""The model that a run starts with: new, or continued from a trained one."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from corefnet.corpus.named import Corpus
from corefnet.document import Document
from corefnet.errors import ConfigError
from corefnet.language.tokens import known_language
from corefnet.locations import cache_folder
from corefnet.model import saving
from corefnet.model.base import CorefModel, Scheme
from corefnet.model.embedders.base import Embedder
from corefnet.model.embedders.precision import PRECISIONS, quickest
from corefnet.model.embedders.subwords import SubwordEmbedder
from corefnet.model.embedders.transformer import TransformerEmbedder, TransformerSettings
from corefnet.model.embedders.words import WordEmbedder
from corefnet.model.kinds import MODELS
from corefnet.model.matrix import MatrixSettings
from corefnet.runs.config import RunSettings
from corefnet.settings import bounded, imported, parse_settings, unknown_choice

_ONTONOTES_LANGUAGES = {"english": "en", "chinese": "zh", "arabic": "ar"}


@dataclass(frozen=True)
class VectorSettings:
    name: str = "glove-wiki-gigaword-50"
    path: str = ""
    limit: int | None = bounded(None, gt=0)
    dimensions: int = bounded(50, gt=0)
    epochs: int = bounded(20, gt=0)


def starting_model(settings: RunSettings, corpora: Sequence[Corpus]) -> CorefModel:
    options = dict(settings.model)
    kind = options.pop("kind")
    if kind == "svm":
        raise ConfigError('model=svm is a reference for studies, and cannot be saved. Use it with "corefnet simulate".')
    if target := options.pop("_target_", None):
        kind = _own_class(target, "model", CorefModel).kind
    if kind not in MODELS:
        raise unknown_choice("model", kind, MODELS)
    model_class = MODELS[kind]
    model_settings = parse_settings(model_class.settings_class, options, "model")
    if settings.init_from:
        return _continued(settings, kind, options, corpora)
    documents = [document for corpus in corpora for document in corpus.train]
    if isinstance(model_settings, MatrixSettings) and model_settings.use_tags:
        tags = {tag for document in documents for tag in document.tags or ()} - {""}
        model_settings = replace(model_settings, tags=tuple(sorted(tags)))
    torch.manual_seed(settings.seed)
    embedder = make_embedder(settings.embeddings, documents, settings.seed)
    set_up_features(embedder, settings)
    embedder.to(device_of(settings)).adapt(documents)
    embedder.cpu()
    model: CorefModel = model_class(
        model_settings, embedder, [Scheme(corpus.scheme, corpus.keeps_singletons) for corpus in corpora]
    )
    model.language = known_language(settings.data.tokeniser or _ONTONOTES_LANGUAGES[settings.data.language])
    return model


def device_of(settings: RunSettings) -> torch.device:
    """Where this process will train."""
    wants_gpu = settings.trainer.get("accelerator", "auto") in ("auto", "gpu", "cuda") and torch.cuda.is_available()
    devices, local = (
        settings.trainer.get("devices"),
        int(os.environ.get("LOCAL_RANK") or os.environ.get("SLURM_LOCALID") or 0),
    )
    number = devices[local] if isinstance(devices, list) else local
    return torch.device(f"cuda:{number % torch.cuda.device_count()}" if wants_gpu else "cpu")


def _own_class(target: str, group: str, base: type) -> Any:
    found = imported(target, f"{group}._target_")
    if not (isinstance(found, type) and issubclass(found, base) and "kind" in vars(found)):
        raise ConfigError(
            f"{group}._target_={target} is not usable. Name a subclass of {base.__name__} with its own kind."
        )
    return found


def set_up_features(embedder: Embedder, settings: RunSettings) -> None:
    """How a frozen encoder's features are computed, and where they are kept."""
    if not isinstance(embedder, TransformerEmbedder):
        return
    device, precision = device_of(settings), settings.embeddings.get("precision")
    if precision not in (None, *PRECISIONS):
        raise unknown_choice("embeddings.precision", precision, PRECISIONS)
    if embedder.settings.tune == "frozen":
        is_mixed = device.type == "cuda" and settings.trainer.get("precision") in ("auto", "bf16-mixed")
        if precision or is_mixed:
            embedder.use_precision(precision if precision and precision != "auto" else quickest(device))
    elif precision:
        raise ConfigError("embeddings.precision is for a frozen encoder. Use trainer.precision for one that is tuned.")
    if cache := settings.embeddings.get("cache", True):
        embedder.cache = cache_folder() / "features" if cache is True else Path(str(cache)).expanduser()


def make_embedder(config: dict[str, Any], documents: Sequence[Document], seed: int) -> Embedder:
    options = {key: value for key, value in config.items() if key not in ("kind", "cache", "precision")}
    kind = config["kind"]
    if target := options.pop("_target_", None):
        try:
            embedder: Embedder = _own_class(target, "embeddings", Embedder)(**options)
        except TypeError as error:
            raise ConfigError(
                f"{target} cannot be made ({error}). Use embeddings=own, and check its options."
            ) from None
        return embedder
    if kind == "transformer":
        if Path(str(options["name"])).expanduser().is_dir():
            options["name"] = str(Path(options["name"]).expanduser().resolve())
        return TransformerEmbedder(parse_settings(TransformerSettings, options, "embeddings"))
    settings = parse_settings(VectorSettings, options, "embeddings")
    if kind == "subwords":
        return SubwordEmbedder.distil(settings.name, settings.dimensions)

    from corefnet.runs import vectors  # gensim takes a second to import.

    if kind == "corpus":
        found = vectors.train_vectors(documents, settings.dimensions, settings.epochs, seed)
    elif kind in ("glove", "file"):
        path = vectors.download_vectors(settings.name) if kind == "glove" else Path(settings.path).expanduser()
        found = vectors.read_vectors(path, settings.limit)
    else:
        raise unknown_choice("embeddings", kind, ("corpus", "glove", "file", "transformer", "subwords"))
    return WordEmbedder.from_vectors(found.words, found.table, documents)


def _continued(settings: RunSettings, kind: str, options: dict[str, Any], corpora: Sequence[Corpus]) -> CorefModel:
    """The trained model's embedder and weights, set to this run's scheme and to those options that may change."""
    source = saving.load_model(settings.init_from or "")
    if source.kind != kind:
        raise ConfigError(f"init_from={settings.init_from} is a {source.kind} model. Add model={source.kind}.")
    main, *others = corpora
    known = [scheme.name for scheme in source.schemes]
    if unknown := [corpus.name for corpus in others if corpus.scheme not in known]:
        raise ConfigError(
            f"data.also={unknown[0]} follows a scheme that {settings.init_from} does not know. Remove it."
        )
    schemes, number = list(source.schemes), source.scheme_number(main.scheme)
    name = known[number] if main.scheme == "default" else main.scheme
    schemes[number] = replace(schemes[number], name=name, keeps_singletons=main.keeps_singletons)
    torch.manual_seed(settings.seed)
    for key in saving.SHAPE_SETTINGS & options.keys():
        if options[key] != getattr(source.settings, key):
            raise ConfigError(f"{settings.init_from} has model.{key}={getattr(source.settings, key)}. Use that value.")
    embedder, tune = source.embedder, settings.embeddings.get("tune")
    if isinstance(embedder, TransformerEmbedder) and tune not in (None, embedder.settings.tune):
        if embedder.settings.tune != "frozen":
            raise ConfigError(f"{settings.init_from} has embeddings.tune={embedder.settings.tune}. Use that value.")
        tuned = parse_settings(TransformerSettings, asdict(embedder.settings) | {"tune": tune}, "embeddings")
        embedder = TransformerEmbedder(tuned, embedder.folder)
    model: CorefModel = MODELS[kind](
        parse_settings(source.settings_class, asdict(source.settings) | options, "model"), embedder, schemes
    )
    if settings.active.editor or getattr(source.settings, "copies", False):
        model.count_copies()
    # Not strict: the mention detector may be new, or no longer wanted.
    model.load_state_dict(source.state_dict(), strict=False)
    model.default_scheme, model.language = number, known_language(settings.data.tokeniser or source.language)
    set_up_features(model.embedder, settings)
    return model
