"""What in a text is markup, what is one unbreakable token, and where its layout ends a sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any

from corefnet.language import english

Range = tuple[int, int]

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_MAY_BE_MARKDOWN = re.compile(r"[*_`\[<|~]|^[ \t]*(?:[-+#>=•]|\d+[.)]\s)|::\s*$", re.MULTILINE)
# Plain prose is indented too, so indentation means code only beside a heading, a fence, a link or reST's "::".
_IS_MARKUP = re.compile(r"^#{1,6} \S|^```|\]\(|::\s*$|^\.\. [\w-]+::", re.MULTILINE)
_PLACEHOLDER = re.compile(
    r"\[\*\*[^\n\]]{0,80}\*\*\]|\{\{[^\n{}]{1,80}\}\}|[\[<][A-Z][A-Z_ -]{2,40}\d*[\]>](?![(\[])|(?<!\w)_{3,}(?!\w)"
)
_PATH = re.compile(
    r"(?<![\w/.:~-])(?:[a-z]{2,9}://|www\.|[A-Z]:\\|(?:~|\.{1,2})/|/(?=[\w.-]{2,80}/[\w.])|(?=[\w.-]{1,80}/[\w./-]{1,200}\.[a-z]{1,4}\b))"
    r"[^\s<>\"'`()\[\]]*[\w/]"
)
_FOOTNOTE = re.compile(
    r"\[\^[\w-]{1,40}\]:?|(?<=[^\s\d(\[=/-])(?:\[(?:\d{1,3}|note \d{1,3}|citation needed)\]_?)+(?![(\w])"
)
_LINK_END = re.compile(r"\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\]\n]*\])?")
_TAG = re.compile(
    r"<!--|</\w|<(?:a|b|i|u|s|p|br|em|strong|code|kbd|span|div|sub|sup|img|li|ul|ol|h\d|t[dhr]|[A-Z][a-z]\w*)\b"
)
_QUOTATION = re.compile(r"''|^[^']*\S'[\s,.]")
_FIELD = re.compile(r"\s*(?:[•▪◦‣]|[A-Z][\w' /-]{0,30}:\s)")
_SHORT_LINE = 0.6


@dataclass
class Layout:
    #: Characters that become no token, and stretches that each become one.
    hidden: list[Range] = field(default_factory=list)
    whole: list[Range] = field(default_factory=list)
    #: No sentence goes on across these offsets.
    breaks: list[int] = field(default_factory=list)


def is_code(token: str) -> bool:
    """Whether a token is inline code, a path or an address on the web."""
    return len(token) > 2 and (token[0] == token[-1] == "`" or bool(_PATH.fullmatch(token)))


@cache
def _parser(indented_code: bool) -> Any:
    from markdown_it import MarkdownIt

    # Without "text_join", "entity" and "linkify", a text token's content is still the source's own characters.
    unwanted = ["text_join", "entity", "html_block", *["code"] * (not indented_code)]
    return MarkdownIt("commonmark", {"inline_definitions": True}).enable(["table", "strikethrough"]).disable(unwanted)


def layout_of(text: str) -> Layout:
    layout = Layout(whole=[match.span() for match in _PLACEHOLDER.finditer(text)])
    lines = [match.span() for match in _LINE.finditer(text)]
    # Placeholders are made plain words of the same length, since "[**Name**]" reads as Markdown too.
    source = _PLACEHOLDER.sub(lambda match: "X" * len(match[0]), text)
    if _MAY_BE_MARKDOWN.search(source):
        _read_markdown(source, lines, layout)
    layout.hidden += [match.span() for match in _FOOTNOTE.finditer(source)]
    layout.whole += [match.span() for match in _PATH.finditer(source)] if re.search(r"[/\\]|www\.", source) else []
    layout.breaks += _line_breaks(text, lines)
    return layout


def _read_markdown(source: str, lines: Sequence[Range], layout: Layout) -> None:
    cursor, depth = 0, 0
    for token in _parser(bool(_IS_MARKUP.search(source))).parse(source.replace("\ufeff", " ")):
        depth += token.nesting * token.type.startswith("list_item")
        if not token.map:
            continue
        start, end = lines[token.map[0]][0], lines[min(token.map[1], len(lines)) - 1][1]
        if token.type in ("fence", "code_block", "hr", "definition"):
            layout.hidden.append((start, end))
        elif token.type == "inline":
            first, cursor = _read_inline(source, token, max(cursor, start), end, layout)
            layout.breaks += [first, cursor]
            # A line that is not indented reads as a new sentence after a list, though Markdown joins it on.
            inner = (at for at, _ in lines[token.map[0] + 1 : token.map[1]]) if depth else ()
            layout.breaks += [at for at in inner if source[at : at + 1].isupper()]
        elif token.type in ("heading_open", "tr_open", "table_open", "list_item_open", "blockquote_open"):
            marks = _BLOCK_MARKS[token.type].finditer(source, start, end)
            layout.hidden += [match.span() for match in marks]


_BLOCK_MARKS = {
    name: re.compile(pattern, re.MULTILINE)
    for name, pattern in {
        "heading_open": r"^[ >]*#+|(?<= )#+\s*$|^\s*(?:=+|-+)\s*$",
        "tr_open": r"(?<!\\)\|",
        "table_open": r"^[ |:-]+\r?$",
        "list_item_open": r"^[ \t>]*(?:[-+*]|\d{1,9}[.)])(?: \[[ xX]\])?(?=\s)",
        "blockquote_open": r"^[ >]*>",
    }.items()
}


def _read_inline(source: str, token: Any, cursor: int, end: int, layout: Layout) -> Range:
    """The parser gives no offsets within a block, so its pieces are found again in order. Returns their range."""
    first = cursor = max(source.find(token.content.partition("\n")[0], cursor, end), cursor)
    for child in token.children:
        opening = {"link_open": "<" if child.markup == "autolink" else "[", "image": "!["}.get(child.type)
        closing = ">" if child.markup == "autolink" else "]"
        written = opening or (closing if child.type == "link_close" else child.markup or child.content)
        at = source.find(written, cursor, end) if written else -1
        if at < 0:
            continue
        cursor = at + len(written)
        if child.type == "code_inline":
            closed = re.compile(f"(?<!`){written}(?!`)").search(source, cursor, end)
            if closed and not _QUOTATION.search(child.content):  # ``Never,'' is how some texts quote.
                layout.whole.append((at, closed.end()))
            cursor = closed.end() if closed else cursor
        elif child.type == "image" or (written == "]" and child.type == "link_close"):
            target = _LINK_END.search(source, at + len(child.content), end)
            layout.hidden.append((at, cursor := target.end() if target else cursor))
        elif child.nesting or (child.type == "html_inline" and _TAG.match(written)):
            layout.hidden.append((at, cursor))
    return first, cursor


def _line_breaks(text: str, lines: Sequence[Range]) -> Iterator[int]:
    """Line ends that no wrapping of prose explains: in tables, before a labelled field, and after a short line."""
    contents = [text[start:end].strip() for start, end in lines]
    for at, (line, following) in enumerate(pairwise(contents)):
        if not (line and following):
            continue
        near = contents[max(at - 2, 0) : at + 3]
        is_short = len(line) < _SHORT_LINE * max(*map(len, near), 60) and following[0].isupper()
        last = line.rsplit(None, 1)[-1].lower()
        runs_on = (
            last in english.DETERMINERS | english.PREPOSITIONS | {"and", "or", "mr.", "mrs.", "dr."} or last[-1] in ",-"
        )
        if "\t" in line and "\t" in following:
            yield from (match.start() for match in re.compile("[\t\n]").finditer(text, lines[at][0], lines[at + 1][1]))
        elif _FIELD.match(following + " ") or (is_short and not runs_on):
            yield lines[at][1]
