"""A scripted annotator in the editor. It reads in order, and knows nothing of the text that it has not reached."""

from collections.abc import Callable, Iterator

from corefnet.active.events import CopiesAnswer, Edit, Event
from corefnet.active.suggestions import confirmation, shown
from corefnet.active.tasks import CopiesTask, EditTask
from corefnet.document import Cluster, Document, Span

#: The words on each side of a span that a line of context has.
CONTEXT_WORDS = 8


class ScriptedEditor:
    """``overlooks`` says whether the error at a span goes unnoticed."""

    def __init__(self, gold: Document, keeps_singletons: bool, overlooks: Callable[[Span], bool]) -> None:
        self.text, self.keeps_singletons, self.overlooks = gold.unlabelled(), keeps_singletons, overlooks
        self.cluster_of = {span: cluster for cluster in gold.cluster_spans or () for span in cluster}
        self._overlooked: set[Span] = set()

    def copies(self, task: CopiesTask) -> CopiesAnswer:
        right = self.cluster_of.get(task.example, ())
        kept = tuple(span for span in task.spans if span in right or self.overlooks(span))
        # A struck copy that is another entity's mention is not said to be no mention.
        struck = tuple(span for span in task.spans if span not in kept and span not in self.cluster_of)
        words = sum(end - start + 2 * CONTEXT_WORDS for start, end in task.spans)
        return CopiesAnswer(task.document, task.entity, kept, struck, words)

    def passage(self, task: EditTask) -> list[Event]:
        logged: list[Event] = [task.draft] if task.draft else []
        self._marking = task.marking.after(task.draft) if task.draft else task.marking
        self._entities = shown(self.text, self._marking).entities
        for edit in self._edits(task.passage):
            logged.append(edit)
            self._marking = self._marking.after(edit)
            self._entities = shown(self.text, self._marking).entities
        return [*logged, confirmation(self.text, self._marking)]

    def _wanted(self, passage: Span) -> dict[Span, Cluster]:
        """Where lone mentions are not marked, a span becomes a mention once its partner has been read."""
        seen = {
            cluster: tuple(span for span in cluster if span.start < passage.end)
            for cluster in set(self.cluster_of.values())
        }
        return {span: each for each in seen.values() if each[1:] or self.keeps_singletons for span in each}

    def _edits(self, passage: Span) -> Iterator[Edit]:
        wanted, done = self._wanted(passage), set[Span]()
        while waiting := [
            span
            for span in (*wanted, *self._entities)
            if passage.start <= span.start < passage.end and span not in done
        ]:
            # Of the spans that start at one word, the right ones first, so that a wrong one can be resized.
            span = min(waiting, key=lambda span: (span.start, span not in wanted, span.end))
            done.add(span)
            if span in wanted:
                yield from self._place(span, wanted, done)
            elif (better := self._better_boundary(span, wanted, done)) and not self._slips(span):
                done.add(better)
                yield Edit(self.text.id, self._entities[span], (better,), (span,))
            elif not (better or self._may_find_a_partner(span) or self._slips(span)):
                yield Edit(self.text.id, dropped=(span,))

    def _may_find_a_partner(self, span: Span) -> bool:
        """A reader cannot tell whether a lone proposal is mentioned again further on, and leaves it."""
        return not self.keeps_singletons and list(self._entities.values()).count(self._entities[span]) == 1

    def _slips(self, span: Span) -> bool:
        if self.overlooks(span):
            self._overlooked.add(span)
        return span in self._overlooked

    def _antecedent(self, span: Span, wanted: dict[Span, Cluster]) -> Span | None:
        return max((each for each in wanted[span] if each < span and each not in self._overlooked), default=None)

    def _fits(self, span: Span, entity: int, wanted: dict[Span, Cluster], replaced: Span | None = None) -> bool:
        if antecedent := self._antecedent(span, wanted):
            return self._entities.get(antecedent) == entity
        earlier = (each for each, number in self._entities.items() if number == entity and each < span)
        return all(each in wanted[span] or each == replaced for each in earlier)

    def _better_boundary(self, wrong: Span, wanted: dict[Span, Cluster], done: set[Span]) -> Span | None:
        missing = (span for span in sorted(wanted) if span not in self._entities and span not in done)
        near = (span for span in missing if wrong.start <= span.start < wrong.end)
        return next((span for span in near if self._fits(span, self._entities[wrong], wanted, wrong)), None)

    def _place(self, span: Span, wanted: dict[Span, Cluster], done: set[Span]) -> Iterator[Edit]:
        antecedent, name = self._antecedent(span, wanted), self.text.id
        if antecedent and antecedent not in self._entities:
            # It lies in confirmed text, where it had no partner yet.
            own = self._entities.get(span, 0)
            is_free = own and all(each >= span for each, number in self._entities.items() if number == own)
            if not self._slips(antecedent):
                yield Edit(name, own if is_free else self._marking.last + 1, (antecedent,))
            antecedent = self._antecedent(span, wanted)
        if (span in self._entities and self._fits(span, self._entities[span], wanted)) or self._slips(span):
            return
        for other in sorted(self._entities.keys() - wanted.keys() - done) if span not in self._entities else ():
            if span.start <= other.start < span.end and self._fits(span, self._entities[other], wanted, other):
                done.add(other)
                yield Edit(name, self._entities[other], (span,), (other,))
                return
        linked = antecedent and self._entities.get(antecedent)
        yield Edit(name, linked or self._free_entity(span, wanted), (span,))

    def _free_entity(self, span: Span, wanted: dict[Span, Cluster]) -> int:
        """The entity that its partners on the screen already have, if nothing earlier is in it, and else a new one."""
        partners = (self._entities[each] for each in wanted[span] if each > span and each in self._entities)
        return next((entity for entity in partners if self._fits(span, entity, wanted)), self._marking.last + 1)
