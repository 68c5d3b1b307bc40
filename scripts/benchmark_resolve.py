"""How fast the released models resolve raw text, side by side in one run, and how a whole book scales."""

import argparse
import re
import resource
import sys
import time
from collections.abc import Callable
from itertools import islice

import torch

from corefnet import Resolver
from corefnet.corpus import named
from corefnet.model.embedders.encoder import load_encoder

NAME = "Orla Quillfeather"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def bare_encoder(resolver: Resolver, depth: int) -> Callable[[str], None]:
    """The least work that gives each piece a vector: no overlap, no attention maps, no pooling."""
    encoder = load_encoder(resolver.model.embedder.settings.name, depth, attention=False)
    device = resolver.model.device
    network = encoder.network.to(device)

    @torch.inference_mode()
    def encode(text: str) -> None:
        for ids in encoder.tokeniser(text, truncation=True, max_length=512, return_overflowing_tokens=True)[
            "input_ids"
        ]:
            network(torch.tensor([ids], device=device)).last_hidden_state.cpu()

    return encode


def compare(texts: list[str]) -> None:
    en = Resolver.load("en")
    depth = en.model.embedder.depth
    systems = {
        "roberta-base, all 12 layers": bare_encoder(en, 12),
        f"roberta-base, the {depth} layers that en runs": bare_encoder(en, depth),
        "en": en.resolve,
        "en-fast": Resolver.load("en-fast").resolve,
    }
    spent = dict.fromkeys(systems, 0.0)
    for run in systems.values():
        run(texts[0][:1000])
    # Taking turns spreads any change in the machine's speed over all of them.
    for text in texts:
        for name, run in systems.items():
            spent[name] += seconds(lambda: run(text))  # noqa: B023
    words = sum(len(text.split()) for text in texts)
    for name, total in spent.items():
        print(f"{name}: {words / total:,.0f} words/s; en runs at {total / spent['en']:.2f} times that")


def book(model: str, source: str, sizes: list[int]) -> None:
    resolver = Resolver.load(model)
    resolver.resolve(source[:1000])
    for words in sizes:
        body = " ".join(match[0] for match in islice(re.finditer(r"\S+", source * (words // 100_000 + 1)), words))
        text = f"{NAME} opened the door. She looked out.\n\n{body}\n\nAt last {NAME} came home. She slept."
        start = time.perf_counter()
        clusters = resolver.resolve(text).clusters
        spent = time.perf_counter() - start
        own = next((cluster for cluster in clusters if cluster[0].start_char == 0), [])
        joined = sum(mention.text == NAME for mention in own) == 2
        last_page = bool(own) and own[-1].start_char == text.rindex("She")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
        print(
            f"{model}, {words:,} words: {spent:.1f} s, peak {peak:.2f} GB, name joined: {joined}, last page "
            f"resolved: {last_page}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", default=["en-fast", "en"], help="the models to give whole books")
    parser.add_argument("--words", type=int, nargs="+", default=[20_000, 200_000])
    options = parser.parse_args()
    litbank = named.litbank()
    print(
        f"{torch.get_num_threads()} thread(s), {torch.cuda.get_device_name() if torch.cuda.is_available() else 'CPU'}"
    )
    # Books first, so that the peak memory is theirs and not that of several encoders.
    for name in options.models:
        book(name, "\n\n".join(document.text for document in litbank.train + litbank.dev + litbank.test), options.words)
    compare([document.text for document in litbank.dev[:5]])
