"""What an annotator can say about a document. The log of these events is a session's only state."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from corefnet.document import Cluster, Span

KINDS: dict[str, type["Event"]] = {}


@dataclass(frozen=True)
class Event:
    kind: ClassVar[str]
    document: str
    author: str = field(default="", kw_only=True, repr=False)
    #: Whether earlier answers give way where they contradict this one. Otherwise they stand.
    overrule: bool = field(default=False, kw_only=True, repr=False)

    def __init_subclass__(cls, kind: str = "") -> None:
        cls.kind = kind
        KINDS.setdefault(kind, cls)

    @property
    def spans(self) -> list[Span]:
        """All that it names, its subject first."""
        clusters = getattr(self, "clusters", [vars(self).values()])
        return [span for cluster in clusters for span in cluster if isinstance(span, Span)]


@dataclass(frozen=True)
class PairAnswer(Event, kind="pair"):
    anaphor: Span
    antecedent: Span
    same: bool


@dataclass(frozen=True)
class AntecedentAnswer(Event, kind="antecedent"):
    mention: Span
    #: None says that the mention starts a new entity.
    antecedent: Span | None
    #: Whether the model's proposal was wrong, and the antecedent that it had proposed, if any.
    corrected: bool = False
    rejected: Span | None = None


@dataclass(frozen=True)
class PassageAnswer(Event, kind="passage"):
    """Every mention in this stretch of tokens has been named by an answer."""

    passage: Span


@dataclass(frozen=True)
class MentionAnswer(Event, kind="mention"):
    """Whether a span is a mention at all."""

    mention: Span
    valid: bool


@dataclass(frozen=True)
class BoundaryAnswer(Event, kind="boundary"):
    """Whatever was said of one span is now said of the other."""

    mention: Span
    to: Span


@dataclass(frozen=True)
class GroupAnswer(Event, kind="group"):
    """Each cluster is one entity, and no two are the same. One cluster merges, and two split."""

    clusters: tuple[Cluster, ...]


@dataclass(frozen=True)
class DocumentAnswer(Event, kind="document"):
    clusters: tuple[Cluster, ...]
    #: The antecedent questions it took, how many of them corrected the model, and the pairs it settles.
    questions: int = 0
    corrections: int = 0
    pairs: int = 0


@dataclass(frozen=True)
class Draft(Event, kind="draft"):
    """The model's reading of a passage as it was shown. It is no label, and no later model changes it."""

    passage: Span
    #: Here and below, entity number n is ``clusters[n - 1]``, which is empty if the passage has no mention of it.
    clusters: tuple[Cluster, ...] = ()
    doubtful: tuple[Span, ...] = ()
    #: Whether corrections are carried on to later copies of the same words.
    suggests: bool = True


@dataclass(frozen=True)
class Edit(Event, kind="edit"):
    """These spans are mentions of this entity, and those are no mentions. Nothing else changes."""

    entity: int = 0
    mentions: tuple[Span, ...] = ()
    dropped: tuple[Span, ...] = ()

    @property
    def spans(self) -> list[Span]:
        return [*self.mentions, *self.dropped]


@dataclass(frozen=True)
class CopiesAnswer(Edit, kind="copies"):
    """An edit of many spans at once, each of which was read in a line of its context."""

    words: int = 0


@dataclass(frozen=True)
class Merge(Event, kind="merge"):
    entity: int
    into: int


@dataclass(frozen=True)
class Rename(Event, kind="rename"):
    entity: int
    name: str


@dataclass(frozen=True)
class Confirm(Event, kind="confirm"):
    """The passage has these mentions and no others. All text before it is confirmed already."""

    passage: Span
    clusters: tuple[Cluster, ...]


@dataclass(frozen=True)
class SecondReading(Event, kind="second"):
    """Another person's reading of a confirmed passage, with the text before it. It changes no label."""

    passage: Span
    clusters: tuple[Cluster, ...]
    done: bool = False


@dataclass(frozen=True)
class Skip(Event, kind="skip"):
    """Do not ask about this span again. It says nothing about the span."""

    mention: Span


@dataclass(frozen=True)
class Reopen(Event, kind="reopen"):
    """Let answers change a complete document again."""


@dataclass(frozen=True)
class SetAside(Event, kind="set_aside"):
    """Put a complete document into the test set, or take it out."""

    test: bool


@dataclass(frozen=True)
class Undo(Event, kind="undo"):
    #: The place in the log, from 1, of the event that no longer counts.
    entry: int


Answer = PairAnswer | AntecedentAnswer | PassageAnswer | MentionAnswer | BoundaryAnswer | GroupAnswer | DocumentAnswer
#: What the editor logs.
Editing = Draft | Edit | Merge | Rename | Confirm | SecondReading


class Logged(NamedTuple):
    """An event and its round. Round 0 is the seed."""

    round: int
    answer: Event


def to_plain(event: Event) -> dict[str, Any]:
    """Only values that JSON and weights-only checkpoints hold."""

    def lists(value: Any) -> Any:
        return [lists(item) for item in value] if isinstance(value, tuple) else value

    given = {name: value for name, value in vars(event).items() if value or name not in ("author", "overrule")}
    return {"kind": event.kind} | {name: lists(value) for name, value in given.items()}


def from_plain(values: Mapping[str, Any]) -> Event:
    def spans(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return Span(*value) if value and isinstance(value[0], int) else tuple(map(spans, value))

    return KINDS[values["kind"]](**{name: spans(value) for name, value in values.items() if name != "kind"})
