"""An error analysis as one page that needs no network, or as rows for a table."""

import html
from collections import Counter
from collections.abc import Iterator, Sequence

from corefnet.document.display import printable
from corefnet.metrics.errors import KINDS, Analysis

#: The errors of one kind that are shown, and the parts of one entity.
_LISTED, _PARTS = 500, 6
_MEANS = {
    "wrong boundary": "The head is right and the ends are not. The response's span comes first, then the key's.",
    "extra mention": "The key has no such mention.",
    "merged entities": "The response has these as one entity, and the key does not.",
    "split entity": "The key has these as one entity, and the response does not.",
    "missed mention": "The response has no such mention.",
}
STYLE = (
    "body{font:15px/1.5 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem}img{max-width:100%}"
    "div{overflow-x:auto}table{border-collapse:collapse}td{white-space:nowrap}"
    "td,th{padding:.2rem .6rem;text-align:right;border-bottom:1px solid #ddd}"
    "td:first-child,th:first-child{text-align:left}"
)


def html_table(rows: Sequence[Sequence[str]]) -> str:
    cells = (
        "".join(f"<{tag}>{html.escape(value)}</{tag}>" for value in row)
        for tag, row in zip(["th"] + ["td"] * len(rows), rows, strict=False)
    )
    return "<div><table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table></div>\n"


def error_rows(analysis: Analysis) -> list[dict[str, str]]:
    return [
        {
            "kind": kind,
            "document": document.id,
            "context": " … ".join("{}[{}]{}".format(*document.context(span)) for span in spans[:_PARTS]),
        }
        for wanted in KINDS
        for kind, document, spans in [error for error in analysis.errors if error.kind == wanted][:_LISTED]
    ]


def _share(counts: Counter[str], part: str, whole: str) -> str:
    return f"{100 * counts[part] / counts[whole]:.1f}" if counts[whole] else "-"


def error_page(analysis: Analysis, method: str) -> Iterator[str]:
    counts = Counter(error.kind for error in analysis.errors)
    yield (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><title>Coreference errors</title>'
        f"<style>{STYLE}li{{margin:.5rem 0}}</style></head><body><h1>Coreference errors</h1>"
        f"<p>CoNLL F1 {analysis.conll_f1:.2f}. {html.escape(method)} "
        "A kind's points are what correcting it gains, once the kinds above it are corrected.</p>"
    )
    yield html_table(
        [["Kind", "Errors", "Points"], *([kind, str(counts[kind]), f"{analysis.points[kind]:.2f}"] for kind in KINDS)]
    )
    yield "<h2>By type of mention</h2><p>An anaphor is linked if it is in one entity with a true antecedent.</p>"
    yield html_table(
        [["Type", "Key mentions", "Recall", "Precision", "Anaphors", "% linked"]]
        + [
            [
                name,
                str(own["key"]),
                _share(own, "found", "key"),
                _share(own, "found", "response"),
                str(own["anaphors"]),
                _share(own, "linked", "anaphors"),
            ]
            for name, own in sorted(analysis.by_type.items())
        ]
    )
    yield "<h2>By distance to the nearest antecedent</h2>" + html_table(
        [["Distance", "Anaphors", "% linked"]]
        + [
            [name, str(own["anaphors"]), _share(own, "linked", "anaphors")]
            for name, own in analysis.by_distance.items()
        ]
    )
    for kind in (kind for kind in KINDS if counts[kind]):
        shown = f" The first {_LISTED} are shown." * (counts[kind] > _LISTED)
        yield f"<details><summary>{kind.capitalize()}: {counts[kind]}</summary><p>{_MEANS[kind]}{shown}</p><ol>"
        for _, document, spans in [error for error in analysis.errors if error.kind == kind][:_LISTED]:
            parts = (map(html.escape, map(printable, document.context(span))) for span in spans[:_PARTS])
            lines = [
                *("{}<mark>{}</mark>{}".format(*each) for each in parts),
                *[f"and {len(spans) - _PARTS} more"] * (len(spans) > _PARTS),
            ]
            yield f"<li><small>{html.escape(printable(document.id))}</small><br>{'<br>'.join(lines)}</li>\n"
        yield "</ol></details>"
    yield "</body></html>\n"
