"""Clocks, and the documents and models that several groups use."""

import platform
import random
import re
import resource
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import torch

from corefnet import Document
from corefnet.corpus import named
from corefnet.corpus.named import Corpus
from corefnet.corpus.sample import sample
from corefnet.model.base import Scheme
from corefnet.model.embedders.words import WordEmbedder
from corefnet.model.matrix import MatrixModel, MatrixSettings


def start(options: Namespace) -> None:
    torch.set_flush_denormal(True)
    if options.device == "auto":
        options.device = "cuda" if torch.cuda.is_available() else "cpu"
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = f"{found[1] if found else platform.processor()}, {torch.get_num_threads()} thread(s)"
    print(f"{options.only}: {torch.cuda.get_device_name() if options.device == 'cuda' else processor}", flush=True)


def now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds(work: Callable[[], object]) -> float:
    begun = now()
    work()
    return now() - begun


def in_turns(*works: Callable[[], object], turns: int = 3) -> list[float]:
    """Each one's median time. Taking turns spreads any change in the machine's speed over all of them."""
    return [median(times) for times in zip(*([seconds(work) for work in works] for _ in range(turns)), strict=True)]


def ratio(work: str, ours: float, theirs: float, target: str = "") -> str:
    return f"{work}: {ours:.3g} s against {theirs:.3g} s, {ours / theirs:.2f} times as long" + (
        target and f" (target: {target})"
    )


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def peak_memory() -> str:
    on_gpu = f", and {torch.cuda.max_memory_allocated() / 1e9:.2f} GB on the GPU" if torch.cuda.is_initialized() else ""
    return f"{peak_gigabytes():.2f} GB{on_gpu}"


def joined(name: str, parts: Sequence[Document]) -> Document:
    sentences, clusters, shift = [], [], 0
    for part in parts:
        sentences += map(part.words, part.sentences)
        clusters += ([span.shifted(shift) for span in cluster] for cluster in part.cluster_spans)
        shift += len(part.tokens)
    return Document.from_sentences(name, sentences, clusters)


def corpus(options: Namespace, load: Callable[[], Corpus] = named.ontogum) -> Corpus:
    if not options.sample:
        return load()
    small = sample()

    def longer(parts: Sequence[Document], count: int) -> list[Document]:
        return [joined(f"{parts[0].id}_{n}", random.Random(n).choices(parts, k=10)) for n in range(count)]

    return replace(small, train=longer(small.train, 200), dev=longer(small.dev, 30), test=[])


def repeated(documents: Sequence[Document], count: int) -> list[Document]:
    return [replace(documents[number % len(documents)], id=f"{documents[0].id}_{number}") for number in range(count)]


def matrix_model(data: Corpus, options: Namespace, glove: bool = False, seed: int = 0) -> MatrixModel:
    """With random word vectors, unless the scores matter."""
    torch.manual_seed(seed)
    if glove and not options.sample:
        from corefnet.runs import vectors

        found = vectors.read_vectors(options.vectors or vectors.download_vectors("glove-wiki-gigaword-50"), None)
        words, table = found.words, found.table
    else:
        words = sorted({token.lower() for document in data.train for token in document.tokens})
        table = torch.randn(len(words), 50)
    tags = tuple(sorted({tag for document in data.train for tag in document.tags or ()} - {""}))
    embedder = WordEmbedder.from_vectors(words, table, data.train)
    return MatrixModel(MatrixSettings(tags=tags), embedder, [Scheme(data.scheme, data.keeps_singletons)])
