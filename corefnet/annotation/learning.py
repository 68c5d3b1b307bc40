"""A project's model: made from a starting model, asked about documents, and retrained on the answers."""

import logging
from functools import lru_cache
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from corefnet.active.completion import complete
from corefnet.active.labels import Labels
from corefnet.active.scores import DocumentScores, ScoredDocument, score_document
from corefnet.active.settings import ActiveSettings
from corefnet.annotation.project import Project
from corefnet.annotation.store import Row
from corefnet.document import Document
from corefnet.errors import ModelError
from corefnet.files import replacing
from corefnet.inference.prediction import predict
from corefnet.inference.resolver import DEFAULT_MODEL
from corefnet.metrics import score_documents
from corefnet.model import saving
from corefnet.model.base import CorefModel, MentionSource
from corefnet.model.embedders.transformer import TransformerEmbedder

log = logging.getLogger(__name__)

MODEL, START, CACHE = "model", "start.safetensors", "cache"
UNTRAINED: Row = {"entry": 0, "answers": 0, "texts_with_labels": 0, "test": []}


def start_from(project: Project, name: str | None, scheme: str | None, singletons: bool | None) -> None:
    """Copy the starting model in, so that the project does not change when that model moves or is upgraded.

    Options that are None keep what the project has. A change loses nothing, since retraining needs only the answers.
    """
    folder = project.folder
    has_model = (folder / MODEL / saving.DESCRIPTION).is_file() and (folder / START).is_file()
    if has_model and name is None and scheme is None and singletons is None:
        return
    model = saving.load_model(name or (folder / MODEL if has_model else DEFAULT_MODEL))
    if has_model and name is None:
        _load_weights(model, folder / START)
    if scheme is not None:
        model.choose_scheme(scheme)
    if singletons is not None:
        model.schemes[model.default_scheme].keeps_singletons = singletons
    present = saving.load_model(folder / MODEL) if has_model else None
    # A project of the first release goes on with the very model that it has.
    if present is None or getattr(present.settings, "copies", False):
        model.count_copies()
    weights = saving.weights_file(model)
    is_described = present and saving.describe(present) == saving.describe(model)
    if is_described and (folder / START).read_bytes() == weights:
        return
    for document in project.pool.unfinished():
        source_for(model, document)
    if has_model:
        log.warning("the starting model or its options have changed, so the next retraining starts from it afresh")
        project.record_training(UNTRAINED)
    (folder / START).unlink(missing_ok=True)  # Until both are written, the project has no model.
    saving.save_model(model, folder / MODEL, overwrite=True)
    with replacing(folder / START) as scratch:
        scratch.write_bytes(weights)


def latest_model(folder: Path, cache: bool = True) -> CorefModel:
    model = saving.load_model(folder.absolute()).to("cuda" if torch.cuda.is_available() else "cpu")
    if isinstance(model.embedder, TransformerEmbedder) and cache:
        model.embedder.cache = folder / CACHE  # Features derive from the texts, so they stay with them.
    return model


def source_for(model: CorefModel, document: Document) -> MentionSource:
    if document.knows_all_mentions:
        return "gold"
    if model.detector is None:
        raise ModelError(
            f'the model has no mention detector, and "{document.id}" does not come with its mentions. '
            'Add "--model en", or import annotated files with "--labels mentions".'
        )
    return "predicted"


def scores_of(model: CorefModel, document: Document) -> DocumentScores:
    return score_document(model, model.prepare(document), source_for(model, document))


def _load_weights(model: CorefModel, path: Path) -> None:
    model.load_state_dict(safetensors.torch.load(path.read_bytes()))


_resident_model = lru_cache(maxsize=1)(latest_model)


@lru_cache(maxsize=1)
def _model_at(folder: Path, version: int) -> CorefModel:
    model = _resident_model(folder)
    _load_weights(model, folder / MODEL / saving.WEIGHTS)
    return model


def score(folder: Path, version: int, document: Document) -> list[Any]:
    """A document's scores as arrays, for the way back from a worker. A new ``version`` reloads the weights."""
    scores = scores_of(_model_at(folder, version), document)
    *tensors, keeps_singletons = (getattr(scores, name) for name in DocumentScores.__dataclass_fields__)
    return [*(each.cpu().numpy() for each in tensors), keeps_singletons]


_model_for_export = lru_cache(maxsize=1)(lambda project: latest_model(project.folder, cache=False))


def finished(project: Project, labels: Labels) -> Document:
    model = _model_for_export(project)
    scored = ScoredDocument(scores_of(model, labels.document), labels)
    return complete(scored, model.schemes[model.default_scheme].keeps_singletons)


def retrain(folder: Path, settings: ActiveSettings) -> Row:
    """Train on the answers, and replace the project's weights in one rename."""
    from corefnet.active.learner import PAGE_OPTIMISER, Learner
    from corefnet.training.data import CorefDataModule
    from corefnet.training.module import CorefModule

    with Project(folder) as project:
        pool, test = project.pool, project.pool.test_documents()
    model = latest_model(folder)
    _load_weights(model, folder / START)
    outcome: Row = {"test": list(test), "start_conll_f1": _test_score(model, list(test.values()))}
    if pool.labelled():
        module = CorefModule.of(model, PAGE_OPTIMISER, keep_latest=True)
        learner = Learner(module, CorefDataModule(model, []), settings)
        _load_weights(model, folder / MODEL / saving.WEIGHTS)  # The model to beat. Training still starts afresh.
        learner.learn(pool)
        outcome["kept"] = learner.is_kept
    outcome["conll_f1"] = _test_score(model, list(test.values()))
    saving.update_model(model, folder / MODEL)
    return outcome


def _test_score(model: CorefModel, test: list[Document]) -> float | None:
    if not test:
        return None
    response = [predict(model, document, model.sources[0]) for document in test]
    return float(score_documents(test, response, model.schemes[model.default_scheme].keeps_singletons)["conll_f1"])
