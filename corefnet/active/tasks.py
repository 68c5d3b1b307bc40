"""What an annotator is asked to do. Each task names a document and spans, never a place in a pool."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from corefnet.active.events import Draft
from corefnet.active.marking import Marking
from corefnet.document import Span

#: The model's antecedent for each mention, with None for "new entity".
Proposals = Mapping[Span, Span | None]
TaskKind = Literal["pair", "mention", "passage", "document", "edit", "copies"]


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


@dataclass(frozen=True)
class EditTask:
    """Correct the model's reading of the passage that follows the confirmed text, and confirm it."""

    kind: ClassVar[TaskKind] = "edit"
    document: str
    passage: Span
    #: The session fills in these two when the task comes up: the text so far, and the draft if none is logged yet.
    marking: Marking = field(default_factory=Marking, compare=False)
    draft: Draft | None = field(default=None, compare=False)


@dataclass(frozen=True)
class CopiesTask:
    """These spans, each shown in a line of its context, are taken for mentions of one entity. Strike out the rest."""

    kind: ClassVar[TaskKind] = "copies"
    document: str
    entity: int
    #: A checked mention of the entity.
    example: Span
    spans: tuple[Span, ...]


Task = PairTask | MentionTask | PassageTask | DocumentTask | EditTask | CopiesTask
