"""A user's program for the first release. first_program.json is its output there; never change either."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2
from corefnet.active.answers import AntecedentQuery, PairAnswer, to_plain
from corefnet.active.assessment import Assessment, assess
from corefnet.active.oracle import Oracle
from corefnet.resolver import Resolver

from corefnet.active.loop import ActiveLoop
from corefnet.active.settings import ActiveSettings
from corefnet.corpus import read_documents


def own_strategy(view, count):
    asked = ((each, span) for each in view.prospects for span in each.assessment.spans)
    return [
        AntecedentQuery(each.document, span, each.proposal(span))
        for each, span in asked
        if not each.knowledge.is_settled(span)
    ][:count]


def loops(stored):
    documents, model = read_documents(stored / "documents.jsonl"), Resolver.load(stored / "project", "cpu").model
    for name, strategy in (("random", None), ("passage", None), ("random_document", None), ("auto", own_strategy)):
        settings = ActiveSettings(name, "gold", 0, 0, round_size=12, mistake_rate=0.2)
        loop = ActiveLoop([each.unlabelled(keep_mentions=True) for each in documents], settings, 1, strategy)
        scores = {each.id: assess(model, model.prepare(each), "gold") for each in loop.pool.unfinished()}
        loop.rescore({name: Assessment(**vars(each)) for name, each in scores.items()})
        first = documents[0]
        loop.update([PairAnswer(first.id, first.mentions[1], first.mentions[0], same=False)])
        loop.ask_round(Oracle(documents, 0.2))
        trained = loop.training_documents(lambda each: scores[each.id])  # noqa: B023
        yield {
            "log": [[round, to_plain(answer)] for round, answer in loop.pool.log],
            "minutes": round(loop.totals.minutes, 3),
            "settled": loop.pool.knowledge[first.id].is_settled(first.mentions[1]),
            "clusters": [each.cluster_spans for each in loop.completed()],
            "trained on": [len(each.partial.links) for each in trained if each.partial],
        }


def shape(value):
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items()}
    return [shape(each) for each in value[:1]] if isinstance(value, list) else type(value).__name__


def replies(stored, scratch):
    shutil.copytree(stored / "project", scratch / "project")
    command = [sys.executable, "-m", "corefnet", "annotate", scratch / "project", "--port=0", "--retrain-every=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = httpx2.Client(base_url=re.search(r"http\S+", server.stdout.readline())[0] + "api", trust_env=False)
            place = {"author": "ana", "document": "tale"}
            while client.get("/review", params=place).json()["waiting"]:
                time.sleep(0.1)
            envelope = place | {"revision": client.get("/review", params=place).json()["document"]["revision"]}
            clash = {"kind": "link", "mention": [2, 3], "antecedent": None}
            for route in ("review", "question", "documents", "progress"):
                yield client.get(f"/{route}", params=place)
            for number, action in enumerate((clash, {"kind": "no"}, clash | {"overrule": True})):
                yield client.post("/actions", json=envelope | {"key": str(number), "action": action})
            yield client.post("/retrain", json={})
        finally:
            server.kill()


def observed(stored, scratch):
    routes = [[each.url.path, each.status_code, shape(each.json())] for each in replies(stored, scratch)]
    return json.loads(json.dumps({"loops": list(loops(stored)), "routes": routes}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(observed(Path(__file__).with_name("1"), Path(folder))))
