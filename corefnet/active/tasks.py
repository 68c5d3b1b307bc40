"""What an annotator is asked to do. Each task names a document and spans, never a place in a pool."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from corefnet.document import Span

#: The model's antecedent for each mention, with None for "new entity".
Proposals = Mapping[Span, Span | None]
TaskKind = Literal["pair", "mention", "passage", "document"]


@dataclass(frozen=True)
class PairTask:
    """Do these two mentions corefer?"""

    kind: ClassVar[TaskKind] = "pair"
    document: str
    anaphor: Span
    antecedent: Span


@dataclass(frozen=True)
class MentionTask:
    """Does this mention refer to the proposed one? If not, to which, or to none, or is it no mention?"""

    kind: ClassVar[TaskKind] = "mention"
    document: str
    mention: Span
    proposal: Span | None


@dataclass(frozen=True)
class PassageTask:
    """Read this stretch of tokens in order, answering for each of its mentions that is not settled."""

    kind: ClassVar[TaskKind] = "passage"
    document: str
    passage: Span
    proposals: Proposals = field(hash=False)
    settled: frozenset[Span] = frozenset()


@dataclass(frozen=True)
class DocumentTask:
    """Annotate this whole document, checking the model's proposals."""

    kind: ClassVar[TaskKind] = "document"
    document: str
    proposals: Proposals = field(default_factory=dict, hash=False)
    #: How many pair instances it holds.
    pairs: int = 0


Task = PairTask | MentionTask | PassageTask | DocumentTask
