"""Training documents beyond a corpus's own: GAP's pairs, copies with other people in them, and a teacher's readings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from tqdm import tqdm

from corefnet.active.completion import complete
from corefnet.active.labels import Labels
from corefnet.active.scores import ScoredDocument, score_document
from corefnet.corpus import named, recasting, swapping
from corefnet.corpus.named import Corpus
from corefnet.document import Document, without_singletons
from corefnet.errors import ConfigError
from corefnet.locations import cache_folder
from corefnet.model.embedders.precision import quickest
from corefnet.model.embedders.transformer import TransformerEmbedder
from corefnet.model.saving import load_model
from corefnet.runs.config import DataSettings


def with_more_data(corpora: list[Corpus], settings: DataSettings) -> list[Corpus]:
    if settings.recast and not settings.gap:
        raise ConfigError("data.recast makes copies of GAP's passages. Add data.gap=true.")
    if not (settings.gap or settings.swap or settings.teach_also):
        return corpora
    main, *others = corpora
    gap = named.gap(Path(settings.root).expanduser() if settings.root else None)
    texts = [each.unlabelled() for corpus in others for each in corpus.train] if settings.teach_also else []
    # On pairs alone, nothing says which spans are no mentions, and a model learns to find mentions everywhere.
    added = _taught(settings, main, (gap if settings.gap else []) + texts)
    used = dict.fromkeys((settings.name, *settings.also))
    sources: dict[str, list[Document]] = {name: corpus.train for name, corpus in zip(used, corpora, strict=True)}
    sources["gap"], names = added[: len(gap) * settings.gap], swapping.first_names(gap)
    for name in settings.swap:
        if not sources.get(name):
            raise ConfigError(f"data.swap names {name}, which this run does not train on. Remove it.")
        added = added + [copy for each in sources[name] if (copy := swapping.swapped(each, names))]
    for labelled, taught in zip(gap[::2], sources["gap"][::2], strict=True) if settings.recast else ():
        added += filter(None, [recasting.recast(taught, list(labelled.mentions))])
    return [
        replace(corpus, train=corpus.train + [each for each in added if each.scheme == corpus.scheme])
        for corpus in corpora
    ]


def _taught(settings: DataSettings, corpus: Corpus, documents: Sequence[Document]) -> list[Document]:
    """Completed by the teacher in the corpus's scheme. Their own labels win."""
    if not documents:
        return []
    model = load_model(settings.teacher).to("cuda" if torch.cuda.is_available() else "cpu")
    if isinstance(model.embedder, TransformerEmbedder) and model.embedder.settings.tune == "frozen":
        precision = settings.teacher_precision
        model.embedder.use_precision(quickest(model.device) if precision == "auto" else precision)
        model.embedder.cache = cache_folder() / "features"
    taught = []
    for document in tqdm(documents, desc="Teacher", unit="doc", delay=2, disable=None):
        example = model.prepare(replace(document, scheme=corpus.scheme))
        scored = ScoredDocument(score_document(model, example, "predicted"), Labels(example.document))
        clusters = complete(scored, corpus.keeps_singletons).cluster_spans or ()
        taught.append(
            example.document.with_clusters(clusters if corpus.keeps_singletons else without_singletons(clusters))
        )
    return taught
