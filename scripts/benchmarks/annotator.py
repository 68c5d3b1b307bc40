"""A real annotation server, and a client that puts its tasks to a scripted annotator."""

import re
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
from pydantic import TypeAdapter

from corefnet.active import events, tasks
from corefnet.active.marking import numbered
from corefnet.active.session import Annotator

_TASKS = {kind.kind: TypeAdapter(kind) for kind in tasks.Task.__args__}


@contextmanager
def server(project: Path, *arguments: object) -> Iterator[httpx2.Client]:
    command = [sys.executable, "-m", "corefnet", "annotate", project, "--port", 0, *arguments]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http\S+", process.stdout.readline())[0]
            with httpx2.Client(base_url=address, trust_env=False, timeout=60) as client:
                yield client
        finally:
            process.send_signal(signal.SIGINT)


def action_of(event: events.Event) -> dict[str, Any]:
    plain = {name: value for name, value in events.to_plain(event).items() if name not in ("document", "author")}
    if isinstance(event, events.AntecedentAnswer):
        plain |= {"kind": "link", "accepted": not plain.pop("corrected")}
    elif isinstance(event, events.PairAnswer):
        plain |= {"mention": plain.pop("anaphor"), "other": plain.pop("antecedent")}
    elif isinstance(event, events.DocumentAnswer):
        plain = {"kind": "complete", "clusters": plain["clusters"]}
    return plain


class Client:
    def __init__(self, http: httpx2.Client, author: str = "script", editor: bool = False) -> None:
        self.http, self.author, self.editor, self.revision = http, author, editor, 0

    def get(self, route: str) -> dict[str, Any]:
        parameters = {"author": self.author, "editor": self.editor}
        return self.http.get(f"/api/{route}", params=parameters).raise_for_status().json()

    def task(self) -> tasks.Task:
        while not (reply := self.get("task"))["task"]:
            if (error := self.get("progress")["scoring_error"]) or not reply["waiting"]:
                raise RuntimeError(error or "nothing is left to ask")
            time.sleep(0.02)
        fields, self.revision = reply["task"], reply["revision"]
        if fields["kind"] == "edit":
            marking = fields["marking"]
            marking |= {name: numbered([map(tuple, each) for each in marking[name]]) for name in ("checked", "guessed")}
        fields["proposals"] = {tuple(span): proposal for span, proposal in fields.get("proposals", ())}
        return _TASKS[fields["kind"]].validate_python(fields)

    def send(self, event: events.Event, seconds: float | None = None) -> None:
        envelope = {"key": uuid.uuid4().hex, "author": self.author, "document": event.document, "keep_earlier": True}
        envelope |= {"revision": self.revision, "seconds": seconds}
        reply = self.http.post("/api/actions", json=envelope | {"action": action_of(event)})
        self.revision = reply.raise_for_status().json()["entry"]

    def answers(self, annotator: Annotator) -> Iterator[events.Event]:
        """The events for one task after another. Send each before taking the next."""
        while True:
            yield from annotator(self.task())
