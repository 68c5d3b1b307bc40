"""A matrix-model epoch through Lightning, against its bare LSTM."""

import random
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import median

import pytorch_lightning as pl
import torch

from benchmarks.common import corpus, matrix_model, now, ratio, seconds
from corefnet import Document
from corefnet.model.base import CorefModel
from corefnet.simulation.annotator import instances_of
from corefnet.training.data import CorefDataModule
from corefnet.training.fitting import fit, make_trainer
from corefnet.training.module import CorefModule


class Stopwatch(pl.Callback):
    """Times each epoch, and between epochs runs ``between``, which returns whether to stop."""

    def __init__(self, between: Callable[[CorefModule], bool | None]) -> None:
        self.between, self.epochs = between, list[float]()

    def on_train_start(self, trainer: pl.Trainer, module: CorefModule) -> None:
        self.begun = now()

    def on_train_epoch_end(self, trainer: pl.Trainer, module: CorefModule) -> None:
        self.epochs.append(now() - self.begun)
        trainer.should_stop = bool(self.between(module))
        self.begun = now()


def timed_epochs(
    model: CorefModel,
    train: Sequence[Document],
    dev: Sequence[Document],
    options: Namespace,
    epochs: int,
    between: Callable[[CorefModule], bool | None] = lambda module: None,
) -> list[float]:
    watch, module = Stopwatch(between), CorefModule.of(model, partial=not train[0].is_annotated)
    data = CorefDataModule(model, train, dev, options.batch_tokens)
    data.examples([*train, *dev])
    fit(make_trainer([watch], accelerator=options.device, max_epochs=epochs), module, data)
    return watch.epochs


def with_few_labels(document: Document, share: float) -> Document:
    cluster = {span: number for number, spans in enumerate(document.cluster_spans) for span in spans}
    pairs = instances_of(document)
    pairs = [pair[::-1] for pair in random.Random(0).sample(pairs, max(round(len(pairs) * share), 1))]
    links, non_links = (
        tuple(pair for pair in pairs if (cluster[pair[0]] == cluster[pair[1]]) == same) for same in (True, False)
    )
    bare = document.unlabelled(keep_mentions=True)
    return replace(bare, partial=replace(bare.partial, links=links, non_links=non_links))


def epoch(options: Namespace) -> Iterator[str]:
    data = corpus(options)

    def against_lstm(train: Sequence[Document], dev: Sequence[Document]) -> tuple[float, float]:
        """Median times of an epoch, and of the bare LSTM on the same batches, which runs between the epochs."""
        bare = []

        def run_lstm(module: CorefModule) -> None:
            lstm = torch.nn.LSTM(module.model.lstm.input_size, module.model.lstm.hidden_size, device=module.device)
            shapes = [
                (max(len(example.document.tokens) for example in batch), len(batch), lstm.input_size)
                for batch in module.data.epoch(module.current_epoch)
            ]
            batches = [torch.randn(shape, device=module.device, requires_grad=True) for shape in shapes]
            bare.append(seconds(lambda: [lstm(tokens)[0].sum().backward() for tokens in batches]))

        times = timed_epochs(matrix_model(data, options), train, dev, options, 6, run_lstm)
        return median(times[1:]), median(bare[1:])

    full, full_lstm = against_lstm(data.train, [])
    yield ratio(f"an epoch on {data.name} against the bare LSTM", full, full_lstm, "at most 1.3")
    yield ratio("the same, and then tuning and scoring on dev", *against_lstm(data.train, data.dev))
    few, few_lstm = against_lstm([with_few_labels(document, 0.01) for document in data.train], [])
    # Scaled by the LSTM's time beside each, which takes out any change in the machine's speed.
    yield ratio("an epoch with 1% of pairs labelled against all", few * full_lstm / few_lstm, full, "at most 1")
