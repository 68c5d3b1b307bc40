"""The real command, with its port, its workers and its death."""

import signal
import socket
import threading
from dataclasses import replace

import httpx2
import psutil
import pytest

from corefnet import Resolver
from corefnet.annotation.project import Project
from corefnet.corpus import write_documents
from tests.annotation.helpers import eventually
from tests.helpers import SAMPLE


@pytest.fixture
def texts(tmp_path):
    copies = [
        replace(each.unlabelled(), id=f"{each.id}_{number}") for each in SAMPLE.train[:12] for number in range(20)
    ]
    write_documents(copies, tmp_path / "texts.jsonl")
    return tmp_path / "texts.jsonl"


def answer_until_killed(server, when):
    acknowledged = []

    def answer():
        try:
            while True:
                if question := server.question():
                    acknowledged.append(server.accept(question))
        except httpx2.TransportError:
            pass

    thread = threading.Thread(target=answer, daemon=True)
    thread.start()
    eventually(lambda: when(acknowledged))
    workers = psutil.Process(server.process.pid).children()
    server.kill()
    thread.join()
    assert workers and eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers))
    return acknowledged


def test_kill_during_answering_and_retraining_loses_no_acknowledged_answer(serve, texts, start_model, tmp_path, cli):
    server = serve("--texts", texts, "--model", start_model, "--retrain-every", 0)
    assert "another server has this project open" in cli("annotate", "project", "--port", 0).err
    acknowledged = answer_until_killed(server, lambda answers: len(answers) >= 25)

    server = serve("--retrain-every", 10)
    eventually(lambda: server.get("progress")["training"])
    acknowledged += answer_until_killed(server, lambda answers: len(answers) >= 10)
    with Project(tmp_path / "project") as project:
        assert set(acknowledged) <= {entry.number for entry in project.standing()} and len(set(acknowledged)) >= 35
    assert Resolver.load(tmp_path / "project").model.kind == "ranking"

    server = serve("--retrain-every", 10)
    weights = tmp_path / "project/model/weights.safetensors"
    eventually(lambda: server.get("progress")["trainings"])
    good = weights.read_bytes()
    eventually(server.question)
    (tmp_path / "project/start.safetensors").write_bytes(b"damaged")
    server.client.post("/api/retrain", json={})
    assert "last good model" in eventually(lambda: server.get("progress")["training_error"])
    assert weights.read_bytes() == good and server.accept(server.question())
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == 130


def test_a_busy_port_is_named_and_the_texts_are_kept(cli, texts, start_model, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = cli("annotate", "project", "--texts", texts, "--model", start_model, "--port", port)
    assert outcome.status == 1 and f"port {port} is in use" in outcome.err
    assert len(Project(tmp_path / "project").texts) == 240
