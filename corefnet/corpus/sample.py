"""The sample corpus: 40 short documents, model-written and model-labelled, for trying corefnet without a network.

sample.txt has a "# id split" line for each document, then a line for each sentence: an optional "Speaker>", and
tokens, among which "[3" opens a mention of cluster 3 and "]" closes the latest.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from corefnet.corpus.named import SPLITS, Corpus
from corefnet.document import Document, Span


def sample() -> Corpus:
    splits: dict[str, list[Document]] = {split: [] for split in SPLITS}
    for block in Path(__file__).with_name("sample.txt").read_text(encoding="utf-8").strip().split("\n\n"):
        heading, *lines = block.split("\n")
        _, name, split = heading.split()
        splits[split].append(replace(_document(name, lines), scheme="ontonotes"))
    return Corpus("sample", "ontonotes", splits["train"], splits["dev"], splits["test"], keeps_singletons=False)


def _document(name: str, lines: list[str]) -> Document:
    sentences: list[list[str]] = []
    speakers: list[str] = []
    clusters: dict[str, list[Span]] = defaultdict(list)
    opened: list[tuple[str, int]] = []
    position = 0
    for line in lines:
        items = line.split()
        speakers.append(items.pop(0)[:-1] if items[0].endswith(">") else "")
        sentences.append([])
        for item in items:
            if item.startswith("["):
                opened.append((item, position))
            elif item == "]":
                label, start = opened.pop()
                clusters[label].append(Span(start, position))
            else:
                sentences[-1].append(item)
                position += 1
    return Document.from_sentences(name, sentences, clusters.values(), speakers if any(speakers) else None)
