"""Cells of the paper's SVM, which drives the same session and strategies without Lightning."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from corefnet.active.scores import DocumentScores
from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies.base import Strategy
from corefnet.active.tasks import PairTask
from corefnet.corpus.named import Corpus
from corefnet.document import Document
from corefnet.document.closure import SAME, UNKNOWN, relations
from corefnet.errors import ConfigError
from corefnet.metrics.counts import ratios, report, total
from corefnet.model.decoding import clusters_of, follow_best_antecedents
from corefnet.model.embedders.base import Embedder
from corefnet.model.losses import IMPOSSIBLE
from corefnet.model.svm import PairSvm, SvmSettings, pairs_of
from corefnet.settings import parse_settings
from corefnet.simulation.annotator import simulated_session
from corefnet.simulation.protocols import FOLDS
from corefnet.simulation.results import CellResult, Row


class SvmCell:
    """All pairs of a cell's documents in one list, with ``instance_fold`` set if the folds are of instances."""

    def __init__(
        self, options: dict[str, Any], seed: int, corpus: Corpus, embedder: Embedder, instance_fold: int | None
    ) -> None:
        self.seed, self.corpus = seed, corpus
        self.settings = parse_settings(
            SvmSettings, {key: each for key, each in options.items() if key != "kind"}, "model"
        )
        self.documents = {each.id: each for each in corpus.train + corpus.dev + corpus.test if each.mentions}
        self.pairs = {name: pairs_of(document, embedder) for name, document in self.documents.items()}
        sizes = [len(pairs.features) for pairs in self.pairs.values()]
        if not sum(sizes):
            raise ConfigError(f"{corpus.name} has no pair whose anaphor is not a pronoun. Use other documents.")
        self.rows = dict(zip(self.pairs, torch.arange(sum(sizes)).split(sizes), strict=True))
        self.svm = PairSvm([pairs.features for pairs in self.pairs.values()], self.settings)
        gold = [torch.from_numpy(relations(self.documents[name]))[each.instances] for name, each in self.pairs.items()]
        self.gold = torch.cat(gold) == SAME
        self.held_out = {
            split: self._mask(getattr(corpus, split)) for split in ("dev", "test") if getattr(corpus, split)
        }
        self.seed_rows = torch.zeros_like(self.gold)
        if instance_fold is not None:
            folds = torch.randperm(len(self.gold), generator=torch.Generator().manual_seed(seed)) % FOLDS
            self.seed_rows, self.held_out = folds == instance_fold, {"dev": folds == (instance_fold + 1) % FOLDS}
        self.trainable = self._mask(corpus.train) & ~self.held_out.get("dev", torch.zeros_like(self.gold))
        #: The instances of each pool document that may be asked about.
        self.askable = {
            each.id: self._square(each.id, self.trainable, False) for each in corpus.train if each.id in self.pairs
        }

    def _mask(self, documents: list[Document]) -> Tensor:
        mask = torch.zeros_like(self.gold)
        for document in documents:
            mask[self.rows.get(document.id, [])] = True
        return mask

    def _square(self, name: str, values: Tensor, fill: float) -> Tensor:
        instances = self.pairs[name].instances
        return torch.full_like(instances, fill, dtype=values.dtype).masked_scatter_(instances, values[self.rows[name]])

    def _logits(self, name: str, distances: Tensor) -> Tensor:
        """Each anaphor links to its best antecedent, if that lies on the positive side."""
        return self._square(name, distances, IMPOSSIBLE).fill_diagonal_(0)

    def scores(self, distances: Tensor) -> list[Row]:
        rows = []
        for split, mask in self.held_out.items():
            predicted, gold = distances[mask] > 0, self.gold[mask]
            right = int((predicted & gold).sum())
            documents = [document for document in getattr(self.corpus, split) if document.id in self.pairs]
            groups = (follow_best_antecedents(self._logits(document.id, distances)).tolist() for document in documents)
            sides = [
                (each.cluster_spans, clusters_of(each.mentions, group))
                for each, group in zip(documents, groups, strict=True)
            ]
            # Folds of instances leave no whole document to cluster.
            conll = report(total(sides, self.corpus.keeps_singletons))["conll_f1"] if sides else None
            pair_f1 = ratios((right, int(gold.sum()), right, int(predicted.sum())))["f1"]
            rows.append({"split": split, "pair_f1": pair_f1, "conll_f1": conll})
        return rows

    def run_full(self) -> list[Row]:
        return self.scores(self.svm.distances(np.flatnonzero(self.trainable), self.gold[self.trainable].numpy()))

    def _scores_of(self, name: str, distances: Tensor) -> DocumentScores:
        logits = self._logits(name, distances)
        size = len(logits)
        # Sharp, so that the proposals which price a whole document are the best antecedents.
        antecedents = (50 * logits).masked_fill(torch.ones(size, size, dtype=torch.bool).triu(1), -torch.inf).softmax(1)
        mentions, certain, groups = self.pairs[name].mentions, torch.ones(size), follow_best_antecedents(logits)
        return DocumentScores(mentions, self.askable[name], logits, antecedents, certain, certain[:, None], groups)

    def _refit(self, session: Session, labels: Tensor, changed: set[str]) -> Tensor:
        for name in changed & self.askable.keys():
            labels[self.rows[name]] = torch.from_numpy(session.pool.labels[name].relations)[self.pairs[name].instances]
        known = (labels != UNKNOWN) & self.trainable
        return self.svm.distances(np.flatnonzero(known), (labels[known] == SAME).numpy())

    def run_active(self, active: ActiveSettings, strategy: Strategy | None = None) -> CellResult:
        # The seed pairs are drawn here, among the SVM's own instances.
        whole = 0 if self.seed_rows.any() else active.seed_documents
        settings = replace(active, seed_pairs=0, seed_documents=whole, pool_documents=None)
        session, annotator = simulated_session(self.corpus.train, settings, self.seed, shuffle=False)
        session.strategy = strategy or session.strategy
        seed_rows = self.seed_rows.clone()
        if not seed_rows.any():
            candidates = (self.trainable & ~self._mask(self.corpus.train[: active.seed_documents])).nonzero().squeeze(1)
            order = torch.randperm(len(candidates), generator=torch.Generator().manual_seed(self.seed))
            seed_rows[candidates[order[: active.seed_pairs]]] = True
        for name in self.askable:
            spans = self.documents[name].mentions
            for anaphor, antecedent in self._square(name, seed_rows, False).nonzero().tolist():
                session.record(annotator(PairTask(name, spans[anaphor], spans[antecedent])))
        if not session.pool.log:
            raise ConfigError("the seed is empty. Raise active.seed_pairs or active.seed_documents.")

        labels, curve, learned = torch.full_like(self.gold, UNKNOWN, dtype=torch.int8), [], 0
        while True:
            distances = self._refit(session, labels, {entry.answer.document for entry in session.pool.log[learned:]})
            learned, spent = len(session.pool.log), session.totals
            curve += [{"round": session.round, **asdict(spent), **row} for row in self.scores(distances)]
            unfinished = session.pool.unfinished(self.askable)
            session.rescore({each.id: self._scores_of(each.id, distances) for each in unfinished})
            one_at_a_time = "document" in session.strategy.kinds or spent.answers < self.settings.single_answers
            if session.is_spent or not session.ask_round(annotator, 1 if one_at_a_time else None):
                return CellResult(curve, session.pool.log, contradictions=session.pool.contradictions)
