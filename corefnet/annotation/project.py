"""An open project: its texts, and the pool that results from replaying its log."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from corefnet.active import events
from corefnet.active.contradictions import Fact
from corefnet.active.events import Event
from corefnet.active.labels import Labels
from corefnet.active.pool import Pool
from corefnet.annotation.actions import Action, Submission, check_spans, parse_action
from corefnet.annotation.colleagues import Disagreement, overridden
from corefnet.annotation.store import FILE, Damaged, Row, Store, damaged
from corefnet.annotation.texts import Text
from corefnet.document import Document, Span
from corefnet.errors import CorefnetError, InputError
from corefnet.files import read_text

_ANSWERS = events.Answer | events.Edit | events.Merge | events.Confirm
_INDEPENDENT = events.Undo | events.Rename | events.SecondReading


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

    @cached_property
    def event(self) -> Event:
        return self.action.event(self.document, self.author)


class Place(NamedTuple):
    text: Text
    window: Span


class NotFound(CorefnetError):
    """A request names a document that the project does not hold."""


class Stale(CorefnetError):
    """A request was made without knowing of a change that bears on it."""


class Conflict(CorefnetError):
    """An action contradicts earlier answers, and does not say that it overrules them."""

    def __init__(self, facts: list[Fact], disagreements: Sequence[Disagreement] = ()) -> None:
        super().__init__('this contradicts earlier answers. Keep those, or send it again with "overrule".')
        self.facts, self.disagreements = facts, disagreements


class Project:
    """Everywhere here, a "document" is what a person sees at once: a text, or one part of a long text."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self.store = Store(self.folder)
        self.texts: dict[str, Text] = {}
        self.places: dict[str, Place] = {}
        self.pool = Pool([])
        self.entries: list[Entry] = []
        self.history: dict[str, list[Entry]] = defaultdict(list)
        self._by_key: dict[str, Entry] = {}
        self.texts_with_labels = 0
        self._last_text = 0
        self._sources: set[str] = set()
        self.trainings: list[Row] = []
        try:
            self._replay()
        except (ValueError, LookupError, TypeError, InputError) as error:
            self.store.close()
            raise (
                error if isinstance(error, Damaged) else damaged(self.store.path, f"a row makes no sense: {error}")
            ) from None

    def _replay(self) -> None:
        # The log first: another process may add a text and answer about it in between.
        entries = [Entry.of(row) for row in self.store.rows("log")]
        self.load_new_texts()
        self.trainings = [row["content"] for row in self.store.rows("trainings")]
        round_ends = [each["entry"] for each in self.good_trainings()]
        for number, entry in enumerate(entries, start=1):
            if entry.number != number:
                raise ValueError(f"entry {number} of the log is missing")
            self._remember(entry)
            self.pool.add(entry.event, 1 + bisect_left(round_ends, entry.number))

    def __enter__(self) -> "Project":
        return self

    def __exit__(self, *error: object) -> None:
        self.store.close()

    def load_new_texts(self) -> None:
        for row in self.store.rows("documents", after=self._last_text):
            text = self.texts[row["id"]] = Text.from_plain(row["content"])
            self.places |= {part.id: Place(text, window) for part, window in zip(text.parts, text.windows, strict=True)}
            self.pool.extend(text.parts)
            self.texts_with_labels += text.document.has_labels
            self._sources.add(row["file"])
            self._last_text = row["number"]

    @cached_property
    def keeps_singletons(self) -> bool:
        """The rule of the project's model, read without loading it."""
        path = self.folder / "model" / "model.json"
        described = json.loads(read_text(path)) if path.is_file() else {"schemes": []}
        return all(
            each["keeps_singletons"] for each in described["schemes"] if each["name"] == described["default_scheme"]
        )

    def owns(self, path: Path) -> bool:
        """Whether writing to this path could harm the project."""
        inside = path.resolve().is_relative_to(self.folder.resolve())
        return inside and (path.name.startswith(FILE) or path.suffix == ".safetensors" or path.name == "model.json")

    def was_imported(self, path: Path) -> bool:
        """Files were named from a folder that is not known any more, so a relative name need only be its ending."""
        names = ([part for part in Path(source).parts if part != ".."] for source in self._sources)
        ways = [list(each.parts) for each in (path.absolute(), path.resolve())]
        # A brat document was imported by either of its two files.
        ways += [
            [*way[:-1], path.with_suffix(other).name]
            for way in ways
            for other in (".txt", ".ann")
            if path.suffix in (".txt", ".ann")
        ]
        return path.is_file() and any(name and way[-len(name) :] == name for name in names for way in ways)

    def labels(self, document: str) -> Labels:
        if document not in self.places:
            raise NotFound(f'the project has no document "{document[:200]}". Choose one from its list.')
        return self.pool.labels[document]

    knowledge = labels  # The released name.

    def labelled(self) -> list[Document]:
        return self.pool.labelled()

    def revision(self, document: str) -> int:
        return self.history[document][-1].number if self.history.get(document) else 0

    def standing(self, document: str | None = None) -> list[Entry]:
        """The entries that count: neither undone nor themselves an undoing."""
        entries = self.entries if document is None else self.history[document]
        return [entry for entry in entries if entry.number in self.pool.standing[entry.document]]

    def answers(self, document: str | None = None) -> list[Entry]:
        return [entry for entry in self.standing(document) if isinstance(entry.event, _ANSWERS)]

    def undoable(self, author: str, document: str | None = None) -> Entry | None:
        own = (entry for entry in reversed(self.standing(document)) if entry.author == author)
        return next((entry for entry in own if not isinstance(entry.event, events.Draft)), None)

    def good_trainings(self) -> list[Row]:
        return [each for each in self.trainings if "conll_f1" in each]

    def record_training(self, outcome: Row) -> None:
        self.store.append("trainings", [{"content": outcome}])
        self.trainings.append(outcome)

    def submit(self, submission: Submission, record: Callable[[Sequence[Event]], None]) -> Entry:
        """Store an action, and then have its event recorded. If this raises, nothing has changed."""
        name, action = submission.document, submission.action
        if earlier := self._by_key.get(submission.key):
            if (earlier.author, earlier.document, earlier.action) != (submission.author, name, action):
                raise Stale(f'the key "{submission.key}" was used for another action. Send a new key.')
            return earlier
        labels, event = self.labels(name), action.event(name, submission.author)
        check_spans(event, labels)
        self._check_fresh(event, submission.revision)
        self._check_allowed(event, labels)
        if not (event.overrule or submission.keep_earlier) and (facts := labels.contradicted(event)):
            raise Conflict(facts)
        if not event.overrule and (disagreements := list(overridden(event, labels, self.pool.standing[name]))):
            raise Conflict([], disagreements)
        self.pool.after(event)  # Whatever it refuses must not be stored.
        row = submission.model_dump(include={"key", "author", "seconds", "document"})
        content = action.model_dump(mode="json", exclude_defaults=True)
        entry = Entry.of(self.store.append("log", [row | {"content": content}])[0])
        self._remember(entry)
        record([event])
        return entry

    def _check_fresh(self, event: Event, revision: int) -> None:
        """Answers about different mentions may cross on their way. Anything wider needs the latest state."""
        narrow = (
            events.AntecedentAnswer | events.PairAnswer | events.MentionAnswer | events.BoundaryAnswer | events.Skip
        )
        if revision > self.revision(event.document):
            raise Stale("the page is ahead of this project, so nothing was saved. Reload it.")
        for other in (entry.event for entry in self.history[event.document] if entry.number > revision):
            crosses = isinstance(event, narrow) and isinstance(other, narrow) and other.spans[0] not in event.spans
            if isinstance(event, events.Edit) and isinstance(other, events.Edit):
                # Two new entities could have taken the same number. The same span is for `overridden` to judge.
                crosses = not event.entity or event.entity != other.entity
            if not (
                crosses or isinstance(event, _INDEPENDENT) or isinstance(other, events.SecondReading | events.Rename)
            ):
                raise Stale(f"{other.author} has changed this document meanwhile, so this was not saved. Look again.")

    def _check_allowed(self, event: Event, labels: Labels) -> None:
        if isinstance(event, events.Undo):
            target = self.undoable(event.author, event.document)
            if target is None or (target.number, target.document) != (event.entry, event.document):
                raise Stale("that is not your latest action, so nothing was undone. Look again.")
            later = [each.event for each in self.standing(event.document) if each.number > target.number]
            later = [each for each in later if not isinstance(each, events.Draft | events.Rename)]
            # Undoing these brings back what they had removed, which would silently win over the later work.
            restores = target.event.overrule or isinstance(target.event, events.BoundaryAnswer | events.Merge)
            whole = events.DocumentAnswer | events.SetAside | events.Reopen | events.Confirm
            if later and (restores or any(isinstance(each, whole) for each in (target.event, *later))):
                raise Stale(f"{later[0].author} has built on that since, so it was not undone. Edit it instead.")
        elif isinstance(event, events.SetAside | events.Reopen):
            if not labels.document.is_annotated:
                raise InputError("this document is not complete. Review it and mark it complete first.")
            if isinstance(event, events.Reopen) and labels.is_test:
                raise InputError("this document is in the test set. Take it out first.")
        elif labels.document.is_annotated and not isinstance(event, events.Editing):
            raise Stale("this document is complete, so this was not saved. Reopen it in review to change it.")

    def _remember(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.history[entry.document].append(entry)
        self._by_key[entry.key] = entry
