"""How long a person waits in a project of 1,000 documents, with the default model."""

import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from benchmarks.annotator import Client, server
from benchmarks.common import corpus, repeated, seconds
from corefnet.corpus import write_documents
from corefnet.simulation.annotator import ScriptedAnnotator

ANSWERS, PAUSE_SECONDS = 600, 0.15


def page(options: Namespace) -> Iterator[str]:
    documents = repeated(corpus(options).train, 1000)
    with tempfile.TemporaryDirectory() as folder:
        texts = Path(folder, "texts.jsonl")
        write_documents([document.unlabelled() for document in documents], texts)
        with server(Path(folder, "project"), "--texts", texts, "--retrain-every", 10) as http:
            client = Client(http)
            yield f"the first question came {seconds(client.task):.1f} s after the port opened"
            answers, waits = client.answers(ScriptedAnnotator(documents)), []
            while len(waits) < ANSWERS:
                time.sleep(PAUSE_SECONDS)
                event, started = next(answers), time.perf_counter()
                client.send(event)
                if client.get("question")["progress"]["training"]:
                    waits.append(1000 * (time.perf_counter() - started))
    yield (
        f"from sending an answer to having the next question, {ANSWERS} times during retraining: median "
        f"{median(waits):.0f} ms, 95th percentile {quantiles(waits, n=20)[-1]:.0f} ms (target: under 150), "
        f"longest {max(waits):.0f} ms"
    )
