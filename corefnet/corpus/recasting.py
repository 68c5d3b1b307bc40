"""A document whose people are called by occupations, so that a model learns that an occupation has no gender."""

import random
from dataclasses import replace
from itertools import accumulate

from corefnet.document import Document, Span
from corefnet.language import english

# None is one of WinoBias's, so that its scores still say something about unseen words.
OCCUPATIONS = (
    "architect banker barber beautician bookkeeper bricklayer butcher captain caregiver chemist coach dancer "
    "decorator dentist detective dietitian director economist electrician engineer executive firefighter florist "
    "gardener hygienist inspector interpreter judge machinist maid midwife miner model nanny officer painter "
    "paralegal pharmacist physicist pilot plumber president professor programmer psychologist ranger roofer sailor "
    "scientist senator singer soldier stylist surgeon technician therapist trucker tutor typist welder"
).split()


def _bare_names(document: Document, cluster: tuple[Span, ...]) -> list[Span]:
    """The mentions that are only a name, less any possessive mark."""
    bare = (Span(start, end - (document.tokens[end - 1] in english.POSSESSIVE_MARKS)) for start, end in cluster)
    return [span for span in bare if span.end > span.start and english.name_of(document.words(span))]


def recast(document: Document, people: list[Span]) -> Document | None:
    """The names in the clusters of these mentions become "the pilot" and the like. None if another mention cuts one."""
    clusters = document.cluster_spans or ()
    own = [cluster for cluster in clusters if set(cluster) & set(people)]
    jobs = random.Random(document.id).sample(OCCUPATIONS, len(own))
    names = {span: job for cluster, job in zip(own, jobs, strict=True) for span in _bare_names(document, cluster)}
    edges = {*document.sentence_ends, *(edge for span in document.mentions for edge in span)}
    if not names or any(edge in edges for start, end in names for edge in range(start + 1, end)):
        return None
    words, openings = [[token] for token in document.tokens], {0, *document.sentence_ends}
    for (start, end), job in names.items():
        words[start:end] = [["The" if start in openings else "the", job]] + [[]] * (end - start - 1)
    moved = [0, *accumulate(map(len, words))]
    plain = Document(
        f"{document.id} (recast)",
        tuple(word for each in words for word in each),
        tuple(moved[end] for end in document.sentence_ends),
        tuple(tuple(Span(moved[start], moved[end]) for start, end in cluster) for cluster in clusters),
    )
    return replace(plain, scheme=document.scheme)
