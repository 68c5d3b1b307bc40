"""The two threads that keep scores and the model up to date. Each waits on a worker process of its own."""

import logging
import multiprocessing
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from corefnet.active.events import DocumentAnswer
from corefnet.active.scores import DocumentScores
from corefnet.annotation import learning
from corefnet.annotation.team import Team
from corefnet.annotation.worker import Worker
from corefnet.errors import CorefnetError

log = logging.getLogger(__name__)

RETRAIN_EVERY = 50
_POLL_SECONDS, _RETRY_SECONDS = 1.0, 5.0


class Background:
    def __init__(self, team: Team, retrain_every: int = RETRAIN_EVERY) -> None:
        """With ``retrain_every=0`` the model is retrained only on request."""
        self.team, self.retrain_every = team, retrain_every
        self.is_training = self.is_requested = False
        self.scoring_error: str | None = None
        threads = max(min((os.cpu_count() or 2) // 2, 8), 1)
        self.scorer, self.trainer = Worker(threads, niceness=5), Worker(threads, niceness=10)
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
            while any(thread.is_alive() for thread in threads) or multiprocessing.active_children():
                for process in multiprocessing.active_children():
                    process.kill()
                time.sleep(0.05)

    def _keep_scoring(self) -> None:
        while not self._stopping.is_set():
            try:
                self.score_next()
                self.scoring_error = None
            except CorefnetError as error:
                if not self._stopping.is_set() and self.scoring_error != (message := f"Scoring failed: {error}"):
                    log.warning("%s", message)
                    self.scoring_error = message
                self._stopping.wait(_RETRY_SECONDS)

    def score_next(self) -> None:
        team = self.team
        with team.lock:
            team.project.load_new_texts()
            name = team.next_to_score()
            if name is None:
                team.changed.wait(_POLL_SECONDS)
                return
            stamp, document = team.shortlist.stamp(name), team.project.labels(name).document
        try:
            arrays = self.scorer.call(learning.score, team.project.folder, stamp[0], document)
        except CorefnetError:
            with team.lock:
                team.shortlist.postpone(name)
            raise
        values: list[Any] = [each if isinstance(each, bool) else torch.from_numpy(each) for each in arrays]
        with team.lock:
            team.shortlist.add(name, stamp, DocumentScores(*values))

    def _sources(self) -> dict[str, object]:
        project = self.team.project
        return {"texts_with_labels": project.texts_with_labels, "test": list(project.pool.test_documents())}

    def _is_due(self) -> bool:
        project = self.team.project
        latest = project.trainings[-1] if project.trainings else learning.UNTRAINED
        unseen = project.entries[latest["entry"] :]
        changes = sum(self.retrain_every if isinstance(entry.event, DocumentAnswer) else 1 for entry in unseen)
        is_outdated = any(latest[key] != value for key, value in self._sources().items())
        return self.is_requested or (bool(self.retrain_every) and (changes >= self.retrain_every or is_outdated))

    def _keep_training(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            with self.team.lock:
                self.is_training, self.is_requested = self._is_due(), False
            if self.is_training:
                try:
                    self.retrain()
                except CorefnetError as error:
                    log.warning("%s", error)
                    self._stopping.wait(_RETRY_SECONDS)
                finally:
                    self.is_training = False

    def retrain(self) -> None:
        team, project = self.team, self.team.project
        with team.lock:
            outcome = {"entry": len(project.entries), "answers": len(project.answers()), **self._sources()}
        try:
            outcome |= self.trainer.call(learning.retrain, project.folder, team.session.settings)
        except CorefnetError as error:
            if self._stopping.is_set():
                return
            outcome["error"] = f"Retraining failed, and the last good model stays in use: {error}"
            log.warning("%s", outcome["error"])
        with team.lock:
            if "error" not in outcome:
                team.take_new_model()
            project.record_training(outcome)
