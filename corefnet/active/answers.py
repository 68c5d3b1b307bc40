"""Queries, answers and the log of them. Each names a document and spans, never a place in a pool."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from corefnet.document import Cluster, Span

#: The model's antecedent for each mention, with None for "new entity".
Proposals = Mapping[Span, Span | None]


@dataclass(frozen=True)
class PairQuery:
    """Do these two mentions corefer?"""

    document: str
    anaphor: Span
    antecedent: Span


@dataclass(frozen=True)
class AntecedentQuery:
    """Does this mention refer to the proposed one? If not, to which, or to none, or is it no mention?"""

    document: str
    mention: Span
    proposal: Span | None


@dataclass(frozen=True)
class PassageQuery:
    """Read this stretch of tokens in order, answering for each of its mentions that is not settled."""

    document: str
    passage: Span
    proposals: Proposals = field(hash=False)
    settled: frozenset[Span] = frozenset()


@dataclass(frozen=True)
class DocumentQuery:
    """Annotate this whole document, checking the model's proposals."""

    document: str
    proposals: Proposals = field(default_factory=dict, hash=False)
    #: How many pair instances it holds.
    pairs: int = 0


Query = PairQuery | AntecedentQuery | PassageQuery | DocumentQuery


@dataclass(frozen=True)
class PairAnswer:
    document: str
    anaphor: Span
    antecedent: Span
    same: bool


@dataclass(frozen=True)
class AntecedentAnswer:
    document: str
    mention: Span
    #: None says that the mention starts a new entity.
    antecedent: Span | None
    #: Whether the model's proposal was wrong, and the antecedent that it had proposed, if any.
    corrected: bool = False
    rejected: Span | None = None


@dataclass(frozen=True)
class PassageAnswer:
    """Every mention in this stretch of tokens has been named by an answer."""

    document: str
    passage: Span


@dataclass(frozen=True)
class MentionAnswer:
    """Whether a span is a mention at all."""

    document: str
    mention: Span
    valid: bool


@dataclass(frozen=True)
class DocumentAnswer:
    document: str
    clusters: tuple[Cluster, ...]
    #: The antecedent questions it took, how many of them corrected the model, and the pairs it settles.
    questions: int = 0
    corrections: int = 0
    pairs: int = 0


Answer = PairAnswer | AntecedentAnswer | PassageAnswer | MentionAnswer | DocumentAnswer
_KINDS: dict[str, type[Answer]] = {
    "pair": PairAnswer,
    "antecedent": AntecedentAnswer,
    "passage": PassageAnswer,
    "mention": MentionAnswer,
    "document": DocumentAnswer,
}


class Logged(NamedTuple):
    """An answer and its round. Round 0 is the seed."""

    round: int
    answer: Answer


def to_plain(answer: Answer) -> dict[str, Any]:
    """Only values that JSON and weights-only checkpoints hold."""

    def lists(value: Any) -> Any:
        return [lists(item) for item in value] if isinstance(value, tuple) else value

    kind = next(name for name, kind in _KINDS.items() if isinstance(answer, kind))
    return {"kind": kind} | {name: lists(value) for name, value in vars(answer).items()}


def from_plain(values: Mapping[str, Any]) -> Answer:
    def spans(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return Span(*value) if value and isinstance(value[0], int) else tuple(map(spans, value))

    return _KINDS[values["kind"]](**{name: spans(value) for name, value in values.items() if name != "kind"})
