"""`Session` under its first released name, with the order of questions that it had then."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from corefnet.active.completion import with_sure_labels
from corefnet.active.events import Event
from corefnet.active.pool import Pool
from corefnet.active.scores import DocumentScores, ScoredDocument
from corefnet.active.session import Annotator as Answerer  # noqa: F401
from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import STRATEGIES, Strategy
from corefnet.active.strategies.base import Select
from corefnet.active.tasks import Task
from corefnet.document import Document


class ActiveLoop(Session):
    def __init__(
        self,
        documents: Sequence[Document] | Pool,
        settings: ActiveSettings,
        seed: int = 0,
        strategy: Select | None = None,
    ) -> None:
        named = STRATEGIES.get(settings.strategy, Strategy(lambda pool, count: [], frozenset()))
        super().__init__(documents, settings, seed, strategy and replace(named, select=strategy))

    def update(self, answers: Iterable[Event]) -> None:
        self.record(answers)

    def prospect(self, document: str) -> ScoredDocument:
        return self.scored(document) or self._scored[document]

    def training_documents(
        self, assess: Callable[[Document], DocumentScores], labelled: Sequence[Document] | None = None
    ) -> list[Document]:
        return [
            with_sure_labels(ScoredDocument(assess(each), self.pool.labels[each.id]), self.trust)
            if self.trust and not each.is_annotated
            else each
            for each in (self.pool.labelled() if labelled is None else labelled)
        ]

    def _arranged(self, tasks: list[Task], visiting: str | None) -> list[Task]:
        return tasks

    def _refreshed(self, task: Task) -> Task:
        return task
