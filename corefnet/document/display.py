"""Clusters shown in their text, for a terminal or a page. The text is never read as markup."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corefnet.document.spans import Mention

_TERMINAL_COLOURS = (36, 33, 35, 32, 34, 31, 96, 93, 95, 92)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_HOVERED_CLUSTERS = 200
_STYLE = """<style>
.corefnet{font:16px/2 system-ui,sans-serif;max-width:52rem;margin:0 auto 2rem;padding:0 1rem;overflow-wrap:anywhere}
.corefnet h2{font-size:1rem;border-bottom:1px solid #8884}
.corefnet p{white-space:pre-wrap}
.corefnet mark{color:inherit;background:hsl(var(--hue) 80% 60%/.25);border-radius:4px;padding:1px 2px;
  border-bottom:2px solid hsl(var(--hue) 65% 48%)}
.corefnet mark::after{content:attr(data-cluster);font-size:.65em;vertical-align:sub;line-height:1;padding-left:2px}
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
    """Needs no script, font or network. Pointing at a mention outlines its cluster."""
    parts = []
    for edge in _edges(text, clusters):
        parts.append(html.escape(printable(edge.text)))
        if edge.mention and edge.opens:
            hint = f"cluster {edge.cluster}, confidence {edge.mention.confidence:.2f}"
            parts.append(
                f'<mark data-cluster="{edge.cluster}" style="--hue:{edge.cluster * 137 % 360}" title="{hint}">'
            )
        elif edge.mention:
            parts.append("</mark>")
    largest = sorted(range(1, len(clusters) + 1), key=lambda number: -len(clusters[number - 1]))[:_HOVERED_CLUSTERS]
    hovered = ",".join(f'.corefnet:has([data-cluster="{n}"]:hover) [data-cluster="{n}"]' for n in largest)
    outline = f"<style>{hovered}{{outline:2px solid hsl(var(--hue) 65% 48%)}}</style>" if largest else ""
    body = f"<h2>{html.escape(printable(title))}</h2><p>{''.join(parts)}</p>"
    return f'{_STYLE}{outline}<section class="corefnet">{body}</section>\n'


def html_page(fragments: Iterator[str]) -> Iterator[str]:
    yield (
        '<!doctype html>\n<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        '<meta name="color-scheme" content="light dark"><title>Coreference</title></head><body>\n'
    )
    yield from fragments
    yield "</body></html>\n"
