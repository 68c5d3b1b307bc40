"""Jsonlines as e2e-coref, fastcoref, maverick, wl-coref and PreCo write it. Keys decide the dialect, never numbers."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import accumulate, groupby
from typing import Any

from corefnet.corpus import label_studio
from corefnet.corpus.defects import Defect, Defects, Reading, distinct_clusters
from corefnet.corpus.text import tokenise
from corefnet.document import Document, PartialLabels, Span
from corefnet.errors import InputError

Record = dict[str, Any]
_NO_VALUE = (None, "", "-", "_")
MAX_JSON_DEPTH = 50
_SEGMENT_MARKS = ("[CLS]", "[SEP]")


def read(lines: Sequence[str], file: str, stem: str, reading: Reading) -> Iterator[Document]:
    records = list(_records("\n".join(lines), file))
    for count, (line, record) in enumerate(records, start=1):
        where = f"{file}, line {line}"
        try:
            yield from_record(record, stem if len(records) == 1 else f"{stem}_{count}", where, reading)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None


def _records(text: str, file: str) -> Iterator[tuple[int, Any]]:
    """Each top-level object with its line. Indented objects and one array of objects are read too."""
    decoder = json.JSONDecoder()
    position, line = 0, 1
    while position < len(text):
        if text[position].isspace():
            line += text[position] == "\n"
            position += 1
            continue
        try:
            value, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            reason = error.msg if isinstance(error, json.JSONDecodeError) else "it is nested too deeply or too large"
            raise InputError(
                f"{file}, line {line}: this is not valid JSON ({reason}). Write one object a line."
            ) from None
        for record in value if isinstance(value, list) else [value]:
            yield line, record
        line += text.count("\n", position, end)
        position = end


def from_record(record: Any, default_id: str, where: str, reading: Reading) -> Document:
    if not isinstance(record, dict):
        raise InputError("this is not a JSON object. Write one object a line.")
    if _is_too_deep(record):
        raise InputError(f"the object is nested more than {MAX_JSON_DEPTH} levels deep. Correct its brackets.")
    if label_studio.is_task(record):
        return label_studio.from_task(record, default_id, where, reading)
    document_id = _document_id(record, default_id)
    key = _clusters_key(record, where, reading)
    clusters = [_list(cluster, key) for cluster in _list(record.get(key) or [], key)]
    if record.get("subtoken_map") is not None:
        document, span_of = _subwords(record, document_id, key)
    elif any(record.get(name) is not None for name in ("tokens", "sentences", "cased_words")):
        document, span_of = _tokenised(record, document_id, key, where, reading.defects)
    elif isinstance(record.get("text"), str):
        document, span_of = _raw_text(record["text"], document_id, clusters, key)
    else:
        raise InputError('the object has no "sentences", "tokens", "cased_words" or "text". Add one of them.')
    if record.get("partial") is not None:
        return replace(document, partial=_partial_labels(record["partial"]))
    # Other tools write [] for unlabelled text, so only "annotated" can vouch for an empty list.
    if not clusters and record.get("annotated") is not True:
        return document
    spans: list[list[Span]] = []
    for cluster in clusters:
        spans.append([])
        for mention in cluster:
            span = None if mention is None else span_of(mention)
            if span is None or span.start == span.end:
                reading.defects.add(Defect.EMPTY_MENTION, where)
            else:
                spans[-1].append(span)
    return document.with_clusters(distinct_clusters(spans, where, reading.defects))


def _is_too_deep(record: Record) -> bool:
    level: list[Any] = [record]
    for _ in range(MAX_JSON_DEPTH):
        inside = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        level = [item for item in inside if isinstance(item, list | dict)]
    return bool(level)


def _document_id(record: Record, default: str) -> str:
    name = next((record[key] for key in ("doc_key", "id", "document_id") if record.get(key) is not None), default)
    part = str(record.get("part_id") or "").lstrip("0")
    return f"{name}_{part}" if part else str(name)


def _clusters_key(record: Record, where: str, reading: Reading) -> str:
    if "predicted_clusters" in record:
        if reading.predictions or "clusters" not in record:
            return "predicted_clusters"
        reading.defects.add(Defect.IGNORED_PREDICTIONS, where)
    return next(
        (key for key in ("span_clusters", "mention_clusters", "clusters_token_offsets") if key in record), "clusters"
    )


def _list(value: Any, key: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f'"{key}" holds {json.dumps(value)[:40]} where a list belongs. Correct its nesting.')
    return value


def _numbers(value: Any, count: int, key: str) -> list[int]:
    if isinstance(value, list):  # Data frames export 3 as 3.0.
        value = [int(n) if isinstance(n, float) and n.is_integer() else n for n in value]
    if not (isinstance(value, list) and len(value) == count and all(type(n) is int and n >= 0 for n in value)):
        raise InputError(
            f'"{key}" holds {json.dumps(value)[:40]} where {count} whole numbers from 0 belong. Correct it.'
        )
    return value


def _flat(values: Any, key: str) -> list[Any]:
    return [item for value in _list(values, key) for item in (value if isinstance(value, list) else [value])]


def _sentences(record: Record) -> list[list[Any]]:
    nested = record.get("sentences")
    sentences = None if nested is None else [_list(sentence, "sentences") for sentence in _list(nested, "sentences")]
    key = "cased_words" if record.get("cased_words") is not None else "tokens"
    if record.get(key) is None:
        return sentences or []
    words = _list(record[key], key)
    if words and all(isinstance(sentence, list) for sentence in words):
        return words
    if sentences is not None and _flat(sentences, "sentences") == words:
        return sentences
    numbers = record.get("sent_id")
    if not isinstance(numbers, list) or len(numbers) != len(words):
        numbers = list(accumulate((word in (".", "!", "?") for word in words), initial=0))
    sentences = []
    for index, word in enumerate(words):
        if index == 0 or numbers[index] != numbers[index - 1]:
            sentences.append([])
        sentences[-1].append(word)
    return sentences


def _tokenised(
    record: Record, document_id: str, key: str, where: str, defects: Defects
) -> tuple[Document, Callable[[Any], Span]]:
    sentences = _sentences(record)
    if key == "mention_clusters":
        # PreCo's paragraph separators count as sentences but are no tokens.
        sentences = [[] if sentence == [" "] else sentence for sentence in sentences]
    for _ in range(sum(sentence.count("") for sentence in sentences)):
        defects.add(Defect.EMPTY_TOKEN, where)
    sentences = [["_" if word == "" else word for word in sentence] for sentence in sentences]
    starts = list(accumulate(map(len, sentences), initial=0))
    document = replace(
        Document.from_sentences(document_id, sentences),
        tags=_per_token(record, ("tags", "pos"), sentences),
        speakers=_per_token(record, ("speakers", "speaker"), sentences),
    )
    if isinstance(record.get("text"), str) and record.get("offsets") is not None:
        offsets = [_numbers(pair, 2, "offsets") for pair in _list(record["offsets"], "offsets")]
        if tuple(record["text"][start:end] for start, end in offsets) != document.tokens or offsets != sorted(offsets):
            raise InputError('"offsets" do not point at the tokens in "text". Correct them or remove them.')
        document = replace(document, raw_text=record["text"], raw_offsets=tuple((start, end) for start, end in offsets))

    def span_of(mention: Any) -> Span:
        if key == "mention_clusters":
            sentence, start, end = _numbers(mention, 3, key)
            if sentence >= len(sentences) or end > len(sentences[sentence]):
                raise InputError(f"the mention {mention} lies outside its sentence. Correct it.")
            return Span(start, end).shifted(starts[sentence])
        start, end = _numbers(mention, 2, key)
        if start > end:
            raise InputError(f"the mention {mention} ends before it starts. Correct it.")
        return Span(start, end if "cased_words" in record else end + 1)

    return document, span_of


def _subwords(record: Record, document_id: str, key: str) -> tuple[Document, Callable[[Any], Span]]:
    """SpanBERT's dialect, whose "sentences" are segments of word pieces."""
    pieces = [str(piece) for piece in _flat(record.get("sentences"), "sentences")]
    word_of, sentence_of = (_numbers(record.get(name), len(pieces), name) for name in ("subtoken_map", "sentence_map"))
    speakers = [str(each) for each in _flat(record.get("speakers") or ["-"] * len(pieces), "speakers")]
    real = [at for at, piece in enumerate(pieces) if piece not in _SEGMENT_MARKS]
    words = [list(own) for _, own in groupby(real, key=word_of.__getitem__)]
    token_of = {at: token for token, own in enumerate(words) for at in own}
    tokens = ["".join(pieces[at].removeprefix("##") for at in own) or "_" for own in words]
    by_sentence = groupby(zip(tokens, words, strict=True), key=lambda each: sentence_of[each[1][0]])
    document = Document.from_sentences(document_id, [[token for token, _ in own] for _, own in by_sentence])
    if len(speakers) == len(pieces):
        document = replace(
            document, speakers=_per_token({"of": [speakers[own[0]] for own in words]}, ("of",), [tokens])
        )

    def span_of(mention: Any) -> Span:
        start, last = _numbers(mention, 2, key)
        if not (start <= last and start in token_of and last in token_of):
            raise InputError(f"the mention {mention} does not start and end on word pieces. Correct it.")
        return Span(token_of[start], token_of[last] + 1)

    return document, span_of


def _per_token(record: Record, keys: tuple[str, ...], sentences: list[list[Any]]) -> tuple[str, ...] | None:
    key = next((key for key in keys if record.get(key)), None)
    if key is None:
        return None
    values = _flat(record[key], key)
    if len(values) == len(sentences) != sum(map(len, sentences)):
        values = [value for value, sentence in zip(values, sentences, strict=True) for _ in sentence]
    names = tuple("" if value in _NO_VALUE else str(value).strip() for value in values)
    return names if any(names) else None


def _raw_text(
    text: str, document_id: str, clusters: list[list[Any]], key: str
) -> tuple[Document, Callable[[Any], Span]]:
    def characters(mention: Any) -> list[int]:
        given = [mention.get("start_char"), mention.get("end_char")] if isinstance(mention, dict) else mention
        start, end = _numbers(given, 2, key)
        if not start <= end <= len(text):
            raise InputError(f"the mention {given} lies outside the text's {len(text)} characters. Correct it.")
        return [start, end]

    cuts = [cut for cluster in clusters for mention in cluster if mention is not None for cut in characters(mention)]
    document = tokenise(text, document_id, cuts)
    return document, lambda mention: document.span_of_characters(*characters(mention))


def _partial_labels(values: Any) -> PartialLabels:
    def spans(given: Any, key: str) -> tuple[Span, ...]:
        return tuple(Span(start, last + 1) for start, last in (_numbers(span, 2, key) for span in _list(given, key)))

    known = asdict(PartialLabels())
    if not isinstance(values, dict) or not values.keys() <= known.keys():
        raise InputError(f'"partial" is not an object with keys among {", ".join(known)}. Correct it.')
    fields: dict[str, Any] = {"closure": values.get("closure", True) is True}
    for key in values.keys() - {"closure"}:
        if key in ("links", "non_links"):
            fields[key] = tuple(spans(pair, key) for pair in _list(values[key], key))
            if any(len(pair) != 2 for pair in fields[key]):
                raise InputError(f'"{key}" holds an entry that is not two spans. Correct it.')
        else:
            fields[key] = spans(values[key], key)
    return PartialLabels(**fields)


def to_record(document: Document) -> Record:
    """The e2e-coref dialect (inclusive ends), with extra keys for what that cannot hold."""

    def nested(values: Sequence[str]) -> list[list[str]]:
        return [list(values[start:end]) for start, end in document.sentences]

    def inclusive(value: Any) -> Any:
        if isinstance(value, Span):
            return [value.start, value.end - 1]
        return [inclusive(item) for item in value] if isinstance(value, tuple) else value

    record: Record = {"doc_key": document.id, "sentences": nested(document.tokens)}
    record["speakers"] = nested([name or "-" for name in document.speakers or [""] * len(document.tokens)])
    if document.tags:
        record["tags"] = nested(document.tags)
    if document.cluster_spans is not None:
        record["clusters"] = inclusive(document.cluster_spans)
        if not document.cluster_spans:
            record["annotated"] = True
    if document.partial:
        record["partial"] = {key: inclusive(value) for key, value in vars(document.partial).items()}
    if document.raw_text is not None:
        record |= {"text": document.raw_text, "offsets": document.raw_offsets}
    return record


def json_line(record: Record) -> str:
    """One line of JSON. Characters that some readers take for line ends, or cannot encode, are escaped."""
    line = json.dumps(record, ensure_ascii=False, default=str).encode("utf-8", "backslashreplace").decode("utf-8")
    return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}) + "\n"


def write(documents: Iterable[Document], defects: Defects, written: int = 0) -> Iterator[str]:
    return (json_line(to_record(document)) for document in documents)
