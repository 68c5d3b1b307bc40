"""The labels of study_raw_text's rounds, and the page's training and scoring on them."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from corefnet.active.events import Logged, from_plain, to_plain
from corefnet.active.learner import PAGE_OPTIMISER, Learner
from corefnet.active.pool import Pool
from corefnet.active.settings import PAGE
from corefnet.corpus import named
from corefnet.document import Document
from corefnet.document.windows import opening
from corefnet.files import write_text
from corefnet.locations import cache_folder
from corefnet.model.base import CorefModel, Example
from corefnet.model.ranking import RankingModel
from corefnet.model.saving import load_model
from corefnet.model.tuning import Scored, score_with
from corefnet.simulation.annotator import simulated_session
from corefnet.training.data import CorefDataModule
from corefnet.training.evaluation import predicting
from corefnet.training.module import CorefModule

SETTINGS = replace(PAGE, round_minutes=13.5, round_growth=2.87, budget_minutes=480)


@cache
def craft() -> tuple[list[Document], list[Document]]:
    """The pool and the dev documents, in the model's own scheme."""
    corpus = named.craft()
    pool, dev = ([replace(each, scheme=None) for each in split] for split in (corpus.train, corpus.dev))
    return [opening(each, 3000) for each in pool], [opening(each, 2000) for each in dev]


def start() -> RankingModel:
    model = load_model("en")
    assert isinstance(model, RankingModel)
    model.embedder.cache = cache_folder() / "features"
    model.settings = replace(model.settings, mentions="predicted")
    return model


def _learner(model: CorefModel, seed: int) -> Learner:
    module = CorefModule.of(model, PAGE_OPTIMISER, keep_latest=True, seed=seed)
    return Learner(module, CorefDataModule(model, [], seed=seed), SETTINGS)


def trained(model: RankingModel, labelled: Sequence[Document], seed: int) -> RankingModel:
    _learner(model, seed).learn(Pool(labelled))
    return model


def scored(model: CorefModel, examples: Sequence[Example]) -> Scored:
    with predicting(model):
        return [(example, model(example, "predicted")) for example in examples]


def dev_f1(model: CorefModel) -> float:
    results = scored(model, model.prepare_batch(craft()[1]))
    return float(score_with(model, results, model.calibration(results[0][1]))["conll_f1"])


def pools(folder: Path, seed: int) -> list[Pool]:
    """As they stand after each round of ``auto``. The answers are kept in ``folder``."""
    session, annotator = simulated_session(craft()[0], SETTINGS, seed, keeps_singletons=False)
    path = folder / f"answers-{seed}.json"
    if not path.exists():
        while not session.is_spent:
            learner = _learner(start(), seed)
            if session.pool.log:
                learner.learn(session.pool)
            session.rescore(learner.score(session.pool.unfinished()))
            session.ask_round(annotator)
        write_text(path, json.dumps([[round, to_plain(event)] for round, event in session.pool.log]))
    log = [Logged(round, from_plain(event)) for round, event in json.loads(path.read_text(encoding="utf-8"))]
    stages = [Pool([each.document for each in session.pool.start.values()]) for _ in range(log[-1].round)]
    for round, pool in enumerate(stages, start=1):
        pool.replay(entry for entry in log if entry.round <= round)
    return stages
