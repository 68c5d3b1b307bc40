"""Training, selection and the store at their usual size and at ten times that, each in a new process."""

import multiprocessing
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from benchmarks.common import corpus, matrix_model, peak_gigabytes, repeated, seconds
from benchmarks.selection import pool_of, selecting
from benchmarks.training import timed_epochs
from corefnet.active.session import Session
from corefnet.active.settings import ActiveSettings
from corefnet.corpus import named

Job = Callable[[Namespace, int], Callable[[], object]]


def training(options: Namespace, times: int) -> Callable[[], object]:
    data = corpus(options)
    model, train = matrix_model(data, options), repeated(data.train, 200 * times)
    return lambda: timed_epochs(model, train, repeated(data.dev, 30 * times), options, 1)


def selection(options: Namespace, times: int) -> Callable[[], object]:
    data = corpus(options, named.litbank)
    model, pool = matrix_model(data, options).to(options.device).eval(), pool_of(data.train, 1_000_000 * times)
    return lambda: selecting(model, list(map(model.prepare, pool)), Session(pool, ActiveSettings("uncertainty")))


def store(options: Namespace, times: int) -> Callable[[], object]:
    """Import texts, answer ten questions about each, and open the project again."""
    from corefnet.annotation import importing
    from corefnet.annotation.actions import Link, Submission
    from corefnet.annotation.project import Project
    from corefnet.annotation.store import Store

    documents = repeated(corpus(options).train, 200 * times)

    def work() -> None:
        with tempfile.TemporaryDirectory() as folder:
            Store.create(Path(folder))
            with Project(folder) as project:
                importing.add_texts(project, ((Path(), each) for each in documents), importing.Imported(), "ignore")
                for name, span in ((each.id, span) for each in documents for span in each.mentions[:10]):
                    envelope = {"key": f"{name}/{span}", "author": "benchmark", "revision": project.revision(name)}
                    action = Link(kind="link", mention=tuple(span), antecedent=None)
                    project.submit(Submission(**envelope, document=name, action=action))
            Project(folder).store.close()

    return work


def measured(job: Job, options: Namespace, times: int) -> tuple[float, float]:
    torch.set_flush_denormal(True)
    return seconds(job(options, times)), peak_gigabytes()


def scaling(options: Namespace) -> Iterator[str]:
    context = multiprocessing.get_context("spawn")
    jobs = {"an epoch of 200 documents": training, "a pool of 1M pairs": selection, "200 texts, 2,000 answers": store}
    for name, job in jobs.items():
        with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
            (time, memory), (more_time, more_memory) = (
                pool.submit(measured, job, options, n).result() for n in (1, 10)
            )
        yield (
            f"{name}, then ten times that: {time:.1f} s and {more_time:.1f} s, {more_time / time:.1f} times as long; "
            f"peak {memory:.2f} GB and {more_memory:.2f} GB (target: at most 10 times)"
        )
