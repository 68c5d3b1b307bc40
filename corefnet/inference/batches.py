"""A long stream of inputs through a resolver: in batches, on every core, and in order."""

import multiprocessing
import pickle
import queue
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import replace
from itertools import chain, islice

import torch

from corefnet.corpus.records import Record
from corefnet.document import Document
from corefnet.errors import InputError
from corefnet.inference.resolver import Resolver
from corefnet.inference.writing import Result
from corefnet.model.embedders.transformer import TransformerEmbedder
from corefnet.processes import serve_parent

Input = Document | Record
_BATCH_CHARACTERS, _BATCH_TEXTS = 30_000, 128
#: A smaller job is over before other processes could start.
_BATCHES_ALONE = 30
#: How long a batch waits for input that is slow to come.
_PATIENCE_SECONDS = 0.05


def batches(inputs: Iterable[Input]) -> Iterator[list[Input]]:
    """Another thread reads ahead. An empty batch says that nothing more has arrived yet."""
    arrived: queue.Queue[Input | BaseException | None] = queue.Queue(_BATCH_TEXTS)
    has_room = threading.Semaphore()

    def read() -> None:
        try:
            for each in inputs:
                arrived.put(each)
                if isinstance(each, Document) and len(each.tokens) > _BATCH_CHARACTERS:
                    has_room.acquire()  # A queue of books would fill the memory.
            arrived.put(None)
        except BaseException as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    batch, size = list[Input](), 0
    while True:
        try:
            each = arrived.get(timeout=_PATIENCE_SECONDS)
        except queue.Empty:
            yield batch
            batch, size = [], 0
            continue
        if each is None or isinstance(each, BaseException):
            yield batch
            if each:
                raise each
            return
        batch.append(each)
        size += len(each.text or "")
        if size >= _BATCH_CHARACTERS or len(batch) == _BATCH_TEXTS:
            yield batch
            batch, size = [], 0
        if isinstance(each, Document) and len(each.tokens) > _BATCH_CHARACTERS:
            has_room.release()


def resolve_batch(resolver: Resolver, batch: Sequence[Input], gold_mentions: bool) -> list[Result | InputError]:
    texts = [each.text or "" if isinstance(each, Record) else each for each in batch]
    try:
        found = resolver.resolve(texts, gold_mentions=gold_mentions)
    except InputError as error:
        if len(batch) == 1:
            return [error if isinstance(batch[0], Document) else InputError(f'record "{batch[0].id}": {error}')]
        return [result for each in batch for result in resolve_batch(resolver, [each], gold_mentions)]
    return [
        Result(replace(document, id=str(each.id)), each) if isinstance(each, Record) else Result(document, None)
        for each, document in zip(batch, found, strict=True)
    ]


def useful_jobs(resolver: Resolver) -> int:
    """An encoder keeps every core busy from one process, and so does a GPU."""
    is_light = resolver.model.device.type == "cpu" and not isinstance(resolver.model.embedder, TransformerEmbedder)
    return torch.get_num_threads() if is_light else 1


def resolve_all(
    resolver: Resolver, inputs: Iterable[Input], gold_mentions: bool, jobs: int | None = None
) -> Iterator[Result | InputError]:
    """``jobs`` is the number of processes. None starts as many as are useful, once the work proves long."""
    waiting, alone = batches(inputs), 0 if jobs else _BATCHES_ALONE
    jobs = jobs or useful_jobs(resolver)
    for batch in islice(filter(None, waiting), None if jobs == 1 else alone):
        yield from resolve_batch(resolver, batch, gold_mentions)
    threads, running = max(torch.get_num_threads() // jobs, 1), deque[Future[list[Result | InputError]]]()
    if (first := next(filter(None, waiting), None)) is None:
        return
    start = pickle.dumps(resolver), threads
    processes = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start, start)
    try:
        for batch in chain([first], waiting):
            if batch:
                running.append(processes.submit(_work, batch, gold_mentions))
            while running and (running[0].done() or len(running) > 2 * jobs):
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    finally:
        processes.shutdown(cancel_futures=True)


_resident: list[Resolver] = []


def _start(resolver: bytes, threads: int) -> None:
    serve_parent()
    torch.set_num_threads(threads)
    _resident.append(pickle.loads(resolver))


def _work(batch: Sequence[Input], gold_mentions: bool) -> list[Result | InputError]:
    return resolve_batch(_resident[0], batch, gold_mentions)
