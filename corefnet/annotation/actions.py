"""What a person can do to a document, as it is sent and stored, and the answers that each action amounts to."""

from collections.abc import Iterable
from itertools import combinations, pairwise
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, StrictInt, TypeAdapter

from corefnet.active import revision
from corefnet.active.answers import Answer, AntecedentAnswer, MentionAnswer, PairAnswer, PassageAnswer
from corefnet.active.pool import Knowledge
from corefnet.document import Span
from corefnet.errors import InputError

_MOST_GROUPS = 20

Tokens = Annotated[tuple[StrictInt, StrictInt], AfterValidator(lambda pair: Span(*pair))]
Members = Annotated[list[Tokens], Field(min_length=1)]


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: str
    #: Whether it answers a question, and if so, whether it took the model's proposal.
    accepted: StrictBool | None = None
    #: Whether earlier answers give way where they contradict this one.
    overrule: StrictBool = False

    @property
    def spans(self) -> list[Span]:
        """All that it names, its subject first."""
        return []

    def check(self, knowledge: Knowledge) -> None:
        size = len(knowledge.document.tokens)
        for start, end in self.spans:
            if not 0 <= start < end <= size:
                raise InputError(f"the span {start} to {end} is empty or outside the {size} tokens. Correct it.")

    def answers(self, knowledge: Knowledge) -> list[Answer]:
        return []

    def applied(self, knowledge: Knowledge) -> Knowledge:
        answers = self.answers(knowledge)
        if self.overrule:
            knowledge, _ = revision.without_contradicted(knowledge, answers)
        for answer in answers:
            knowledge = knowledge.after(answer)
        return knowledge

    def contradicted(self, knowledge: Knowledge) -> list[Answer]:
        return revision.without_contradicted(knowledge, self.answers(knowledge))[1]


class _Naming(Action):
    """Names distinct spans, and so says that each is a mention."""

    def check(self, knowledge: Knowledge) -> None:
        super().check(knowledge)
        if len(set(self.spans)) < len(self.spans):
            raise InputError("a span is named twice. Name each once.")

    def _mentions(self, knowledge: Knowledge) -> list[Answer]:
        new = (span for span in self.spans if span not in knowledge.positions)
        return [MentionAnswer(knowledge.document.id, span, True) for span in new]


def _spans(*pairs: tuple[int, int] | None) -> list[Span]:
    return [Span(*pair) for pair in pairs if pair]


def _chains(name: str, clusters: Iterable[list[tuple[int, int]]]) -> list[Answer]:
    pairs = (pair for cluster in clusters for pair in pairwise(sorted(_spans(*cluster))))
    return [PairAnswer(name, later, earlier, True) for earlier, later in pairs]


class Link(_Naming):
    """A mention's antecedent, or None for a new entity."""

    kind: Literal["link"]
    mention: Tokens
    antecedent: Tokens | None

    @property
    def spans(self) -> list[Span]:
        return _spans(self.mention, self.antecedent)

    def check(self, knowledge: Knowledge) -> None:
        super().check(knowledge)
        if self.antecedent and self.antecedent > self.mention:
            raise InputError("an antecedent comes before its mention. Swap them.")

    def answers(self, knowledge: Knowledge) -> list[Answer]:
        # The proposal is not recorded as wrong: a person may pick another mention of the same entity.
        mention, *antecedent = self.spans
        named = AntecedentAnswer(knowledge.document.id, mention, next(iter(antecedent), None), self.accepted is False)
        return [*self._mentions(knowledge), named]


class Pair(_Naming):
    kind: Literal["pair"]
    mention: Tokens
    other: Tokens
    same: StrictBool

    @property
    def spans(self) -> list[Span]:
        return _spans(self.mention, self.other)

    def answers(self, knowledge: Knowledge) -> list[Answer]:
        pair = PairAnswer(knowledge.document.id, max(self.spans), min(self.spans), self.same)
        return [*self._mentions(knowledge), pair]


class Mention(Action):
    """A missed mention, or a span that is none."""

    kind: Literal["mention"]
    mention: Tokens
    valid: StrictBool

    @property
    def spans(self) -> list[Span]:
        return _spans(self.mention)

    def answers(self, knowledge: Knowledge) -> list[Answer]:
        return [MentionAnswer(knowledge.document.id, self.spans[0], self.valid)]


class Boundary(_Naming):
    kind: Literal["boundary"]
    mention: Tokens
    to: Tokens

    @property
    def spans(self) -> list[Span]:
        return _spans(self.mention, self.to)

    def check(self, knowledge: Knowledge) -> None:
        super().check(knowledge)
        if self.to in knowledge.positions:
            raise InputError('those words are a mention already. Mark the other span "not a mention" instead.')

    def applied(self, knowledge: Knowledge) -> Knowledge:
        name, (old, new) = knowledge.document.id, self.spans
        moved = revision.with_boundary_moved(knowledge, old, new)
        return moved.after(MentionAnswer(name, old, False)).after(MentionAnswer(name, new, True))


class Group(_Naming):
    """Each list is one entity, and no two are the same. One list merges, and two split."""

    kind: Literal["group"]
    clusters: Annotated[list[Members], Field(min_length=1, max_length=_MOST_GROUPS)]

    @property
    def spans(self) -> list[Span]:
        return _spans(*(span for cluster in self.clusters for span in cluster))

    def answers(self, knowledge: Knowledge) -> list[Answer]:
        name = knowledge.document.id
        firsts = sorted(_spans(*map(min, self.clusters)))
        apart = [PairAnswer(name, later, earlier, False) for earlier, later in combinations(firsts, 2)]
        return [*self._mentions(knowledge), *_chains(name, self.clusters), *apart]


class Passage(Action):
    """No mention is missing in this stretch."""

    kind: Literal["passage"]
    passage: Tokens

    @property
    def spans(self) -> list[Span]:
        return _spans(self.passage)

    def answers(self, knowledge: Knowledge) -> list[Answer]:
        # A skipped span must stay unknown, so the stretch is cut in such a way that no piece holds all of it.
        pieces = self.spans
        for skipped in knowledge.disputed - knowledge.positions.keys():
            halves = [(Span(each.start, skipped.end - 1), Span(skipped.start + 1, each.end)) for each in pieces]
            pieces = [
                piece
                for whole, cut in zip(pieces, halves, strict=True)
                for piece in (cut if whole.contains(skipped) else [whole])
            ]
        return [PassageAnswer(knowledge.document.id, piece) for piece in set(pieces) if piece.start < piece.end]


class Skip(Action):
    """Do not ask about this span again. It says nothing about the span."""

    kind: Literal["skip"]
    mention: Tokens

    @property
    def spans(self) -> list[Span]:
        return _spans(self.mention)

    def applied(self, knowledge: Knowledge) -> Knowledge:
        return Knowledge(knowledge.document, knowledge.disputed | set(self.spans))


class Complete(_Naming):
    """The whole document's clusters."""

    kind: Literal["complete"]
    clusters: list[Members]

    @property
    def spans(self) -> list[Span]:
        return _spans(*(span for cluster in self.clusters for span in cluster))

    def contradicted(self, knowledge: Knowledge) -> list[Answer]:
        name = knowledge.document.id
        gone = [MentionAnswer(name, span, False) for span in knowledge.positions.keys() - set(self.spans)]
        starts = [AntecedentAnswer(name, span, None) for span in _spans(*map(min, self.clusters))]
        said = [*self._mentions(knowledge), *gone, *_chains(name, self.clusters), *starts]
        return revision.without_contradicted(knowledge, said)[1]

    def applied(self, knowledge: Knowledge) -> Knowledge:
        return Knowledge(knowledge.document.with_clusters(_spans(*cluster) for cluster in self.clusters))


class Reopen(Action):
    kind: Literal["reopen"]

    def applied(self, knowledge: Knowledge) -> Knowledge:
        return Knowledge(revision.reopened(knowledge.document)) if knowledge.document.is_annotated else knowledge


class SetAside(Action):
    """Put a complete document into the test set, or take it out."""

    kind: Literal["set_aside"]
    test: StrictBool


class Undo(Action):
    kind: Literal["undo"]
    entry: StrictInt


AnyAction = Annotated[
    Link | Pair | Mention | Boundary | Group | Passage | Skip | Complete | Reopen | SetAside | Undo,
    Field(discriminator="kind"),
]
parse_action = TypeAdapter[Action](AnyAction).validate_python


class Submission(BaseModel):
    model_config = ConfigDict(extra="forbid")

    #: Chosen by the sender, so that sending it twice counts once.
    key: Annotated[str, Field(min_length=1, max_length=100)]
    author: Annotated[str, Field(min_length=1, max_length=100)]
    document: Annotated[str, Field(max_length=5000)]
    #: The number of the document's latest entry that the sender has seen, or 0.
    revision: Annotated[StrictInt, Field(ge=0)]
    seconds: Annotated[float, Field(ge=0, le=1e8, allow_inf_nan=False)] | None = None
    action: AnyAction
