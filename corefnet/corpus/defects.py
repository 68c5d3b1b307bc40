"""Defects of real corpora: the rule for each, and one counted warning per kind."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from corefnet.document import Cluster, Span, sorted_clusters

log = logging.getLogger(__name__)

_NAMED = 50


class Defect(Enum):
    DOUBLED_SPAN = "span(s) stood in the clusters more than once; the cluster opened first keeps each"
    MASKED_DOCUMENT = "document(s) skipped because every word is masked by underscores"
    BROKEN_DOCUMENT = "document(s) skipped because of an unbalanced bracket"
    UNFINISHED_DOCUMENT = 'document(s) lack "#end document" and may be cut short; read as far as they go'
    DISCONTINUOUS_MENTION = "discontinuous mention(s) read as one span, from the first part to the last"
    SKIPPED_DISCONTINUOUS = "discontinuous mention(s) left out"
    WIDENED_MENTION = "mention(s) begin or end inside a token, and were widened to whole tokens"
    EMPTY_MENTION = "mention(s) left out because they hold no token (zeros, nulls or blanks)"
    EMPTY_TOKEN = 'empty token(s) read as "_"'
    IGNORED_PREDICTIONS = 'document(s) also hold "predicted_clusters"; "clusters" was read'
    OTHER_RELATION = "relation(s) passed over, because their type does not name coreference"
    ENTITY_TYPES = (
        "brat file(s) have no relation, and types that look like entities' names; --entity-types links by type"
    )
    OTHER_WORDS = "i2b2 concept(s) quote other words than the note has there; the note's were taken"
    SEVERAL_ANNOTATIONS = "task(s) were annotated more than once; the ground truth, or else the last, was read"
    OTHER_FILE = "file(s) in a folder skipped because they are in no format that is read here"
    TABLE = "table(s) in a folder skipped; --column reads them"
    GUESSED_FORMAT = "file(s) read as a corpus because of their content; --raw reads them as plain text"
    AUTO_COPY = "*_auto_conll file(s) skipped in favour of their *_gold_conll copy"
    CROSSING_MENTION = "mention(s) not written, because brackets cannot express two crossing mentions of one cluster"
    SPACED_TOKEN = 'token(s) or name(s) written with "_" in place of white space that the format cannot hold'
    DROPPED_RELATION = "Bridge or SplitAnte link(s) not written, because they name the input's entity ids"
    DROPPED_TYPES = "document(s) written without the input's entity types and other entity attributes"
    DROPPED_PARTIAL = "document(s) written without their partial labels, which only jsonlines can hold"
    UNANNOTATED = "unannotated document(s) written as having no mentions, which is all CoNLL-2012 can say"


@dataclass
class Defects:
    counts: Counter[Defect] = field(default_factory=Counter)
    first_place: dict[Defect, str] = field(default_factory=dict)
    skipped: dict[Defect, list[str]] = field(default_factory=dict)

    def add(self, defect: Defect, where: str) -> None:
        self.counts[defect] += 1
        self.first_place.setdefault(defect, where)
        if defect in (Defect.OTHER_FILE, Defect.TABLE) and self.counts[defect] <= _NAMED:
            self.skipped.setdefault(defect, []).append(where)

    def warn(self) -> None:
        for defect, count in self.counts.items():
            names = self.skipped.get(defect, [self.first_place[defect]])
            is_all = defect in self.skipped and count <= _NAMED
            log.warning("%d %s (%s%s)", count, defect.value, "" if is_all else "first: ", ", ".join(names))


@dataclass
class Reading:
    """The choices and the findings of one read, shared by all its files."""

    skip_broken: bool = False
    #: Read ``predicted_clusters`` where a jsonlines document has them.
    predictions: bool = False
    defects: Defects = field(default_factory=Defects)
    encoding: str | None = None
    #: The column of a CoNLL file that holds the words, from 1, where it is not the usual one.
    word_column: int | None = None
    #: Whether brat mentions of one type are one entity, as in LitBank's files.
    entity_types: bool = False
    #: Keep documents whose words are all masked, which can still be scored.
    keeps_masked: bool = False
    #: Take other tools' annotations as partial labels, to be annotated further.
    unfinished: bool = False
    #: The documents of several files that have been read, each by its leading file.
    seen: set[Path] = field(default_factory=set)


def distinct_clusters(clusters: Iterable[Iterable[Span]], where: str, defects: Defects) -> tuple[Cluster, ...]:
    """Leave each span in the first cluster that has it."""
    seen: set[Span] = set()
    kept: list[list[Span]] = []
    for cluster in clusters:
        kept.append([])
        for span in cluster:
            if span in seen:
                defects.add(Defect.DOUBLED_SPAN, where)
            else:
                seen.add(span)
                kept[-1].append(span)
    return sorted_clusters(kept)
