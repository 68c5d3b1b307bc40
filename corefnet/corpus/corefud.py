"""CoNLL-U with CorefUD's ``Entity=`` attribute, and GUM's older forms of it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from corefnet.corpus.brackets import BracketMatcher, Cell, as_column, cells_of, parse_brackets
from corefnet.corpus.defects import Defect, Defects, Reading
from corefnet.document import Document, SourceRows, Span
from corefnet.errors import InputError
from corefnet.language import english

_NEWDOC = re.compile(r"\s*#\s*newdoc\b(?:\s+id\s*=(.*))?")
_FIELDS = re.compile(r"\s*#\s*global\.Entity\s*=(.*)")
_SPEAKER = re.compile(r"\s*#\s*speaker\s*=(.*)")
_TYPED_ENTITY = re.compile(r"Entity=[^|]*\([^-()|]+-[^-()|]")
_ROW_ID = re.compile(r"[0-9]{1,9}(?:[-.][0-9]{1,9})?")
_ID, _FORM, _UPOS, _XPOS, _FEATURES, _HEAD, _MISC, _WIDTH = 0, 1, 3, 4, 5, 6, 9, 10
_HEADER = "# global.Entity = eid-etype-head-other"
# A header holds for the rest of the file, so a document without labels has to say so.
_UNANNOTATED = "# coreference = unannotated"


def _split_row(line: str) -> list[str]:
    line = line.strip(" \t")
    columns = [column.strip(" ") for column in line.split("\t")]
    return columns if len(columns) == _WIDTH else re.split(r"[ \t]+", line, maxsplit=_WIDTH - 1)


def looks_like_row(line: str) -> bool:
    row = _split_row(line)
    if len(row) != _WIDTH or not _ROW_ID.fullmatch(row[_ID]):
        return False
    has_attributes = all(row[column] == "_" or "=" in row[column] for column in (_FEATURES, _MISC))
    return (row[_HEAD] == "_" or row[_HEAD].isdigit()) and ("\t" in line or has_attributes)


def is_header(line: str) -> bool:
    return bool(_NEWDOC.match(line) or _FIELDS.match(line) or line.strip() == _UNANNOTATED)


def read(lines: Sequence[str], file: str, stem: str, reading: Reading) -> Iterator[Document]:
    starts = [index for index, line in enumerate(lines) if "newdoc" in line and _NEWDOC.match(line)]
    if starts and not any(line.strip() and not line.lstrip().startswith("#") for line in lines[: starts[0]]):
        del starts[0]
    bounds = list(zip([0, *starts], [*starts, len(lines)], strict=True))
    fields: list[str] | None = None
    for count, (start, end) in enumerate(bounds, start=1):
        document_id, is_named = stem if len(bounds) == 1 else f"{stem}_{count}", False
        for number, line in enumerate(lines[start:end], start=start + 1):
            if "#" not in line:
                continue
            if (newdoc := _NEWDOC.match(line)) and (newdoc[1] or "").strip():
                document_id, is_named = newdoc[1].strip(), True
            elif header := _FIELDS.match(line):
                fields = _fields(header[1], f"{file}, line {number}")
        yield from _read_document(lines[start:end], start + 1, file, document_id, not is_named, fields, reading)


def _fields(header: str, where: str) -> list[str]:
    fields = ["eid" if name == "GRP" and "eid" not in header else name for name in header.strip().split("-")]
    if "eid" in fields:
        return fields
    raise InputError(f'{where}: "global.Entity" names no id field. Add "eid" to it, as in "{_HEADER}".')


def _read_document(
    lines: Sequence[str],
    first_line: int,
    file: str,
    document_id: str,
    nameless: bool,
    fields: list[str] | None,
    reading: Reading,
) -> Iterator[Document]:
    matcher = BracketMatcher(file, document_id, reading)
    annotated, id_field = fields is not None, fields.index("eid") if fields else 0
    # A head is given by its place among a mention's nodes, empty ones too. These are the tokens of all nodes.
    node_tokens: list[int] = []
    kept: list[str | tuple[str, ...]] = []
    rows: list[list[str]] = []
    token_lines: list[int] = []
    speakers: list[str] = []
    speaker = ""
    sentence_ends = {0}
    for number, line in enumerate(lines, start=first_line):
        content = line.strip()
        if not content or content[0] == "#":
            if not content and kept and isinstance(kept[-1], tuple):
                kept.append("")
            elif content:
                kept.append(content)
            annotated = annotated and content != _UNANNOTATED
            if named := _SPEAKER.match(content):
                speaker = named[1].strip()
                sentence_ends.add(len(rows))
            continue
        row = _split_row(line)
        if len(row) != _WIDTH or not _ROW_ID.fullmatch(row[_ID]):
            raise InputError(
                f'{file}, line {number}: "{content[:60]}" is not a CoNLL-U row. '
                "Give it ten tab-separated columns, the first a token number."
            )
        is_token = row[_ID].isdigit()
        # Numbering, not blank lines, marks sentences: editors add and lose blank lines.
        if is_token and int(row[_ID]) == 1 and len(rows) not in sentence_ends:
            sentence_ends.add(len(rows))
            speaker = ""
        for attribute in row[_MISC].split("|") if "Entity=" in row[_MISC] else ():
            if not attribute.startswith("Entity="):
                continue
            brackets = parse_brackets(attribute.removeprefix("Entity="))
            if not brackets:
                raise InputError(
                    f'{file}, line {number}: "{attribute[:60]}" holds no readable brackets. '
                    'Write them as "(e1--1", "e1)" or "(e1--1)".'
                )
            annotated = True
            brackets = [
                each._replace(
                    label=_entity_id(each.label, id_field), head=_head_node(each.label, fields, len(node_tokens))
                )
                for each in brackets
            ]
            matcher.add(brackets, Span(len(rows), len(rows) + is_token), number)
        node_tokens += [len(rows)] * ("-" not in row[_ID])
        if is_token:
            if not row[_FORM]:
                reading.defects.add(Defect.EMPTY_TOKEN, f"{file}, line {number}")
            token_lines.append(len(kept))
            rows.append(row)
            speakers.append(speaker)
        kept.append(tuple(row))
    clusters = matcher.clusters()
    if clusters is None:
        return
    tags = tuple(next((tag for tag in (row[_XPOS], row[_UPOS]) if tag != "_"), "") for row in rows)
    yield Document(
        document_id,
        tuple(row[_FORM] or "_" for row in rows),
        tuple(sorted((sentence_ends | {len(rows)}) - {0})),
        clusters if annotated else None,
        tags=tags if any(tags) else None,
        speakers=tuple(speakers) if any(speakers) else None,
        source=SourceRows("conllu", tuple(kept), tuple(token_lines), nameless),
        heads={span: node_tokens[min(node, len(node_tokens) - 1)] for span, node in matcher.heads.items()},
    )


def _head_node(label: str, fields: list[str] | None, first: int) -> int | None:
    if not fields or "head" not in fields:
        return None
    place = dict(zip(fields, label.split("-"), strict=False)).get("head", "")
    return first + (int(place) - 1 if re.fullmatch("[1-9][0-9]{0,5}", place) else 0)


def head_of(document: Document, span: Span) -> int:
    """The token that heads a span: by the document's parse if it has one, and else by a rule for English."""
    source = document.source
    if source and source.format == "conllu":
        rows = [source.lines[line] for line in source.token_lines[span.start : span.end]]
        ids = {row[_ID] for row in rows}
        for at, row in enumerate(rows):
            if row[_HEAD].isdigit() and row[_HEAD] not in ids and row[_UPOS] != "PUNCT":
                return span.start + at
    return span.start + english.head_offset(document.words(span))


def _entity_id(label: str, id_field: int) -> str:
    fields = label.split("-")
    return fields[id_field] if id_field < len(fields) else fields[0]


def write(documents: Iterable[Document], defects: Defects, written: int = 0) -> Iterator[str]:
    # An entity id may be used in only one document of a file. What is written already has fewer entities than bytes.
    first_entity = written + 1
    for document in documents:
        source = document.source
        if source is None or source.format != "conllu":
            source = _new_rows(document, defects)
        cells = cells_of(document, defects)
        entities = {
            source.token_lines[token]: _entity_text(cell, first_entity, document, source)
            for token, cell in cells.items()
        }
        lines = [f"# newdoc id = {as_column(document.id, document.id, defects)}"]
        lines.append(_HEADER if document.is_annotated else _UNANNOTATED)
        if any(isinstance(line, tuple) and _TYPED_ENTITY.search(line[_MISC]) for line in source.lines):
            defects.add(Defect.DROPPED_TYPES, document.id)
        for index, line in enumerate(source.lines):
            if isinstance(line, tuple):
                misc = _misc(line[_MISC], entities.get(index), document.id, defects)
                lines.append("\t".join((*line[:_MISC], misc)))
            elif not is_header(line):
                lines.append(line)
        first_entity += len(document.cluster_spans or ())
        yield "\n".join(lines).rstrip("\n") + "\n\n"


def _misc(old: str, entity: str | None, document_id: str, defects: Defects) -> str:
    attributes = [f"Entity={entity}"] if entity else []
    for attribute in old.split("|"):
        if attribute.startswith(("Bridge=", "SplitAnte=", "Split=")):
            defects.add(Defect.DROPPED_RELATION, document_id)
        elif attribute != "_" and not attribute.startswith("Entity="):
            attributes.append(attribute)
    return "|".join(attributes) or "_"


def _entity_text(cell: Cell, first_entity: int, document: Document, source: SourceRows) -> str:
    def opening(number: int, span: Span) -> str:
        return f"(e{first_entity + number}--{_head_position(document, source, span)}"

    closes = "".join(f"e{first_entity + number})" for number, _ in cell.closes)
    singles = "".join(opening(*mention) + ")" for mention in cell.singles)
    opens = "".join(opening(*mention) for mention in cell.opens)
    return closes + opens + singles if opens else singles + closes


def _head_position(document: Document, source: SourceRows, span: Span) -> int:
    """The head's place in the mention, from 1 and counting empty nodes: by the parse if there is one."""
    first, head = (source.token_lines[at] for at in (span.start, head_of(document, span)))
    return sum(isinstance(row, tuple) and "-" not in row[_ID] for row in source.lines[first : head + 1])


def _new_rows(document: Document, defects: Defects) -> SourceRows:
    lines: list[str | tuple[str, ...]] = []
    token_lines = []
    offsets = document.offsets
    name = re.sub(r"[\s/]", "_", document.id)
    for count, (start, end) in enumerate(document.sentences, start=1):
        lines.append(f"# sent_id = {name}-{count}")
        if document.speakers and document.speakers[start]:
            lines.append(f"# speaker = {as_column(document.speakers[start], document.id, defects)}")
        lines.append("# text = " + " ".join(document.text[offsets[start][0] : offsets[end - 1][1]].split()))
        for token in range(start, end):
            word = as_column(document.tokens[token], document.id, defects)
            tag = as_column(document.tags[token], document.id, defects) if document.tags else ""
            joined = token + 1 < end and offsets[token][1] == offsets[token + 1][0]
            token_lines.append(len(lines))
            lines.append(
                (str(token - start + 1), word, "_", "_", tag or "_", *"____", "SpaceAfter=No" if joined else "_")
            )
        lines.append("")
    return SourceRows("conllu", tuple(lines), tuple(token_lines))
