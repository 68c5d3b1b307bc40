"""GAP and WinoBias: raw texts, each with a pronoun and the phrases that it does or does not refer to."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from corefnet.corpus.text import tokenise
from corefnet.document import Document, PartialLabels, Span
from corefnet.errors import InputError
from corefnet.files import read_text, split_lines
from corefnet.language import english

_GAP_HEADER = re.compile(r"\s*ID\tText\tPronoun\t")
_WINOBIAS_LINE = re.compile(r"\s*\d+[^\S\t\n]([^\t\n]*\[[^]\n]+\][^\t\n]*\[[^]\n]+\].*)")
_WINOBIAS_PART = re.compile(r"(anti|pro)_stereotyped_type(\d)")
_BRACKETED = re.compile(r"\[[^][]+\]")
_FIRST_LINE_CHARACTERS = 2000


@dataclass(frozen=True)
class PronounCase:
    document: Document
    pronoun: Span
    #: Each phrase, and whether the pronoun refers to it.
    candidates: tuple[tuple[Span, bool], ...]
    #: "gap" or "winobias", and the part of it that is scored on its own.
    corpus: str
    part: str


def read_cases(path: Path) -> list[PronounCase] | None:
    """None for a file of any other kind."""
    text = read_text(path)
    if _GAP_HEADER.match(text):
        return list(_gap(split_lines(text), path))
    if _WINOBIAS_LINE.match(text[:_FIRST_LINE_CHARACTERS]):
        return list(_winobias(split_lines(text), path))
    return None


def _gap(lines: list[str], path: Path) -> Iterator[PronounCase]:
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
    for row in (row for row in rows if row["ID"].strip()):
        try:
            document = tokenise(row["Text"], row["ID"])
            pronoun, *names = (_located(document, row[key], int(row[f"{key}-offset"])) for key in ("Pronoun", "A", "B"))
            verdicts = [{"true": True, "false": False}[row[f"{key}-coref"].strip().lower()] for key in "AB"]
        except (KeyError, ValueError) as error:
            raise InputError(
                f"{path}, line {rows.line_num}: this is no GAP row ({error}). Give it the eleven columns of GAP's "
                "files, with TRUE or FALSE for each name."
            ) from None
        is_feminine = english.PRONOUN_GROUP.get(row["Pronoun"].lower()) == english.PRONOUN_GROUP["she"]
        part = "feminine" if is_feminine else "masculine"
        yield PronounCase(document, pronoun, tuple(zip(names, verdicts, strict=True)), "gap", part)


def _located(document: Document, words: str, start: int) -> Span:
    if not words.strip() or start < 0 or not document.text.startswith(words, start):
        raise ValueError(f'"{words}" is not at character {start}')
    return document.span_of_characters(start, start + len(words))


def _winobias(lines: list[str], path: Path) -> Iterator[PronounCase]:
    named = _WINOBIAS_PART.search(path.name)
    part = f"type{named[2]}_{named[1]}" if named else path.name
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        marked = match[1].rstrip() if (match := _WINOBIAS_LINE.match(line)) else ""
        document = tokenise(_BRACKETED.sub(lambda each: each[0][1:-1], marked), f"{path.name}:{number}")
        spans = [
            document.span_of_characters(each.start() - 2 * before, each.end() - 2 * before - 2)
            for before, each in enumerate(_BRACKETED.finditer(marked))
        ]
        pronoun = next((span for span in spans if english.is_pronoun(document.words(span))), None)
        occupation = next((span for span in spans if not english.is_pronoun(document.words(span))), None)
        if pronoun is None or occupation is None:
            raise InputError(
                f'{path}, line {number}: this is no WinoBias line. Write it like "1 [The nurse] said that [he] left."'
            )
        yield PronounCase(document, pronoun, ((occupation, True),), "winobias", part)


def pair_labels(case: PronounCase) -> Document:
    """The case as partial labels. A name takes in its possessive mark, as in the OntoNotes scheme."""
    document, pronoun = case.document, case.pronoun
    pairs: dict[bool, list[tuple[Span, Span]]] = {True: [], False: []}
    for (start, end), is_antecedent in case.candidates:
        name = Span(start, end + (document.tokens[end : end + 1] == ("'s",)))
        pairs[is_antecedent].append((min(name, pronoun), max(name, pronoun)))
    mentions = tuple(sorted({span for pair in pairs[True] + pairs[False] for span in pair}))
    return replace(document, partial=PartialLabels(mentions, links=tuple(pairs[True]), non_links=tuple(pairs[False])))
