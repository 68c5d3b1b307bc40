"""An open project: its texts, and the pool that results from replaying its log."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import NamedTuple

from corefnet.active.answers import Answer
from corefnet.active.pool import Knowledge, Pool
from corefnet.annotation.actions import (
    Action,
    Boundary,
    Complete,
    Group,
    Passage,
    Reopen,
    SetAside,
    Skip,
    Submission,
    Undo,
    parse_action,
)
from corefnet.annotation.store import FILE, Row, Store
from corefnet.annotation.texts import Text
from corefnet.document import Document, Span
from corefnet.errors import CorefnetError, InputError


@dataclass(frozen=True)
class Entry:
    """A line of the log: who did what, when, and in how long."""

    number: int
    key: str
    author: str
    time: str
    seconds: float | None
    document: str
    action: Action

    @classmethod
    def of(cls, row: Row) -> "Entry":
        fields = {name: value for name, value in row.items() if name != "content"}
        return cls(**fields, action=parse_action(row["content"]))

    @property
    def is_answer(self) -> bool:
        return not isinstance(self.action, Skip | Reopen | SetAside | Undo)


class Place(NamedTuple):
    text: Text
    window: Span


class NotFound(CorefnetError):
    """A request names a document that the project does not hold."""


class Stale(CorefnetError):
    """A request was made without knowing of a change that bears on it."""


class Conflict(CorefnetError):
    """An action contradicts earlier answers, and does not say that it overrules them."""

    def __init__(self, facts: list[Answer]) -> None:
        super().__init__('this contradicts earlier answers. Keep those, or send it again with "overrule".')
        self.facts = facts


class Project:
    """Everywhere here, a "document" is what a person sees at once: a text, or one part of a long text."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self.store = Store(self.folder)
        self.texts: dict[str, Text] = {}
        self.places: dict[str, Place] = {}
        self.pool = Pool([])
        self.test: set[str] = set()
        #: The entries that stand, by number: neither undone nor themselves an undoing.
        self.standing: dict[int, Entry] = {}
        self.history: dict[str, list[Entry]] = defaultdict(list)
        self.latest: dict[str, Entry] = {}
        self.by_number: dict[int, Entry] = {}
        self._by_key: dict[str, Entry] = {}
        self.texts_with_labels = 0
        self._last_text = 0
        self._sources: set[str] = set()
        # The log first: another process may add a text and answer about it in between.
        entries = [Entry.of(row) for row in self.store.rows("log")]
        self.load_new_texts()
        for entry in entries:
            self._remember(entry)
        for entry in self.standing.values():
            self._take(entry, entry.action.applied(self.pool.knowledge[entry.document]))
        self.trainings: list[Row] = [row["content"] for row in self.store.rows("trainings")]

    def __enter__(self) -> "Project":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.store.close()

    def load_new_texts(self) -> None:
        for row in self.store.rows("documents", after=self._last_text):
            text = self.texts[row["id"]] = Text.from_plain(row["content"])
            self.places |= {part.id: Place(text, window) for part, window in zip(text.parts, text.windows, strict=True)}
            self.pool.extend(text.parts)
            self.texts_with_labels += text.document.has_labels
            self._sources.add(row["file"])
            self._last_text = row["number"]

    def owns(self, path: Path) -> bool:
        """Whether writing to this path could harm the project."""
        inside = path.resolve().is_relative_to(self.folder.resolve())
        return inside and (path.name.startswith(FILE) or path.suffix == ".safetensors" or path.name == "model.json")

    def was_imported(self, path: Path) -> bool:
        """Files were named from a folder that is not known any more, so a relative name need only be its ending."""
        names = ([part for part in Path(source).parts if part != ".."] for source in self._sources)
        ways = [list(each.parts) for each in (path.absolute(), path.resolve())]
        return path.is_file() and any(name and way[-len(name) :] == name for name in names for way in ways)

    def knowledge(self, document: str) -> Knowledge:
        if document not in self.places:
            raise NotFound(f'the project has no document "{document[:200]}". Choose one from its list.')
        return self.pool.knowledge[document]

    def revision(self, document: str) -> int:
        return self.history[document][-1].number if self.history.get(document) else 0

    def undoable(self, author: str) -> Entry | None:
        return next((entry for entry in reversed(self.standing.values()) if entry.author == author), None)

    def labelled(self) -> list[Document]:
        """What may be trained on: every document with a label, but for the test set."""
        documents = (known.document for name, known in self.pool.knowledge.items() if name not in self.test)
        return [document for document in documents if document.has_labels]

    def test_documents(self) -> list[Document]:
        return [self.pool.knowledge[name].document for name in sorted(self.test)]

    def record_training(self, outcome: Row) -> None:
        self.store.append("trainings", [{"content": outcome}])
        self.trainings.append(outcome)

    def submit(self, submission: Submission) -> Entry:
        """Store an action and take it into the pool. If this raises, nothing has changed."""
        name, action = submission.document, submission.action
        if earlier := self._by_key.get(submission.key):
            if (earlier.author, earlier.document, earlier.action) != (submission.author, name, action):
                raise Stale(f'the key "{submission.key}" was used for another action. Send a new key.')
            return earlier
        known = self.knowledge(name)
        action.check(known)
        self._check_fresh(submission)
        self._check_allowed(submission)
        if not action.overrule and (facts := action.contradicted(known)):
            raise Conflict(facts)
        after = self._replayed(name, without=action.entry) if isinstance(action, Undo) else action.applied(known)
        row = submission.model_dump(include={"key", "author", "seconds", "document"})
        content = action.model_dump(mode="json", exclude_defaults=True)
        entry = Entry.of(self.store.append("log", [row | {"content": content}])[0])
        self._remember(entry)
        self._take(entry, after)
        return entry

    def _check_fresh(self, submission: Submission) -> None:
        """Answers about different mentions may cross on their way. Anything wider needs the latest state."""
        action = submission.action

        def bears_on_it(entry: Entry) -> bool:
            wide = Group | Complete | Passage | Reopen | SetAside | Undo
            if isinstance(action, wide) or isinstance(entry.action, wide):
                return True
            return entry.action.spans[0] in action.spans

        unseen = [entry for entry in self.history.get(submission.document, ()) if entry.number > submission.revision]
        if submission.revision > self.revision(submission.document):
            raise Stale("the page is ahead of this project, so nothing was saved. Reload it.")
        if not isinstance(action, Undo) and (other := next(filter(bears_on_it, unseen), None)):
            raise Stale(f"{other.author} has changed this document meanwhile, so this was not saved. Look again.")

    def _check_allowed(self, submission: Submission) -> None:
        name, action = submission.document, submission.action
        is_complete = self.pool.knowledge[name].document.is_annotated
        if isinstance(action, Undo):
            target = self.undoable(submission.author)
            if target is None or (target.number, target.document) != (action.entry, name):
                raise Stale("that is not your latest action, so nothing was undone. Look again.")
            later = [
                each for each in self.history[name] if each.number > target.number and each.number in self.standing
            ]
            # Undoing these brings back what they had removed, which would silently win over the later work.
            restores = target.action.overrule or isinstance(target.action, Boundary)
            if later and (
                restores or any(isinstance(each.action, Complete | SetAside | Reopen) for each in (target, *later))
            ):
                raise Stale(f"{later[0].author} has built on that since, so it was not undone. Change it in review.")
        elif isinstance(action, SetAside | Reopen):
            if not is_complete:
                raise InputError("this document is not complete. Review it and mark it complete first.")
            if isinstance(action, Reopen) and name in self.test:
                raise InputError("this document is in the test set. Take it out first.")
        elif is_complete:
            raise Stale("this document is complete, so this was not saved. Reopen it in review to change it.")

    def _replayed(self, document: str, without: int) -> Knowledge:
        known = self.pool.start[document]
        for entry in self.history[document]:
            if entry.number in self.standing and entry.number != without:
                known = entry.action.applied(known)
        return known

    def _remember(self, entry: Entry) -> None:
        self.by_number[entry.number] = self._by_key[entry.key] = self.latest[entry.author] = entry
        self.history[entry.document].append(entry)
        if isinstance(entry.action, Undo):
            del self.standing[entry.action.entry]
        else:
            self.standing[entry.number] = entry

    def _take(self, entry: Entry, knowledge: Knowledge) -> None:
        name = entry.document
        self.pool.restate(knowledge, entry.action.answers(knowledge))
        if isinstance(entry.action, SetAside | Undo):
            standing = (each.action for each in self.history[name] if each.number in self.standing)
            marks = [action.test for action in standing if isinstance(action, SetAside)]
            (self.test.add if marks and marks[-1] else self.test.discard)(name)
