"""Clusters shown in their text, for a terminal or a page. The text is never read as markup."""

import hashlib
import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corefnet.document.spans import Mention
from corefnet.language import english

_TERMINAL_COLOURS = (36, 33, 35, 32, 34, 31, 96, 93, 95, 92)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LISTED_CLUSTERS = 200
PAGE_END = "</body></html>\n"
_STYLE = """<style>
.corefnet{font:16px/2 system-ui,sans-serif;max-width:52rem;margin:0 auto 2rem;padding:0 1rem;overflow-wrap:anywhere}
.corefnet h2{font-size:1rem;border-bottom:1px solid #8884}
.corefnet p{white-space:pre-wrap}
.corefnet mark{color:inherit;background:hsl(var(--hue) 80% 60%/.25);border-radius:4px;padding:1px 2px;
  border-bottom:2px solid hsl(var(--hue) 65% 48%)}
.corefnet mark::after{content:attr(data-cluster);font-size:.65em;vertical-align:sub;line-height:1;padding-left:2px}
.corefnet label{cursor:pointer}
.corefnet ul{display:flex;flex-wrap:wrap;gap:0 1rem;max-height:8rem;overflow:auto;margin:0;padding:0;list-style:none;
  font-size:.9rem;position:sticky;top:0;background:Canvas}
</style>"""


class Edge(NamedTuple):
    """The text up to a mention's start or end."""

    text: str
    cluster: int = 0
    opens: bool = False
    mention: Mention | None = None


def _edges(text: str, clusters: Sequence[Sequence[Mention]]) -> Iterator[Edge]:
    """Properly nested edges. A mention that crosses another is closed with it, and opened again."""
    waiting = [(number, mention) for number, cluster in enumerate(clusters, start=1) for mention in cluster]
    waiting.sort(key=lambda entry: (entry[1].start_char, -entry[1].end_char), reverse=True)
    stack: list[tuple[int, Mention]] = []
    position = 0
    while waiting or stack:
        end = min((mention.end_char for _, mention in stack), default=len(text) + 1)
        if waiting and waiting[-1][1].start_char < end:
            stack.append(waiting.pop())
            number, mention = stack[-1]
            start = max(mention.start_char, position)
            yield Edge(text[position:start], number, True, mention)
            position = start
        else:
            number, mention = stack.pop()
            yield Edge(text[position:end], number, False, mention)
            position = end
            if mention.end_char > end:
                waiting.append((number, mention))
                # The crossed mention must close before this one opens again.
                while any(open_mention.end_char <= end for _, open_mention in stack):
                    number, mention = stack.pop()
                    yield Edge("", number, False, mention)
                    if mention.end_char > end:
                        waiting.append((number, mention))
    yield Edge(text[position:])


def printable(text: str) -> str:
    """Show control characters instead of letting a terminal obey them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], re.sub(r"\r\n?|\f", "\n", text))


def terminal_text(text: str, clusters: Sequence[Sequence[Mention]], colour: bool = False) -> str:
    """The text with ``[mention]1`` marks, then one line for each cluster."""

    def code(cluster: int) -> str:
        if not colour:
            return ""
        return f"\x1b[{_TERMINAL_COLOURS[(cluster - 1) % len(_TERMINAL_COLOURS)] if cluster else 0}m"

    parts, open_clusters = [], [0]
    for edge in _edges(text, clusters):
        parts.append(printable(edge.text))
        if edge.opens:
            open_clusters.append(edge.cluster)
            parts.append(f"{code(edge.cluster)}[")
        elif edge.mention:
            open_clusters.pop()
            parts.append(f"]{edge.cluster}{code(open_clusters[-1])}")
    lines = [
        f"{code(number)}{number}{code(0)}: "
        + " | ".join(printable(" ".join(mention.text.split())) for mention in cluster)
        for number, cluster in enumerate(clusters, start=1)
    ]
    return "".join(parts).rstrip() + "\n\n" + "\n".join(lines or ["No clusters."]) + "\n"


def html_fragment(title: str, text: str, clusters: Sequence[Sequence[Mention]]) -> str:
    """Needs no script, font or network. Pointing at a mention outlines its entity, and a click pins that."""
    own = "c" + hashlib.sha256(ascii([title, text]).encode()).hexdigest()[:8]  # A page may hold many documents.
    largest = sorted(range(1, len(clusters) + 1), key=lambda number: -len(clusters[number - 1]))[:_LISTED_CLUSTERS]
    parts = []
    for edge in _edges(text, clusters):
        parts.append(html.escape(printable(edge.text)))
        if edge.mention and edge.opens:
            hint = f"cluster {edge.cluster}, confidence {edge.mention.confidence:.2f}"
            parts.append(
                f'<mark data-cluster="{edge.cluster}" style="--hue:{edge.cluster * 137 % 360}" title="{hint}">'
                f'<label for="{own}-{edge.cluster}">'
            )
        elif edge.mention:
            parts.append("</label></mark>")
    listed = "".join(
        f'<li><label><input type="checkbox" id="{own}-{number}"> {number} '
        f"{html.escape(printable(_name(clusters[number - 1])))} × {len(clusters[number - 1])}</label></li>"
        for number in sorted(largest)
    )
    lit = ",".join(f'.{own}:has([data-cluster="{n}"]:hover,#{own}-{n}:checked) [data-cluster="{n}"]' for n in largest)
    outline = f"<style>{lit}{{outline:2px solid hsl(var(--hue) 65% 48%);font-weight:600}}</style>" if largest else ""
    entities = f'<ul aria-label="Entities">{listed}</ul>' * bool(listed)
    body = f"<h2>{html.escape(printable(title))}</h2>{entities}<p>{''.join(parts)}</p>"
    return f'{_STYLE}{outline}<section class="corefnet {own}">{body}</section>\n'


def _name(cluster: Sequence[Mention]) -> str:
    phrases = [each.text.split() for each in cluster if each.text.strip()] or [[""]]
    best = min(phrases, key=lambda words: (english.is_pronoun(words), not (words[0] and english.name_of(words))))
    return textwrap.shorten(" ".join(best), 40, placeholder=" …")


def page_start(title: str) -> str:
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta name="color-scheme" content="light dark"><title>{html.escape(printable(title))}: coreference</title>'
        "</head><body>\n"
    )


def html_page(fragments: Iterator[str], title: str = "Documents") -> Iterator[str]:
    yield page_start(title)
    yield from fragments
    yield PAGE_END
