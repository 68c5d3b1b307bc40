"""The data module: which documents each step trains on."""

import logging
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, DistributedSampler
from tqdm import tqdm

from corefnet.document import Document
from corefnet.document.windows import WHOLE_MENTIONS, WHOLE_TOKENS, pieces
from corefnet.errors import InputError
from corefnet.model.base import CorefModel, Example
from corefnet.model.openings import labelled_part

log = logging.getLogger(__name__)

Batch = list[Example]
_READ_TOGETHER = 8


def training_pieces(documents: Sequence[Document]) -> list[Document]:
    cut = [pieces(document) for document in documents]
    if long := [document.id for document, own in zip(documents, cut, strict=True) if len(own) > 1]:
        log.warning(
            "%d document(s) of more than %d tokens or %d mentions train in pieces; "
            'links between pieces are not learned (first: "%s")',
            len(long),
            WHOLE_TOKENS,
            WHOLE_MENTIONS,
            long[0],
        )
    return [piece for own in cut for piece in own]


class Examples:
    """Turns documents into a model's examples, reading each text once however often its labels change."""

    def __init__(self, model: CorefModel, progress: bool = False) -> None:
        self.model, self.progress = model, progress
        self._known: dict[tuple[str | None, str], Example] = {}
        self._bytes = 0

    def _has_read(self, document: Document) -> bool:
        known = self._known.get((document.scheme, document.id))
        return known is not None and known.document.tokens == document.tokens

    def _placed(self, example: Example) -> Example:
        """On the model's device while a quarter of its memory holds them all, so that no step uploads them again."""
        device = self.model.device
        self._bytes += sum(values.nbytes for values in example.inputs.values())
        if device.type == "cuda" and self._bytes > torch.cuda.get_device_properties(device).total_memory / 4:
            return replace(example, inputs={name: values.cpu() for name, values in example.inputs.items()})
        return replace(example, inputs=self.model.on_device([example.inputs])[0])

    def unread(self, documents: Sequence[Document]) -> list[Example]:
        """Examples for their labels alone, which no encoder has to read."""
        return [Example(document, {}, self.model.scheme_number(document.scheme)) for document in documents]

    def __call__(self, documents: Sequence[Document]) -> list[Example]:
        new = [document for document in documents if not self._has_read(document)]
        with tqdm(total=len(new), desc="Reading", unit="doc", delay=2, disable=not self.progress) as bar:
            for start in range(0, len(new), _READ_TOGETHER):
                for example in self.model.prepare_batch(new[start : start + _READ_TOGETHER]):
                    self._known[example.document.scheme, example.document.id] = self._placed(example)
                    bar.update()
        for document in documents:
            key = document.scheme, document.id
            self._known[key] = self._known[key].relabelled(document)
        return [self._known[document.scheme, document.id] for document in documents]


class CorefDataModule(pl.LightningDataModule):
    """An epoch is one pass over the labelled documents, or ``steps`` batches of them if that is set.

    Its order depends only on the seed and the epoch, so a resumed run repeats an unbroken one.
    """

    def __init__(
        self,
        model: CorefModel,
        train: Sequence[Document],
        dev: Sequence[Document] = (),
        batch_tokens: int = 0,
        seed: int = 0,
        progress: bool = False,
    ) -> None:
        super().__init__()
        self.examples = Examples(model, progress)
        self.dev = [document for document in dev if document.tokens]
        self.batch_tokens, self.seed = batch_tokens, seed
        self.steps: int | None = None
        #: Whether every epoch is drawn as the first one is.
        self.restarts = False
        #: Whether a document is cut where its labels end.
        self.trims = False
        #: The ids of documents that are left out of an epoch's first ``steps_without_held`` steps.
        self.held: Collection[str] = ()
        self.steps_without_held = 0
        self.set_labelled(train)

    def set_labelled(self, documents: Sequence[Document]) -> None:
        """Replace the training documents, from the next epoch on."""
        self.labelled = [piece for piece in training_pieces(documents) if piece.has_labels]

    def _batches(self, examples: Sequence[Example], shuffler: random.Random) -> Iterator[Batch]:
        batch: Batch = []
        for example in shuffler.sample(examples, len(examples)):
            if batch and sum(len(each.document.tokens) for each in (*batch, example)) > self.batch_tokens:
                yield batch
                batch = []
            batch.append(example)
        yield batch

    def epoch(self, number: int, rank: int = 0, ranks: int = 1) -> list[Batch]:
        """One rank's batches. All ranks get equally many, or they would wait for each other for ever.

        A rank keeps the same share of the documents in every epoch, and encodes no others.
        """
        if not self.labelled:
            raise InputError("no training document holds any label. Give labelled documents, or a larger seed.")
        shares = [self.labelled[own % len(self.labelled) :: ranks] for own in range(ranks)]
        examples, seed = self.examples(shares[rank]), f"{self.seed}/{number}"
        if self.trims:
            examples = [labelled_part(self.examples.model, example) for example in examples]
        steps = self.steps or max(
            sum(1 for _ in self._batches(self.examples.unread(share), random.Random(seed))) for share in shares
        )
        shuffler, batches = random.Random(seed), list[Batch]()
        others = [each for each in examples if each.document.id not in self.held] or examples
        for size, chosen in ((self.steps_without_held, others), (steps, examples)):
            while len(batches) < size:
                batches += self._batches(chosen, shuffler)
            del batches[size:]
        return batches

    def setup(self, stage: str) -> None:
        # Each epoch has its own order, and in an active run its own documents, whoever made the Trainer.
        assert self.trainer is not None
        self.trainer.reload_dataloaders_every_n_epochs = 1  # type: ignore[attr-defined]

    def train_dataloader(self) -> DataLoader[Batch]:
        assert self.trainer is not None
        number = 0 if self.restarts else self.trainer.current_epoch
        return _loader(self.epoch(number, self.trainer.global_rank, self.trainer.world_size))

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        return batch  # The model moves one document's tensors at a time.


def _loader(batches: list[Batch]) -> DataLoader[Batch]:
    dataset: Any = batches
    # These are one rank's already, and Lightning shares out again whatever has another kind of sampler.
    sampler = DistributedSampler[int](dataset, num_replicas=1, rank=0, shuffle=False)
    # Its own generator, so that making a loader draws nothing from the global one.
    return DataLoader(dataset, batch_size=None, sampler=sampler, collate_fn=list, generator=torch.Generator())
