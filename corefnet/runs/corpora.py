"""The documents of a run."""

import hashlib
import json
import logging
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from corefnet.corpus import named
from corefnet.corpus.defects import Reading
from corefnet.corpus.formats import documents_in, find_files
from corefnet.corpus.jsonl import to_record
from corefnet.corpus.named import SPLITS, Corpus
from corefnet.corpus.sample import sample
from corefnet.document import Document
from corefnet.document.windows import opening
from corefnet.errors import ConfigError, InputError
from corefnet.runs.config import DataSettings
from corefnet.runs.more_data import with_more_data
from corefnet.settings import imported, unknown_choice
from corefnet.training.data import training_pieces

log = logging.getLogger(__name__)


#: A split's documents at one path, or None if that path is for the ordinary readers.
Source = Callable[[str, str], list[Document] | None]


def load_corpora(settings: DataSettings, source: Source | None = None, needs_dev: bool = True) -> list[Corpus]:
    """The run's own corpus, then those that it also trains on."""
    if settings.name != "files" and (given := [key for key in (*SPLITS, "reader") if getattr(settings, key)]):
        raise ConfigError(f"data.{given[0]} is for your own files, but data={settings.name}. Add data=files.")
    names = list(dict.fromkeys((settings.name, *settings.also)))
    for option, corpus in (("fold", "litbank"), ("genres", "ontogum")):
        if getattr(settings, option) and corpus not in names:
            raise ConfigError(f"data.{option} applies to {corpus}, which this run does not use. Remove it.")
    main, *others = (_shortened(_load(name, settings, source, needs_dev), settings) for name in names)
    if count := settings.train_documents:
        if count > len(main.train):
            raise ConfigError(f"data.train_documents={count} is more than the {len(main.train)} there are. Lower it.")
        main = replace(main, train=random.Random(0).sample(main.train, count))
    main = replace(main, train=training_pieces(main.train))  # Here already, so that a pool holds the pieces too.
    if settings.singletons:
        main = replace(main, keeps_singletons=settings.singletons == "keep")
    if len({corpus.scheme for corpus in (main, *others)}) < len(names):
        raise ConfigError(f"data.also names a corpus in the same scheme as {settings.name}. Join them with data=files.")
    return with_more_data([main, *others], settings)


def _shortened(corpus: Corpus, settings: DataSettings) -> Corpus:
    dev, test = ([opening(each, settings.scored_tokens) for each in split] for split in (corpus.dev, corpus.test))
    train = [opening(document, settings.train_tokens) for document in corpus.train]
    return replace(corpus, train=train, dev=dev, test=[] if settings.skip_test else test)


def digest(corpora: Sequence[Corpus]) -> str:
    """Changes whenever a document's text, labels or split does."""
    hashed = hashlib.sha256()
    for corpus, split in product(corpora, SPLITS):
        for document in getattr(corpus, split):
            hashed.update(json.dumps([split, to_record(document)]).encode())
    return hashed.hexdigest()[:16]


def _load(name: str, settings: DataSettings, source: Source | None, needs_dev: bool) -> Corpus:
    root = Path(settings.root).expanduser() if settings.root else None
    if name == "sample":
        return sample()
    if name == "litbank":
        return named.litbank(settings.fold, root)
    if name == "ontogum":
        return _of_genres(named.ontogum(root), settings.genres)
    if name == "craft":
        return named.craft(root)
    if name == "files":
        return _own_files(settings, source, needs_dev)
    if root is None:
        raise ConfigError("data=ontonotes needs a CoNLL-2012 release, which is licensed. Add data.root=DIR.")
    return named.ontonotes(root, settings.language, settings.skip_broken)


def _of_genres(corpus: Corpus, genres: list[str] | None) -> Corpus:
    """Train and tune on these genres only. The test split stays whole."""
    if not genres:
        return corpus
    known = sorted({named.genre(document) for document in corpus.train})
    for genre in set(genres) - set(known):
        raise unknown_choice("genre", genre, known)
    train, dev = (
        [document for document in split if named.genre(document) in genres] for split in (corpus.train, corpus.dev)
    )
    return replace(corpus, train=train, dev=dev)


def _read(paths: str | list[str], split: str, settings: DataSettings, source: Source | None) -> list[Document]:
    given = {path: source and source(path, split) for path in ([paths] if isinstance(paths, str) else paths)}
    files = [path for path, documents in given.items() if documents is None]
    reading = Reading(
        settings.skip_broken,
        encoding=settings.encoding,
        word_column=settings.word_column,
        entity_types=settings.entity_types,
    )
    if settings.reader:
        reader = imported(settings.reader, "data.reader")
        documents = [document for path, _ in find_files(files) for document in reader(path)]
    else:
        documents = list(documents_in(files, reading)) if files else []
    documents += [document for found in given.values() for document in found or ()]
    for name, count in Counter(document.id for document in documents).most_common(1):
        if count > 1:
            raise InputError(f'data.{split} holds the document id "{name}" twice. Give each document once.')
    return documents


def _own_files(settings: DataSettings, source: Source | None, needs_dev: bool) -> Corpus:
    if not settings.train:
        raise ConfigError(
            "data=files needs training documents. Add data.train=PATH: a file, a folder, a glob or a list."
        )
    splits: dict[str, list[Document]] = {}
    homes: dict[str, str] = {}
    for split in SPLITS:
        paths = getattr(settings, split)
        documents = _read(paths, split, settings, source) if paths else []
        for document in documents:
            if homes.setdefault(document.id, split) != split:
                raise InputError(
                    f'the document id "{document.id}" is in both data.{homes[document.id]} and data.{split}. '
                    "Keep each document in one split, under its own id."
                )
        splits[split] = _labelled(documents, split) if paths else []
    if not settings.dev and (needs_dev or not settings.test):
        splits["train"], splits["dev"] = _hold_out(splits["train"])
    return Corpus("files", "default", splits["train"], splits["dev"], splits["test"], keeps_singletons=True)


def _labelled(documents: list[Document], split: str) -> list[Document]:
    usable = [document.has_labels and (split == "train" or document.is_annotated) for document in documents]
    kind = "labels" if split == "train" else "complete labels"
    if not any(usable):
        raise InputError(
            f"data.{split}: none of its {len(documents)} document(s) has text with {kind}. Give annotated files."
        )
    if not all(usable):
        log.warning(
            '%d document(s) of data.%s left out because they have no text or no %s (first: "%s"). '
            'In jsonlines, "annotated": true marks a finished document without mentions',
            usable.count(False),
            split,
            kind,
            documents[usable.index(False)].id,
        )
    return [document for document, is_usable in zip(documents, usable, strict=True) if is_usable]


def _hold_out(documents: list[Document]) -> tuple[list[Document], list[Document]]:
    complete = sorted(document.id for document in documents if document.is_annotated)
    count = min(max(round(len(complete) / 5), 1), len(complete), len(documents) - 1)
    # Not the run's seed: runs that differ in seed should still be scored on the same documents.
    held = set(random.Random(0).sample(complete, count))
    if held:
        log.warning(
            "no data.dev was given, so %d of %d labelled documents are held out for tuning", count, len(documents)
        )
    else:
        log.warning("no data.dev was given and no complete document can be spared, so thresholds stay untuned")
    return [each for each in documents if each.id not in held], [each for each in documents if each.id in held]
