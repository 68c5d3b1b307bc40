import re
import subprocess
import sys
import time
import uuid
from dataclasses import replace
from pathlib import Path

import httpx2
from starlette.testclient import TestClient

from corefnet import Document
from corefnet.active.marking import by_number
from corefnet.active.settings import PAGE
from corefnet.annotation import importing, learning
from corefnet.annotation.api import make_app
from corefnet.annotation.background import Background
from corefnet.annotation.project import Project
from corefnet.annotation.store import Store, is_project
from corefnet.annotation.team import Team

MARA, HER, BOAT, SHE, IT, TOM, HIM = (0, 1), (2, 3), (2, 4), (5, 6), (7, 8), (9, 10), (12, 13)


def tale(name="tale"):
    sentences = ["Mara sold her boat .", "She misses it .", "Tom asked for him ."]
    return Document.from_sentences(name, [sentence.split() for sentence in sentences])


def marks(screen):
    return {
        (start, end): entity for start, end, entity, state in screen["document"]["mentions"] if state != "withdrawn"
    }


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Person:
    """Talks to the API as the page does."""

    def __init__(self, client):
        self.client = client

    def get(self, route, **parameters):
        response = self.client.get(f"/api/{route}", params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def review(self, document="tale", author="ana"):
        return self.get("review", author=author, document=document)["document"]

    def question(self, author="ana", **parameters):
        return self.get("question", author=author, **parameters)["question"]

    def screen(self, author="ana", **place):
        response = self.client.post("/api/screen", json={"author": author, **place})
        assert response.status_code == 200, response.text
        return response.json()

    def confirm(self, screen, author="ana"):
        """Confirm the passage as the screen shows it."""
        (start, end), shown = screen["task"]["passage"], screen["document"]
        inside = {span: entity for span, entity in marks(screen).items() if start <= span[0] < end}
        return self.attempt(
            "confirm", document=shown["name"], author=author, passage=(start, end), clusters=by_number(inside)
        )

    def submission(self, kind, document="tale", author="ana", seconds=2.0, **action):
        (row,) = [each for each in self.get("documents", search=document)["documents"] if each["name"] == document]
        envelope = {"key": uuid.uuid4().hex, "author": author, "document": document, "seconds": seconds}
        return envelope | {"revision": row["revision"], "action": {"kind": kind, **action}}

    def send(self, submission):
        return self.client.post("/api/actions", json=submission)

    def attempt(self, kind, **options):
        return self.send(self.submission(kind, **options))

    def do(self, kind, **options):
        response = self.attempt(kind, **options)
        assert response.status_code == 200, response.text
        return response.json()["entry"]

    def accept(self, question, author="ana"):
        where = {"document": question["document"], "author": author}
        if question["kind"] == "passage":
            return self.do("passage", passage=question["passage"], **where)
        where |= {"mention": question["mention"], "accepted": True}
        if question["kind"] == "pair":
            return self.do("pair", other=question["other"], same=question["same"], **where)
        return self.do("link", antecedent=question["proposal"], **where)


class InProcess:
    def call(self, function, *arguments):
        return function(*arguments)


class Table(Person):
    """The app without its threads and workers: scoring happens when a test asks for it."""

    def __init__(self, folder, model, documents, strategy="auto", shortlist=40, settings=PAGE, double_share=0, **guard):
        if not is_project(folder):
            Store.create(folder)
        self.project = Project(folder)
        self.add(documents)
        learning.start_from(self.project, str(model), None, None)
        self.team = Team(self.project, replace(settings, strategy=strategy), shortlist, double_share)
        self.background = Background(self.team)
        self.background.scorer = self.background.trainer = InProcess()
        super().__init__(
            TestClient(
                make_app(self.background, self.project.keeps_singletons, **guard), base_url="http://127.0.0.1:8765"
            )
        )

    def add(self, documents):
        found = ((Path("given"), document) for document in documents)
        importing.add_texts(self.project, found, importing.Imported(), "keep")

    def score(self, most=1000):
        with self.team.lock:
            while most and self.team.next_to_score():
                self.background.score_next()
                most -= 1
        return self

    def labels(self, document="tale"):
        return self.project.labels(document).document


class Server(Person):
    def __init__(self, folder, *arguments):
        command = [sys.executable, "-m", "corefnet", "annotate", "project", "--port", "0", *map(str, arguments)]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        self.address = re.search(r"http\S+", self.process.stdout.readline())[0]
        super().__init__(httpx2.Client(base_url=self.address, trust_env=False, timeout=60))

    def kill(self):
        self.process.kill()
        self.process.wait()
