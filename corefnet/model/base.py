"""What the matrix and ranking models share: their inputs, their one score type, and their interface."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from corefnet.corpus.phrases import noun_phrases
from corefnet.document import Cluster, Document, without_singletons
from corefnet.errors import ModelError
from corefnet.model.decoding import clusters_of
from corefnet.model.device import fetched, moved
from corefnet.model.embedders.base import Embedder, Inputs
from corefnet.model.kinds import MODELS
from corefnet.model.mentions import Candidates, MentionDetector, cut_to_size
from corefnet.model.surface import token_features
from corefnet.model.targets import Targets, earlier, span_list, span_tensor
from corefnet.settings import unknown_choice

#: Where mentions come from: given with the document, or found by the model.
MentionSource = Literal["gold", "predicted"]
#: An instance, as in Miller et al., is a pair of mentions at most this many sentences apart.
MAX_SENTENCE_GAP = 10
_KNOWN_LOGIT = 15.0


@dataclass(frozen=True)
class Calibration:
    """The decision settings that are tuned on dev documents, not trained."""

    #: The score that a link must exceed: gamma in the matrix model.
    threshold: float = 0.0
    #: The matrix model's dist is ``slope * (cosine - boundary)``.
    boundary: float = 0.5
    slope: float = 5.0
    #: The logit that a predicted mention needs to stand alone.
    mention_cutoff: float = 0.0
    #: The weights of a logistic fit of how often a link is right, as `confidence` describes it. Empty until fitted.
    confidence: tuple[float, ...] = ()


@dataclass
class Scheme:
    """An annotation scheme that a model has learned."""

    name: str = "default"
    keeps_singletons: bool = True
    calibrations: dict[MentionSource, Calibration] = field(default_factory=dict)


@dataclass
class Example:
    """A document with its tensors, which stay on the CPU between uses."""

    document: Document
    inputs: Inputs
    scheme: int

    @cached_property
    def targets(self) -> Targets:
        return Targets.of(self.document)

    @cached_property
    def phrases(self) -> Tensor | None:
        """The mentions and all other noun phrases, in order, if the document has a parse."""
        found = noun_phrases(self.document)
        return None if found is None else span_tensor(sorted(found.union(self.document.mentions)))

    def relabelled(self, document: Document) -> "Example":
        """The same tokens with other labels."""
        return self if document is self.document else replace(self, document=document)


@dataclass
class Encoded:
    """A document after the model has read it, before any mention is chosen."""

    inputs: Inputs
    scheme: int
    #: ``[tokens, width]``, for linking and for finding mentions.
    states: Tensor
    detector_states: Tensor | None = None
    attention: Tensor | None = None


@dataclass
class Scores:
    """A model's judgement of one document, with mentions in order."""

    #: ``[mentions, 2]``
    mentions: Tensor
    #: ``[mentions]``: the sentence that each starts in.
    sentences: Tensor
    #: ``[mentions, mentions]``: cosines, or antecedent logits with "new entity" on the diagonal.
    links: Tensor
    #: ``[mentions, width]``
    vectors: Tensor
    #: ``[mentions]``, or None if the mentions were given.
    mention_logits: Tensor | None
    scheme: int
    #: ``links`` before pruning, which training also supervises so that pruning keeps the right ones.
    draft: Tensor | None = None

    @property
    def source(self) -> MentionSource:
        return "gold" if self.mention_logits is None else "predicted"

    def instances(self) -> Tensor:
        """``[anaphor, antecedent]`` is true for the pairs close enough to ask about."""
        return instances(self.sentences)


def on_host(batch: Sequence[Scores]) -> list[Scores]:
    places = [
        (at, name) for at, scores in enumerate(batch) for name, each in vars(scores).items() if torch.is_tensor(each)
    ]
    changes: list[dict[str, Any]] = [{} for _ in batch]
    for (at, name), values in zip(places, fetched([getattr(batch[at], name) for at, name in places]), strict=True):
        changes[at][name] = values
    return [replace(scores, **own) for scores, own in zip(batch, changes, strict=True)]


def instances(sentences: Tensor) -> Tensor:
    return (sentences[:, None] - MAX_SENTENCE_GAP <= sentences).tril_(-1)


class CorefModel(nn.Module):
    #: Its name in a model file.
    kind: ClassVar[str]
    #: What stands until dev documents have tuned it.
    default_calibration: ClassVar[Calibration] = Calibration()
    settings_class: ClassVar[Any]
    settings: Any

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            MODELS[cls.kind] = cls

    def __init__(self, embedder: Embedder, schemes: Sequence[Scheme]) -> None:
        super().__init__()
        self.embedder = embedder
        self.schemes = list(schemes)
        #: The scheme of a document that names none.
        self.default_scheme = 0
        self.detector: MentionDetector | None = None
        #: spaCy's code for the language of its texts, which decides how raw text is cut into tokens.
        self.language = "en"

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def sources(self) -> tuple[MentionSource, ...]:
        """The kinds of mention that this model trains on, the main one first."""
        return ("predicted", "gold") if self.settings.mentions == "both" else (self.settings.mentions,)

    def scheme_number(self, name: str | None) -> int:
        return next((number for number, scheme in enumerate(self.schemes) if scheme.name == name), self.default_scheme)

    def choose_scheme(self, name: str) -> None:
        names = [scheme.name for scheme in self.schemes]
        if name not in names:
            raise unknown_choice("scheme", name, names)
        self.default_scheme = names.index(name)

    def calibration(self, scores: Scores) -> Calibration:
        tuned = self.schemes[scores.scheme].calibrations
        return tuned.get(scores.source) or next(iter(tuned.values()), self.default_calibration)

    def surface(self, document: Document) -> Inputs:
        return token_features(document)

    def prepare(self, document: Document) -> Example:
        inputs = self.surface(document) | self.embedder.prepare(document)
        return Example(document, inputs, self.scheme_number(document.scheme))

    def prepare_batch(self, documents: Sequence[Document]) -> list[Example]:
        """Quicker than one by one, and the embedder's features may stay on the device."""
        if type(self).prepare is not CorefModel.prepare:
            return list(map(self.prepare, documents))
        return [
            Example(document, self.surface(document) | inputs, self.scheme_number(document.scheme))
            for document, inputs in zip(documents, self.embedder.prepare_batch(documents), strict=True)
        ]

    def on_device(self, batch: Sequence[Inputs]) -> list[Inputs]:
        places = [(at, name) for at, inputs in enumerate(batch) for name in inputs.keys() - self.embedder.host_inputs]
        result = [dict(inputs) for inputs in batch]
        for (at, name), values in zip(
            places, moved([batch[at][name] for at, name in places], self.device), strict=True
        ):
            result[at][name] = values
        return result

    def encode(self, example: Example) -> Encoded:
        return self.encode_batch([example])[0]

    def encode_batch(self, batch: Sequence[Example]) -> list[Encoded]:
        """One call of each LSTM reads all the documents. No result depends on what else is in the batch."""
        return self.read(self.on_device([example.inputs for example in batch]), [example.scheme for example in batch])

    def forward(self, example: Example, source: MentionSource = "gold") -> Scores:
        """Score the document's own mentions, or those that the model finds. No other label is looked at."""
        return self.score(self.encode(example), example.document, source)

    def score(
        self, encoded: Encoded, document: Document, source: MentionSource, known: Targets | None = None
    ) -> Scores:
        """``known`` adds its mentions to the predicted ones, and overrides the detector on the spans that it judges."""
        if source == "gold":
            return self.link(encoded, span_tensor(document.mentions, encoded.states.device), None)
        (candidates,) = self.detect([encoded], [known])
        logits = candidates.logits
        if known:
            validity = known.to(logits.device).validity(candidates.spans)
            logits = torch.where(validity < 0, logits, _KNOWN_LOGIT * (2.0 * validity - 1))
        return self.link(encoded, candidates.spans, logits)

    def score_batch(self, batch: Sequence[Example], source: MentionSource) -> list[Scores]:
        """`forward` for each, with the results on the host."""
        encoded = self.encode_batch(batch)
        if source == "gold":
            given = moved([span_tensor(example.document.mentions) for example in batch], self.device)
            return on_host([self.link(each, spans, None) for each, spans in zip(encoded, given, strict=True)])
        found = zip(encoded, self.detect(encoded, [None] * len(batch)), strict=True)
        return on_host([self.link(each, candidates.spans, candidates.logits) for each, candidates in found])

    def detect(self, batch: Sequence[Encoded], known: Sequence[Targets | None]) -> list[Candidates]:
        return cut_to_size(list(map(self._padded_candidates, batch, known)))

    def _padded_candidates(self, encoded: Encoded, known: Targets | None) -> Candidates:
        if self.detector is None or encoded.detector_states is None:
            raise ModelError(
                "this model has no mention detector, so it cannot read raw text. Give it a corpus file and "
                "--gold-mentions, or train one with model.mentions=predicted."
            )
        extra = known.mentions.to(encoded.states.device) if known else None
        return self.detector.padded(encoded.detector_states, encoded.inputs, encoded.attention, extra)

    def loss(self, example: Example, partial: bool = False) -> Tensor:
        """The loss on whatever the document's labels say. ``partial`` is for runs that hold partial labels."""
        return self.losses([example], partial)[0]

    def losses(self, batch: Sequence[Example], partial: bool = False) -> Tensor:
        """``[documents]``: the `loss` of each."""
        encoded, targets = self.encode_batch(batch), [example.targets.to(self.device) for example in batch]
        found = self.detect(encoded, targets) if "predicted" in self.sources else [None] * len(batch)
        return torch.stack([self._loss(*each, partial) for each in zip(batch, encoded, targets, found, strict=True)])

    def _loss(
        self, example: Example, encoded: Encoded, targets: Targets, candidates: Candidates | None, partial: bool
    ) -> Tensor:
        losses = []
        if self.sources == ("gold",) or ("gold" in self.sources and example.document.knows_all_mentions):
            losses.append(self.link_loss(self.link(encoded, targets.mentions, None), targets, partial))
        if candidates:
            scores = self.link(encoded, candidates.spans, candidates.logits)
            losses += [self.link_loss(scores, targets, partial), candidates.loss(targets, scores.mention_logits)]
            if candidates.phrase_logits is not None and example.phrases is not None:
                losses.append(candidates.phrase_loss(moved([example.phrases], self.device)[0], targets))
        return torch.stack(losses).sum()

    def decode(self, scores: Scores, calibration: Calibration | None = None) -> tuple[Cluster, ...]:
        """Group the mentions, keeping singletons if the scheme does."""
        calibration = calibration or self.calibration(scores)
        return self.clusters(scores, self.group(scores, calibration), calibration)

    def clusters(self, scores: Scores, groups: Sequence[int], calibration: Calibration) -> tuple[Cluster, ...]:
        spans = span_list(scores.mentions)
        clusters = clusters_of(spans, groups)
        if not self.schemes[scores.scheme].keeps_singletons:
            return without_singletons(clusters)
        if scores.mention_logits is None:
            return clusters
        likely = dict(zip(spans, (scores.mention_logits > calibration.mention_cutoff).tolist(), strict=True))
        return tuple(cluster for cluster in clusters if len(cluster) > 1 or likely[cluster[0]])

    def antecedent_probabilities(self, scores: Scores) -> Tensor:
        """``[anaphor, antecedent]``, each row summing to one, with "new entity" on the diagonal."""
        logits = self.distances(scores).masked_fill(~earlier(len(scores.links), scores.links.device), -torch.inf)
        return F.softmax(logits.fill_diagonal_(0), dim=1)

    def coreference_matrix(self, scores: Scores) -> Tensor:
        """``[mentions, mentions]``, symmetric, from 0 to 1."""
        pairs = self.distances(scores).sigmoid().tril(-1)
        return (pairs + pairs.T).fill_diagonal_(1)

    def together(self, scores: Scores) -> Tensor:
        """``[mentions, mentions]`` on the host: the chance that two mentions end up in one entity."""
        return self.coreference_matrix(scores).cpu()

    def habits(self) -> list[nn.Parameter]:
        """The few weights that say how readily it marks and links, which differs most between domains."""
        return []

    def count_copies(self) -> None:
        """Be ready to learn what it means that a span's words recur. No score changes until it has."""

    def read(self, inputs: Sequence[Inputs], schemes: Sequence[int]) -> list[Encoded]:
        raise NotImplementedError

    def link(self, encoded: Encoded, mentions: Tensor, mention_logits: Tensor | None) -> Scores:
        raise NotImplementedError

    def link_loss(self, scores: Scores, targets: Targets, partial: bool) -> Tensor:
        raise NotImplementedError

    def group(self, scores: Scores, calibration: Calibration) -> list[int]:
        """For each mention, the position of the first mention of its entity."""
        raise NotImplementedError

    def distances(self, scores: Scores) -> Tensor:
        """``[anaphor, antecedent]``: each pair's signed distance from the decision boundary, in logits."""
        raise NotImplementedError

    def thresholds(self, around: float | None = None) -> Iterable[float]:
        """The thresholds worth trying: a coarse sweep, or a fine one ``around`` the best of those."""
        raise NotImplementedError

    def fit_distances(self, scored: Sequence[tuple[Scores, Targets]], calibration: Calibration) -> Calibration:
        """Tune whatever `distances` needs on labelled documents."""
        return calibration
