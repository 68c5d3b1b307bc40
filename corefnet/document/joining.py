"""Joining the clusters of a long text's windows into entities."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping

from corefnet.document import Cluster, Document, Span
from corefnet.language import english

_GENDERS = english.PRONOUN_GROUP["he"], english.PRONOUN_GROUP["she"]


class Entities:
    """The entities of the windows read so far. A new window's cluster joins one by a name or a shared mention.

    ``known`` gives the entity of some mentions from labels, and counts for more than any name.
    """

    def __init__(self, document: Document, known: Mapping[Span, int] | None = None) -> None:
        self.document, self.known = document, known or {}
        self.entity_of: dict[Span, int] = {}
        self.common = english.common_words(document.tokens)
        self._merged_into: list[int] = []
        self._named: set[int] = set()
        self._bearers: dict[Hashable, Counter[int]] = defaultdict(Counter)
        #: How often each entity is called "he" and "she", which tells two people of one name apart.
        self._genders: dict[int, Counter[int]] = defaultdict(Counter)

    def name(self, span: Span) -> str | None:
        name = english.name_of(self.document.words(span))
        return None if name is None or self.common.issuperset(name.split()) else name

    def _root(self, entity: int) -> int:
        while self._merged_into[entity] != entity:
            entity = self._merged_into[entity]
        return entity

    def numbers(self, spans: Iterable[Span]) -> dict[Span, int]:
        return {span: self._root(self.entity_of[span]) for span in spans if span in self.entity_of}

    def _gender(self, cluster: Cluster) -> Counter[int]:
        words = (self.document.tokens[start].lower() for start, end in cluster if end - start == 1)
        return Counter(group for group in map(english.PRONOUN_GROUP.get, words) if group in _GENDERS)

    def add(
        self, cluster: Cluster, new: Iterable[Span], apart_from: Collection[int] = (), trusts_shared: bool = False
    ) -> int:
        """Take a window's cluster, of which only the ``new`` mentions lie past the earlier windows.

        ``trusts_shared`` is for a model that has seen the earlier entities, and whose links count for more than names.
        """
        gender = self._gender(cluster)
        labelled: list[Hashable] = [self.known[span] for span in cluster if span in self.known]
        names = Counter(labelled or filter(None, map(self.name, cluster)))
        shared = Counter(self._root(self.entity_of[span]) for span in cluster if span in self.entity_of)
        by_name: Counter[int] = Counter()
        for name, count in names.items():
            if name in self._bearers and (bearer := self._bearers[name].most_common(1)[0][0]) not in apart_from:
                theirs = self._genders[bearer]
                if (
                    labelled
                    or not (gender and theirs)
                    or max(gender, key=gender.__getitem__) == max(theirs, key=theirs.__getitem__)
                ):
                    by_name[bearer] += count
        # Names outvote the overlap, and two named entities never merge: one slip would join them for the whole book.
        votes = (shared or by_name) if trusts_shared else (by_name or shared)
        entity = votes.most_common(1)[0][0] if votes else len(self._merged_into)
        if not votes:
            self._merged_into.append(entity)
        if shared and (continued := shared.most_common(1)[0][0]) not in self._named:
            self._merged_into[continued] = entity
        for name, count in names.items():
            self._bearers[name][entity] += count
            self._named.add(entity)
        self._genders[entity] += gender
        self.entity_of.update(dict.fromkeys(new, entity))
        return entity

    def clusters(self) -> tuple[Cluster, ...]:
        members: dict[int, list[Span]] = defaultdict(list)
        for span, entity in self.entity_of.items():
            members[self._root(entity)].append(span)
        return tuple(map(tuple, members.values()))
