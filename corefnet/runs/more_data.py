"""Training documents beyond a corpus's own: GAP's pairs, copies with swapped genders, and a teacher's readings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from tqdm import tqdm

from corefnet.corpus import named, swapping
from corefnet.corpus.named import Corpus
from corefnet.document import Document
from corefnet.errors import ConfigError
from corefnet.inference.prediction import predict
from corefnet.locations import cache_folder
from corefnet.model.embedders.transformer import TransformerEmbedder
from corefnet.model.saving import load_model
from corefnet.runs.config import DataSettings


def with_more_data(corpora: list[Corpus], settings: DataSettings) -> list[Corpus]:
    if not (settings.gap or settings.swap or settings.teacher):
        return corpora
    main, *others = corpora
    gap = [
        replace(each, scheme=main.scheme)
        for each in named.gap(Path(settings.root).expanduser() if settings.root else None)
    ]
    names, added = swapping.first_names(gap), gap if settings.gap else []
    if settings.teacher:
        # Its readings of GAP's texts take the place of their pairs, which it has learned.
        added = _taught(settings.teacher, main.scheme, [*gap, *(each for corpus in others for each in corpus.train)])
    sources: dict[str, list[Document]] = {
        name: corpus.train for name, corpus in zip(dict.fromkeys((settings.name, *settings.also)), corpora, strict=True)
    }
    sources["gap"] = added[: len(gap)]
    for name in settings.swap:
        if not sources.get(name):
            raise ConfigError(f"data.swap names {name}, which this run does not train on. Remove it.")
        added = added + [copy for each in sources[name] if (copy := swapping.swapped(each, names))]
    return [
        replace(corpus, train=corpus.train + [each for each in added if each.scheme == corpus.scheme])
        for corpus in corpora
    ]


def _taught(teacher: str, scheme: str, documents: Sequence[Document]) -> list[Document]:
    model = load_model(teacher).to("cuda" if torch.cuda.is_available() else "cpu")
    if isinstance(model.embedder, TransformerEmbedder):
        model.embedder.cache = cache_folder() / "features"
    return [
        predict(model, replace(each.unlabelled(), scheme=scheme), "predicted")
        for each in tqdm(documents, desc="Teacher", unit="doc", delay=2, disable=None)
    ]
