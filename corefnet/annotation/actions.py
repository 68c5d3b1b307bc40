"""Events as the page sends them and a project stores them."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, StrictInt, TypeAdapter, create_model

from corefnet.active import events
from corefnet.active.events import Event
from corefnet.active.labels import Labels
from corefnet.document import Span
from corefnet.errors import InputError

_MOST_GROUPS, _MOST_ENTITIES = 20, 100_000

Tokens = Annotated[tuple[StrictInt, StrictInt], AfterValidator(lambda pair: Span(*pair))]
Members = Annotated[tuple[Tokens, ...], Field(min_length=1)]
Spans = tuple[Tokens, ...]
Entity = Annotated[StrictInt, Field(ge=1, le=_MOST_ENTITIES)]


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: str
    #: Whether it answers a question, and if so, whether it took the model's proposal.
    accepted: StrictBool | None = None
    overrule: StrictBool = False

    def event(self, document: str, author: str) -> Event:
        fields: dict[str, Any] = {name: value for name, value in self if name not in ("kind", "accepted")}
        kind = {"link": "antecedent", "complete": "document"}.get(self.kind, self.kind)
        if kind == "antecedent":
            fields["corrected"] = self.accepted is False
        elif kind == "pair":
            fields["antecedent"], fields["anaphor"] = sorted((fields.pop("mention"), fields.pop("other")))
        return events.KINDS[kind](document, author=author, **fields)


def _action(kind: str, **fields: Any) -> Any:
    fields["kind"] = Literal[kind]
    return create_model(kind.title().replace("_", ""), __base__=Action, **fields)


# The page never gives "rejected", since a person may pick another mention of the proposal's entity.
Link = _action("link", mention=Tokens, antecedent=Tokens | None, rejected=(Tokens | None, None))
Pair = _action("pair", mention=Tokens, other=Tokens, same=StrictBool)
Mention = _action("mention", mention=Tokens, valid=StrictBool)
Boundary = _action("boundary", mention=Tokens, to=Tokens)
Group = _action("group", clusters=Annotated[tuple[Members, ...], Field(min_length=1, max_length=_MOST_GROUPS)])
Passage = _action("passage", passage=Tokens)
Skip = _action("skip", mention=Tokens)
Complete = _action("complete", clusters=tuple[Members, ...])
Reopen = _action("reopen")
SetAside = _action("set_aside", test=StrictBool)
Undo = _action("undo", entry=StrictInt)
Draft = _action(
    "draft", passage=Tokens, clusters=(tuple[Spans, ...], ()), doubtful=(Spans, ()), suggests=(StrictBool, True)
)
_EDITED = {"entity": (Entity | Literal[0], 0), "mentions": (Spans, ()), "dropped": (Spans, ())}
Edit = _action("edit", **_EDITED)
Copies = _action("copies", **_EDITED, words=(Annotated[StrictInt, Field(ge=0)], 0))
Merge = _action("merge", entity=Entity, into=Entity)
Rename = _action("rename", entity=Entity, name=Annotated[str, Field(max_length=100)])
Confirm = _action("confirm", passage=Tokens, clusters=tuple[Spans, ...])
Second = _action("second", passage=Tokens, clusters=tuple[Spans, ...], done=(StrictBool, False))
if TYPE_CHECKING:
    AnyAction = Action
else:
    AnyAction = Annotated[reduce(or_, Action.__subclasses__()), Field(discriminator="kind")]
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
    #: Log it even if it contradicts earlier answers, which then stand.
    keep_earlier: StrictBool = False
    action: AnyAction


def check_spans(event: Event, labels: Labels) -> None:
    size = len(labels.document.tokens)
    for start, end in [*event.spans, *([event.passage] if hasattr(event, "passage") else [])]:
        if not 0 <= start < end <= size:
            raise InputError(f"the span {start} to {end} is empty or outside the {size} tokens. Correct it.")
    if len(set(event.spans)) < len(event.spans):
        raise InputError("a span is named twice. Name each once.")
    if isinstance(event, events.AntecedentAnswer) and max(event.spans) > event.mention:
        raise InputError("an antecedent comes before its mention. Swap them.")
    if isinstance(event, events.Edit) and (not event.spans or (event.mentions and not event.entity)):
        raise InputError('an edit names "mentions" with their "entity", or "dropped" spans, or both. Add those.')
    if isinstance(event, events.Draft | events.Confirm):
        start, end = event.passage
        if start != labels.marking.read or not all(start <= span.start < end for span in event.spans):
            raise InputError(
                f"the next passage starts at token {labels.marking.read}, and holds its own mentions only. Correct it."
            )
    if isinstance(event, events.BoundaryAnswer) and event.to in labels.positions:
        raise InputError('those words are a mention already. Mark the other span "not a mention" instead.')
