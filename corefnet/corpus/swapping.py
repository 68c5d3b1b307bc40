"""A document with its people's genders swapped, so that a model cannot learn who does what from gender."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from corefnet.document import Document
from corefnet.document.closure import linked_clusters
from corefnet.language import english

HE, SHE = english.PRONOUN_GROUP["he"], english.PRONOUN_GROUP["she"]
_PAIRS = [
    pair.split("/")
    for pair in (
        "he/she himself/herself man/woman men/women boy/girl boys/girls father/mother son/daughter sons/daughters "
        "brother/sister brothers/sisters husband/wife king/queen mr./mrs. mr/mrs uncle/aunt sir/madam dad/mom "
        "gentleman/lady gentlemen/ladies prince/princess nephew/niece grandfather/grandmother boyfriend/girlfriend"
    ).split()
]
_OTHER = {word: other for pair in _PAIRS for word, other in (pair, pair[::-1])}
_OTHER |= {"him": "her", "his": "her", "hers": "his", "miss": "mr.", "ms.": "mr."}
#: A copy with fewer changed words for each token is nearly the document itself.
_LEAST_SHARE = 0.008

Names = Mapping[int, Sequence[str]]


def _people(document: Document) -> Iterable[tuple[int, list[tuple[str, ...]]]]:
    """Each entity that is called "he" or "she": that pronoun's group, and its names that begin with no title."""
    for cluster in linked_clusters(document):
        words = [document.words(span) for span in cluster]
        groups = [english.PRONOUN_GROUP.get(each[0].lower()) for each in words if len(each) == 1]
        if HE in groups or SHE in groups:
            names = [each for each in words if english.name_of(each) and each[0].isalpha() and each[0].istitle()]
            yield max((HE, SHE), key=groups.count), [each for each in names if each[0].lower() not in {*_OTHER, "the"}]


def first_names(documents: Iterable[Document]) -> Names:
    """For each of the two pronoun groups, the first names that these documents use with it alone."""
    found: dict[int, set[str]] = {HE: set(), SHE: set()}
    for group, names in (person for document in documents for person in _people(document)):
        found[group].update(name[0] for name in names if len(name) == 2 and name[1].istitle())
    return {HE: sorted(found[HE] - found[SHE]), SHE: sorted(found[SHE] - found[HE])}


def swapped(document: Document, names: Names) -> Document | None:
    """The labels stay as they are. None for a document with hardly a gendered word."""
    chooser, known, renamed = random.Random(document.id), {*names[HE], *names[SHE]}, dict[str, str]()
    for group, own in _people(document):
        for first, *rest in own:
            if first in known or (len(rest) == 1 and rest[0].istitle()):
                renamed.setdefault(first, chooser.choice(names[HE + SHE - group]))
    tokens, changed = list(document.tokens), 0
    phrase_starts = {start for start, end in document.mentions if end - start > 1}
    for at, word in enumerate(document.tokens):
        other = _OTHER.get(word.lower())
        if word.lower() == "her":
            other = "his" if at in phrase_starts or english.may_be_possessed(tokens[at + 1 : at + 2]) else "him"
        changed += other is not None
        tokens[at] = (other.capitalize() if word[0].isupper() else other) if other else renamed.get(word, word)
    if changed < max(_LEAST_SHARE * len(tokens), 1):
        return None
    return replace(
        document, id=f"{document.id} (swapped)", tokens=tuple(tokens), raw_text=None, raw_offsets=None, source=None
    )
