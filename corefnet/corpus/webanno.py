"""WebAnno TSV 3, which INCEpTION exports: chain layers, and relation layers that say "the same"."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from corefnet.corpus import standoff
from corefnet.corpus.defects import Defect, Defects, Reading
from corefnet.document import Document
from corefnet.errors import InputError

HEADER = re.compile(r"\s*#FORMAT=WebAnno TSV 3")
_LAYER = re.compile(r"#T_(SP|CH|RL)=([^|]*)\|?(.*)")
_ROW = re.compile(r"(\d{1,9}-\d{1,9})(\.\d{1,9})?\t(\d{1,9})-(\d{1,9})\t")
_RESERVED = re.compile(r"\\|\[|\]|\||_|->|;|\*|\t|\n|\r")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r"}
_CHAIN_LAYER = "#T_CH=de.tudarmstadt.ukp.dkpro.core.api.coref.type.CoreferenceLink|referenceRelation|referenceType"
#: A text is rebuilt with spaces up to each sentence, so a wild offset would ask for gigabytes.
_LONGEST_GAP = 1_000_000


class _Layer(NamedTuple):
    kind: str
    name: str
    features: list[str]
    column: int


@dataclass
class _Found:
    """In the file's own offsets, which count UTF-16 units."""

    text: bytearray = field(default_factory=bytearray)
    tokens: list[tuple[int, int]] = field(default_factory=list)
    sentence_starts: set[int] = field(default_factory=set)
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    chains: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: The span layers whose annotations are mentions.
    mention_layers: set[str] = field(default_factory=set)

    def mark(self, name: str, start: int, end: int) -> None:
        first, last = self.spans.get(name, (start, end))
        self.spans[name] = min(first, start), max(last, end)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(->|.)", lambda match: _CONTROLS.get(match[1], match[1]), text)


def _escaped(text: str) -> str:
    names = {character: letter for letter, character in _CONTROLS.items()}
    return _RESERVED.sub(lambda match: "\\" + names.get(match[0], match[0]), text)


def _stacked(cell: str) -> list[str]:
    return [] if cell in ("", "_") else re.findall(r"(?:\\.|[^|\\])+", cell)


def read(lines: Sequence[str], file: str, stem: str, reading: Reading) -> Iterator[Document]:
    found, layers, sentence, width = _Found(), list[_Layer](), list[str](), 3
    for number, line in enumerate(map(str.lstrip, lines), start=1):
        where = f"{file}, line {number}"
        if layer := _LAYER.match(line.rstrip()):
            layers.append(_Layer(layer[1], layer[2], layer[3].split("|"), width))
            width += len(layers[-1].features)
        elif line.startswith("#Text="):
            sentence.append(_unescaped(line.removeprefix("#Text=")))
        elif line and not line.startswith("#"):
            row, cells = _ROW.match(line), [cell.strip(" ") for cell in line.split("\t")]
            if not row or len(cells) < width or not int(row[3]) <= int(row[4]) < len(found.text) + _LONGEST_GAP:
                raise InputError(f"{where}: this is no WebAnno row of {width} tab-separated columns. Export it again.")
            start, end = int(row[3]), int(row[4])
            if not row[2]:
                _add_token(found, start, end, _unescaped(cells[2]), sentence, where)
                sentence = []
            for each in layers:
                _add_annotations(found, each, cells, (start, end), where, reading.defects)
    yield _document(found, stem, file, reading)


def _add_token(found: _Found, start: int, end: int, word: str, sentence: list[str], where: str) -> None:
    def units(text: str) -> bytes:
        return text.encode("utf-16-le", "surrogatepass")

    if start < (found.tokens[-1][1] if found.tokens else 0) or start == end:
        raise InputError(f"{where}: this token is empty, or starts before the last one ends. Export the file again.")
    if sentence:
        found.sentence_starts.add(start)
        del found.text[2 * start :]
        found.text += units("\n" * (start - len(found.text) // 2)) + units("\n".join(sentence))
    found.text += units(" " * (end - len(found.text) // 2))
    # Some tools count their tokens as if a space followed each, and then the rows are what holds.
    if len(units(word)) == 2 * (end - start):
        found.text[2 * start : 2 * end] = units(word)
    elif len(units(unicodedata.normalize("NFC", word))) == 2 * (end - start):
        raise InputError(f"{where}: the accents were rewritten after the offsets were counted. Export the file again.")
    found.tokens.append((start, end))


def _add_annotations(
    found: _Found, layer: _Layer, cells: list[str], token: tuple[int, int], where: str, defects: Defects
) -> None:
    own = dict(zip(layer.features, map(_stacked, cells[layer.column :]), strict=False))
    if layer.kind == "CH":
        for link in filter(None, (re.search(r"->(\d+)-(\d+)$", each) for each in own.get("referenceRelation", ()))):
            found.mark(name := f"{layer.name}:{link[1]}-{link[2]}", *token)
            found.chains[f"{layer.name}:{link[1]}"].append(name)
            found.mention_layers.add(layer.name)
    elif layer.kind == "SP":
        for value in own[layer.features[0]]:
            numbered = re.search(r"(?<!\\)\[(\d+)\]$", value)
            found.mark(f"{layer.name}:{numbered[1] if numbered else cells[0]}", *token)
    else:
        base, kinds = layer.features[-1].removeprefix("BT_"), own[layer.features[0]] if layer.features[1:] else []
        for at, source in enumerate(own[layer.features[-1]]):
            kind = kinds[at] if at < len(kinds) and kinds[at] != "*" else layer.name.rpartition(".")[2]
            ends = re.fullmatch(r"([\d.-]+)(?:\[(\d+)_(\d+)\])?", source)
            if not ends or not standoff.is_identity(kind):
                defects.add(Defect.OTHER_RELATION, f'{where}, "{kind}"')
                continue
            names = (int(ends[2] or 0) or ends[1], int(ends[3] or 0) or cells[0])
            found.chains[f"{where}, relation {at + 1}"] = [f"{base}:{name}" for name in names]
            found.mention_layers.add(base)


def _document(found: _Found, stem: str, file: str, reading: Reading) -> Document:
    text = found.text.decode("utf-16-le", "surrogatepass")
    places = [at for at, letter in enumerate(text + " ") for _ in range(1 + (ord(letter) > 0xFFFF))]
    spans = {name: each for name, each in found.spans.items() if name.rpartition(":")[0] in found.mention_layers}
    for where, names in found.chains.items():
        if not set(names) <= spans.keys() or max(spans[name][1] for name in names) >= len(places):
            raise InputError(
                f"{where if where.startswith(file) else file}: a link names no span. Export the file again."
            )
    cuts = {cut for each in spans.values() for cut in each}
    pieces = [
        piece
        for start, end in found.tokens
        for piece in pairwise([start, *sorted(cuts.intersection(range(start + 1, end))), end])
    ]
    offsets = tuple((places[start], places[end]) for start, end in pieces)
    ends = [at for at, (start, _) in enumerate(pieces) if at and start in found.sentence_starts]
    tokens = tuple(text[start:end] for start, end in offsets)
    document = Document(stem, tokens, (*ends, len(tokens)) if tokens else (), raw_text=text, raw_offsets=offsets)
    ranges = {name: (places[start], places[min(end, len(places) - 1)]) for name, (start, end) in spans.items()}
    return standoff.labelled(document, ranges, found.chains.values(), file, reading)


def files(document: Document, stem: str, defects: Defects) -> dict[str, str]:
    if document.partial:
        defects.add(Defect.DROPPED_PARTIAL, document.id)
    links: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for chain, cluster in enumerate(document.cluster_spans or (), start=1):
        for place, span in enumerate(cluster, start=1):
            for token in range(*span):
                links[token].append((chain, place))
    text, offsets = document.text, document.offsets
    units = list(accumulate((1 + (ord(letter) > 0xFFFF) for letter in text), initial=0))
    lines = ["#FORMAT=WebAnno TSV 3.3", _CHAIN_LAYER, ""]
    for number, (first, last) in enumerate(document.sentences, start=1):
        said = text[offsets[first][0] : offsets[last - 1][1]]
        lines += ["", *(f"#Text={_escaped(line)}" for line in said.split("\n"))]
        for token in range(first, last):
            relations = "|".join(f"*->{chain}-{place}" for chain, place in links[token]) or "_"
            types = "|".join(f"*[{chain}]" for chain, _ in links[token]) or "_"
            bounds = "-".join(str(units[at]) for at in offsets[token])
            lines.append(
                f"{number}-{token - first + 1}\t{bounds}\t{_escaped(document.tokens[token])}\t{relations}\t{types}\t"
            )
    return {f"{stem}.tsv": "\n".join(lines) + "\n"}
