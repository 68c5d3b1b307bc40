"""Who is speaking in a transcript or an e-mail, and to whom."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NAME = r"[^\W\d_a-z][\w.'’-]{0,30}(?: (?:[^\W_a-z][\w.'’-]{0,30}|van|von|de|al)){0,3}"
_TIME = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?[\])]?"
_TURN = re.compile(
    rf"^[ \t\ufeff>*-]*(?:{_TIME} )?\**({_NAME})\**(?: {_TIME}| \([^()\n]{{1,30}}\))?:\**(?=\s)", re.MULTILINE
)
_HEADER = re.compile(r"^[ \t\ufeff>]*(From|To): *\"?([^\"<\r\n;]*[^\"<\s;])([^\r\n]*)", re.MULTILINE)
_QUOTED_MAIL = re.compile(rf"^[ \t>]*On [^\r\n]{{5,80}}?[\d,M] ({_NAME})(?: <[^>\n]*>)? wrote:", re.MULTILINE)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Yy]ou|[Yy]our)\b")
#: Labels that head a part of a note or a letter, and name no speaker.
_SECTIONS = frozenset(
    "from to cc bcc date sent subject re note notes warning example summary update question answer title agenda "
    "attendees present action actions ps p.s. edit plan assessment history hpi impression allergies medications meds "
    "diagnosis exam examination findings subjective objective complaint vitals labs results recommendations "
    "conclusion conclusions background methods step tip problem solution status description".split()
)


class Turn(NamedTuple):
    """Ranges of characters: what was said, the speaker's name, and that of the one person who is addressed."""

    start: int
    end: int
    speaker: tuple[int, int]
    addressee: tuple[int, int] | None


def turns_of(text: str) -> list[Turn]:
    if ":" not in text:
        return []
    return list(_mails(text)) or _transcript(text)


def _mails(text: str) -> Iterator[Turn]:
    headers = list(_HEADER.finditer(text))
    senders = [each for each in headers if each[1] == "From"]
    if not (senders and re.search(r"^[ \t>]*(?:To|Subject|Date|Sent): ", text, re.MULTILINE)):
        return
    starts = sorted([*senders, *_QUOTED_MAIL.finditer(text, senders[0].end())], key=lambda each: each.start())
    speaker = None
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), len(text)], strict=True):
        if start.re is _QUOTED_MAIL:
            yield Turn(start.end(), end, start.span(1), speaker)
            speaker = start.span(1)
            continue
        to = next((each for each in headers if each[1] == "To" and start.end() <= each.start() < end), None)
        is_one = to and not re.search(r"[,;]| and ", to[2] + to[3])
        yield Turn(start.end(), end, speaker := start.span(2), to.span(2) if to and is_one else None)


def _transcript(text: str) -> list[Turn]:
    labels = [each for each in _TURN.finditer(text) if not _SECTIONS.intersection(each[1].lower().split())]
    ends = [*(each.start() for each in labels[1:]), len(text)]
    names = {each[1].lower(): each.span(1) for each in reversed(labels)}
    personal = sum(bool(_FIRST_PERSON.search(text, each.end(), end)) for each, end in zip(labels, ends, strict=False))
    if len(names) < 2 or personal < max(len(labels) // 5, 1):
        return []

    def addressee(name: str) -> tuple[int, int] | None:
        return next(span for other, span in names.items() if other != name) if len(names) == 2 else None

    return [
        Turn(each.end(), end, each.span(1), addressee(each[1].lower())) for each, end in zip(labels, ends, strict=True)
    ]
