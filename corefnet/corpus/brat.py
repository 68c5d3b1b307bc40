"""brat standoff: a .txt file, and an .ann file that points into it by characters."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from corefnet.corpus import standoff
from corefnet.corpus.defects import Defect, Defects, Reading
from corefnet.corpus.standoff import Marked
from corefnet.corpus.text import split_at_spaces, tokenise
from corefnet.document import Document
from corefnet.errors import InputError
from corefnet.files import read_text, split_rows

_TEXT_BOUND = re.compile(r"(T\S*)\s+(\S+)\s+(\d{1,12} +\d{1,12}(?: *; *\d{1,12} +\d{1,12})*)(?:\s+(.*))?")
_NUMBERED_TYPE = re.compile(r".+-\d+")
_ANNOTATION = re.compile(r"[TREAMN]\d\S*\s|[*#]")
_SCHEME = "[entities]\nMention\n[relations]\nCoreference\tArg1:Mention, Arg2:Mention, <REL-TYPE>:symmetric-transitive\n"
_SCHEME += "<OVERLAP>\tArg1:Mention, Arg2:Mention, <OVL-TYPE>:<ANY>\n[events]\n[attributes]\n"
# brat's own way to say that a text is tokenised already.
_TOKENISED = "[options]\nTokens\ttokenizer:whitespace\nSentences\tsplitter:newline\n"
SETTINGS = ("annotation.conf", "tools.conf", "visual.conf", "kb_shortcuts.conf")


@dataclass
class _Annotations:
    spans: dict[str, Marked] = field(default_factory=dict)
    by_type: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: Each event's trigger.
    events: dict[str, str] = field(default_factory=dict)
    #: A line, and the annotations that it says corefer.
    chains: list[tuple[str, list[str]]] = field(default_factory=list)


def companion(path: Path, suffix: str) -> Path | None:
    """The file beside this one that has the other ending, in either case."""
    return next((other for other in map(path.with_suffix, (suffix, suffix.upper())) if other.is_file()), None)


def lead(path: Path) -> Path | None:
    """The .ann file, if this is one or is the text of one."""
    return companion(path, ".ann") if path.suffix.lower() in (".ann", ".txt") else None


def read(path: Path, defects: Defects) -> Document:
    """The text with its chains as partial labels."""
    return next(read_file(path, Reading(defects=defects, unfinished=True)))


def read_file(path: Path, reading: Reading) -> Iterator[Document]:
    text_path, tools = companion(path, ".txt"), path.with_name("tools.conf")
    if text_path is None:
        raise InputError(f"{path}: its text, {path.with_suffix('.txt').name}, is missing. Put it in the same folder.")
    text, found = read_text(text_path, reading.encoding), _parse(path, reading)
    ranges = standoff.located(found.spans, text)
    cuts = [cut for each in ranges.values() for cut in each]
    is_tokenised = tools.is_file() and {"tokenizer:whitespace", "splitter:newline"} <= set(read_text(tools).split())
    document = split_at_spaces(text, path.stem, cuts) if is_tokenised else tokenise(text, path.stem, cuts)
    chains = [[found.events.get(name, name) for name in names] for _, names in found.chains]
    for (where, _), names in zip(found.chains, chains, strict=True):
        for name in (name for name in names if name not in ranges):
            raise InputError(f'{where}: no line defines "{name}". Add it, or remove this line.')
    if reading.entity_types:
        chains += found.by_type.values()
    elif not chains and any(_NUMBERED_TYPE.fullmatch(kind) and names[1:] for kind, names in found.by_type.items()):
        reading.defects.add(Defect.ENTITY_TYPES, str(path))
    triggers = set(found.events.values()).difference(*chains)
    mentions = {name: each for name, each in ranges.items() if name not in triggers}
    yield standoff.labelled(document, mentions, chains, str(path), reading)


def _parse(path: Path, reading: Reading) -> _Annotations:
    found, open_span = _Annotations(), None
    for number, line in enumerate(map(str.strip, split_rows(read_text(path, reading.encoding), path)), start=1):
        where, (name, kind, *arguments) = f"{path}, line {number}", [*line.split(), "", ""]
        targets = [argument.rpartition(":")[2] for argument in arguments if argument]
        if match := _TEXT_BOUND.fullmatch(line):
            if name in found.spans:
                raise InputError(f'{where}: "{name}" is defined twice. Give each annotation its own id.')
            numbers = list(map(int, re.findall(r"\d+", match[3])))
            found.spans[open_span := name] = Marked(
                where, list(zip(numbers[::2], numbers[1::2], strict=True)), match[4]
            )
            found.by_type[kind].append(name)
            if len(numbers) > 2:
                reading.defects.add(Defect.DISCONTINUOUS_MENTION, where)
        elif (name == "*" or re.fullmatch(r"R\d\S*", name)) and len(targets) > 1:
            if standoff.is_identity(kind):
                found.chains.append((where, targets))
            else:
                reading.defects.add(Defect.OTHER_RELATION, f'{where}, "{kind}"')
        elif name.startswith("E") and ":" in kind:
            found.events[name] = kind.rpartition(":")[2]
        elif line and not _ANNOTATION.match(line) and open_span and _is_cut_short(marked := found.spans[open_span]):
            found.spans[open_span] = marked._replace(quoted=f"{marked.quoted} {line}")  # A mention with a line break.
        elif line and not re.fullmatch(r"[AMN]\d+|#.*", name):
            raise InputError(f'{where}: this is no brat annotation. Write it like "T1<tab>Person 0 4<tab>Mara".')
    return found


def _is_cut_short(marked: Marked) -> bool:
    return len(marked.quoted or "") + 1 < sum(end - start for start, end in marked.parts)


def files(document: Document, stem: str, defects: Defects) -> dict[str, str]:
    """A document's files by name, with the settings that brat needs to show them."""
    settings = {"annotation.conf": _SCHEME}
    if document.partial:
        defects.add(Defect.DROPPED_PARTIAL, document.id)
    if document.raw_text is None:
        words = [re.sub(r"\s", "_", token) for token in document.tokens]
        for _ in (word for word, token in zip(words, document.tokens, strict=True) if word != token):
            defects.add(Defect.SPACED_TOKEN, document.id)
        text = "".join(" ".join(words[start:end]) + "\n" for start, end in document.sentences)
        document = replace(split_at_spaces(text, document.id), cluster_spans=document.cluster_spans)
        settings["tools.conf"] = _TOKENISED
    lines, count = [], 0
    for cluster in document.clusters:
        for mention in cluster:
            # A span may not hold a line break, so it is written in parts.
            parts = list(re.compile(r"[^\r\n]+").finditer(document.text, mention.start_char, mention.end_char))
            offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
            lines.append(f"T{(count := count + 1)}\tMention {offsets}\t{' '.join(part[0] for part in parts)}\n")
        if cluster[1:]:
            lines.append(f"*\tCoreference {' '.join(f'T{count - at}' for at in reversed(range(len(cluster))))}\n")
    return settings | {f"{stem}.txt": document.text, f"{stem}.ann": "".join(lines)}
