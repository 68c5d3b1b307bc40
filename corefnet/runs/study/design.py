"""A study's settings, and the cells that they call for."""

import hashlib
import json
import random
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import product
from typing import Any, Literal

from corefnet.active.cost import Prices
from corefnet.active.selection import DOCUMENT_RULES
from corefnet.active.strategies import STRATEGIES
from corefnet.corpus.named import Corpus
from corefnet.document import Document, Span
from corefnet.errors import ConfigError
from corefnet.runs.config import RunSettings, run_settings
from corefnet.settings import bounded, parse_settings, unknown_choice

FOLDS = 10
#: The paper's diagnostic, which orders documents by answers that no real annotator would have yet.
CHEATING = "cheating"
#: The reference cell, trained on every label of the seed and the pool.
FULL = "full"
PAIR_RULES = ("random", "uncertainty", "inertial")

Protocol = Literal["splits", "documents", "instances"]


@dataclass(frozen=True)
class StudySettings:
    #: Strategies, or keys of ``variants``.
    strategies: tuple[str, ...] = ()
    #: Named changes to the ``active`` settings, each with the ``strategy`` it runs.
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    folds: tuple[int, ...] = (0,)
    seeds: tuple[int, ...] = (0,)
    #: "paper" is folds of instances for the pair strategies, and folds of documents for the others.
    protocol: Literal["splits", "documents", "instances", "paper"] = "splits"
    #: A fixed random subset of the training documents, each cut after this many mentions.
    documents: int | None = bounded(None, gt=0)
    cut_mentions: int | None = bounded(None, gt=1)
    full: bool = True
    dilute: bool = False
    #: The split that the report shows. Use dev while choosing settings. Without a test split, it is dev.
    split: Literal["dev", "test"] = "test"
    metric: Literal["pair_f1", "conll_f1"] = "pair_f1"
    #: Other prices for the same answers, each giving the report another table.
    reprice: dict[str, dict[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Cell:
    name: str
    fold: int
    protocol: Protocol
    run: RunSettings
    study: StudySettings

    def file_name(self, inputs: str) -> str:
        """Holds a digest of the settings and the ``inputs``, so that a changed study never passes for finished work."""
        run, study = asdict(self.run), self.study
        facts = {key: run[key] for key in ("model", "embeddings", "data", "optimiser", "active", "init_from")}
        facts["study"] = [self.protocol, study.documents, study.cut_mentions, inputs]
        facts["trainer"] = {
            key: value for key, value in run["trainer"].items() if key not in ("accelerator", "enable_progress_bar")
        }
        if self.name == FULL:
            facts["active"] = [self.run.active.seed_documents, self.run.active.pool_documents, self.run.active.mentions]
        if self.name == FULL or study.dilute:
            facts["epochs"] = self.run.epochs
        digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:10]
        label = "".join(letter if letter.isalnum() else "_" for letter in self.name)
        return f"{label}-fold{self.fold}-seed{self.run.seed}-{digest}.json"


def split_settings(values: dict[str, Any]) -> tuple[StudySettings, dict[str, Any]]:
    """The study's own options, and those of its runs."""
    own = {each.name for each in fields(StudySettings)}
    study = parse_settings(StudySettings, {key: value for key, value in values.items() if key in own})
    for name in ("strategies", "folds", "seeds"):
        given = getattr(study, name)
        if not given or len(set(given)) < len(given):
            raise ConfigError(f"{name}={list(given)} is empty or repeats an entry. List each once.")
    if not set(study.folds) <= set(range(FOLDS)):
        raise ConfigError(f"folds={list(study.folds)} is not valid. Folds are numbered 0 to 9.")
    for option, plural, default in (
        ("seed", "seeds", 0),
        ("data.fold", "folds", 0),
        ("active.strategy", "strategies", "none"),
    ):
        group, _, key = option.rpartition(".")
        if (values[group] if group else values)[key] != default:
            raise ConfigError(f"a study does not use {option}. Give {plural}=[...] instead.")
    return study, {key: value for key, value in values.items() if key not in own}


def other_prices(study: StudySettings, prices: Prices) -> dict[str, Prices]:
    return {
        name: parse_settings(Prices, asdict(prices) | changes, f"reprice.{name}")
        for name, changes in study.reprice.items()
    }


def plan(study: StudySettings, values: dict[str, Any]) -> Iterator[Cell]:
    """Seed by seed and fold by fold, so that a study cut short still compares all its strategies."""
    is_svm = values["model"]["kind"] == "svm"
    known = [*STRATEGIES, CHEATING]
    for seed, fold in product(study.seeds, study.folds):
        references: dict[Protocol, Cell] = {}
        for name in study.strategies:
            changes = {"strategy": name} | study.variants.get(name, {})
            if changes["strategy"] not in known:
                raise unknown_choice("strategy", changes["strategy"], [*known, *study.variants])
            rule = changes["strategy"]
            protocol: Protocol = (
                ("instances" if rule in PAIR_RULES else "documents") if study.protocol == "paper" else study.protocol
            )
            if protocol == "instances" and not (is_svm and rule in PAIR_RULES):
                raise ConfigError(
                    f"folds of instances need model=svm and one of {', '.join(PAIR_RULES)}. Use protocol=documents."
                )
            if is_svm and rule not in (*PAIR_RULES, *DOCUMENT_RULES, CHEATING):
                raise ConfigError(f"model=svm judges pairs, and {rule} asks for antecedents. Use model=ranking.")
            active = values["active"] | changes | {"prices": values["active"]["prices"] | changes.get("prices", {})}
            if protocol == "instances":
                active["closure"] = False  # It would leak validation labels.
            run = run_settings(
                values | {"seed": seed, "active": active | {"strategy": "random" if rule == CHEATING else rule}}
            )
            data = replace(run.data, fold=fold) if protocol == "splits" else run.data
            cell = Cell(name, fold, protocol, replace(run, data=data, active=replace(run.active, strategy=rule)), study)
            references.setdefault(protocol, replace(cell, name=FULL))
            yield cell
        if study.full:
            yield from references.values()


def cut_after(document: Document, mentions: int) -> Document:
    """The document up to the end of the sentence of its nth mention, with just those mentions."""
    kept = set(document.mentions[:mentions])
    if len(kept) == len(document.mentions):
        return document
    end = document.sentence_ends[document.sentence_of(max(span.end for span in kept) - 1)]
    clusters = [[span for span in cluster if span in kept] for cluster in document.cluster_spans or ()]
    return replace(document.with_clusters(clusters).excerpt(Span(0, end)), id=document.id)


def arrange(cell: Cell, corpus: Corpus) -> tuple[Corpus, RunSettings]:
    """The cell's documents, with its seed documents first and only its pool after them."""
    study, run = cell.study, cell.run
    documents = corpus.train
    if study.documents:
        if study.documents > len(documents):
            raise ConfigError(
                f"documents={study.documents} is more than the {len(documents)} of {corpus.name}. Lower it."
            )
        documents = random.Random(0).sample(documents, study.documents)
    if study.cut_mentions:
        documents = [cut_after(document, study.cut_mentions) for document in documents]
    documents = random.Random(f"study/{run.seed}").sample(documents, len(documents))
    if cell.protocol == "splits":
        seed, pool = documents[: run.active.seed_documents], documents[run.active.seed_documents :]
        return replace(corpus, train=seed + pool[: run.active.pool_documents]), run
    if cell.protocol == "instances":
        return replace(corpus, train=documents, dev=[], test=[]), run
    if len(documents) < FOLDS:
        raise ConfigError(
            f"ten folds need ten training documents, and {corpus.name} has {len(documents)}. Use protocol=splits."
        )
    seed, validation = (documents[(cell.fold + step) % FOLDS :: FOLDS] for step in (0, 1))
    pool = [document for index, document in enumerate(documents) if (index - cell.fold) % FOLDS > 1]
    active = replace(run.active, seed_documents=len(seed), seed_pairs=0)
    return replace(corpus, train=seed + pool[: active.pool_documents], dev=validation, test=[]), replace(
        run, active=active
    )
