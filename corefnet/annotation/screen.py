"""What the page draws: a document with its numbered mentions, and the task to do in it."""

from collections.abc import Mapping, Sequence
from itertools import islice

from corefnet.active import events
from corefnet.active.marking import Numbered, numbered
from corefnet.active.suggestions import shown
from corefnet.active.tasks import CopiesTask
from corefnet.annotation import replies, second
from corefnet.annotation.colleagues import quoted, reading_of
from corefnet.annotation.project import Entry, Project
from corefnet.annotation.questions import Question
from corefnet.annotation.replies import Reply
from corefnet.annotation.team import Team
from corefnet.document import Span

_DIFFERENCES_SHOWN = 50


def screen(team: Team, author: str, chosen: str | None, whole: bool, keeps_singletons: bool) -> Reply:
    """``chosen`` is a document that the person opened themselves."""
    project = team.project
    team.visit(author, chosen, editor=True)
    found: Reply = {"document": None, "task": None}
    if chosen:
        team.open_passage(author, chosen, whole)
        found = _editing(project, chosen)
    elif doubled := team.second_reading(author):
        found = _second_reading(project, doubled)
    elif isinstance(task := team.editor_task(author), Question):
        found = _question(team, task, keeps_singletons)
    elif task:
        found = _editing(project, task.document)
        if isinstance(task, CopiesTask):
            found["task"] = {"kind": "copies", "entity": task.entity, "spans": task.spans}
    name = found["document"] and found["document"]["name"]
    latest, here = project.undoable(author), name and project.undoable(author, name)
    return found | {
        "waiting": found["task"] is None and team.is_waiting(author),
        "undo": here and {"entry": here.number, "text": described(project, here)},
        "previous": latest.document if latest and latest.document != name else None,
    }


def _document(project: Project, name: str, entities: Numbered, states: Mapping[Span, str], end: int) -> Reply:
    labels, place = project.labels(name), project.places[name]
    before, after = place.text.margins(place.window)
    return {
        "name": name,
        "revision": project.revision(name),
        "tokens": labels.document.tokens,
        "gaps": [before, *place.text.gaps(place.window)[1:], after],
        "sentence_ends": labels.document.sentence_ends,
        "mentions": [
            [*span, entity, states.get(span, "guess")] for span, entity in entities.items() if span.start < end
        ],
        "names": labels.marking.names,
        "last": max([labels.marking.last, *entities.values()]),
        "complete": labels.document.is_annotated,
        "test": labels.is_test,
    }


def _editing(project: Project, name: str) -> Reply:
    labels = project.labels(name)
    marking, size = labels.marking, len(labels.document.tokens)
    entities, suggested, withdrawn = shown(labels.document, marking)
    states = dict.fromkeys(marking.doubtful, "doubtful") | dict.fromkeys(suggested, "suggested")
    states |= dict.fromkeys(withdrawn, "withdrawn") | dict.fromkeys(marking.checked, "checked")
    document = _document(project, name, entities | {span: marking.guessed[span] for span in withdrawn}, states, size)
    has_task = marking.passage or marking.read == size
    return {
        "document": document,
        "task": {"kind": "edit", "passage": [marking.read, marking.shown]} if has_task else None,
    }


def _second_reading(project: Project, doubled: second.Doubled) -> Reply:
    entities = second.shown_to_second(project, doubled)
    states = {span: "checked" for span in entities if span.start < doubled.passage.start}
    document = _document(project, doubled.first.document, entities, states, doubled.passage.end)
    return {"document": document | {"names": {}}, "task": {"kind": "second", "passage": doubled.passage}}


def _question(team: Team, question: Question, keeps_singletons: bool) -> Reply:
    labels = team.project.labels(question.document)
    clusters: Sequence[tuple[Span, ...]] = replies.document_reply(team, question.document, keeps_singletons)["clusters"]
    asked = replies.question_reply(team, question, clusters)
    named = [question.mention, question.other, *(each["span"] for each in asked["candidates"])]
    entities, last = dict(labels.marking.checked), labels.marking.last
    for cluster in (*clusters, *((span,) for span in named if span)):
        number = next((entities[span] for span in cluster if span in entities), None) or (last := last + 1)
        entities = dict.fromkeys(cluster, number) | entities
    states = dict.fromkeys(labels.marking.checked, "checked")
    document = _document(team.project, question.document, entities, states, len(labels.document.tokens))
    return {"document": document, "task": asked}


def described(project: Project, entry: Entry) -> str:
    """An action as the end of "Undid …"."""
    event, document = entry.event, project.labels(entry.document).document
    match event:
        case events.Edit(mentions=(span,), dropped=(_,)) | events.BoundaryAnswer(to=span):
            return f"resizing {quoted(document, span)}"
        case events.Edit(mentions=(span, *others)):
            return (
                f"putting {quoted(document, span)}{f' and {len(others)} more' * bool(others)} in entity {event.entity}"
            )
        case events.Edit() | events.MentionAnswer(valid=False):
            return f"dropping {quoted(document, event.spans[0])}"
        case events.Merge():
            return f"merging entity {event.entity} into {event.into}"
        case events.Rename():
            return f"naming entity {event.entity}"
        case events.Confirm() | events.PassageAnswer() | events.DocumentAnswer():
            return "confirming the passage"
        case events.SecondReading():
            return "the last step of your second reading"
        case events.Skip():
            return "skipping"
    return (
        f"the answer about {quoted(document, event.spans[0])}" if event.spans else "the change to the document's state"
    )


def differences_reply(project: Project) -> Reply:
    rows = []
    found = list(second.differences(project))
    for each in islice(found, _DIFFERENCES_SHOWN):
        assert each.doubled.second and each.doubled.reading
        labels, theirs = project.labels(each.keep.document), numbered(each.doubled.reading.clusters)
        sides = ((each.doubled.first, labels.marking.checked, each.keep), (each.doubled.second, theirs, each.take))
        readings = [
            {"author": entry.author, "text": reading_of(labels.document, entities, each.span), "action": _action(edit)}
            for entry, entities, edit in sides
        ]
        name = labels.document.id
        context = labels.document.context(each.span)
        rows.append({"document": name, "revision": project.revision(name), "context": context, "readings": readings})
    return {"differences": rows, "total": len(found)}


def _action(edit: events.Edit) -> Reply:
    return {"kind": "edit", "entity": edit.entity, "mentions": edit.mentions, "dropped": edit.dropped, "overrule": True}
