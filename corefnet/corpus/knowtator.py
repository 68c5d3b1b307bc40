"""CRAFT's Knowtator 2 files: chains of annotations that point into a text by characters."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from corefnet.corpus.defects import Defect, Defects, distinct_clusters
from corefnet.corpus.text import tokenise
from corefnet.document import Document, Span, without_singletons
from corefnet.errors import InputError
from corefnet.files import read_text

Ranges = list[tuple[int, int]]


def read(path: Path, text_path: Path, defects: Defects) -> Document:
    """The tokens are those that the text would get without its labels, so they give no boundary away."""
    document = tokenise(read_text(text_path), path.stem)
    try:
        chains = list(_chains(ElementTree.fromstring(read_text(path))))
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise InputError(f"{path}: this is no whole Knowtator file ({error}). Download it again.") from None

    def spans(chain: list[Ranges]) -> Iterator[Span]:
        for (start, end), *others in chain:
            span = document.span_of_characters(start, end)
            if end > len(document.text):
                raise InputError(f"{path}: a mention ends past the end of {text_path}. Download both again.")
            if others or span.start >= span.end:
                defects.add(Defect.SKIPPED_DISCONTINUOUS if others else Defect.EMPTY_MENTION, str(path))
                continue
            if document.mention(span).text != document.text[start:end].strip():
                defects.add(Defect.WIDENED_MENTION, str(path))
            yield span

    return document.with_clusters(without_singletons(distinct_clusters(map(spans, chains), str(path), defects)))


def _chains(root: ElementTree.Element) -> Iterator[list[Ranges]]:
    ranges = {
        each.attrib["id"]: [(int(span.attrib["start"]), int(span.attrib["end"])) for span in each.iter("span")]
        for each in root.iter("annotation")
    }
    vertices = {each.attrib["id"]: ranges[each.attrib["annotation"]] for each in root.iter("vertex")}
    objects: dict[str, list[str]] = defaultdict(list)
    for triple in root.iterfind(".//triple[@property='Coreferring strings']"):
        objects[triple.attrib["subject"]].append(triple.attrib["object"])
    for subject, others in objects.items():
        # The chain's own annotation repeats the span of its first mention.
        distinct = dict.fromkeys(tuple(vertices[name]) for name in (subject, *others))
        yield [list(each) for each in distinct if each]
