"""The bracket notation that CoNLL-2012 and CorefUD share."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from corefnet.corpus.defects import Defect, Defects, Reading, distinct_clusters
from corefnet.document import Cluster, Document, Span
from corefnet.errors import InputError

_BRACKET = re.compile(r"\(([^()|]+)(\))?|([^()|]+)\)|\|")
_PART = re.compile(r"(.+)\[(\d{1,6})/\d{1,6}\]")


class Bracket(NamedTuple):
    label: str
    opens: bool
    closes: bool
    #: The token that heads the mention which this opens, counted from the document's start.
    head: int | None = None


def parse_brackets(cell: str) -> list[Bracket] | None:
    """The brackets in a cell, in written order, or None if it holds anything else."""
    brackets = []
    position = 0
    while position < len(cell):
        match = _BRACKET.match(cell, position)
        if not match:
            return None
        if match[1] or match[3]:
            brackets.append(Bracket(match[1] or match[3], bool(match[1]), bool(match[2] or match[3])))
        position = match.end()
    return brackets


@dataclass
class BracketMatcher:
    """Pairs up one document's brackets."""

    file: str
    document: str
    reading: Reading
    _clusters: dict[str, list[Span]] = field(default_factory=dict)
    _open: dict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    _unfinished: dict[str, int] = field(default_factory=dict)
    _problem: tuple[int, str] | None = None
    _open_heads: dict[str, list[int | None]] = field(default_factory=lambda: defaultdict(list))
    heads: dict[Span, int] = field(default_factory=dict)

    def is_open(self, label: str) -> bool:
        return bool(self._open.get(label))

    def add(self, brackets: list[Bracket], token: Span, line: int, closes_last: bool = False) -> None:
        """Take one row's brackets. ``token`` is empty for a row that is no token."""
        for bracket in brackets:
            self._clusters.setdefault(bracket.label.partition("[")[0], [])
        if closes_last:
            brackets = sorted(brackets, key=lambda bracket: not bracket.opens)
        for label, opens, closes, head in brackets:
            if opens:
                self._open[label].append((token.start, line))
                self._open_heads[label].append(head)
            if closes and self._open[label]:
                span, given = Span(self._open[label].pop()[0], token.end), self._open_heads[label].pop()
                self._keep(label, span, line)
                if given is not None:
                    self.heads.setdefault(span, given)
            elif closes and not self._problem:
                problem = f'mention "{label})" is never opened in document "{self.document}". Open it with "({label}"'
                self._problem = (line, problem)

    def _keep(self, label: str, span: Span, line: int) -> None:
        entity = label.partition("[")[0]
        cluster = self._clusters[entity]
        part = _PART.fullmatch(label)
        if part and int(part[2]) > 1 and entity in self._unfinished:
            first = self._unfinished[entity]
            cluster[first] = Span(cluster[first].start, max(span.end, cluster[first].end))
            return
        if part:
            self.reading.defects.add(Defect.DISCONTINUOUS_MENTION, f"{self.file}, line {line}")
            self._unfinished[entity] = len(cluster)
        cluster.append(span)

    def clusters(self) -> tuple[Cluster, ...] | None:
        """The document's clusters, or None if it is broken and may be skipped."""
        problems = [
            (line, f'mention "({label}" is never closed in document "{self.document}". Close it with "{label})"')
            for label, starts in self._open.items()
            for _, line in starts
        ]
        if problems or self._problem:
            line, problem = min([*problems, self._problem] if self._problem else problems)
            if not self.reading.skip_broken:
                raise InputError(
                    f"{self.file}, line {line}: {problem} or remove it. To leave such documents out, "
                    "pass --skip-broken (in training: data.skip_broken=true)."
                )
            self.reading.defects.add(Defect.BROKEN_DOCUMENT, f"{self.file}, line {line}")
            return None
        where = f'{self.file}, document "{self.document}"'
        for cluster in self._clusters.values():
            for _ in (span for span in cluster if span.start == span.end):
                self.reading.defects.add(Defect.EMPTY_MENTION, where)
        filled = ([span for span in cluster if span.start < span.end] for cluster in self._clusters.values())
        return distinct_clusters(filled, where, self.reading.defects)


@dataclass
class Cell:
    """The mentions that end on, fill and start on one token, as (cluster number, span) in nesting order."""

    closes: list[tuple[int, Span]] = field(default_factory=list)
    singles: list[tuple[int, Span]] = field(default_factory=list)
    opens: list[tuple[int, Span]] = field(default_factory=list)


def cells_of(document: Document, defects: Defects) -> dict[int, Cell]:
    """The brackets to write, by token."""
    if document.partial:
        defects.add(Defect.DROPPED_PARTIAL, document.id)
    mentions = [
        (number, span)
        for number, cluster in enumerate(document.cluster_spans or ())
        for span in _uncrossed(cluster, document.id, defects)
    ]
    cells: dict[int, Cell] = defaultdict(Cell)
    for number, span in sorted(mentions, key=lambda mention: (mention[1].start, -mention[1].end)):
        if span.end - span.start == 1:
            cells[span.start].singles.append((number, span))
        else:
            cells[span.start].opens.append((number, span))
            cells[span.end - 1].closes.insert(0, (number, span))
    return dict(cells)


def _uncrossed(cluster: Cluster, document_id: str, defects: Defects) -> Iterator[Span]:
    enclosing: list[Span] = []
    for span in sorted(cluster, key=lambda span: (span.start, -span.end)):
        while enclosing and enclosing[-1].end <= span.start:
            enclosing.pop()
        if enclosing and enclosing[-1].end < span.end:
            defects.add(Defect.CROSSING_MENTION, f'document "{document_id}", token {span.start}')
        else:
            enclosing.append(span)
            yield span


def as_column(value: str, where: str, defects: Defects) -> str:
    """Make a value safe in a tab-separated row. Single inner spaces may stay."""
    safe = re.sub(r"[^\S ]|^ | $", "_", value)
    if safe != value:
        defects.add(Defect.SPACED_TOKEN, where)
    return safe
