"""How long a person waits on the page, with the default model."""

import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median, quantiles

from benchmarks.annotator import Client, server
from benchmarks.common import corpus, repeated, seconds
from corefnet import Document
from corefnet.corpus import write_documents
from corefnet.simulation.annotator import ScriptedAnnotator

ANSWERS, PASSAGES, PAUSE_SECONDS = 200, 18, 0.15
_ALWAYS_TRAINING = ("--strategy", "random_document", "--retrain-every", 1)
# From the key's own time to the frame that shows its effect.
_TIMER = """
window.waits = [];
addEventListener("keydown", (event) => {
  const title = () =>
    document.querySelector(".passage [data-token]")?.dataset.token + document.getElementById("title").textContent;
  const before = title();
  const frame = () => requestAnimationFrame(() => setTimeout(() => {
    if (event.key === "Enter" && (title() === before || !document.querySelector(".passage"))) frame();
    else waits.push([event.key, performance.now() - event.timeStamp]);
  }));
  frame();
}, true);
"""


def _spread(waits: Sequence[float], target: int) -> str:
    slow = quantiles(waits, n=20)[-1]
    return f"{len(waits)} times, median {median(waits):.0f} ms, 95th percentile {slow:.0f} ms (target: {target})"


def page(options: Namespace) -> Iterator[str]:
    documents = repeated(corpus(options).train, 1000)
    with tempfile.TemporaryDirectory() as folder:
        texts = Path(folder, "texts.jsonl")
        write_documents([document.unlabelled() for document in documents], texts)
        with server(Path(folder, "project"), "--texts", texts, "--retrain-every", 10) as http:
            client = Client(http)
            yield f"1,000 documents: the first question came {seconds(client.task):.1f} s after the port opened"
            answers, waits = client.answers(ScriptedAnnotator(documents)), []
            while len(waits) < ANSWERS:
                time.sleep(PAUSE_SECONDS)
                event, started = next(answers), time.perf_counter()
                client.send(event)
                if client.get("question")["progress"]["training"]:
                    waits.append(1000 * (time.perf_counter() - started))
    yield f"from an answer to the next question, during retraining: {_spread(waits, 150)}"


def editor(options: Namespace) -> Iterator[str]:
    from tests.annotation.browser import Tab, chromium

    names = [
        f"{first}{last}"
        for first in ("Al", "Be", "Ca", "Do", "El", "Fa", "Gi", "Ho", "Ir", "Jo")
        for last in ("ra", "lin", "mon", "vid", "nna", "rek")
    ]
    people = [f"{name} {family}" for family in ("Ames", "Diaz", "Okoye", "Novak", "Sato") for name in names]
    sentences = [f"{people[at % 300]} opened the gate , and she waited .".split() for at in range(1000)]
    clusters = [
        [span for at in range(own, 1000, 300) for span in ((10 * at, 10 * at + 2), (10 * at + 7, 10 * at + 8))]
        for own in range(300)
    ]
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        texts = Path(folder, "texts.jsonl")
        write_documents([Document.from_sentences("long", sentences, clusters)], texts)
        with server(Path(folder, "project"), "--texts", texts, "--labels", "open", *_ALWAYS_TRAINING) as http:
            tab = Tab(browser, str(http.base_url))
            tab.page.evaluate(f"() => {{ {_TIMER} }}")
            waits = []
            for _ in range(PASSAGES):
                for key in ("ArrowRight", "ArrowRight", "n", "ArrowRight", "x", "Enter"):
                    time.sleep(PAUSE_SECONDS)
                    tab.page.keyboard.press(key)
                # Playwright's own assertions describe the whole page as they wait, which takes longer than the page.
                tab.page.wait_for_function("() => waits.at(-1)?.[0] === 'Enter'", polling=100, timeout=30_000)
                time.sleep(2 * PAUSE_SECONDS)
                waits += tab.page.evaluate("waits.splice(0)") * http.get("/api/progress").json()["training"]
    yield "10,000 tokens and 300 entities, during retraining"
    yield f"a key: {_spread([ms for key, ms in waits if key != 'Enter'], 50)}"
    yield f"the next passage: {_spread([ms for key, ms in waits if key == 'Enter'], 150)}"
