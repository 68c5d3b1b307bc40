"""What the page is told: a document with its clusters so far, a question's choices, and a conflict."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from corefnet.active.completion import complete
from corefnet.active.events import AntecedentAnswer, MentionAnswer, PairAnswer, to_plain
from corefnet.active.labels import Labels
from corefnet.active.marking import Marking, by_number
from corefnet.active.scores import ScoredDocument
from corefnet.active.tasks import EditTask, Task
from corefnet.annotation.colleagues import quoted as quoted_in
from corefnet.annotation.project import Conflict, Project
from corefnet.annotation.questions import Question
from corefnet.annotation.team import Team
from corefnet.document import Cluster, Span
from corefnet.document.closure import DIFFERENT, linked_clusters

Reply = dict[str, Any]
_CANDIDATES, _LEAST_CHANCE, _CONFLICTS_SHOWN = 9, 0.002, 8


def document_reply(team: Team, name: str, keeps_singletons: bool) -> Reply:
    known, scored = team.project.labels(name), team.session.scored(name)
    document, place = known.document, team.project.places[name]
    shown = complete(scored, keeps_singletons) if scored and not document.is_annotated else document
    return {
        "name": name,
        "revision": team.project.revision(name),
        "tokens": document.tokens,
        "gaps": place.text.gaps(place.window),
        "clusters": linked_clusters(shown),
        "linked": linked_clusters(document),
        "answered": [span for span in document.mentions if known.is_answered(span)],
        "complete": document.is_annotated,
        "test": known.is_test,
        "scored": scored is not None or document.is_annotated,
    }


def question_reply(team: Team, question: Question, clusters: Sequence[Cluster]) -> Reply:
    reply: Reply = question._asdict() | {"proposal": None, "candidates": []}
    known, scored = team.project.labels(question.document), team.session.scored(question.document)
    if question.kind == "antecedent" and question.mention:
        reply["proposal"], reply["candidates"] = _choices(question.mention, known, scored, clusters)
    elif question.mention and question.other:
        # A new model may no longer propose the spans that the old one was asked about.
        spans = scored.scores.spans if scored else []
        rows = tuple(spans.index(span) for span in (question.mention, question.other) if span in spans)
        reply["same"] = bool(scored and len(rows) == 2 and scored.scores.distances[rows] > 0)
    return reply


def task_reply(task: Task) -> Reply:
    reply: Reply = {"kind": task.kind} | vars(task)
    if isinstance(task, EditTask):
        reply = reply | {"marking": _marking_reply(task.marking), "draft": task.draft and to_plain(task.draft)}
    if "proposals" in reply:
        reply["proposals"] = list(reply["proposals"].items())
    return reply | ({"settled": sorted(reply["settled"])} if "settled" in reply else {})


def _marking_reply(marking: Marking) -> Reply:
    entities = {"checked": by_number(marking.checked), "guessed": by_number(marking.guessed)}
    return vars(marking) | entities | {"doubtful": sorted(marking.doubtful), "dropped": sorted(marking.dropped)}


def _choices(
    mention: Span, known: Labels, scored: ScoredDocument | None, clusters: Sequence[Cluster]
) -> tuple[Span | None, list[Reply]]:
    """The proposal, and one mention of each of the likeliest entities. Equal words and nearness fill the list."""
    document, chances, proposal = known.document, dict[Span, float](), None
    if scored and (like := scored.stand_in(mention)):
        spans = scored.scores.spans
        row = spans.index(like)
        chances = dict(zip(spans[:row], scored.antecedents[row].tolist(), strict=False))
        proposal = scored.proposal(mention)
    shown = {span for cluster in clusters for span in cluster}
    unshown = [(span,) for span, chance in chances.items() if span not in shown and chance >= _LEAST_CHANCE]
    words = [word.lower() for word in document.words(mention)]
    ranked = []
    for cluster in (*clusters, *unshown):
        members = [span for span in cluster if span < mention and known.relation(span, mention) != DIFFERENT]
        if members:
            chance = sum(chances.get(span, 0.0) for span in members)
            is_equal = any([word.lower() for word in document.words(span)] == words for span in members)
            best = proposal if proposal in members else members[-1]
            ranked.append((best == proposal, chance * (chance >= _LEAST_CHANCE), is_equal, best))
    ranked.sort(reverse=True)
    candidates = [{"span": span, "chance": round(chance, 3)} for _, chance, _, span in ranked[:_CANDIDATES]]
    return proposal if ranked and ranked[0][0] else None, candidates


def conflict_reply(project: Project, name: str, conflict: Conflict) -> list[Reply]:
    """Each contradicted fact in words and in context, with who gave it."""
    document = project.labels(name).document
    quoted = partial(quoted_in, document)
    replies: list[Reply] = []
    for span, number, theirs, yours in conflict.disagreements[:_CONFLICTS_SHOWN]:
        said = project.entries[number - 1]
        replies.append({"text": theirs, "yours": yours, "spans": [span], "author": said.author, "time": said.time})
    for fact in conflict.facts[:_CONFLICTS_SHOWN]:
        match fact:
            case PairAnswer():
                spans = [fact.anaphor, fact.antecedent]
                text = (
                    f"{quoted(fact.anaphor)} {'refers' if fact.same else 'does not refer'} to {quoted(fact.antecedent)}"
                )
            case AntecedentAnswer():
                spans, text = [fact.mention], f"{quoted(fact.mention)} starts a new entity"
            case MentionAnswer():
                spans, text = [fact.mention], f"{quoted(fact.mention)} is {'a' if fact.valid else 'not a'} mention"
        about = [each for each in reversed(project.standing(name)) if set(spans) <= set(each.event.spans)]
        source = next((each for each in about if each.event.spans[0] == spans[0]), next(iter(about), None))
        replies.append(
            {"text": text, "spans": spans, "author": source and source.author, "time": source and source.time}
        )
    return [reply | {"context": document.context(reply["spans"][0])} for reply in replies]
