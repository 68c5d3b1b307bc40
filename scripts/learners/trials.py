"""Each trial changes one thing in the page's learner, and gives its dev scores on the labels of one round."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from corefnet.active.pool import Pool
from corefnet.document import Document, PartialLabels
from corefnet.document.closure import linked_clusters
from corefnet.document.spans import without_singletons
from corefnet.document.windows import opening
from corefnet.model.base import Calibration, CorefModel
from corefnet.model.embedders.transformer import TransformerEmbedder
from corefnet.model.openings import labelled_part
from corefnet.model.ranking import RankingModel
from corefnet.model.targets import span_list
from corefnet.model.tuning import Scored, score_with
from learners.candidates import RuleCandidates
from learners.memory import Memory, Remembering
from learners.rounds import SETTINGS, craft, dev_f1, scored, start, trained

Results = Iterator[tuple[str, float]]
_FOLDS, _TUNED_LAYERS, _SELF_TRAINED = 3, 2, 12
_OTHER_SEED = 100


@dataclass
class Round:
    pool: Pool
    seed: int
    before: "Round | None"

    @cached_property
    def model(self) -> RankingModel:
        return trained(start(), self.pool.labelled(), self.seed)

    @cached_property
    def second_model(self) -> RankingModel:
        return trained(start(), self.pool.labelled(), self.seed + _OTHER_SEED)

    @cached_property
    def memory(self) -> Memory:
        return Memory([self.pool.labels[each.id] for each in self.pool.labelled()])


def page(round: Round) -> Results:
    yield "the page's learner", dev_f1(round.model)
    yield "the same, from another random seed", dev_f1(round.second_model)


def thresholds(round: Round) -> Results:
    def best(results: Scored) -> Calibration:
        candidates = [Calibration(value) for value in round.model.thresholds()]
        return max(candidates, key=lambda each: score_with(round.model, results, each)["conll_f1"])

    labelled, held_out = round.pool.labelled(), []
    for fold in range(min(_FOLDS, len(labelled))):
        held = labelled[fold::_FOLDS]
        rest = [each for each in labelled if each not in held]
        model = trained(start(), rest, round.seed) if rest else start()
        parts = [labelled_part(model, example) for example in model.prepare_batch(held)]
        held_out += scored(model, [part.relabelled(_as_complete(part.document)) for part in parts])
    dev = scored(round.model, round.model.prepare_batch(craft()[1]))
    for name, results in (("threshold by cross-validation", held_out), ("threshold chosen on dev itself", dev)):
        yield name, score_with(round.model, dev, best(results))["conll_f1"]


def _as_complete(document: Document) -> Document:
    return document.with_clusters(without_singletons(linked_clusters(document)))


def memory(round: Round) -> Results:
    stale = round.before.model if round.before else start()
    yield "the round before's model", dev_f1(stale)
    for trust in (0.5, 1.0, 2.0):
        yield f"the same with a memory, trust {trust}", dev_f1(Remembering(stale, round.memory, [trust] * 4))
    yield "memory after retraining, trust 1", dev_f1(Remembering(round.model, round.memory, [1.0] * 4))
    learning = Remembering(start(), round.memory, [0.0] * 4)
    yield "memory, trust learned", dev_f1(trained(learning, round.pool.labelled(), round.seed))


def candidates(round: Round) -> Results:
    yield "candidates by rule", dev_f1(trained(RuleCandidates(start()), round.pool.labelled(), round.seed))


def _agreed(models: Sequence[CorefModel], document: Document) -> Document:
    """The links that all the models make, and the candidates that all leave out."""
    links, left_out = [], []
    for model in models:
        ((_, scores),) = scored(model, [model.prepare(document)])
        clusters = model.decode(scores)
        links.append({pair for cluster in clusters for pair in pairwise(cluster)})
        left_out.append(set(span_list(scores.mentions)).difference(*clusters))
    pairs = tuple(sorted(set.intersection(*links)))
    mentions = tuple(sorted({span for pair in pairs for span in pair}))
    return replace(document, partial=PartialLabels(mentions, tuple(sorted(set.intersection(*left_out))), links=pairs))


def self_training(round: Round) -> Results:
    unread = [each for each in round.pool.unfinished() if not each.has_labels][:_SELF_TRAINED]
    agreed = [_agreed((round.model, round.second_model), opening(each, SETTINGS.visit_tokens)) for each in unread]
    yield "self-training", dev_f1(trained(start(), [*round.pool.labelled(), *agreed], round.seed))


def top_layers(round: Round) -> Results:
    frozen = start()
    embedder = TransformerEmbedder(replace(frozen.embedder.settings, tune="full"))
    top = tuple(f"/layer/{embedder.depth - below}/" for below in range(1, _TUNED_LAYERS + 1))
    for name, weight in embedder.tuned.items():
        weight.requires_grad_(any(part in f"/{name}" for part in top))
    model = RankingModel(frozen.settings, embedder, frozen.schemes)
    model.load_state_dict(frozen.state_dict(), strict=False)
    yield "top two layers tuned", dev_f1(trained(model, round.pool.labelled(), round.seed))


TRIALS: dict[str, Callable[[Round], Results]] = {
    trial.__name__: trial for trial in (page, thresholds, memory, candidates, self_training, top_layers)
}
