"""A real annotation server, and a script that answers its questions from gold labels over HTTP."""

import re
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2

from corefnet import Document, Span


@contextmanager
def server(project: Path, *arguments: object) -> Iterator[httpx2.Client]:
    command = [sys.executable, "-m", "corefnet", "annotate", project, "--port", 0, *arguments]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http\S+", process.stdout.readline())[0]
            hooks = {"response": [httpx2.Response.raise_for_status]}
            with httpx2.Client(base_url=f"{address}api", trust_env=False, timeout=60, event_hooks=hooks) as client:
                yield client
        finally:
            process.send_signal(signal.SIGINT)


class Annotator:
    """Knows the gold labels, and sees only what the page is sent."""

    def __init__(self, client: httpx2.Client, gold: Mapping[str, Document]) -> None:
        self.client, self.gold = client, gold
        self.screen: dict[str, Any] = {}

    def look(self) -> None:
        while not (screen := self.client.get("/question", params={"author": "script"}).json())["question"]:
            if not screen["waiting"] or screen["progress"]["scoring_error"]:
                raise RuntimeError(screen["progress"]["scoring_error"] or "nothing is left to ask")
            time.sleep(0.02)
        self.screen = screen

    def answer(self) -> None:
        """Answer the question on the screen, and wait for the next."""
        shown = self.screen["document"]
        envelope = {"key": uuid.uuid4().hex, "author": "script", "document": shown["name"]}
        self.client.post("/actions", json=envelope | {"revision": shown["revision"], "action": self._action()})
        self.look()

    def _action(self) -> dict[str, Any]:
        question, shown = self.screen["question"], self.screen["document"]
        cluster_of = {span: cluster for cluster in self.gold[shown["name"]].cluster_spans for span in cluster}
        if question["kind"] == "passage":
            known = {Span(*span) for span in shown["answered"]}
            missed = (span for span in sorted(cluster_of) if Span(*question["passage"]).contains(span))
            mention = next((span for span in missed if span not in known), None)
            if mention is None:
                return {"kind": "passage", "passage": question["passage"]}
        else:
            mention = Span(*question["mention"])
        if mention not in cluster_of:
            return {"kind": "mention", "mention": mention, "valid": False, "accepted": False}
        right = [span for span in cluster_of[mention] if span < mention] or [None]
        proposal = question["proposal"] and Span(*question["proposal"])
        accepted = question["kind"] != "passage" and proposal in right
        return {
            "kind": "link",
            "mention": mention,
            "antecedent": proposal if accepted else right[-1],
            "accepted": accepted,
        }

    def retrain(self) -> None:
        self.client.post("/retrain", json={})
        while (progress := self.client.get("/progress").json())["training"]:
            time.sleep(0.2)
        if progress["training_error"]:
            raise RuntimeError(progress["training_error"])
        self.look()
