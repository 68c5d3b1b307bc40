"""The two threads that keep scores and the model up to date. Each waits on a worker process of its own."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from corefnet.active.assessment import Assessment
from corefnet.annotation import learning
from corefnet.annotation.actions import Complete
from corefnet.annotation.desk import Desk
from corefnet.annotation.progress import answer_count
from corefnet.annotation.worker import Worker
from corefnet.errors import CorefnetError

log = logging.getLogger(__name__)

RETRAIN_EVERY = 50
_POLL_SECONDS, _RETRY_SECONDS = 1.0, 5.0


class Background:
    def __init__(self, desk: Desk, retrain_every: int = RETRAIN_EVERY) -> None:
        """With ``retrain_every=0`` the model is retrained only on request."""
        self.desk, self.retrain_every = desk, retrain_every
        self.is_training = self.is_requested = False
        self.scoring_error: str | None = None
        threads = max(min((os.cpu_count() or 2) // 2, 8), 1)
        self._scorer, self._trainer = Worker(threads, niceness=5), Worker(threads, niceness=10)
        self._stopping = threading.Event()

    @contextmanager
    def running(self) -> Iterator["Background"]:
        threads = [threading.Thread(target=work, daemon=True) for work in (self._keep_scoring, self._keep_training)]
        for thread in threads:
            thread.start()
        try:
            yield self
        finally:
            self._stopping.set()
            while any(thread.is_alive() for thread in threads):
                self._scorer.stop()
                self._trainer.stop()
                with self.desk.lock:
                    self.desk.changed.notify_all()
                for thread in threads:
                    thread.join(0.1)
            self._scorer.stop()
            self._trainer.stop()

    def _keep_scoring(self) -> None:
        while not self._stopping.is_set():
            try:
                self._score_next()
                self.scoring_error = None
            except CorefnetError as error:
                if not self._stopping.is_set() and self.scoring_error != (message := f"Scoring failed: {error}"):
                    log.warning("%s", message)
                    self.scoring_error = message
                self._stopping.wait(_RETRY_SECONDS)

    def _score_next(self) -> None:
        desk = self.desk
        with desk.lock:
            desk.project.load_new_texts()
            name = desk.next_to_score()
            if name is None:
                desk.changed.wait(_POLL_SECONDS)
                return
            version, document = desk.shortlist.version, desk.project.knowledge(name).document
        try:
            arrays = self._scorer.call(learning.score, desk.project.folder, version, document)
        except CorefnetError:
            with desk.lock:
                desk.shortlist.postpone(name)
            raise
        with desk.lock:
            desk.shortlist.add(
                name, version, Assessment(**{key: torch.from_numpy(each) for key, each in arrays.items()})
            )

    def _is_due(self) -> bool:
        project = self.desk.project
        latest = project.trainings[-1] if project.trainings else learning.UNTRAINED
        unseen = (project.by_number[number] for number in range(latest["entry"] + 1, len(project.by_number) + 1))
        changes = sum(self.retrain_every if isinstance(entry.action, Complete) else 1 for entry in unseen)
        is_outdated = latest["texts_with_labels"] != project.texts_with_labels or set(latest["test"]) != project.test
        return self.is_requested or (bool(self.retrain_every) and (changes >= self.retrain_every or is_outdated))

    def _keep_training(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            with self.desk.lock:
                self.is_training, self.is_requested = self._is_due(), False
            if self.is_training:
                try:
                    self._retrain()
                except CorefnetError as error:
                    log.warning("%s", error)
                    self._stopping.wait(_RETRY_SECONDS)
                finally:
                    self.is_training = False

    def _retrain(self) -> None:
        desk, project = self.desk, self.desk.project
        with desk.lock:
            outcome = {
                "entry": len(project.by_number),
                "answers": answer_count(project),
                "texts_with_labels": project.texts_with_labels,
                "test": sorted(project.test),
            }
        try:
            outcome |= self._trainer.call(learning.retrain, project.folder, desk.settings)
        except CorefnetError as error:
            if self._stopping.is_set():
                return
            outcome["error"] = f"Retraining failed, and the last good model stays in use: {error}"
            log.warning("%s", outcome["error"])
        with desk.lock:
            if "error" not in outcome:
                desk.take_new_model()
            project.record_training(outcome)
