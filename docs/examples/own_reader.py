"""A reader for a sentence on each line, with "word/3" for a one-word mention of entity 3.

corefnet train data=files data.train=slashed/ +data.reader=own_reader.read
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from corefnet import Document


def read(path: Path) -> Iterator[Document]:
    lines = [line.split() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    clusters = defaultdict(list)
    for position, item in enumerate(item for line in lines for item in line):
        if entity := item.partition("/")[2]:
            clusters[entity].append((position, position + 1))
    sentences = [[item.partition("/")[0] for item in line] for line in lines]
    yield Document.from_sentences(path.stem, sentences, clusters.values())
