"""How fast the released models resolve raw text, and how a whole book scales."""

import json
import os
import re
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import torch

from benchmarks.common import now, peak_gigabytes, ratio, seconds
from corefnet import Resolver
from corefnet.corpus import named
from corefnet.locations import FIRST_EN, released_names
from corefnet.model.embedders.encoder import load_encoder
from corefnet.model.embedders.precision import quickest

ENCODER, NAME = "FacebookAI/roberta-base", "Orla Quillfeather"
#: Gives the seconds that a system takes over a text.
Timer = Callable[[str], float]


def bare_encoder(depth: int, device: str) -> Timer:
    """The least work that gives each piece a vector: no overlap, no attention maps, no pooling."""
    encoder = load_encoder(ENCODER, depth, attention=False)
    network = encoder.network.to(device)

    @torch.inference_mode()
    def encode(text: str) -> None:
        windows = encoder.tokeniser(text, truncation=True, max_length=512, return_overflowing_tokens=True)
        for ids in windows["input_ids"]:
            network(torch.tensor([ids], device=device)).last_hidden_state.cpu()

    return lambda text: seconds(lambda: encode(text))


def released(name: str, device: str, precision: str = "auto") -> Timer:
    resolver = Resolver.load(name, device, precision=precision)
    return lambda text: seconds(lambda: resolver.resolve(text))


@contextmanager
def fastcoref(python: str | None, device: str) -> Iterator[dict[str, Timer]]:
    if python is None:
        yield {}
        return
    command = [python, "-P", Path(__file__).with_name("fastcoref_timer.py"), ENCODER, device]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def timer(text: str) -> float:
            print(json.dumps(text), file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield {"FCoref on roberta-base": timer}


def resolve(options: Namespace) -> Iterator[str]:
    texts, device = [document.text for document in named.litbank().dev[:4]], options.device
    with fastcoref(options.fastcoref, device) as other:
        systems = other | {
            "bare roberta-base, float32": bare_encoder(12, device),
            "its 9 layers that en runs": bare_encoder(9, device),
            "en": released("en", device),
            "en, float32": released("en", device, "float32"),
            "en-fast": released("en-fast", device),
        }
        if device == "cpu" and quickest(torch.device(device)) == "bfloat16":
            systems["en, int8"] = released("en", device, "int8")
        for timer in systems.values():
            timer(texts[0][:1000])
        turns = [[timer(text) for timer in systems.values()] for text in texts]
    spent = dict(zip(systems, map(sum, zip(*turns, strict=True)), strict=True))
    words = sum(len(text.split()) for text in texts)
    yield f"en runs in {quickest(torch.device(device))} here"
    for name, total in spent.items():
        yield f"{name}: {words / total:,.0f} words/s; en runs at {total / spent['en']:.2f} times that"


def _alone(name: str, device: str, texts: list[str]) -> str:
    timer = released(name, device)
    timer(texts[0][:1000])
    speed = sum(len(text.split()) for text in texts) / sum(map(timer, texts))
    return f"{name}: {speed:,.0f} words/s, peak {peak_gigabytes():.2f} GB"


def models(options: Namespace) -> Iterator[str]:
    """Each in a process of its own, for its peak memory."""
    texts = [document.text for document in named.litbank().dev[:4]]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in (*released_names(), FIRST_EN):
            yield pool.submit(_alone, name, options.device, texts).result()


def batches(options: Namespace) -> Iterator[str]:
    documents = named.litbank().dev
    sentences = [each.mention(span).text for each in documents for span in each.sentences[:20]]
    openings = [" ".join(each.text.split()[:500]) for each in documents[:4]]
    resolver, alone, together = Resolver.load("en", options.device, precision="float32"), [], []
    resolver.resolve(sentences[:3])
    spent = (
        seconds(lambda: together.extend(resolver.resolve(sentences))),
        seconds(lambda: alone.extend(map(resolver.resolve, sentences))),
    )
    equal = sum(one.cluster_spans == other.cluster_spans for one, other in zip(alone, together, strict=True))
    yield (
        ratio(f"{len(sentences)} sentences together, against one by one", *spent, "0.5")
        + f"; {equal} have the same clusters"
    )
    with fastcoref(options.fastcoref, options.device) as other:
        for name, timer in other.items():
            timer(sentences[0])
            for kind, texts in (("one sentence", sentences[:40]), ("500 words", openings)):
                turns = [(seconds(partial(resolver.resolve, text)), timer(text)) for text in texts]
                ours, theirs = map(sum, zip(*turns, strict=True))
                yield f"{kind} at a time, float32: en is {theirs / ours:.2f} times as fast as {name} (target: 1.3)"
    command = [sys.executable, "-m", "corefnet", "resolve", "-"]
    starts = [
        seconds(lambda: subprocess.run(command, input=b"She left.", capture_output=True, check=True)) for _ in range(3)
    ]
    yield f"corefnet resolve on one sentence, from start to exit: {min(starts):.1f} s"


def rows(options: Namespace) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "rows.csv")
        for count in (10_000, 100_000):
            table.write_text("body\n" + "".join(f"Client{row} wrote. She wants {row} back.\n" for row in range(count)))
            command = ["resolve", table, "--column", "body", "--model", "en-fast", "--output", f"{table}.json"]
            begun, process = now(), subprocess.Popen([sys.executable, "-m", "corefnet", *command])
            peak = os.wait4(process.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            yield f"{count:,} rows with en-fast: {now() - begun:.0f} s, peak {peak / 1e9:.3f} GB in a process"


def books(options: Namespace) -> Iterator[str]:
    litbank = named.litbank()
    source = " ".join(document.text for document in litbank.train + litbank.dev + litbank.test) * 2
    for model in ("en-fast", "en"):
        resolver = Resolver.load(model, options.device)
        resolver.resolve(source[:1000])
        for words in (20_000, 200_000, 20_000):  # The short one twice, which shows a change in the machine's speed.
            body = " ".join(match[0] for match in islice(re.finditer(r"\S+", source), words))
            text = f"{NAME} opened the door. She looked out.\n\n{body}\n\nAt last {NAME} came home. She slept."
            begun = now()
            clusters = resolver.resolve(text).clusters
            spent = now() - begun
            own = next((cluster for cluster in clusters if cluster[0].start_char == 0), [])
            joined = sum(mention.text == NAME for mention in own) == 2
            last_page = bool(own) and own[-1].start_char == text.rindex("She")
            yield (
                f"{model}, {words:,} words: {spent:.1f} s, peak {peak_gigabytes():.2f} GB, "
                f"name joined: {joined}, last page resolved: {last_page}"
            )
