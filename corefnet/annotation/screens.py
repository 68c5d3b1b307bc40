"""What the page is told: a document with its clusters so far, a question's choices, and a conflict."""

from collections.abc import Sequence
from typing import Any

from corefnet.active.answers import Answer, AntecedentAnswer, MentionAnswer, PairAnswer
from corefnet.active.assessment import Prospect
from corefnet.active.completion import complete
from corefnet.active.pool import Knowledge
from corefnet.annotation.desk import Desk, Question
from corefnet.annotation.project import Project
from corefnet.closure import DIFFERENT, linked_clusters
from corefnet.document import Cluster, Span

Screen = dict[str, Any]
_CANDIDATES, _LEAST_CHANCE, _CONFLICTS_SHOWN = 9, 0.002, 8


def document_screen(desk: Desk, name: str, keeps_singletons: bool) -> Screen:
    known, prospect = desk.project.knowledge(name), desk.shortlist.prospect(name)
    document, place = known.document, desk.project.places[name]
    shown = complete(prospect, keeps_singletons) if prospect and not document.is_annotated else document
    return {
        "name": name,
        "revision": desk.project.revision(name),
        "tokens": document.tokens,
        "gaps": place.text.gaps(place.window),
        "clusters": linked_clusters(shown),
        "linked": linked_clusters(document),
        "answered": [span for span in document.mentions if known.is_answered(span)],
        "complete": document.is_annotated,
        "test": name in desk.project.test,
        "scored": prospect is not None or document.is_annotated,
    }


def question_screen(desk: Desk, question: Question, clusters: Sequence[Cluster]) -> Screen:
    screen: Screen = question._asdict() | {"proposal": None, "candidates": []}
    known, prospect = desk.project.knowledge(question.document), desk.shortlist.prospect(question.document)
    if question.kind == "antecedent" and question.mention:
        screen["proposal"], screen["candidates"] = _choices(question.mention, known, prospect, clusters)
    elif question.kind == "pair" and prospect:
        rows = [prospect.assessment.spans.index(span) for span in (question.mention, question.other) if span]
        screen["same"] = bool(prospect.assessment.distances[rows[0], rows[1]] > 0)
    return screen


def _stand_in(mention: Span, prospect: Prospect) -> int | None:
    """The scored span that is most like this one, since a new or moved mention has no scores yet."""

    def likeness(span: Span) -> float:
        ends, starts = (span.end, mention.end), (span.start, mention.start)
        return (min(ends) - max(starts)) / (max(ends) - min(starts))

    spans = prospect.assessment.spans
    row = max(range(len(spans)), key=lambda row: likeness(spans[row]), default=None)
    return row if row is not None and likeness(spans[row]) >= 0.3 else None


def _choices(
    mention: Span, known: Knowledge, prospect: Prospect | None, clusters: Sequence[Cluster]
) -> tuple[Span | None, list[Screen]]:
    """The proposal, and one mention of each of the likeliest entities. Equal words and nearness fill the list."""
    document, chances, proposal = known.document, dict[Span, float](), None
    if prospect and (row := _stand_in(mention, prospect)) is not None:
        spans = prospect.assessment.spans
        chances = dict(zip(spans[:row], prospect.antecedents[row].tolist(), strict=False))
        proposal = prospect.proposal(spans[row])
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


def conflict_screen(project: Project, name: str, facts: Sequence[Answer]) -> list[Screen]:
    """Each contradicted fact in words, with who gave it."""
    document = project.knowledge(name).document

    def quoted(span: Span) -> str:
        return f"“{' '.join(document.words(span))}”"

    screens = []
    for fact in facts[:_CONFLICTS_SHOWN]:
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
            case _:
                continue
        entries = [each for each in reversed(project.history[name]) if each.number in project.standing]
        about = [each for each in entries if set(spans) <= set(each.action.spans)]
        source = next((each for each in about if each.action.spans[0] == spans[0]), next(iter(about), None))
        screens.append(
            {"text": text, "spans": spans, "author": source and source.author, "time": source and source.time}
        )
    return screens
