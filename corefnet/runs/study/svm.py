"""Cells of the paper's SVM, which drives the same loop and strategies without Lightning."""

from dataclasses import asdict, replace

import numpy as np
import torch
from torch import Tensor

from corefnet.active.answers import PairQuery
from corefnet.active.assessment import Assessment
from corefnet.active.loop import ActiveLoop
from corefnet.active.oracle import simulation
from corefnet.active.selection import DOCUMENT_RULES
from corefnet.active.settings import ActiveSettings
from corefnet.active.view import Strategy
from corefnet.closure import SAME, UNKNOWN, relations
from corefnet.corpus.named import Corpus
from corefnet.document import Document
from corefnet.errors import ConfigError
from corefnet.metrics.counts import ratios, report, total
from corefnet.model.decoding import clusters_of, follow_best_antecedents
from corefnet.model.embedders.base import Embedder
from corefnet.model.losses import IMPOSSIBLE
from corefnet.model.svm import PairSvm, SvmSettings, pairs_of
from corefnet.runs.config import RunSettings
from corefnet.runs.study.design import FOLDS
from corefnet.runs.study.results import CellResult, Row
from corefnet.settings import parse_settings


class SvmCell:
    """All pairs of a cell's documents in one list, with ``instance_fold`` set if the folds are of instances."""

    def __init__(self, run: RunSettings, corpus: Corpus, embedder: Embedder, instance_fold: int | None) -> None:
        if run.init_from or run.active.mentions != "gold" or run.active.round_minutes or run.active.stable_rounds:
            raise ConfigError(
                "model=svm works without init_from, active.mentions, round_minutes and stable_rounds. Remove them."
            )
        self.run, self.corpus = run, corpus
        self.settings = parse_settings(
            SvmSettings, {key: value for key, value in run.model.items() if key != "kind"}, "model"
        )
        self.documents = {each.id: each for each in corpus.train + corpus.dev + corpus.test if each.mentions}
        self.pairs = {name: pairs_of(document, embedder) for name, document in self.documents.items()}
        sizes = [len(pairs.features) for pairs in self.pairs.values()]
        if not sum(sizes):
            raise ConfigError(f"{corpus.name} has no pair whose anaphor is not a pronoun. Use other documents.")
        self.rows = dict(zip(self.pairs, torch.arange(sum(sizes)).split(sizes), strict=True))
        self.svm = PairSvm([pairs.features for pairs in self.pairs.values()], self.settings)
        self.gold = (
            torch.cat(
                [torch.from_numpy(relations(self.documents[name]))[each.instances] for name, each in self.pairs.items()]
            )
            == SAME
        )
        self.held_out = {
            split: self._mask(documents)
            for split, documents in (("dev", corpus.dev), ("test", corpus.test))
            if documents
        }
        self.seed_rows = torch.zeros_like(self.gold)
        if instance_fold is not None:
            folds = torch.randperm(len(self.gold), generator=torch.Generator().manual_seed(run.seed)) % FOLDS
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
            rows.append(
                {
                    "split": split,
                    "pair_f1": ratios((right, int(gold.sum()), right, int(predicted.sum())))["f1"],
                    "conll_f1": conll,
                }
            )
        return rows

    def run_full(self) -> list[Row]:
        return self.scores(self.svm.distances(np.flatnonzero(self.trainable), self.gold[self.trainable].numpy()))

    def _assess(self, name: str, distances: Tensor) -> Assessment:
        logits = self._logits(name, distances)
        size = len(logits)
        # Sharp, so that the proposals which price a whole document are the best antecedents.
        antecedents = (50 * logits).masked_fill(torch.ones(size, size, dtype=torch.bool).triu(1), -torch.inf).softmax(1)
        certain = torch.ones(size)
        return Assessment(
            self.pairs[name].mentions,
            self.askable[name],
            logits,
            antecedents,
            certain,
            certain[:, None],
            follow_best_antecedents(logits),
        )

    def _refit(self, loop: ActiveLoop, labels: Tensor, changed: set[str]) -> Tensor:
        for name in changed & self.askable.keys():
            labels[self.rows[name]] = torch.from_numpy(loop.pool.knowledge[name].relations)[self.pairs[name].instances]
        known = (labels != UNKNOWN) & self.trainable
        return self.svm.distances(np.flatnonzero(known), (labels[known] == SAME).numpy())

    def run_active(self, active: ActiveSettings, strategy: Strategy | None = None) -> CellResult:
        # The seed pairs are drawn here, among the SVM's own instances.
        whole = 0 if self.seed_rows.any() else active.seed_documents
        settings = replace(active, seed_pairs=0, seed_documents=whole, pool_documents=None)
        loop, oracle = simulation(self.corpus.train, settings, self.run.seed, shuffle=False)
        loop.strategy = strategy or loop.strategy
        seed_rows = self.seed_rows.clone()
        if not seed_rows.any():
            candidates = (self.trainable & ~self._mask(self.corpus.train[: active.seed_documents])).nonzero().squeeze(1)
            order = torch.randperm(len(candidates), generator=torch.Generator().manual_seed(self.run.seed))
            seed_rows[candidates[order[: active.seed_pairs]]] = True
        for name in self.askable:
            spans = self.documents[name].mentions
            for anaphor, antecedent in self._square(name, seed_rows, False).nonzero().tolist():
                loop.update(oracle(PairQuery(name, spans[anaphor], spans[antecedent])))
        if not loop.pool.log:
            raise ConfigError("the seed is empty. Raise active.seed_pairs or active.seed_documents.")

        labels, curve, learned = torch.full_like(self.gold, UNKNOWN, dtype=torch.int8), [], 0
        while True:
            distances = self._refit(loop, labels, {entry.answer.document for entry in loop.pool.log[learned:]})
            learned, spent = len(loop.pool.log), loop.totals
            curve += [{"round": loop.round, **asdict(spent), **row} for row in self.scores(distances)]
            loop.rescore(
                {
                    each.id: self._assess(each.id, distances)
                    for each in loop.pool.unfinished()
                    if each.id in self.askable
                }
            )
            one_at_a_time = active.strategy in DOCUMENT_RULES or spent.answers < self.settings.single_answers
            if loop.is_spent or not loop.ask_round(oracle, 1 if one_at_a_time else None):
                return CellResult(curve, loop.pool.log, contradictions=loop.pool.contradictions)
